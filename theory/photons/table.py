"""The table integrals that SymPy leaves undone. Every special function here comes from one of them.

The derivations call these functions, the report shows them as `RULES`, and claims check each rule
against quadrature.
"""

import sympy as sp

from twostate.theory.formula import Step
from twostate.theory.symbols import polylog, z

a, b, c, a0, b0, u, v = sp.symbols("a b c a_0 b_0 u v")
s, w = sp.Symbol("s", integer=True, nonnegative=True), sp.Symbol("w", real=True)
RECTANGLE_INTEGRAND = (a - a0) * (b - b0) / (c + a * b)


def power(s: sp.Expr, b: sp.Expr) -> sp.Expr:
    """The integral of z^s exp(-bz) over (0, oo)."""
    return sp.factorial(s) / b ** (s + 1)


def pole(s: sp.Expr, b: sp.Expr, w: sp.Expr) -> sp.Expr:
    """The same integrand over 1 - w exp(-z), whose geometric series goes term by term."""
    if w == 1:
        return sp.factorial(s) * sp.zeta(s + 1, b)
    if w != -1:
        return sp.factorial(s) * sp.lerchphi(w, s + 1, b)
    # Even terms less odd ones. SymPy's own rule for this gives nan.
    if s == 0:
        return (sp.polygamma(0, b / 2 + sp.S.Half) - sp.polygamma(0, b / 2)) / 2
    return sp.factorial(s) * (sp.zeta(s + 1, b / 2) / sp.Integer(2) ** s - sp.zeta(s + 1, b))


def even_pole(s: sp.Expr, w: sp.Expr) -> sp.Expr:
    """The integral of z^s exp(-2z) / (1 - w exp(-2z))."""
    return power(s, sp.Integer(2)) * (-sp.log(1 - w) if s == 0 else polylog(s + 1, w)) / w


def rectangle(logarithm: sp.Expr, dilogarithm: sp.Expr) -> sp.Expr:
    """RECTANGLE_INTEGRAND integrated from (0, 0) to (a, b), given ln(1 + ab/c) and Li2(-ab/c)."""
    of_one = -dilogarithm
    of_a, of_b = ((x + c / y) * logarithm - x for x, y in ((a, b), (b, a)))
    return (a * b - c * of_one) - b0 * of_a - a0 * of_b + a0 * b0 * of_one


def _rule(text: str, integrand: sp.Expr, value: sp.Expr, *limits: tuple) -> Step:
    integral = sp.Integral(integrand, *limits or [(z, 0, sp.oo)])
    return Step(text, sp.Eq(integral, value, evaluate=False))


_x, _decay = sp.exp(-z), sp.exp(-b * z)
RULES = {
    "power": _rule(
        "A power of x = exp(−z) integrates to a rational term:", z**s * _decay, power(s, b)
    ),
    "lerch": _rule(
        "A pole's geometric series, integrated term by term, is Lerch's transcendent:",
        z**s * _decay / (1 - w * _x),
        pole(s, b, w),
    ),
    "zeta": _rule(
        "The pole at x = 1 gives Hurwitz's zeta function:", z**s * _decay / (1 - _x), pole(s, b, 1)
    ),
    "alternating-zeta": _rule(
        "The pole at x = −1 gives an alternating series, whose even and odd terms are each a zeta "
        "function:",
        z**s * _decay / (1 + _x),
        pole(s, b, -1),
    ),
    "digamma": _rule(
        "With no power of z, the pole at x = −1 gives two digamma functions, half a unit apart:",
        _decay / (1 + _x),
        pole(0, b, -1),
    ),
    "polylogarithm": _rule(
        "A geometric series in x², integrated term by term, is a polylogarithm. For s = 0 it is "
        "Li₁(w) = −ln(1 − w).",
        z**s * _x**2 / (1 - w * _x**2),
        even_pole(s, w),
    ),
    "dilogarithm": _rule(
        "A geometric series in uv sums to a logarithm and a dilogarithm:",
        RECTANGLE_INTEGRAND.xreplace({a: u, b: v}),
        rectangle(sp.log(1 + a * b / c), polylog(2, -a * b / c)),
        (u, 0, a),
        (v, 0, b),
    ),
}
