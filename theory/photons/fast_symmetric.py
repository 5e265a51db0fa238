"""Fast transitions for p1 = 1/2 and E1 + E2 = 1, in polylogarithms (Gopich, Eqs. 9, 43, 44)."""

import itertools
from functools import cache
from typing import Any

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.photons import expansion, fast, fast_general, printed, table, triples
from twostate.theory.photons.table import a, a0, b, b0, c
from twostate.theory.quotation import F as PRINTED_F
from twostate.theory.symbols import E1, E2, Delta, Ebar, N, k, n, p1, polylog, sigma2, x1, x2, xA

HALF = sp.S.Half
SYMMETRIC = {E1: (1 - Delta) / 2, E2: (1 + Delta) / 2, p1: HALF}
SYMMETRIC |= {name: triples.NATURAL[name].subs(SYMMETRIC).expand() for name in (Ebar, sigma2, xA)}
REGIME = "equal populations, E1 + E2 = 1 and any contrast Δ = E2 − E1"

y = sp.Symbol("y", positive=True)  # the argument of F
ARGUMENT = Delta**-2 - 1
_Li2 = sp.Function("Li_2")  # a stand-in: SymPy is slow to rebuild a polylogarithm


@cache
def pair_reciprocals() -> sp.Expr:
    return sp.cancel(expansion.reciprocals(2).xreplace(SYMMETRIC))


def pair_moment(m: int) -> sp.Expr:
    """Eq. 43: the integral of z^m x² F2, from the geometric series of F2 in x²."""
    numerator, denominator = sp.fraction(pair_reciprocals())
    slope, _, intercept = sp.Poly(denominator, x1).all_coeffs()
    return numerator / intercept * table.even_pole(m, -slope / intercept)


def _unit_square_integral(g: sp.Expr) -> sp.Expr:
    """The integral of x1 x2 / g, for g = D(c + ab) with a = x1 + a0 and b = x2 + b0."""
    polynomial = sp.Poly(g, x1, x2)
    A, B, C, D = (polynomial.coeff_monomial(term) for term in (1, x1, x2, x1 * x2))
    shape = {a0: sp.cancel(C / D), b0: sp.cancel(B / D), c: sp.cancel((A * D - B * C) / D**2)}
    total = sp.S.Zero
    for i, j in itertools.product((0, 1), repeat=2):
        corner = shape | {a: i + shape[a0], b: j + shape[b0]}
        if ratio := (a * b / c).xreplace(corner):
            logarithm = sp.log(y + ratio * y) - sp.log(y)
            value = table.rectangle(logarithm, _Li2(-ratio)).xreplace(corner)
            total += (-1) ** (i + j) * value
    return total / D


@cache
def _F() -> sp.Expr:
    in_y = {name: value.xreplace({Delta**2: 1 / (1 + y)}) for name, value in SYMMETRIC.items()}
    probabilities = (g.xreplace(in_y) for g in triples.probabilities(3).values())
    moment = sum(map(cache(_unit_square_integral), probabilities))
    (element,) = expansion.triple_element(moment).values()
    scaled = (element * (k / n) ** 2 / N * (1 + y)).xreplace(in_y)
    functions = sorted(scaled.atoms(sp.Function), key=sp.default_sort_key)
    field, *_ = sp.field([y, *functions], sp.QQ)
    return sp.collect(field.from_expr(scaled).as_expr(), functions, sp.factor)


def F(argument: sp.Expr) -> sp.Expr:
    """F of Eq. 44, defined by H_44 = N (n/k)² Δ² F(1/Δ² - 1)."""
    value = _F().xreplace({y: argument})
    return value.xreplace({term: polylog(2, *term.args) for term in value.atoms(_Li2)})


@cache
def _stable_elements() -> dict[sp.Symbol, sp.Expr]:
    integrands = (fast_general.stable_pair_integrand(), fast_general.stable_triple_integrand())
    # 1 - E is spelled out, so that equal terms merge.
    swap = SYMMETRIC | {1 - E1: SYMMETRIC[E2], 1 - E2: SYMMETRIC[E1]}
    elements = fast_general.over_gaps(*(integrand.xreplace(swap) for integrand in integrands))
    return {H: element.xreplace({sigma2: SYMMETRIC[sigma2]}) for H, element in elements.items()}


