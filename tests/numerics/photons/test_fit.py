import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_photons import each_burst, simulate
from scipy.optimize import minimize

from twostate import InputError, Photons, fit_photons, read_photons
from twostate.numerics.photons import (
    TwoState,
    log_likelihood,
    maximum_likelihood,
    observed_information,
    score,
    search,
)

USUAL = TwoState((0.25, 0.75), 0.4, 5e3)
models = st.builds(
    TwoState,
    st.tuples(st.floats(0.05, 0.3), st.floats(0.65, 0.95)),
    st.floats(0.2, 0.8),
    st.floats(3, 4.7).map(lambda power: 10**power),
)


def flags(fit):
    return [flag.name for flag in fit.flags]


def coordinates(model):
    return np.array([*model.efficiencies, model.population, np.log(model.relaxation_rate)])


def test_real_bursts(shared):
    fit = fit_photons(read_photons(shared("data/photons/h2mm_bursts_2colour.txt"), clock=50e-9), 2)
    assert fit.efficiencies == pytest.approx([0.1449, 0.6657], abs=5e-5)
    assert np.ravel(fit.rates) == pytest.approx([0, 143.1, 429.9, 0], abs=0.05)
    assert np.ravel(fit.errors["rates"]) == pytest.approx([0, 4.9, 14.0, 0], abs=0.05)
    assert fit.log_likelihood == pytest.approx(-120422.16, abs=0.005)
    assert (fit.photons, fit.bursts, fit.flags) == (239701, 4468, ())


@given(models, st.sampled_from([(1, 10_000), (20, 500), (500, 20)]), st.integers(0, 2**32))
def test_the_estimate_closes_in_on_the_truth(model, shape, seed):
    bursts, length = shape
    small, large = (maximum_likelihood(simulate(model, n * bursts, length, seed)) for n in (3, 48))
    miss = coordinates(large.estimate) - coordinates(model)
    assert large.converged
    assert miss @ np.linalg.solve(large.covariance, miss) < 30
    shrinkage = np.sqrt(small.covariance.diagonal() / large.covariance.diagonal())
    assert np.all((shrinkage > 2) & (shrinkage < 8))


@given(models, st.floats(-15, 15).map(np.exp))
def test_the_fit_ignores_the_unit_of_time_and_the_order_of_bursts(model, unit):
    photons = simulate(model, 150, 100)
    times, colours = each_burst(photons)
    other = Photons.from_bursts([burst * unit for burst in times[::-1]], colours[::-1])
    first, second = fit_photons(photons, 2), fit_photons(other, 2)
    assert np.array(second.rates) * unit == pytest.approx(np.array(first.rates), rel=1e-5)
    assert second.errors["efficiencies"] == pytest.approx(first.errors["efficiencies"], rel=1e-3)


def test_the_covariance_inverts_the_curvature_at_a_stationary_point():
    photons = simulate(USUAL, 100, 100)
    found = maximum_likelihood(photons)
    information = observed_information(photons, found.estimate)
    assert found.covariance == pytest.approx(np.linalg.inv(information), rel=5e-3)
    assert found.covariance @ score(photons, found.estimate) == pytest.approx(0, abs=1e-5)
    assert found.log_likelihood == pytest.approx(log_likelihood(photons, found.estimate), abs=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        TwoState((0.4, 0.6), 0.5, 2e3),
        TwoState((0.3, 0.9), 0.95, 1e4),
        TwoState((0.1, 0.7), 0.2, 2e5),
    ],
)
def test_no_other_start_climbs_higher(model):
    photons, rng = simulate(model, 100, 40), np.random.default_rng(0)
    bounds = [(0, 1), (0, 1), (1e-3, 1 - 1e-3), (3, 15)]

    def loss(x):
        trial = TwoState(np.clip(x[:2], 1e-9, 1 - 1e-9), x[2], np.exp(x[3]))
        return -log_likelihood(photons, trial), -score(photons, trial)

    starts = rng.uniform(*np.transpose(bounds), size=(6, 4))
    best = -min(minimize(loss, start, jac=True, bounds=bounds).fun for start in starts)
    assert best - 1e-2 < maximum_likelihood(photons).log_likelihood < best + 1


@pytest.mark.parametrize("model", [USUAL, TwoState((0.25, 0.75), 0.5, 1.5e5)])
def test_intervals_cover(model):
    fits = [fit_photons(simulate(model, 40, 100, seed), 2) for seed in range(200)]
    for truth, pick in (
        (model.efficiencies[1], lambda ends: ends["efficiencies"][1]),
        (1 - model.population, lambda ends: ends["populations"][1]),
        (model.rates[0][1], lambda ends: ends["rates"][0][1]),
        (model.relaxation_rate, lambda ends: ends["relaxation_rate"]),
    ):
        ends = np.array([pick(fit.intervals) for fit in fits if fit.rates[0][1]])
        assert len(ends) > 150
        assert 0.88 < np.mean((ends[:, 0] < truth) & (truth < ends[:, 1])) < 1


def test_a_skewed_maximum_gets_profile_intervals():
    photons = simulate(TwoState((0.3, 0.7), 0.5, 3e5), 200, 100)
    fit = fit_photons(photons, 2)
    for end in fit.intervals["populations"][0]:
        held = maximum_likelihood(photons, {"population": end})
        assert fit.log_likelihood - held.log_likelihood == pytest.approx(1.92, abs=0.05)


