"""The forward and backward passes over frames. A frame is a symbol, and a symbol a matrix."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from twostate.numerics.alignment import aligned
from twostate.numerics.simd import (
    add_outer,
    applied,
    dot,
    exceeds,
    inverse,
    load,
    number,
    padded,
    plus,
    scaled,
    store,
    times,
)
from twostate.numerics.traces.hidden.compiled import borrowing, borrowing_kernel

_SMALL = 1e-60
NO_MEANS = np.empty(0, np.float32)
_SCALAR = (0,), (0,), (0,)


class Mixture(NamedTuple):
    """Where no two frames are alike, each frame's matrix is a sum of terms: the matrices of its
    symbol and of those that follow it. A table of the sums would not fit the processor's cache."""

    factors: np.ndarray
    """[frame, term]"""
    terms: np.ndarray
    """[first or past the last, state]: those that can begin in the state."""


UNMIXED = Mixture(np.empty((0, 0)), np.empty((2, 0), np.int64))


def in_rows(chances: np.ndarray) -> np.ndarray:
    """With zeros after the last axis, which fill a SIMD register."""
    rows = aligned(*chances.shape[:-1], padded(states := chances.shape[-1]))
    rows[..., :states] = chances
    return rows


def sweep(
    symbols: np.ndarray,
    offsets: np.ndarray,
    origin: int,
    steps: np.ndarray,
    start: np.ndarray,
    by_steps: np.ndarray,
    means: np.ndarray = NO_MEANS,
    mixture: Mixture = UNMIXED,
) -> tuple[np.ndarray, np.ndarray]:
    """Each trace's log-likelihood, and the probabilities of its first state.

    `steps[s, i, j]`, `in_rows`, is the chance of symbol `origin + s` and a last state j, in a frame
    that starts in i. The gradient in it is added to `by_steps`. But if `means` has room, `by_steps`
    holds those chances times some mark, and `means[t]` gets the mark's mean given the whole trace.
    """
    states, width, traces = len(start), padded(len(start)), len(offsets) - 1
    ends, each = np.zeros((traces + 2, width)), np.empty(traces)
    ends[-2, :states], ends[-1, :states] = start, 1
    room = aligned(states + int((offsets[1:] - offsets[:-1]).max()), width, zeros=False)
    shape, tables = ((0,) * states, (0,), (0,)), (steps.ravel(), by_steps.ravel())
    _sweep(shape, symbols, offsets, origin, *tables, (*mixture,), means, room.ravel(), ends, each)
    return each, ends[:-2, :states] * start


@borrowing_kernel
def _sweep(
    shape: tuple,
    symbols: np.ndarray,
    offsets: np.ndarray,
    origin: int,
    steps: np.ndarray,
    by_steps: np.ndarray,
    mixture: tuple,
    means: np.ndarray,
    room: np.ndarray,
    ends: np.ndarray,
    log_likelihoods: np.ndarray,
) -> None:
    """The last two `ends` are the start and ones. The rest get each trace's gradient in the start.

    Each frame must wait for its neighbour, so the two passes run side by side, from both ends of a
    trace to its middle, and then on through each other's trail. `room` holds a matrix and that.
    """
    start, ones = load(shape, ends, len(ends) - 2), load(shape, ends, len(ends) - 1)
    given, count = (shape, mixture, room), mixture[0].shape[1]
    for trace in range(len(offsets) - 1):
        ahead, behind, log_likelihood = start, ones, 0.0
        early, late = offsets[trace], offsets[trace + 1] - 1
        trail = len(shape[0]) - early
        for t in range(early, late + 1):
            u = early + late - t
            forth = symbols[uint64(t)] - origin, (t - offsets[0]) * count
            back = symbols[uint64(u)] - origin, (u - offsets[0]) * count
            further = times(ahead, *_matrix(given, steps, forth))
            earlier = applied(behind, *_matrix(given, steps, back))
            if t <= u:
                store(room, trail + t, ahead)
                store(room, trail + u, behind)
            if t >= u:
                later, before = load(shape, room, trail + t), load(shape, room, trail + u)
                ahead = scaled(ahead, inverse(dot(further, later)))
                _tally(given, by_steps, forth, ahead, later, means, t)
                if t > u:
                    before = scaled(before, inverse(dot(before, earlier)))
                    _tally(given, by_steps, back, before, behind, means, u)
            ahead, behind = further, earlier
            is_small = not (exceeds(ahead, _SMALL) & exceeds(behind, _SMALL))
            if is_small | exceeds(plus(ahead, behind), 1 / _SMALL) | (t == late):
                total = dot(ahead, ones)
                log_likelihood += math.log(number(total))
                ahead = scaled(ahead, inverse(total))
                behind = scaled(behind, inverse(dot(behind, ones)))
        store(ends, trace, scaled(behind, inverse(dot(start, behind))))
        log_likelihoods[trace] = log_likelihood


@borrowing
def _matrix(given: tuple, table: np.ndarray, at: tuple) -> tuple[np.ndarray, int]:
    """An array, and the place in it of the matrix `at` a symbol and a first factor."""
    (shape, (factors, terms), room), (symbol, first) = given, at
    if not len(factors):
        return table, symbol
    for i in range(len(shape[0])):
        row = load(shape, table, (symbol + terms[0, i]) * len(shape[0]) + i)
        row = scaled(row, load(_SCALAR, factors, first + terms[0, i]))
        for k in range(terms[0, i] + 1, terms[1, i]):
            term = load(shape, table, (symbol + k) * len(shape[0]) + i)
            row = plus(row, scaled(term, load(_SCALAR, factors, first + k)))
        store(room, i, row)
    return room, 0


@borrowing
def _tally(
    given: tuple, table: np.ndarray, at: tuple, before: Any, after: Any, means: np.ndarray, t: int
) -> None:
    (shape, (factors, terms), room), (symbol, first) = given, at
    if len(means):
        means[uint64(t)] = number(dot(times(before, *_matrix(given, table, at)), after))
    elif not len(factors):
        add_outer(table, symbol, before, after)
    else:
        store(room, 0, before)
        for i in range(len(shape[0])):
            row = scaled(after, load(_SCALAR, room, i))
            for k in range(terms[0, i], terms[1, i]):
                place = (symbol + k) * len(shape[0]) + i
                term = scaled(row, load(_SCALAR, factors, first + k))
                store(table, place, plus(load(shape, table, place), term))
