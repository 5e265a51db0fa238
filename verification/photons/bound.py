"""The exact bound and the paper's limits of it, as functions of a cell."""

import math
from functools import cache
from typing import Any

import numpy as np

from twostate.theory.catalogue import Derivation
from twostate.theory.photons import fast, fast_general, fast_symmetric, slow
from twostate.theory.photons.information import covariance
from twostate.verification.harness import Grid
from twostate.verification.photons.experiments import PARAMETERS

SLOW = {
    "E1": ("5", slow.efficiency_1_variance),
    "p1": ("6b", slow.population_variance),
    "k": ("6a", slow.rate_variance),
}
FAST_WEAK = {
    "E1": ("8a", fast.efficiency_1_variance),
    "p1": ("8c", fast.population_variance),
    "k": ("8d", fast.rate_variance),
}
FAST_SYMMETRIC = {
    "E1": ("9a", fast_symmetric.efficiency_variance),
    "p1": ("9b", fast_symmetric.population_variance),
    "k": ("9c", fast_symmetric.rate_variance),
}
FAST = {
    "E1": ("41", fast_general.efficiency_1_variance),
    "p1": ("41", fast_general.population_variance),
    "k": ("41", fast_general.rate_variance),
}


def symmetric(contrasts: Any) -> Grid:
    """Equal populations, and efficiencies `Delta` apart on either side of one half."""
    return Grid(Delta=contrasts, p1=0.5).derive(
        E1=lambda Delta: round((1 - Delta) / 2, 12), E2=lambda Delta: round((1 + Delta) / 2, 12)
    )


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
    formula = derivation()
    return np.sqrt(formula(**{symbol.name: cell[symbol.name] for symbol in formula.symbols}))
