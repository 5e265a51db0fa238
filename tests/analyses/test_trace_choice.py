"""The default fit, on traces from a simulator that shares nothing with its model."""

import json
from collections import Counter

import numpy as np
import pytest
from real_traces import (
    RATES,
    TWO_STATES,
    colours,
    modes,
    noisy,
    path,
    ring,
    signal,
    telegraph,
    wander,
)
from scipy.signal import lfilter

from twostate import Scheme, Traces, assign_states, fit_traces, read_traces, surrogate_traces
from twostate.numerics.traces.hidden.bleaching import lit_frames

CHAIN = [[0, 0.02, 0], [0.03, 0, 0.03], [0, 0.02, 0]]
GATED = [[0, 0.005, 0], [0.01, 0, 0.1], [0, 0.05, 0]]


@pytest.fixture
def rng():
    return np.random.default_rng(17)


def pair(table):
    return np.array([table[0][1], table[1][0]])


def flags(fit):
    return [flag.name for flag in fit.flags]


def assert_two_states(fit, truth=RATES):
    assert fit.model == "two-state"
    errors = pair(fit.errors["rates"])
    assert (abs(pair(fit.rates) - truth) < 4 * errors).all()
    assert (errors < 0.16 * np.array(truth)).all()


@pytest.mark.parametrize("name", TWO_STATES)
def test_real_noise_is_neither_a_state_nor_a_jump(name, rng):
    truth, draw = TWO_STATES[name]
    fit = fit_traces(draw(rng))
    assert_two_states(fit, truth)
    assert bool(fit.wander) == (name in ("wander", "drift"))
    assert bool(fit.blinking) == (name == "blinks")
    assert not fit.flags


def test_the_terms_have_their_true_sizes_and_surrogates_have_them_too(rng):
    fits = [fit_traces(TWO_STATES[name][1](rng), 2) for name in ("wander", "gain", "blinks")]
    twins = [fit_traces(surrogate_traces(fit), 2) for fit in fits]
    for wandering, amplified, blinking in (fits, twins):
        assert wandering.wander == pytest.approx({"size": 0.0803, "time": 9.5}, rel=0.4)
        assert amplified.skewness == pytest.approx([0.87, 0.53], abs=0.25)
        assert blinking.blinking["rate"] == pytest.approx(0.01, rel=0.5)
        assert blinking.blinking["duration"] == pytest.approx(5, rel=0.5)


@pytest.mark.parametrize(
    ("name", "switch", "term"),
    [
        ("wander", "correlated_noise", "wander"),
        ("gain", "outliers", "skewness"),
        ("blinks", "cut_bleached", "blinking"),
    ],
)
def test_the_released_switches_turn_the_terms_off(name, switch, term, rng):
    assert getattr(fit_traces(TWO_STATES[name][1](rng), 2, **{switch: False}), term) is None


def test_no_blinks_briefer_than_a_frame_stand_in_for_the_noise(rng):
    for _ in range(4):
        fit = fit_traces(TWO_STATES["gain in two colours"][1](rng))
        assert (fit.blinking, fit.levels) == (None, pytest.approx([0.3, 0.7], abs=0.02))


def test_threads_change_no_number(rng, monkeypatch):
    traces, fits = TWO_STATES["wander"][1](rng), []
    monkeypatch.setattr("twostate.numerics.traces.hidden.frames._LARGE", 1000)
    for count in (1, 2):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", count)
        fits.append(fit_traces(traces).to_dict())
    assert fits[0] == fits[1]


def test_drift_in_few_photons(rng):
    efficiency = 0.2 + 0.4 * telegraph(rng, (0.003, 0.005), 60_000) + np.linspace(0, 0.3, 60_000)
    fit = fit_traces(colours(efficiency, lambda x: rng.poisson(5 * x)))
    assert_two_states(fit, (0.003, 0.005))


