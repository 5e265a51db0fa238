"""A formula, in any of the forms that a claim accepts, as a function of one cell."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import mpmath
import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Formula
from twostate.theory.typeset import latex
from twostate.verification.harness.grid import describe
from twostate.verification.harness.signatures import by_name, require

_DIGITS = 40  # a formula as people write it often cancels in float64


def resolved(formula: Any) -> Any:
    """A function without arguments stands for what it returns, so deriving can wait."""
    if inspect.isfunction(inspect.unwrap(formula)) and not inspect.signature(formula).parameters:
        return formula()
    return formula


def typeset(formula: Any) -> str:
    """LaTeX, or nothing for a plain function."""
    if isinstance(formula, Formula):
        return formula.latex
    return latex(formula) if isinstance(formula, sp.Basic | sp.MatrixBase) else ""


class Prediction:
    """Evaluates a Formula, a SymPy expression or condition, a number or a plain function."""

    def __init__(self, formula: Any, names: Collection[str], role: str) -> None:
        self.formula = resolved(formula)
        self._role = role
        self._evaluate = _evaluator(self.formula, names, role)

    def __call__(self, point: Mapping[str, Any]) -> float:
        try:
            value = float(self._evaluate(point))
        except Exception as error:
            raise InputError(
                f"{self._role} fails at {describe(point)}: {type(error).__name__}: {error}"
            ) from error
        if not math.isfinite(value):
            raise InputError(f"{self._role} is {value} at {describe(point)}")
        return value


def on_arrays(
    formula: Any, names: Collection[str], role: str
) -> Callable[[Mapping[str, Any]], Any]:
    """The formula in float64, for cells that hold arrays."""
    formula = resolved(formula)
    if isinstance(formula, sp.Expr):
        formula = sp.lambdify(sorted(formula.free_symbols, key=str), formula, "scipy")
    evaluate = _evaluator(formula, names, role)

    def checked(point: Mapping[str, Any]) -> Any:
        try:
            return evaluate(point)
        except Exception as error:
            raise InputError(f"the formula fails on an array of replicates: {error}") from error

    return checked


def _evaluator(
    formula: Any, names: Collection[str], role: str
) -> Callable[[Mapping[str, Any]], Any]:
    if isinstance(formula, Formula):
        used = [symbol.name for symbol in formula.symbols]
        require(used, names, role)
        return lambda point: formula(**{name: point[name] for name in used})
    if isinstance(formula, sp.Basic) and not isinstance(formula, sp.Lambda):
        return _at_high_precision(formula, names, role)
    if callable(formula):
        return by_name(formula, names, role)
    if isinstance(formula, int | float):
        return lambda point: formula
    raise InputError(f"{role} must be a SymPy expression, a number or a function, not {formula!r}")


def _at_high_precision(
    expression: sp.Basic, names: Collection[str], role: str
) -> Callable[[Mapping[str, Any]], Any]:
    symbols = sorted(expression.free_symbols, key=str)
    require([symbol.name for symbol in symbols], names, role)
    function = sp.lambdify(symbols, expression, "mpmath", dummify=True)

    def evaluate(point: Mapping[str, Any]) -> Any:
        values = [point[symbol.name] for symbol in symbols]
        with mpmath.workdps(_DIGITS):
            # A sum's limits must stay integers, and 0.1 * 200 >= 20 must hold as it was typed.
            result = function(*(_typed(s, v) for s, v in zip(symbols, values, strict=True)))
            return mpmath.chop(result) if isinstance(result, mpmath.mpc) else result

    return evaluate


def _typed(symbol: sp.Symbol, value: Any) -> Any:
    return value if isinstance(value, int) and symbol.is_integer else mpmath.mpf(repr(value))
