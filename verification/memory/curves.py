"""The paper's simulation study: curves estimated from noisy traces, against the exact ones."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from twostate.theory.memory import binary
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.verification.harness import Claim, Effort, Exhibit, Grid, Item, Mean
from twostate.verification.memory import experiments, figures
from twostate.verification.memory.models import RATES, RECONSTRUCTED
from twostate.verification.memory.printed import DT, DURATION, RESET_TIMES, TRACES

PHOTONS = 40  # a frame: so many that none is misread
_LONGEST = {"uniform": 300, "balanced": 100, "driven": 20}
_DELAYS = {
    model: (np.unique(np.geomspace(1, longest / DT, 14).round()) * DT).round(1).tolist()
    for model, longest in _LONGEST.items()
}
# Where D is near zero: a few times the bias of one 6-hour trace.
_NEGLIGIBLE = {"uniform": 5e-5, "balanced": 1e-4, "driven": 3e-5}

_noisy_trace = partial(experiments.noisy_trace, rates=RATES, resets=RESET_TIMES, delays=_DELAYS)


def claims(effort: Effort) -> Iterator[Item]:
    yield from _curves(effort)
    yield from _fitted_times(effort)


def _divergence(model: str, tau: float, since: float, start: int) -> float:
    return RECONSTRUCTIONS[model].divergence(tau + since, tau)[start]


def _stands_out(least: float, model: str, tau: float, since: float, start: int) -> bool:
    """Elsewhere the estimate could not be told from zero."""
    return bool(_divergence(model, tau, since, start) > least)


def _curves(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    duration, traces = (DURATION, TRACES) if is_full else (DURATION // 4, 32)
    estimated = partial(
        Claim,
        experiment=_noisy_trace,
        min_replicates=traces,
        max_replicates=32 * traces,
        note=RECONSTRUCTED,
    )
    recordings = {
        model: Grid(model=model, duration=duration, dt=DT, photons=PHOTONS, since=delays)
        for model, delays in _DELAYS.items()
    }
    correlations = [
        estimated(
            f"memory.{model}.autocorrelation",
            lambda model, since: RECONSTRUCTIONS[model].autocorrelation(since),
            statistic=Mean("c {since}"),
            grid=grid,
            valid_when=lambda model, since: RECONSTRUCTIONS[model].autocorrelation(since) > 0.12,
            absolute_tolerance=0.025 if is_full else 0.06,
            title=f"Traces of the {model} model give its exact autocorrelation",
            source="Vollmar et al., Fig. 2h",
        )
        for model, grid in recordings.items()
    ]
    yield Exhibit("memory.fig2", figures.recordings, correlations)
    divergences = []
    for model, grid in recordings.items():
        negligible, has_memory = _NEGLIGIBLE[model] * DURATION / duration, model != "uniform"
        divergences.append(
            estimated(
                f"memory.{model}.divergence.plug-in",
                _divergence if has_memory else 0,
                statistic=Mean("plug-in D {tau} {since} {start}"),
                grid=grid * Grid(tau=RESET_TIMES[model], start=[0, 1]),
                valid_when=partial(_stands_out, 1.5 * negligible) if has_memory else True,
                tolerance=(0.1 if is_full else 0.3) * has_memory,
                absolute_tolerance=negligible,
                title=f"Traces of the {model} model give its exact D, but for a small bias",
                source="Vollmar et al., Figs. 3 and 6",
            )
        )
    for number, start in [(3, 0), (6, 1)]:
        yield Exhibit(f"memory.fig{number}", partial(figures.profiles, number, start), divergences)


def _fitted_times(effort: Effort) -> Iterator[Item]:
    size = Grid(traces=TRACES, dt=DT) if effort == "full" else Grid(traces=30, dt=0.5)
    sets = Grid(model="balanced", duration=[DURATION // 2, DURATION], tau=[1.0, 2.5]) * size
    fitted = partial(
        Claim,
        experiment=partial(experiments.fitted_times, rates=RATES),
        grid=sets.derive(t_corr=lambda model: RECONSTRUCTIONS[model].correlation_time),
        min_replicates=16,
        max_replicates=256,
        note=RECONSTRUCTED,
    )
    yield fitted(
        "memory.fitted.correlation-time",
        lambda t_corr: t_corr,
        statistic=Mean("t_corr"),
        tolerance=0.05,
        title="A fit to the tail of the estimated C gives the correlation time",
        source="Vollmar et al., Eq. 2",
    )
    yield fitted(
        "memory.fitted.memory-time",
        binary.memory_time,
        statistic=Mean("t_mem"),
        tolerance=0.1,
        title="A fit to the tail of the estimated D gives half the correlation time",
        source="Vollmar et al., Eq. 6",
    )
