import math

import numpy as np
import pytest

from twostate.numerics.estimates import WITHHELD, Z95, Estimate
from twostate.numerics.inference.comparison import contrasts, refusal, spanning
from twostate.numerics.inference.findings import Findings
from twostate.numerics.inference.parameters import Range
from twostate.numerics.inference.quantities import Quantities, Reported


def test_a_contrast_is_over_the_noise_of_the_briefer_visit():
    found = contrasts(np.array([0, 1, 3]), np.array([1, 3, 5]), np.array([50, 8, 2]), blur=0.5)
    assert found == pytest.approx([1 / math.sqrt(2 / 8 + 0.25), 2 / math.sqrt(4 / 2 + 0.25)])


@pytest.mark.parametrize(
    ("excess", "shares", "apart", "expected"),
    [
        (1, [0.5, 0.5], [0.1], None),
        (-1, [0.6, 0.4], [9], ("chance", 1)),
        (1e4, [0.5, 0.02, 0.48], [9, 9], ("rare", 1)),
        (1e4, [0.1, 0.5, 0.4], [9, 1.9], ("unresolved", 2)),
        (1, [0.1, 0.5, 0.4], [9, 2.1], None),
    ],
)
def test_a_state_needs_a_gain_a_share_and_a_contrast(excess, shares, apart, expected):
    assert refusal(excess, np.array(shares), np.array(apart)) == expected


def found(**keys):
    quantities = Quantities({key: Reported((len(x),), Range(0, 1)) for key, x in keys.items()})
    estimates = [estimate for each in keys.values() for estimate in each]
    return Findings(None, quantities, estimates, None, None, [], False)


def test_an_interval_spans_the_rivals_and_the_counting_error_stays():
    fixed = Estimate(5.0, 0.0, [5.0, 5.0])
    lead = found(rates=[Estimate(10, 1, [8, 12]), WITHHELD, fixed], own=[Estimate(1, 1, [0, 3])])
    rival = found(other=[fixed], rates=[Estimate(20, 2, [16, 24])] * 3)
    assert spanning(lead, [rival]).estimates == [(10, 1, [8, 24]), WITHHELD, fixed, (1, 1, [0, 3])]


def test_a_doubt_adds_in_quadrature_to_the_logarithm():
    lead = found(rates=[Estimate(1, 0.3, [0.0, math.exp(0.3 * Z95)])])
    (widened,) = spanning(lead, [], {"rates": 0.4}).estimates
    assert widened.interval == pytest.approx([0, math.exp(0.5 * Z95)])
