"""The values that each trace takes, as a histogram whose bins are symbols.

A bin is at most a fifth of the noise wide and keeps its frames' exact mean and mean square, so the
emission model is worked out for at most some hundreds of bins a trace, however long it is.
"""

import math
from functools import cached_property

import numpy as np
from numba import uint64
from scipy.special import betaln

from twostate.numerics.traces.data import frozen
from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.symbols import (
    Symbols,
)

FRAMES, WEIGHT, MEAN, SCATTER, STRAY = range(5)
"""The rows of `bins`: each symbol's frames, their mean weight (1, or their photons), their values'
mean and variance, and an outlier's log density there."""
_KEYS = 1 << 16
_USUAL_BINS = 4096
"""Room for this many a trace is tried before room for one a frame."""


class Histogram(Symbols):
    """One symbol for a trace's frames in the same bin or, with `photons`, of the same counts.

    Each trace's first symbol stands for a missing frame.
    """

    def __init__(
        self, signal: np.ndarray, photons: np.ndarray, offsets: np.ndarray, width: float
    ) -> None:
        self.offsets = offsets = frozen(offsets.view())  # read-only: one compiled signature
        self.symbols = np.empty(len(signal), np.int32)
        self.firsts = firsts = np.empty(len(offsets), np.int64)
        given = frozen(signal.view()), photons, offsets, width
        for room in (min(len(signal), _KEYS + _USUAL_BINS * len(offsets)), len(signal)):
            sums, known = np.empty((room + len(offsets), 5)), np.zeros(_KEYS, np.int32)
            used, longest = _tabulate(*given, known, self.symbols, firsts, sums)
            if longest:
                break
        self.used, self.longest = used, longest
        """The frames that are not missing, and those of the longest trace."""
        self.bins = np.empty((5, firsts[-1]))
        low, high, weight = _average(sums, self.bins)
        self.extremes, self.span, self.photons = (low, high), high - low, weight / max(self.used, 1)
        self.frames, self.weight, self.mean = self.bins[:SCATTER]
        self.bins[STRAY] = -math.log(max(self.span, 1e-300))
        if len(photons):
            self.bins[STRAY] = betaln(
                self.weight * self.mean + 1, self.weight * (1 - self.mean) + 1
            )

    def split(self, light: np.ndarray) -> None:
        """Parts a symbol's frames by their `light`, which is 0 at missing ones."""
        scale, frames = 2 * light.max() + 1, len(light)
        codes = np.append(self.symbols + light / scale, self.firsts[:-1])
        codes, symbols = np.unique(codes, return_inverse=True)
        parents, self.symbols = codes.astype(int), symbols[:frames].astype(np.int32)
        self.bins = self.bins.take(parents, axis=1)
        self.bins[FRAMES] = np.bincount(symbols) * (self.bins[FRAMES] > 0)
        self.firsts = parents.searchsorted(self.firsts)
        self.light = (codes - parents) * scale
        self.frames, self.weight, self.mean = self.bins[:SCATTER]

    @cached_property
    def shares(self) -> np.ndarray:
        """Each trace's share of the frames that are not missing."""
        return self.by_trace(self.frames) / self.used

    def spread(self, by_trace: np.ndarray) -> np.ndarray:
        """From one entry a trace to one a symbol."""
        return by_trace.repeat(np.diff(self.firsts))

    def by_trace(self, by_symbol: np.ndarray) -> np.ndarray:
        """Sums over each trace's symbols."""
        return np.add.reduceat(by_symbol, self.firsts[:-1])


@kernel
def _tabulate(
    signal: np.ndarray,
    photons: np.ndarray,
    offsets: np.ndarray,
    width: float,
    known: np.ndarray,
    symbols: np.ndarray,
    firsts: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int]:
    """Each symbol gets the sums of 1, w, w d and w d², and its first value. Here w is 1 or the
    frame's photons, and d the distance from that value, so that an offset costs no digits.

    `known` has each key's latest symbol. Bins that are far apart can share a key. Returns
    zeros if `sums` is too short.
    """
    count, missing, longest, density = 0, 0, 0, 1 / width
    for trace in range(len(offsets) - 1):
        first = firsts[trace] = count
        for column in range(5):
            sums[count, column] = 0.0
        count, longest = count + 1, max(longest, offsets[trace + 1] - offsets[trace])
        for t in range(uint64(offsets[trace]), uint64(offsets[trace + 1])):
            y, weight = signal[t], 1.0
            if y != y:
                symbols[t], missing = first, missing + 1
                continue
            if len(photons):
                weight = photons[t]
                capped = min(weight, 255.0)
                key = int(capped) * 256 + int(y * capped + 0.5)
            else:
                key = math.floor(min(max(y * density, -1e18), 1e18)) & (_KEYS - 1)
            symbol = uint64(known[uint64(key)])
            if symbol <= uint64(first) or abs(y - sums[symbol, 4]) > 2 * width:
                if count + len(offsets) - trace > len(sums):
                    return 0, 0
                known[uint64(key)] = symbol = uint64(count)
                for column in range(4):
                    sums[symbol, column] = 0.0
                sums[symbol, 4], count = y, count + 1
            symbols[t], distance = symbol, y - sums[symbol, 4]
            sums[symbol, 0] += 1.0
            sums[symbol, 1] += weight
            sums[symbol, 2] += weight * distance
            sums[symbol, 3] += weight * distance * distance
    firsts[-1] = count
    return len(signal) - missing, longest


@kernel
def _average(sums: np.ndarray, bins: np.ndarray) -> tuple[float, float, float]:
    """Returns the lowest and the highest mean, and the total weight."""
    low, high, total = math.inf, -math.inf, 0.0
    for n in range(bins.shape[1]):
        frames, weight = sums[n, 0], max(sums[n, 1], 1e-300)
        shift = sums[n, 2] / weight
        mean = sums[n, 4] + shift
        bins[FRAMES, n], bins[WEIGHT, n] = frames, weight / max(frames, 1.0)
        bins[MEAN, n], bins[SCATTER, n] = mean, max(sums[n, 3] / weight - shift * shift, 0.0)
        if frames:
            low, high, total = min(low, mean), max(high, mean), total + weight
    return low, high, total
