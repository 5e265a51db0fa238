"""The kinetic half of a model whose rates are each free, held or absent."""

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import reachable
from twostate.numerics.inference.parameters import POPULATIONS, Declared, Range, Values
from twostate.numerics.inference.quantities import Reported

_FLOOR = 1e-12
"""Of the fastest rate. Every jump keeps this much, so that there is one equilibrium."""


def generator_of(rates: np.ndarray) -> np.ndarray:
    return rates - rates.sum(-1, keepdims=True) * np.eye(rates.shape[-1])


def at_equilibrium(
    rates: np.ndarray, jumps: np.ndarray, span: Range, sets: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """The rates and their populations: p K = 0, and those of each state's set sum to its weight."""
    rates = rates + _FLOOR * span.high * jumps
    scaled = generator_of(rates) / (rates.real.max((-1, -2), keepdims=True) + 1e-300)
    populations = np.linalg.solve((scaled + sets).swapaxes(-1, -2), weights[..., None])
    return {"rates": rates, "populations": populations[..., 0]}


def kinetic_keys(states: int, span: Range) -> dict[str, Reported]:
    """What every fit reports of its kinetics, none of it yet named as a parameter."""
    keys = {"populations": Reported((states,), POPULATIONS), "rates": Reported((states,) * 2, span)}
    return keys | ({"relaxation_rate": Reported((), span)} if states == 2 else {})


class FreeRates:
    """`jumps` has NaN for a free rate and 0 for none. Two states can also hold the first one's
    `population` and the `relaxation_rate`.

    Under detailed balance the parameters are the populations and each pair's k_ij + k_ji.
    Otherwise they are the rates, and the populations of the sets of states that never exchange.
    """

    def __init__(
        self,
        jumps: np.ndarray,
        span: Range,
        *,
        detailed_balance: bool = False,
        population: np.ndarray | float = np.nan,
        relaxation_rate: np.ndarray | float = np.nan,
    ) -> None:
        states, is_free = len(jumps), np.isnan(jumps)
        self.jumps, self.span, self.level_of = jumps, span, np.arange(states)
        self._connected = reachable(jumps != 0)
        both_held = ((jumps > 0) & (jumps.T > 0)).any()
        if states > 2 and detailed_balance and both_held:
            raise InputError(
                "Under detailed balance, fix the rate of a pair in one direction only."
            )
        self._balanced = not both_held if states == 2 else detailed_balance  # two always balance
        if self._balanced:
            self._sets = np.eye(states, dtype=bool)
            jumps = np.where(np.triu(is_free & is_free.T), relaxation_rate, 0.0)
        else:
            self._sets = self._connected[np.unique(self._connected.argmax(1))]
        self.declared: Declared = {
            "populations": (np.full(len(self._sets) - 1, population), POPULATIONS),
            "rates": (jumps, span),
        }

    def __call__(self, values: Values) -> dict[str, np.ndarray]:
        """The model's `rates` and `populations`, from its parameters."""
        weights = broken_stick(values["populations"]) @ self._sets
        if not self._balanced:
            is_free = np.isnan(self.jumps)
            return at_equilibrium(values["rates"], is_free, self.span, self._connected, weights)
        sums = values["rates"] + values["rates"].swapaxes(-1, -2)
        ratios = weights[..., None, :] / weights[..., None]
        held = np.fmax(self.jumps, 0)
        rates = sums * ratios / (1 + ratios) + held + held.T * ratios
        return {"rates": rates, "populations": weights}

    def nearest(self, model: Values) -> dict[str, np.ndarray]:
        """The parameters that come nearest to a model's rates and populations."""
        rates = model["rates"]
        return {
            "populations": stick_shares(self._sets @ model["populations"]),
            "rates": rates + rates.T if self._balanced else rates,
        }

    def report(self, model: Values) -> dict[str, np.ndarray]:
        return {"relaxation_rate": model["rates"].sum((-1, -2))}

    @property
    def reported(self) -> dict[str, Reported]:
        keys = rate_names(kinetic_keys(states := len(self.jumps), self.span), self.jumps)
        if states > 2 and not self._connected.all():
            names = [f"population_{i + 1}" for i in range(states)]
            keys["populations"] = keys["populations"]._replace(names=names)
        return keys


def rate_names(keys: dict[str, Reported], jumps: np.ndarray) -> dict[str, Reported]:
    """Names the parameters among `kinetic_keys`. Two states are named as in Gopich's paper."""
    if len(jumps) == 2:
        names = {"populations": ["population", ""], "relaxation_rate": ["log_relaxation_rate"]}
        keys["relaxation_rate"] = keys["relaxation_rate"]._replace(is_logged=True)
    else:
        pairs = np.ndindex(jumps.shape)
        names = {"rates": [f"rate_{i + 1}_{j + 1}" * bool(jumps[i, j]) for i, j in pairs]}
    return {key: each._replace(names=names.get(key, ())) for key, each in keys.items()}


def stick_shares(weights: np.ndarray) -> np.ndarray:
    """The inverse of `broken_stick`."""
    weights = weights + 1e-12
    return (weights / weights[::-1].cumsum()[::-1])[:-1]


def broken_stick(shares: np.ndarray) -> np.ndarray:
    """Weights that sum to 1: each takes its share of what the earlier ones leave."""
    one = np.ones((*shares.shape[:-1], 1))
    if not shares.size:
        return one
    return np.concatenate([shares, one], -1) * np.concatenate([one, 1 - shares], -1).cumprod(-1)