def _triple_element(value: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    return {expansion.H[3, 3]: N * (n / k) ** 2 * Delta**2 * value}


def _F_steps() -> tuple[Step, ...]:
    acceptors = triples.probabilities(3)[triples.sequences(3)[-1]].xreplace(SYMMETRIC)
    return (
        Step(
            "Eq. 39d integrates x1 x2/g over the unit square, for each of the 8 triples. Each g is "
            "bilinear, so that shifts u = x1 + a0 and v = x2 + b0 make it a multiple of c + uv. "
            "For three acceptor photons g is",
            sp.factor(acceptors),
        ),
        table.RULES["dilogarithm"],
        Step(
            "Add up the corners of the squares. With y = 1/Δ² − 1, it is N (n/k)² Δ² F(y), where",
            sp.Eq(sp.Function("F")(y), F(y), evaluate=False),
        ),
    )


def _symmetric(
    id: str,
    parameter: int,
    letter: str,
    closed: dict,
    limits: tuple[Asymptote, ...] = (),
    **details: Any,
) -> Formula:
    variance = expansion.variances()[parameter].xreplace(SYMMETRIC)
    weak = fast.weak_variance(parameter).xreplace(fast.SYMMETRIC_STATES)
    return fast.variance_formula(
        id,
        parameter,
        case="between symmetric states",
        regime=REGIME if letter == "c" else f"{REGIME}, below 1",
        source=f"Gopich, Eq. 9{letter}",
        expression=variance.xreplace(closed),
        integral_form=variance.xreplace(_stable_elements()),
        limits=(Asymptote("weak", "Δ ≪ 1", weak), *limits),
        **details,
    )


def _from_F(id: str, parameter: int, letter: str, paper: sp.Expr) -> Formula:
    named = _triple_element(sp.Function("F")(ARGUMENT))
    return _symmetric(
        id,
        parameter,
        letter,
        _triple_element(F(ARGUMENT)),
        printed=paper,
        steps=_F_steps(),
        abbreviated=expansion.variances()[parameter].xreplace(SYMMETRIC | named),
    )


@derives("photons.fast.symmetric-efficiency-variance")
def efficiency_variance(id: str) -> Formula:
    return _from_F(id, 0, "a", printed.EQ9A)


@derives("photons.fast.symmetric-population-variance")
def population_variance(id: str) -> Formula:
    return _from_F(id, 2, "b", printed.EQ9B)


@derives("photons.fast.symmetric-rate-variance")
def rate_variance(id: str) -> Formula:
    elements = expansion.pair_elements(pair_moment)
    closed = {H: value.xreplace({sigma2: SYMMETRIC[sigma2]}) for H, value in elements.items()}
    # At Δ = 1, H_33 diverges, which leaves 1/H_22.
    full = expansion.variances()[3].xreplace(closed | {expansion.H[2, 2]: sp.oo}).subs(Delta, 1)
    F2 = sp.Eq(sp.Function("F_2")(x1), pair_reciprocals(), evaluate=False)
    text = "With w = Δ⁴ and s = 0, 1 or 2, that gives the elements of Eq. 39 (Eq. 43):"
    return _symmetric(
        id,
        3,
        "c",
        closed,
        (Asymptote("full-contrast", "Δ = 1", full, printed.EQ3_FAST),),
        printed=printed.EQ9C,
        steps=(
            Step("Sum 1/g over the 4 pairs:", F2),
            table.RULES["polylogarithm"],
            *fast.element_steps(text, 3, closed),
        ),
    )


@derives("photons.fast.symmetric-f")
def triple_function(id: str) -> Formula:
    scale = _triple_element(sp.S.One)[expansion.H[3, 3]]
    weak = fast.weak_elements()[expansion.H[3, 3]].xreplace(SYMMETRIC) / scale
    return Formula(
        id=id,
        title="The function F, the information in triples between symmetric states",
        source="Gopich, Eq. 44",
        left=r"F\left(\Delta^{-2} - 1\right)",
        expression=F(ARGUMENT),
        integral_form=_stable_elements()[expansion.H[3, 3]] / scale,
        printed=PRINTED_F,
        regime=f"{fast.REGIME}; {REGIME}, below 1; y = 1/Δ² − 1",
        assumptions=fast.ASSUMPTIONS,
        steps=(*expansion.steps(), *_F_steps()),
        limits=(Asymptote("weak", "Δ ≪ 1", weak, Delta**2),),
    )


IN_ORDER = (efficiency_variance, efficiency_variance, population_variance, rate_variance)
