"""The parameters of the two-state model."""

import math
from dataclasses import dataclass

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
        if not 0 <= rate < math.inf:
            raise InputError(f"The relaxation rate must be finite and not negative, not {rate}.")
        object.__setattr__(self, "efficiencies", (first, second))
        object.__setattr__(self, "population", population)
        object.__setattr__(self, "relaxation_rate", rate)

    @property
    def rates(self) -> list[list[float]]:
        """`rates[i][j]` is the rate from state i to j."""
        rate, population = self.relaxation_rate, self.population
        return [[0.0, rate * (1 - population)], [rate * population, 0.0]]
