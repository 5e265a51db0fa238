"""Eqs. 5 to 9 against simulated photons, each in the regime that the paper states for it.

Time is counted in mean gaps between photons, so n = 1 and k reads as k/n.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from twostate.theory.catalogue import Derivation
from twostate.theory.photons import slow
from twostate.verification.forms import limiting_form
from twostate.verification.harness import Claim, Covariance, Effort, Grid, Item, Mean
from twostate.verification.harness.intervals import Measurement
from twostate.verification.harness.statistics import Statistic
from twostate.verification.photons import bound, experiments
from twostate.verification.photons.experiments import PARAMETERS

Quantities = dict[str, tuple[Derivation, str, str]]
"""By the equation's name in an id: the formula, and the two parameters whose covariance it is."""

_NAMES = {"E1": "E1", "E2": "E2", "p1": "the population", "k": "the rate"}
_CLEAR = Grid.of([{"E1": 0.05, "E2": 0.9, "p1": 0.2}, {"E1": 0.1, "E2": 0.95, "p1": 0.85}])
_WEAK = Grid.of([{"E1": 0.35, "E2": 0.55, "p1": 0.7}, {"E1": 0.6, "E2": 0.7, "p1": 0.3}])


class InverseInformation(Statistic):
    """An element of the inverse of the scores' covariance: what fits tend to in large data sets.

    The curvature has the same mean, but with fast transitions it needs far more photons.
    """

    def __init__(self, first: str, second: str) -> None:
        self.name = "inverse of the information in the log-likelihood's slopes"
        self.outputs = tuple(range(len(PARAMETERS)))
        self.element = PARAMETERS.index(first), PARAMETERS.index(second)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        inverse = np.linalg.pinv(values.T @ values / len(values), hermitian=True)
        products = (values @ inverse[:, self.element]).prod(axis=1, keepdims=True)
        # The inverse's tangent at the mean, so that the usual interval applies.
        return Mean().estimate(2 * products.mean() - products, failed)


def _variances(limits: bound.Limits) -> Quantities:
    """Where one equation serves both efficiencies, the second gets a suffix."""
    shared = limits["E1"][0] == limits["E2"][0]
    return {
        number + ".E2" * (shared and name == "E2"): (derivation, name, name)
        for name, (number, derivation) in limits.items()
    }


def _subject(first: str, second: str) -> str:
    if first == second:
        return f"the variance of {_NAMES[first]}"
    return f"the covariance of {_NAMES[first]} and {_NAMES[second]}"


def claims(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    eq6 = _variances(bound.SLOW) | {"6c": (slow.covariance_mixed, "k", "p1")}
    eq7 = {
        "7.rate": (limiting_form(slow.rate_variance, "many-sequences"), "k", "k"),
        "7.population": (limiting_form(slow.population_variance, "many-sequences"), "p1", "p1"),
    }
    regimes: dict[str, tuple[Quantities, Grid]] = {
        "transitions are slow": (eq6, _CLEAR * Grid(k=[5e-4, 2e-3], N=8000, M=4)),
        "sequences outnumber transitions": (eq7, _CLEAR * Grid(k=[1.5e-4, 3e-4], N=20_000, M=80)),
        "transitions are fast and contrast is weak": (
            _variances(bound.FAST_WEAK),
            _WEAK * Grid(k=[8, 16], N=1000, M=1),
        ),
        "transitions are fast between symmetric states": (
            _variances(bound.FAST_SYMMETRIC),
            bound.symmetric(0.6, 0.8) * Grid(k=[25, 40], N=1000, M=1),
        ),
    }
    for regime, (quantities, grid) in regimes.items():
        for name, (formula, first, second) in quantities.items():
            number = name.partition(".")[0]
            yield Claim(
                f"photons.eq{name}.simulated",
                formula,
                experiment=experiments.scores,
                statistic=InverseInformation(first, second),
                grid=grid * Grid(n=1),
                tolerance=(0.15 if is_full else 0.2) + 0.05 * (first != second),
                min_replicates=8192 if is_full else 1024,
                max_replicates=2**18 if is_full else 2**15,
                title=f"Eq. {number} gives {_subject(first, second)} in simulated photons, "
                f"where {regime}",
                source=f"Gopich, Eq. {number}",
            )
    if is_full:
        yield from _scatter(eq6)


def _scatter(quantities: Quantities) -> Iterator[Item]:
    fitted = partial(
        Claim,
        experiment=experiments.fit,
        grid=_CLEAR * Grid(k=[1e-3, 2e-3], n=1, N=400_000, M=200),
        tolerance=0.25,
        min_replicates=1024,
        max_replicates=16_384,
    )
    for name, (formula, first, second) in quantities.items():
        number = name.partition(".")[0]
        yield fitted(
            f"photons.eq{name}.scatter",
            formula,
            statistic=Covariance(f"deviation({first})", f"deviation({second})"),
            title=f"Eq. {number} gives {_subject(first, second)} among real fits",
            source=f"Gopich, Eq. {number}",
        )
