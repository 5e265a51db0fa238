"""Names for what the data determine of parameters that they cannot tell apart."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from twostate.theory.flatness import ZERO, Flatness, Row, Span, direction
from twostate.theory.schemes import Scheme

_READABLE = 3
"""The most states in a level whose dwells' coefficients are short enough to print."""
_DENOMINATOR = 12
"""The largest in a fraction that a user would have typed."""
_RATE_CONSTANT = re.compile(r"k(?!_?B?_?T$)")


class Tangle(NamedTuple):
    """Parameters that can move together without changing the data."""

    symbols: list[sp.Symbol]
    determined: int
    """The number of their combinations that the data fix."""
    named: dict[str, sp.Expr]
    """As many of those as have a short form, by their text."""
    to_fix: list[sp.Symbol]
    """One choice of parameters to hold, after which the rest are determined."""


def tangles(flat: Flatness) -> list[Tangle]:
    rows, groups = flat.seen.rows, list[set[int]]()
    for loose in flat.pinned:
        moving = {loose, *(i for i, row in rows.items() if abs(row[loose]) > ZERO)}
        apart = [group for group in groups if not group & moving]
        groups = [*apart, moving.union(*(group for group in groups if group & moving))]
    return [_tangle(flat, group) for group in sorted(map(sorted, groups))]


def _tangle(flat: Flatness, group: Sequence[int]) -> Tangle:
    symbols, rows = (
        [flat.free[i] for i in group],
        [r for i, r in flat.seen.rows.items() if i in group],
    )
    found, named = Span(), dict[str, sp.Expr]()
    for candidate in _candidates(flat, rows):
        if len(named) == len(rows):
            break
        own = _stripped(candidate, flat)
        is_shared = all(len({point[s] for point in flat.points}) == 1 for s in own.free_symbols)
        if is_shared and flat.determines(own):
            gradient = flat.gradient(own)[1]
            inside = [x if i in group else 0 for i, x in enumerate(direction(gradient))]
            if found.add(inside):
                named[Wording(flat.scheme).doprint(own)] = own
    return Tangle(symbols, len(rows), named, _to_fix(flat, group))


def _to_fix(flat: Flatness, group: Sequence[int]) -> list[sp.Symbol]:
    """Users know a condition sooner than a rate constant, and write it later, as in kon * c."""

    def is_rate(i: int) -> bool:
        symbol = flat.free[i]
        return symbol in flat.scheme.rates.values() or bool(_RATE_CONSTANT.match(symbol.name))

    known, places = Span(), range(len(flat.free))
    known.rows = dict(flat.seen.rows)
    order = sorted(group, key=lambda i: (is_rate(i), -i))
    held = [i for i in order if known.add([int(i == j) for j in places])]
    return [flat.free[i] for i in sorted(held)]


def _candidates(flat: Flatness, rows: Sequence[Row]) -> Iterator[sp.Expr]:
    """The user's own expressions come first."""
    parts = (part for law in flat.scheme.rates.values() for part in sp.preorder_traversal(law))
    yield from sorted(dict.fromkeys(parts), key=sp.count_ops)
    for row in rows:
        if powers := _ratios(row):
            yield sp.Mul(*(symbol**power for symbol, power in zip(flat.free, powers, strict=True)))
        if factors := _ratios([x / size for x, size in zip(row, flat.sizes, strict=True)]):
            yield sp.Add(*(f * symbol for symbol, f in zip(flat.free, factors, strict=True)))
    yield from sorted(_of_dwells(flat.scheme), key=sp.count_ops)


def _ratios(row: Row) -> list[sp.Rational] | None:
    """Of the entries to the first that is not 0, if they are simple fractions."""
    first = next(x for x in direction(row) if abs(x) > ZERO)
    exact = [x / first for x in direction(row)]
    near = [Fraction(float(x)).limit_denominator(_DENOMINATOR) for x in exact]
    if all(abs(x * f.denominator - f.numerator) < ZERO for x, f in zip(exact, near, strict=True)):
        return [sp.Rational(f) for f in near]
    return None


def _of_dwells(scheme: Scheme) -> Iterator[sp.Expr]:
    """What the dwells can show: the total rate from a state to a level, and the coefficients of
    the polynomial whose roots are a level's decay rates."""
    laws = scheme.rates
    stand_ins = {jump: sp.Dummy() for jump in laws}  # so that no law is multiplied out
    back = {stand_ins[jump]: law for jump, law in laws.items()}

    def rate(state: str, targets: Sequence[str]) -> sp.Expr:
        return sp.Add(*(stand_ins.get((state, target), 0) for target in targets))

    for level in scheme.levels.values():
        for state in level:
            for targets in (scheme.states, *scheme.levels.values()):
                yield rate(state, targets).xreplace(back)
        for size in range(1, (len(level) if len(level) <= _READABLE else 1) + 1):
            minors = (
                sp.Matrix(
                    [
                        [rate(a, scheme.states) if a == b else -rate(a, [b]) for b in some]
                        for a in some
                    ]
                ).det("laplace")
                for some in combinations(level, size)
            )
            yield sp.expand(sp.Add(*minors)).xreplace(back)


def _stripped(expression: sp.Expr, flat: Flatness) -> sp.Expr:
    """Without the terms or factors that are determined by themselves."""
    if not (expression.is_Add or expression.is_Mul):
        return expression
    sets = range(len(flat.points))
    kept = [part for part in expression.args if not all(flat.determines(part, i) for i in sets)]
    return _stripped(kept[0], flat) if len(kept) == 1 else expression.func(*kept)


class Wording(StrPrinter):
    """Writes a combination as its user would: with the names in the scheme's order."""

    def __init__(self, scheme: Scheme) -> None:
        super().__init__({"order": "none"})
        self._names = scheme.parameters

    def _ordered(self, parts: Sequence[sp.Expr]) -> list[sp.Expr]:
        def place(part: sp.Expr) -> tuple[bool, list[int]]:
            return part.is_Function, sorted(self._names.index(s.name) for s in part.free_symbols)

        return sorted(parts, key=place)

    def _print_Add(self, expr: sp.Expr, order: None = None) -> str:
        return super()._print_Add(sp.Add(*self._ordered(expr.args), evaluate=False))

    def _print_Mul(self, expr: sp.Expr) -> str:
        factor, rest = expr.as_coeff_Mul()
        if not (factor.is_Rational and factor.q <= _DENOMINATOR):  # a constant, such as kT
            times, over = (f"{float(abs(x)):.6g}" for x in (factor, 1 / factor))
            text = self.parenthesize(rest, PRECEDENCE["Mul"], strict=True)
            sign = "-" if factor < 0 else ""
            return sign + min(f"{text}/{over}", f"{times}*{text}", key=len)
        parts = [factor] * (factor != 1) + self._ordered(sp.Mul.make_args(rest))
        return super()._print_Mul(sp.Mul(*parts, evaluate=False))
