import json

import numpy as np
import pytest

from twostate import read_photons
from twostate.analyses.photons.checked import bare_fit
from twostate.analyses.photons.fit import fit_photons
from twostate.errors import InputError
from twostate.numerics.photons import Photons, simulate_photons
from twostate.numerics.photons.fit import fit_model
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of

REAL = "data/photons/h2mm_bursts_2colour.txt"
CHAIN = np.array([[0, 800, 0], [1200, 0, 600], [0, 900, 0]])


def simulate(**changes):
    usual = {"efficiencies": [0.25, 0.75], "rates": [[0, 1000], [1000, 0]], "bursts": 1000}
    return simulate_photons(**usual | {"count_rate": 5e4, "duration": 2e-3} | changes)


def flags(fit):
    return [flag.name for flag in fit.flags]


def assert_near(fit, **truth):
    for key, value in truth.items():
        found, errors = np.array(getattr(fit, key), float), np.array(fit.errors[key], float)
        assert (abs(found - value) <= 4.5 * errors).all(), (key, found, errors)


@pytest.fixture(scope="module")
def chain():
    return simulate(efficiencies=[0.1, 0.5, 0.9], rates=CHAIN)


def test_three_states_are_recovered_with_their_covariance(chain):
    fit = fit_photons(chain, 3)
    assert (fit.model, fit.relaxation_rate, fit.spread) == ("three-state", None, None)
    assert_near(fit, efficiencies=[0.1, 0.5, 0.9], rates=CHAIN)
    row = [*fit.parameters].index("rate_2_3")
    assert fit.covariance[row][row] == pytest.approx(fit.errors["rates"][1][2] ** 2)
    assert fit.errors["rates"][1][2] < 90
    json.dumps(fit.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("term", "artefact", "truth"),
    [
        ("donor_only", {"donor_only": 0.1}, {"donor_only_fraction": 0.1}),
        ("blinking", {"blinking": (1e4 / 19, 1e4)}, {"dark_fraction": 0.05, "dark_time": 1e-4}),
        ("spread", {"spread": 0.08}, {"spread": 0.08}),
        ("brightness", {"brightness": [1, 0.5]}, {"brightness": [1, 0.5]}),
    ],
)
def test_each_artefact_term_recovers_its_truth(term, artefact, truth):
    fit = fit_photons(simulate(**artefact), 2, terms=[term])
    assert_near(fit, efficiencies=[0.25, 0.75], rates=[[0, 1000], [1000, 0]], **truth)
    assert max(fit.errors["rates"][0][1], fit.errors["rates"][1][0]) < 200


def test_states_that_differ_only_in_how_long_they_last_are_found():
    rates = [[0, 30, 20], [30, 0, 1500], [20, 1500, 0]]
    fit = fit_photons(simulate(efficiencies=[0.2, 0.21, 0.8], rates=rates, bursts=500), 3)
    lasting, brief = sorted(row[2] for row in fit.rates[:2])
    assert lasting < 200
    assert brief == pytest.approx(1500, rel=0.4)


def test_constraints_hold(chain):
    fixed = {"efficiencies": [None, 0.5, None], "rates": np.where(CHAIN == 600, 600, None)}
    fit = fit_photons(chain, 3, fixed, forbidden=[(0, 2), (2, 0)])
    assert (fit.efficiencies[1], fit.errors["efficiencies"][1]) == (0.5, 0)
    assert (fit.rates[1][2], fit.rates[0][2], fit.intervals["rates"][2][0]) == (600, 0, [0, 0])
    assert_near(fit, rates=CHAIN)


def test_detailed_balance_cannot_follow_a_driven_cycle():
    rates = [[0, 2000, 200], [200, 0, 2000], [2000, 200, 0]]
    data = Prepared(simulate(efficiencies=[0.1, 0.5, 0.9], rates=rates, bursts=400))
    free, balanced = (best_of(data, Model(3, detailed_balance=on)) for on in (False, True))
    flows = balanced.values["populations"][:, None] * balanced.values["rates"]
    assert flows == pytest.approx(flows.T)
    assert (free.free, balanced.free) == (9, 8)
    assert free.log_likelihood > balanced.log_likelihood + 20
    assert_near(
        bare_fit(free.data, free.model, fit_model(free.data, free.model, free)), rates=rates
    )


