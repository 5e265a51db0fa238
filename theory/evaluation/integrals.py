"""Definite integrals."""

from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.evaluation.arithmetic import Ball
from twostate.theory.evaluation.landmarks import landmarks
from twostate.theory.evaluation.parts import phases
from twostate.theory.evaluation.quadrature import quadrature
from twostate.theory.evaluation.scope import Scope
from twostate.theory.evaluation.tails import dies_away, diverges, tapered, turning_length
from twostate.theory.evaluation.term import Integrand, batches, opened


def integral(scope: Scope, node: sp.Integral) -> Ball:
    term, low, high = opened(scope, node)
    arithmetic = scope.arithmetic
    backwards = low.value > high.value
    low, high = Ball(*np.where(backwards, high, low)), Ball(*np.where(backwards, low, high))
    result = arithmetic.unknown(len(backwards))
    known = arithmetic.finite(low.error + high.error) & (low.value <= high.value)
    for side, end in ((-1, low), (1, high)):
        if (endless := abs(end.value) == np.inf).any():
            if (endless := endless & (low.value < high.value) & diverges(term, side)).any():
                term.fail(f"the integral of {term.expression} diverges")
            known &= ~endless
    if phases(term.expression, term.variable):
        for row in np.flatnonzero(known):
            result.put([row], _oscillating(term.rows([row]), low.rows([row]), high.rows([row])))
    else:
        for rows in batches(np.flatnonzero(known)):
            result.put(rows, quadrature(term.rows(rows), low.rows(rows), high.rows(rows)))
    return Ball(np.where(backwards, -result.value, result.value), result.error)


def between(term: Integrand, low: Any, high: Any) -> Ball:
    return quadrature(term, *(term.arithmetic.exact(end).spread(1) for end in (low, high)))


@lru_cache(maxsize=2**8)
def _substituted(expression: sp.Expr, x: sp.Symbol, inverse: bool) -> tuple[sp.Expr, sp.Symbol]:
    y = sp.Dummy(x.name, real=True)
    return (expression.subs(x, 1 / y) / y**2 if inverse else expression.subs(x, -y)), y


def mirrored(term: Integrand) -> Integrand:
    return Integrand(term.scope, *_substituted(term.expression, term.variable, False))


def _oscillating(term: Integrand, low: Ball, high: Ball) -> Ball:
    """One row. Wherever the oscillations are endless, that end is turned into +oo."""
    arithmetic = term.arithmetic
    (a,), (b,) = arithmetic.floats(low.value), arithmetic.floats(high.value)
    zero, one, endless = (arithmetic.exact(end).spread(1) for end in (0, 1, np.inf))
    if a == -np.inf and b == np.inf:
        return arithmetic.add(_oscillating(term, low, zero), _oscillating(term, zero, high))
    if a == -np.inf:
        return _oscillating(mirrored(term), high.negated(), endless)
    if a == 0 < b and any(p.has(1 / term.variable) for p in phases(term.expression, term.variable)):
        inverse = Integrand(term.scope, *_substituted(term.expression, term.variable, True))
        return arithmetic.add(_oscillating(inverse, one, endless), _signed(term, one, high))
    if b < np.inf or not (length := turning_length(term, a)):
        return quadrature(term, low, high)
    _, places = landmarks(term, np.array([a]), np.array([b]))
    start = max([a, *arithmetic.floats(places.value)])
    length = max(length, start - a)
    if not (settles := dies_away(term, abs(start) + length, whole=False)):
        cause = f"the integral of {term.expression} oscillates without converging"
        return arithmetic.unknown() if settles is None else term.fail(cause)
    start += length / 2
    head = quadrature(term, low, arithmetic.exact(start).spread(1))
    return arithmetic.add(head, tapered(term.beside(abs(head.value)), start, length, between))


def _signed(term: Integrand, low: Ball, high: Ball) -> Ball:
    if (low.value <= high.value).all():
        return _oscillating(term, low, high)
    return quadrature(term, high, low).negated()
