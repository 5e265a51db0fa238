"""The cumulants, the distribution of N_B and the Maxwell-like relation against simulated chains."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from twostate.theory.caliber.cumulants import FIGURES, FINITE, describe, name_of
from twostate.theory.caliber.partition import never_in_b
from twostate.theory.caliber.paths import Paths
from twostate.verification.caliber import experiments
from twostate.verification.caliber.prediction import exact, long_path_form
from twostate.verification.harness import (
    Claim,
    Covariance,
    Cumulant,
    Effort,
    Grid,
    Item,
    Limit,
    Mean,
    Numeric,
    Probability,
)

_claim = partial(Claim, experiment=experiments.chain, min_replicates=2**13, max_replicates=2**23)


def claims(effort: Effort) -> Iterator[Item]:
    fineness = 0.4 if effort == "full" else 1
    yield from _cumulants(fineness)
    yield from _long_paths(fineness)
    yield from _maxwell(fineness)
    yield from _ratio(fineness)


def _cumulants(fineness: float) -> Iterator[Item]:
    chains = Grid.of(
        [
            {"omega_f": 0.004, "omega_r": 0.05, "frames": 100},
            {"omega_f": 0.05, "omega_r": 0.6, "frames": 12},
            {"omega_f": 0.2, "omega_r": 0.01, "frames": 40},
            {"omega_f": 0.02, "omega_r": 0.3, "frames": 60},
        ]
    )
    for counts, formula in FINITE.items():
        order = len(counts)
        yield _claim(
            f"caliber.chain.{name_of(counts)}",
            formula,
            statistic=Cumulant(order, *counts) if order > 1 else Mean(*counts),
            grid=chains,
            tolerance=(0.04, 0.06, 0.15, 0.3)[order - 1] * fineness,
            title=f"The closed form gives the {describe(counts)} in simulated chains",
            source=FIGURES.get(counts, "Wu et al., Eq. 2"),
        )
    general = partial(
        _claim,
        grid=Grid(frames=[10, 30, 60, 120]),
        tolerance=0.08 * fineness,
        source="Wu et al., after Eq. 4",
    )
    yield general(
        "caliber.chain.changing-weights",
        lambda frames: Paths(experiments.oscillating(frames), frames, [1, 0]).cumulant(
            "N_B", "N_bb"
        ),
        experiment=experiments.driven_chain,
        statistic=Covariance("N_B", "N_bb"),
        title="A different G at each step gives the covariances of a driven chain",
    )
    yield general(
        "caliber.chain.three-states",
        lambda frames: Paths(experiments.THREE_STATES, frames).cumulant("N_C", "N_ca"),
        experiment=experiments.three_states,
        statistic=Covariance("N_C", "N_ca"),
        title="A larger G gives the covariances of three states",
    )


def _long_paths(fineness: float) -> Iterator[Item]:
    """A hundred relaxation times or more. One state is rare, or the higher cumulants would drown
    in the noise of the variance."""
    chains = Grid.of(
        [
            {"omega_f": 0.004, "omega_r": 0.3, "frames": 500},
            {"omega_f": 0.008, "omega_r": 0.6, "frames": 300},
            {"omega_f": 0.015, "omega_r": 0.5, "frames": 300},
            {"omega_f": 0.4, "omega_r": 0.007, "frames": 400},
        ]
    )
    for counts in [*FINITE, ("N_B", "N_B", "N_ab"), ("N_B", "N_ab", "N_ab")]:
        order = len(counts)
        yield _claim(
            f"caliber.long.{name_of(counts)}.simulated",
            long_path_form(counts),
            statistic=Cumulant(order, *counts) if order > 1 else Mean(*counts),
            grid=chains,
            tolerance=(0.03, 0.06, 0.15, 0.3)[order - 1] * fineness**0.5,
            title=f"The largest eigenvalue gives the {describe(counts)} in long simulated chains",
            source="Wu et al., Appendix",
        )


def _maxwell(fineness: float) -> Iterator[Item]:
    chain = Grid(omega_f=[0.02, 0.04], omega_r=[0.15, 0.25], frames=200)
    response = partial(
        _claim,
        formula=exact("N_ab", "N_bb"),
        experiment=experiments.response,
        tolerance=0.15 * fineness,
        source="Wu et al., Eq. 3",
    )
    for weight, nudge, count in [("omega_f", 0.1, "N_bb"), ("beta", 0.02, "N_ab")]:
        yield response(
            f"caliber.eq3.{weight.replace('_', '-')}",
            statistic=Mean(count),
            grid=chain * Grid(weight=weight, nudge=nudge),
            title=f"Changing {weight} alone moves the mean of {count} by cov(N_ab, N_bb)",
            note="Whole paths are drawn from Eq. 2, with the weight raised and lowered.",
        )


def _near_equilibrium(omega_f: float, omega_r: float, frames: int) -> float:
    ratios, shares = Paths.two_state(omega_f, omega_r, frames).ratio_distribution()
    return shares[np.isclose(ratios, omega_r / omega_f, rtol=0.1)].sum()


def _ratio(fineness: float) -> Iterator[Item]:
    source = "Wu et al., Fig. 4"
    chain = Grid(omega_f=0.02, omega_r=0.03)
    yield Numeric(
        "caliber.ratio.infinite",
        never_in_b,
        reference=lambda omega_f, omega_r, frames: Paths.two_state(
            omega_f, omega_r, frames
        ).distribution()[0],
        grid=chain * Grid(frames=[10, 100, 500]),
        absolute_tolerance=1e-12,
        route="the exact distribution of N_B",
        title="The closed form gives the share of paths with N_B = 0",
        source=source,
        note="Such paths leave N_A/N_B without a mean, strictly. The paper's average of about 1 "
        "is best read as the ratio of the means.",
    )
    yield Limit(
        "caliber.ratio.narrows",
        1,
        reference=_near_equilibrium,
        grid=chain * Grid(frames=[100, 1000, 10_000, 100_000, 300_000]),
        along="frames",
        tolerance=1e-3,
        title="In long paths N_A/N_B lies within 10% of the equilibrium constant",
        source=source,
    )
    yield _claim(
        "caliber.ratio.bad-actors",
        lambda omega_f, omega_r, frames: Paths.two_state(omega_f, omega_r, frames).bad_actors(),
        statistic=Probability(lambda N_A, N_B: N_B > N_A),
        grid=chain * Grid(frames=[10, 100, 300, 1000]),
        tolerance=0.1 * fineness,
        title="The exact distribution gives the share of bad actors, which falls with length",
        source=source,
        note="A bad actor spends most of its time in the state that is rarer at equilibrium.",
    )