def test_the_profile_limits_of_a_weak_rate_are_where_the_likelihood_has_fallen(chain):
    data = Prepared(chain)
    fit = fit_photons(chain, 3)
    for i, j in (0, 2), (2, 0):
        rates = np.full((3, 3), None)
        rates[i, j] = fit.intervals["rates"][i][j][1]
        fall = fit.log_likelihood - best_of(data, Model(3, fixed={"rates": rates})).log_likelihood
        assert fall == pytest.approx(1.92, abs=0.25)


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {"states": 3}, "too_many_states"),
        ({"efficiencies": [0.5, 0.5], "spread": 0.08}, {"terms": ["spread"]}, "no_dynamics"),
        (
            {"rates": [[0, 1e-6], [1e-6, 0]], "donor_only": 0.1},
            {"terms": ["donor_only"]},
            "no_exchange",
        ),
        ({"efficiencies": [0, 0]}, {"states": 3}, "one_colour"),
    ],
)
def test_rates_that_the_data_cannot_fix_are_withheld(changes, options, cause):
    fit = fit_photons(simulate(bursts=200, **changes), **options)
    assert flags(fit)[0] == cause
    assert fit.rates[0][1] is fit.rates[1][0] is fit.intervals["rates"][0][1] is None


@pytest.mark.parametrize("lengths", [[1], [2], [1] * 50, [30] * 3])
def test_a_few_photons_give_no_rate(lengths):
    colours = [np.arange(i, i + n) % 2 for i, n in enumerate(lengths)]
    fit = fit_photons(Photons.from_bursts([np.zeros(n) for n in lengths], colours), 3)
    assert fit.flags
    assert fit.rates[0][1] is None


def test_further_colours_are_fitted_on_request():
    photons, rng = simulate(bursts=300), np.random.default_rng(0)
    colours = np.where(rng.random(len(photons)) < 0.3, 3, photons.colours)
    photons = Photons(photons.times, colours, photons.offsets, streams=4)
    fit = fit_photons(photons, 2, all_colours=True)
    assert_near(fit, efficiencies=[0.25, 0.75], further_colours=[[0, 0.3]] * 2)
    assert fit.photons == len(photons)
    assert flags(fit_photons(photons, 2)) == ["colour_2_left_out"]


def test_the_real_bursts_have_three_states_with_one_rate_at_zero(shared):
    fit = fit_photons(read_photons(shared(REAL), clock=50e-9), 3)
    assert fit.log_likelihood == pytest.approx(-120030.1, abs=0.05)
    assert flags(fit) == ["rate_at_zero"]
    assert fit.rates[2][0] == 0
    assert fit.intervals["rates"][2][0] == [0, pytest.approx(35, abs=2)]


@pytest.mark.slow
def test_the_best_four_state_maximum_of_the_real_bursts_is_found(shared):
    fit = fit_photons(read_photons(shared(REAL), clock=50e-9), 4)
    assert -119910.3 < fit.log_likelihood < -119910  # most starts end at -119913.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": 7}, "from 1 to 6"),
        ({"terms": ["bleaching"]}, "terms must be among"),
        ({"states": 1, "terms": ["brightness"]}, "at least two"),
        ({"forbidden": [(0, 3)]}, "numbered from 0 to 2"),
        ({"forbidden": (0, 2)}, "must be pairs"),
        ({"forbidden": [(1, 0), (2, 0)]}, "first state leads to the second"),
        ({"fixed": {"spread": 0.1}}, "keys among"),
        ({"fixed": {"efficiencies": [0.1, 0.5]}}, "3 numbers"),
        ({"fixed": {"efficiencies": [0.5, None, 0.1]}}, "rising"),
        ({"fixed": {"rates": -CHAIN}}, "at least 0"),
        ({"fixed": {"rates": CHAIN}, "forbidden": [(0, 1)]}, "yet that rate"),
        ({"fixed": {"rates": CHAIN}, "detailed_balance": True}, "one direction"),
    ],
)
def test_bad_schemes_are_refused(chain, options, message):
    with pytest.raises(InputError, match=message):
        fit_photons(chain, **{"states": 3} | options)
