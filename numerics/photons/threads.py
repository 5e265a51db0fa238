"""Shares the blocks of a large data set among the cores, or NUMBA_NUM_THREADS of them.

The data's size alone decides the blocks and the route, and the blocks are joined in order, so no
number depends on the threads.
"""

from functools import partial

import numpy as np

from twostate.numerics.photons import kernel
from twostate.numerics.photons.kernel import (
    BEST,
    ENDS,
    LANES,
    MARKS,
    MODEL,
    STATE,
    TRIAL,
    Aim,
    Lanes,
)
from twostate.numerics.threads import for_each_block

SHARED = 2**19
"""The fewest photons that repay starting threads."""


def blocks_for(photons: int) -> int:
    """Each doubling waits for eight times the photons, since it doubles the smallest sample."""
    return 2 ** sum(photons >= SHARED * factor for factor in (1, 8, 64))


def evaluate(lanes: Lanes, steps: int, model: np.ndarray, single: bool = False) -> np.ndarray:
    """As `kernel.evaluate`."""
    if steps * lanes.blocks * LANES < SHARED:
        return kernel.evaluate(lanes, steps, model, single)
    ends = np.zeros((lanes.blocks * LANES, *ENDS))
    for_each_block(partial(kernel.run_block, lanes, steps, model, single, ends), lanes.blocks)
    return kernel.join(ends)


def climb(
    lanes: Lanes, steps: int, start: np.ndarray, free: np.ndarray, slowest: float, aim: Aim
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The maximum that `start` leads to, `evaluate` there, and whether the climb converged."""
    state, found = np.zeros(STATE), start
    if steps * lanes.blocks * LANES < SHARED:
        kernel.climb(lanes, steps, start, free, slowest, aim, state)
    else:
        while kernel.goes_on(state, found, start, free, slowest, aim):
            found = evaluate(lanes, steps, state[TRIAL], aim.single)
    return state[MODEL, :4], state[BEST], bool(state[MARKS, 0])
