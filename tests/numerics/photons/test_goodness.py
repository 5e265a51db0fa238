import numpy as np
import pytest
from photon_artefacts import measured

from twostate.numerics.photons import goodness
from twostate.numerics.photons.choice import Contest
from twostate.numerics.photons.schemes import Prepared, Scheme


def two_state_check(photons):
    contest = Contest(Prepared(photons), 0)
    return contest.check(contest.enter(Scheme(2)))


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"donor_only": 0.15}, "burst_efficiencies"),
        ({"brightness": [1, 0.5]}, "brightness"),
        ({"efficiencies": [0.5, 0.5], "spread": 0.15}, "colour_runs"),
        ({"blinking": (1e4, 3e4)}, "colour_correlation"),
    ],
)
def test_each_group_of_sums_finds_its_misfit(changes, part):
    check = two_state_check(measured(1, bursts=400, **changes))
    assert not check.passed
    assert check.parts[part] < 1e-3


def test_normal_sums_give_uniform_p_values():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(8, 12))  # with four sums that the others imply
    found = np.array([goodness._p_value(rng.normal(size=(60, 8)) @ mixing, 0) for _ in range(1000)])
    assert np.quantile(found, [0.05, 0.5, 0.9]) == pytest.approx([0.05, 0.5, 0.9], abs=0.06)
