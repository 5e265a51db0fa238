"""Profile-likelihood limits, for maxima too skewed for their curvature to give an interval."""

import math

import numpy as np

from twostate.numerics.estimates import Z95
from twostate.numerics.photons.maximum import Maximum
from twostate.numerics.photons.search import Landscape

_FARTHEST = 7.0  # in the population's logit and in ln k


def profile_limits(landscape: Landscape, maximum: Maximum) -> np.ndarray | None:
    """The models (E1, E2, p1, k) at each parameter's 95% limits, indexed [parameter, side].

    None where the efficiencies are known well enough, beside their separation, for the curvature
    to serve. A rate that the data do not bound has a limit of 0 or infinity.
    """
    model, errors = maximum.estimate, np.sqrt(maximum.covariance.diagonal())
    separation = model.efficiencies[1] - model.efficiencies[0]
    if not (landscape.free[:2].all() and errors[:2].max() > 0.1 * separation):
        return None
    return np.array([[_limit(landscape, maximum, i, side) for side in (-1, 1)] for i in range(4)])


def _limit(landscape: Landscape, maximum: Maximum, i: int, side: int) -> np.ndarray:
    """Walks parameter i outwards, the others following, until the likelihood has fallen enough."""
    model = maximum.estimate
    inner = np.array([*model.efficiencies, model.population, model.relaxation_rate])
    if not landscape.free[i]:
        return inner
    centre, error = inner[i], math.sqrt(maximum.covariance[i, i])
    farthest = (centre if side < 0 else 1 - centre) if i < 2 else _FARTHEST
    if i == 2:
        error /= centre * (1 - centre)

    def moved(distance: float) -> float:
        if i < 2:
            return min(max(centre + side * distance, 0.0), 1.0)
        factor = math.exp(side * distance)
        return centre * factor / (1 if i == 3 else 1 - centre + centre * factor)

    # The root of twice the fall is nearly linear in the distance, which suits the secant rule.
    near, near_root, far, far_root = 0.0, 0.0, math.inf, math.inf
    distance = min(error, farthest)
    for _ in range(20):
        peak = landscape.ridge(inner, i, moved(distance))
        root = math.sqrt(2 * max(maximum.log_likelihood - peak.height, 0))
        if peak.point[0] > peak.point[1]:  # the states have swapped names
            root = math.inf
        if abs(root - Z95) < 0.02:
            return peak.point
        if root > Z95:
            far, far_root = distance, root
        else:
            near, near_root, inner = distance, root, peak.point
            if distance == farthest:
                inner[i] = moved(700) if i < 3 else math.inf if side > 0 else 0.0
                break
        if far == math.inf:
            distance = min(near * Z95 / max(near_root, Z95 / 2), farthest)
        else:
            share = (Z95 - near_root) / (far_root - near_root)
            distance = near + (far - near) * min(max(share, 0.2), 0.8)
    return inner
