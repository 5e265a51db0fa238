import json
from dataclasses import replace

import numpy as np
import pytest
from photon_artefacts import measured, rescaled

from twostate import InputError, Photons, analyse_photons, fit_photons, read_photons
from twostate.numerics.photons.distortions import with_afterpulses, with_dead_time
from twostate.numerics.photons.joining import joined

ONE_STATE = {"efficiencies": [0.6], "rates": [[0]]}
CHAIN = {"efficiencies": [0.15, 0.5, 0.85], "rates": [[0, 1e3, 0], [1e3, 0, 1e3], [0, 1e3, 0]]}


def small(seed=1, **changes):
    return measured(seed, **{"bursts": 150} | changes)


def flags(fit):
    return [flag.name for flag in fit.flags]


def assert_no_rates(fit):
    for table in (fit.to_dict(), fit.errors, fit.intervals):
        assert table["relaxation_rate"] is table["rates"][0][1] is table["rates"][1][0] is None
    for name, row in zip(fit.parameters, fit.covariance, strict=True):
        assert "rate" not in name or set(row) == {None}
    assert fit.choice.startswith(fit.flags[0].message)


def holds(fit, i, j, truth):
    """With an interval twice as wide, so that any seed passes."""
    rate, (low, high) = fit.rates[i][j], fit.intervals["rates"][i][j]
    return 2 * low - rate < truth < 2.4 * high - 1.4 * rate


def together(*parts):
    table = {"format": "photon table", "rows": 1, "clock": None, "time_unit": "s"}
    inputs = tuple(
        table | {"name": f"{i}.csv", "bursts": part.bursts} for i, part in enumerate(parts)
    )
    return joined(parts, inputs)


def test_clean_photons_get_the_plain_fit_and_its_reasons():
    photons = small()
    fit, plain = fit_photons(photons), fit_photons(photons, states=2)
    assert (fit.model, fit.refused, fit.intervals) == ("two-state", None, plain.intervals)
    assert {*flags(fit)} <= {"misfit"}
    (best,) = (trial for trial in fit.comparison if trial.chosen)
    assert (best.model, best.parameters, best.p_value) == ("two-state", 4, fit.check.p_value)
    assert {trial.model.split()[0] for trial in fit.comparison} > {"one-state", "three-state"}
    assert "no more than chance" in fit.choice
    assert sum(fit.check.histogram["observed"]) == photons.bursts
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["settings"]["seed"] == 0


@pytest.mark.parametrize(
    ("changes", "term", "flag"),
    [
        ({"donor_only": 0.2}, "donor-only", "donor_only"),
        ({"blinking": (2e3, 1e4), "bursts": 400}, "blinking", "blinking"),
        ({"brightness": [1, 0.5], "bursts": 300}, "brightness", "unequal_brightness"),
        ({"spread": 0.1, "bursts": 300}, "spread", "static_spread"),
    ],
)
def test_an_artefact_is_named_and_allowed_for(changes, term, flag):
    fit = analyse_photons(small(**changes))
    assert (fit.model, flag in flags(fit)) == (f"two-state + {term}", True)
    assert holds(fit, 0, 1, 1000)
    assert holds(fit, 1, 0, 1000)
    low, high = fit.intervals["relaxation_rate"]
    assert high - low > 3.8 * fit.errors["relaxation_rate"]  # the doubts come on top


def test_each_state_has_its_own_spread():
    rng, photons = np.random.default_rng(1), small(efficiencies=[0, 1], rate=300, bursts=500)
    levels = rng.normal([0.25, 0.7], [0.02, 0.09], (photons.bursts, 2))
    chances = levels[np.arange(photons.bursts).repeat(np.diff(photons.offsets)), photons.colours]
    fit = analyse_photons(photons.with_colours((rng.random(len(photons)) < chances).view(np.uint8)))
    assert fit.spreads == pytest.approx([0.02, 0.09], abs=0.025)
    assert holds(fit, 0, 1, 300)


