"""How often `twostate memory` finds memory beyond noise: its false alarms and its power."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from twostate.analyses.memory.analysis import memory
from twostate.analyses.power import LEVEL
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.simulate import simulate_traces
from twostate.verification.harness import Claim, Grid, Item, Mean, Probability
from twostate.verification.memory import experiments
from twostate.verification.memory.models import RATES, RECONSTRUCTED
from twostate.verification.memory.printed import DT, DURATION

_SOURCE = "twostate, the test for memory beyond noise"
_SWITCHING = np.array([[0, 0.4], [0.6, 0]])
_MOLECULES = 100
_CAMERAS: dict[str, dict[str, Any]] = {
    "clean": {},
    "Gaussian noise": {"noise": 0.3 * (experiments.CLOSED - experiments.OPEN)},
    "5 photons": {"count_rate": 5 / DT},
    "frame averaging": {"exposure": 1.0},
}
_KINDS = (*_CAMERAS, "rates differ")


def claims() -> Iterator[Item]:
    markov = partial(
        Claim,
        formula=LEVEL,
        bound="upper",
        experiment=false_alarms,
        min_replicates=300,
        max_replicates=1200,
        source=_SOURCE,
    )
    yield markov(
        "memory.test.false-alarms",
        statistic=Mean("all kinds"),
        grid=Grid(frames=5000),
        absolute_tolerance=0.02,
        title="At most 3% of Markov data sets are said to have memory beyond noise",
        note=f"A replicate holds one data set of each kind: {', '.join(_KINDS)}.",
    )
    yield markov(
        "memory.test.false-alarms.each",
        statistic=Probability("{kind}"),
        grid=Grid(kind=_KINDS, frames=5000),
        absolute_tolerance=0.06,
        title="No one kind of Markov data raises false alarms in more than 7% of its sets",
        note="The bound is about the tightest that 300 data sets can confirm.",
    )
    six_hours = partial(
        Claim, experiment=detection, statistic=Probability(), source=_SOURCE, note=RECONSTRUCTED
    )
    yield six_hours(
        "memory.test.power",
        1,
        grid=Grid(model=["balanced", "driven"], duration=DURATION),
        absolute_tolerance=0.05,
        min_replicates=120,
        max_replicates=240,
        title="One 6-hour trace shows the balanced or driven model's memory in 95% of runs or more",
    )
    yield six_hours(
        "memory.test.uniform",
        LEVEL,
        grid=Grid(model="uniform", duration=DURATION),
        bound="upper",
        absolute_tolerance=0.14,
        min_replicates=60,
        max_replicates=240,
        title="One 6-hour trace of the uniform model shows no memory in at least 85% of runs",
    )


def markov_data(rng: Generator, kind: str, frames: int) -> Traces:
    """Two Markov states: one trace, or many short ones whose rates span a factor of 9."""
    levels = [experiments.OPEN, experiments.CLOSED]
    simulate = partial(simulate_traces, levels=levels, dt=DT, seed=rng)
    if kind in _CAMERAS:
        return simulate(rates=_SWITCHING, frames=frames, **_CAMERAS[kind])
    speeds = 3 ** rng.uniform(-1, 1, _MOLECULES)
    each = [simulate(rates=speed * _SWITCHING, frames=frames // _MOLECULES) for speed in speeds]
    return Traces.from_arrays([trace.values for trace in each], DT)


def alarm(rng: Generator, traces: Traces) -> float:
    """Whether memory is reported. NaN, a failure, if the data are too few to run the test."""
    answer = memory(traces, seed=int(rng.integers(2**32))).beyond_noise
    return np.nan if answer.p_value is None else float(answer.memory is True)


def false_alarms(rng: Generator, frames: int) -> dict[str, float]:
    """A data set of each kind."""
    found = {kind: alarm(rng, markov_data(rng, kind, frames)) for kind in _KINDS}
    return found | {"all kinds": float(np.mean(list(found.values())))}


def detection(rng: Generator, model: str, duration: float) -> float:
    return alarm(rng, experiments.record(rng, RATES[model], duration, DT))
