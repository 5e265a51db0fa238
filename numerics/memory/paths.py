"""Exact surrogates of Markov paths with any number of states."""

import numpy as np
from numba import njit

from twostate.numerics.traces.shuffle import _ends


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
        state, frame = np.int64(first[trace]), offsets[trace]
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
