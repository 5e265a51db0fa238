"""The smallest model with memory: a chain A ⇌ B ⇌ C in which B and C look alike."""

from functools import cache, partial

import sympy as sp

from twostate.theory.catalogue import derives
from twostate.theory.formula import Formula, Step
from twostate.theory.memory import binary
from twostate.theory.symbols import c_rest, c_t, c_tau, k_ab, k_ba, k_bc, k_cb, lag, pi0, since, tau

GENERATOR = sp.ImmutableMatrix(
    [[-k_ab, k_ab, 0], [k_ba, -k_ba - k_bc, k_bc], [0, k_cb, -k_cb]],
)
_s, _slow, _fast, _w, _both = sp.symbols("s lambda_1 lambda_2 w W", positive=True)

_formula = partial(
    Formula,
    regime="the chain A ⇌ B ⇌ C, with A as state 0 and both B and C as state 1",
    assumptions=("The chain is at equilibrium.", "No frame is misread."),
)


@cache
def _solution() -> tuple[dict[sp.Symbol, sp.Expr], tuple[Step, ...]]:
    """The population of A, the decay rates and the slow one's weight, from the resolvent."""
    matrix = _s * sp.eye(3) - GENERATOR
    numerator = matrix.minor(0, 0).expand()
    denominator = sp.expand(matrix.det(method="berkowitz") / _s)
    population = (numerator / denominator).subs(_s, 0)
    # s G(s) is numerator / denominator, and G = π0 + (1 − π0) c.
    above = sp.cancel((numerator - population * denominator) / _s / (1 - population))
    transform = sp.collect(above.expand(), _s, sp.factor)
    _, total, product = sp.Poly(denominator, _s).all_coeffs()
    root = sp.sqrt(total**2 - 4 * product)
    fast = (total + root) / 2
    slow = product / fast  # the other root, in a form that does not cancel
    residue = transform.subs(_s, -_slow) / (_fast - _slow)
    weight = transform.subs(_s, -slow) / root
    # The residues' product is the polynomial with both poles as roots, taken at the numerator's.
    both = sp.factor(-denominator.subs(_s, _s - transform)) / root**2
    return {pi0: population, _slow: slow, _fast: fast, _w: weight, _both: both}, (
        Step("The generator, a row for each origin, is", GENERATOR),
        Step("The pole of its resolvent at s = 0 gives A's population,", sp.Eq(pi0, population)),
        Step("The rest is the Laplace transform of c,", transform / sp.collect(denominator, _s)),
        Step("Its poles are a slow rate", sp.Eq(_slow, slow, evaluate=False)),
        Step("and a fast one,", sp.Eq(_fast, fast, evaluate=False)),
        Step("The residue at the slow one is", sp.Eq(_w, residue, evaluate=False)),
        Step("and its product with the other, w (1 − w), is", sp.Eq(_both, both, evaluate=False)),
    )


def _correlation(time: sp.Expr) -> sp.Expr:
    return _w * sp.exp(-_slow * time) + (1 - _w) * sp.exp(-_fast * time)


def _in_rates(expression: sp.Expr) -> sp.Expr:
    return expression.xreplace(_solution()[0])


_CORRELATIONS = {
    c_t: _correlation(tau + since),
    c_tau: _correlation(tau),
    c_rest: _correlation(since),
}


@derives("memory.minimal.autocorrelation")
def autocorrelation(id: str) -> Formula:
    return _formula(
        id=id,
        title="The autocorrelation of a chain of three states",
        source="Vollmar et al., Eq. 1",
        left="c(t)",
        expression=_in_rates(_correlation(lag)),
        abbreviated=_correlation(lag),
        steps=_solution()[1],
    )


@derives("memory.minimal.correlation-time")
def correlation_time(id: str) -> Formula:
    return _formula(
        id=id,
        title="The correlation time of a chain of three states",
        source="Vollmar et al., Eq. 2",
        left=r"t_{\mathrm{corr}}",
        expression=_in_rates(1 / _slow),
        steps=_solution()[1][:4],
    )


@derives("memory.minimal.defect")
def defect(id: str) -> Formula:
    expanded = binary.DEFECT.xreplace(_CORRELATIONS).expand()
    # As plain symbols, or `factor` would turn them into growing exponentials.
    plain = {sp.Dummy(): term for term in sorted(expanded.atoms(sp.exp), key=str)}
    product = sp.factor(expanded.xreplace({term: name for name, term in plain.items()}))
    product = (product / sp.factor(_w - _w**2) * _both).xreplace(plain)
    return _formula(
        id=id,
        title="The Chapman-Kolmogorov defect of a chain of three states",
        source="Vollmar et al., Eq. 3",
        left=r"\delta",
        expression=_in_rates(product),
        abbreviated=product,
        steps=(
            *_solution()[1],
            Step("The defect is positive at all times. It is", sp.Eq(binary.delta, binary.DEFECT)),
        ),
    )


@derives("memory.minimal.divergence")
def divergence(id: str) -> Formula:
    general, step = binary.divergence_by_defect()
    parts = {c_t: _CORRELATIONS[c_t], binary.delta: defect().shown}
    return _formula(
        id=id,
        title="The divergence of a chain of three states, from A",
        source="Vollmar et al., Eq. 5",
        left=binary.DIVERGENCE,
        expression=_in_rates(general.xreplace(parts)),
        abbreviated=general,
        steps=(
            *_solution()[1],
            Step("At t = τ + u the autocorrelation is", sp.Eq(c_t, parts[c_t])),
            Step("and its defect is", sp.Eq(binary.delta, parts[binary.delta])),
            step,
        ),
    )
