"""The errors of k and p1 for efficiencies 0 and 1 (Gopich, Eqs. 3, 4 and 17)."""

from functools import cache

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.photons import hessian as curvature
from twostate.theory.photons import printed
from twostate.theory.photons.gaps import (
    gap_average,
    gap_steps,
    slow_gap_average,
    stable_gap_integral,
)
from twostate.theory.photons.hessian import POPULATION, RATE, REGIME, hessian
from twostate.theory.photons.parameters import COVARIANCE, GAUSSIAN, VARIANCES
from twostate.theory.symbols import M, N, k, n, p1, x

EQUAL = {p1: sp.S.Half}
EQUAL_REGIME = f"{REGIME}; equal populations"
ASSUMPTIONS = (*curvature.ASSUMPTIONS, GAUSSIAN)
RATE_TITLE, RATE_VARIANCE = VARIANCES[3]
ROOT_DIGITS = 30

_H11, _H12, _H22 = sp.symbols("H_11 H_12 H_22")
_H = sp.ImmutableMatrix([[_H11, _H12], [_H12, _H22]])
_ratio = sp.Symbol("r", positive=True)


def _covariance(id: str, i: int, j: int, title: str, left: str) -> Formula:
    inverse = _H.adjugate()[i, j] / _H.det()
    elements = [(RATE, RATE), (POPULATION, POPULATION), (RATE, POPULATION)]

    def of(matrix: sp.Matrix) -> sp.Expr:
        return inverse.xreplace(dict(zip(_H, matrix, strict=True)))

    return Formula(
        id=id,
        title=f"{title}, at any population",
        source="Gopich, Eq. 17",
        left=left,
        expression=of(hessian()),
        abbreviated=inverse,
        integral_form=of(hessian(stable_gap_integral)),
        regime=REGIME,
        assumptions=ASSUMPTIONS,
        steps=(
            Step("The covariance matrix of ln k and p1 is the inverse of the curvature", _H),
            *(Step("Eq. 19 gives", sp.Eq(_H[e], hessian()[e], evaluate=False)) for e in elements),
        ),
        limits=(Asymptote("slow", "k ≪ n", sp.factor(of(hessian(slow_gap_average)))),),
    )


@derives("photons.exact.covariance-rate")
def covariance_rate(id: str) -> Formula:
    return _covariance(id, RATE, RATE, *VARIANCES[3])


@derives("photons.exact.covariance-population")
def covariance_population(id: str) -> Formula:
    return _covariance(id, POPULATION, POPULATION, *VARIANCES[2])


@derives("photons.exact.covariance-mixed")
def covariance_mixed(id: str) -> Formula:
    return _covariance(id, RATE, POPULATION, *COVARIANCE)


def _at_equal_populations(i: int) -> tuple[sp.Expr, tuple[Step, ...]]:
    """A diagonal element of H at p1 = 1/2, and the steps to it."""
    information = curvature.gap_information().subs(EQUAL).applyfunc(sp.factor)
    whole = N * gap_average(information[i, i])
    whole += M * curvature.first_photon_information()[i, i].subs(EQUAL)
    diagonal = sp.factor_terms(sp.collect(sp.expand(whole), N))
    diagonal = diagonal.replace(sp.polygamma, lambda order, at: sp.polygamma(order, at.expand()))
    return diagonal, (
        Step(
            "At equal populations, the information in the colour after a gap (Eq. 18), in ln k and "
            "p1, is diagonal. So each variance is the reciprocal of one element.",
            information,
        ),
        *gap_steps(information[i, i]),
        Step(
            "Add the terms up, for N gaps and M first photons:",
            sp.Eq(_H[i, i], diagonal, evaluate=False),
        ),
    )


