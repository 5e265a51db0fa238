"""The compiled passes over frames. A frame is a symbol, and a symbol a matrix.

A tuple's length is part of its type, so taking the first frame's probabilities as a tuple
compiles each number of states with its loops unrolled.
"""

import numpy as np
from numba import njit

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
_KEYS = 1 << 16
_SMALL = 1e-60


@_kernel
def tabulate(
    signal: np.ndarray, photons: np.ndarray, offsets: np.ndarray, centre: float, width: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives one symbol to a trace's frames in the same bin or, with `photons`, of the same counts.

    Returns the frames' symbols, each trace's first symbol (it stands for a missing frame), and
    for each symbol the sums of 1, w, w y and w y², where w is 1 or the frame's photons.
    """
    symbols = np.empty(len(signal), np.int32)
    firsts = np.empty(len(offsets), np.int64)
    sums = np.empty((min(len(signal), _KEYS * len(offsets)) + len(offsets), 4))
    known = np.full(_KEYS, -1, np.int32)
    used, density = 0, 1 / width
    for trace in range(len(offsets) - 1):
        first = firsts[trace] = used
        for column in range(4):
            sums[used, column] = 0.0
        used += 1
        for t in range(offsets[trace], offsets[trace + 1]):
            y, weight = signal[t], 1.0
            if y != y:
                symbols[t] = first
                continue
            if len(photons):
                weight = photons[t]
                capped = min(weight, 255.0)
                key = int(capped) * 256 + int(y * capped + 0.5)
            else:
                key = int(min(max((y - centre) * density + _KEYS / 2, 0.0), _KEYS - 1.0))
            symbol = known[key]
            if symbol < first:
                symbol = known[key] = used
                for column in range(4):
                    sums[used, column] = 0.0
                used += 1
            symbols[t] = symbol
            sums[symbol, 0] += 1.0
            sums[symbol, 1] += weight
            sums[symbol, 2] += weight * y
            sums[symbol, 3] += weight * y * y
    firsts[-1] = used
    return symbols, firsts, sums[:used]


@_kernel
def forward_backward(
    symbols: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    start: tuple,
    marks: np.ndarray,
    expected: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, its gradient in `steps`, and each trace's probabilities at its start.

    `steps[s, i, j]` is the chance of symbol s and a last state j, in a frame that starts in i.
    `expected[t, m]`, if it has rows, gets the mean of `marks[s, m, i, j] / steps[s, i, j]`.
    """
    states = len(start)
    size = states * states
    longest = 0
    for trace in range(len(offsets) - 1):
        longest = max(longest, offsets[trace + 1] - offsets[trace])
    ahead = np.empty((longest + 1) * states)
    behind = np.empty((longest + 1) * states)
    table, gradient = steps.ravel(), np.zeros(steps.size)
    initial = np.empty((len(offsets) - 1, states))
    height = 0.0
    one, row = np.uint64(1), np.uint64(states)  # unsigned indices need no test for a sign
    for trace in range(len(offsets) - 1):
        own = symbols[offsets[trace] : offsets[trace + 1]]
        frames = np.uint64(len(own))
        for i in range(row):
            ahead[i], behind[frames * row + i] = start[i], 1.0
        for t in range(frames):  # both directions at once: each waits on its own last step
            u = frames - one - t
            forth, back = np.uint64(own[t] * size), np.uint64(own[u] * size)
            total, reverse = 0.0, 0.0
            for j in range(row):
                a, b = 0.0, 0.0
                for i in range(row):
                    a += ahead[t * row + i] * table[forth + i * row + j]
                    b += behind[(u + one) * row + i] * table[back + j * row + i]
                ahead[(t + one) * row + j], behind[u * row + j] = a, b
                total += a
                reverse += b
            if total < _SMALL or t + one == frames:
                height += np.log(total)
                for j in range(row):
                    ahead[(t + one) * row + j] /= total
            if reverse < _SMALL:
                for j in range(row):
                    behind[u * row + j] /= reverse
        for t in range(frames):
            at, total = np.uint64(own[t] * size), 0.0
            for i in range(row):
                for j in range(row):
                    pair = ahead[t * row + i] * behind[(t + one) * row + j]
                    total += pair * table[at + i * row + j]
            share = 1 / total
            if len(expected):
                for m in range(expected.shape[1]):
                    mean = 0.0
                    for i in range(row):
                        for j in range(row):
                            pair = ahead[t * row + i] * behind[(t + one) * row + j]
                            mean += pair * marks[np.uint64(own[t]), m, i, j]
                    expected[np.uint64(offsets[trace]) + t, m] = mean * share
                continue
            for i in range(row):
                for j in range(row):
                    pair = ahead[t * row + i] * behind[(t + one) * row + j]
                    gradient[at + i * row + j] += pair * share
        total = 0.0
        for i in range(row):
            total += start[i] * behind[i]
        for i in range(row):
            initial[trace, i] = start[i] * behind[i] / total
    return height, gradient.reshape(steps.shape), initial


@_kernel
def tails(
    values: np.ndarray, offsets: np.ndarray, limits: np.ndarray, reach: float, least: float
) -> np.ndarray:
    """Where each trace falls below its limit for good: the suffix with the largest sum of
    limit - value, each term held within `reach`, if that sum passes `least` reaches."""
    ends = offsets[1:].copy()
    for trace in range(len(ends)):
        score, best = 0.0, least * reach
        for t in range(offsets[trace + 1] - 1, offsets[trace] - 1, -1):
            if values[t] == values[t]:
                score += min(max(limits[trace] - values[t], -reach), reach)
            if score > best:
                best, ends[trace] = score, t
            elif score < best - (least + 10) * reach:
                break
    return ends


@_kernel
def correlate(noise: np.ndarray, memory: float) -> None:
    """Turns independent unit noise into an autoregressive series of the same variance."""
    fresh = np.sqrt(1 - memory * memory)
    for t in range(1, len(noise)):
        noise[t] = memory * noise[t - 1] + fresh * noise[t]
