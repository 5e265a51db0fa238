"""Profile-likelihood limits of two states, by their own kernel."""

import math

import numpy as np

from twostate.numerics.inference.profile import Walk
from twostate.numerics.photons.maximum import TwoStateMaximum
from twostate.numerics.photons.search import TwoStateLikelihood

BLURRED = 0.1
"""Where an efficiency's error exceeds this part of its distance from the next, the likelihood is
too far from normal for the curvature's intervals."""
_FARTHEST = 7.0  # in the population's logit and in ln k
_CLOSE_ENOUGH = 0.02  # in errors: the last probe stands for the limit


def profile_limits(likelihood: TwoStateLikelihood, maximum: TwoStateMaximum) -> np.ndarray | None:
    """The models (E1, E2, p1, k) at each parameter's 95% limits, indexed [parameter, side].

    None where the efficiencies are known well enough, beside their separation, for the curvature
    to serve. A rate that the data do not bound has a limit of 0 or infinity.
    """
    model, errors = maximum.estimate, np.sqrt(maximum.covariance.diagonal())
    separation = model.efficiencies[1] - model.efficiencies[0]
    if not (likelihood.free[:2].all() and errors[:2].max() > BLURRED * separation):
        return None
    return np.array([[_limit(likelihood, maximum, i, side) for side in (-1, 1)] for i in range(4)])


def _limit(
    likelihood: TwoStateLikelihood, maximum: TwoStateMaximum, i: int, side: int
) -> np.ndarray:
    """Walks parameter i outwards, the others following."""
    model = maximum.estimate
    inner = np.array([*model.efficiencies, model.population, model.relaxation_rate])
    centre, error = inner[i], math.sqrt(maximum.covariance[i, i])
    room = (centre if side < 0 else 1 - centre) if i < 2 else _FARTHEST
    if not (likelihood.free[i] and room):
        return inner

    def moved(distance: float) -> float:
        if i < 2:
            return min(max(centre + side * distance, 0.0), 1.0)
        factor = math.exp(side * distance)
        return centre * factor / (1 if i == 3 else 1 - centre + centre * factor)

    walk = Walk(error / (centre * (1 - centre)) if i == 2 else error, room, _CLOSE_ENOUGH)
    while not walk.is_over:
        distance, value = walk.distance, moved(walk.distance)
        peak = likelihood.profile(inner, i, value)
        fall = maximum.log_likelihood - peak.log_likelihood
        steepness = -side * peak.derivatives[1 + i] * (value * (1 - value) if i == 2 else 1)
        if peak.point[0] > peak.point[1]:  # the states have swapped names
            fall, steepness = math.inf, 0.0
        if walk.learn(distance, fall, steepness, at_end=distance == room):
            inner = peak.point
    if walk.distance == room:
        inner[i] = moved(700) if i < 3 else math.inf if side > 0 else 0.0
    else:
        inner[i] = moved(walk.distance)
    return inner
