"""Fast transitions at weak contrast, and the crossover from slow (Gopich, Eqs. 8, 10 and 42)."""

from functools import cache
from typing import Any

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.photons import expansion, parameters, printed, slow, table
from twostate.theory.symbols import Delta, Ebar, k, n, p1, sigma2

REGIME = "Fast transitions: k ≫ n"
WEAK = "σ² = p1(1 − p1)(E2 − E1)² is far below the squares of the mean efficiency and of 1 minus it"
ASSUMPTIONS = (
    *parameters.ASSUMPTIONS,
    "No more than three consecutive photons are correlated.",
    "Only the leading power of n/k is kept, also in the exponents of Eq. 39.",
)
SYMMETRIC_STATES = {Ebar: sp.S.Half, p1: sp.S.Half}


def variance_formula(
    id: str,
    parameter: int,
    *,
    case: str,
    regime: str,
    steps: tuple[Step, ...],
    **details: Any,
) -> Formula:
    """A fast-limit variance: the shared expansion, then the steps of one case."""
    title, left = parameters.VARIANCES[parameter]
    return Formula(
        id=id,
        title=f"{title}, for fast transitions {case}",
        left=left,
        regime=f"{REGIME}; {regime}",
        assumptions=ASSUMPTIONS,
        steps=(*expansion.steps(), expansion.inversion(parameter), *steps),
        **details,
    )


def element_steps(text: str, parameter: int, elements: dict) -> tuple[Step, ...]:
    """One step for each element of H that the parameter's variance needs."""
    needed = [H for H in elements if expansion.variances()[parameter].has(H)]
    return tuple(
        Step("and" if i else text, sp.Eq(H, elements[H], evaluate=False))
        for i, H in enumerate(needed)
    )


@cache
def weak_elements() -> dict[sp.Symbol, sp.Expr]:
    """Eq. 42, in ln k. With σ² = 0 in F2 and F3, only integrals of z^m exp(-2z) remain."""
    F2, F3 = (sp.factor(expansion.reciprocals(size).xreplace({sigma2: 0})) for size in (2, 3))

    def moment(m: int) -> sp.Expr:
        return table.power(m, sp.Integer(2))

    pairs = expansion.pair_elements(lambda m: F2 * moment(m))
    return pairs | expansion.triple_element(F3 * moment(0) ** 2)


@cache
def weak_variance(parameter: int) -> sp.Expr:
    """Eq. 8, in Ebar, Delta and p1."""
    variance = expansion.variances()[parameter].xreplace(weak_elements())
    return sp.factor(variance.xreplace({sigma2: p1 * (1 - p1) * Delta**2}))


def _weak(id: str, parameter: int) -> Formula:
    text = "At weak contrast the probabilities in Eq. 39 no longer depend on the gaps (Eq. 42):"
    return variance_formula(
        id,
        parameter,
        case="at weak contrast",
        regime=WEAK,
        steps=(table.RULES["power"], *element_steps(text, parameter, weak_elements())),
        source=f"Gopich, Eq. 8{'abcd'[parameter]}",
        expression=expansion.in_parameters(weak_variance(parameter)),
        abbreviated=weak_variance(parameter),
        printed=printed.EQ8[parameter],
        limits=(_symmetric_limit(weak_variance(parameter)),),
    )


def _symmetric_limit(expression: sp.Expr) -> Asymptote:
    symmetric = expansion.in_parameters(expression.xreplace(SYMMETRIC_STATES))
    return Asymptote("symmetric", "p1 = 1/2 and E1 + E2 = 1", symmetric)


@derives("photons.fast.efficiency-1-variance")
def efficiency_1_variance(id: str) -> Formula:
    return _weak(id, 0)


@derives("photons.fast.efficiency-2-variance")
def efficiency_2_variance(id: str) -> Formula:
    return _weak(id, 1)


@derives("photons.fast.population-variance")
def population_variance(id: str) -> Formula:
    return _weak(id, 2)


@derives("photons.fast.rate-variance")
def rate_variance(id: str) -> Formula:
    return _weak(id, 3)


IN_ORDER = (efficiency_1_variance, efficiency_2_variance, population_variance, rate_variance)


@derives("photons.crossover")
def crossover(id: str) -> Formula:
    slow_side = slow.rate_variance().limit("many-transitions").expression
    fast_side = weak_variance(3)
    # One side falls as n/k and the other rises as k/n, so their ratio is (crossover n/k)².
    square = sp.factor(slow_side / fast_side * (k / n) ** 2)
    scale = p1 * (1 - p1) * Delta**2 / (2 * Ebar * (1 - Ebar))  # positive, so it leaves the root
    ratio = scale * sp.sqrt(sp.factor(square / scale**2 + 1) - 1)  # a sum stays under one root
    return Formula(
        id=id,
        title="The crossover from slow to fast transitions",
        source="Gopich, Eq. 10",
        left=r"\frac{k}{n}",
        expression=expansion.in_parameters(ratio),
        abbreviated=ratio,
        printed=printed.EQ10,
        regime="Weak contrast; more transitions than sequences (kT ≫ M)",
        assumptions=(
            *parameters.ASSUMPTIONS,
            "The crossover is where two limits meet, so it lies outside the regime of each.",
        ),
        steps=(
            Step("For slow transitions the relative variance of k (Eq. 6a) is", slow_side),
            Step(
                "For fast ones (Eq. 8d), with Δ = E2 − E1 and the mean efficiency "
                "p1 E1 + (1 − p1) E2, it is",
                fast_side,
            ),
            Step("They are equal where", sp.Eq((k / n) ** 2, square, evaluate=False)),
        ),
        limits=(_symmetric_limit(ratio),),
    )
