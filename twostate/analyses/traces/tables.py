"""A trace fit's tables. States and levels are numbered from 1, and times are in seconds."""

from itertools import permutations

import numpy as np

from twostate.numerics.traces.hidden.fitted import FittedTraces
from twostate.results import Columns


def tables_of(fitted: FittedTraces) -> dict[str, Columns]:
    data, lengths = fitted.traces, np.diff(fitted.traces.offsets)
    trace, names = np.arange(len(data)).repeat(lengths), np.array(data.names, object)
    states = fitted.likeliest_states(data).values
    levels = np.append(fitted.level_of, -1)[states]
    times = (np.arange(data.frames) - data.offsets[trace]) * data.dt
    ideal = np.where(states < 0, np.nan, fitted.levels[levels, trace])
    idealised = {
        "trace": names[trace],
        "time": times,
        "signal": data.signal(),
        "state": _from_one(states),
        "level": _from_one(levels),
        "idealised": ideal,
    }
    if fitted.model.baseline:
        idealised["baseline"] = fitted.baseline(data)
    return {
        "idealised": idealised,
        "dwells": _dwells(levels, trace, names, times, data.dt),
        "molecules": _molecules(fitted, names),
    }


def _from_one(numbers: np.ndarray) -> np.ndarray:
    return np.where(numbers < 0, np.nan, numbers + 1)


def _dwells(
    levels: np.ndarray, trace: np.ndarray, names: np.ndarray, times: np.ndarray, dt: float
) -> Columns:
    """A dwell is cut short by a gap or by the end of its trace, where it has no neighbour."""
    starts = np.flatnonzero(np.diff(levels, prepend=-2) | np.diff(trace, prepend=-1))
    own, frames = levels[starts], np.diff(starts, append=len(levels))
    joined = np.diff(trace[starts]) == 0
    before, after = (
        np.append(-1, np.where(joined, own[:-1], -1)),
        np.append(np.where(joined, own[1:], -1), -1),
    )
    columns = {
        "trace": names[trace[starts]],
        "start": times[starts],
        "duration": frames * dt,
        "level": own + 1,
        "level_before": _from_one(before),
        "level_after": _from_one(after),
    }
    return {name: column[own >= 0] for name, column in columns.items()}


def _molecules(fitted: FittedTraces, names: np.ndarray) -> Columns:
    jumps, times = fitted.jumps_and_times()
    columns, levels = {"trace": names}, range(len(fitted.levels))
    for a in levels:
        columns[f"time_{a + 1}"] = times[:, a]
        if fitted.emission.has_level:
            columns[f"level_{a + 1}"] = fitted.levels[a]
        if fitted.emission.has_width:
            columns[f"noise_{a + 1}"] = fitted.model.noise[a]
    times = np.where(times > fitted.traces.dt / 2, times, np.nan)
    for a, b in permutations(levels, 2):
        columns[f"jumps_{a + 1}_{b + 1}"] = jumps[:, a, b]
        columns[f"rate_{a + 1}_{b + 1}"] = jumps[:, a, b] / times[:, a]
        columns[f"error_{a + 1}_{b + 1}"] = np.sqrt(np.maximum(jumps[:, a, b], 1)) / times[:, a]
    return columns
