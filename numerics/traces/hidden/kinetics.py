"""What can happen within one frame. Time is in frames.

The camera is exposed for the first share of a frame. An exposure sees one state, or a blend of two
if the molecule jumps meanwhile. Those are the frame's components; each has an emission of its own.
"""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.linalg import expm
from scipy.special import i0e, i1e

BLENDS = 6
"""The shares of an exposure that two states can have are lumped into this many."""
_SHARES = (np.arange(BLENDS) + 0.5) / BLENDS


@cache
def components(states: int, blurred: bool) -> np.ndarray:
    """Each component's share of time in each state, the pure ones first."""
    pure = np.eye(states)
    pairs = combinations(pure, 2) if blurred else ()
    return np.vstack([pure, *(np.outer(_SHARES, a) + np.outer(1 - _SHARES, b) for a, b in pairs)])


def generator(log_rates: np.ndarray, states: int) -> np.ndarray:
    """Rate matrices whose rows sum to 0, from their off-diagonal logarithms, row by row."""
    matrix = np.zeros((*log_rates.shape[:-1], states, states))
    matrix[..., ~np.eye(states, dtype=bool)] = np.exp(log_rates)
    return matrix - matrix.sum(-1, keepdims=True) * np.eye(states)


def populations(rates: np.ndarray) -> np.ndarray:
    """The stationary p of each generator Q: p (Q + 1) = 1, as p Q = 0 and p sums to 1."""
    scaled = rates / np.maximum(np.abs(rates).max((-1, -2), keepdims=True), 1e-300)
    return np.maximum(np.linalg.inv(scaled + 1).sum(-2), 1e-15)


def frame_weights(rates: np.ndarray, exposure: np.ndarray, blurred: bool) -> np.ndarray:
    """`weights[n, c, i, j]`: the chance of component c and a last state j, after a first state i,
    for each of n generators and exposures."""
    states = rates.shape[-1]
    if not blurred:
        return np.eye(states)[:, :, None] * np.maximum(expm(rates), 1e-30)[:, None]
    lit = rates * exposure[:, None, None]
    leaving = -np.diagonal(lit, axis1=1, axis2=2)
    pure = np.zeros((len(rates), states, states, states))
    each = np.arange(states)
    pure[:, each, each, each] = np.exp(-leaving)
    pairs = combinations(range(states), 2)
    blends = np.concatenate([_blends(lit, leaving, a, b) for a, b in pairs], axis=1)
    # Paths through three states, and the lumping's error, are spread over the blends.
    jumped = np.maximum(expm(lit) - pure.sum(1), 1e-30)
    blends *= (jumped / np.maximum(blends.sum(1), 1e-300))[:, None]
    return np.concatenate([pure, blends], axis=1) @ np.maximum(expm(rates - lit), 0)[:, None]


def _blends(rates: np.ndarray, leaving: np.ndarray, a: int, b: int) -> np.ndarray:
    """The density of the share u spent in a, over paths that jump between a and b only.

    Summed over the number of jumps it holds I0(z) or I1(z), with z = 2 sqrt(k_ab k_ba u (1 - u)).
    """
    forth, back, u = rates[:, a, b, None], rates[:, b, a, None], _SHARES
    z = np.maximum(2 * np.sqrt(forth * back * u * (1 - u)), 1e-300)
    survival = np.exp(z - leaving[:, a, None] * u - leaving[:, b, None] * (1 - u))
    odd, even = survival * i0e(z), survival * forth * back * 2 * i1e(z) / z
    density = np.zeros((len(rates), BLENDS, *rates.shape[1:]))
    density[..., a, b], density[..., b, a] = forth * odd, back * odd
    density[..., a, a], density[..., b, b] = u * even, (1 - u) * even
    return density
