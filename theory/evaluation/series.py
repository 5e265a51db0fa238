"""Sums and products, of any length."""

import math
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import log1p

from twostate.theory.evaluation import operations
from twostate.theory.evaluation.arithmetic import Ball
from twostate.theory.evaluation.integrals import between, mirrored
from twostate.theory.evaluation.landmarks import landmarks
from twostate.theory.evaluation.parts import phases
from twostate.theory.evaluation.scaled import scaled
from twostate.theory.evaluation.scope import Scope
from twostate.theory.evaluation.tails import (
    dies_away,
    diverges,
    edge,
    edge_at,
    tapered,
    turning_length,
)
from twostate.theory.evaluation.term import BINDERS, CHUNK, Integrand, batches, opened

_LARGEST_INDEX = 2.0**53
_MOST_FACTORS = 2**14  # a longer product is the exponential of a sum
_FEW = 256  # terms, which are not worth a search
_BLOCKS = 7  # of doubling length, within which a quick series has converged


def total(scope: Scope, node: sp.Sum) -> Ball:
    """Over the whole numbers between the limits, of which there may be none."""
    term, low, high, known = _opened(scope, node)
    result = scope.arithmetic.unknown(len(low))
    short = known & (high - low < scope.arithmetic.most_terms)
    if len(rows := np.flatnonzero(short)):
        result.put(rows, _direct(term.rows(rows), low[rows], high[rows]))
    for rows in batches(np.flatnonzero(known & ~short)):
        result.put(rows, _long(term.rows(rows), low[rows], high[rows]))
    return result


def product(scope: Scope, node: sp.Product) -> Ball:
    term, low, high, known = _opened(scope, node)
    arithmetic = scope.arithmetic
    if not (known & (high - low < _MOST_FACTORS)).all():
        return scope(_as_sum(node))
    result = arithmetic.exact(1).spread(len(low))
    for row in np.flatnonzero(low <= high):
        index = np.arange(low[row], high[row] + 1)
        factors = term(np.full(len(index), row), arithmetic.exact(index))
        while (count := len(factors.value)) > 1:
            pairs = (Ball(*(part[i : count - 1 + i : 2] for part in factors)) for i in (0, 1))
            joined = zip(arithmetic.multiply(*pairs), factors, strict=True)
            factors = Ball(*(np.append(new, old[count - count % 2 :]) for new, old in joined))
        result.put([row], factors)
    return result


@lru_cache(maxsize=2**8)
def _as_sum(node: sp.Product) -> sp.Expr:
    factor = node.function
    log = log1p(factor - 1) if 1 in sp.Add.make_args(factor) else sp.log(factor, evaluate=False)
    return sp.exp(sp.Sum(log, *node.limits), evaluate=False)


def _opened(scope: Scope, node: sp.Expr) -> tuple[Integrand, Any, Any, Any]:
    """The term, the first and last indices as floats, and the rows in which those are certain."""
    term, low, high = opened(scope, node)
    ends, known = [], True
    for limit in (low.negated(), high):
        whole = operations.floor(scope.arithmetic, limit)
        end = scope.arithmetic.floats(whole.value)
        known &= (whole.error == 0) | (
            (end >= _LARGEST_INDEX) & (limit.error <= 1e-14 * abs(limit.value))
        )
        ends.append(end)
    return term, -ends[0], ends[1], known


def _direct(term: Integrand, low: Any, high: Any) -> Ball:
    return _added(term, low, high)[0]


