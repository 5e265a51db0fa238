"""Where an integrand or a series jumps, bends, blows up or peaks.

Sampling alone steps over a narrow window or peak. But each is made by a part of the expression that
varies slowly, such as the x - 300 in exp(-1e8 (x - 300)**2), so those parts are searched instead.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.evaluation.arithmetic import Arithmetic, Ball
from twostate.theory.evaluation.parts import parts_of
from twostate.theory.evaluation.scaled import scaled
from twostate.theory.evaluation.term import Integrand

Points = tuple[Any, Any]  # rows, and a position in each
Score = Callable[[Any, Any], Any]

_MOST_STEPS = 2000  # in a row, for each part; bisection finds the rest
_MOST_PEAKS = 32
_LEAST_RISE = 3e-4  # in a logarithm that is known to 1e-4


def landmarks(term: Integrand, low: Any, high: Any, *, whole: bool = False) -> tuple[Any, Ball]:
    """Rows, and positions strictly between the rows' limits. With `whole`, in a series."""
    arithmetic, every = term.arithmetic, np.arange(len(low))
    parts = parts_of(term.expression, term.variable, bool(np.isinf(high - low).any()))
    found = [(every, arithmetic.real(term.scope(r)).spread(len(low))) for r in parts.roots]
    if parts.signs or parts.floors or parts.peaks:
        scan = _Scan(term.in_floats(), low, high, whole)
        for rows, ball in found:
            scan.look_near(rows, arithmetic.floats(ball.value))
        for part in (*parts.floors, *parts.signs):
            is_floor = part in parts.floors
            if not is_floor:
                rows, x = scan.maxima(partial(scan.smallness, part))
                found.append((rows, arithmetic.exact(x)))
            rows, *ends = scan.changes(part, np.floor if is_floor else np.sign)
            found.append((rows, _polished(term, part, rows, *ends, is_floor=is_floor)))
        for part in parts.peaks:
            rows, x = scan.maxima(partial(scan.mass, part), _LEAST_RISE)
            # Quadrature cannot miss a broad peak on the scale of a finite range.
            top, *sides = (scan.mass(part, rows, x * side) for side in (1, 0.7, 1.4))
            is_broad = (sides[0] > top - 1) & (sides[1] > top - 1) & (not whole)
            counts = ~(is_broad & (abs(x) > 1e-6 * (high - low)[rows]))
            found.append((rows[counts], arithmetic.exact(x[counts])))
    rows = np.concatenate([rows for rows, _ in found])
    x = Ball(*map(np.concatenate, zip(*(b.spread(len(r)) for r, b in found), strict=True)))
    inside = (x.value >= low[rows]) & (x.value <= high[rows]) & arithmetic.finite(x.error)
    return rows[inside], Ball(x.value[inside], x.error[inside])


