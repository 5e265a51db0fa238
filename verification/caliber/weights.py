"""How the weights follow from the caliber and from the mean counts (Wu et al., Eq. 5)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sympy as sp
from scipy import optimize

from twostate.theory.caliber import partition, weights
from twostate.theory.caliber.derivatives import cumulant_per_step
from twostate.theory.caliber.partition import WEIGHTS, log_derivative
from twostate.theory.caliber.paths import Paths
from twostate.theory.symbols import alpha, beta
from twostate.verification.caliber.algebra import rational_identity, short_mean
from twostate.verification.caliber.prediction import exact
from twostate.verification.harness import Grid, Identity, Item, Numeric

_scale = sp.Symbol("c", positive=True)
_SCALED = {weight: _scale * weight for weight in WEIGHTS.values()}


def _covariances(paths: Paths) -> np.ndarray:
    return np.array([[paths.cumulant(a, b) for a in WEIGHTS] for b in WEIGHTS])


def _fixed_weights(omega_f: float, omega_r: float, frames: int) -> int:
    """The means' slopes in the log weights are the covariances, so this is their rank."""
    slopes = _covariances(Paths.two_state(omega_f, omega_r, frames))
    return int(np.linalg.matrix_rank(slopes, rtol=1e-10))


def _minimised(omega_f: float, omega_r: float, frames: int) -> float:
    """ω_f at the minimum of ln Q - Σ <N_j> ln w_j, searched from equal weights."""
    truth = Paths.two_state(omega_f, omega_r, frames)
    counts = ["N_aa", "N_ab", "N_ba", "N_bb"]
    means = np.array([truth.cumulant(count) for count in counts])

    def dual(logs: np.ndarray) -> tuple[float, np.ndarray]:
        paths = Paths(np.exp(logs).reshape(2, 2), frames, truth.start)
        log_q, *slopes = paths.cumulants(counts, 1).values()
        return log_q - means @ logs, slopes - means

    found = optimize.minimize(dual, np.zeros(4), jac=True, tol=1e-9)
    stay, leave = np.exp(found.x[:2])
    return leave / (stay + leave)


def claims() -> Iterator[Item]:
    logs = {weights.MULTIPLIERS[count]: -sp.log(weight) for count, weight in WEIGHTS.items()}
    powers = sp.prod(weight ** weights.PATH_COUNTS[count] for count, weight in WEIGHTS.items())

    def relative_probability() -> sp.Expr:
        best, _ = weights.caliber_maximum()
        return sp.expand(best / best.subs(dict.fromkeys(weights.PATH_COUNTS.values(), 0)))

    yield Identity(
        "caliber.eq5",
        powers,
        equals=lambda: relative_probability().subs(logs),
        title="The caliber is greatest for Eq. 2, with each weight exp(−λ)",
        source="Wu et al., Eq. 5",
        note="So the multipliers, which the prose calls log probabilities, are minus those.",
    )
    chains = Grid(omega_f=0.1, omega_r=0.3, frames=[10, 1000])
    rank = partial(
        Numeric,
        reference=_fixed_weights,
        grid=chains,
        absolute_tolerance=0.5,
        route="counting the independent slopes of the means in the log weights",
        source="Wu et al., before Eq. 1",
    )
    yield rank(
        "caliber.weights.four",
        4,
        expected="refuted",
        title="The four mean counts fix the four weights",
        finding="interpretation",
        statement="Four measured mean counts determine four unknown weights.",
        note="They fix three, since a common factor cancels, and in long paths two. The paper's "
        "later choice of probabilities removes that freedom, so no prediction changes.",
    )
    yield rank("caliber.weights.three", 3, title="The mean counts fix three weights")
    yield rational_identity(
        "caliber.weights.two",
        lambda: [cumulant_per_step(count, "N_ab") for count in WEIGHTS],
        equals=lambda: [cumulant_per_step(count, "N_ba") for count in WEIGHTS],
        title="In long paths ω_f and ω_r move every mean alike, which leaves two weights",
        source="Wu et al., before Eq. 1",
    )
    yield rational_identity(
        "caliber.weights.common-factor",
        lambda: [sp.cancel(short_mean(count).xreplace(_SCALED)) for count in WEIGHTS],
        equals=lambda: [short_mean(count) for count in WEIGHTS],
        title="A factor common to the four weights changes no mean",
        source="Wu et al., Eq. 2",
    )
    yield Numeric(
        "caliber.fit",
        lambda omega_f, omega_r, frames: weights.forward_weight()(
            **{count: exact(count)(omega_f, omega_r, frames) for count in ("N_aa", "N_ab")}
        ),
        reference=_minimised,
        grid=Grid(omega_f=0.1, omega_r=0.3, frames=20),
        tolerance=1e-5,
        route="a search for the minimum",
        title="ln Q − Σ ⟨N_j⟩ ln w_j is least at ω_f = ⟨N_ab⟩/(⟨N_aa⟩ + ⟨N_ab⟩)",
        source="Wu et al., after Eq. 2",
        note="The prose speaks of maximising Q. What is maximised is the caliber, as the Appendix "
        "says, and this minimum is its dual.",
    )
    yield rational_identity(
        "caliber.probabilities",
        lambda: [weight / partition.eigenvalues()[0] for weight in (alpha, beta)],
        equals=lambda: [_staying("N_aa", "N_ab"), _staying("N_bb", "N_ba")],
        title="Any weights act as the probabilities α/ξ and β/ξ of staying",
        source="Wu et al., after Eq. 4",
        note="So α + ω_f = β + ω_r = 1 is a choice. Made before differentiating, it leaves Q = 1.",
    )


def _staying(stay: str, leave: str) -> sp.Expr:
    stays, leaves = (log_derivative(partition.eigenvalues()[0], count) for count in (stay, leave))
    return stays / (stays + leaves)
