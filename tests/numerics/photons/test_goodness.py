import numpy as np
import pytest
from photon_artefacts import measured

from twostate.analyses.photons import checked
from twostate.numerics.photons import goodness, simulate_photons
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of


def check_of(photons, states=2):
    return checked.recolouring_of(
        best_of(Prepared(photons), Model(states)), np.random.default_rng(0)
    )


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
    check = check_of(measured(1, bursts=400, **changes))
    assert not check.passed
    assert check.parts[part] < 1e-3


def test_a_misfit_has_a_size_that_more_data_do_not_change():
    small, large = (check_of(measured(1, bursts=n, donor_only=0.3)) for n in (500, 2000))
    assert small.misplaced == pytest.approx(large.misplaced, abs=0.07)
    assert small.missed == pytest.approx(large.missed, rel=0.6)
    right = check_of(measured(1, bursts=2000))
    assert right.misplaced < 0.06 < 0.1 < large.misplaced
    assert right.missed < large.missed / 10


def test_normal_sums_give_uniform_p_values():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(8, 12))  # with four sums that the others imply
    found = np.array(
        [goodness._tested(rng.normal(size=(60, 8)) @ mixing, 0)[0] for _ in range(1000)]
    )
    assert np.quantile(found, [0.05, 0.5, 0.9]) == pytest.approx([0.05, 0.5, 0.9], abs=0.06)


def test_a_large_data_set_is_checked_on_a_sample_that_still_shows_a_misfit(monkeypatch):
    monkeypatch.setattr(checked, "MOST_CHECKED", 20_000)
    molecule = {"efficiencies": [0.3, 0.7], "rates": [[0, 2e3], [3e3, 0]], "count_rate": 1e5}
    photons = simulate_photons(**molecule, bursts=1000, burst_photons=100, seed=1)
    wrong, right = (check_of(photons, states) for states in (1, 2))
    assert right.photons == pytest.approx(20_000, rel=0.05)
    assert right.passed
    assert not wrong.passed
