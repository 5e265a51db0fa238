"""The statistical kind of claim."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import sympy as sp

from twostate.verification.harness.checks import GridCheck
from twostate.verification.harness.density import Density
from twostate.verification.harness.extrapolation import Extrapolated, useful
from twostate.verification.harness.grid import Point
from twostate.verification.harness.matrices import (
    ENTRY,
    CovarianceMatrix,
    MatrixPrediction,
    place_of,
)
from twostate.verification.harness.order_statistics import Distribution
from twostate.verification.harness.prediction import (
    Prediction,
    on_arrays,
    resolved,
)
from twostate.verification.harness.signatures import parameters_of, wanted
from twostate.verification.harness.statistics import Mean, Probability, Statistic
from twostate.verification.replicates import Calls, EachStep

Effort = Literal["quick", "full"]
FIRST_LOOK = 2**13
"""Enough to see an event of 1 in 1,000."""
BUDGETS = {"quick": 2**20, "full": 2**23}
"""The quick one confirms a probability of 0.01 to within 10%."""
TIME_LIMITS = {"quick": 60.0, "full": 3600.0}
"""Seconds for one call of an experiment."""
MAX_REPLICATES = 10**8
_FIRST_CALLS = 64
"""The first look is cut into this many calls, whose scatter shows dependence within a call."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Claim(GridCheck):
    """A formula for a statistic of a random experiment.

    `experiment(rng, **cell)` returns one replicate: a number, a tuple or a dict. If it also takes
    `size`, it returns that many at once. Claims with the same experiment share its replicates.
    A cell is first judged at `min_replicates` (8,192), then at each doubling up to
    `max_replicates`. A replicate that raises or is NaN has failed, and could have had any value.
    `unrelated_failures` says that failing has nothing to do with the outcome, and drops them.

    With `extrapolate="dt"` the formula holds as that name of the grid goes to 0. Its values then
    make one cell, whose error is taken to be a series in dt^`extrapolation_order`.

    `statistic` is what the formula predicts of the replicates: by default, their `Mean()`.
    """

    kind: ClassVar[str] = "statistical"

    experiment: Callable[..., Any]
    statistic: Statistic = field(default_factory=Mean)
    min_replicates: int | None = None
    max_replicates: int | None = None
    unrelated_failures: bool = False
    extrapolate: str | None = None
    extrapolation_order: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(
            isinstance(self.statistic, Statistic), "statistic must be like Mean() or Variance()"
        )
        for output in self.statistic.outputs:
            if callable(output):
                parameters_of(output, f"claim {self.id}: what the statistic reads")
            else:
                self._require(
                    isinstance(output, str | int | None),
                    f"a statistic reads a key, a position or a plain function, not {output!r}",
                )
        counts = [n for n in (self.min_replicates, self.max_replicates) if n is not None]
        self._require(
            all(isinstance(count, int) and 1 <= count <= MAX_REPLICATES for count in counts),
            f"replicates are whole numbers from 1 to {MAX_REPLICATES:,}",
        )
        self._require(
            isinstance(self.unrelated_failures, bool), "unrelated_failures is True or False"
        )
        self._require(
            self.absolute_tolerance < 1
            or not isinstance(self.statistic, Distribution | Probability),
            "any probability is within an absolute_tolerance of 1; write 0.05 for 5%",
        )
        self._require(
            self.statistic.is_number or not self.bound, f"the {self.statistic} cannot have a bound"
        )
        self._require(
            not (self.is_matrix and ENTRY in self.grid.names),
            f"the grid cannot have the name {ENTRY}",
        )
        if self.is_distribution:  # a gap in probability is absolute
            gap = max(self.tolerance, self.absolute_tolerance)
            object.__setattr__(self, "absolute_tolerance", gap)
            object.__setattr__(self, "tolerance", 0)
        _ = self.experiment_names  # a wrong signature fails here, not in a worker
        _ = self._steps

    @cached_property
    def experiment_names(self) -> tuple[str, ...]:
        """What the experiment takes: names of the grid, and `size` if it is vectorised."""
        role = f"claim {self.id}: the experiment"
        named_size = any(p.name == "size" for p in parameters_of(self.experiment, role))
        available = dict.fromkeys([*self.grid.names, *["size"] * named_size])
        return wanted(self.experiment, available, role, skip=1)

    @property
    def is_vectorised(self) -> bool:
        """Whether the experiment returns `size` replicates at once."""
        return "size" in self.experiment_names and "size" not in self.grid.names

    @property
    def first_look(self) -> int:
        """The number of replicates at which a cell is first judged."""
        return min(self.min_replicates or FIRST_LOOK, self.max_replicates or MAX_REPLICATES)

    @property
    def calls(self) -> Calls:
        """How the replicates are divided among calls of the experiment."""
        if not self.is_vectorised:
            return Calls()
        largest = self.min_replicates or FIRST_LOOK // _FIRST_CALLS
        return Calls(math.ceil(self.first_look / _FIRST_CALLS), largest)

    @property
    def is_distribution(self) -> bool:
        """Whether the formula is a distribution or a density."""
        return isinstance(self.statistic, Distribution)

    @cached_property
    def prediction(self) -> Prediction:
        return self._function(0 if self.is_distribution else self.formula, "formula")

    @cached_property
    def distribution_function(self) -> Callable[[Mapping[str, Any]], Any]:
        """The formula, for a cell that also gives the variable an array of values."""
        assert isinstance(self.statistic, Distribution)
        names = [*self.grid.names, self.statistic.variable]
        is_density = isinstance(self.statistic, Density)
        formula = getattr(formula := resolved(self.formula), "expression", formula)
        self._require(
            not (is_density and isinstance(formula, sp.Basic) and formula.has(sp.DiracDelta)),
            "a density cannot hold a DiracDelta; claim the cumulative Distribution",
        )
        return on_arrays(self.formula, names, f"claim {self.id}: formula", is_density=is_density)

    @property
    def is_matrix(self) -> bool:
        """Whether the formula is a covariance matrix."""
        return isinstance(self.statistic, CovarianceMatrix)

    @cached_property
    def matrix(self) -> MatrixPrediction:
        """A covariance matrix's formula, as numbers for each entry."""
        role = f"claim {self.id}: formula"
        return MatrixPrediction(self.formula, self.grid.names, role, len(self.statistic.outputs))

    @cached_property
    def _steps(self) -> dict[str, tuple[Point, tuple[float, ...]]]:
        """By `_limit_key`: each cell of an extrapolation, and the steps that lead to it."""
        if (name := self.extrapolate) is None:
            return {}
        self._require(
            name in self.grid.names and name in self.experiment_names,
            f"extrapolate must be a name that the grid has and the experiment takes, not {name!r}",
        )
        self._require(not self.is_distribution, "a distribution cannot be extrapolated")
        order = self.extrapolation_order
        self._require(
            isinstance(order, int | float) and 0.2 < order <= 8,
            "extrapolation_order is from 1/4 to 8",
        )
        paths: dict[str, tuple[Point, list[float]]] = {}
        for point in self.grid:
            step = point[name]
            self._require(isinstance(step, int | float) and step > 0, f"{name} must be positive")
            paths.setdefault(self._limit_key(point), (point | {name: 0}, []))[1].append(step)
        self._require(
            all(len(set(steps)) > 1 for _, steps in paths.values()),
            f"extrapolating needs two or more values of {name}, and three are better, for each "
            f"setting of the other names. Compute what follows from {name} inside the experiment",
        )
        return {key: (point, useful(steps)) for key, (point, steps) in paths.items()}

    def _limit_key(self, point: Mapping[str, Any]) -> str:
        return repr([point[name] for name in self.grid.names if name != self.extrapolate])

    def points(self) -> Iterator[Point]:
        for point in [point for point, _ in self._steps.values()] or self.grid:
            is_split = self.is_matrix and self._is_valid(point)
            yield from self.matrix.entries(point) if is_split else [point]

    def _predicted(self, point: Point) -> tuple[float, float]:
        if not self.is_matrix:
            return super()._predicted(point)
        matrix, (row, column) = self.matrix(point), place_of(point)
        return matrix[row, column].item(), math.sqrt(abs(matrix[row, row] * matrix[column, column]))

    def call_at(self, point: Mapping[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        """What gives one replicate in the cell at `point`, and its arguments."""
        arguments = {name: point[name] for name in self.experiment_names if name in self.grid.names}
        if self.extrapolate is None:
            return self.experiment, arguments
        steps = self._steps[self._limit_key(point)][1]
        return EachStep(self.experiment, self.extrapolate), arguments | {self.extrapolate: steps}

    def statistic_at(self, point: Mapping[str, Any]) -> Statistic:
        """What is measured in the cell at `point`."""
        if isinstance(self.statistic, Distribution):
            function, variable = self.distribution_function, self.statistic.variable
            return self.statistic.against(lambda values: function({**point, variable: values}))
        if self.extrapolate is None:
            return self.statistic.at(point)
        steps = self._steps[self._limit_key(point)][1]
        return Extrapolated(
            self.statistic.at(point), self.extrapolate, steps, self.extrapolation_order
        )

    @property
    def method(self) -> str:
        limit = ""
        if name := self.extrapolate:
            limit = f" as {name} goes to 0, with an error that falls as a power of {name}"
        dropped = " Failed replicates are taken to be unrelated to the outcome."
        return (
            f"Monte Carlo: the {self.statistic}{limit}, {self._within}."
            + dropped * self.unrelated_failures
        )
