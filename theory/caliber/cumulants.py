"""The cumulants that the formula report shows. `cumulant_formula` gives any other."""

from collections import Counter
from functools import partial
from itertools import combinations

import sympy as sp

from twostate.theory.caliber import derivatives, working
from twostate.theory.caliber.derivatives import ABBREVIATIONS, Names, decay, s
from twostate.theory.caliber.partition import (
    ASSUMPTIONS,
    PROPAGATOR_STEP,
    ROOTS_STEP,
    WEIGHTS,
    by_enumeration,
    xi,
    xi_minus,
)
from twostate.theory.catalogue import Derivation, derives
from twostate.theory.formula import Formula, Step
from twostate.theory.later import Later
from twostate.theory.symbols import PAPERS, a0, b0, frames

_PURE = [(count,) * order for count in ("N_ab", "N_ba", "N_B") for order in range(1, 5)]
_LONG = [
    *_PURE,
    *((count,) * order for count in ("N_aa", "N_bb", "N_A") for order in (1, 2)),
    ("N_B", "N_ab"),
    ("N_B", "N_ba"),
    *combinations(WEIGHTS, 2),
    ("N_B", "N_B", "N_ab"),
    ("N_B", "N_ab", "N_ab"),
]
_FINITE = [*(c for c in _PURE if c[0] != "N_ab"), ("N_B", "N_ab"), ("N_ab", "N_ba")]

_ORDINALS = {1: "mean", 2: "variance", 3: "third cumulant", 4: "fourth cumulant"}
FIGURES = {
    ("N_B", "N_B"): "Wu et al., Fig. 2",
    ("N_ba", "N_ba"): "Wu et al., Fig. 2",
    ("N_B", "N_ab"): "Wu et al., Fig. 3",
    ("N_ba", "N_ba", "N_ba"): "Wu et al., Fig. 3",
}
_STEPS = (
    PROPAGATOR_STEP,
    ROOTS_STEP,
    Step(
        "A joint cumulant is the derivative of ln Q in the logarithm of each count's weight. For "
        "N_B, scale β, ω_f and b0 together; for N_A, scale α, ω_r and a0. Subscripts mark such "
        "derivatives. Only after taking them, set α = 1 − ω_f and β = 1 − ω_r."
    ),
    Step("The eigenvalues are then ξ = 1 and 1 − s, with", sp.Eq(s, ABBREVIATIONS[s])),
)
_LONG_STEPS = (Step("In a long path ln Q grows by ln ξ at each step."),)
_FINITE_STEPS = (
    Step(
        "Keep both eigenvalues, and start from equilibrium. Then ln Q = (N − 1) ln ξ + ln R, where "
        "R holds the path's ends:",
        sp.Eq(sp.Symbol("R"), a0 + b0 + sp.Symbol("A_-") * ((xi_minus / xi) ** (frames - 1) - 1)),
    ),
    Step(
        "The smaller eigenvalue's amplitude follows from the paths of two frames:",
        sp.Eq(sp.Symbol("A_-"), (xi * by_enumeration(1) - by_enumeration(2)) / (xi - xi_minus)),
    ),
    Step("For probabilities that eigenvalue is", sp.Eq(decay, 1 - s)),
)


def cumulant_formula(*counts: str, exact: bool = False) -> Formula:
    """Any joint cumulant: per step of a long path or, if `exact`, for a path of `frames` frames."""
    return _formula(counts, exact, _id(counts, exact))


def _id(counts: Names, exact: bool) -> str:
    return f"caliber.{'finite' if exact else 'per-step'}.{name_of(counts)}"


def name_of(counts: Names) -> str:
    """Such as k3-Nba or cov-NB-Nab."""
    names = [count.replace("_", "") for count in counts]
    is_pure = len(set(names)) == 1
    kind = {1: "mean", 2: "var" if is_pure else "cov"}.get(len(names), f"k{len(names)}")
    return "-".join([kind, *(names[:1] if is_pure else names)])


def describe(counts: Names) -> str:
    kind = _ORDINALS.get(len(counts), f"cumulant of order {len(counts)}")
    if len(set(counts)) == 1:
        return f"{kind} of {counts[0]}"
    joint = "covariance" if len(counts) == 2 else f"joint {kind}"
    return f"{joint} of {', '.join(counts[:-1])} and {counts[-1]}"


def _formula(counts: Names, exact: bool, id: str) -> Formula:
    short = derivatives.finite(counts) if exact else derivatives.per_step(counts)
    opening, written = (_FINITE_STEPS, working.finite) if exact else (_LONG_STEPS, working.per_step)
    powers = (
        f"N_{{{count[2:]}}}" + f"^{{{power}}}" * (power > 1)
        for count, power in Counter(counts).items()
    )
    left = rf"\langle {' '.join(powers)} \rangle" + "_{c}" * (len(counts) > 1)
    return Formula(
        id=id,
        title=f"The {describe(counts)}, {'at any length' if exact else 'per step'}",
        source=FIGURES.get(counts, "Wu et al., Eq. 1" if exact else "Wu et al., Appendix"),
        left=left if exact else rf"\frac{{{left}}}{{N}}",
        expression=short.xreplace(ABBREVIATIONS),
        abbreviated=short,
        regime="weights that are probabilities; "
        + ("a start from equilibrium" if exact else "N s ≫ 1")
        + ". Here s = ω_f + ω_r"
        + " and μ = 1 − s" * exact,
        assumptions=ASSUMPTIONS,
        steps=Later(lambda: [*_STEPS, *opening, *written(counts)]),
        notation=PAPERS,
    )


def _registered(selection: list[Names], exact: bool) -> dict[Names, Derivation]:
    return {c: derives(_id(c, exact))(partial(_formula, c, exact)) for c in selection}


PER_STEP = _registered(_LONG, exact=False)
FINITE = _registered(_FINITE, exact=True)
