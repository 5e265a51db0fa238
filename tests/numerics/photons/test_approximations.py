import numpy as np
import pytest

from twostate import Photons, simulate_photons
from twostate.numerics.photons import TwoState, log_likelihood
from twostate.numerics.photons.approximations import windowed_log_likelihood

MODEL = TwoState((0.2, 0.7), 0.3, 0.5)
PHOTONS = simulate_photons(
    efficiencies=MODEL.efficiencies, rates=MODEL.rates, count_rate=1, bursts=3, burst_photons=9
)


def runs(length, starts):
    """Eq. 1 summed over the runs of this length that begin at these photons of each burst."""
    rows = [first + start + np.arange(length) for first in PHOTONS.offsets[:-1] for start in starts]
    pieces = Photons.from_bursts(
        [PHOTONS.times[r] for r in rows], [PHOTONS.colours[r] for r in rows]
    )
    return log_likelihood(pieces, MODEL)


@pytest.mark.parametrize("window", [2, 3])
def test_it_is_the_papers_ratio_of_short_sequences(window):
    expected = runs(window, range(10 - window)) - runs(window - 1, range(1, 10 - window))
    assert windowed_log_likelihood(PHOTONS, MODEL, window) == pytest.approx(expected, rel=1e-12)


def test_a_window_as_long_as_a_burst_is_eq_1():
    assert windowed_log_likelihood(PHOTONS, MODEL, 9) == pytest.approx(runs(9, [0]), rel=1e-12)
