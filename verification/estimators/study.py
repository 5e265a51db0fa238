"""The experiment behind an estimator's claims: simulate, estimate, and compare with the truth."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

LEVELS = (0.5, 0.68, 0.8, 0.9, 0.95, 0.99)
DECILES = tuple(range(1, 11))
GROWTH = 4
LEAST_SIZE = 2 * GROWTH
"""Of a data set that is compared with a quarter of itself."""
LEAST_ERROR = "least error of {}"
"""The name in each cell for the standard deviation that the Cramér-Rao bound allows."""
_HELD = 2**15  # numbers that are fitted at once, which stay in the cache
_LEAST_HELD = 32  # data sets, however large, below which Python's own time would lead

Cell = Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    """One replicate: each parameter's error at n observations, and at a quarter as many."""

    simulate: Callable[..., Any]
    takes: tuple[str, ...]
    estimate: Callable[..., Any]
    knows: tuple[str, ...]
    parameters: tuple[str, ...]

    def run(self, rng: np.random.Generator, cell: Cell) -> dict[str, Any]:
        return self._outputs(cell, lambda n: self.estimates(rng, {**cell, "n": n}))

    def run_many(
        self, rng: np.random.Generator, cell: Cell, size: int, bound: np.ndarray
    ) -> dict[str, Any]:
        """For an `estimate` that takes many data sets, as `MaximumLikelihood` does."""
        width = len(getattr(self.estimate, "variables", ()))

        def estimates(n: int) -> dict[str, Any]:
            most, found = max(_HELD // n, min(_LEAST_HELD, _HELD**2 // (n * width) ** 2), 1), []
            for done in range(0, size, most):
                sets = [self._data(rng, {**cell, "n": n}) for _ in range(min(most, size - done))]
                found.append(self.estimate(sets, n, cell, bound))
            return {
                name: [row] for name, row in zip(self.parameters, np.hstack(found), strict=True)
            }

        return self._outputs(cell, estimates)

    def estimates(self, rng: np.random.Generator, cell: Cell) -> dict[str, Any]:
        """By parameter: the value, and its standard error if there is one."""
        found = self.estimate(self._data(rng, cell), **{name: cell[name] for name in self.knows})
        found = found if isinstance(found, Mapping) else {self.parameters[0]: found}
        if any(name not in found or np.size(found[name]) > 2 for name in self.parameters):
            raise ValueError(
                "the estimator must return a value or (value, standard error), in a dict by name "
                f"if there are several parameters ({', '.join(self.parameters)})"
            )
        return {name: np.ravel(found[name]) for name in self.parameters}

    def _data(self, rng: np.random.Generator, cell: Cell) -> Any:
        return self.simulate(rng, **{name: cell[name] for name in self.takes})

    def _outputs(self, cell: Cell, estimates: Callable[[int], Any]) -> dict[str, Any]:
        large, outputs = estimates(cell["n"]), {}
        small = estimates(cell["n"] // GROWTH) if cell["n"] >= LEAST_SIZE else {}
        for name in self.parameters:
            value, *error = large[name]
            miss, bound = value - cell[name], cell.get(LEAST_ERROR.format(name), math.nan)
            outputs[f"error of {name}"] = miss
            outputs[f"error of {name} over its bound"] = miss / bound
            if small:
                outputs[f"error of {name} on less data"] = small[name][0] - cell[name]
            rank = special.ndtr(-miss / (error[0] if error else bound))
            # Where the rank is NaN so are these, and they count as failed.
            lost, distance, decile = 0 * rank, 2 * abs(rank - 0.5), np.ceil(10 * rank) + (rank == 0)
            outputs |= {f"{name} within {p}": lost + (distance <= p) for p in LEVELS}
            outputs |= {f"{name} in decile {d}": lost + (decile == d) for d in DECILES}
        return outputs
