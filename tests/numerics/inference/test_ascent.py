import numpy as np
import pytest

from twostate.numerics.inference.ascent import ascend


@pytest.mark.filterwarnings("error")
def test_a_climb_that_ends_on_a_plateau_waits_quietly_for_the_others():
    def ramp_to_one(points, rows):
        return 100 * points.clip(max=1).sum(1), 100.0 * (points < 1)

    climbs = ascend(ramp_to_one, np.array([[0.99], [-1.0]]), np.ones((2, 1, 1)), 1e-6)

    assert list(climbs.log_likelihoods) == [100, 100]
