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
from twostate.numerics.alignment import aligned
from twostate.numerics.checks import vector, whole, within_limit
from twostate.numerics.traces.data import Traces, frozen

MAX_COUNTS = 50_000_000
_CHUNK = 256
"""Words at a time, so that they stay in the fastest cache."""
_LINE = 8
"""The words in a cache line."""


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
    even = bins + bins % 2
    counts = np.zeros((len(edges) - 1, len(lags), even, even), np.int64)
    values = frozen(values.view())  # one compiled signature
    planes = _lined_up(even, int(np.diff(offsets).max()) // 64 + 2)
    lags, edges = lags.astype(np.int64), np.array(edges, np.int64)
    _count(values, offsets, lags, edges, planes, _lined_up(2, _CHUNK), counts)
    return counts[..., :bins, :bins]


def _lined_up(rows: int, words: int) -> np.ndarray:
    """Each row begins a cache line."""
    return aligned(rows, (words // _LINE + 1) * _LINE, dtype=np.uint64)


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, given: builder.ctpop(given[0])


@njit(cache=True, nogil=True)
def _count(
    values: np.ndarray,
    offsets: np.ndarray,
    lags: np.ndarray,
    edges: np.ndarray,
    planes: np.ndarray,
    later: np.ndarray,
    counts: np.ndarray,
) -> None:
    bins, block, matches = len(planes), 0, np.empty(64 * _CHUNK, np.uint8)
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
            stop = first + (-first % _LINE or _CHUNK)
            stop = min(stop, words, (edges[block + 1] - origin + 63) // 64)
            for index, lag in enumerate(lags):
                span = np.uint64(max(min(stop, words - lag // 64) - first, 0))
                if not span:
                    continue
                here, there, bits = (
                    np.uint64(first),
                    np.uint64(first + lag // 64),
                    np.uint64(lag % 64),
                )
                one, rest = np.uint64(1), np.uint64(63) - bits
                for j in range(0, bins, 2):  # two bins against two: each load serves twice
                    for k in range(2):
                        for u in range(span):
                            high = planes[j + k, there + u + one] << one << rest
                            later[k, u] = planes[j + k, there + u] >> bits | high
                    for i in range(0, bins, 2):
                        a = b = c = d = np.uint64(0)
                        for u in range(span):
                            a += _popcount(planes[i, here + u] & later[0, u])
                            b += _popcount(planes[i, here + u] & later[1, u])
                            c += _popcount(planes[i + 1, here + u] & later[0, u])
                            d += _popcount(planes[i + 1, here + u] & later[1, u])
                        counts[block, index, i, j] += np.int64(a)
                        counts[block, index, i, j + 1] += np.int64(b)
                        counts[block, index, i + 1, j] += np.int64(c)
                        counts[block, index, i + 1, j + 1] += np.int64(d)
            first = stop
