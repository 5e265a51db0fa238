"""What claims of every kind share."""

import math
import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, get_args

from twostate.errors import InputError
from twostate.verification.harness.grid import Grid, Point, describe
from twostate.verification.harness.outcome import CellResult, Finding, Verdict
from twostate.verification.harness.prediction import (
    Condition,
    Prediction,
    resolved,
    typeset,
)

_ROUNDING = 1e-9
"""The share by which rounding may pass a bound that has no tolerance."""


@dataclass(frozen=True, eq=False)
class Check:
    """A claim of any kind. One that is known to be false has `expected="refuted"`.

    Its `finding` says what that shows: a "misprint" or an "error" in the source, a doubtful
    "interpretation", or a "limit" of validity, for which the source is not to blame.
    `statement` is what the source says and for which regime, and `note` what you make of it.

    `id` names it in a run. `formula` is what is claimed: a SymPy expression, a number, a `Formula`,
    or a function of the grid's names. `title` and `source` head it in the report.
    """

    kind: ClassVar[str]

    id: str
    formula: Any
    _: KW_ONLY
    title: str = ""
    source: str = ""
    note: str = ""
    expected: Verdict = "confirmed"
    finding: Finding | None = None
    statement: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not re.fullmatch(r"\S(.*\S)?", self.id):
            raise InputError(f"a claim's id must be one line of text, not {self.id!r}")
        self._require(
            all(isinstance(x, str) for x in (self.title, self.source, self.note, self.statement)),
            "title, source, note and statement must be text",
        )
        self._require(
            self.expected in ("confirmed", "refuted"), "expected is 'confirmed' or 'refuted'"
        )
        self._require(
            self.finding in (None, *get_args(Finding)),
            "finding is 'misprint', 'error', 'interpretation' or 'limit'",
        )
        self._require(
            self.finding is None or self.expected == "refuted",
            "a finding classes an expected refutation, so give expected='refuted' too",
        )

    @property
    def method(self) -> str:
        """How it is checked, in a sentence."""
        raise NotImplementedError

    @property
    def sides(self) -> tuple[str, str]:
        """How a sentence brings in the predicted value, and then the one that was found."""
        return "the claim gives", "the simulation gives"

    def cells(self) -> Iterator[CellResult]:
        """The verdicts of a claim that needs no replicates."""
        raise NotImplementedError

    def formulas(self) -> dict[str, str]:
        """The LaTeX that the report shows, by caption."""
        return {"": typeset(resolved(self.formula), self.source)}

    def _require(self, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"claim {self.id}: {rule}")


@dataclass(frozen=True, eq=False, kw_only=True)
class GridCheck(Check):
    """A formula that must come within a band of something else, in each cell of a grid.

    The band reaches `tolerance` times the prediction, or `absolute_tolerance` if that is more,
    to either side. With `bound="lower"` the formula is a lower bound, so the band has no upper
    edge, and a tolerance is optional. "upper" is alike.

    `grid` is a `Grid` of the formula's names. A cell in which `valid_when` is false is out of
    range, and is not checked. It is a SymPy comparison, or a function of the grid's names.
    """

    grid: Grid = field(default_factory=Grid)
    tolerance: float = 0.0
    absolute_tolerance: float = 0.0
    valid_when: Any = True
    bound: Literal["lower", "upper"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(isinstance(self.grid, Grid), "grid must be a Grid")
        widths = (self.tolerance, self.absolute_tolerance)
        self._require(
            all(isinstance(w, int | float) and 0 <= w < math.inf for w in widths)
            and bool(any(widths) or self.bound),
            "give a positive tolerance (relative) or absolute_tolerance",
        )
        self._require(self.bound in (None, "lower", "upper"), "bound is 'lower' or 'upper'")
        self._require(
            self.tolerance < 1,
            f"a tolerance of {self.tolerance:g} is {100 * self.tolerance:g}%, which even 0 would "
            f"meet. Write {self.tolerance / 100:g} for {self.tolerance:g}%, or give "
            "absolute_tolerance",
        )

    @cached_property
    def prediction(self) -> Prediction:
        """The formula, as a function of a cell."""
        return self._function(self.formula, "formula")

    def points(self) -> Iterator[Point]:
        """The cells' parameters."""
        return iter(self.grid)

    def predicted_cells(self) -> Iterator[CellResult]:
        """Each cell with its prediction and band, and no verdict yet."""
        for point in self.points():
            if not self._is_valid(point):
                yield CellResult(parameters=point, verdict="out_of_range")
                continue
            predicted, scale = self._predicted(point)
            reach = max(self.tolerance * scale, self.absolute_tolerance)
            self._require(
                bool(reach > 0 or self.bound),
                f"the prediction is 0 at {describe(point)}, so give absolute_tolerance",
            )
            reach = reach or _ROUNDING * scale
            low = -math.inf if self.bound == "upper" else predicted - reach
            high = math.inf if self.bound == "lower" else predicted + reach
            yield CellResult(
                parameters=point, predicted=predicted, band=(low, high), verdict="inconclusive"
            )

    @cached_property
    def _is_valid(self) -> Condition:
        return Condition(self.valid_when, self.grid.names, f"claim {self.id}: valid_when")

    def _predicted(self, point: Point) -> tuple[float, float]:
        """The prediction, and the size of which the tolerance is a share."""
        return (predicted := self.prediction(point)), abs(predicted)

    @property
    def _within(self) -> str:
        relative = f"{self.tolerance:g}" if self.tolerance < 1e-3 else f"{100 * self.tolerance:g}%"
        widths = [relative] * bool(self.tolerance)
        widths += [f"±{self.absolute_tolerance:g}"] * bool(self.absolute_tolerance)
        within = ["within " + " or ".join(widths)] * bool(widths)
        sides = {None: [], "lower": ["at least the formula"], "upper": ["at most the formula"]}
        return ", ".join(sides[self.bound] + within)

    def _function(self, formula: Any, role: str) -> Prediction:
        return Prediction(formula, self.grid.names, f"claim {self.id}: {role}")
