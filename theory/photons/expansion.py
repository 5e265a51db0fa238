"""The triple approximation to leading order in n/k (Gopich, Eqs. 36-41).

A gap is long, so that x = 0, but for a share of order n/k. An average over two gaps is therefore
of order 1 if its integrand survives two long gaps, n/k if it survives one, and else (n/k)².
"""

from collections.abc import Callable
from functools import cache

import sympy as sp

from twostate.theory.formula import Step
from twostate.theory.photons import triples
from twostate.theory.photons.triples import RATE, SPREAD, SWAPPED, score_product
from twostate.theory.symbols import E1, E2, Delta, N, k, n, x1, x2, z1, z2

H = sp.ImmutableMatrix(4, 4, lambda i, j: sp.Symbol(f"H_{min(i, j) + 1}{max(i, j) + 1}"))
PAIR_ELEMENTS = ((RATE, RATE), (SPREAD, SPREAD), (RATE, SPREAD))


@cache
def after_long_gaps(i: int, j: int) -> sp.Expr:
    """The integrand of Eq. 35 when both gaps are long."""
    return (score_product(3, i, j) - score_product(2, i, j)).xreplace({x1: 0, x2: 0})


@cache
def after_one_long_gap(i: int, j: int) -> sp.Expr:
    """The integrand of Eq. 35 when either gap is long, as a function of the other, z1."""
    three = score_product(3, i, j)
    either = three.xreplace({x2: 0}) + three.xreplace({x1: 0, x2: x1, z2: z1})
    return either - score_product(2, i, j)


def order(i: int, j: int) -> int:
    """The lowest power of n/k in an element of H."""
    i, j = sorted((i, j))
    return 0 if after_long_gaps(i, j) != 0 else 1 if after_one_long_gap(i, j) != 0 else 2


@cache
def weight(length: int, i: int, j: int) -> sp.Expr:
    """The product of two derivatives, which all colours share: it multiplies the sum of 1/g."""
    (shared,) = {sp.expand(slopes[i] * slopes[j]) for _, slopes in triples.gradients(length)}
    return shared


def reciprocals(length: int) -> sp.Expr:
    """The sum of 1/g over all colours: F2 of Eq. 40, or F3."""
    return sp.Add(*(1 / g for g in triples.probabilities(length).values()))


def pair_elements(moment: Callable[[int], sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    """Eqs. 39a-c, given the integral of z^m x² F2 over z as a function of m."""
    elements = {}
    for i, j in PAIR_ELEMENTS:
        coefficient, m = (weight(2, i, j) / x1**2).as_coeff_exponent(z1)
        elements[H[i, j]] = N * n / k * coefficient * moment(int(m))
    return elements


def triple_element(moment: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    """Eq. 39d, given the integral of x1 x2 F3 over the unit square of x1 and x2."""
    coefficient = weight(3, SWAPPED, SWAPPED) / (x1 * x2) ** 2
    return {H[SWAPPED, SWAPPED]: N * (n / k) ** 2 * coefficient * moment}


@cache
def variances() -> tuple[sp.Expr, ...]:
    """Eq. 41: the leading variances of (E1, E2, p1, ln k), in the elements of H."""
    small = sp.Dummy("a")
    tagged = sp.Matrix(4, 4, lambda i, j: H[i, j] * small ** order(i, j))
    adjugate, determinant = tagged.to_DM().adj_det()
    change = triples.jacobian().subs(E2, E1 + Delta).to_DM().to_field().inv().to_Matrix()
    products = change * adjugate.to_Matrix() * change.T

    def lowest(polynomial: sp.Expr) -> sp.Expr:
        return sp.Poly(polynomial, small).EC()

    divisor = lowest(adjugate.domain.to_sympy(determinant))
    *others, rate = (sp.factor(lowest(products[i, i]) / divisor) for i in range(4))
    # Without H_33 in the numerator, this holds at efficiencies 0 and 1, where H_33 is infinite.
    return *others, 1 / sp.Add(*sp.expand(1 / rate).args)


def in_parameters(expression: sp.Expr) -> sp.Expr:
    """An expression in Ebar, sigma2 and Delta, in terms of E1, E2 and p1."""
    return expression.xreplace(triples.NATURAL | {Delta: E2 - E1})


@cache
def steps() -> tuple[Step, ...]:
    """From the likelihood to the orders of H."""
    acceptors = triples.sequences(3)[-1]
    definitions = (sp.Eq(name, value, evaluate=False) for name, value in triples.NATURAL.items())
    return (
        Step(
            "Only close photons are correlated, so the likelihood is nearly a product over triples "
            "(Eq. 28). Their colours depend on k and on three combinations:",
            sp.Tuple(*definitions),
        ),
        Step(
            "With x = exp(−z) and z = kt for each gap, three acceptor photons have the probability "
            "(Eq. 32)",
            triples.probabilities(3)[acceptors],
        ),
        Step(
            "The curvature H, in the mean efficiency, ln k, σ² and xA, is the information in a "
            "triple less that in a pair (Eq. 35). Each gap that must be short costs a factor n/k, "
            "so its elements have the orders",
            sp.ImmutableMatrix(4, 4, lambda i, j: (n / k) ** order(i, j)),
        ),
        Step("The derivatives of those variables in (E1, E2, p1, k) are", triples.jacobian()),
    )


def inversion(parameter: int) -> Step:
    return Step(
        "Change variables (Eq. 33), invert, and keep the leading power of n/k (Eq. 41). With "
        "Δ = E2 − E1, the variance is",
        variances()[parameter],
    )
