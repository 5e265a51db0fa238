"""Exact surrogates of Markov traces, which need no fitted rate.

Given its first state, its jumps and its time in each state, a Markov trace is equally likely to be
any of the ways to cut those times into dwells.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros


@njit(cache=True, nogil=True)
def shuffled_dwells(
    rng: np.random.Generator,
    offsets: np.ndarray,
    first: np.ndarray,
    jumps: np.ndarray,
    in_b: np.ndarray,
) -> np.ndarray:
    """States 0 and 1 for each trace, from its first state, its jumps and its frames in state 1.

    A number of jumps that those frames cannot hold becomes the nearest that they can.
    """
    ends, steps = np.empty((2, len(first)), np.int8), np.empty((len(first), 2, 2), np.int64)
    for trace in range(len(first)):
        frames, own = offsets[trace + 1] - offsets[trace], first[trace]
        leading = in_b[trace] if own else frames - in_b[trace]
        count = min(max(jumps[trace], 1), 2 * leading - 1, 2 * (frames - leading))
        out, back = (count + 1) // 2, count // 2
        steps[trace, own, own], steps[trace, own, 1 - own] = leading - back - 1, out
        steps[trace, 1 - own, 1 - own], steps[trace, 1 - own, own] = frames - leading - out, back
        ends[0, trace], ends[1, trace] = own, (own + count) % 2
    return shuffled_paths(rng, offsets, ends[0], ends[1], steps)


@njit(cache=True, nogil=True)
def shuffled_paths(
    rng: np.random.Generator,
    offsets: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    """For each trace, one of the paths with its first and last state and its `steps[from, to]`.

    The order of the jumps is a uniform Eulerian path: the last exits from the states form a tree,
    drawn by Wilson's algorithm, and the other exits come in any order.
    """
    states = steps.shape[1]
    values, left = np.zeros(offsets[-1], np.int8), np.empty((states, states), np.int64)
    exits, final, place = np.empty((3, states), np.int64)
    rooted = np.empty(states, np.bool_)
    chosen, lengths = np.zeros(offsets[-1] // 64 + 1, np.int64), np.empty(0, np.int64)
    for trace in range(len(first)):
        dwells = 1
        for i in range(states):
            exits[i] = 0
            for j in range(states):
                left[i, j] = 0 if i == j else steps[trace, i, j]
                exits[i] += left[i, j]
            dwells += exits[i]
        if dwells > len(lengths):
            lengths = np.empty(dwells, np.int64)
        filled = 0
        for i in range(states):
            visits = exits[i] + (i == last[trace])
            _cut(rng, visits + steps[trace, i, i], chosen, lengths, filled, visits)
            rooted[i], place[i], filled = i == last[trace] or not visits, filled, filled + visits
        for origin in range(states):
            state = origin
            while not rooted[state]:
                final[state] = _any_exit(rng, left, state, exits[state])
                state = final[state]
            state = origin
            while not rooted[state]:
                rooted[state] = True
                left[state, final[state]] -= 1
                exits[state] -= 1
                state = final[state]
        state, frame = int(first[trace]), offsets[trace]
        for dwell in range(dwells):
            stop = frame + lengths[place[state]]
            if state:
                values[frame:stop] = state
            place[state], frame = place[state] + 1, stop
            if states == 2:
                state = 1 - state
            elif exits[state]:
                target = _any_exit(rng, left, state, exits[state])
                left[state, target] -= 1
                exits[state] -= 1
                state = target
            elif dwell < dwells - 1:
                state = final[state]
    return values


@njit(cache=True, nogil=True, inline="always")
def _any_exit(rng: np.random.Generator, left: np.ndarray, state: int, exits: int) -> int:
    target, draw = 0, int(rng.random() * exits)
    while draw >= left[state, target]:
        draw -= left[state, target]
        target += 1
    return target


@njit(cache=True, nogil=True, inline="always")
def _cut(
    rng: np.random.Generator,
    total: int,
    chosen: np.ndarray,
    lengths: np.ndarray,
    at: int,
    parts: int,
) -> None:
    """Cuts `total` into `parts` lengths, written from `at` on. The cuts are Floyd's sample, in the
    bit set `chosen`, which is left clear."""
    for highest in range(total - parts + 1, total):
        cut = 1 + int(rng.random() * highest)
        if chosen[cut >> 6] >> (cut & 63) & 1:
            cut = highest
        chosen[cut >> 6] |= 1 << (cut & 63)
    before = 0
    for index in range(total // 64 + 1):
        word, chosen[index] = chosen[index], 0
        while word:
            cut = 64 * index + trailing_zeros(word)
            lengths[at], before = cut - before, cut
            word, at = word & (word - 1), at + 1
    if parts:
        lengths[at] = total - before