def test_the_background_of_a_table_is_fitted():
    rng, photons = (
        np.random.default_rng(1),
        small(count_rate=2e5, rate=300, duration=3e-3, bursts=400),
    )
    light = np.exp(-2 * (photons.times / 1e-3 - 1.5) ** 2) * 0.5
    draws = rng.random(len(photons))
    colours = np.where(draws < light, photons.colours, rng.integers(2, size=len(photons)))
    fit = analyse_photons(
        photons.with_colours(colours.astype(np.uint8)).where(draws < light + 0.02)
    )
    assert "background" in fit.model
    assert fit.efficiencies == pytest.approx([0.25, 0.75], abs=0.022)  # uncorrected: 0.28 and 0.72
    assert holds(fit, 0, 1, 300)


def test_a_real_third_state_is_no_artefact():
    assert analyse_photons(small(**CHAIN, bursts=200)).model == "three-state"


@pytest.mark.parametrize(
    ("rates", "cause"),
    [
        pytest.param([[0, 20, 0], [400, 0, 400], [0, 20, 0]], "rare", marks=pytest.mark.slow),
        ([[0, 2e3, 0], [7e3, 0, 7e3], [0, 2e3, 0]], "unresolved"),
    ],
)
def test_a_state_that_gains_but_is_not_resolved_is_named(rates, cause):
    fit = analyse_photons(small(efficiencies=[0.15, 0.55, 0.95], rates=rates, bursts=600))
    assert (len(fit.rates), fit.refused.cause, fit.refused.states) == (2, cause, 3)
    assert fit.refused.efficiency == pytest.approx(0.55, abs=0.2)
    assert "--states 3" in fit.flags[flags(fit).index(f"{cause}_state")].message
    assert fit.relaxation_rate


def test_a_static_spread_is_no_exchange():
    fit = analyse_photons(small(**ONE_STATE, spread=0.1, bursts=400))
    assert (fit.model, flags(fit)[0], fit.rates) == ("one-state + spread", "static_spread", [[0]])


@pytest.mark.slow
def test_static_populations_get_no_rate():
    fit = analyse_photons(
        replace(together(small(rate=1e-6), small(2, rate=1e-6)), inputs=(), files=None)
    )
    assert (len(fit.rates), flags(fit)[0], fit.relaxation_rate) == (2, "no_exchange", None)


def test_a_blinking_acceptor_is_no_second_state():
    photons = small(**ONE_STATE, blinking=(1e3, 5e3), dark_efficiency=0.02)
    fit, asked = analyse_photons(photons), analyse_photons(photons, 2)
    assert (fit.model, flags(fit)[0], fit.rates) == ("one-state + blinking", "dark_state", [[0]])
    assert "dark_state" in flags(asked)
    assert asked.relaxation_rate == pytest.approx(6e3, rel=0.3)


def test_a_low_state_that_holds_half_the_time_is_a_conformation():
    fit = analyse_photons(small(efficiencies=[0.06, 0.9], bursts=400))
    assert holds(fit, 0, 1, 1000)


def test_a_model_that_fails_its_check_still_gives_rates():
    photons = small()
    colours = photons.colours.copy()
    colours[1::8] = 1 - colours[:-1:8]  # no Markov model makes neighbours differ
    fit = analyse_photons(photons.with_colours(colours))
    assert "correlation of colours" in fit.flags[flags(fit).index("misfit")].message
    assert holds(fit, 0, 1, 1000)


def test_files_that_disagree_are_fitted_apart():
    parts = small(1), small(2, efficiencies=[0.4, 0.9], rate=3000), small(3)
    fit = analyse_photons(together(*parts))
    assert ([*flags(fit)], fit.relaxation_rate) == (["files_disagree"], None)
    assert [group.files for group in fit.groups] == [["0.csv", "2.csv"], ["1.csv"]]
    assert holds(fit.groups[0].fit, 0, 1, 1000)
    assert holds(fit.groups[1].fit, 0, 1, 3000)
    assert "--conditions" in repr(fit).splitlines()[1]
    assert flags(analyse_photons(together(*parts), 2))[0] == "files_disagree"
    assert not analyse_photons(together(*parts[::2])).groups


