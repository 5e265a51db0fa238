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
    states = np.zeros(offsets[-1], np.int8)
    for trace in range(len(first)):
        frame, frames = offsets[trace], offsets[trace + 1] - offsets[trace]
        leading = in_b[trace] if first[trace] else frames - in_b[trace]
        other = frames - leading
        count = min(max(jumps[trace], 1), 2 * leading - 1, 2 * other)
        leading_ends = _ends(rng, leading, count // 2 + 1)
        other_ends = _ends(rng, other, (count + 1) // 2)
        for dwell in range(count + 1):
            ends = other_ends if dwell % 2 else leading_ends
            length = ends[dwell // 2 + 1] - ends[dwell // 2]
            if dwell % 2 != first[trace]:
                states[frame : frame + length] = 1
            frame += length
    return states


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
    values, left = np.empty(offsets[-1], np.int8), np.empty((states, states), np.int64)
    exits, final, place = np.empty((3, states), np.int64)
    rooted = np.empty(states, np.bool_)
    for trace in range(len(first)):
        cuts, dwells = [], 0
        for i in range(states):
            exits[i] = place[i] = 0
            for j in range(states):
                left[i, j] = 0 if i == j else steps[trace, i, j]
                exits[i] += left[i, j]
            visits = exits[i] + (i == last[trace])
            cuts.append(_ends(rng, visits + steps[trace, i, i], visits))
            rooted[i], dwells = i == last[trace] or not visits, dwells + visits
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
            stop = frame + cuts[state][place[state] + 1] - cuts[state][place[state]]
            for t in range(np.uint64(frame), np.uint64(stop)):
                values[t] = state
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


@njit(cache=True, nogil=True)
def _ends(rng: np.random.Generator, total: int, parts: int) -> np.ndarray:
    """0, then `parts - 1` distinct cuts in order (Floyd's sampling, in a bit set), then `total`."""
    chosen, ends = np.zeros(total // 64 + 1, np.int64), np.zeros(parts + 1, np.int64)
    for highest in range(total - parts + 1, total):
        cut = 1 + int(rng.random() * highest)
        if chosen[cut >> 6] >> (cut & 63) & 1:
            cut = highest
        chosen[cut >> 6] |= 1 << (cut & 63)
    found = 1
    for index, word in enumerate(chosen):
        while word:
            ends[found] = 64 * index + trailing_zeros(word)
            word, found = word & (word - 1), found + 1
    ends[parts] = total
    return ends
