"""Quasi-Newton climbs from many points in step, so that they share each call's overhead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Function = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From rows of coordinates, and which climbs they belong to, to heights and gradients."""

_LONGEST = 0.15
"""The longest step in any coordinate."""


class Climbs(NamedTuple):
    """One row for each climb."""

    points: np.ndarray
    heights: np.ndarray
    inverses: np.ndarray
    """Estimates of minus the inverse Hessian."""
    converged: np.ndarray

    def only(self, rows: np.ndarray | list[int]) -> "Climbs":
        return Climbs(*(part[rows] for part in self))


def ascend(
    function: Function,
    points: np.ndarray,
    inverses: np.ndarray,
    tolerance: float,
    steps: int = 300,
    race: bool = False,
) -> Climbs:
    """BFGS within a trust radius, until a step would gain less than `tolerance`.

    In a `race` only the highest matters, so a climb stops once it is too slow to catch up.
    """
    points, inverses, rows = points.copy(), inverses.copy(), np.arange(len(points))
    heights, gradients = function(points, rows)
    radii, lately = np.full(len(points), _LONGEST / 2), np.zeros(len(points))
    converged = np.zeros(len(points), bool)
    for count in range(steps):
        moves = np.einsum("nij,nj->ni", inverses[rows], gradients[rows])
        promised = np.einsum("ni,ni->n", moves, gradients[rows]) / 2
        pace = promised + lately[rows]
        converged[rows] = (pace < tolerance) & np.isfinite(heights[rows])
        going = (pace >= tolerance) & (radii[rows] > 1e-9)
        if race and count > points.shape[1]:
            going &= heights[rows] + 30 * pace > heights.max() - 1
        rows, moves = rows[going], moves[going]
        if not len(rows):
            break
        lengths = abs(moves).max(1) + 1e-300
        moves *= np.minimum(radii[rows] / lengths, 1)[:, None]
        lengths = np.minimum(lengths, radii[rows])
        found, slopes = function(points[rows] + moves, rows)
        gained = found - heights[rows]
        # A step far past the maximum tells nothing of the curvature here.
        usable = gained > -10 * np.einsum("ni,ni->n", moves, gradients[rows])
        turns = gradients[rows] - slopes
        inverses[rows[usable]] = _updated(inverses[rows[usable]], moves[usable], turns[usable])
        better = gained > 0
        radii[rows] = np.where(better, np.maximum(radii[rows], 2 * lengths), lengths / 3)
        np.minimum(radii, _LONGEST, out=radii)
        lately[rows] = (lately[rows] + np.maximum(gained, 0)) / 4
        up = rows[better]
        points[up] += moves[better]
        heights[up], gradients[up] = found[better], slopes[better]
    return Climbs(points, heights, inverses, converged)


def _updated(inverses: np.ndarray, moves: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The BFGS update. Where the function curved up, the next step that way is just longer."""
    bend = np.einsum("ni,ni->n", moves, turns)[:, None, None]
    down = bend > 0
    bend = np.where(down, bend, 1.0)
    pulled = np.einsum("nij,nj->ni", inverses, turns)
    ratio = np.einsum("ni,ni->n", pulled, turns)[:, None, None] / bend
    cross, outer = moves[:, :, None] * pulled[:, None], moves[:, :, None] * moves[:, None]
    change = ((1 + ratio) * outer - cross - cross.swapaxes(1, 2)) / bend
    return np.where(down, inverses + change, 2 * inverses)
