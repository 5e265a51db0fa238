"""A derived result: its expression, where it comes from, where it holds, and its value."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.theory.edge import at_edge
from twostate.theory.evaluation import NoValueError, NumericForm, prepared, real_part
from twostate.theory.lettering import typed
from twostate.theory.notation import Notation, Variable
from twostate.theory.quotation import Quotation
from twostate.theory.typeset import latex

MOST_DIGITS = 100
_FLOAT_DIGITS = 12
UNNAMED = "formula"


class _Typeset(str):
    """LaTeX that is safe to show, so that a copy of its formula leaves it alone."""


@dataclass(frozen=True)
class Step:
    """One step of a derivation: a sentence of `text`, and any `expression` or equation it gives."""

    text: str
    expression: sp.Basic | None = None

    def __post_init__(self) -> None:
        of_type(self.text, str, "a Step starts with its text")
        if self.expression is not None:
            object.__setattr__(self, "expression", _symbolic(self.expression, "a Step"))


@dataclass(frozen=True)
class Asymptote:
    """The leading form of a formula in a named regime, derived and as the paper prints it."""

    name: str
    regime: str
    expression: sp.Expr
    printed: sp.Expr | None = None
    quotation: Quotation | None = None

    def __post_init__(self) -> None:
        _settle_quotation(self)


@dataclass(frozen=True, kw_only=True)
class Formula:
    """An `expression` or a matrix in any SymPy symbols. Call it with their names for its value.

    Only the expression is needed. `id` names it, and `title` and `source` head it in a report.
    `regime` says where it holds, `assumptions` is a list of sentences, and `steps` a list of
    `Step`. `limits` holds its named limits. `left` is the LaTeX of the left-hand side. `printed` is
    the paper's own form, and `difference` says how that differs.

    `integral_form` is the same quantity before its integrals were done: where given, float64 values
    come from its quadrature (see `evaluation`). `general_form` also holds where the expression is
    0/0, as at equal rates: where given, all values come from it. A long expression is typeset as
    `abbreviated`, in quantities that the steps define.

    A symbol that is not in `notation` has the domain that its SymPy assumptions give. A call can
    give any name of the `model` that the formula came from, also one that has cancelled.
    """

    id: str = UNNAMED
    title: str = ""
    source: str = ""
    left: str = ""
    expression: sp.Expr
    regime: str = ""
    printed: sp.Expr | None = None
    quotation: Quotation | None = None
    """`printed` in the paper's own order, if it was given so."""
    difference: str = ""
    assumptions: Sequence[str] = ()
    steps: Sequence[Step] = ()
    limits: Sequence[Asymptote] = ()
    integral_form: sp.Expr | None = None
    general_form: sp.Expr | None = None
    abbreviated: sp.Expr | None = None
    model: Collection[str] = field(default=(), compare=False, repr=False)
    notation: Notation = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("id", "title", "source", "left", "regime", "difference"):
            of_type(getattr(self, name), str, f"a Formula's {name} must be text")
        _settle_quotation(self)
        expression = _symbolic(self.expression, self.id)
        settled = {"expression": expression, "title": self.title or self.id}
        if isinstance(expression, Quotation):
            settled |= {"expression": expression.expression, "abbreviated": expression}
        if isinstance(expression, sp.Equality):
            left = self.left or _Typeset(latex(expression.lhs, self.notation))
            settled |= {"expression": expression.rhs, "left": left}
        if not isinstance(left := settled.get("left", self.left), _Typeset):
            settled["left"] = _Typeset(typed(left))
        of_type(settled["expression"], sp.Expr, f"{self.id} must be a quantity or a matrix")
        for name, kind in (("assumptions", str), ("steps", Step), ("limits", Asymptote)):
            given = getattr(self, name)
            given = [given] if isinstance(given, kind) else given
            rule = f"{self.id}: {name} must be a list of {kind.__name__}"
            of_type(given, Sequence, rule)
            if isinstance(given, list | tuple | str):  # any other is made when first read
                for item in given:
                    of_type(item, kind, rule)
                settled[name] = tuple(given)
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    @cached_property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        """The arguments, in the order of the notation, or else of their names."""
        order = {symbol: i for i, symbol in enumerate(self.notation)}
        try:
            free = self._prepared.free_symbols
        except NoValueError:  # it has no value, but can be shown
            free = {s for s in self.expression.free_symbols if isinstance(s, sp.Symbol)}
        return tuple(sorted(free, key=lambda s: (order.get(s, len(order)), s.name)))

    @cached_property
    def numeric(self) -> NumericForm:
        """The evaluator behind a call."""
        return NumericForm(self.symbols, self._prepared, self.integral_form)

    @cached_property
    def _prepared(self) -> sp.Basic:
        if self.expression.has(sp.Indexed, sp.MatrixSymbol):
            raise NoValueError("it holds an array or a matrix by its name alone")
        return prepared(self.expression if self.general_form is None else self.general_form)

    @cached_property
    def entries(self) -> list["Formula"]:
        """Of a matrix, row by row. Otherwise none."""
        is_matrix = isinstance(self.expression, sp.MatrixBase)
        return [self.with_expression(entry) for entry in self.expression] if is_matrix else []

    def variable(self, symbol: sp.Symbol) -> Variable:
        """The meaning, domain and LaTeX of a `symbol`."""
        return self.notation.get(symbol) or Variable.of(symbol)

    @property
    def shown(self) -> sp.Expr:
        """The expression as it is typeset: abbreviated, if it is long."""
        return self.expression if self.abbreviated is None else self.abbreviated

    @property
    def latex(self) -> str:
        """The whole equation, in LaTeX."""
        return " = ".join(filter(None, [self.left, latex(self.shown, self.notation)]))

    def with_expression(self, expression: sp.Expr) -> "Formula":
        """The same quantity by another `expression`, such as its printed form or a limit."""
        return replace(
            self, expression=expression, integral_form=None, general_form=None, abbreviated=None
        )

    def limit(self, name: str) -> Asymptote:
        """The limit with this `name`, such as "large c". It has an `expression`."""
        for limit in self.limits:
            if limit.name == name:
                return limit
        known = ", ".join(limit.name for limit in self.limits) or "none"
        raise InputError(f"{self.id} has no limit {name!r}; its limits: {known}")

    def __call__(self, /, **values: ArrayLike) -> Any:
        """The value at the symbols' `values`: a float for scalars.

        Arrays broadcast, and give NaN where there is no real value. A matrix gives an array, whose
        last two axes are its rows and columns.
        """
        names = self._names_in(values)
        arrays = [self.variable(symbol).checked(values[symbol.name]) for symbol in self.symbols]
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            shapes = ", ".join(f"{name} {np.shape(values[name])}" for name in names)
            raise InputError(f"{self.id}: the shapes do not broadcast: {shapes}") from None
        if self.entries:
            flat = [np.broadcast_to(entry.at(values), shape) for entry in self.entries]
            return np.stack(flat, axis=-1).reshape(shape + self.expression.shape)
        with self._explained():
            if any(array.ndim for array in arrays):
                return self._on_arrays(arrays)
            point: list[Any] = [values[name] for name in names]
            if self.notation:  # the same values as in an array, where 1 - p is exact
                point = [Fraction(float(array)) for array in arrays]
            try:
                return self.numeric.at(*point)
            except NoValueError as error:
                return float(self._limit(point, _FLOAT_DIGITS, error))

    def _on_arrays(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        found = self.numeric(*arrays)
        columns = np.broadcast_arrays(*arrays)
        for place in map(tuple, np.argwhere(np.isnan(found)) if self.model else ()):
            with suppress(NoValueError):
                point = [column[place] for column in columns]
                found[place] = self._limit(point, _FLOAT_DIGITS, NoValueError())
        return found

    def _limit(self, point: Sequence[Any], digits: int, error: NoValueError) -> mpmath.mpf:
        """Where a model's positive parameters are 0. With no limit there, `error` stands."""
        positive = [
            i
            for i, symbol in enumerate(self.symbols)
            if symbol.name in self.model and self.variable(symbol).domain.inf == 0
        ]
        if (limit := at_edge(self.numeric, point, positive, digits)) is None:
            raise error
        return real_part(limit)

    def at(self, cell: Mapping[Any, Any]) -> Any:
        """The value in a `cell`: a mapping by names or symbols. It can hold others too."""
        of_type(cell, Mapping, f"{self.id}: at takes a mapping of names to values")
        named = {getattr(key, "name", key): value for key, value in cell.items()}
        return self(**{s.name: named[s.name] for s in self.symbols if s.name in named})

    def precise(self, digits: int, /, **values: Fraction | int | str) -> mpmath.mpf:
        """The value to `digits` digits at the symbols' `values`, which are taken exactly."""
        digits = whole(digits, "the number of digits", 1, MOST_DIGITS)
        for constant in self.expression.atoms(sp.Float):
            if digits > (known := mpmath.libmp.prec_to_dps(constant._prec) - 2):
                raise InputError(f"{self.id} holds a constant that gives only {known} digits")
        point = [_exactly(name, values[name]) for name in self._names_in(values)]
        for symbol, value in zip(self.symbols, point, strict=True):
            variable = self.variable(symbol)
            if sp.Rational(value) not in variable.domain:
                raise InputError(
                    f"{variable.described} must satisfy {variable.bounds}, but is {value}"
                )
            if variable.whole and value.denominator != 1:
                raise InputError(f"{variable.described} must be a whole number")
        if self.entries:
            flat = [
                entry.precise(digits, **{s.name: values[s.name] for s in entry.symbols})
                for entry in self.entries
            ]
            return mpmath.matrix(np.reshape(flat, self.expression.shape).tolist())
        # No precision can prove a zero, so look for the ones that symmetry makes.
        halves = {s: sp.S.Half for s, v in zip(self.symbols, point, strict=True) if 2 * v == 1}
        if self.expression.xreplace(halves) == 0:
            return mpmath.mpf(0)
        with self._explained():
            try:
                return real_part(self.numeric.precise(*point, digits=digits))
            except NoValueError as error:
                return self._limit(point, digits, error)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except NoValueError as error:
            raise InputError(f"{self.id} has no finite value at this point: {error}") from error

    def as_printed(self) -> "Formula":
        """The paper's own form, right or wrong."""
        if self.printed is None:
            raise InputError(f"{self.id} has no printed form")
        return replace(
            self.with_expression(self.quotation or self.printed), title=f"{self.title}, as printed"
        )

    def _names_in(self, given: Collection[str]) -> list[str]:
        """The arguments' names, if they are the ones given."""
        try:
            names = [symbol.name for symbol in self.numeric.symbols]
        except NoValueError as error:
            raise InputError(f"{self.id} cannot be evaluated: {error}") from error
        takes = f"{self.id} takes {', '.join(names) or 'no values'}"
        if unknown := [name for name in given if name not in names and name not in self.model]:
            raise InputError(f"{takes}, but not {', '.join(unknown)}")
        if missing := [name for name in names if name not in given]:
            raise InputError(f"{takes}; no value for {', '.join(missing)}")
        return names

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


def _settle_quotation(owner: Asymptote | Formula) -> None:
    if isinstance(quotation := owner.printed, Quotation):
        object.__setattr__(owner, "quotation", quotation)
        object.__setattr__(owner, "printed", quotation.expression)


def _symbolic(given: Any, owner: str) -> sp.Basic:
    """Numbers and mutable matrices become SymPy's. Text is refused, since reading it runs it."""
    try:
        return sp.sympify(given, strict=True)
    except sp.SympifyError:
        kind = type(given).__name__
        raise InputError(f"the expression of {owner} must be SymPy's, not {kind}") from None


def _exactly(name: str, value: Fraction | int | str) -> Fraction:
    try:
        return Fraction(value)
    except (ArithmeticError, TypeError, ValueError):
        raise InputError(f"{name} must be one number, such as '1/3', not {value!r}") from None
