"""Claims that need no random numbers."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from sympy.polys.polyerrors import BasePolynomialError

from twostate.errors import InputError
from twostate.theory.evaluation import NoValueError, NumericForm, prepared
from twostate.theory.formula import Formula
from twostate.verification.harness.checks import Check, GridCheck
from twostate.verification.harness.outcome import CellResult
from twostate.verification.harness.prediction import not_a_quantity, resolved, typeset

_ROUNDING = 1e-9
"""A relative error below this is rounding, which need not shrink along a limit's path."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Identity(Check):
    """`formula` equals `equals`: two SymPy expressions, or two matrices or lists of them.

    It is confirmed only if `simplify` takes the difference to zero, and refuted only if the two
    differ at a test point: `at`, with fixed small values for the symbols that it leaves out.
    `captions` name the two sides in the report.
    """

    kind: ClassVar[str] = "symbolic"

    equals: Any
    simplify: Callable[[sp.Expr], sp.Expr] = sp.simplify
    at: Mapping[str | sp.Symbol, Any] = field(default_factory=dict)
    captions: tuple[str, str] = ("Claimed", "Compared with")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(callable(self.simplify), "simplify must be a function, such as sympy.cancel")
        self._require(isinstance(self.at, Mapping), "at must be a dict of values by symbol")

    @property
    def method(self) -> str:
        return "Symbolic: the difference must reduce to zero."

    @property
    def sides(self) -> tuple[str, str]:
        first, second = self.captions
        return f"the side “{first}” is", f"the side “{second}” is"

    def formulas(self) -> dict[str, str]:
        sides = (typeset(resolved(side), self.source) for side in (self.formula, self.equals))
        return dict(zip(self.captions, sides, strict=True))

    def cells(self) -> Iterator[CellResult]:
        sides = [resolved(self.formula), resolved(self.equals)]
        try:
            left, right = map(entries, sides)
        except InputError as error:
            raise InputError(f"claim {self.id}: {error}") from error
        shapes = {side.shape for side in sides if isinstance(side, sp.MatrixBase)}
        self._require(len(shapes) < 2, "the two matrices have different shapes")
        self._require(len(left) == len(right), "the two sides have different numbers of entries")
        for index, pair in enumerate(zip(left, right, strict=True)):
            cell = self._compare(*pair)
            entry = {"entry": index} if len(left) > 1 else {}
            yield replace(cell, parameters=entry | dict(cell.parameters))

    def _is_zero(self, difference: sp.Expr) -> bool:
        try:
            return self.simplify(difference) == 0
        except (BasePolynomialError, NotImplementedError, ValueError):  # the route does not apply
            return False

    def _compare(self, left: sp.Expr, right: sp.Expr) -> CellResult:
        symbols = sorted(left.free_symbols | right.free_symbols, key=str)
        for a, b in pairwise(symbols):
            self._require(
                str(a) != str(b), f"two symbols are called {a}, with different assumptions"
            )
        sums = sp.Tuple(left, right).atoms(sp.Sum, sp.Product)
        counts = sp.Tuple(*(limit for total in sums for limit in total.limits)).free_symbols
        given = {str(name): value for name, value in self.at.items()}
        point = {
            s: sp.nsimplify(given.get(s.name, _probe(s, i, is_count=s in counts)))
            for i, s in enumerate(symbols)
        }
        # A route that was chosen for this identity is quick, and special functions are not.
        has_own_route = self.simplify is not sp.simplify
        if has_own_route and self._is_zero(left - right):
            return CellResult(parameters={}, verdict="confirmed")
        first, second = (_value(side, point) for side in (left, right))
        cell = CellResult(parameters={}, verdict="inconclusive")
        if first is not None and second is not None:
            values = {s.name: float(v) if v.is_real else str(v) for s, v in point.items()}
            cell = replace(cell, parameters=values)
            if first.imag == second.imag == 0:
                cell = replace(cell, predicted=float(first.real), measured=float(second.real))
            else:
                sides = f"{complex(first):.6g} and {complex(second):.6g}"
                cell = replace(cell, reason=f"the sides are complex: {sides}")
            # Before simplifying, which can take minutes on a false identity.
            if abs(first - second) > 1e-13 * (abs(first) + abs(second)):
                return replace(cell, verdict="refuted")
        if not has_own_route and self._is_zero(left - right):
            return replace(cell, verdict="confirmed", reason="")
        return replace(cell, reason="SymPy could not reduce the difference to zero")


