"""Counts of pairs of bins at many lags.

Each bin's frames are one bit each, so a lag costs a shift, an AND and a population count for every
64 frames, however often the signal switches.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import vector, whole, within_limit
from twostate.numerics.traces.data import Traces

MAX_COUNTS = 50_000_000
_CHUNK = 512
"""Words at a time, so that they stay in the fastest cache."""


def lagged_counts(states: Traces, lags: ArrayLike, blocks: int | None = 1) -> np.ndarray:
    """`counts[block, lag, i, j]`: how often bin i is followed by j, that many frames later.

    Pairs never span traces, and skip missing frames. A pair belongs to the block of its first
    frame. Blocks are near-equal runs of frames; with `blocks=None`, they are the traces.
    """
    if not isinstance(states, Traces) or states.kind != "states":
        raise InputError("Give Traces of states. For a signal, see boxcar_states.")
    lags = vector(lags, "lags")
    if not ((lags >= 0) & (lags < 2**62)).all() or (lags % 1).any():
        raise InputError("The lags must be whole numbers of frames, from 0 up.")
    number, bins = len(states) if blocks is None else whole(blocks, "blocks"), max(states.states, 1)
    within_limit(number * len(lags) * bins**2, MAX_COUNTS, "counts")
    edges = states.offsets if blocks is None else np.arange(number + 1) * states.frames // number
    return count_pairs(states.values, states.offsets, bins, lags, edges)


def count_pairs(
    values: np.ndarray, offsets: np.ndarray, bins: int, lags: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """The same for bare arrays, unchecked. Blocks run from each of the `edges` to the next."""
    counts = np.zeros((len(edges) - 1, len(lags), bins, bins), np.int64)
    values = values.view()
    values.flags.writeable = False  # one compiled signature
    _count(values, offsets, lags.astype(np.int64), np.array(edges, np.int64), counts)
    return counts


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, given: builder.ctpop(given[0])


@njit(cache=True, nogil=True)
def _count(
    values: np.ndarray, offsets: np.ndarray, lags: np.ndarray, edges: np.ndarray, counts: np.ndarray
) -> None:
    bins, longest, block = counts.shape[2], 0, 0
    for trace in range(len(offsets) - 1):
        longest = max(longest, offsets[trace + 1] - offsets[trace])
    planes = np.empty((bins, longest // 64 + 2), np.uint64)
    matches, later = np.empty(64 * _CHUNK, np.uint8), np.empty(_CHUNK, np.uint64)
    eights = matches.view(np.uint64)
    for trace in range(len(offsets) - 1):
        origin, frames = offsets[trace], offsets[trace + 1] - offsets[trace]
        words = (frames + 63) // 64
        for first in range(0, words, _CHUNK):
            size = min(_CHUNK, words - first)
            at, filled = np.uint64(origin + 64 * first), min(64 * size, frames - 64 * first)
            for frame in range(filled, 64 * size):
                matches[frame] = 0
            for i in range(bins):
                for t in range(np.uint64(filled)):  # unsigned indices need no test for a sign
                    matches[t] = values[at + t] == np.int8(i)
                for w in range(size):
                    word = np.uint64(0)
                    for byte in range(8):  # the product gathers eight bytes' low bits
                        gathered = eights[np.uint64(8 * w + byte)] * np.uint64(0x0102040810204080)
                        word |= (gathered >> np.uint64(56)) << np.uint64(8 * byte)
                    planes[i, first + w] = word
        for i in range(bins):
            planes[i, words] = 0
        first = 0
        while first < words:
            while edges[block + 1] <= origin + 64 * first:
                block += 1
            stop = min(first + _CHUNK, words, (edges[block + 1] - origin + 63) // 64)
            for index, lag in enumerate(lags):
                span = np.uint64(max(min(stop, words - lag // 64) - first, 0))
                here, there, bits = (
                    np.uint64(first),
                    np.uint64(first + lag // 64),
                    np.uint64(lag % 64),
                )
                one, rest = np.uint64(1), np.uint64(63) - bits
                for j in range(bins):
                    for u in range(span):
                        high = planes[j, there + u + one] << one << rest
                        later[u] = planes[j, there + u] >> bits | high
                    for i in range(bins):
                        total = np.uint64(0)
                        for u in range(span):
                            total += _popcount(planes[i, here + u] & later[u])
                        counts[block, index, i, j] += np.int64(total)
            first = stop