@derives("photons.exact.rate-variance")
def rate_variance(id: str) -> Formula:
    diagonal, steps = _at_equal_populations(RATE)
    variance = 1 / diagonal
    slow = sp.cancel(covariance_rate().limit("slow").expression.subs(EQUAL))
    fast = (variance * n).subs(n, 0) / n  # the leading term: ζ is regular at n/k = 0
    return Formula(
        id=id,
        title=RATE_TITLE,
        source="Gopich, Eq. 3",
        left=RATE_VARIANCE,
        expression=variance,
        printed=printed.EQ3,
        regime=EQUAL_REGIME,
        assumptions=ASSUMPTIONS,
        steps=steps,
        limits=(
            Asymptote("slow", "k ≪ n", slow, printed.EQ3_SLOW),
            Asymptote("fast", "k ≫ n", fast, printed.EQ3_FAST),
        ),
    )


@derives("photons.exact.population-variance")
def population_variance(id: str) -> Formula:
    diagonal, steps = _at_equal_populations(POPULATION)
    slow = covariance_population().limit("slow").expression / p1**2
    # With fast transitions no correlation outlasts a gap: x = 0.
    uncorrelated = curvature.gap_information()[POPULATION, POPULATION].subs(x, 0)
    fast = 1 / (N * uncorrelated * p1**2)
    return Formula(
        id=id,
        title="Relative variance of the population",
        source="Gopich, Eq. 4",
        left=r"\frac{\langle \delta p_{1}^{2} \rangle}{p_{1}^{2}}",
        expression=1 / (diagonal * EQUAL[p1] ** 2),
        printed=printed.EQ4,
        difference=(
            "In the text that we have, the first digamma is at 1 + n/2k; it belongs at "
            "(1 + n/k)/2. So written, the formula is 1/(N + M) at every k/n. The paper's two "
            "limits are those of the right form."
        ),
        regime=EQUAL_REGIME,
        assumptions=ASSUMPTIONS,
        steps=steps,
        limits=(
            Asymptote("slow", "k ≪ n", sp.factor(slow.subs(EQUAL)), printed.EQ4_SLOW),
            Asymptote("fast", "k ≫ n and N ≫ M", fast.subs(EQUAL), printed.EQ4_FAST),
        ),
    )


@cache
def _minimum() -> tuple[sp.Float, tuple[Step, ...]]:
    """The k/n at which Eq. 3 is least, and the steps to it."""
    scaled = (N * rate_variance().expression).subs(k, _ratio * n)
    slope = sp.numer(sp.together(scaled.diff(_ratio)))
    root = sp.nsolve(slope, _ratio, 1, prec=ROOT_DIGITS)
    return root, (
        Step("At a fixed number of photons, Eq. 3 times N depends on r = k/n alone:", scaled),
        Step("Its derivative vanishes where", sp.Eq(slope, 0, evaluate=False)),
        Step("This has no closed solution. The numerical root is", sp.Eq(_ratio, root)),
    )


@derives("photons.exact.optimal-rate")
def optimal_rate(id: str) -> Formula:
    root, steps = _minimum()
    return Formula(
        id=id,
        title="The relaxation rate that is measured best",
        source="Gopich, Eq. 3 and Fig. 1b",
        left=r"k_{\mathrm{best}}",
        expression=root * n,
        printed=printed.EQ3_OPTIMAL_RATE,
        regime=EQUAL_REGIME,
        assumptions=ASSUMPTIONS,
        steps=steps,
    )


@derives("photons.exact.least-rate-variance")
def least_rate_variance(id: str) -> Formula:
    root, steps = _minimum()
    depth = (N * rate_variance().expression).subs(k, root * n).evalf(ROOT_DIGITS)
    return Formula(
        id=id,
        title="The least relative variance of the relaxation rate",
        source="Gopich, Eq. 3 and Fig. 1b",
        left=rf"\min_{{k}} {RATE_VARIANCE}",
        expression=depth / N,
        regime=EQUAL_REGIME,
        assumptions=ASSUMPTIONS,
        steps=(*steps, Step("Insert it in Eq. 3.")),
    )
