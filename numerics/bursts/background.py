"""The background's count rate, from the tail of the waiting times, and its share of bursts."""

import numpy as np
from numba import njit

from twostate.numerics.bursts.gating import COLOURS

_TAIL = 2.0
"""The tail starts at this many of the background's mean waiting times."""
_FEWEST_GAPS = 10
_ROUNDS = 3
_REACH = 3
"""The local count rate is taken over this many gaps on either side. Fewer are noisy, and more
blur the rim of the focus; from 2 to 4, the fitted rates differ by about 1%."""
_SHARES = 0.0125, 0.025, 0.05, 0.1, 0.2
"""The background's shares of the local count rate that part one level from the next."""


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


def dilution(
    ticks: np.ndarray, labels: np.ndarray, bursts: np.ndarray, rates: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `levels`, `photons` and `stray` of `Surroundings`, for the `size` photons of bursts
    that each have a first and a last photon, and a row of background rates.

    A photon is background with the chance of the background's rate over the local one.
    """
    levels, (photons, stray) = np.empty(size, np.uint8), np.zeros((2, len(_SHARES) + 1, COLOURS))
    _dilute(ticks, labels, bursts, rates, levels, photons, stray)
    return levels, photons, stray


@njit(cache=True, nogil=True)
def _dilute(
    ticks: np.ndarray,
    labels: np.ndarray,
    bursts: np.ndarray,
    rates: np.ndarray,
    levels: np.ndarray,
    photons: np.ndarray,
    stray: np.ndarray,
) -> None:
    photon = 0
    for burst in range(len(bursts)):
        behind = ahead = bursts[burst, 0]
        for _ in range(_REACH):
            behind, ahead = _next(labels, behind, -1), _next(labels, ahead, 1)
        rate = rates[burst].sum()
        for i in range(bursts[burst, 0], bursts[burst, 1] + 1):
            if labels[i] < COLOURS:
                gap, level = (ticks[ahead] - ticks[behind]) / (2 * _REACH), 0
                for share in _SHARES:
                    level += gap * rate > share
                levels[photon], photon = level, photon + 1
                photons[level, labels[i]] += 1
                for colour in range(COLOURS):
                    stray[level, colour] += gap * rates[burst, colour]
                behind, ahead = _next(labels, behind, 1), _next(labels, ahead, 1)


@njit(inline="always")
def _next(labels: np.ndarray, i: int, step: int) -> int:
    """The next photon that has a colour, or the last of all."""
    while 0 <= i + step < len(labels):
        i += step
        if labels[i] < COLOURS:
            break
    return i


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
