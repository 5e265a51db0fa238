"""A formula, in any of the forms that a claim accepts, as a function of one cell."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from functools import lru_cache
from numbers import Complex
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from twostate.errors import InputError
from twostate.theory.evaluation import NoValueError, NumericForm, prepared, real_part
from twostate.theory.formula import Formula
from twostate.theory.layout import LineBreaker
from twostate.theory.symbols import PAPERS
from twostate.verification.harness.grid import describe
from twostate.verification.harness.outcome import LINE_BREAK
from twostate.verification.harness.signatures import by_name, require
from twostate.verification.papers import OURS, papers_cited

Cell = Mapping[str, Any]


class _FormulaError(InputError):
    """Its message already says which formula it is about."""


def resolved(formula: Any) -> Any:
    """A function without arguments stands for what it returns, so deriving can wait."""
    if inspect.isfunction(inspect.unwrap(formula)) and not inspect.signature(formula).parameters:
        return formula()
    return formula


def typeset(formula: Any, source: str) -> str:
    """LaTeX, in the notation of the paper that is the `source`; nothing for a plain function."""
    if isinstance(formula, Formula):
        return LINE_BREAK.join(LineBreaker(formula.notation).lines(formula.shown, formula.left))
    if isinstance(formula, list) and all(isinstance(entry, Formula) for entry in formula):
        return LINE_BREAK.join(typeset(entry, source) for entry in formula)
    if not isinstance(formula, sp.Basic | sp.MatrixBase):
        return ""
    is_papers = source == OURS or papers_cited([source])
    return LINE_BREAK.join(LineBreaker(PAPERS if is_papers else {}).lines(formula))


def not_a_quantity(given: Any) -> str:
    """What it is and what to do, if it cannot stand for one number. Otherwise nothing."""
    if isinstance(given, sp.Rel):
        return (
            f"the relation {given}, not a quantity. Give one side as the formula. To test an "
            "equation, use Identity(id, left, equals=right); for an inequality, give "
            'bound="lower" or "upper"; to limit the cells, use valid_when'
        )
    if _is_truth(given):
        return (
            f"the truth value {given}, not a quantity. Give the quantity itself, or for 1 and 0 "
            "write Piecewise((1, condition), (0, True))"
        )
    if isinstance(given, str | bytes):
        return f"the text {given!r}. Write it with SymPy's symbols, or read it with sympy.sympify"
    if getattr(given, "is_Matrix", False) or np.iterable(given) or isinstance(given, sp.NDimArray):
        return (
            "a matrix, an array or a list, not one number. Claim each entry, or a CovarianceMatrix"
        )
    if not isinstance(given, sp.Expr | Complex | Decimal | np.ndarray):
        return f"{given!r}, but must be a SymPy expression, a number or a function"
    return ""


class Prediction:
    """Evaluates a Formula, a SymPy expression, a number or a plain function."""

    def __init__(self, formula: Any, names: Collection[str], role: str) -> None:
        self.formula = resolved(formula)
        self._role = role
        self._evaluate = _evaluator(self.formula, names, role, _require_quantity)

    def __call__(self, point: Cell) -> float:
        value = _attempt(lambda: _number(self._evaluate(point), self._role), self._role, point)
        if not math.isfinite(value):
            raise _FormulaError(f"{self._role} is {value}{_at(point)}")
        return value


class Condition:
    """Evaluates a relation, a truth value, or a plain function that gives one."""

    def __init__(self, formula: Any, names: Collection[str], role: str) -> None:
        formula, self._role = resolved(formula), role
        self._is_symbolic = isinstance(formula, sp.Basic)
        self._evaluate = _evaluator(formula, names, role, _require_truth)

    def __call__(self, point: Cell) -> bool:
        return _attempt(lambda: self._decide(point), self._role, point)

    def _decide(self, point: Cell) -> bool:
        value = self._evaluate(point)
        if not self._is_symbolic:
            _require_truth(value, self._role)
        return bool(value)


def on_arrays(
    formula: Any, names: Collection[str], role: str, *, is_density: bool = False
) -> Callable[[Cell], Any]:
    """A distribution, for cells in which the last of `names` is an array.

    It is NaN at the points that lie outside the formula's domain.
    """
    formula, variable = resolved(formula), list(names)[-1]
    if isinstance(formula, sp.Lambda) and len(formula.variables) == 1:  # as sympy.stats.cdf gives
        formula = formula(sp.Dummy(variable, real=True))
    if not isinstance(formula, Formula | sp.Basic):
        return _plain_on_arrays(_evaluator(formula, names, role, _require_quantity), role)
    form = _form(formula, names, role, _require_quantity)
    if variable not in (symbol.name for symbol in form.symbols):
        if is_density:  # a uniform one
            return lambda point: form.at(*(point[s.name] for s in form.symbols))
        raise _FormulaError(
            f"{role} must be a cumulative distribution in {variable}, which it lacks"
        )

    def evaluate(point: Cell) -> Any:
        x = np.atleast_1d(point[variable])
        values = form.cumulative(
            *(x if s.name == variable else point[s.name] for s in form.symbols)
        )
        # Outside its domain a formula may be undefined, or complex. Where it is so throughout,
        # one point tells why.
        if x.size > 1 and np.isnan(values).all():
            form.at(*(x.flat[-1] if s.name == variable else point[s.name] for s in form.symbols))
        return values.reshape(np.shape(point[variable]))

    return lambda point: _attempt(
        lambda: evaluate(point), role, {n: v for n, v in point.items() if n != variable}
    )


def _plain_on_arrays(evaluate: Callable[[Cell], Any], role: str) -> Callable[[Cell], Any]:
    def checked(point: Cell) -> Any:
        try:
            values = np.asarray(evaluate(point))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{role} fails on an array of replicates ({error}): write it with NumPy's "
                "or SymPy's functions"
            ) from error
        if values.dtype.kind in "biuf":  # a step's distribution is a truth value
            return values.astype(float, copy=False)
        numbers = _attempt(lambda: [_number(value, role) for value in values.flat], role, {})
        return np.reshape(numbers, values.shape)

    return checked


def _evaluator(
    formula: Any, names: Collection[str], role: str, check: Callable[[Any, str], None]
) -> Callable[[Cell], Any]:
    if isinstance(formula, Formula | sp.Basic):
        form = _form(formula, names, role, check)
        if isinstance(formula, Formula):
            return formula.at
        return lambda point: form.at(*[point[symbol.name] for symbol in form.symbols])
    if callable(formula):
        return by_name(formula, names, role)
    check(formula, role)
    return lambda point: formula


def _form(
    formula: Formula | sp.Basic, names: Collection[str], role: str, check: Callable[..., None]
) -> NumericForm:
    """Values go in by position, so a symbol can have any name, and two can share one."""
    expression = formula.expression if isinstance(formula, Formula) else formula
    expression = expression.expr if isinstance(expression, sp.Lambda) else expression
    check(expression, role)
    form = _attempt(
        lambda: formula.numeric if isinstance(formula, Formula) else _numeric(expression), role, {}
    )
    require(list(dict.fromkeys(symbol.name for symbol in form.symbols)), names, role)
    return form


@lru_cache(maxsize=2**8)
def _numeric(expression: sp.Basic) -> NumericForm:
    expression = prepared(expression)
    return NumericForm(tuple(sorted(expression.free_symbols, key=str)), expression)


def _number(value: Any, role: str) -> float:
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    _require_quantity(value, role)
    if isinstance(value, sp.Expr):
        if (form := _numeric(value)).symbols:
            raise NoValueError(f"it returned {value}, which still holds symbols")
        return form.at()
    return float(real_part(value))


def _is_truth(given: Any) -> bool:
    return isinstance(given, bool | np.bool_ | Boolean) and not isinstance(given, sp.Expr)


def _require_quantity(given: Any, role: str) -> None:
    if complaint := not_a_quantity(given):
        raise _FormulaError(f"{role} is {complaint}")


def _require_truth(given: Any, role: str) -> None:
    if not _is_truth(given[()] if isinstance(given, np.ndarray) else given):
        raise _FormulaError(f"{role} must be true or false, as k * T >= 20 is, not {given!r}")


def _attempt(compute: Callable[[], Any], role: str, point: Cell) -> Any:
    try:
        return compute()
    except NoValueError as error:
        raise _FormulaError(f"{role} has no real value{_at(point)}: {error}") from error
    except _FormulaError:
        raise
    except InputError as error:
        raise _FormulaError(f"{role} fails{_at(point)}: {error}") from error
    except Exception as error:
        raise _FormulaError(f"{role} fails{_at(point)}: {type(error).__name__}: {error}") from error


def _at(point: Cell) -> str:
    return f" at {describe(point)}" if point else ""