class _Scan:
    """Samples on every scale in float64, and closes in on what they bracket."""

    def __init__(self, term: Integrand, low: Any, high: Any, whole: bool) -> None:
        self.term, self.low, self.high, self.whole = term, low, high, whole
        # Many rows are an outer integral's nodes, or a distribution's: search each more lightly.
        self.is_alone = len(low) == 1
        decades, rungs, even = (60, 363, 1024) if self.is_alone else (15, 32, 16)
        ladder = 1.0137 * np.logspace(-decades, decades, rungs)  # no round numbers
        share = np.linspace(0, 1, even + 1)
        low, high = low[:, None], high[:, None]
        columns = [np.zeros_like(low) + side * ladder for side in (1, -1)]
        grid = np.hstack([*columns, low + ladder, high - ladder, low + (high - low) * share])
        self.rows, self.x = np.zeros(0, int), np.zeros(0)
        self._add(np.repeat(np.arange(len(low)), grid.shape[1]), grid.ravel())

    def _add(self, rows: Any, x: Any) -> None:
        x = np.round(x) if self.whole else x
        inside = np.isfinite(x) & (x >= self.low[rows]) & (x <= self.high[rows])
        rows, x = np.append(self.rows, rows[inside]), np.append(self.x, x[inside])
        order = np.lexsort((x, rows))
        rows, x = rows[order], x[order]
        new = (np.diff(x, prepend=np.nan) != 0) | (np.diff(rows, prepend=-1) != 0)
        self.rows, self.x = rows[new], x[new]

    def look_near(self, rows: Any, x: Any) -> None:
        shifts = np.logspace(-14, -1, 14 if self.is_alone else 4)
        near = np.multiply.outer(x, 1 + np.concatenate([shifts, -shifts, [0]]))
        self._add(np.repeat(rows, near.shape[1]), near.ravel())

    def _at(self, rows: Any, x: Any) -> Any:
        return self.term.at(rows, self.term.arithmetic.exact(np.round(x) if self.whole else x))

    def value(self, part: sp.Expr, rows: Any, x: Any) -> Any:
        return np.broadcast_to(self._at(rows, x)(part).value, len(x))

    def smallness(self, part: sp.Expr, rows: Any, x: Any) -> Any:
        return -abs(self.value(part, rows, x))

    def mass(self, part: sp.Expr, rows: Any, x: Any) -> Any:
        """The logarithm of what the part adds to an integral over ln x. It never underflows."""
        found = scaled(self._at(rows, x), part)
        is_sure = (found.mantissa.error <= 1e-4 * abs(found.mantissa.value)) & (
            found.log.error <= 1e-4 * (1 + abs(found.log.value))
        )
        return np.where(is_sure, found.size + np.log(abs(x)), np.nan)

    def maxima(self, score: Score, least_rise: float = 0) -> Points:
        heights = score(self.rows, self.x)
        # A rise and then a fall, with nothing between them but what could be rounding.
        change = np.where(np.diff(self.rows) == 0, np.diff(heights), np.nan)
        rounding = 1e-9 * np.minimum(abs(heights[1:]), abs(heights[:-1])) + least_rise
        moves = np.flatnonzero(~(abs(change) <= rounding))
        turns = (change[moves[:-1]] > 0) & (change[moves[1:]] < 0)
        up, down = moves[:-1][turns], moves[1:][turns]
        index = _first(self.rows[up], -heights[down], _MOST_PEAKS)
        up, down = up[index], down[index]
        rows, left, right = self.rows[up], self.x[up], self.x[down + 1]
        best, height, share = self.x[down], heights[down], np.linspace(0, 1, 9)
        for _ in range(26 if len(rows) else 0):
            x = left[:, None] + (right - left)[:, None] * share
            heights = score(np.repeat(rows, len(share)), x.ravel()).reshape(x.shape)
            heights = np.nan_to_num(heights, nan=-np.inf, neginf=-np.inf)
            highest, spacing = heights.max(axis=1), (right - left) * share[1]
            best = np.where(highest > height, x[np.arange(len(x)), heights.argmax(axis=1)], best)
            height = np.maximum(highest, height)
            left, right = np.maximum(left, best - spacing), np.minimum(right, best + spacing)
            if (np.ptp(heights, axis=1) <= 1e-3 * np.minimum(abs(height), 1)).all():
                break
        self.look_near(rows, best)
        return rows, best

    def changes(self, part: sp.Expr, label: Callable[[Any], Any]) -> tuple[Any, Any, Any]:
        """Rows, and neighbouring floats between which the part's label changes."""
        labels = label(self.value(part, self.rows, self.x))
        index = np.flatnonzero((abs(np.diff(labels)) > 0) & (np.diff(self.rows) == 0))
        rows, left, right = self.rows[index], self.x[index], self.x[index + 1]
        first, last = labels[index], labels[index + 1]
        for _ in range(64):
            middle = (left + right) / 2
            if ((middle == left) | (middle == right)).all():
                break
            mid = label(self.value(part, rows, middle))
            halves = (rows, rows), (left, middle), (middle, right), (first, mid), (mid, last)
            rows, left, right, first, last = map(np.concatenate, halves)
            keep = np.flatnonzero(abs(first - last) > 0)
            keep = keep[_first(rows[keep], abs(left[keep]), _MOST_STEPS)]
            rows, left, right, first, last = (a[keep] for a in (rows, left, right, first, last))
        self.look_near(rows, right)
        return rows, left, right


def _first(rows: Any, key: Any, count: int) -> Any:
    """The indices of each row's lowest keys."""
    order = np.lexsort((key, rows))
    return order[np.arange(len(rows)) - np.searchsorted(rows[order], rows[order]) < count]


def _polished(
    term: Integrand, part: sp.Expr, rows: Any, left: Any, right: Any, *, is_floor: bool
) -> Ball:
    """The roots at the arithmetic's own precision, by the secant method."""
    arithmetic = term.arithmetic
    if arithmetic.digits == Arithmetic.digits or not len(rows):
        return Ball(arithmetic.numbers(right), arithmetic.numbers(right - left))

    def value(x: Any) -> Any:
        return arithmetic.real(term.at(rows, arithmetic.exact(x))(part)).value

    rough = arithmetic.numbers(right)
    old, new = rough * (1 + 1e-13), rough
    level = arithmetic.each("floor", value(rough) + 0.5) if is_floor else 0
    at_old, at_new = value(old) - level, value(new) - level
    for _ in range(4 + int(arithmetic.digits).bit_length()):
        moved = new - arithmetic.divide(at_new * (new - old), at_new - at_old)
        moved = np.where(abs(moved - rough) <= 1e-9 * abs(rough), moved, new)
        old, at_old, new, at_new = new, at_new, moved, value(moved) - level
    return Ball(new, arithmetic.epsilon * abs(new))