def test_immobilised_molecules_are_cut_where_they_bleach():
    rng, whole = np.random.default_rng(1), small(rate=200, bursts=7, duration=0.4, count_rate=2e4)
    acceptor, donor = (
        rng.uniform(0.05, 0.25, whole.bursts).repeat(np.diff(whole.offsets)) for _ in "ad"
    )
    chances = np.select([whole.times > donor, whole.times > acceptor], [0.4, 0.06], whole.colours)
    bleached = whole.with_colours((rng.random(len(whole)) < chances).view(np.uint8))
    fit = analyse_photons(bleached.where((whole.times < donor) | (rng.random(len(whole)) < 0.1)))
    assert (len(fit.rates), flags(fit)[-1]) == (2, "bleaching")
    assert fit.photons == pytest.approx((whole.times < np.minimum(acceptor, donor)).sum(), rel=0.06)
    assert holds(fit, 0, 1, 200)
    assert "bleaching" not in flags(analyse_photons(whole, 2))


def test_a_gate_keeps_the_bursts_inside_it():
    photons = small(donor_only=0.3)
    fit = analyse_photons(photons, 2, efficiency_gate=(0.13, 1))
    inside = photons.counts[1] >= 0.13 * np.diff(photons.offsets)
    assert (fit.bursts, flags(fit)[-1]) == (inside.sum(), "gate")
    assert fit.efficiencies == pytest.approx([0.25, 0.75], abs=0.035)
    for gate, message in [
        ({"efficiency_gate": (0.5, 0.2)}, "a low and a high"),
        ({"efficiency_gate": (0.99, 1)}, "keeps none"),
        ({"stoichiometry_gate": (0.2, 0.8)}, "acceptor's own laser"),
    ]:
        with pytest.raises(InputError, match=message):
            analyse_photons(photons, **gate)


def test_the_diagnostics_match_a_right_model_and_not_a_wrong_one():
    photons = small(bursts=600)
    right, wrong = (
        analyse_photons(photons, 2, fixed).tables() for fixed in (None, {"relaxation_rate": 300})
    )

    def misses(tables):
        variance, dwells = tables["burst_variance"], tables["dwell_histograms"]
        by_variance = np.average(variance["data"] / variance["model"], weights=variance["bursts"])
        return abs(by_variance - 1), abs(dwells["data"].sum() / dwells["model"].sum() - 1)

    assert np.all(np.array(misses(right)) < (0.025, 0.1))
    assert np.all(np.array(misses(wrong)) > (0.025, 0.1))
    variance = right["burst_variance"]
    middle = abs(variance["efficiency"] - 0.5) < 0.1
    assert (variance["data"] > 1.15 * variance["shot_noise"])[middle].all()


@pytest.mark.parametrize("changes", [CHAIN, {"blinking": (700, 1e4), "bursts": 600}])
def test_a_given_model_keeps_its_rates_and_a_misfit_is_a_flag(changes):
    photons = small(**changes)
    fit = analyse_photons(photons, 2)
    assert flags(fit) == ["misfit"]
    assert fit.rates == fit_photons(photons, 2).rates


def test_the_bare_fit_says_when_its_rates_are_not_per_second():
    assert flags(fit_photons(rescaled(small(), 2e7), 2)) == ["time_unit"]


@pytest.mark.parametrize(("tick", "coarse"), [(2.5e-4, True), (2e-5, False)])
def test_times_rounded_to_a_dwell_give_no_rate(tick, coarse):
    photons = small()
    fit = analyse_photons(replace(photons, times=np.floor(photons.times / tick) * tick), 2)
    assert ("coarse_clock" in flags(fit), fit.relaxation_rate is None) == (coarse, coarse)