@pytest.mark.parametrize(
    "fixed",
    [
        {"efficiencies": (0.25, None)},
        {"efficiencies": (0.75, 0.25), "population": 0.6},
        {"population": 0.4},
        {"relaxation_rate": 5e3},
        {"efficiencies": (0.25, 0.75), "population": 0.4, "relaxation_rate": 5e3},
    ],
)
def test_fixed_parameters_stay_and_have_no_error(fixed):
    fit = fit_photons(simulate(USUAL, 300, 100), fixed=fixed)
    found = np.array([*fit.efficiencies, fit.populations[0], np.log(fit.relaxation_rate)])
    errors = np.sqrt(np.diagonal(fit.covariance))
    assert np.all(abs(found - coordinates(USUAL)) <= 4.5 * errors + 1e-12)
    assert sum(errors == 0) == len(np.hstack(list(fixed.values())).nonzero()[0])


@pytest.mark.parametrize(
    ("model", "fixed", "cause"),
    [
        (TwoState((0, 0), 0.5, 1), None, "one_colour"),
        (TwoState((0.4, 0.4), 0.5, 1), None, "no_dynamics"),
        (TwoState((0.4, 0.6), 0.5, 1e7), None, "no_dynamics"),
        (TwoState((0.4, 0.6), 0.5, 1e7), {"efficiencies": (0.4, 0.6)}, "too_fast"),
        (TwoState((0.3, 0.7), 0.5, 1e-9), None, "no_exchange"),
    ],
)
def test_no_rate_is_given_without_evidence(model, fixed, cause):
    fits = [fit_photons(simulate(model, 40, 50, seed), 2, fixed) for seed in range(200)]
    withheld = [fit for fit in fits if flags(fit) == [cause]]
    assert len(withheld) >= 180
    for fit in withheld:
        for table in (fit.to_dict(), fit.errors, fit.intervals):
            assert table["relaxation_rate"] is table["rates"][0][1] is table["rates"][1][0] is None
        assert (fit.populations[0] is None) == (cause in ("one_colour", "no_dynamics"))
        json.dumps(fit.to_dict(), allow_nan=False)


def test_colours_that_agree_only_at_equal_times_give_no_rate():
    single = simulate(TwoState((0.5, 0.5), 0.5, 1), 20, 100)
    doubled = Photons(single.times.repeat(2), single.colours.repeat(2), 2 * single.offsets)
    fit = fit_photons(doubled, 2)
    assert (fit.relaxation_rate, flags(fit)) == (None, ["too_fast"])


def test_a_search_that_stops_short_gives_no_numbers(monkeypatch):
    climb = search.climb
    monkeypatch.setattr(search, "climb", lambda *arguments: (*climb(*arguments)[:2], False))
    fit = fit_photons(simulate(USUAL, 50, 100), 2)
    assert (fit.relaxation_rate, fit.efficiencies, flags(fit)) == (
        None,
        [None] * 2,
        ["not_converged"],
    )


def test_an_efficiency_on_its_boundary_still_allows_rates():
    fits = [
        fit_photons(simulate(TwoState((0, 1), 0.5, 2e4), 20, 100, seed), 2) for seed in range(20)
    ]
    assert all(fit.relaxation_rate == pytest.approx(2e4, rel=0.5) for fit in fits)
    on_edge = [fit for fit in fits if fit.efficiencies[0] == 0]
    assert len(on_edge) >= 3
    for fit in on_edge:
        low, high = fit.intervals["efficiencies"][0]
        assert flags(fit) == ["on_boundary"]
        assert low == 0 < high < 0.05


def test_the_default_chooses_the_number_of_states():
    photons = simulate(TwoState((0.4, 0.4), 0.5, 1), 50, 100)
    chosen, asked = fit_photons(photons), fit_photons(photons, states=1)
    assert (chosen.model, flags(chosen), flags(asked)) == ("one-state", ["no_dynamics"], [])
    assert chosen.efficiencies == asked.efficiencies == [photons.colours.mean()]
    assert asked.errors["efficiencies"] == pytest.approx([np.sqrt(0.24 / 5000)], rel=0.02)
    assert fit_photons(simulate(USUAL, 50, 100)).model == "two-state"


@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=3),
        min_size=1,
        max_size=3,
    )
)
def test_a_handful_of_photons_gives_no_rate(bursts):
    columns = [np.transpose(sorted(burst)) for burst in bursts]
    assert fit_photons(Photons.from_bursts(*zip(*columns, strict=True)), 2).relaxation_rate is None


def test_colour_2_is_left_out_and_inputs_are_recorded():
    plain, inputs = simulate(USUAL, 50, 100), ({"name": "a.csv", "sha256": "0"},)
    colours = np.column_stack([plain.colours, np.full(len(plain), 2)]).ravel()
    fit = fit_photons(Photons(plain.times.repeat(2), colours, 2 * plain.offsets, inputs), 2)
    assert (flags(fit), fit.inputs) == (["colour_2_left_out"], inputs)
    assert replace(fit, flags=(), inputs=()).to_dict() == fit_photons(plain, 2).to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": 0}, "from 1 to 6"),
        ({"states": 1, "fixed": {"population": 0.5}}, "one-state model"),
        ({"fixed": {"rate": 1}}, "keys among"),
        ({"fixed": {"efficiencies": 0.5}}, "2 numbers"),
        ({"fixed": {"population": 1}}, "above 0 and below 1"),
        ({"fixed": {"efficiencies": (0, 1)}}, "same time"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_photons(Photons.from_bursts([[0, 0]], [[0, 1]]), **options)
