"""The likelihood's curvature in (ln k, p1) for efficiencies 0 and 1 (Gopich, Eqs. 13-19)."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.photons import model, printed
from twostate.theory.photons.gaps import (
    gap_average,
    gap_integrand,
    gap_steps,
    slow_gap_average,
    stable_gap_integral,
)
from twostate.theory.photons.parameters import POISSON
from twostate.theory.symbols import M, N, p1, x, z

RATE, POPULATION = 0, 1

REGIME = "Efficiencies known to be 0 and 1; any k/n; many photons in each sequence (N ≫ M)"
ASSUMPTIONS = (
    "The molecule jumps between two states as a Markov process, and each sequence starts at "
    "equilibrium.",
    POISSON,
    "The efficiencies are known to be 0 and 1, so that only k and p1 are estimated.",
    "The N − M gaps between photons are counted as N.",
)


def _information(probabilities: sp.Matrix) -> sp.Matrix:
    """Eq. 18: the mean product of the scores of one draw. In x, k d/dk is -z x d/dx."""
    gradients = [sp.Matrix([-z * x * p.diff(x), p.diff(p1)]) for p in probabilities]
    terms = (g * g.T / p for g, p in zip(gradients, probabilities, strict=True))
    return sum(terms, sp.zeros(2))


@cache
def gap_information() -> sp.ImmutableMatrix:
    """The information in the colour that follows a gap, in z = kt and x = exp(-z)."""
    terms = (p * _information(model.propagator()[:, i]) for i, p in enumerate(model.equilibrium()))
    return sp.ImmutableMatrix(sum(terms, sp.zeros(2)).applyfunc(sp.factor))


@cache
def first_photon_information() -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(_information(model.equilibrium()).applyfunc(sp.factor))


def integrands() -> sp.ImmutableMatrix:
    """Functions of z, k, n and p1: their integrals over z in (0, oo) are H per photon."""
    return gap_information().applyfunc(gap_integrand)


@cache
def hessian(average: Callable[[sp.Expr], sp.Expr] = gap_average) -> sp.ImmutableMatrix:
    """H of N photons in M sequences, with the average over gaps taken in the given way."""
    per_photon = gap_information().applyfunc(cache(average))
    return N * per_photon + M * first_photon_information()


def _element(id: str, i: int, j: int, title: str, equation: str, paper: sp.Expr) -> Formula:
    H = sp.Symbol(f"H_{i + 1}{j + 1}")
    gaps = sp.symbols("tau_2 tau_3", positive=True)
    colours = (model.DONOR, model.DONOR, model.ACCEPTOR)
    integral = sp.Integral(integrands()[i, j], (z, 0, sp.oo))
    return Formula(
        id=id,
        title=title,
        source=f"Gopich, Eq. {equation}",
        left=sp.latex(H),
        expression=hessian()[i, j],
        integral_form=hessian(stable_gap_integral)[i, j],
        printed=paper,
        regime=REGIME,
        assumptions=ASSUMPTIONS,
        steps=(
            Step("The rate matrix K (Eq. 2) is", model.rate_matrix()),
            Step("Its exponential is the propagator G (Eq. 12):", model.propagator()),
            Step(
                "With efficiencies 0 and 1 the likelihood of Eq. 1 is a product of elements of G "
                "(Eq. 11). For two donor photons and then an acceptor photon it is",
                model.likelihood(colours, gaps).subs(model.KNOWN_STATES),
            ),
            Step(
                "Its logarithm has one term a gap (Eq. 13). The mean product of that term's "
                "derivatives in ln k and p1, over the four pairs of colours, is",
                gap_information()[i, j],
            ),
            Step(
                "Average over the exponential gaps, and add the M first photons (Eq. 18):",
                sp.Eq(H, N * integral + M * first_photon_information()[i, j], evaluate=False),
            ),
            *gap_steps(gap_information()[i, j]),
        ),
        limits=(Asymptote("slow", "k ≪ n", hessian(slow_gap_average)[i, j]),),
    )


@derives("photons.exact.hessian-rate")
def hessian_rate(id: str) -> Formula:
    title = "Curvature of the log-likelihood in ln k"
    return _element(id, RATE, RATE, title, "19a", printed.EQ19A)


@derives("photons.exact.hessian-population")
def hessian_population(id: str) -> Formula:
    title = "Curvature of the log-likelihood in p1"
    return _element(id, POPULATION, POPULATION, title, "19b", printed.EQ19B)


@derives("photons.exact.hessian-mixed")
def hessian_mixed(id: str) -> Formula:
    title = "Mixed curvature of the log-likelihood in ln k and p1"
    return _element(id, RATE, POPULATION, title, "19c", printed.EQ19C)
