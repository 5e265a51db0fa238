"""What an integral, a sum or a product runs over."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from twostate.theory.evaluation.arithmetic import Ball, NoValueError, Precise
from twostate.theory.evaluation.scope import Scope

BINDERS = (sp.Integral, sp.Sum, sp.Product)
CHUNK = 2**15  # values at a time, which fit in the cache
_MOST_ROWS = 256
_CLOSE_DIGITS = 60


class Integrand:
    """An expression as a function of `variable`, in each row of a scope."""

    def __init__(self, scope: Scope, expression: sp.Expr, variable: sp.Symbol) -> None:
        self.expression, self.variable = expression, variable
        self.arithmetic = scope.arithmetic
        self.scope = scope.given({})
        self.rest = self.arithmetic.numbers(0)
        constants = {node: scope(node) for node in _constants(expression, variable)}
        self.scope.known |= constants

    def at(self, rows: Any, x: Ball) -> Scope:
        scope = self.scope.rows(rows)
        scope.known[self.variable] = x
        return scope

    def __call__(self, rows: Any, x: Ball) -> Ball:
        result = self.arithmetic.unknown(len(rows))
        for start in range(0, len(rows), CHUNK):
            part = slice(start, start + CHUNK)
            result.put(part, self.at(rows[part], x.rows(part))(self.expression))
        return result

    def rows(self, index: Any) -> "Integrand":
        return Integrand(self.scope.rows(index), self.expression, self.variable)

    def weighted(self, weight: sp.Expr, values: dict[sp.Symbol, Any]) -> "Integrand":
        balls = {symbol: self.arithmetic.exact(value) for symbol, value in values.items()}
        product = sp.Mul(self.expression, weight, evaluate=False)
        return Integrand(self.scope.given(balls), product, self.variable).beside(self.rest)

    def beside(self, rest: Any) -> "Integrand":
        """For a part of a total whose rest is this large, which then sets the error allowed."""
        part = copy(self)
        part.rest = np.maximum(self.rest, rest)
        return part

    def in_floats(self) -> "Integrand":
        rough = copy(self)
        rough.scope = self.scope.in_floats()
        rough.arithmetic = rough.scope.arithmetic
        return rough

    def closely(self, rows: Any, origin: Ball, offset: Any) -> Ball:
        """From floats to floats, but through mpmath, for a term that cancels at these places."""
        with mpmath.workdps(_CLOSE_DIGITS):
            precise = Precise(self.arithmetic.goal, _CLOSE_DIGITS)

            def widened(values: Any) -> Any:
                rough = np.float64(values)
                return precise.numbers(rough) + np.float64(values - rough)

            scope = self.scope.given({}).rows(rows)
            known = {symbol: Ball(*map(widened, ball)) for symbol, ball in scope.known.items()}
            known[self.variable] = Ball(
                widened(origin.value) + widened(offset), widened(origin.error)
            )
            value, error = precise.real(Scope(precise, known, len(rows))(self.expression))
            rough = precise.floats(value)
            value = self.arithmetic.numbers(rough) + precise.floats(value - rough)
            return Ball(value, precise.floats(error) + self.arithmetic.epsilon * abs(value))

    @property
    def is_shared(self) -> bool:
        """Whether it is the same function in every row."""
        symbols = self.expression.free_symbols - {self.variable}
        return all(np.size(self.scope(symbol).value) == 1 for symbol in symbols)

    def fail(self, cause: str) -> Ball:
        """More digits may mend what fails in float64."""
        if not self.arithmetic.is_float:
            raise NoValueError(cause)
        return self.arithmetic.unknown()


def opened(scope: Scope, node: sp.Expr) -> tuple[Integrand, Ball, Ball]:
    """The outermost term of an integral, a sum or a product, and its limits in each row."""
    inner, variable, ends = _outermost(node)
    if all(np.size(scope(symbol).value) == 1 for symbol in node.free_symbols):
        scope = scope.rows([0])
    limits = []
    for end in ends:
        value, error = scope.arithmetic.real(scope(end)).spread(scope.size)
        if end.has(sp.oo, -sp.oo):
            error[abs(value) == np.inf] = scope.arithmetic.numbers(0)
        limits.append(Ball(value, error))
    return Integrand(scope, inner, variable), limits[0], limits[1]


def batches(index: Any) -> Iterator[Any]:
    return (index[start : start + _MOST_ROWS] for start in range(0, len(index), _MOST_ROWS))


@lru_cache(maxsize=2**10)
def _outermost(node: sp.Expr) -> tuple[sp.Expr, sp.Symbol, list[sp.Expr]]:
    *others, (variable, *ends) = node.limits
    if len(ends) != 2:
        raise NoValueError(f"{node} needs both of its limits")
    if not others:
        return node.function, variable, ends
    # Where the variables separate, the inner part is then worked out once.
    outer, inner = node.function.as_independent(*(limit[0] for limit in others), as_Add=False)
    if isinstance(node, sp.Product) or sp.Tuple(inner, *others).has(variable):
        outer, inner = sp.S.One, node.function
    return outer * node.func(inner, *others), variable, ends


@lru_cache(maxsize=2**10)
def _constants(node: sp.Basic, variable: sp.Symbol) -> list[sp.Expr]:
    """The largest parts that do not vary, and that are sure to be needed."""
    if variable not in node.free_symbols:
        return [node] if isinstance(node, sp.Expr) and not node.has(sp.exp_polar) else []
    if not (node.is_Add or node.is_Mul or node.is_Pow or isinstance(node, sp.exp)):
        return []
    return [part for argument in node.args for part in _constants(argument, variable)]
