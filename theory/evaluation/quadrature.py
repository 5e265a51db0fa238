"""Adaptive quadrature between landmarks, for many rows at once.

Each stretch runs from its middle to an end in the logarithm of the distance to that end. So a peak
of any width there, a singularity and a power-law tail all become smooth bumps or exponentials.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import mpmath
import numpy as np

from twostate.theory.evaluation.arithmetic import Arithmetic, Ball, Extended, NoValueError
from twostate.theory.evaluation.landmarks import landmarks
from twostate.theory.evaluation.term import BINDERS, Integrand

_FIRST_DEPTH = 28  # e-folds towards an end, which is 12 digits
_PAST_FLOATS, _DEEPEST = 600.0, 2.0**46  # the most e-folds, in floats and in mpmath
_MOST_PANELS = 2**16  # at a time
_MOST_MENDED = 8
_NARROWEST = 2.0**-46


class _Panels(NamedTuple):
    """x = origin + step * exp(way * s), for s from `start` to `stop`."""

    row: Any
    origin: Any
    origin_error: Any
    step: Any
    way: Any  # -1 towards the origin, +1 towards infinity
    start: Any
    stop: Any
    is_last: Any
    depth: Any  # the s beyond which the arithmetic cannot go

    def take(self, index: Any) -> "_Panels":
        return _Panels(*(column[index] for column in self))


def _joined(*groups: _Panels) -> _Panels:
    return _Panels(*map(np.concatenate, zip(*groups, strict=True)))


def quadrature(term: Integrand, low: Ball, high: Ball) -> Ball:
    """The integral in each row, where low <= high."""
    arithmetic, size = term.arithmetic, len(low.value)
    rows, cuts = landmarks(term, arithmetic.floats(low.value), arithmetic.floats(high.value))
    inside = (cuts.value > low.value[rows]) & (cuts.value < high.value[rows])
    rows = np.concatenate([np.arange(size), np.arange(size), rows[inside]])
    x, error = (np.concatenate([a, b, c[inside]]) for a, b, c in zip(low, high, cuts, strict=True))
    order = np.argsort(x, kind="stable")
    order = order[np.argsort(rows[order], kind="stable")]
    rows, cuts = rows[order], Ball(x[order], error[order])
    total = arithmetic.exact(0).spread(size)
    panels = _first_panels(term, rows, cuts, total)
    _add_errors_at(term, rows, cuts, total)
    mass = total.value + term.rest
    while len(panels.row):
        if len(panels.row) > _MOST_PANELS:
            total.put(panels.row, term.fail("an integrand has too many steps or oscillations"))
            break
        panels = _refined(term, panels, total, mass)
    arithmetic.is_truncated = True
    arithmetic.is_noisy |= bool((total.error > 1e3 * arithmetic.goal * mass).any())
    return total


def _add_errors_at(term: Integrand, rows: Any, cuts: Ball, total: Ball) -> None:
    """What may hide within rounding of a cut, such as a window narrower than that."""
    arithmetic, cause = term.arithmetic, term.arithmetic.cause
    index = np.flatnonzero(arithmetic.finite(cuts.value) & (cuts.value != 0))
    if len(index) and not term.expression.has(*BINDERS):
        width = cuts.error[index] + arithmetic.epsilon * abs(cuts.value[index])
        value, error = term(rows[index], Ball(cuts.value[index], width))
        hidden = (abs(value) + error) * width
        known = arithmetic.finite(hidden)
        np.add.at(total.error, rows[index][known], hidden[known])
    arithmetic.cause = cause


def _first_panels(term: Integrand, rows: Any, cuts: Ball, total: Ball) -> _Panels:
    arithmetic, left = term.arithmetic, np.flatnonzero(np.diff(rows) == 0)
    near, far = np.append(left, left + 1), np.append(left + 1, left)
    finite = arithmetic.finite(cuts.value)
    near, far = near[finite[near]], far[finite[near]]
    origin, error = cuts.value[near], cuts.error[near]
    unit = np.where(abs(origin) > 1, abs(origin), arithmetic.numbers(1))
    step = np.where(finite[far], (cuts.value[far] - origin) / 2, unit * np.sign(far - near))
    blur = error + arithmetic.epsilon * abs(origin)
    distinct = abs(step) > 8 * (blur + cuts.error[far])

    def log(values: Any) -> Any:
        return arithmetic.floats(arithmetic.each("log", abs(values)))

    # Nearer to an end than a quarter of the digits, the distance to it is too rough to use.
    deepest = _PAST_FLOATS if arithmetic.is_float else _DEEPEST
    room = log(step) - log(blur)
    depth = np.clip(np.floor(room - 0.55 * arithmetic.digits), 0, deepest)
    if (narrow := distinct & ~(depth >= 4)).any():  # too much so for nodes, so only bounded
        value, value_error = term(rows[near][narrow], Ball(origin + step, blur).rows(narrow))
        np.add.at(
            total.error, rows[near][narrow], 16 * abs(step[narrow]) * (abs(value) + value_error)
        )
    scale = np.where(origin == 0, 0, log(origin))
    first = _up_to(_FIRST_DEPTH + np.ceil(np.maximum(log(step) - scale, 0)), depth)
    zero, every = np.zeros(len(near)), np.ones(len(near), bool)
    inward = _Panels(rows[near], origin, error, step, zero - 1, zero, first, every, depth)
    outward = inward._replace(way=zero + 1, stop=zero + 4, depth=zero + deepest)
    inward = inward.take(distinct & (depth >= 4))
    groups, start, stop = [outward.take(~finite[far])], 0, 4
    while len(inward.row):
        is_last = inward.stop < 1.5 * stop
        edges = {"start": 0 * inward.stop + start, "stop": np.where(is_last, inward.stop, stop)}
        groups.append(inward._replace(**edges, is_last=is_last))
        inward, start, stop = inward.take(~is_last), stop, 2 * stop + 4
    return _joined(*groups)


def _refined(term: Integrand, panels: _Panels, total: Ball, mass: Any) -> _Panels:
    """Adds the panels that are good enough to `total`, and returns what replaces the others."""
    arithmetic, row = term.arithmetic, panels.row
    nodes, weights, last_terms = _rule(arithmetic)
    half = arithmetic.numbers((panels.stop - panels.start) / 2)
    s = arithmetic.numbers(panels.start)[:, None] + half[:, None] * (1 + nodes)
    offset = panels.step[:, None] * arithmetic.each("exp", panels.way[:, None] * s)
    x = panels.origin[:, None] + offset
    x_error = panels.origin_error[:, None] + arithmetic.epsilon * abs(x)
    found = term(np.repeat(row, len(nodes)), Ball(x.ravel(), x_error.ravel()))
    if isinstance(arithmetic, Extended):
        _mend(term, panels, offset, found)
    height, height_error = (part.reshape(x.shape) * abs(offset) for part in found)

    value, size = half * (height @ weights), half * (abs(height) @ weights)
    noise = half * (height_error @ weights) + 8 * arithmetic.epsilon * size
    error = half * abs(height @ last_terms).sum(axis=1)
    whole, floor = mass.copy(), total.error.copy()
    np.add.at(whole, row, size)
    np.add.at(floor, row, noise)
    allowed = (arithmetic.goal * whole / 8 + floor / 256)[row]
    is_lost = ~arithmetic.finite(allowed)
    width = panels.stop - panels.start
    split = (error > allowed) & (error > 8 * noise) & (width > _NARROWEST * (1 + panels.stop))
    split &= ~is_lost

    ends = np.flatnonzero(panels.is_last & ~split & ~is_lost)
    at_depth = panels.stop[ends] >= panels.depth[ends]
    rest, fall, is_growing = _beyond(
        arithmetic, s[ends], height[ends], height_error[ends], at_depth
    )
    is_endless = panels.stop[ends] > _PAST_FLOATS
    is_lasting = (panels.stop[ends] >= _DEEPEST) & ~(rest.error <= 1e3 * allowed[ends])
    if (is_growing & (is_endless | at_depth & (arithmetic.digits >= 50)) | is_lasting).any():
        raise NoValueError(f"the integral of {term.expression} diverges")
    is_noise = ~(height_error[ends, -1] <= abs(height[ends, -1]))
    stops = (rest.error <= allowed[ends]) | at_depth | is_noise
    value[ends[stops]] += rest.value[stops]
    error[ends[stops]] += rest.error[stops]
    np.add.at(total.value, row[~split], value[~split])
    np.add.at(total.error, row[~split], (error + noise)[~split])
    np.add.at(mass, row[~split], size[~split])

    halved, further = panels.take(split), panels.take(ends[~stops])
    middle = (halved.start + halved.stop) / 2
    # No deeper than it takes, since an integrand that cancels at the end gets ever noisier.
    excess = arithmetic.each("log", arithmetic.divide(rest.error, allowed[ends]))
    needed = 1.2 * arithmetic.floats(arithmetic.divide(excess, fall))[~stops] + 2
    reach = np.where((needed > 2) & (needed < further.stop), needed, further.stop)
    stop = _up_to(np.ceil(further.stop + reach), further.depth)
    return _joined(
        halved._replace(stop=middle, is_last=np.zeros_like(halved.is_last)),
        halved._replace(start=middle),
        further._replace(start=further.stop, stop=stop),
    )


def _up_to(stop: Any, depth: Any) -> Any:
    """Leaves no last panel that is too short to show how the integrand falls."""
    return np.where(1.2 * stop > depth, depth, stop)


def _mend(term: Integrand, panels: _Panels, offset: Any, found: Ball) -> None:
    """(1 - cos x)/x² cancels only near 0, so mpmath need take no more than those panels."""
    size, noise = (abs(part.reshape(offset.shape) * offset).sum(axis=1) for part in found)
    poor = np.flatnonzero((noise > 1e-12 * size) & (noise > 1e-13 * np.nanmax(size, initial=0)))
    if 0 < len(poor) <= _MOST_MENDED and not term.expression.has(*BINDERS):
        index = np.arange(offset.size).reshape(offset.shape)[poor].ravel()
        each = panels.take(index // offset.shape[1])
        origin = Ball(each.origin, each.origin_error)
        found.put(index, term.closely(each.row, origin, offset.ravel()[index]))


def _beyond(
    arithmetic: Arithmetic, s: Any, height: Any, height_error: Any, at_depth: Any
) -> tuple[Ball, Any, Any]:
    """The integral past the last panel, its rate of fall, and whether that has plainly ceased.

    It is only bounded, unless the arithmetic can go no further: then its exponential is continued.
    """
    count = s.shape[1] - 1
    a, b, c = count // 4, count // 2, count
    divide, zero = arithmetic.divide, arithmetic.numbers(0)

    def rate(heights: Any, i: int, j: int) -> Any:
        return arithmetic.each("log", divide(heights[:, i], heights[:, j])) / (s[:, j] - s[:, i])

    bound = abs(height) + height_error
    fall = rate(bound, b, c)
    last, blur = bound[:, -3:].max(axis=1), divide(height_error[:, c], abs(height[:, c]))
    # Within rounding of a step, the integrand is all error, which need not fall.
    is_error = height_error[:, c] >= abs(height[:, c])
    error = np.where(fall > 0, 2 * divide(last, fall), np.where(is_error, 64 * last, zero + np.inf))
    error = np.where(height[:, c] == 0, height_error[:, c], error)
    earlier, later = rate(height, a, b), rate(height, b, c)
    rest, span = divide(height[:, c], later), abs(later) * (s[:, c] - s[:, b])
    doubt = 4 * (divide(abs(earlier - later), abs(later)) + blur) * (1 + divide(1 + zero, span))
    continued = at_depth & (fall > 0) & (doubt < 0.5)
    ball = Ball(np.where(continued, rest, zero), np.where(continued, abs(rest) * doubt, error))
    return ball, fall, (fall * s[:, c] < 1e-3) & (blur < 1e-3)


def _rule(arithmetic: Arithmetic) -> tuple[Any, Any, Any]:
    order = 4 * max(6, round(-0.45 * math.log10(arithmetic.goal)))
    if arithmetic.is_float:
        return _in_floats(order, arithmetic.kind)
    return _clenshaw_curtis(order, arithmetic.digits + 5)


@cache
def _in_floats(order: int, kind: Any) -> tuple[Any, ...]:
    convert = np.vectorize(lambda number: kind(mpmath.nstr(number, 40)))
    return tuple(map(convert, _clenshaw_curtis(order, 40)))


@cache
def _clenshaw_curtis(order: int, digits: int) -> tuple[Any, Any, Any]:
    """Nodes on [-1, 1], weights, and what gives the last Chebyshev coefficients.

    The nodes include the ends, so that no step can hide between two panels.
    """
    with mpmath.workdps(digits):
        cosines = np.array([mpmath.cospi(mpmath.mpf(j) / order) for j in range(2 * order)])
        index = np.arange(order + 1)
        halved = np.where(index % order, 1, 0.5)
        transform = cosines[np.outer(index, index) % (2 * order)] * np.outer(halved, halved)
        transform = transform * 2 / order
        moments = np.array([mpmath.mpf(2) / (1 - j * j) for j in range(0, order + 1, 2)])
        return -cosines[: order + 1], transform[:, ::2] @ moments, transform[:, -4:]