def test_a_filter_makes_no_level_between_two(rng):
    steps = noisy(rng, telegraph(rng, (0.005, 0.008), 60_000), 0.3)
    fit = fit_traces(signal(lfilter([0.15, 0.35, 0.35, 0.15], [1], steps)))
    assert_two_states(fit, (0.005, 0.008))
    assert fit.block > 1


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.normal(size=10_000) + np.linspace(0, 3, 10_000),
        lambda rng: lfilter([1, 1], [1, -0.9], rng.normal(size=20_000)),
        lambda rng: sum(
            lfilter([np.sqrt(1 - a * a)], [1, -a], rng.normal(size=20_000))
            for a in (0, 0.7, 0.97, 0.997)
        ),
    ],
    ids=["ramp", "filtered", "pink"],
)
def test_noise_alone_has_one_state(noise, rng):
    fit = fit_traces(signal(noise(rng)))
    assert (fit.model, flags(fit)[0]) == ("one-state", "only_noise")


@pytest.mark.parametrize("laser", [False, True])
def test_a_cameras_molecules_blink_and_bleach(laser, rng):
    frames, shape = np.arange(1000), (40, 1000)
    efficiency = np.array([0.25 + 0.45 * telegraph(rng, frames=1000) for _ in range(40)])
    lit = np.array([1 - telegraph(rng, (0.003, 0.2), 1000) for _ in range(40)])
    lit *= frames < rng.exponential(600, (40, 1))
    total = rng.uniform(700, 1400, (40, 1)) * (frames < rng.exponential(900, (40, 1)))
    means = total * (1 - efficiency * lit), total * efficiency * lit, 800 * lit
    donor, acceptor, direct = (list(rng.normal(mean, 70, shape)) for mean in means)
    traces = Traces.from_counts(donor, acceptor, 1, direct if laser else None)
    fit = fit_traces(traces)
    assert_two_states(fit)
    assert bool(fit.blinking) != laser
    dark = ((lit < 0.5) | (total == 0)).ravel()
    assert assign_states(traces, fit).missing[dark].mean() > 0.97


def bleaching(rng, rates, levels, background=(0, 0)):
    """Many short traces, in which the acceptor and the donor bleach at their own times."""
    frames, shape = np.arange(250), (80, 250)
    efficiency = levels[0] + np.ptp(levels) * np.array(
        [telegraph(rng, rates, 250) for _ in range(80)]
    )
    acceptor, donor = (frames < rng.exponential(life, (80, 1)) for life in (200, 400))
    total = 500 * rng.lognormal(0, 0.25, (80, 1)) * donor
    means = total * (1 - efficiency * acceptor), total * efficiency * acceptor
    channels = (
        rng.normal(x + b, np.sqrt(900 + 2 * x), shape)
        for x, b in zip(means, background, strict=True)
    )
    return Traces.from_counts(*map(list, channels), 1)


@pytest.mark.parametrize("kind", ["low state", "background", "lone ratio"])
def test_short_tails_are_bleached_and_no_jumps(kind, rng):
    levels = (0.12, 0.6) if kind == "low state" else (0.3, 0.7)
    traces = bleaching(rng, RATES, levels, (300, 200) if kind == "background" else (0, 0))
    if kind == "lone ratio":
        traces = traces.with_values("signal", traces.values[:, 1] / traces.values.sum(axis=1))
    fit = fit_traces(traces)
    assert_two_states(fit)
    assert fit.bleached_frames == pytest.approx(11_000, rel=0.35)


@pytest.mark.parametrize(("traces", "frames"), [(1, 1000), (20, 300), (1, 20_000)])
def test_a_real_level_at_zero_is_seldom_cut(traces, frames, rng):
    drawn = (
        signal(*(noisy(rng, telegraph(rng, RATES, frames), 0.2) for _ in range(traces)))
        for _ in range(60)
    )
    assert sum((lit_frames(x).ends < x.offsets[1:]).any() for x in drawn) <= 3


def test_molecules_that_only_bleach_have_one_state(rng):
    assert fit_traces(bleaching(rng, RATES, (0.5, 0.5))).model == "one-state"


@pytest.mark.parametrize(
    "measured",
    [
        lambda y, rng: noisy(rng, 100 + 3 * y, 0.5).round(),
        lambda y, rng: noisy(rng, y + 0.2 * np.sin(np.arange(len(y)) * np.pi / 10), 0.1),
    ],
    ids=["coarse integers", "hum"],
)
def test_electronics_make_no_states(measured, rng):
    assert_two_states(fit_traces(signal(measured(telegraph(rng), rng))))


