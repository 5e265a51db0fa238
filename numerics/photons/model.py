"""The parameters of the two-state model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.errors import InputError

PARAMETERS = ("efficiency_1", "efficiency_2", "population", "log_relaxation_rate")
"""The coordinates (E1, E2, p1, ln k) of every score, information and covariance."""


@dataclass(frozen=True)
class TwoState:
    """Two efficiencies, the first state's population p1, and k = k12 + k21 in 1/s."""

    efficiencies: tuple[float, float]
    population: float
    relaxation_rate: float

    def __post_init__(self) -> None:
        try:
            first, second = map(float, self.efficiencies)
            population, rate = float(self.population), float(self.relaxation_rate)
        except (TypeError, ValueError):
            raise InputError(
                "A two-state model takes numbers: two efficiencies, a population and a rate."
            ) from None
        if not (0 <= first <= 1 and 0 <= second <= 1):
            raise InputError(f"Efficiencies lie from 0 to 1, not at {first} and {second}.")
        if not 0 < population < 1:
            raise InputError(f"The population must lie between 0 and 1, not at {population}.")
        if not 0 < rate < math.inf:
            raise InputError(f"The relaxation rate must be positive and finite, not {rate}.")
        object.__setattr__(self, "efficiencies", (first, second))
        object.__setattr__(self, "population", population)
        object.__setattr__(self, "relaxation_rate", rate)

    @property
    def rates(self) -> list[list[float]]:
        """`rates[i][j]` is the rate from state i to j."""
        rate, population = self.relaxation_rate, self.population
        return [[0.0, rate * (1 - population)], [rate * population, 0.0]]

    def values(self) -> dict[str, np.ndarray]:
        """As arrays, under the keys of a fit's result."""
        return {
            "efficiencies": np.array(self.efficiencies),
            "populations": np.array([self.population, 1 - self.population]),
            "rates": np.array(self.rates),
        }


def fixed_values(fixed: Mapping[str, Any] | None) -> tuple[float | None, ...]:
    """The checked (E1, E2, p1, k) that a fit's `fixed` holds; None where a parameter is free."""
    if fixed is None:
        return (None,) * 4
    names = "efficiencies", "population", "relaxation_rate"
    if not isinstance(fixed, Mapping) or not set(fixed) <= set(names):
        raise InputError(f"`fixed` must be a mapping with keys among {names}, not {fixed!r}.")
    pair, population, rate = map(fixed.get, names)
    try:
        first, second = (None, None) if pair is None else pair
    except (TypeError, ValueError):
        raise InputError("Fixed efficiencies are a pair, with None for one that is free.") from None
    given = first, second, population, rate
    e1, e2, p1, k = (0.5 if value is None else value for value in given)
    TwoState((e1, e2), p1, k)
    return tuple(None if value is None else float(value) for value in given)