def _value(side: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> Any:
    """A real or complex number, or None where the side has none."""
    try:
        return NumericForm((), prepared(prepared(side).subs(point))).precise(digits=15)
    except NoValueError:
        return None


def entries(side: Any) -> list[sp.Expr]:
    side = resolved(side)
    if isinstance(side, Formula):
        return entries(side.expression)
    if isinstance(side, np.ndarray | sp.NDimArray):
        return entries(side.tolist())
    if isinstance(side, list | tuple | sp.Tuple | sp.MatrixBase):
        return [entry for item in side for entry in entries(item)]
    if not isinstance(side, sp.MatrixExpr) and (complaint := not_a_quantity(side)):
        raise InputError(
            f"each side must be a SymPy expression, a matrix or a list, but one is {complaint}"
        )
    return [sp.sympify(side, strict=True)]


def _probe(symbol: sp.Symbol, index: int, *, is_count: bool) -> sp.Rational:
    """A value that suits rates and probabilities alike, and meets the symbol's assumptions."""
    sign = -1 if symbol.is_nonpositive else 1
    if symbol.is_integer or is_count:
        return sign * sp.Integer(2 * index + (4 if symbol.is_even else 3))
    return sign * sp.Rational(index + 2, sp.prime(2 * index + 4))


@dataclass(frozen=True, eq=False, kw_only=True)
class Numeric(GridCheck):
    """`formula` agrees with `reference`, the same quantity computed by another route. `route` names
    that route in the report.
    """

    kind: ClassVar[str] = "numeric"

    reference: Any
    route: str = "an independent computation"

    @property
    def method(self) -> str:
        return f"Numeric: against {self.route}, {self._within}."

    @property
    def sides(self) -> tuple[str, str]:
        return super().sides[0], f"{self.route} gives"

    def cells(self) -> Iterator[CellResult]:
        reference = self._function(self.reference, "reference")
        for cell in self.predicted_cells():
            if cell.band is not None:
                measured = reference(cell.parameters)
                agrees = cell.band[0] <= measured <= cell.band[1]
                cell = replace(
                    cell, measured=measured, verdict="confirmed" if agrees else "refuted"
                )
            yield cell


@dataclass(frozen=True, eq=False, kw_only=True)
class Limit(Numeric):
    """`formula` is what `reference` tends to as the name `along` runs through its values.

    `path` names whatever else changes with it. At the end of each path the two must agree and
    still be closing in; where `order` is given, as that power of `along` or of its inverse.
    """

    along: str
    path: tuple[str, ...] = ()
    order: float | None = None
    route: str = "the exact value"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(self.bound is None, "a limit cannot be a bound")
        self._require(isinstance(self.along, str), "along must be one of the grid's names, as text")
        self._require(self.order is None or isinstance(self.order, Real), "order must be a number")
        self._require(self.along in self.grid.names, f"the grid has no {self.along} to move along")
        self._require(
            all(isinstance(p[self.along], int | float) and p[self.along] for p in self.grid),
            f"the values of {self.along} must be numbers other than 0",
        )

    @property
    def method(self) -> str:
        order = "" if self.order is None else f", with order {self.order:g}"
        return f"Limit: converges on {self.route} along {self.along}{order}, to {self._within}."

    def cells(self) -> Iterator[CellResult]:
        paths: dict[tuple[Any, ...], list[CellResult]] = {}
        for cell in super().cells():
            moving = (self.along, *self.path)
            others = tuple(v for name, v in cell.parameters.items() if name not in moving)
            if cell.band is None:
                yield cell
            else:
                paths.setdefault(others, []).append(cell)
        for *approach, end in paths.values():
            self._require(bool(approach), f"a path needs two or more values of {self.along}")
            for cell in approach:
                yield replace(cell, verdict="out_of_range") if cell.verdict == "refuted" else cell
            # Between close values even a converging error barely moves.
            far = [cell for cell in approach if self._step(cell, end) >= math.log(1.5)]
            yield self._arrival((far or approach)[-1], end)

    def _step(self, first: CellResult, second: CellResult) -> float:
        return abs(math.log(abs(second.parameters[self.along] / first.parameters[self.along])))

    def _arrival(self, previous: CellResult, end: CellResult) -> CellResult:
        before, after = _error(previous), _error(end)
        if after < _ROUNDING and end.verdict == "confirmed":
            return end
        if after > 0.9 * before:
            return replace(end, verdict="refuted", reason="the error has stopped shrinking")
        step = self._step(previous, end)
        order = math.log(before / after) / step if after and step else math.inf
        found = f"the error shrinks with order {order:.2f}"
        if end.verdict == "refuted":
            return replace(end, verdict="inconclusive", reason=f"{found}, but the path ends early")
        if self.order is not None and abs(order - self.order) > 0.2:
            return replace(end, verdict="refuted", reason=f"{found}, not {self.order:g}")
        return replace(end, reason=found)


def _error(cell: CellResult) -> float:
    assert cell.predicted is not None
    assert cell.measured is not None
    return abs(cell.measured - cell.predicted) / (abs(cell.predicted) or 1)