def test_a_slow_bead_that_drifts_keeps_its_three_levels(rng):
    steps = path(rng, np.array(CHAIN) / 5, range(3), 30_000)
    bead = lfilter([0.28], [1, -0.72], noisy(rng, steps, 0.5)) + np.linspace(0, 0.5, 30_000)
    assert np.diff(np.unique(fit_traces(signal(bead)).levels)) == pytest.approx([1, 1], abs=0.1)


def test_no_jump_is_invented_for_the_sake_of_equilibrium(rng):
    stairs = fit_traces(signal(noisy(rng, np.repeat([1, 2, 3, 4], [300, 500, 200, 800]), 0.15)))
    assert np.array(stairs.rates) == pytest.approx(np.diag([1 / 300, 1 / 500, 1 / 200], 1), rel=0.1)
    assert not stairs.cycles


def test_the_acceptors_laser_shows_blinks_at_a_states_own_level(rng):
    lit = 1 - telegraph(rng, (0.01, 0.2))
    efficiency = 0.65 * telegraph(rng) * lit
    donor, acceptor, direct = (
        [noisy(rng, 1000 * x, 70)] for x in (1 - efficiency, efficiency, lit)
    )
    assert_two_states(fit := fit_traces(Traces.from_counts(donor, acceptor, 1, direct)))
    assert fit.blink_frames == pytest.approx(0.07 * 20_000, rel=0.4)
    assert (
        fit_traces(Traces.from_counts(donor, acceptor, 1), 2).rates[1][0] > 1.05 * fit.rates[1][0]
    )


@pytest.mark.parametrize("step", [0, 0.035])
def test_an_absent_jump_is_0_with_an_upper_bound(step, rng):
    fit = fit_traces(
        signal(noisy(rng, path(rng, CHAIN, [0, 0.5, 1], 20_000) + wander(rng, step), 0.1))
    )
    assert np.array(fit.rates) == pytest.approx(np.array(CHAIN), rel=0.4)
    low, high = fit.intervals["rates"][0][2]
    assert low == 0 < 1e-4 < high < 4e-3
    assert fit.wirings == ["A <-> B; B <-> C; level a = A; level b = B; level c = C"]
    assert not fit.cycles


def test_a_baseline_does_not_swallow_levels(rng):
    fit = fit_traces(signal(noisy(rng, path(rng, 0.01 * (1 - np.eye(4)), range(4), 20_000), 0.2)))
    assert fit.levels == pytest.approx(range(4), abs=0.02)
    assert (fit.wander, len(fit.cycles)) == (None, 3)


def test_a_level_within_anothers_noise_is_named_but_not_counted(rng):
    rates = [[0, 0.0006, 0.0024], [0.002, 0, 1e-5], [0.002, 1e-5, 0]]
    fit = fit_traces(
        colours(path(rng, rates, [0.26, 0.66, 0.74], 100_000), lambda x: rng.poisson(4 * x))
    )
    assert (fit.model, flags(fit)) == ("two-state", ["unresolved_level"])


@pytest.mark.parametrize("step", [0, 0.045])
def test_hidden_states_on_both_levels(step, rng):
    fit = fit_traces(signal(modes(rng) + wander(rng, step)))
    assert fit.levels == pytest.approx([0, 0, 1, 1], abs=0.03)
    # The brief dwells end at 0.15 + 0.005 a frame, and the long ones at 0.007 + 0.005.
    for brief, long in fit.dwell_times:
        assert (brief, long) == (pytest.approx(6.45, rel=0.25), pytest.approx(85, rel=0.7))


def test_equivalent_wirings_are_named_and_are_equally_likely(rng):
    traces = signal(*(noisy(rng, path(rng, GATED, [1, 1, 2], 800), 0.15) for _ in range(60)))
    fit = fit_traces(traces)
    assert fit.states == ("A1", "A2", "B")
    assert {text.split("; level")[0] for text in fit.wirings} == {
        "A1 <-> A2; A1 <-> B",
        "A1 <-> B; A2 <-> B",
    }
    for text in fit.wirings:
        own = fit_traces(traces, scheme=Scheme(text))
        assert own.log_likelihood == pytest.approx(fit.log_likelihood, abs=2)
        assert own.dwell_times[0] == pytest.approx(fit.dwell_times[0], rel=0.05)
    # In the other wiring, A2 -> B alone ends the long dwells.
    assert 1 < fit.intervals["rates"][1][2][1] * fit.dwell_times[0][1] < 2
    assert fit.intervals["rates"][0][1][0] == 0  # only one of them has that jump
    assert pair(fit.exchange_rates) == pytest.approx([0.1 / 3, 0.05], rel=0.4)
    assert "equivalent_wirings" in flags(fit)
    assert "Exchange A → B" in repr(fit).split("Rate A1")[0]