def _added(term: Integrand, low: Any, high: Any) -> tuple[Ball, Any]:
    """Term by term: each row's sum, and the sum of its absolute values."""
    arithmetic = term.arithmetic
    low, high = np.atleast_1d(low, high)
    counts = np.maximum(high - low + 1, 0).astype(int)
    if len(low) > 1 and term.is_shared and np.ptp(low) == 0 and counts.max() > 1:
        value, error = _terms(term, np.zeros(counts.max(), int), low[0] + np.arange(counts.max()))
        value, error, mass = (np.append(arithmetic.numbers(0), np.cumsum(part))[counts]
                              for part in (value, error, abs(value)))  # fmt: skip
        return Ball(value, error + arithmetic.epsilon * mass * np.sqrt(counts)), mass
    result, ends = arithmetic.exact(0).spread(len(low)), np.cumsum(counts)
    mass = result.value.copy()
    for start in range(0, ends[-1], 32 * CHUNK):
        flat = np.arange(start, min(start + 32 * CHUNK, ends[-1]))
        rows = np.searchsorted(ends, flat, side="right")
        value, error = _terms(term, rows, low[rows] + (flat - (ends - counts)[rows]))
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        for target, part in zip((*result, mass), (value, error, abs(value)), strict=True):
            target[rows[firsts]] += np.add.reduceat(part, firsts)
    # NumPy adds floats in pairs, and anything else in turn.
    steps = np.log2(counts + 1) if arithmetic.is_float else counts
    return Ball(result.value, result.error + arithmetic.epsilon * mass * steps), mass


def _terms(term: Integrand, rows: Any, index: Any) -> Ball:
    """mpmath is slow, so it skips the terms that float64 shows to be too small to count."""
    arithmetic = term.arithmetic
    if arithmetic.is_float and abs(index).max() >= _LARGEST_INDEX:
        return arithmetic.unknown(len(rows))
    if arithmetic.is_float or len(rows) < _FEW or term.expression.has(*BINDERS):
        return term(rows, arithmetic.exact(index))
    rough = term.in_floats()
    found = scaled(rough.at(rows, rough.arithmetic.exact(index)), term.expression)
    size, ceiling = (np.broadcast_to(part, len(rows)) for part in (found.size, found.ceiling))
    top = np.full(rows.max() + 1, -np.inf)
    np.maximum.at(top, rows, np.where(ceiling - size < 1, size, -np.inf))
    cut = top - math.log(10) * (arithmetic.digits + 3)
    counts = ~(ceiling < cut[rows])
    result = Ball(arithmetic.numbers(0), arithmetic.each("exp", cut)[rows]).spread(len(rows))
    result.put(counts, term(rows[counts], arithmetic.exact(index[counts])))
    return result


def _long(term: Integrand, low: Any, high: Any) -> Ball:
    arithmetic = term.arithmetic
    if (endless := low == -np.inf).any():
        split = np.where(endless, np.minimum(high, 0), low - 1)
        result = arithmetic.exact(0).spread(len(low))
        rows = np.flatnonzero(endless)
        result.put(rows, _long(mirrored(term.rows(rows)), -split[rows], -low[rows]))
        return arithmetic.add(result, _long(term, split + 1, high))
    rows, places = landmarks(term, low, high, whole=True)
    places, reach = np.round(arithmetic.floats(places.value)), low.copy()
    np.maximum.at(reach, rows, places)
    if (endless := np.isinf(high) & diverges(term, 1, whole=True)).any():
        term.fail(f"the sum of {term.expression} diverges")
    reach[endless] = np.nan
    result = _quick(term, low, high, reach)
    for row in np.flatnonzero(~arithmetic.finite(result.error) & ~np.isnan(reach)):
        marks = sorted({low[row], *places[rows == row], high[row]})
        result.put([row], _slow(term.rows([row]), marks))
    return result


