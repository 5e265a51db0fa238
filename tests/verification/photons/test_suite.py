from dataclasses import replace

import numpy as np
import pytest

from twostate import Grid, verify
from twostate.verification.forms import form
from twostate.verification.photons.limits_simulation import InverseInformation
from twostate.verification.suites import built_in


def claim(claim_id):
    (found,) = built_in(claim_id, "quick")
    return found


@pytest.mark.parametrize("check", ["printed", "quadrature", "curvature"])
def test_eq_3_times_1_3_is_refuted(check):
    true = claim(f"photons.eq3.{check}")
    planted = form(true.formula, lambda formula: 1.3 * formula.expression)
    budget = {"max_replicates": 32} if check == "curvature" else {}
    (result,) = verify(replace(true, formula=planted, **budget), workers=1)
    assert result.verdict == "refuted"
    assert check == "printed" or "constant factor of 0.7" in result.explanation


def test_a_starved_run_is_inconclusive():
    starved = replace(claim("photons.eq3.scatter"), max_replicates=50)
    assert verify(starved, workers=1).exit_status == 3


def test_a_fast_limit_is_refuted_outside_its_regime():
    outside = Grid(E1=0.35, E2=0.55, p1=0.35, k=0.05, n=1, N=1000, M=1)
    (result,) = verify(replace(claim("photons.eq8d.simulated"), grid=outside), workers=1)
    assert result.verdict == "refuted"


def test_the_interval_of_an_inverse_information_covers_it():
    rng, statistic = np.random.default_rng(0), InverseInformation("p1", "k")
    mixing = np.eye(4) + np.eye(4, k=1)
    samples = rng.laplace(0, 0.5**0.5, (300, 1000, 4)) @ mixing
    truth = np.linalg.inv(mixing.T @ mixing)[2, 3]
    low, high = np.transpose([statistic.estimate(sample, 0).interval(0.2) for sample in samples])
    assert 0.69 < np.mean((low < truth) & (truth < high)) < 0.93
