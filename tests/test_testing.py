import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twostate import Claim, testing


@given(testing.models(states=3), testing.photons(), testing.traces())
def test_strategies_give_valid_data(model, photons, traces):
    low, middle, high = model["efficiencies"]
    assert 0.05 <= low <= middle - 0.0999 <= high - 0.1998 <= 0.7503
    assert 1 <= photons.bursts <= len(photons)
    assert traces.kind == "signal"


def test_a_failure_shrinks_and_says_how_to_repeat_it():
    tried = []

    @given(st.integers(1, 1000))
    def wrong_from_ten_up(mean):
        tried.append(mean)
        formula = mean if mean < 10 else 2 * mean
        claim = Claim("poisson", formula, experiment=lambda rng: rng.poisson(mean), tolerance=0.2)
        testing.assert_confirmed(claim)

    with pytest.raises(AssertionError, match=r"(?s)poisson: Refuted.*seed=0"):
        wrong_from_ten_up()
    assert tried[-1] == 10


def test_a_starved_claim_does_not_pass():
    claim = Claim("c", 1, experiment=lambda rng: rng.exponential(), tolerance=0.1, max_replicates=9)
    with pytest.raises(AssertionError, match="Inconclusive"):
        testing.assert_confirmed(claim)


def test_consistency():
    testing.assert_consistent(lambda rng, n: rng.normal(3, 1, n).mean(), 3, size=20)
    testing.assert_consistent(lambda rng, n: rng.random(n).max(), 1, size=50, order=1)
    with pytest.raises(AssertionError, match="consistency: Refuted"):
        testing.assert_consistent(lambda rng, n: rng.normal(3.5, 1, n).mean(), 3, size=20)


def test_calibration():
    def interval(reach):
        return lambda rng: rng.normal() + reach * np.array([-1, 1])

    testing.assert_calibrated(interval(1.96), 0)
    with pytest.raises(AssertionError, match="calibration: Refuted"):
        testing.assert_calibrated(interval(1.2), 0)
