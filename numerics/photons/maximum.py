"""The raw maximum-likelihood estimate and its covariance, with nothing withheld."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.model import TwoState, fixed_values
from twostate.numerics.photons.search import TwoStateLikelihood


@dataclass(frozen=True, eq=False)
class TwoStateMaximum:
    """The highest point of the two-state likelihood, whether or not the data make it meaningful."""

    estimate: TwoState
    covariance: np.ndarray
    """In (E1, E2, p1, ln k): 0 for a fixed parameter, NaN where the curvature gives none."""
    log_likelihood: float
    converged: bool


def maximum_likelihood(photons: Photons, fixed: Mapping[str, Any] | None = None) -> TwoStateMaximum:
    """The global maximum. States rise in efficiency, unless `fixed` ones set their order."""
    return maximum_of(TwoStateLikelihood(photons.two_colours(), fixed_values(fixed)))


def maximum_of(likelihood: TwoStateLikelihood) -> TwoStateMaximum:
    peak = likelihood.maximum()
    point, gradient = peak.point.tolist(), peak.derivatives[1:5]
    information = -peak.derivatives[5:].reshape(4, 4)
    for i in (0, 1):
        edge = float(gradient[i] > 0)
        overshoots = abs(gradient[i]) > abs((edge - point[i]) * information[i, i])
        if likelihood.free[i] and overshoots and abs(edge - point[i]) < 1e-6:
            # On a boundary the likelihood falls by its slope too: 1 / slope is that fall's width.
            point[i] = edge
            information[i, i] += gradient[i] ** 2
    maximum = TwoStateMaximum(
        TwoState((point[0], point[1]), point[2], point[3]),
        _covariance(information, likelihood.free),
        peak.log_likelihood,
        peak.converged,
    )
    return rising(maximum) if likelihood.free[:2].all() else maximum


def rising(maximum: TwoStateMaximum) -> TwoStateMaximum:
    """The same maximum, its states numbered by rising efficiency."""
    first, second = maximum.estimate.efficiencies
    if first <= second:
        return maximum
    model, order, signs = maximum.estimate, [1, 0, 2, 3], np.array([1, 1, -1, 1])
    swapped = TwoState((second, first), 1 - model.population, model.relaxation_rate)
    covariance = maximum.covariance[order][:, order] * np.outer(signs, signs)
    return TwoStateMaximum(swapped, covariance, maximum.log_likelihood, maximum.converged)


def _covariance(information: np.ndarray, free: np.ndarray) -> np.ndarray:
    both = free & free[:, None]
    try:
        root = np.linalg.inv(np.linalg.cholesky(np.where(both, information, np.eye(4))))
    except np.linalg.LinAlgError:
        return np.where(both, np.nan, 0.0)
    return np.where(both, root.T @ root, 0.0)
