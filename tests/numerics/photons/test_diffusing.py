"""Molecules that diffuse: the focus, background and other molecules."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm
from solutions import BLINKING, measured, two

from twostate import InputError, analyse_photons, fit_photons
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.search import Search, find_bursts
from twostate.numerics.bursts.simulate import simulate_stream
from twostate.numerics.bursts.stream import Stream
from twostate.numerics.photons.focus.fit import focus_objective
from twostate.numerics.photons.focus.shells import passage_ends
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.paths import recolour, state_path
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of
from twostate.numerics.photons.joining import joined, of_files


def diffusing(rate, levels=(0.15, 0.85), **changes):
    usual = {"count_rate": 1e5, "duration": 1e-3, "background": 3000, "burst_rate": 10, "seed": 1}
    stream = simulate_stream(efficiencies=levels, rates=[[0, rate], [rate, 0]], **usual | changes)
    return find_bursts(stream, stream.routing, Search())[0]


def static_molecules(levels, molecules, seconds):
    """Each crosses the focus at a random time, over 1,500 background photons a second."""
    rng = np.random.default_rng(1)
    owner = np.repeat(np.arange(molecules), rng.poisson(120, molecules))
    times = rng.normal(rng.uniform(1, seconds - 1, molecules)[owner], 8e-4)
    stray = rng.uniform(0, seconds, 1500 * seconds)
    chances = np.append(rng.choice(levels, molecules)[owner], np.full(len(stray), 0.4))
    ticks = (np.append(times, stray) / 1e-8).astype(np.int64)
    order = ticks.argsort()
    stream = Stream(ticks[order], (rng.random(len(ticks)) < chances[order]).astype(np.uint8), 1e-8)
    return find_bursts(stream, Routing(donor=[0], acceptor=[1]), Search())[0]


def flags(fit):
    return [flag.name for flag in fit.flags]


@pytest.fixture(scope="module")
def uneven():
    return measured(np.random.default_rng(1), **two(3000, brightness=[1, 0.5], seconds=100))


@pytest.fixture(scope="module")
def few():
    return diffusing(1000, bursts=60, alternation=1e-4, background=2000)


def test_unequal_brightness_biases_the_colours_alone_and_not_the_focus(uneven):
    bare = fit_photons(replace(uneven, surroundings=None), 2)
    assert bare.rates[1][0] > 1.6 * bare.rates[0][1]
    for fit in (analyse_photons(uneven), fit_photons(uneven, 2)):
        assert fit.model == "two-state"
        assert (fit.rates[0][1], fit.rates[1][0]) == pytest.approx((3000, 3000), rel=0.17)
        assert fit.brightness[1] == pytest.approx(0.5, abs=0.05)
        assert fit.efficiencies == pytest.approx([0.25, 0.75], abs=0.025)


def test_gamma_fixes_the_ratio(uneven):
    fit = analyse_photons(uneven, 2, gamma=0.2)
    low, high = fit.efficiencies
    assert fit.brightness[1] == pytest.approx((1 + 4 * low) / (1 + 4 * high))
    assert fit.populations[0] == pytest.approx(0.5, abs=0.04)


def test_a_scheme_is_fitted_with_the_focus_too(uneven):
    fit = fit_photons(uneven, scheme="A <-> B : up, down")
    assert (fit.parameters["up"], fit.parameters["down"]) == pytest.approx((3000, 3000), rel=0.17)


def test_two_molecules_at_once_add_nothing_to_the_rates():
    photons = measured(np.random.default_rng(1), **two(100, occupancy=0.1, seconds=30))
    assert fit_photons(replace(photons, surroundings=None), 2).relaxation_rate > 340
    assert fit_photons(photons, 2).relaxation_rate == pytest.approx(200, rel=0.4)


@pytest.mark.parametrize("lasers", ["pulsed", pytest.param("alternating", marks=pytest.mark.slow)])
def test_the_default_sees_blinking_by_the_acceptors_laser(lasers):
    seconds = 25 if lasers == "pulsed" else 70
    fit = analyse_photons(
        measured(np.random.default_rng(1), **two(1000, **BLINKING, lasers=lasers, seconds=seconds))
    )
    assert ("blinking" in fit.model, "colour_2_left_out" in flags(fit)) == (True, False)
    assert fit.relaxation_rate == pytest.approx(2000, abs=4 * fit.errors["relaxation_rate"])
    assert fit.errors["relaxation_rate"] < 250


def test_the_passages_expected_are_those_of_a_count():
    """A source that switches between two count rates, simulated photon by photon."""
    rng, count_rates, gap, fewest = np.random.default_rng(1), np.array([0.5, 12.0]), 0.3, 8
    switches = rng.exponential(np.tile([2.0, 1.0], 30_000)).cumsum()
    times = np.sort(rng.uniform(0, switches[-1], rng.poisson(12 * switches[-1])))
    times = times[rng.random(len(times)) < count_rates[switches.searchsorted(times) % 2] / 12]
    sizes = np.diff(np.flatnonzero(np.diff(times) > gap))
    generator = np.array([[[-0.5, 0.5], [1.0, -1.0]]], complex)
    *_, runs = passage_ends(generator, count_rates[None], gap, fewest)
    assert runs[0].real * switches[-1] == pytest.approx((sizes >= fewest).sum(), rel=0.03)


def test_the_gradient_of_the_focus_is_that_of_its_likelihood(few):
    model = Model(2, ["donor_only", "blinking", "spread"], usual=True)
    objective = focus_objective(Prepared(few, all_colours=True), model, None)
    point = np.random.default_rng(0).uniform(0.05, 0.15, objective.parameters.count)
    for name, value in objective.first_values().items():
        group = objective.parameters.groups[name]
        point[group.coordinates] = group.range.coordinate(np.ravel(value)[group.free])
    steps = 1e-3 * np.eye(len(point))
    slopes = (objective(point + steps)[0] - objective(point - steps)[0]) / 2e-3
    assert objective(point[None])[1][0] == pytest.approx(slopes, rel=2e-3, abs=0.2)


@pytest.mark.parametrize("all_colours", [False, True])
def test_the_likelihood_and_the_path_mix_each_photon_with_its_background(few, all_colours):
    top = best_of(data := Prepared(few, all_colours), Model(2))
    generator, start, emissions, *_ = top.hidden
    photons, height, peak, own = data.photons, 0.0, 0.0, 0.0
    chances, path = photons.surroundings.chances(data.colours), state_path(few, top)
    for n, (gap, colour) in enumerate(zip(photons.gaps, photons.colours, strict=True)):
        stray = chances[photons.surroundings.levels[n]]
        shown = (1 - stray.sum()) * emissions[colour, :, 0] + stray[colour]
        if gap == np.inf:
            weights, best, moves = np.ones(2) / 2, np.ones(2), start.T.repeat(2, 0)
        else:
            moves = expm(generator * gap)
        weights, best = weights @ moves * shown, (best[:, None] * moves).max(0) * shown
        height, peak = height + np.log(weights.sum()), peak + np.log(best.max())
        weights, best = weights / weights.sum(), best / best.max()
        own += np.log(moves[path[n - 1], path[n]] * shown[path[n]])
    assert top.log_likelihood == pytest.approx(height, abs=0.05)
    assert own == pytest.approx(peak, abs=0.1)


def test_the_rim_of_the_focus_is_no_second_state_and_is_recoloured_as_it_looks():
    photons = static_molecules([0.95], 2000, 400)
    fit = analyse_photons(photons)
    assert (fit.model, flags(fit)) == ("one-state", ["no_dynamics"])
    assert fit.efficiencies == pytest.approx([0.95], abs=0.003)
    rng, rim = np.random.default_rng(0), photons.surroundings.levels >= 3
    drawn = [recolour(photons, fit.maximum, rng).colours[rim].mean() for _ in range(40)]
    assert photons.colours[rim].mean() == pytest.approx(np.mean(drawn), abs=0.012)
    assert np.mean(drawn) < 0.95 - 2 * 0.012  # so the molecule's own efficiency would not pass


def test_two_molecules_in_a_burst_do_not_pass_for_exchange():
    fit = analyse_photons(
        measured(np.random.default_rng(1), **two(1e-9, occupancy=0.05, seconds=25))
    )
    assert (len(fit.rates), flags(fit)[0], fit.rates[0][1]) == (2, "no_exchange", None)


def test_fixed_rates_stay(few):
    assert fit_photons(few, fixed={"relaxation_rate": 2000}).relaxation_rate == pytest.approx(2000)
    fit = fit_photons(few, fixed={"rates": [[None, 900], [None, None]]})
    assert (fit.rates[0][1], fit.errors["rates"][0][1]) == (pytest.approx(900), 0)
    assert fit.relaxation_rate == pytest.approx(900 + fit.rates[1][0])


def test_files_pool_their_surroundings_and_a_table_has_none(uneven):
    other, table = diffusing(1000, bursts=60), replace(uneven, surroundings=None)

    def together(*parts):
        return joined(parts, tuple({"bursts": part.bursts} for part in parts))

    pooled = together(uneven, table, other).surroundings
    assert_array_equal(pooled.levels[-len(other) :], other.surroundings.levels)
    stray = sum(part.surroundings.share(3) * len(part) for part in (uneven, other))
    assert_allclose(pooled.chances(3)[pooled.levels].sum(), stray)
    assert pooled.passages is None
    with pytest.raises(InputError, match="other photons"):
        replace(uneven, surroundings=pooled)
    own, again = (
        other.surroundings.passages,
        of_files(together(uneven, other), [1]).surroundings.passages,
    )
    assert_array_equal(again.photons.times, own.photons.times)
    assert again.seconds.sum() == own.seconds.sum()


@pytest.mark.parametrize("bleaches", [False, True])
def test_a_molecule_that_stays_in_the_focus_is_recognised(bleaches):
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, 20 if bleaches else 2, 400_000 if bleaches else 40_000))
    states = rng.exponential(1 / 200, 10_000).cumsum().searchsorted(times) % 2
    chances = np.select([times > 3, times > 2], [0.5, 0.05], 0.3 + 0.45 * states)
    seen = (times < 3) | (rng.random(len(times)) < 0.04)
    detectors = (rng.random(len(times)) < chances).view(np.uint8)
    stream = Stream((times[seen] / 1e-8).astype(np.int64), detectors[seen], 1e-8)
    fit = analyse_photons(find_bursts(stream, Routing(donor=[0], acceptor=[1]), Search())[0])
    assert (fit.model, "bleaching" in flags(fit)) == ("two-state", bleaches)
    assert fit.photons == pytest.approx(40_000, rel=0.03)
    assert fit.relaxation_rate == pytest.approx(400, rel=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [150, 1500])
@pytest.mark.parametrize("alternation", [None, 5e-5])
@pytest.mark.parametrize(("miss", "molecules"), [(0.25, 3000), (1.0, 12_000)])
def test_the_default_covers(rate, alternation, miss, molecules):
    setting = {"bursts": molecules, "burst_rate": molecules / 1000, "miss": miss}
    setting |= {"alternation": alternation, "count_rate": 1.5e5, "background": 2500}
    fits = [analyse_photons(diffusing(rate, **setting, seed=seed)) for seed in range(10)]
    given = [fit for fit in fits if fit.relaxation_rate]
    assert len(given) >= 8
    lows, highs = np.transpose([fit.intervals["relaxation_rate"] for fit in given])
    assert np.count_nonzero((lows > 2 * rate) | (highs < 2 * rate)) <= 3
    assert np.mean([fit.relaxation_rate for fit in given]) == pytest.approx(2 * rate, rel=0.035)


def test_a_sample_without_background_is_not_taken_for_immobilised():
    photons = measured(np.random.default_rng(1), **two(2000, background=0, seconds=30))
    assert photons.surroundings.passages
    assert fit_photons(photons, 2).relaxation_rate == pytest.approx(4000, rel=0.25)