def test_a_sequence_of_states_gets_hidden_ones(rng):
    labels = (path(rng, GATED, [0, 0, 1], 60_000) > 0.5).astype(int)
    fit = fit_traces(traces := Traces.from_arrays([labels], 1))
    assert fit.levels == [0, 0, 1]
    assert fit.dwell_times[0] == pytest.approx([9.1, 221], rel=0.5)
    assert (fit.fitted.level_of[assign_states(traces, fit).values] == labels).all()
    assert fit_traces(traces, 2).model == "two-state"


@pytest.mark.parametrize(
    "factors",
    [
        lambda rng, i: 0.3 if i % 2 else 2,
        lambda rng, i: np.exp(rng.normal(0, 0.6, 2)),
        lambda rng, i: np.array([1 if i % 3 else 1e-6, 1]),
    ],
    ids=["two kinds", "a spread", "some static"],
)
def test_molecules_that_differ_are_not_hidden_states(factors, rng):
    each = (telegraph(rng, factors(rng, i) * np.array(RATES), 1500) for i in range(40))
    fit = fit_traces(signal(*(noisy(rng, 1 + x, 0.15) for x in each)))
    assert (fit.model, flags(fit)) == ("two-state", ["molecules_differ"])
    assert [x.log_likelihood for x in fit.comparison if x.chosen] == [fit.log_likelihood]


@pytest.mark.parametrize("options", [{}, {"states": 3}, {"scheme": "A <-> B <-> C <-> A"}])
def test_a_driven_ring(options, rng):
    (cycle,) = fit_traces(ring(rng, -2), **options).cycles
    low, high = cycle["interval"]
    assert cycle["states"] == [0, 2, 1]
    assert abs(cycle["affinity"] - 2) < high - low < 0.9
    assert cycle["p_value"] < 1e-6
    assert fit_traces(ring(rng, 0), **options).cycles[0]["p_value"] > 1e-4


def test_a_cycle_that_never_goes_back_or_that_its_scheme_balances(rng):
    traces = signal(noisy(rng, path(rng, 0.02 * np.roll(np.eye(3), 1, 1), range(3), 20_000), 0.15))
    (cycle,) = json.loads(json.dumps(fit_traces(traces).to_dict(), allow_nan=False))["cycles"]
    assert (cycle["states"], cycle["affinity"], cycle["interval"][1]) == ([0, 1, 2], None, None)
    assert 4 < cycle["interval"][0] < 20
    tied = fit_traces(ring(rng, 0), scheme="A <-> B <-> C <-> A : a, a, b, b, c, c")
    assert (tied.cycles[0]["affinity"], tied.cycles[0]["p_value"]) == (0, None)


def test_tables_of_frames_dwells_and_molecules(rng):
    ideal = [telegraph(rng, f * np.array(RATES), 8000) for f in (0.5, 1, 2)]
    fit = fit_traces(signal(*(noisy(rng, x + np.linspace(0, 1, 8000), 0.15) for x in ideal)), 2)
    frames, dwells, molecules = map(fit.tables().get, ["idealised", "dwells", "molecules"])
    assert (frames["level"] - 1 == np.concatenate(ideal).round()).mean() > 0.98
    assert np.std(frames["signal"] - frames["idealised"] - frames["baseline"]) < 0.18
    assert dwells["duration"].sum() == 24_000
    assert np.isnan(dwells["level_before"]).sum() == np.isnan(dwells["level_after"]).sum() == 3
    misses = (molecules["rate_1_2"] - 0.03 * np.array([0.5, 1, 2])) / molecules["error_1_2"]
    assert abs(misses).max() < 4
    assert molecules["jumps_1_2"].sum() / molecules["time_1"].sum() == pytest.approx(
        fit.rates[0][1], rel=0.02
    )


