"""The kinetic half of a model with a free rate for each of its jumps, seen through levels."""

from collections.abc import Sequence

import numpy as np

from twostate.numerics.inference.laws import dwell_key, dwell_times
from twostate.numerics.inference.parameters import POPULATIONS, Declared, Range, Values, free
from twostate.numerics.inference.quantities import Reported
from twostate.numerics.inference.rates import at_equilibrium, kinetic_keys, rate_names


class Wiring:
    """`jumps[i, j]` says whether state i jumps to state j."""

    def __init__(self, level_of: Sequence[int], jumps: np.ndarray, span: Range) -> None:
        self.level_of, self.jumps, self.span = np.array(level_of), jumps, span
        self._members = np.equal.outer(level_of, range(max(level_of) + 1))
        self._every, self._is_hidden = np.ones(jumps.shape), len(jumps) > max(level_of) + 1
        self._others = ~np.eye(len(jumps), dtype=bool)
        self.declared: Declared = {
            "populations": (free(0), POPULATIONS),  # the rates alone set them
            "rates": (np.where(jumps, np.nan, 0.0), span),
        }

    def __call__(self, values: Values) -> dict[str, np.ndarray]:
        """The model's `rates` and `populations`, from its parameters."""
        rates, every = values["rates"], self._every
        return at_equilibrium(rates, self._others, self.span, every, every[0]) | {"given": rates}

    def report(self, model: Values) -> dict[str, np.ndarray]:
        rates, populations, members = model["given"], model["populations"], self._members
        found = {
            "rates": rates,  # with no floor, so that an absent jump has 0
            "relaxation_rate": rates.sum((-1, -2)),
            "dwell_times": dwell_times(model["rates"], self.level_of, self.span),
        }
        if self._is_hidden:
            found["level_populations"] = shares = populations @ members
            flux = members.T @ (populations[..., None] * rates) @ members
            found["exchange_rates"] = flux / shares[..., None] * (1 - np.eye(members.shape[1]))
        return found

    @property
    def reported(self) -> dict[str, Reported]:
        states, levels = self._members.shape
        keys = rate_names(kinetic_keys(states, self.span), self.jumps)
        keys["dwell_times"] = dwell_key(states, self.span)
        if self._is_hidden:
            keys["level_populations"] = Reported((levels,), POPULATIONS)
            keys["exchange_rates"] = Reported((levels, levels), self.span)
        return keys