def _quick(term: Integrand, low: Any, high: Any, reach: Any) -> Ball:
    """Term by term past the last landmark, and on until a block of them adds nothing."""
    arithmetic = term.arithmetic
    result = arithmetic.unknown(len(low))
    rows = np.flatnonzero(reach - low < 2**17)
    if not len(rows):
        return result
    length = np.maximum(np.ceil((reach - low) / 8), 16)[rows]
    last = np.minimum(reach[rows] + length, high[rows])
    so_far, mass = _added(term.rows(rows), low[rows], last)
    previous = mass
    for blocks_left in reversed(range(_BLOCKS)):
        # More terms are cheap, so a series that cancels gets all the digits that there are.
        goal = arithmetic.epsilon if blocks_left else arithmetic.goal / 100
        arithmetic.is_truncated |= not blocks_left
        first, last = last + 1, np.minimum(last + length, high[rows])
        block, size = _added(term.rows(rows), first, last)
        so_far, length = arithmetic.add(so_far, block), 2 * length
        negligible = (size <= goal * mass) & (size <= previous / 4)
        # A term such as Mod(j, 1000) == 0 can be 0 for a long time.
        done = negligible & ((size != 0) | (not phases(term.expression, term.variable)))
        result.put(rows[done], Ball(so_far.value[done], (so_far.error + size)[done]))
        going = ~done & arithmetic.finite(so_far.error)
        if not going.any():
            break
        so_far = Ball(so_far.value[going], so_far.error[going])
        rows, last, length, mass, previous = (a[going] for a in (rows, last, length, mass, size))
    return result


def _slow(term: Integrand, marks: list[float]) -> Ball:
    """One row, whose landmarks and limits are `marks`."""
    arithmetic, low, high = term.arithmetic, marks[0], marks[-1]
    reach = marks[-2] if len(marks) > 1 else low
    if abs(reach) >= _LARGEST_INDEX:
        return term.fail(f"the terms {term.expression} change too far out to be added up")
    period = turning_length(term, low)
    halves = term(np.zeros(2, int), arithmetic.exact(reach + np.array([1.5, 2.5])))
    if not period and arithmetic.finite(arithmetic.real(halves).value).all():
        pieces = [_direct(term, mark, mark) for mark in marks if mark < _LARGEST_INDEX]
        term = term.beside(max(abs(piece.value) for piece in pieces))
        return reduce(arithmetic.add, pieces + [_smooth(term, *gap) for gap in pairwise(marks)])
    if high < np.inf:
        if high - low < 2**27 and (arithmetic.is_float or high - low < 2**20):
            return _direct(term, low, high)
        return term.fail(f"a sum of {high - low + 1:.3g} terms that are not smooth is too long")
    length = float(math.ceil(max(period, reach - low, 32)))
    if not (settles := dies_away(term, abs(low) + length, whole=True)):
        cause = f"the terms {term.expression} do not fall: the sum diverges"
        return arithmetic.unknown() if settles is None else term.fail(cause)
    return tapered(term, low - 1, length, lambda part, a, b: _direct(part, a + 1, b))


def _smooth(term: Integrand, before: float, after: float) -> Ball:
    """The terms strictly between two landmarks.

    Faded in and out smoothly, they add up to their integral, by Poisson's summation formula. What
    the fading leaves is added term by term. Two lengths of fading must agree.
    """
    arithmetic, x = term.arithmetic, term.variable
    shortest = 2 * math.ceil(math.log(1 / arithmetic.goal))
    if after - before < 16 * shortest:
        return _direct(term, before + 1, after - 1)
    totals = []
    for length in (shortest, 2 * shortest):
        inner, pieces = [before + length, after], []
        fades = [(before, before + length, 1)]
        if after < _LARGEST_INDEX:
            fades.append((after - length, after, -1))
            inner[1] = after - length
        for start, stop, side in fades:
            place = edge_at(arithmetic, start, stop)
            first, last = start + (side > 0), stop - (side < 0)
            pieces.append(_direct(term.weighted(edge(x, -side), place), first, last))
            pieces.append(between(term.weighted(edge(x, side), place), start, stop))
        middle = between(term, inner[0], inner[1])
        totals.append(reduce(arithmetic.add, pieces, middle))
    rough, (value, error) = totals
    return Ball(value, error + abs(value - rough.value))
