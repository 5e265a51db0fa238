"""Slow transitions: the errors when the photons show the state path (Gopich, Eqs. 5-7, 20-23)."""

from functools import cache

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.photons import model, printed
from twostate.theory.photons.model import ACCEPTOR, DONOR
from twostate.theory.photons.parameters import ASSUMPTIONS, COVARIANCE, PARAMETERS, VARIANCES
from twostate.theory.symbols import M, N, T, k, n

REGIME = "Slow transitions: k/n far below the crossover of Eq. 10"
DURATION = {T: N / n}

# What a known path shows, by state: photons of each colour, time spent, exits and starts.
PHOTONS = {
    DONOR: sp.symbols("N_D1 N_D2", positive=True),
    ACCEPTOR: sp.symbols("N_A1 N_A2", positive=True),
}
TIMES = sp.symbols("T_1 T_2", positive=True)
EXITS = sp.symbols("N_12 N_21", positive=True)
STARTS = sp.symbols("M_1 M_2", positive=True)


def exit_rates() -> sp.Matrix:
    return -model.rate_matrix().diagonal()


def log_likelihood() -> sp.Expr:
    """Eqs. 20-22: the log-probability of a state path and of the colours along it."""
    return sum(
        sum(counts[i] * sp.log(model.emission(colour)[i, i]) for colour, counts in PHOTONS.items())
        + EXITS[i] * sp.log(rate)
        - rate * TIMES[i]
        + STARTS[i] * sp.log(model.equilibrium()[i])
        for i, rate in enumerate(exit_rates())
    )


def expected_counts() -> dict[sp.Symbol, sp.Expr]:
    means: dict[sp.Symbol, sp.Expr] = {}
    for i, (population, rate) in enumerate(zip(model.equilibrium(), exit_rates(), strict=True)):
        means |= {TIMES[i]: population * T, EXITS[i]: population * rate * T}
        means[STARTS[i]] = population * M
        for colour, counts in PHOTONS.items():
            means[counts[i]] = population * N * model.emission(colour)[i, i]
    return means


@cache
def observed_hessian() -> sp.ImmutableMatrix:
    """Eq. 23: minus the second derivatives in (E1, E2, p1, k)."""
    return sp.ImmutableMatrix(-sp.hessian(log_likelihood(), PARAMETERS))


@cache
def _expected_hessian() -> sp.ImmutableMatrix:
    return observed_hessian().xreplace(expected_counts()).applyfunc(sp.factor)


@cache
def covariance() -> sp.ImmutableMatrix:
    """The covariance matrix of (E1, E2, p1, k), with T for the duration."""
    inverses = (block.adjugate() / block.det() for block in _expected_hessian().get_diag_blocks())
    return sp.ImmutableMatrix(sp.diag(*inverses).applyfunc(sp.factor))


def _formula(
    id: str,
    title: str,
    left: str,
    value: sp.Expr,
    equation: str,
    paper: sp.Expr | None = None,
    limits: tuple[Asymptote, ...] = (),
    last_step: str = "The covariance matrix is its inverse. The duration is T = N/n.",
) -> Formula:
    return Formula(
        id=id,
        title=f"{title}, for slow transitions",
        source=f"Gopich, Eq. {equation}",
        left=left,
        expression=value.xreplace(DURATION),
        abbreviated=value,
        printed=paper,
        regime=REGIME,
        assumptions=(*ASSUMPTIONS, "The state path can be read from the photons without error."),
        steps=(
            Step(
                "A path shows each state's photons, time, exits and starts. Their log-likelihood "
                "(Eqs. 20-22) is",
                log_likelihood(),
            ),
            Step(
                "Differentiate twice in (E1, E2, p1, k) (Eq. 23), and replace each count by its "
                "mean. The curvature is",
                _expected_hessian(),
            ),
            Step(last_step),
        ),
        limits=limits,
    )


def _limits(value: sp.Expr, paper: sp.Expr | None = None) -> tuple[Asymptote, ...]:
    """The leading terms when the transitions, or the sequences, are far more numerous."""
    numerator, denominator = (sp.LT(part, M) for part in sp.fraction(value))
    transitions, sequences = (
        sp.factor(term).xreplace(DURATION) for term in (value.subs(M, 0), numerator / denominator)
    )
    return (
        Asymptote("many-transitions", "kT ≫ 2M", transitions),
        Asymptote("many-sequences", "kT ≪ 2M", sequences, paper),
    )


@derives("photons.slow.efficiency-1-variance")
def efficiency_1_variance(id: str) -> Formula:
    return _formula(id, *VARIANCES[0], covariance()[0, 0], "5", printed.EQ5[0])


@derives("photons.slow.efficiency-2-variance")
def efficiency_2_variance(id: str) -> Formula:
    return _formula(id, *VARIANCES[1], covariance()[1, 1], "5", printed.EQ5[1])


@derives("photons.slow.population-variance")
def population_variance(id: str) -> Formula:
    value = covariance()[2, 2]
    limits = _limits(value, printed.EQ7[1])
    return _formula(id, *VARIANCES[2], value, "6b", printed.EQ6B, limits)


@derives("photons.slow.rate-variance")
def rate_variance(id: str) -> Formula:
    value = covariance()[3, 3] / k**2
    limits = _limits(value, printed.EQ7[0])
    return _formula(id, *VARIANCES[3], value, "6a", printed.EQ6A, limits)


@derives("photons.slow.covariance-mixed")
def covariance_mixed(id: str) -> Formula:
    value = covariance()[2, 3] / k
    return _formula(id, *COVARIANCE, value, "6c", printed.EQ6C, _limits(value))


@derives("photons.slow.forward-rate-variance")
def forward_rate_variance(id: str) -> Formula:
    gradient = sp.Matrix([sp.log(exit_rates()[0])]).jacobian(PARAMETERS)
    value = sp.factor((gradient * covariance() * gradient.T)[0])
    title = "Relative variance of the rate from the first state to the second"
    left = r"\frac{\langle \delta k_{1}^{2} \rangle}{k_{1}^{2}}"
    step = "Invert it, and carry the covariance over to k1 = (1 − p1)k. The duration is T = N/n."
    return _formula(id, title, left, value, "6 and Sec. V", None, _limits(value), step)


def transitions() -> sp.Expr:
    """The mean number of transitions, in both directions together."""
    return sp.Add(*EXITS).xreplace(expected_counts()).xreplace(DURATION)


IN_ORDER = (efficiency_1_variance, efficiency_2_variance, population_variance, rate_variance)
