"""Exact draws of paths whose probability is a product of one weight a step."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import Seed, floats, generator, whole, within_limit
from twostate.numerics.traces.data import MAX_STATES, Traces, even_offsets, frozen

MAX_WEIGHTS = 200_000_000
_RARE = 0.08
"""Below this chance of a jump, drawing whole dwells is quicker than drawing steps."""
_SLICES = 512


def simulate_chain(
    weights: ArrayLike,
    *,
    frames: int,
    traces: int = 1,
    start: ArrayLike | None = None,
    dt: float = 1.0,
    seed: Seed = 0,
) -> Traces:
    """Paths s with probability proportional to start[s0] weights[s0][s1] weights[s1][s2] ...

    `weights[i][j]` belongs to a step from i to j (the transpose of the Caliber paper's G). Rows
    may be transition probabilities, but need not sum to 1. Weights that change with time are a
    stack of `frames - 1` matrices. `start` defaults to the first matrix's leading left
    eigenvector: for probabilities, the equilibrium.

    There are `traces` paths of `frames` frames each, drawn from the `seed`. A frame lasts `dt`
    seconds.
    """
    offsets = even_offsets(traces, frames)
    steps = whole(frames, "number of frames") - 1
    stack = _checked_weights(weights, steps)
    first = _leading_vector(stack[0]) if start is None else _checked_start(start, stack.shape[1])
    if stack.shape[0] == 1 and np.ptp(totals := stack[0].sum(axis=1)) < 1e-15 * totals[0]:
        thresholds = stack.cumsum(axis=2) / totals[0]
    else:
        within_limit(steps * stack[0].size, MAX_WEIGHTS, "transition probabilities")
        thresholds, ahead = _conditioned(stack, steps)
        first = first * ahead
    if not first.sum() > 0:
        raise InputError("With these weights, every path has weight zero.")
    values = np.empty(offsets[-1], np.int8)
    paths = values.reshape(-1, steps + 1)
    _walk(generator(seed), first.cumsum() / first.sum(), thresholds, paths)
    return Traces("states", frozen(values), offsets, dt)


@njit(cache=True, nogil=True, error_model="numpy")
def _conditioned(stack: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Each step's summed probabilities, given the weight of all the paths that can follow it.

    With constant weights they settle far from the end; the first one returned then serves for
    all earlier steps. Also returns the weight that follows each first state.
    """
    states = stack.shape[1]
    thresholds, ahead = np.ones((max(steps, 1), states, states)), np.ones(states)
    totals = np.empty(states)
    for step in range(steps - 1, -1, -1):
        for i in range(states):
            total = 0.0
            for j in range(states):
                total += stack[min(step, len(stack) - 1), i, j] * ahead[j]
                thresholds[step, i, j] = total
            for j in range(states):
                thresholds[step, i, j] = thresholds[step, i, j] / total if total else 1.0
            totals[i] = total
        largest, settled = max(totals.max(), 1e-300), len(stack) == 1
        for i in range(states):
            settled &= abs(totals[i] / largest - ahead[i]) <= 1e-15 * ahead[i]
            ahead[i] = totals[i] / largest
        if settled:
            return thresholds[step:], ahead
    return thresholds, ahead


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _pick(thresholds: np.ndarray, step: int, state: int, draw: float) -> int:
    """Without a branch, which frequent switching would mispredict."""
    chosen = 0
    for j in range(thresholds.shape[2] - 1):
        chosen += draw >= thresholds[step, state, j]
    return chosen


@njit(cache=True, nogil=True, error_model="numpy")
def _walk(
    rng: np.random.Generator, first: np.ndarray, thresholds: np.ndarray, paths: np.ndarray
) -> None:
    states, frames = len(first), paths.shape[1]
    steady = frames - len(thresholds)  # the last frame that thresholds[0] leads to
    below, stay, mean_dwell = np.zeros(states), np.empty(states), np.empty(states)
    for i in range(states):
        below[i] = thresholds[0, i, i - 1] if i else 0.0
        stay[i] = min(thresholds[0, i, i] - below[i], 1.0)
        mean_dwell[i] = 1 / abs(np.log(stay[i]))
    rare = (1 / (1 - stay)).mean() > 1 / _RARE
    guide = np.empty((states, _SLICES), np.int8)  # where a whole slice of draws leads, or -1
    for i in range(0 if rare else states):
        for j in range(_SLICES):
            lowest = _pick(thresholds, 0, i, j / _SLICES)
            guide[i, j] = lowest if lowest == _pick(thresholds, 0, i, (j + 1) / _SLICES) else -1
    for path in paths:
        state, draw, frame = 0, rng.random(), 1
        while state < states - 1 and draw >= first[state]:
            state += 1
        path[0] = state
        while rare and frame <= steady:
            stays = int(min(steady + 1 - frame, rng.standard_exponential() * mean_dwell[state]))
            path[frame : frame + stays] = state
            frame += stays
            if frame <= steady:
                draw = rng.random() * (1 - stay[state])
                state = _pick(thresholds, 0, state, draw + stay[state] * (draw >= below[state]))
                path[frame] = state
                frame += 1
        for later in range(frame, steady + 1):
            draw = rng.random()
            known = guide[np.uint8(state), np.uint64(draw * _SLICES)]
            state = known if known >= 0 else _pick(thresholds, 0, state, draw)
            path[np.uint64(later)] = state
        for later in range(max(frame, steady + 1), frames):
            state = _pick(thresholds, later - steady, state, rng.random())
            path[later] = state


def _checked_weights(weights: ArrayLike, steps: int) -> np.ndarray:
    stack = floats(weights, "The weights must be a square matrix of numbers, or a stack of them.")
    states = stack.shape[-1] if stack.ndim else 0
    if not stack.size or stack.shape not in ((states, states), (steps, states, states)):
        raise InputError(
            f"The weights must be a square matrix, or one for each of the {steps} steps; "
            f"their shape is {stack.shape}."
        )
    within_limit(states, MAX_STATES, "states")
    if not (stack.min() >= 0 and stack.max() < np.inf):
        raise InputError("The weights must be finite and not negative.")
    return stack.reshape(-1, states, states)


def _checked_start(start: ArrayLike, states: int) -> np.ndarray:
    complaint = f"The start must be {states} weights, finite and not negative."
    first = floats(start, complaint)
    if first.shape != (states,) or not (first.min() >= 0 and first.max() < np.inf):
        raise InputError(complaint)
    return first


def _leading_vector(weights: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eig(weights.T)
    if np.count_nonzero(values.real >= values.real.max() * (1 - 1e-14)) > 1:
        raise InputError("These weights fix no single equilibrium: give the start.")
    return np.abs(vectors[:, values.real.argmax()])
