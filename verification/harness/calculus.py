"""Integrals, sums and products that a formula leaves undone.

mpmath alone steps over a peak far from the origin, and returns a number even where it has not
converged. A wrong prediction is a wrong verdict, so these look for the peaks first, and raise
where they cannot vouch for their digits.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import mpmath
import sympy as sp
from sympy.printing.pycode import MpmathPrinter

Function = Callable[[Any], Any]

_TOLERANCE = 1e-12
_MOST_HALVINGS = 150
_MOST_PEAKS = 4
_MOST_TERMS = 2**17


def lambdified(symbols: Sequence[sp.Symbol], expression: sp.Basic) -> Callable[..., Any]:
    """The expression as a function of mpmath's numbers."""
    expression = expression.replace(
        lambda node: isinstance(node, sp.Derivative | sp.Limit), lambda node: node.doit()
    )
    printer = _Printer({"fully_qualified_modules": False, "allow_unknown_functions": True})
    own = {"_integral": _integral, "_sum": _sum, "_product": _product}
    return sp.lambdify(symbols, expression, [own, "mpmath"], printer=printer, dummify=True)


class _Printer(MpmathPrinter):
    def _over_limits(self, node: sp.Expr) -> str:
        name, node = type(node).__name__.lower(), node.as_dummy()
        code = self._print(node.function)
        for variable, low, high in (map(self._print, limit) for limit in node.limits):
            code = f"_{name}(lambda {variable}: {code}, {low}, {high})"
        return code

    _print_Integral = _print_Sum = _print_Product = _over_limits


def _integral(function: Function, low: Any, high: Any) -> Any:
    if high < low:
        return -_integral(function, high, low)
    ends = [mpmath.mpf(low), *_peaks(function, low, high), mpmath.mpf(high)]
    # mpmath's estimate of its error is right only for a result near 1.
    scale = mpmath.quad(lambda x: abs(function(x)), ends, maxdegree=2) or 1

    def piece(start: Any, stop: Any, depth: int = 0) -> tuple[Any, ...]:
        found = mpmath.quad(lambda x: function(x) / scale, (start, stop), error=True, maxdegree=6)
        return found[1], start, stop, depth, found[0]

    pieces = [piece(*pair) for pair in pairwise(ends)]
    for _ in range(_MOST_HALVINGS):
        pieces.sort()
        if pieces[-1][0] <= _TOLERANCE * sum(abs(value) for *_, value in pieces):
            return scale * sum(value for *_, value in pieces)
        error, start, stop, depth, _ = pieces.pop()
        if depth >= 8 and error > 1e-3:  # no kink or jump is this stubborn
            break
        middle = _middle(start, stop)
        pieces += [piece(start, middle, depth + 1), piece(middle, stop, depth + 1)]
    raise ArithmeticError("quadrature does not converge; do the integral first, as with .doit()")


def _middle(start: Any, stop: Any) -> Any:
    if mpmath.isinf(start):
        return mpmath.mpf(0) if mpmath.isinf(stop) else stop - abs(stop) - 1
    return start + abs(start) + 1 if mpmath.isinf(stop) else (start + stop) / 2


def _peaks(function: Function, low: Any, high: Any) -> list[Any]:
    """The highest ones. mpmath never underflows, so even a far tail shows the way to its peak."""

    def height(x: Any) -> Any:
        try:
            return abs(function(x))
        except (ArithmeticError, ValueError):
            return 0

    # Not whole numbers, at which an integrand often has a pole or a zero.
    ladder = sorted(sign * 3.3 ** mpmath.mpf(j + 0.5) for j in range(-20, 20) for sign in (-1, 1))
    if mpmath.isfinite(high - low):
        ladder = [low + (high - low) * mpmath.mpf(j + 0.5) / 32 for j in range(32)]
    scan = [(x, height(x)) for x in ladder if low < x < high]
    brackets = [
        (top, left, right)
        for (left, before), (_, top), (right, after) in zip(scan, scan[1:], scan[2:], strict=False)
        if before < top >= after
    ]
    peaks = []
    for _, left, right in sorted(brackets)[-_MOST_PEAKS:]:
        for _ in range(60):
            first, second = left + 0.49 * (right - left), left + 0.51 * (right - left)
            left, right = (first, right) if height(first) < height(second) else (left, second)
        peaks.append(left)
    return sorted(peaks)


def _sum(term: Function, low: Any, high: Any) -> Any:
    if mpmath.isinf(low):
        split = min(high, 0)
        return _sum(lambda j: term(-j), -split, -low) + _sum(term, split + 1, high)
    if mpmath.isfinite(high):
        return mpmath.fsum(map(term, _indices(low, high)))
    # Term by term until well past the largest, and only then by extrapolation.
    rungs = [2**power for power in range(_MOST_TERMS.bit_length())]
    last = low + 4 * max(rungs, key=lambda rung: abs(term(mpmath.mpf(low + rung))))
    head = _sum(term, low, last)
    scale = abs(head) or 1
    rest = mpmath.nsum(lambda j: term(j) / scale, (last + 1, high), tol=1e-20, strict=True)
    return head + scale * rest


def _product(factor: Function, low: Any, high: Any) -> Any:
    return mpmath.fprod(map(factor, _indices(low, high)))


def _indices(low: Any, high: Any) -> list[Any]:
    if high - low > _MOST_TERMS:
        raise ArithmeticError(f"more than {_MOST_TERMS:,} terms count")
    return [mpmath.mpf(j) for j in range(int(mpmath.ceil(low)), int(mpmath.floor(high)) + 1)]
