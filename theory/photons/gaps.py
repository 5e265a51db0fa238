"""Averages over the exponential gap between two photons.

What is averaged is z^s times a rational function of x, with z = kt and x = exp(-z). SymPy's
`integrate` leaves these undone, so they go through partial fractions and the integrals of `table`.
"""

from collections.abc import Iterator
from functools import cache

import sympy as sp
from sympy.codegen.cfunctions import expm1

from twostate.theory.formula import Step
from twostate.theory.photons import table
from twostate.theory.symbols import k, n, p1, x, z

_a = n / k


def gap_integrand(quantity: sp.Expr) -> sp.Expr:
    """The function of z whose integral over (0, oo) is the quantity's average."""
    return _a * quantity.subs(x, sp.exp(-z)) * sp.exp(-_a * z)


@cache
def _partial_fractions(quantity: sp.Expr) -> tuple[int, tuple[sp.Expr, ...]]:
    """The power s of zx that the quantity has as a factor, and the terms of the rest."""
    s = sp.degree(sp.numer(sp.together(quantity)), z)
    return s, sp.Add.make_args(sp.apart(sp.cancel(quantity / (z * x) ** s), x))


def gap_average(quantity: sp.Expr) -> sp.Expr:
    """The average in closed form."""
    s, terms = _partial_fractions(quantity)
    return _a * sp.factor_terms(sp.Add(*(_integral(term, s, _a + s) for term in terms)))


def _pole(term: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """c and w, if the term is c / (1 - wx)."""
    numerator, denominator = sp.fraction(sp.cancel(term))
    if not denominator.has(x):
        return None
    slope, intercept = sp.Poly(denominator, x).all_coeffs()
    return sp.factor(numerator / intercept), sp.factor(-slope / intercept)


def _integral(term: sp.Expr, s: int, b: sp.Expr) -> sp.Expr:
    """Of z^s x^b times a term c x^j or c / (1 - wx)."""
    if pole := _pole(term):
        return pole[0] * table.pole(s, b, pole[1])
    return sum(sp.factor(c) * table.power(s, b + j) for (j,), c in sp.Poly(term, x).terms())


def gap_steps(quantity: sp.Expr) -> Iterator[Step]:
    """How `gap_average` goes: the partial fractions, and the rule for each kind of term."""
    s, terms = _partial_fractions(quantity)
    poles = list(map(_pole, terms))
    shown = (
        pole[0] / (1 - pole[1] * x) if pole else sp.factor(term)
        for term, pole in zip(terms, poles, strict=True)
    )
    yield Step(
        f"{'Set aside zˢxˢ, and take' if s else 'Take'} partial fractions in x. In the average "
        f"over the gaps, each term is multiplied by (n/k) zˢ exp(−bz), with s = {s} and "
        f"b = n/k{f' + {s}' * bool(s)}.",
        sp.Eq(quantity / (z * x) ** s, sp.Add(*shown), evaluate=False),
    )
    special = {1: "zeta", -1: "alternating-zeta" if s else "digamma"}
    used = {special.get(pole[1], "lerch") if pole else "power" for pole in poles}
    yield from (rule for name, rule in table.RULES.items() if name in used)


def with_integrals_done(expression: sp.Expr) -> sp.Expr:
    """Replaces each integral over z, of the kind that `gap_integrand` gives, by its closed form."""

    def done(integrand: sp.Expr, _limits: sp.Tuple) -> sp.Expr:
        quantity = sp.powsimp(integrand * sp.exp(_a * z) / _a)
        return gap_average(quantity.replace(sp.exp, lambda power: x ** sp.cancel(-power / z)))

    return expression.replace(sp.Integral, done)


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
