from functools import reduce

import numpy as np
import pytest
from photon_artefacts import measured, on_a_clock, rescaled

from twostate import Photons, fit_photons, read_photons
from twostate.analyses.photons.flags import clock_doubt
from twostate.numerics.photons.distortions import with_afterpulses, with_dead_time
from twostate.numerics.photons.timing import detector_faults, without_faults


@pytest.fixture(scope="module")
def fast():
    return measured(1, 25e3)


@pytest.mark.parametrize("tick", [1e-12, 50e-9])
@pytest.mark.parametrize(
    ("name", "distort"),
    [
        ("afterpulses", lambda photons: with_afterpulses(photons, 0.03, 2e-7)),
        ("dead_time", lambda photons: with_dead_time(photons, 5e-7)),
    ],
)
def test_a_fault_is_named_and_its_bias_removed(fast, name, distort, tick):
    photons = on_a_clock(distort(fast), tick)
    faults = detector_faults(photons)
    assert faults[0].name == name
    left = reduce(without_faults, faults, photons)
    truth, biased, mended = (fit_photons(each, 2).relaxation_rate for each in (fast, photons, left))
    assert len(left) > (0.99 if name == "afterpulses" else 0.94) * len(fast)
    assert biased != pytest.approx(truth, rel=0.1)
    assert mended == pytest.approx(truth, rel=0.07)


@pytest.mark.parametrize("tick", [1e-12, 50e-9, 1e-6, 1e-4])
def test_very_fast_exchange_is_no_fault_on_any_clock(tick):
    photons = measured(2, 2e5, efficiencies=[0.05, 0.95])
    assert not detector_faults(on_a_clock(photons, tick))


def test_colour_blind_bunching_and_dead_time_are_no_fault(fast):
    assert not detector_faults(fast.where(fast.gaps > 1e-7))
    flickering = measured(3, 2e5, efficiencies=[0.5, 0.5], brightness=[1, 0], count_rate=1e5)
    assert not detector_faults(flickering)


def test_alternating_lasers_are_no_fault(shared):
    photons = read_photons(shared("data/photons/h2mm_bursts_2colour.txt"), clock=50e-9)
    assert not detector_faults(photons)
    assert clock_doubt(photons) is None


@pytest.mark.parametrize(
    ("factor", "cause"), [(50e-9, "read as ticks"), (1e3, "as seconds"), (2e7, "as seconds")]
)
def test_times_that_cannot_be_seconds(fast, factor, cause):
    assert cause in clock_doubt(rescaled(fast, factor)).message


def test_gaps_that_are_missing_or_all_zero():
    lone = Photons(np.zeros(4), np.array([0, 1, 0, 1]), np.arange(5))
    assert (clock_doubt(lone), detector_faults(lone)) == (None, [])
    together = Photons.from_bursts([[0, 0, 0]], [[0, 1, 0]])
    assert (clock_doubt(together).name, detector_faults(together)) == ("time_unit", [])
