"""Integrals and series that oscillate for ever.

Cut off smoothly, the oscillations cancel to any number of digits within a few dozen periods. What
does not oscillate leaves powers of the cut-off, which Wynn's epsilon algorithm removes.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.simplify.fu import TR8

from twostate.theory.evaluation.arithmetic import Arithmetic, Ball, NoValueError
from twostate.theory.evaluation.parts import envelope, phases
from twostate.theory.evaluation.scaled import scaled
from twostate.theory.evaluation.term import BINDERS, Integrand

_MOST_DOUBLINGS = 13
_ENOUGH = 5e-11  # in floats, whose rounding soon limits an extrapolation
_FAR = (2.0**250, 2.0**330)
_FIRST_PHASE = 16  # radians
_LADDER = np.exp2(np.arange(-100.0, 100))
_MIDDLE, _WIDTH = sp.Dummy("middle"), sp.Dummy("width")


def edge(x: sp.Symbol, side: int) -> sp.Expr:
    """A smooth step that rises (+1) or falls (-1). `edge_at` places it."""
    return sp.erfc(side * (_MIDDLE - x) / _WIDTH) / 2


def edge_at(arithmetic: Arithmetic, start: float, stop: float) -> dict[sp.Symbol, float]:
    """It is flat to within the goal outside these."""
    widths = math.sqrt(math.log(100 / arithmetic.goal))
    return {_MIDDLE: (start + stop) / 2, _WIDTH: (stop - start) / 2 / widths}


@lru_cache(maxsize=2**8)
def _beats(expression: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """The phases, and the differences at which products of sines beat."""
    waves = [wave for wave in expression.atoms(sp.sin, sp.cos) if wave.has(x)]
    beats = phases(TR8(sp.Mul(*waves)), x) if 1 < len(waves) < 5 else []
    return [*phases(expression, x), *beats]


def _phases_at(term: Integrand, x: Any) -> list[Any]:
    rough = term.in_floats()
    scope = rough.at(np.zeros(len(x), int), rough.arithmetic.exact(x))
    found = _beats(term.expression, term.variable)
    return [np.broadcast_to(scope(phase).value, len(x)) for phase in found]


def turning_length(term: Integrand, start: float) -> float:
    """How far from `start` each endless oscillation has turned a few times, or 0 if none does."""
    length = 0.0
    for phase in _phases_at(term, start + _LADDER):
        turned = abs(phase - phase[np.argmax(np.isfinite(phase))]) > _FIRST_PHASE
        if not abs(phase[-1]) <= 2 * abs(phase[-20]) and turned.any():
            length = max(length, _LADDER[np.argmax(turned)])
    return length


def tapered(
    term: Integrand, start: float, length: float, between: Callable[[Integrand, float, float], Ball]
) -> Ball:
    """The total from `start` on, in one row, given the totals `between` two places."""
    arithmetic = term.arithmetic
    # Doubling from 0 makes a pure power of x a geometric series, which is removed at once.
    origin = 0 if abs(start) < 4 * length else start
    length += max(start - origin, 0)
    head, totals = between(term, start, origin + length), []
    best, scale = arithmetic.unknown(), abs(head.value)
    term, arithmetic.is_truncated = term.beside(scale), True
    for _ in range(_MOST_DOUBLINGS):
        ends = origin + length, origin + 2 * length
        fading = term.weighted(edge(term.variable, -1), edge_at(arithmetic, *ends))
        totals.append(arithmetic.add(head, between(fading, *ends)))
        if not arithmetic.finite(totals[-1].error).all():
            return best
        scale = np.maximum(scale, abs(totals[-1].value))
        is_power_law = _is_power_law(term, ends[1])
        estimate = _limit(arithmetic, totals, is_power_law)
        if (estimate.error < best.error).all() or not arithmetic.finite(best.error).all():
            best = estimate
        enough = 8 * arithmetic.goal * scale + _ENOUGH * arithmetic.is_float * abs(best.value)
        if (best.error <= enough + 8 * totals[-1].error).all():
            break
        if len(totals) > 6 and is_power_law and not arithmetic.finite(best.error).all():
            raise NoValueError(f"{term.expression} falls too slowly: its total diverges")
        head, length = arithmetic.add(head, between(term, *ends)), 2 * length
    if not arithmetic.finite(best.error).all():
        return term.fail(f"{term.expression} falls too slowly to add up: it seems to diverge")
    return Ball(best.value, best.error + arithmetic.goal * scale)


def _limit(arithmetic: Arithmetic, totals: list[Ball], is_power_law: bool) -> Ball:
    if len(totals) < 3:
        return arithmetic.unknown()
    values = np.concatenate([np.atleast_1d(total.value) for total in totals])
    noise, changes = totals[-1].error, abs(np.diff(values))
    if not (changes[-1:] <= 0.95 * changes[-2:-1] + 4 * noise).all():
        return arithmetic.unknown()
    best = Ball(values[-1:], changes[-1:] + changes[-2:-1] / 16 + noise)
    before, column = 0 * np.append(values, 0), values
    while is_power_law and len(column) >= 5:
        for _ in range(2):
            before, column = column, before[1:-1] + arithmetic.divide(1, np.diff(column))
        error = 2 * abs(np.diff(column[-3:])).sum(keepdims=True) + 4 * noise
        if (error < best.error).all():
            best = Ball(column[-1:], error)
    return best


def _is_power_law(term: Integrand, x: float) -> bool:
    """Whether the envelope already falls as it does in the end. If not, it holds a surprise."""
    rough = term.in_floats()
    places = rough.arithmetic.exact(np.array([x, 2 * x, 1e12 * x, 2e12 * x]))
    scope = rough.at(np.zeros(4, int), places)
    for product in sp.Add.make_args(term.expression):
        smooth = envelope(product, term.variable)
        near, _, far = np.diff(np.broadcast_to(scaled(scope, smooth).size, 4))
        if abs(near - far) > 0.2:
            return False
    return True


def diverges(term: Integrand, side: int, *, whole: bool = False) -> Any:
    """In each row, whether it is plain from far out that the term falls no faster than 1/x."""
    rough, rows = term.in_floats(), np.arange(term.scope.size)
    if term.expression.has(*BINDERS):
        return np.zeros(len(rows), bool)
    near, far = (
        scaled(rough.at(rows, rough.arithmetic.exact(side * x)), term.expression) for x in _FAR
    )
    rise = 2 * far.size - far.ceiling - near.ceiling
    if phases(term.expression, term.variable) or term.expression.has(sp.I) or _alternates(term):
        return np.broadcast_to(whole & (rise > 30), len(rows))
    return np.broadcast_to(rise > math.log(_FAR[0] / _FAR[1]) - 1e-6, len(rows))


def _alternates(term: Integrand) -> bool:
    powers = (p for p in term.expression.atoms(sp.Pow) if p.exp.has(term.variable))
    return any(not power.base.is_positive for power in powers)


def dies_away(term: Integrand, reach: float, *, whole: bool) -> bool | None:
    """Whether the swings of the running total shrink to nothing. None if more digits are needed."""
    swings = []
    for far in (1e6, 1e9):
        x = far * min(reach, 1e5) * (1 + np.arange(24) / 23.71)
        x = np.round(x) + np.arange(24) if whole else x
        value, error = term(np.zeros(len(x), int), term.arithmetic.exact(x))
        rates = [abs(np.gradient(phase, x)) for phase in _phases_at(term, x)]
        rate = 1 if whole else np.max(rates)
        swings.append((abs(value).max() / rate, (abs(value) + error).max() / rate))
    (near, near_bound), (far, far_bound) = swings
    if far_bound <= 0.9 * near + 1e-250 or (far == 0 and far_bound <= near_bound * 1e6 < 1e-20):
        return True
    return False if 2 * far - far_bound > 0.9 * near_bound else None
