"""From a signal to bins, and what the signal says of its own noise.

A frame's bin depends on that frame alone, once any baseline is taken off.
States from a hidden Markov model would depend on the neighbours, and so carry the model's memory.
"""

import numpy as np
from numba import njit

from twostate.numerics.memory.uniformity import PIECES, Pieces, piece_edges
from twostate.numerics.traces.data import MISSING, Traces, frozen

_FAR = 5
"""The lag against which the noise's correlation at shorter ones is measured."""


def binned(traces: Traces, thresholds: np.ndarray, ends: np.ndarray, block: int = 1) -> Traces:
    """The bins of the means of `block` frames, by `thresholds[trace]`, up to each trace's end."""
    lengths = np.maximum((ends - traces.offsets[:-1]) // block, 1)
    offsets = np.append(0, lengths.cumsum())
    values = _bins(traces.signal(), traces.offsets, ends, offsets, np.array(thresholds), block)
    return Traces("states", frozen(values), offsets, traces.dt * block, traces.names, traces.inputs)


def levels_and_noise(traces: Traces, states: Traces) -> tuple[Pieces, Pieces, int]:
    """The signal and its steps' sizes within dwells, and for how many frames, up to four, its
    noise stays correlated."""
    sums = np.zeros((3, len(traces) * PIECES, states.states))
    squares = _within_dwells(traces.signal(), states.values, piece_edges(traces), sums)
    frames, levels, steps = sums.reshape(3, len(traces), PIECES, -1)
    windows, *variogram = squares
    least = max(4 / np.sqrt(windows + 1), 0.01)
    correlated = np.array(variogram) < (1 - least) * variogram[-1]
    return Pieces(levels, frames), Pieces(steps, frames), int(correlated.argmin())


@njit(cache=True, nogil=True)
def _bins(
    signal: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    thresholds: np.ndarray,
    block: int,
) -> np.ndarray:
    values = np.empty(offsets[-1], np.int8)
    for trace in range(len(ends)):
        for index in range(offsets[trace], offsets[trace + 1]):
            first, total, count = starts[trace] + block * (index - offsets[trace]), 0.0, 0
            for t in range(first, min(first + block, ends[trace])):
                if not np.isnan(signal[t]):
                    total, count = total + signal[t], count + 1
            state = 0
            for cut in range(thresholds.shape[1]):
                state += total > count * thresholds[trace, cut]
            values[index] = state if count else MISSING
    return values


@njit(cache=True, nogil=True)
def _within_dwells(
    signal: np.ndarray, states: np.ndarray, edges: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    """Fills each piece's frames, values and steps. Returns a count, then the summed squares of
    the differences at lags 1 to `_FAR`. Frames next to a jump may be blurred, and are left out."""
    squares, run = np.zeros(_FAR + 1), 0
    for piece in range(len(edges) - 1):
        for frame in range(edges[piece], edges[piece + 1]):
            state, t = states[frame], frame - 1
            begins = frame == edges[piece] and piece % PIECES == 0
            run = 0 if begins or state == MISSING or state != states[t] else run + 1
            if run > 2:
                sums[0, piece, state] += 1
                sums[1, piece, state] += signal[t]
                sums[2, piece, state] += abs(signal[t] - signal[t - 1])
            if run > _FAR + 1:
                squares[0] += 1
                for lag in range(1, _FAR + 1):
                    squares[lag] += (signal[t] - signal[t - lag]) ** 2
    return squares
