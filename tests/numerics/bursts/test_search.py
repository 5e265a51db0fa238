from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from twostate import InputError, fit_photons
from twostate.analyses.photons.corrections import Corrections
from twostate.numerics.bursts.gating import colours_of
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.bursts.simulate import simulate_stream
from twostate.numerics.bursts.stream import Stream

DYES = {"donor": [0, 8], "acceptor": [1]}
MOLECULE = {"efficiencies": [0.5], "rates": [[0]], "count_rate": 1e5, "duration": 2e-3}


@pytest.fixture(scope="module")
def stream():
    return simulate_stream(**MOLECULE, bursts=200, alternation=1e-4, donor_only=0.3, seed=1)


def test_alternation_gates_with_an_offset_and_a_window_that_wraps():
    ticks = np.array([4, 5, 14, 15, 30, 30, 55, 95, 2**60 + 29])  # the last is 5 modulo 100
    detectors = np.array([1, 8, 1, 0, 1, 0, 1, 3, 1])
    windows = {"donor_window": (90, 10), "acceptor_window": (20, 50)}
    routing = Routing(**DYES, **windows, alex_period=100, alex_offset=5)
    assert colours_of(Stream(ticks, detectors, 1e-9), routing).tolist() == [*map(int, "101425431")]


def test_interleaved_pulses_are_gated_by_nanotime_and_never_merged_unasked():
    rng = np.random.default_rng(0)
    detectors, late = rng.integers(2, size=20_000), rng.random(20_000) < 0.3
    decay = 100 + np.minimum(rng.exponential(300, 20_000), 1800).astype(int)
    one, two = (
        Stream(np.arange(20_000), detectors, 1e-8, decay + shift * (late & (detectors == 1)))
        for shift in (0, 2000)
    )
    dyes = {"donor": 0, "acceptor": 1}
    assert_array_equal(colours_of(one, Routing(**dyes)), detectors)
    with pytest.raises(InputError, match="two pulses"):
        colours_of(two, Routing(**dyes))
    gated = Routing(**dyes, donor_window=(0, 2000), acceptor_window=(2000, 4096))
    assert_array_equal(colours_of(two, gated), detectors * (1 + late))


def test_the_background_ignores_bursts_and_follows_a_drift():
    halves = [
        simulate_stream(**MOLECULE, bursts=600, burst_rate=10, background=rate, seed=rate)
        for rate in (1000, 3000)
    ]
    ticks = np.append(halves[0].ticks, halves[1].ticks + halves[0].ticks[-1])
    joined = Stream(ticks, np.concatenate([half.detectors for half in halves]), 1e-8)
    assert len(halves[0]) > 3 * 60 * 1000  # the mean rate is far above the background's
    _, record = find_bursts(joined, halves[0].routing, Search())
    assert_allclose(record["background"], [[500, 500, 0], [1500, 1500, 0]], rtol=0.08)


@pytest.mark.parametrize("keep_edges", [True, False])
def test_the_search_and_the_cuts_match_their_definition(stream, keep_edges):
    labels = colours_of(stream, stream.routing)
    ticks, colours = stream.ticks[labels < 3], labels[labels < 3]
    bursts = []
    for first in np.flatnonzero(ticks[9:] - ticks[:-9] <= 10 / (4321 * stream.tick)):
        if bursts and first < bursts[-1][1]:
            bursts[-1][1] = first + 10
        else:
            bursts.append([first, first + 10])
    for burst in () if keep_edges else bursts:
        own = ticks[slice(*burst)]
        bright = burst[0] + 2 + np.flatnonzero(own[4:] - own[:-4] <= 4 / (2 * 4321 * stream.tick))
        burst[:] = (bright[0], bright[-1] + 1) if len(bright) else (0, 0)
    large = [slice(*x) for x in bursts if (colours[slice(*x)] < 2).sum() >= 30]
    kept = [x for x in large if (colours[x] == 2).sum() >= 15]
    assert len(bursts) > len(large) > len(kept) > 100

    photons, record = find_bursts(
        stream, stream.routing, Search(min_rate=4321, keep_edges=keep_edges)
    )
    assert_array_equal(photons.times, np.concatenate([ticks[x] for x in kept]) * stream.tick)
    assert_array_equal(photons.colours, np.concatenate([colours[x] for x in kept]))
    assert np.diff(photons.offsets).tolist() == [x.stop - x.start for x in kept]
    removed = record["removed"]
    assert removed["too_few_photons"]["bursts"] == len(bursts) - len(large)
    assert removed["too_few_acceptor_photons"]["bursts"] == len(large) - len(kept)
    assert sum(step["photons"] for step in removed.values()) + len(photons) == len(stream)


