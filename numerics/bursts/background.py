"""The background's count rate, from the tail of the waiting times."""

import numpy as np
from numba import njit

from twostate.numerics.bursts.gating import COLOURS

_TAIL = 2.0
"""The tail starts at this many of the background's mean waiting times."""
_FEWEST_GAPS = 10
_ROUNDS = 3


def background(ticks: np.ndarray, labels: np.ndarray, window: float) -> tuple[np.ndarray, ...]:
    """The photons that bound equal windows of about `window` ticks, and each window's rate of
    each colour, in photons a tick.

    Waiting times beyond those of bursts are exponential, so their mean excess is 1/rate. Where the
    tail starts depends on the rate; the first round starts it from the mean rate of all photons.
    """
    span = max(int(ticks[-1] - ticks[0]), 1)
    count = int(np.clip(round(span / window), 1, max(len(ticks) // 100, 1)))
    edges = np.searchsorted(ticks, ticks[0] + (span / count * np.arange(count)).astype(np.int64))
    edges = np.append(edges, len(ticks))
    gaps, _ = _tails(ticks, labels, edges, np.full((count, COLOURS), -1.0))
    rates = gaps / (span / count)
    for _ in range(_ROUNDS):
        with np.errstate(divide="ignore", invalid="ignore"):
            gaps, excess = _tails(ticks, labels, edges, _TAIL / rates)
            rates = np.where(gaps >= _FEWEST_GAPS, gaps / excess, rates)
    return edges, rates


@njit(cache=True, nogil=True)
def _tails(
    ticks: np.ndarray, labels: np.ndarray, edges: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The number of waiting times beyond `starts`, and their summed excess."""
    gaps, excess = np.zeros(starts.shape), np.zeros(starts.shape)
    for window in range(len(starts)):
        last = np.full(starts.shape[1], -1)
        for i in range(edges[window], edges[window + 1]):
            colour = np.int64(labels[i])
            if colour < len(last):
                beyond = ticks[i] - last[colour] - starts[window, colour]
                if last[colour] >= 0 and beyond > 0:
                    gaps[window, colour] += 1
                    excess[window, colour] += beyond
                last[colour] = ticks[i]
    return gaps, excess
