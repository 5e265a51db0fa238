"""Values of any expression, right to ten digits however much its terms cancel.

Each operation is lambdified and run on float64 arrays, along with a bound on its error. The few
points whose bound is too large are done again by mpmath, at whatever precision they need.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import mpmath
import numpy as np
import sympy as sp
from numpy.typing import NDArray

Array = NDArray[np.float64]
Bounded = tuple[Array, Array]  # values, and bounds on their absolute errors

TOLERANCE = 1e-11
EPSILON = np.finfo(float).eps
MOST_DIGITS = 1000
MOST_DIGITS_OF_INTEGRALS = 80  # beyond this, a divergent integral would take minutes to give up on

# Quadrature: the range of ln u, the steps tried in it, and the points taken at a time.
LOG_RANGE = (-48.0, 5.0)
STEPS = 0.5 ** np.arange(1, 9)
CHUNK = 128


@dataclass(frozen=True)
class NumericForm:
    """An expression as a vectorised function of `symbols`.

    An `integral_form` is equal to the expression and stands in for it in float64. Its integrals
    run over (0, oo), and their integrands decay like exp(-u) and have no cancelling terms.
    """

    symbols: tuple[sp.Symbol, ...]
    expression: sp.Expr
    integral_form: sp.Expr | None = None

    def __call__(self, *arguments: Array) -> Array:
        points = np.broadcast_arrays(*arguments)
        known = {s: (a, np.zeros(())) for s, a in zip(self.symbols, arguments, strict=True)}
        form = self.expression if self.integral_form is None else self.integral_form
        with np.errstate(all="ignore"):
            value, error = _bounded(form, known)
            trusted = np.isfinite(value) & (error <= TOLERANCE * abs(value))
        value, trusted = (np.array(a) for a in np.broadcast_arrays(value, trusted, *points)[:2])
        for index in map(tuple, np.argwhere(~trusted)):
            value[index] = self.precise(*(point[index] for point in points))
        return value

    def precise(self, *point: float | str, digits: int = 13) -> mpmath.mpf:
        """The value at one point, at rising precision until two results share `digits` digits."""
        function = _lambdified(self.symbols, self.expression, "mpmath")
        previous, extra = mpmath.nan, 20
        most = MOST_DIGITS_OF_INTEGRALS if self.expression.has(sp.Integral) else MOST_DIGITS
        # Too few digits can lose a small term entirely, and alike at two precisions.
        guard = 2 * max(map(_decades, point), default=0)
        while extra <= most:
            with mpmath.workdps(digits + guard + extra):
                try:
                    value = mpmath.re(function(*map(mpmath.mpf, point)))
                except ZeroDivisionError:  # a denominator that cancelled entirely
                    value = mpmath.nan
                if abs(value - previous) < abs(value) * mpmath.mpf(10) ** -digits:
                    return value
            previous, extra = value, 2 * extra
        return value if value == 0 else mpmath.nan


def _decades(value: float | str) -> int:
    """How many digits it takes to write the value beside a 1."""
    return len(value) if isinstance(value, str) else round(abs(np.log10(abs(value) or 1)))


@cache
def _lambdified(symbols: tuple[sp.Symbol, ...], expression: sp.Expr, module: str) -> Callable:
    cse = not expression.has(sp.Integral)  # it would hoist terms out of their integral
    own = {"lerchphi": _lerch} if module == "mpmath" else {}
    return sp.lambdify(symbols, expression, [own, module], cse=cse, docstring_limit=0)


def _lerch(z: mpmath.mpf, s: mpmath.mpf, a: mpmath.mpf) -> mpmath.mpf:
    """mpmath always integrates, which takes a hundred times as long as the series."""
    if abs(z) <= 0.8 and s in range(1, 10):
        return mpmath.hyper([1, *[a] * int(s)], [a + 1] * int(s), z) / mpmath.mpf(a) ** s
    return mpmath.lerchphi(z, s, a)


def _bounded(node: sp.Expr, known: dict[sp.Expr, Bounded]) -> Bounded:
    """A subexpression's value and error bound. `known` holds the symbols' and gains the rest."""
    if node in known:
        return known[node]
    if node.is_number:
        value = np.asarray(float(node))
        exact = node.is_Rational and node == sp.Rational(float(value))
        result = value, abs(value) * (0 if exact else EPSILON)
    elif isinstance(node, sp.Integral):
        result = _integral(node, {symbol: known[symbol][0] for symbol in node.free_symbols})
    else:
        operation = _sum if node.is_Add else _product if node.is_Mul else partial(_function, node)
        result = operation([_bounded(argument, known) for argument in node.args])
    known[node] = result
    return result


def _sum(terms: list[Bounded]) -> Bounded:
    total, error = terms[0]
    for term, term_error in terms[1:]:
        total = total + term
        error = error + term_error + EPSILON * abs(total)
    return total, error


def _product(factors: list[Bounded]) -> Bounded:
    product, error = factors[0]
    for factor, factor_error in factors[1:]:
        # Scaling by a power of two is exact, which keeps 2p - 1 trustworthy near p = 1/2.
        rounded = abs(np.frexp(product)[0]) != 0.5
        error = error * (abs(factor) + factor_error) + factor_error * abs(product)
        product = product * factor
        error = error + EPSILON * abs(product) * rounded
    return product, error


@cache
def _operation(head: Callable, arity: int) -> Callable:
    slots = sp.symbols(f"a:{arity}")
    return _lambdified(slots, head(*slots), "scipy")


def _function(node: sp.Expr, arguments: list[Bounded]) -> Bounded:
    """A power or special function; each argument's error is passed through it."""
    function = _operation(node.func, len(arguments))
    values = [value for value, _ in arguments]
    try:
        result = np.real(function(*values))
    except NameError:  # SciPy lacks this function, so mpmath takes every point
        return np.asarray(np.nan), np.asarray(np.nan)
    error = 4 * EPSILON * abs(result)
    for i, (value, shift) in enumerate(arguments):
        if shift.any():
            error = error + abs(function(*values[:i], value + shift, *values[i + 1 :]) - result)
    return result, error


def _integral(node: sp.Integral, values: dict[sp.Symbol, Array]) -> Bounded:
    """The trapezoid rule in ln u, which converges geometrically however many scales there are."""
    symbols = tuple(sorted(values, key=str))
    (u,) = node.variables
    integrand = _lambdified((u, *symbols), u * node.function, "scipy")
    arrays = np.broadcast_arrays(*(values[symbol] for symbol in symbols))
    points = np.reshape(arrays, (len(symbols), -1, 1))

    def total(logs: Array, rows: NDArray[np.intp]) -> Array:
        chunks = np.array_split(rows, rows.size // CHUNK + 1)
        return np.concatenate([integrand(np.exp(logs), *points[:, c]).sum(axis=1) for c in chunks])

    rows = np.arange(points.shape[1])
    cut_off = abs(total(np.array(LOG_RANGE), rows))
    value = STEPS[0] * total(np.arange(*LOG_RANGE, STEPS[0]), rows)
    change = np.zeros_like(value)
    for step in STEPS:
        midpoints = step * total(np.arange(*LOG_RANGE, step) + step / 2, rows)
        change[rows] = (midpoints - value[rows]) / 2
        value[rows] += change[rows]
        rows = rows[abs(change[rows]) > TOLERANCE / 100 * abs(value[rows])]
    error = abs(change) + cut_off + 16 * EPSILON * abs(value)
    error[value == 0] = np.inf  # the integrand underflowed at every node
    return value.reshape(arrays[0].shape), error.reshape(arrays[0].shape)