def test_the_default_threshold_is_six_times_the_background(stream):
    photons, record = find_bursts(stream, stream.routing, Search(background_window=1e4))
    (rates,) = record["background"]
    same, _ = find_bursts(stream, stream.routing, Search(min_rate=6 * sum(rates)))
    assert_array_equal(photons.times, same.times)
    assert 0.55 * 200 < photons.bursts < 0.85 * 200  # 70% have an acceptor


def test_background_at_the_edges_of_bursts_does_not_pass_for_exchange():
    molecule = {"efficiencies": [0.25, 0.75], "rates": [[0, 100], [100, 0]], "count_rate": 2e5}
    stream = simulate_stream(**molecule, bursts=2000, duration=3e-4, background=2000, burst_rate=5)
    trimmed, whole = (
        fit_photons(replace(find_bursts(stream, stream.routing, search)[0], surroundings=None), 2)
        for search in (Search(), Search(keep_edges=True))
    )
    error = trimmed.errors["relaxation_rate"]
    assert trimmed.relaxation_rate == pytest.approx(200, abs=4.5 * error)
    assert whole.relaxation_rate > trimmed.relaxation_rate + 4 * error


def test_a_photon_is_background_by_the_count_rate_around_it(stream):
    photons, record = find_bursts(stream, stream.routing, Search(background_window=1e4))
    times, (rates,) = (
        stream.ticks[colours_of(stream, stream.routing) < 3] * stream.tick,
        record["background"],
    )
    at = np.searchsorted(times, photons.times)
    gaps, around = (times[at + 3] - times[at - 3]) / 6, photons.surroundings
    levels = np.digitize(gaps * sum(rates), [0.0125, 0.025, 0.05, 0.1, 0.2])
    assert np.mean(around.levels == levels) > 0.999  # photons can share a tick
    assert_allclose(around.stray, np.outer(np.bincount(levels, gaps), rates), rtol=0.01)
    assert_array_equal(around.photons.sum(0), record["colours"])


@pytest.mark.parametrize("min_rate", [0, 2000])
def test_a_molecule_that_stays_is_not_its_own_background(min_rate):
    rng = np.random.default_rng(0)
    steady = Stream(np.sort(rng.integers(10**8, size=20_000)), rng.integers(2, size=20_000), 1e-8)
    photons, _ = find_bursts(steady, Routing(donor=0, acceptor=1), Search(min_rate=min_rate))
    assert photons.surroundings is None


@pytest.mark.parametrize("efficiency", [0, 0.2, 0.9])
def test_corrections_undo_what_an_instrument_does(efficiency):
    leakage, direct, gamma = 0.08, 0.05, 1.3
    donor = (1 - efficiency) / gamma
    acceptor = efficiency + leakage * donor + direct
    corrections = Corrections(leakage=leakage, direct_excitation=direct, gamma=gamma)
    corrected = corrections.efficiency(acceptor / (donor + acceptor))
    assert corrected == pytest.approx(efficiency, abs=1e-12)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (Routing, {"donor": 0, "acceptor": [0, 1]}, "cannot be both"),
        (Routing, {"donor": "green"}, "takes numbers"),
        (Routing, {"donor": 0.5}, "whole numbers"),
        (Routing, {"donor_window": [5]}, "a start and a stop"),
        (Routing, {"alex_period": 1e-4}, "in ticks"),
        (Search, {"search_photons": 1}, "two photons"),
        (Search, {"threshold": 0}, "--threshold"),
        (Search, {"min_rate": float("nan")}, "--min-rate"),
        (Corrections, {"leakage": 8}, "from 0 to below 1"),
        (Corrections, {"gamma": 0}, "gamma"),
    ],
)
def test_impossible_settings_are_refused(kind, options, message):
    with pytest.raises(InputError, match=message):
        kind(**options)
