"""The exact bound and the paper's limits of it, as functions of a cell."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from twostate.theory.catalogue import Derivation
from twostate.theory.photons import fast, fast_general, fast_symmetric, slow
from twostate.theory.photons.information import covariance
from twostate.theory.photons.triples import triple_information
from twostate.verification.harness import Grid
from twostate.verification.photons.experiments import PARAMETERS

Limits = dict[str, tuple[str, Derivation]]
"""By parameter: the number of the paper's equation, and the variance that it gives."""


def _limits(equations: list[str], variances: Sequence[Derivation]) -> Limits:
    return dict(zip(PARAMETERS, zip(equations, variances, strict=True), strict=True))


SLOW = _limits(["5", "5", "6b", "6a"], slow.IN_ORDER)
FAST_WEAK = _limits(["8a", "8b", "8c", "8d"], fast.IN_ORDER)
FAST_SYMMETRIC = _limits(["9a", "9a", "9b", "9c"], fast_symmetric.IN_ORDER)
FAST = _limits(["41"] * 4, fast_general.IN_ORDER)

EACH_PARAMETER = Grid(parameter=PARAMETERS)
UNEQUAL = {"E1": 0.2, "E2": 0.7, "p1": 0.3}


def symmetric_states(Delta: float) -> dict[str, float]:
    """Equal populations, and efficiencies `Delta` apart on either side of one half."""
    E1, E2 = (round((1 + sign * Delta) / 2, 12) for sign in (-1, 1))
    return {"Delta": Delta, "p1": 0.5, "E1": E1, "E2": E2}


def symmetric(*contrasts: float) -> Grid:
    return Grid.of(map(symmetric_states, contrasts))


@cache
def _covariance(E1: float, E2: float, p1: float, ratio: float, length: float) -> np.ndarray:
    return covariance(efficiencies=(E1, E2), population=p1, k_over_n=ratio, burst_photons=length)


def exact_covariance(
    *, E1: float, E2: float, p1: float, k: float, n: float, N: float, M: float, **_: Any
) -> np.ndarray:
    """For N photons in M equal sequences; M = 0 stands for one endless sequence."""
    return _covariance(E1, E2, p1, k / n, round(N / M) if M else math.inf) / N


def exact_variance(parameter: str, **cell: Any) -> float:
    index = PARAMETERS.index(parameter)
    return float(exact_covariance(**cell)[index, index])


def exact_error(parameter: str, **cell: Any) -> float:
    return math.sqrt(exact_variance(parameter, **cell))


def limiting_error(derivation: Derivation, **cell: Any) -> Any:
    """The square root of one of the paper's variances. The cell's values can be arrays."""
    return np.sqrt(derivation().at(cell))


def fast_variance(limits: Limits, parameter: str, k: float = 1, **states: float) -> float:
    """N times a parameter's variance (relative, for k) at n = 1, by one of the fast limits."""
    return limits[parameter][1]().at({"k": k, "n": 1, "N": 1, **states})


@cache
def triple_variances(E1: float, E2: float, p1: float, k: float) -> dict[str, float]:
    """N times each parameter's variance at n = 1, by Eq. 35."""
    inverse = np.linalg.inv(triple_information(E1=E1, E2=E2, p1=p1, k_over_n=k))
    return dict(zip(PARAMETERS, inverse.diagonal(), strict=True))
