"""The forward and backward passes over frames. A frame is a symbol, and a symbol a matrix.

Vectors of probabilities are tuples. They stay in registers and, as a tuple's length is part of its
type, each number of states is compiled with its loops unrolled.
"""

import math

import numpy as np
from numba import uint64
from numba.cpython.unsafe.tuple import tuple_setitem

from twostate.numerics.traces.hidden.compiled import inlined, kernel

_SMALL = 1e-60


@kernel
def sweep(
    symbols: np.ndarray,
    offsets: np.ndarray,
    origin: int,
    steps: np.ndarray,
    start: tuple,
    trail: np.ndarray,
    initial: np.ndarray,
    log_likelihoods: np.ndarray,
    by_steps: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fills in each trace's log-likelihood, and the probabilities of its `initial` state.

    `steps[s, i, j]`, flattened, is the chance of symbol `origin + s` and a last state j, in a frame
    that starts in i. The gradient in it is added to `by_steps`. But if `means` has room, `by_steps`
    holds those chances times some mark, and `means[t]` gets the mark's mean given the whole trace.

    Each frame must wait for its neighbour, so the two passes run side by side, from both ends of a
    trace to its middle, and then on through each other's `trail`.
    """
    states = len(start)
    for trace in range(len(offsets) - 1):
        ahead, behind, log_likelihood = start, start, 0.0
        for i in range(states):
            behind = tuple_setitem(behind, i, 1.0)
        early, late = offsets[trace], offsets[trace + 1] - 1
        for n in range(late - early + 1):
            t, u = early + n, late - n
            forth = (symbols[uint64(t)] - origin) * states**2
            back = (symbols[uint64(u)] - origin) * states**2
            here, there = n * states, (u - early) * states
            if t <= u:
                for i in range(states):
                    trail[uint64(here + i)] = ahead[i]
                    trail[uint64(there + i)] = behind[i]
            further, total = _times(ahead, steps, forth, states, 1)
            earlier, reverse = _times(behind, steps, back, 1, states)
            if t >= u:
                later = _loaded(start, trail, here)
                _tally(ahead, later, _dot(further, later), forth, by_steps, means, t)
                if t > u:
                    before = _loaded(start, trail, there)
                    _tally(before, behind, _dot(before, earlier), back, by_steps, means, u)
            ahead, behind = further, earlier
            if min(total, reverse) < _SMALL or total + reverse > 1 / _SMALL or t == late:
                log_likelihood += math.log(total)
                ahead, behind = _over(ahead, total), _over(behind, reverse)
        for i in range(states):
            initial[trace, i] = start[i] * behind[i] / _dot(start, behind)
        log_likelihoods[trace] = log_likelihood


@inlined
def _times(vector: tuple, steps: np.ndarray, at: int, down: int, across: int) -> tuple:
    """The vector times the matrix that has these strides, and the sum of that product."""
    product, total = vector, 0.0
    for j in range(len(vector)):
        term = 0.0
        for i in range(len(vector)):
            term += vector[i] * steps[uint64(at + i * down + j * across)]
        product, total = tuple_setitem(product, j, term), total + term
    return product, total


@inlined
def _tally(
    before: tuple,
    after: tuple,
    total: float,
    at: int,
    by_steps: np.ndarray,
    means: np.ndarray,
    t: int,
) -> None:
    states, before = len(before), _over(before, total)
    if len(means):
        means[uint64(t)] = _dot(_times(before, by_steps, at, states, 1)[0], after)
    else:
        for i in range(states):
            for j in range(states):
                by_steps[uint64(at + i * states + j)] += before[i] * after[j]


@inlined
def _loaded(vector: tuple, trail: np.ndarray, at: int) -> tuple:
    for i in range(len(vector)):
        vector = tuple_setitem(vector, i, trail[uint64(at + i)])
    return vector


@inlined
def _over(vector: tuple, total: float) -> tuple:
    share = 1 / total
    for i in range(len(vector)):
        vector = tuple_setitem(vector, i, vector[i] * share)
    return vector


@inlined
def _dot(left: tuple, right: tuple) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
