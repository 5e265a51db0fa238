"""Each state has its own static spread between molecules, and the shifts may be correlated.

The spread is normal in arcsin √E, in which a photon's noise is the same at every efficiency.
"""

from functools import cache

import numpy as np

from twostate.numerics.inference.parameters import Range, Values
from twostate.numerics.photons.hidden.terms.term import Hidden, Setting, Term, colour_chances

_USUAL, _WIDEST = 0.06, 0.14
"""In radians: the prior's width, and the spread beyond which a level is really two."""
_SPREAD = Range(0.0, 1.0)


@cache
def normal_points(count: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """[dimension, point] and the points' weights, with a standard normal's mean and covariance.

    Up to eight lie on a shell, the eighth at its centre. More serve long bursts, which tell a shift
    of all states far more finely than any other: they are evenly spaced along that one.
    """
    steps, axes = np.arange(count), np.arange(dimensions)[:, None]
    if count > 8 or dimensions == 1:
        along = np.linspace(-1, 1, count) * np.sqrt(min(count, 10))
        points = np.vstack([along, (-1.0) ** np.bitwise_count(steps & (2 * axes[1:] - 1))])
        weights, turned = np.exp(-(along**2) / 2), np.linalg.qr(np.tri(dimensions))[0]
    else:
        on_shell, turned = count - (count == 8), np.eye(dimensions)
        turns = (steps * (axes // 2 + 1) + 0.25) / on_shell - axes % 2 / 4
        points = np.cos(2 * np.pi * turns) * (steps < on_shell)
        weights = np.where(steps < on_shell, 1.0, on_shell)  # for a plane's fourth moments
    weights /= weights.sum()
    points -= (points @ weights)[:, None]
    return turned @ np.linalg.solve(
        np.linalg.cholesky(points * weights @ points.T), points
    ), weights


def _expand(hidden: Hidden, values: Values, setting: Setting) -> Hidden:
    states = len(hidden.labels)
    points, weights = normal_points(max(setting.shifts + 1, 8 * (states > 3)), states)
    together, common = values["spread_correlation"][..., None, None], points.mean(0)
    shifts = (
        np.sqrt(1 - together) * (points - common) + np.sqrt(1 + (states - 1) * together) * common
    )
    angles = np.arcsin(np.sqrt(values["efficiencies"]))[..., None]
    levels = np.sin(angles + values["angle_spreads"][..., None] * shifts) ** 2
    emissions = colour_chances(levels, values["further_colours"][..., None, :])
    return hidden._replace(start=hidden.start * weights, emissions=emissions)


def _report(values: Values) -> dict[str, np.ndarray]:
    levels = values["efficiencies"]
    each = 2 * np.sqrt(levels * (1 - levels)) * values["angle_spreads"]
    return {"spreads": each, "spread": (each * values["populations"]).sum(-1)}


TERM = Term(
    keys=("spread", "spreads"),
    gain=6.0,
    ranges=lambda setting: {
        "angle_spreads": Range(0.0, _WIDEST, 4.0, np.square, np.sqrt),
        "spread_correlation": Range(0.0, 0.98),
        "spread": _SPREAD,
        "spreads": _SPREAD,
    },
    start=lambda about, setting: {
        "angle_spreads": about(0.03, setting.levels),
        "spread_correlation": about(0.5, width=0.5),
    },
    expand=_expand,
    report=_report,
    prior=lambda values, setting: (
        -((values["angle_spreads"] / _USUAL) ** 2).sum(-1) / 2
        - 2 * (values["spread_correlation"] - 0.5) ** 2
    ),
)
