import numpy as np
import pytest
from scipy.linalg import expm, null_space

from twostate import InputError, simulate_photons

USUAL = {"efficiencies": [0.2, 0.8], "rates": [[0, 1], [3, 0]], "count_rate": 5, "bursts": 50}


@pytest.mark.parametrize(
    ("levels", "rates"),
    [([0.1, 0.9], [[0, 1], [3, 0]]), ([0, 0.4, 1], [[0, 4, 1], [0, 0, 2], [3, 0, 0]])],
)
def test_pairs_of_colours_follow_the_master_equation(levels, rates):
    bursts = 200_000
    photons = simulate_photons(
        efficiencies=levels, rates=rates, count_rate=5, bursts=bursts, burst_photons=2
    )
    generator = np.array(rates) - np.diag(np.sum(rates, axis=1))
    populations = null_space(generator.T)[:, 0]
    populations /= populations.sum()
    gaps, colours = np.diff(photons.times)[::2], photons.colours.reshape(-1, 2)
    assert gaps.mean() == pytest.approx(0.2, rel=0.012)
    assert colours[:, 0].mean() == pytest.approx(populations @ levels, abs=0.005)
    for low, high in ((0, 0.04), (0.2, 0.3)):
        chosen = (low < gaps) & (gaps < high)
        both = (populations * levels) @ expm(generator * gaps[chosen].mean()) @ levels
        assert colours[chosen].all(axis=1).mean() == pytest.approx(both, abs=0.012)


def test_bursts_of_one_duration_hold_poisson_photons():
    photons = simulate_photons(**USUAL | {"bursts": 20_000}, duration=4)
    counts = np.diff(photons.offsets)
    assert (counts.mean(), counts.var()) == pytest.approx((20, 20), rel=0.05)
    assert np.quantile(photons.times, [0, 0.25, 0.9, 1]) == pytest.approx([0, 1, 3.6, 4], abs=0.02)


def test_the_seed_fixes_the_photons():
    seeds = 1, np.random.default_rng(1), 2
    a, b, c = (simulate_photons(**USUAL, duration=1, seed=seed).times.tolist() for seed in seeds)
    assert a == b != c


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"duration": None}, "either"),
        ({"burst_photons": 5}, "either"),
        ({"duration": 1e12}, "photons; the limit"),
        ({"rates": [[0, 1e15], [1e15, 0]]}, "jumps"),
        ({"rates": [[0, 0], [0, 0]]}, "equilibrium"),
        ({"rates": [[-1, 1], [1, -1]]}, "diagonal"),
        ({"rates": [1, 1]}, "2 by 2"),
        ({"efficiencies": [0.2, 80]}, "from 0 to 1"),
        ({"count_rate": float("nan")}, "count rate"),
        ({"bursts": 2.5}, "whole"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        simulate_photons(**USUAL | {"duration": 1} | change)