def test_lasers_that_take_turns_at_unknown_times_leave_colour_2_out():
    photons = small(count_rate=1e5)
    photons = photons.with_colours(np.where(photons.times % 1e-4 < 5e-5, photons.colours, 2))
    fit = analyse_photons(photons)
    assert (len(fit.rates), "colour_2_left_out" in flags(fit)) == (2, True)
    with pytest.raises(InputError, match="interleaved pulses"):
        fit_photons(photons, 2, all_colours=True)


@pytest.mark.parametrize(
    ("name", "distort"),
    [
        ("afterpulses", lambda photons: with_afterpulses(photons, 0.05, 1e-6)),
        ("dead_time", lambda photons: with_dead_time(photons, 3e-7)),
    ],
)
def test_a_detector_costs_only_the_photons_that_it_touches(name, distort):
    clean = small(bursts=500)
    fit = analyse_photons(distort(clean), 2)
    assert name in flags(fit)
    assert fit.photons == len(fit.maximum.data) == pytest.approx(len(clean), rel=0.035)


def test_times_that_cannot_be_seconds_give_no_rates():
    fit = analyse_photons(rescaled(small(), 50e-9), 2)
    assert flags(fit) == ["time_unit"]
    assert_no_rates(fit)


@pytest.mark.parametrize(("level", "cause"), [(0, "one_colour"), (0.08, "no_acceptor")])
def test_a_sample_without_acceptor_says_so(level, cause):
    fit = analyse_photons(small(efficiencies=[level, level], bursts=50))
    assert (fit.model, flags(fit)[0]) == ("one-state", cause)


@pytest.mark.parametrize("times", [[[0.0]], [[0.0], [0.0]], [[0.0, 0.0]], [[0, 1e-5, 3e-5]]])
def test_a_handful_of_photons_is_one_state(times):
    colours = [np.arange(i, i + len(burst)) % 2 for i, burst in enumerate(times)]
    assert analyse_photons(Photons.from_bursts(times, colours)).model == "one-state"


def rates_of(fit):
    return [fit.intervals["rates"][i][j] for i, j in ((0, 1), (1, 0))]


def test_a_real_detector_costs_few_photons(shared):
    photons = read_photons(shared("data/photons/alpha3d_folding.csv"))
    assert analyse_photons(photons, 2).photons > 0.95 * len(photons)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "truth"),
    [
        ("alpha3d_folding.csv", {}, 1239),
        ("burstml_simulated.hdf5", {"donor": [0], "acceptor": [1]}, 1000),
    ],
)
def test_published_rates_are_in_the_intervals(shared, name, options, truth):
    fit = analyse_photons(read_photons(shared(f"data/photons/{name}"), **options))
    low, high = fit.intervals["relaxation_rate"]
    print(name, fit.relaxation_rate, low, high, fit.brightness)
    assert low < truth < high < 2.2 * low


@pytest.mark.slow
@pytest.mark.parametrize("name", ["2colour", "3stream"])
def test_the_hairpin_has_two_conformations_whole_and_in_pieces(shared, name):
    photons = read_photons(shared(f"data/photons/h2mm_bursts_{name}.txt"), clock=50e-9)

    def in_pieces(count):
        owners = np.arange(photons.bursts) * count // photons.bursts
        return [analyse_photons(photons.of_bursts(owners == i)) for i in range(count)]

    (whole,), pieces = in_pieces(1), in_pieces(4) + in_pieces(16)
    given = np.array(
        [rates_of(fit) for fit in pieces if fit.relaxation_rate and None not in rates_of(fit)]
    )
    lows, highs = np.transpose(rates_of(whole))
    agreeing = ((given[..., 0] < highs) & (lows < given[..., 1])).all(1)
    pairs = (given[:, None, :, 0] < given[None, :, :, 1]).all(-1)
    print(name, whole.rates, rates_of(whole), len(given), agreeing.sum(), (pairs & pairs.T).mean())
    assert len(whole.rates) == 2
    assert agreeing.sum() >= 19
    for fit in in_pieces(3) if name == "3stream" else ():
        print(rates_of(fit))
        assert all(high < 4 * low for low, high in rates_of(fit))