def test_kinsoft(shared):
    two, three, hidden = (
        fit_traces(read_traces(shared(f"data/traces/kinsoft_{name}.zip")))
        for name in ("level1", "training_three_states", "training_hidden")
    )
    assert np.array(two.rates) == pytest.approx(np.array([[0, 0.15], [0.22, 0]]), rel=0.08)
    truth = np.array([[0, 0.32, 0], [0.11, 0, 0.39], [0.06, 0.40, 0]])
    assert np.array(three.rates) == pytest.approx(truth, rel=0.08)
    assert hidden.levels == pytest.approx([0.3, 0.3, 0.75, 0.75], abs=0.01)
    assert len(hidden.wirings) > 1
    assert np.count_nonzero(hidden.rates) == 8


@pytest.mark.slow
def test_measured_records(shared):
    def fitted(name, **options):
        fit = fit_traces(read_traces(shared(f"data/traces/{name}"), **options))
        print(name, fit.model, fit.levels, fit.exchange_rates)
        return fit

    rnase = fitted("rnaseh_trap_force.nc", column="force", dt=0.001)
    assert 3 <= len({*rnase.levels} - {None}) <= 5
    assert all(any(row) for row in rnase.exchange_rates)
    actr = fitted("actr_ncbd_10ms_19molecules.zip", dt=0.01, donor="2", acceptor="3")
    forces = ("Force HF/Force 2x", "Force HF/Force 1x")
    trap = fitted("optical_trap_hopping_39kHz.h5", half_difference=forces)
    for fit, rates in (actr, [3.04, 3.66]), (trap, [51.7, 3.72]):
        assert len(fit.exchange_rates) == 2
        assert pair(fit.exchange_rates) == pytest.approx(rates, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", TWO_STATES)
def test_two_states_are_chosen_and_their_intervals_hold(name):
    truth, draw = TWO_STATES[name]
    fits = [fit_traces(draw(np.random.default_rng(seed))) for seed in range(100)]
    two = [fit for fit in fits if fit.model == "two-state"]
    bias = np.mean([pair(fit.rates) / truth for fit in two], axis=0) - 1
    low, high = np.moveaxis([pair(fit.intervals["rates"]) for fit in two], -1, 0)
    coverage, reach = ((low < truth) & (truth < high)).mean(axis=0), (high - low) / truth / 2
    print(f"\n{name}: {len(two)} two-state; bias {bias}; coverage {coverage}; {reach.mean(0)}")
    assert len(two) >= (99 if name == "clean" else 95)
    assert abs(bias).max() < (0.05 if name in ("wander", "drift") else 0.03)
    assert coverage.mean() >= 0.9
    assert name == "blinks" or not any(fit.blinking for fit in fits)


@pytest.mark.slow
def test_noise_with_a_sharp_edge_biases_the_rates_little():
    generators = map(np.random.default_rng, range(20))
    fits = [fit_traces(signal(telegraph(r) + r.exponential(0.3, 20_000)), 2) for r in generators]
    bias = np.mean([pair(fit.rates) for fit in fits], axis=0) / RATES - 1
    print(f"\nexponential noise: bias {bias}")
    assert abs(bias).max() < 0.1


@pytest.mark.slow
def test_a_ramp_never_has_rates_and_hidden_states_are_found():
    generators = map(np.random.default_rng, range(100))
    ramps = Counter(
        fit_traces(signal(rng.normal(size=10_000) + np.linspace(0, 3, 10_000))).model
        for rng in generators
    )
    generators = map(np.random.default_rng, range(40))
    hidden = Counter(fit_traces(signal(modes(rng))).model for rng in generators)
    print(ramps, hidden)
    assert ramps["one-state"] >= 99
    assert hidden["four-state (2 + 2 on two levels)"] >= 36


@pytest.mark.slow
@pytest.mark.parametrize(("affinity", "runs"), [(0, 300), (2, 100)])
def test_the_false_alarms_and_power_of_detailed_balance(affinity, runs):
    found, held = 0, 0
    for seed in range(runs):
        (cycle,) = fit_traces(ring(np.random.default_rng(seed), affinity)).cycles
        low, high = sorted(np.multiply(cycle["interval"], 1 if cycle["states"][1] == 1 else -1))
        found, held = found + (cycle["p_value"] <= 0.01), held + (low <= affinity <= high)
    print(f"\n{affinity} kT: found in {found} of {runs}, and held in {held}")
    assert found / runs >= 0.95 if affinity else found / runs <= 0.02
    assert held >= 0.9 * runs
