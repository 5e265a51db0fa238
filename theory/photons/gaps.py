"""Averages over the exponential gap between two photons.

What is averaged is z^s times a rational function of x, with z = kt and x = exp(-z). SymPy's
`integrate` leaves these undone, so they go through partial fractions and two table integrals.
"""

import sympy as sp
from sympy.codegen.cfunctions import expm1

from twostate.theory.symbols import k, n, p1, x, z

_a = n / k


def gap_integrand(quantity: sp.Expr) -> sp.Expr:
    """The function of z whose integral over (0, oo) is the quantity's average."""
    return _a * quantity.subs(x, sp.exp(-z)) * sp.exp(-_a * z)


def gap_average(quantity: sp.Expr) -> sp.Expr:
    """The average in closed form: rational terms, Lerch's transcendent and Hurwitz's zeta."""
    s = sp.degree(sp.numer(sp.together(quantity)), z)
    fractions = sp.apart(sp.cancel(quantity / (z * x) ** s), x)
    terms = [_table_integral(term, s, _a + s) for term in sp.Add.make_args(fractions)]
    return _a * sp.factorial(s) * sp.Add(*terms)


def _table_integral(term: sp.Expr, s: int, b: sp.Expr) -> sp.Expr:
    """The integral of z^s x^b term / s!, for a term c x^j or c / (1 - wx)."""
    numerator, denominator = sp.fraction(sp.cancel(term))
    if not denominator.has(x):
        monomials = sp.Poly(numerator, x).terms()
        return sum(sp.factor(c / denominator) / (b + j) ** (s + 1) for (j,), c in monomials)
    slope, intercept = sp.Poly(denominator, x).all_coeffs()
    w = sp.factor(-slope / intercept)
    special = sp.zeta(s + 1, b) if w == 1 else sp.lerchphi(w, s + 1, b)
    return sp.factor(numerator / intercept) * special


def with_integrals_done(expression: sp.Expr) -> sp.Expr:
    """Replaces each integral over z, of the kind that `gap_integrand` gives, by its closed form."""

    def done(integrand: sp.Expr, _limits: sp.Tuple) -> sp.Expr:
        quantity = sp.powsimp(integrand * sp.exp(_a * z) / _a)
        return gap_average(quantity.replace(sp.exp, lambda power: x ** sp.cancel(-power / z)))

    return expression.replace(sp.Integral, done)


def without_alternating_lerch(expression: sp.Expr) -> sp.Expr:
    """Splits each series Φ(-1, s, b) into its even and odd terms (SymPy's own rule gives nan)."""

    def split(w: sp.Expr, s: sp.Expr, b: sp.Expr) -> sp.Expr:
        if w != -1:
            return sp.lerchphi(w, s, b)
        if s == 1:
            return (sp.polygamma(0, b / 2 + sp.S.Half) - sp.polygamma(0, b / 2)) / 2
        return 2 ** (1 - s) * sp.zeta(s, b / 2) - sp.zeta(s, b)

    return expression.replace(sp.lerchphi, split)


def slow_gap_average(quantity: sp.Expr) -> sp.Expr:
    """The average for k << n. Gaps are short, so the lowest power of z decides (Watson's lemma)."""
    coefficient, power = sp.factor(quantity).subs(x, sp.exp(-z)).leadterm(z)
    return sp.factor(coefficient) * sp.factorial(power) / _a**power


def stable_gap_integral(quantity: sp.Expr) -> sp.Expr:
    """The average as an integral over u = nt whose terms do not cancel, for quadrature."""
    u, y = sp.Dummy("u", positive=True), sp.Dummy("y", positive=True)
    constant, varying = sp.factor(quantity).as_independent(x, z, as_Add=False)
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(varying))
    positive = sp.Mul(*(_in_complements(base, y) ** power for base, power in factors))
    gap = u / _a
    integrand = positive.subs({x: sp.exp(-gap), y: -expm1(-gap), z: gap}) * sp.exp(-u)
    return constant * sp.Integral(integrand, (u, 0, sp.oo))


def _in_complements(polynomial: sp.Expr, y: sp.Symbol) -> sp.Expr:
    """A polynomial in x and p1 as a sum of products of x, y = 1 - x, p1 and 1 - p1."""
    p2 = sp.Dummy("p2", positive=True)
    for variable, complement in ((x, y), (p1, p2)):
        powers = sp.Poly(polynomial, variable)
        polynomial = sum(
            c * variable**j * (variable + complement) ** (powers.degree() - j)
            for (j,), c in powers.terms()
        )
    return sp.expand(polynomial).subs(p2, 1 - p1)
