"""Simulated recordings and what is measured on them. Times are in seconds.

`rates` holds each four-state model's matrix by name. States 0 and 1 are open, 2 and 3 closed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from twostate.numerics.memory import (
    Lags,
    correlation_time,
    lagged_counts,
    log_lags,
    memory_curves,
    memory_time,
)
from twostate.numerics.traces.data import MISSING, Traces
from twostate.numerics.traces.simulate import simulate_traces

OPEN, CLOSED = 0.1, 0.9
_BLOCK = 432
"""A 50th of 6 hours. In blocks of few correlation times, the jackknife removes too much."""
_SAMPLES = 6
Rates = Mapping[str, Sequence[Sequence[float]]]


def record(
    rng: Generator, rates: Any, duration: float, dt: float, traces: int = 1, photons: float = 0
) -> Traces:
    """With `photons` a frame on average; with none, the observed states themselves."""
    return simulate_traces(
        levels=[OPEN, OPEN, CLOSED, CLOSED],
        rates=rates,
        dt=dt,
        frames=round(duration / dt),
        traces=traces,
        count_rate=photons / dt or None,
        seed=rng,
    )


def _binned(rng: Generator, counts: Traces) -> Traces:
    """The paper's two bins, which meet at an efficiency of 1/2. A coin settles a tie."""
    donor, acceptor = counts.values.T
    closed, tied = acceptor > donor, acceptor == donor
    closed[tied] = rng.random(tied.sum()) < 0.5
    return counts.with_values("states", closed.view(np.int8))


def _frames(times: Any, dt: float) -> np.ndarray:
    return np.rint(np.divide(times, dt, dtype=float)).astype(int).reshape(-1)


def noisy_trace(
    rng: Generator,
    model: str,
    duration: float,
    dt: float,
    photons: float,
    *,
    rates: Rates,
    resets: Mapping[str, Sequence[float]],
    delays: Mapping[str, Sequence[float]],
) -> dict[str, float]:
    """One trace's curves: "c DELAY", and "plug-in" or "unbiased RESET DELAY START" for D."""
    states = _binned(rng, record(rng, rates[model], duration, dt, photons=photons))
    lags = _frames(resets[model], dt), _frames(delays[model], dt)
    unbiased = memory_curves(states, *lags, blocks=round(duration / _BLOCK))
    plug_in = replace(unbiased, estimator="plug-in")
    found = {f"c {t}": c for t, c in zip(delays[model], plug_in.correlation.value, strict=True)}
    for curves in (plug_in, unbiased):
        for (i, j, start), value in np.ndenumerate(curves.divergence.value):
            found[f"{curves.estimator} {resets[model][i]} {delays[model][j]} {start}"] = value
    return found


def markov_set(
    rng: Generator,
    traces: int,
    duration: float,
    dt: float,
    since: float,
    *,
    rates: Rates,
    resets: Sequence[float],
) -> dict[str, float]:
    """The uniform model's D, as "averaged", "pooled" or "unbiased RESET", and its averaged c."""
    states = record(rng, rates["uniform"], duration, dt, traces)
    averaged = memory_curves(states, _frames(resets, dt), _frames(since, dt), estimator="per-trace")
    lags, each = averaged.lags, averaged.counts
    found = {"c": lags.correlation(each).mean()}
    for name, values in [
        ("averaged", lags.divergence(each).mean(axis=0)),
        ("pooled", lags.divergence(each.sum(axis=0))),
        ("unbiased", replace(averaged, estimator="unbiased").divergence.value),
    ]:
        found |= {f"{name} {reset}": values[i, 0, 0] for i, reset in enumerate(resets)}
    return found


def error_bars(
    rng: Generator, duration: float, dt: float, tau: float, since: float, *, rates: Rates
) -> dict[str, float]:
    """One trace's D for the balanced model, and its error by each method."""
    states = record(rng, rates["balanced"], duration, dt)
    lags = _frames(tau, dt), _frames(since, dt)
    curves = memory_curves(states, *lags, estimator="plug-in", seed=rng)
    jackknife, dropped = curves.divergence, replace(curves, errors="drop-20").divergence
    found = {"D": jackknife.value, "jackknife": jackknife.error, "drop-20": dropped.error}
    return {name: values[0, 0, 0] for name, values in found.items()}


def thinned_error_bars(
    rng: Generator, duration: float, dt: float, tau: float, since: float, *, rates: Rates
) -> dict[str, float]:
    """One trace's D for the balanced model, and its spread when a fifth of the pairs or frames is
    dropped. Frames are either masked, or deleted so that their gaps close."""
    states = record(rng, rates["balanced"], duration, dt)
    lags = Lags(_frames(tau, dt), _frames(since, dt))

    def counted(values: np.ndarray) -> np.ndarray:
        return lagged_counts(Traces("states", values, np.array([0, len(values)]), dt), lags.needed)

    counts, kept = counted(states.values), rng.random((_SAMPLES, states.frames)) < 0.8
    samples = {
        "pairs": [rng.binomial(counts, 0.8) for _ in kept],
        "masked": [counted(np.where(each, states.values, MISSING)) for each in kept],
        "deleted": [counted(states.values[each]) for each in kept],
    }
    found = {key: lags.divergence(np.vstack(x)).std(axis=0, ddof=1) for key, x in samples.items()}
    return {key: x[0, 0, 0] for key, x in (found | {"D": lags.divergence(counts[0])}).items()}


def paper_correlation_time(
    rng: Generator, traces: int, duration: float, dt: float, *, rates: Rates
) -> float | None:
    """The uniform model's, by a line through ln c of the traces' mean, from 10 to 100 s."""
    states = record(rng, rates["uniform"], duration, dt, traces)
    delays = _frames(range(10, 101, 10), dt)
    curves = memory_curves(states, [1], delays, estimator="per-trace")
    return correlation_time(curves, (0, duration)).value


def fitted_times(
    rng: Generator, model: str, traces: int, duration: float, dt: float, tau: float, *, rates: Rates
) -> dict[str, float | None]:
    """Both time scales of a set of traces, from pooled counts and above the noise floor."""
    states = record(rng, rates[model], duration, dt, traces)
    curves = memory_curves(states, _frames(tau, dt), log_lags(200 / dt))
    return {"t_corr": correlation_time(curves).value, "t_mem": memory_time(curves).value}
