"""Quasi-Newton climbs from many points in step, so that they share each call's overhead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

import twostate.numerics.compiling  # noqa: F401

Function = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From rows of coordinates, and which climbs they belong to, to log-likelihoods and gradients."""

FLAT = 2.0
"""The least curvature: a coordinate's whole range is about 1."""
_LONGEST = 0.15
"""The longest step in any coordinate."""
_SHORTEST = 1e-9
"""A climb stops once its trust radius is below this."""


class Climbs(NamedTuple):
    """One row for each climb."""

    points: np.ndarray
    log_likelihoods: np.ndarray
    inverses: np.ndarray
    """Estimates of minus the inverse Hessian."""
    converged: np.ndarray

    def only(self, rows: np.ndarray | list[int]) -> "Climbs":
        return Climbs(*(part[rows] for part in self))


def inverse_of(curvature: np.ndarray) -> np.ndarray:
    """Of minus a Hessian, as if it curved down in every direction."""
    strengths, directions = np.linalg.eigh(curvature)
    return directions / np.maximum(abs(strengths), FLAT) @ directions.T


def ascend(
    function: Function,
    points: np.ndarray,
    inverses: np.ndarray,
    tolerance: float,
    steps: int = 300,
    race: bool = False,
) -> Climbs:
    """BFGS within a trust radius, until a step would gain less than `tolerance`.

    In a `race` only the highest matters, so a climb stops once it is too slow to catch up, and the
    `inverses` are taken for guesses. Otherwise they should come from the Hessian.
    """
    points, inverses, rows = points.copy(), inverses.copy(), np.arange(len(points))
    log_likelihoods, gradients = (part.copy() for part in function(points, rows))
    radii, doubts = np.full(len(rows), _LONGEST / 2), np.zeros(len(rows))
    for count in range(steps):
        moves = (inverses @ gradients[..., None])[..., 0]
        promised = (moves * gradients).sum(1) / 2
        paces = promised + doubts
        going = (paces >= tolerance) & (radii > _SHORTEST)
        if race and count > points.shape[1]:
            going &= log_likelihoods + 30 * paces > log_likelihoods.max() - 1
        if not len(rows := rows[going[rows]]):
            break
        shares = radii / np.maximum(abs(moves).max(1), radii.clip(_SHORTEST))
        moves *= shares[:, None]
        found = (part.copy() for part in function((points + moves)[rows], rows))
        expected = promised * shares * (2 - shares)
        surprises = _step(
            points, log_likelihoods, gradients, inverses, radii, moves, expected, rows, *found
        )
        doubts[rows] = (doubts[rows] + surprises) / 4 if race else surprises / 30
    return Climbs(
        points, log_likelihoods, inverses, (paces < tolerance) & np.isfinite(log_likelihoods)
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _step(
    points: np.ndarray,
    log_likelihoods: np.ndarray,
    gradients: np.ndarray,
    inverses: np.ndarray,
    radii: np.ndarray,
    moves: np.ndarray,
    expected: np.ndarray,
    rows: np.ndarray,
    found: np.ndarray,
    slopes: np.ndarray,
) -> np.ndarray:
    """Learns from each move, and takes it if it leads up. Returns the gains not `expected`."""
    size = points.shape[1]
    surprises, pulled = np.empty(len(rows)), np.empty(size)
    for k in range(len(rows)):
        n, move = rows[k], moves[rows[k]]
        gained = found[k] - log_likelihoods[n]
        length = slope = bend = ratio = 0.0
        for i in range(size):
            turn, pulled[i] = gradients[n, i] - slopes[k, i], 0.0
            for j in range(size):
                pulled[i] += inverses[n, i, j] * (gradients[n, j] - slopes[k, j])
            length, slope = max(length, abs(move[i])), slope + move[i] * gradients[n, i]
            bend, ratio = bend + move[i] * turn, ratio + pulled[i] * turn
        # A step far past the maximum tells nothing of the curvature here.
        for i in range(size if gained > -10 * slope else 0):
            for j in range(size):
                outer = (1 + ratio / bend) * move[i] * move[j]
                change = (outer - move[i] * pulled[j] - pulled[i] * move[j]) / bend
                # Where the function curved up, the next step that way is just longer.
                inverses[n, i, j] += change if bend > 0 else inverses[n, i, j]
        surprises[k] = min(abs(gained - expected[n]), max(gained, 0.0))
        radii[n] = min(max(radii[n], 2 * length), _LONGEST) if gained > 0 else length / 3
        if gained > 0:
            log_likelihoods[n] = found[k]
            for i in range(size):
                points[n, i], gradients[n, i] = points[n, i] + move[i], slopes[k, i]
    return surprises
