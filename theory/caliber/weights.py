"""The weights from the caliber, and those that mean counts can fix (Wu et al., Eq. 5)."""

from functools import cache

import sympy as sp

from twostate.theory.caliber.partition import (
    ASSUMPTIONS,
    CHARACTERISTIC,
    NORMALISED,
    WEIGHTS,
    log_derivative,
    xi,
)
from twostate.theory.catalogue import derives
from twostate.theory.formula import Formula, Step
from twostate.theory.symbols import N_aa, N_ab, N_ba, N_bb, omega_f, omega_r

MULTIPLIERS = {count: sp.Symbol(f"lambda_{count[2:]}", real=True) for count in WEIGHTS}
PATH_COUNTS = {count: sp.Symbol(f"N_{{{count[2:]},i}}", real=True) for count in WEIGHTS}


@cache
def caliber_maximum() -> tuple[sp.Expr, tuple[Step, ...]]:
    """The probability of a path that maximises Eq. 5, and the steps to it."""
    p, norm = sp.Symbol("p_i", positive=True), sp.Symbol("lambda", real=True)
    constraints = sum(MULTIPLIERS[count] * PATH_COUNTS[count] for count in WEIGHTS)
    term = -p * sp.log(p) - norm * p - p * constraints
    (best,) = sp.solve(term.diff(p), p, simplify=False, check=False)
    logs = {MULTIPLIERS[count]: -sp.log(weight) for count, weight in WEIGHTS.items()}
    return best, (
        Step("Path i adds this to the caliber of Eq. 5:", term),
        Step("The term is concave in the path's probability, and is largest at", sp.Eq(p, best)),
        Step(
            "Call exp(−λ) of each count its weight. This is Eq. 2, with Q = exp(1 + λ):",
            sp.Eq(p, sp.expand_power_exp(best).subs(logs)),
        ),
    )


def _fitted(id: str, probability: sp.Symbol, stay: str, leave: str) -> Formula:
    means = dict(zip(WEIGHTS, (N_aa, N_bb, N_ab, N_ba), strict=True))
    # Implicit differentiation, at the eigenvalue 1 that probabilities have.
    slopes = [log_derivative(CHARACTERISTIC, count) for count in (leave, stay)]
    ratio = sp.cancel((slopes[0] / slopes[1]).xreplace(NORMALISED | {xi: 1}))
    condition = sp.Eq(means[leave] / means[stay], ratio)
    (solution,) = sp.solve(condition, probability, check=False)
    return Formula(
        id=id,
        title=f"The probability of a step from {' to '.join(leave[2:].upper())}, from mean counts",
        source="Wu et al., Eq. 5",
        left=sp.latex(probability),
        expression=solution,
        regime="long paths, or a start from equilibrium",
        assumptions=ASSUMPTIONS,
        steps=(
            *caliber_maximum()[1],
            Step(
                "The four counts sum to N − 1, so a factor common to the weights cancels. N_ab and "
                "N_ba differ by at most 1, so (cω_f, ω_r/c) changes only a path's ends. These two "
                "freedoms make the weights probabilities, with α + ω_f = β + ω_r = ξ = 1."
            ),
            Step("The means are the derivatives of ln ξ in the log weights. Hence", condition),
        ),
    )


@derives("caliber.weights.forward")
def forward_weight(id: str) -> Formula:
    return _fitted(id, omega_f, "N_aa", "N_ab")


@derives("caliber.weights.reverse")
def reverse_weight(id: str) -> Formula:
    return _fitted(id, omega_r, "N_bb", "N_ba")
