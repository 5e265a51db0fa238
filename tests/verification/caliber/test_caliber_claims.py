from dataclasses import replace

import numpy as np
import pytest

from twostate import verify
from twostate.analyses.cumulants import joint_cumulant
from twostate.theory.caliber.bead import bead_kinetics
from twostate.theory.caliber.cumulants import FIGURES
from twostate.verification.caliber import experiments
from twostate.verification.caliber.prediction import OverPrediction, chain_with, exact
from twostate.verification.harness import Grid
from twostate.verification.suites import built_in


def verdict(claim_id, **changes):
    (claim,) = built_in(claim_id, "quick")
    return verify(replace(claim, **changes), workers=1)[claim_id].verdict


@pytest.mark.parametrize("counts", FIGURES)
def test_a_cumulant_is_set_against_the_chain_with_the_same_means(counts):
    sample = experiments.chain(
        np.random.default_rng(1), size=2000, omega_f=0.05, omega_r=0.3, frames=40
    )
    statistic = OverPrediction(counts)
    estimate = statistic.estimate(np.transpose([sample[name] for name in statistic.outputs]), 0)
    chain = chain_with(sample["N_ba"].mean(), sample["N_B"].mean(), 40)
    assert exact("N_ba")(**chain) == pytest.approx(sample["N_ba"].mean())
    measured = joint_cumulant(*(sample[count] for count in counts)).value
    assert estimate.value == pytest.approx(measured / exact(*counts)(**chain))
    low, high = estimate.interval(1e-4)
    assert low < 1 < high


@pytest.mark.parametrize(
    ("claim_id", "wrong"),
    [
        ("caliber.finite.k4-NB", exact("N_B", "N_B", "N_B", "N_A")),
        ("caliber.chain.k3-Nba", exact("N_ba", "N_ba")),
        ("caliber.eq3.omega-f", exact("N_ab", "N_ab")),
        ("caliber.ratio.bad-actors", 0.5),
        ("caliber.long.k4-NB.simulated", exact("N_B", "N_B", "N_B")),
        ("caliber.long.var-NB", exact("N_bb", "N_bb")),
    ],
)
def test_a_wrong_prediction_is_refuted(claim_id, wrong):
    assert verdict(claim_id, formula=wrong) == "refuted"


@pytest.mark.parametrize("name", ["var-Nba", "k3-Nba"])
def test_the_bead_claims_fail_on_a_bare_threshold(name):
    grid = Grid(distance=200, spacing=2.3, tilt=1, frames=2000, boxcar=1)
    assert verdict(f"caliber.bead.boxcar.{name}", grid=grid) == "refuted"


@pytest.mark.parametrize("distance", [200, 700])
def test_the_traps_put_the_minima_as_far_apart_as_asked(distance):
    left, right = bead_kinetics(**experiments.traps(distance, 2.35, 2)).wells
    assert 1000 * (right - left) == pytest.approx(distance, rel=0.005)
