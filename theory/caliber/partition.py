"""The dynamical partition function (Wu et al., Eqs. 1 to 4)."""

import itertools
from collections.abc import Iterator
from functools import cache

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Formula, Step
from twostate.theory.quotation import Quotation
from twostate.theory.symbols import (
    a0,
    alpha,
    b0,
    beta,
    frames,
    omega_f,
    omega_r,
    w_f,
    w_r,
)

Path = tuple[int, ...]

G = sp.ImmutableMatrix([[alpha, w_r], [w_f, beta]])
START = sp.ImmutableMatrix([a0, b0])
WEIGHTS = {"N_aa": alpha, "N_bb": beta, "N_ab": w_f, "N_ba": w_r}
NORMALISED = {alpha: 1 - omega_f, beta: 1 - omega_r, w_f: omega_f, w_r: omega_r}
EQUILIBRIUM = {a0: omega_r / (omega_f + omega_r), b0: omega_f / (omega_f + omega_r)}
ASSUMPTIONS = ("The weights are the same at every step.",)
FREE = "any weights"

xi, xi_minus = sp.symbols("xi xi_-")
CHARACTERISTIC = sp.collect(sp.expand((xi * sp.eye(2) - G).det()), xi)
PROPAGATOR_STEP = Step("One step multiplies the weights of being in A and in B by the matrix G:", G)
ROOTS_STEP = Step("The eigenvalues of G solve", sp.Eq(CHARACTERISTIC, 0))


def all_paths(length: int) -> Iterator[Path]:
    """A is 0 and B is 1."""
    return itertools.product((0, 1), repeat=length)


def step_counts(path: Path) -> dict[str, int]:
    steps = [f"N_{'ab'[i]}{'ab'[j]}" for i, j in itertools.pairwise(path)]
    return {count: steps.count(count) for count in WEIGHTS}


def path_weight(path: Path) -> sp.Expr:
    """A term of Eq. 1, which has no weight for the start."""
    return sp.prod(WEIGHTS[count] ** power for count, power in step_counts(path).items())


def by_enumeration(length: int) -> sp.Expr:
    return sp.Add(*(START[path[0]] * path_weight(path) for path in all_paths(length)))


def by_propagator(length: int) -> sp.Expr:
    return sp.expand(sum(G ** (length - 1) * START))


def log_derivative(expression: sp.Expr, count: str) -> sp.Expr:
    """The derivative in the logarithm of a count's weight."""
    return WEIGHTS[count] * expression.diff(WEIGHTS[count])


@cache
def eigenvalues() -> tuple[sp.Expr, sp.Expr]:
    """The larger, then the smaller."""
    gap = sp.sqrt(sum(map(sp.factor, sp.discriminant(CHARACTERISTIC, xi).as_independent(w_f))))
    return (G.trace() + gap) / 2, (G.trace() - gap) / 2


@derives("caliber.partition.eigenvalue")
def leading_eigenvalue(id: str) -> Formula:
    return Formula(
        id=id,
        title="The largest eigenvalue of the propagator",
        source="Wu et al., Appendix",
        left=r"\xi",
        expression=eigenvalues()[0],
        printed=Quotation("(alpha + beta + sqrt((alpha - beta)**2 + 4*w_f*w_r)) / 2"),
        regime=FREE,
        assumptions=ASSUMPTIONS,
        steps=(PROPAGATOR_STEP, ROOTS_STEP),
    )


@derives("caliber.partition.function")
def partition_function(id: str) -> Formula:
    plus, minus = sp.symbols("A_+ A_-")
    powers = plus * xi ** (frames - 1) + minus * xi_minus ** (frames - 1)
    shortest = [sp.Eq(powers.subs(frames, length), by_enumeration(length)) for length in (1, 2)]
    amplitudes = sp.Matrix([[1, 1], [xi, xi_minus]]).inv() * sp.Matrix([e.rhs for e in shortest])
    solved = powers.xreplace(
        dict(zip((plus, minus), amplitudes.applyfunc(sp.together), strict=True))
    )
    roots = dict(zip((xi, xi_minus), eigenvalues(), strict=True))
    return Formula(
        id=id,
        title="The dynamical partition function",
        source="Wu et al., Eqs. 1 and 4",
        left="Q_{d}",
        expression=solved.xreplace(roots),
        abbreviated=solved,
        regime=FREE,
        assumptions=ASSUMPTIONS,
        steps=(
            PROPAGATOR_STEP,
            ROOTS_STEP,
            *(Step("One root is", sp.Eq(name, root)) for name, root in roots.items()),
            Step("A path of N frames takes N − 1 factors of G, so the sum has the form", powers),
            Step("The paths of one frame give", shortest[0]),
            Step("The paths of two frames give", shortest[1]),
        ),
    )


@derives("caliber.partition.maxwell")
def maxwell_relation(id: str) -> Formula:
    means = {count: log_derivative(sp.log(eigenvalues()[0]), count) for count in ("N_bb", "N_ab")}
    response = log_derivative(means["N_bb"], "N_ab")
    gap = sp.Symbol("g", positive=True)
    (square,) = (power.base for power in eigenvalues()[0].atoms(sp.Pow) if power.exp == sp.S.Half)
    short = sp.together(response.subs(square, gap**2))
    return Formula(
        id=id,
        title="The Maxwell-like relation: a response equals a covariance",
        source="Wu et al., Eq. 3",
        left=r"\frac{1}{N} \frac{\partial \langle N_{bb} \rangle}{\partial \ln \omega_{f}}",
        expression=response,
        abbreviated=short,
        regime=f"{FREE}, with the other three held fixed; long paths",
        assumptions=ASSUMPTIONS,
        steps=(
            Step("For long paths ln Q is N ln ξ, with", sp.Eq(xi, eigenvalues()[0])),
            Step("Write the gap between the eigenvalues as", sp.Eq(gap, sp.sqrt(square))),
            *(
                Step(f"A step adds to the mean of {count}", sp.together(mean.subs(square, gap**2)))
                for count, mean in means.items()
            ),
            Step(
                "Differentiate the first in ln ω_f, or the second in ln β. Both give the mixed "
                "derivative of ln ξ, which is the covariance of N_ab and N_bb a step. Any two "
                "counts obey such a relation."
            ),
        ),
    )


@derives("caliber.partition.never-in-b")
def never_in_b(id: str) -> Formula:
    only_a = START[0] * G[0, 0] ** (frames - 1)
    return Formula(
        id=id,
        title="The share of paths whose N_A/N_B is infinite",
        source="Wu et al., Eq. 2 and Fig. 4",
        left="P(N_{B} = 0)",
        expression=only_a.xreplace(NORMALISED | EQUILIBRIUM),
        regime="weights that are probabilities; a start from equilibrium",
        assumptions=ASSUMPTIONS,
        steps=(Step("One path never visits B. With Q = 1, its probability is its weight", only_a),),
    )
