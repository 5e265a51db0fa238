"""Estimates with errors and 95% intervals, laid out as a fit reports them."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from twostate.numerics.photons.maximum import Maximum
from twostate.numerics.photons.model import PARAMETERS

Z95 = 1.959963984540054
WIDEST = 1.0
"""A rate whose logarithm has a larger error is not given: its interval would span 50-fold."""


class Estimate(NamedTuple):
    value: float | None = None
    error: float | None = None
    interval: list[float] | None = None


WITHHELD = Estimate()
_NO_JUMP = Estimate(0.0, 0.0, [0.0, 0.0])


def one_state_numbers(acceptors: int, photons: int) -> dict[str, Any]:
    """A binomial share, with Wilson's interval."""
    share, pull = acceptors / photons, Z95**2 / photons
    variance = share * (1 - share) / photons
    centre = (share + pull / 2) / (1 + pull)
    reach = Z95 * math.sqrt(variance + pull / (4 * photons)) / (1 + pull)
    interval = [max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)]
    efficiency = Estimate(share, math.sqrt(variance), interval)
    numbers = _laid_out([efficiency], [Estimate(1.0, 0.0, [1.0, 1.0])], [[_NO_JUMP]], WITHHELD)
    return numbers | {"parameters": ("efficiency",), "covariance": [[variance]]}


def two_state_numbers(maximum: Maximum, withheld: Collection[str]) -> dict[str, Any]:
    """Normal intervals in each efficiency, the population's logit and each rate's logarithm.

    Whatever depends on a `withheld` parameter is None.
    """
    model, covariance = maximum.estimate, maximum.covariance.tolist()
    shown = [name not in withheld for name in PARAMETERS]
    p1, rate = model.population, model.relaxation_rate

    def jump(share: float, sign: int) -> Estimate:
        variance = (
            covariance[3][3] + (2 * sign * covariance[2][3] + covariance[2][2] / share) / share
        )
        return _rate(rate * share, variance) if shown[2] and shown[3] else WITHHELD

    numbers = _laid_out(
        [
            _efficiency(model.efficiencies[i], covariance[i][i]) if shown[i] else WITHHELD
            for i in (0, 1)
        ],
        [_population(p, covariance[2][2]) if shown[2] else WITHHELD for p in (p1, 1 - p1)],
        [[_NO_JUMP, jump(1 - p1, -1)], [jump(p1, 1), _NO_JUMP]],
        _rate(rate, covariance[3][3]) if shown[3] else WITHHELD,
    )
    matrix = [
        [covariance[i][j] if shown[i] and shown[j] else None for j in range(4)] for i in range(4)
    ]
    return numbers | {"parameters": PARAMETERS, "covariance": matrix}


def _efficiency(value: float, variance: float) -> Estimate:
    error = math.sqrt(variance)
    return Estimate(value, error, [max(value - Z95 * error, 0.0), min(value + Z95 * error, 1.0)])


def _population(value: float, variance: float) -> Estimate:
    error = math.sqrt(variance)
    factor = math.exp(min(Z95 * error / (value * (1 - value)), 700))
    return Estimate(value, error, [value / (value + (1 - value) * f) for f in (factor, 1 / factor)])


def _rate(value: float, log_variance: float) -> Estimate:
    spread = math.sqrt(max(log_variance, 0.0))
    if spread > WIDEST:
        return WITHHELD
    factor = math.exp(Z95 * spread)
    return Estimate(value, value * spread, [value / factor, value * factor])


def _laid_out(
    efficiencies: list[Estimate],
    populations: list[Estimate],
    rates: list[list[Estimate]],
    relaxation_rate: Estimate,
) -> dict[str, Any]:
    def table(part: int) -> dict[str, Any]:
        return {
            "efficiencies": [estimate[part] for estimate in efficiencies],
            "populations": [estimate[part] for estimate in populations],
            "rates": [[estimate[part] for estimate in row] for row in rates],
            "relaxation_rate": relaxation_rate[part],
        }

    return table(0) | {"errors": table(1), "intervals": table(2)}
