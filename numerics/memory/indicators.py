"""The two simpler signs of memory that the paper discusses: dwells and transition paths."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from twostate.errors import InputError
from twostate.numerics.estimates import WITHHELD, Z95, Estimate
from twostate.numerics.traces.data import MISSING, Traces

_FEWEST = 10
_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Dwells:
    """Runs of one bin, in order. A whole one has a jump at each end, not a gap or an edge."""

    starts: np.ndarray
    lengths: np.ndarray
    bins: np.ndarray
    whole: np.ndarray

    def of(self, state: int) -> np.ndarray:
        """The lengths of a bin's whole dwells, in frames."""
        return self.lengths[self.whole & (self.bins == state)]

    def variation(self, state: int) -> Estimate:
        """Their coefficient of variation, scaled to 1 for a Markov chain's geometric dwells."""
        return variation(self.of(state), frame=1)

    def correlation(self, apart: int = 1) -> Estimate:
        """Of the logarithms of whole dwells that are this many apart; 0 for a Markov chain."""
        scores = np.zeros(len(self.bins))
        for state in np.unique(self.bins[self.whole]):
            logs = np.log(self.of(state))
            scores[self.whole & (self.bins == state)] = (logs - logs.mean()) / (logs.std() or 1)
        stretch = np.cumsum(~self.whole)
        paired = self.whole[:-apart] & (stretch[:-apart] == stretch[apart:])
        products = (scores[:-apart] * scores[apart:])[paired]
        if len(products) < _FEWEST:
            return WITHHELD
        return _estimate(products.mean(), products - products.mean())


def dwells(states: Traces) -> Dwells:
    values, begins = states.values, np.zeros(states.frames + 1, bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:-1])
    begins[states.offsets] = True
    edges = np.flatnonzero(begins)
    bins = values[edges[:-1]]
    jumps = np.concatenate([[False], (bins[1:] != MISSING) & (bins[:-1] != MISSING), [False]])
    jumps[np.searchsorted(edges, states.offsets)] = False
    return Dwells(edges[:-1], np.diff(edges), bins, jumps[1:] & jumps[:-1])


def transition_path_times(traces: Traces, low: float, high: float) -> np.ndarray:
    """In seconds, each passage of the signal from `low` to `high` or back that does not return to
    where it began. Crossing times are interpolated between frames."""
    if traces.kind == "states" or not low < high:
        raise InputError("Transition paths need a signal, and a low boundary under a high one.")
    return _passages(traces.signal(), traces.offsets, float(low), float(high)) * traces.dt


def variation(times: np.ndarray, frame: float = 0) -> Estimate:
    """The coefficient of variation, √(variance / (mean (mean - frame))).

    For transition-path times, a value above 1 rules out one-dimensional Markov motion.
    """
    if len(times) < _FEWEST or not (variance := times.var(ddof=1)) > 0:
        return WITHHELD
    mean = times.mean()
    value, apart = np.sqrt(variance / (mean * (mean - frame))), times - mean
    influence = apart**2 / variance - 1 - apart * (1 / mean + 1 / (mean - frame))
    return _estimate(value, value * influence / 2)


def _estimate(value: float, influence: np.ndarray) -> Estimate:
    """The error is from sums over runs of neighbours, which may be correlated."""
    groups = min(_GROUPS, len(influence))
    sums = np.add.reduceat(influence, np.arange(groups) * len(influence) // groups)
    value, error = float(value), float(np.sqrt(groups) * sums.std(ddof=1) / len(influence))
    return Estimate(value, error, [value - Z95 * error, value + Z95 * error])


@njit(cache=True, nogil=True, error_model="numpy")
def _passages(signal: np.ndarray, offsets: np.ndarray, low: float, high: float) -> np.ndarray:
    times = []
    for trace in range(len(offsets) - 1):
        side, last = 0, 0  # the region last visited, and the last frame in it
        for t in range(offsets[trace], offsets[trace + 1]):
            now = (signal[t] >= high) - (signal[t] <= low)
            if now * side < 0:
                left, reached = (low, high) if now > 0 else (high, low)
                leaving = last + (left - signal[last]) / (signal[last + 1] - signal[last])
                times.append(t - (signal[t] - reached) / (signal[t] - signal[t - 1]) - leaving)
            if now or np.isnan(signal[t]):
                side, last = now, t
    return np.array(times)
