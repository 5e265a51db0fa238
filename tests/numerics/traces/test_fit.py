import numpy as np
import pytest
from scipy.linalg import expm
from scipy.signal import lfilter

import twostate
from twostate import (
    InputError,
    Traces,
    assign_states,
    boxcar_states,
    caliber,
    core_states,
    memory,
    read_traces,
    simulate_bead,
    simulate_traces,
    simulate_with_states,
    surrogate_traces,
)
from twostate.theory.caliber.bead import bead_kinetics

USUAL = {"levels": [0.3, 0.7], "rates": [[0, 2], [3, 0]], "dt": 0.01, "frames": 3000, "traces": 20}
SWITCHES = ("molecules_differ", "cut_bleached", "outliers", "correlated_noise")


def fit_traces(traces, states=2, **options):
    return twostate.fit_traces(traces, states, **options)


def simulated(**changes):
    return simulate_traces(**USUAL | {"noise": 0.08, "seed": 1} | changes)


def pair(table):
    return [table[0][1], table[1][0]]


def flags(fit):
    return [flag.name for flag in fit.flags]


def assert_holds(fit, truth=(2, 3)):
    """The truth is within four errors, and those are small enough to mean something."""
    rates, errors = np.array(pair(fit.rates)), np.array(pair(fit.errors["rates"]))
    assert (abs(rates - truth) < 4 * errors).all()
    assert (errors < 0.08 * rates).all()


def tenfold(traces):
    means = [each[: len(each) // 10 * 10].reshape(-1, 10).mean(axis=1) for each in traces]
    return Traces.from_arrays(means, 10 * traces.dt)


def test_the_plain_likelihood_is_the_textbook_one():
    traces = simulated(frames=500, traces=4)
    fit = fit_traces(traces, exposure=0, **dict.fromkeys(SWITCHES, False))
    step = expm((fit.rates - np.diag(np.sum(fit.rates, axis=1))) * traces.dt)
    levels, noise, height = np.array(fit.levels), np.array(fit.noise), 0
    for trace in traces:
        forward = np.array(fit.populations)
        for y in trace:
            forward = forward * np.exp(-(((y - levels) / noise) ** 2) / 2) / noise
            height += np.log(forward.sum() / np.sqrt(2 * np.pi))
            forward = forward / forward.sum() @ step
    assert fit.log_likelihood == pytest.approx(height, abs=0.001 * traces.frames)


@pytest.mark.parametrize("exposure", [0, 0.5, 1])
def test_rates_of_a_third_of_a_frame_whatever_the_exposure(exposure):
    fit = fit_traces(simulated(rates=[[0, 30], [30, 0]], exposure=exposure, traces=40))
    assert pair(fit.rates) == pytest.approx([30, 30], rel=0.05)
    assert fit.exposure == pytest.approx(exposure, abs=0.06)
    assert not fit.flags


def test_a_wrong_exposure_is_obeyed():
    fit = fit_traces(simulated(rates=[[0, 30], [30, 0]], exposure=1), exposure=0)
    assert (fit.exposure, fit.errors["exposure"]) == (0, 0)
    assert fit.rates[0][1] < 27


def test_few_photons_with_empty_bins():
    traces = simulated(noise=0, count_rate=300, exposure=1)
    fit = fit_traces(traces)
    assert fit.emission == "binomial"
    assert fit.missing_frames == (traces.values.sum(axis=1) == 0).sum() > 0
    assert fit.levels == pytest.approx([0.3, 0.7], abs=0.01)
    assert_holds(fit)


def dimmed(photons, exposure=1, light=1.0):
    """Counts whose upper state is half as bright, at rates of 20 and 30 a second."""
    upper = simulated(levels=[0, 1], rates=[[0, 20], [30, 0]], noise=1e-12, exposure=exposure)
    means = np.outer(1 - upper.values, [0.7, 0.3]) + np.outer(upper.values, [0.15, 0.35])
    counts = np.random.default_rng(11).poisson(photons * means * np.reshape(light, (-1, 1)))
    return upper.with_values("counts", counts * 1.0)


@pytest.mark.parametrize(("photons", "exposure"), [(12, 0), (12, 1), (50, 1), (200, 1), (2000, 1)])
def test_states_that_differ_in_brightness(photons, exposure):
    fit = fit_traces(dimmed(photons, exposure))
    assert fit.emission == ("binomial" if photons < 2000 else "gaussian")
    assert_holds(fit, (20, 30))
    assert fit.brightness == pytest.approx([1, 0.5], abs=0.03)


@pytest.mark.parametrize("photons", [12, 200, 2000])
def test_compared_models_share_the_likelihood_that_has_the_brightness(photons):
    fit = fit_traces(dimmed(photons, 1), None)
    assert fit.brightness
    assert all(abs(x.log_likelihood - fit.log_likelihood) < 100 for x in fit.comparison)


@pytest.mark.parametrize("first", range(0, 2000, 200))
def test_spikes_in_the_totals_do_not_set_the_brightness(first):
    fit = fit_traces(dimmed(12, light=np.where(np.arange(60_000) % 2000 == first, 30_000, 1)))
    assert fit.brightness == pytest.approx([1, 0.5], abs=0.03)


def test_drifting_light_and_blinks_are_not_taken_for_the_dim_state():
    frames = np.arange(60_000)
    light = np.exp(0.4 * np.sin(frames / 100)) * (frames % 97 > 3)
    spiked = fit_traces(dimmed(12, light=np.where(frames == 777, 3000, light)))
    assert_holds(spiked, (20, 30))
    assert spiked.brightness == pytest.approx([1, 0.5], abs=0.03)
    even = simulated(noise=0, exposure=1)
    means = 12 * light[:, None] * np.stack([1 - even.values, even.values], axis=1)
    counts = np.random.default_rng(12).poisson(means) * 1.0
    assert fit_traces(even.with_values("counts", counts)).brightness is None


def test_a_surrogates_totals_follow_its_own_states():
    traces = dimmed(8)
    fit = fit_traces(traces)
    twin = surrogate_traces(fit)
    again = fit_traces(twin)
    assert_holds(again, pair(fit.rates))
    assert again.brightness == pytest.approx([1, 0.5], abs=0.03)
    found, drawn = assign_states(traces, fit), assign_states(twin, fit)
    assert (found.missing == np.isnan(traces.signal())).all()
    assert (drawn.missing == found.missing).all()


@pytest.mark.parametrize(
    "measured",
    [
        lambda y, rng: y + 0.07 * rng.standard_t(3, len(y)),
        lambda y, rng: y + rng.laplace(0, 0.13, len(y)),
        lambda y, rng: (y + rng.normal(0, 0.14, len(y))).clip(0.25, 0.75),
        lambda y, rng: (y + 0.06 * rng.standard_t(4, len(y))).clip(0.3, 0.9),
    ],
    ids=["Student", "Laplace", "clipped", "both"],
)
def test_heavy_tails_and_clipping_are_not_taken_for_jumps(measured):
    clean = simulated(noise=0, exposure=1, frames=8000)
    traces = clean.with_values("signal", measured(clean.values, np.random.default_rng(13)))
    fit = fit_traces(traces)
    assert_holds(fit)
    assert fit.levels == pytest.approx([0.3, 0.7], abs=0.01)
    twin = surrogate_traces(fit)
    again = fit_traces(twin)
    assert (again.tails, again.clipped) == (pytest.approx(fit.tails, abs=0.1), fit.clipped)
    found, drawn = (np.count_nonzero(np.diff(assign_states(x, fit).values)) for x in (traces, twin))
    assert drawn == pytest.approx(found, rel=0.15)


def test_one_channel_of_photons():
    rng = np.random.default_rng(0)
    means = simulated(levels=[1, 6], noise=0, exposure=1)
    fit = fit_traces(means.with_values("signal", rng.poisson(means.values).astype(float)))
    assert fit.emission == "poisson"
    assert_holds(fit)


def test_sequences_of_states():
    traces = simulated(noise=0, rates=[[0, 20], [30, 0]])
    fit = fit_traces(traces)
    assert_holds(fit, (20, 30))
    assert assign_states(traces) is traces
    assert_holds(fit_traces(surrogate_traces(fit)), pair(fit.rates))


def test_a_signal_without_noise():
    averaged = fit_traces(simulated(noise=0, exposure=1))
    assert pair(averaged.rates) == pytest.approx([2, 3], rel=0.15)
    states = simulated(noise=0)
    idealised, exact = fit_traces(states.with_values("signal", states.signal())), fit_traces(states)
    assert pair(idealised.rates) == pytest.approx(pair(exact.rates), rel=0.01)
    assert pair(idealised.errors["rates"]) == pytest.approx(pair(exact.errors["rates"]), rel=0.05)
    assert not idealised.flags


@pytest.mark.parametrize(
    "change",
    [
        lambda y, _: y + 1e9,
        lambda y, trace: y + 1000 * trace,
        lambda y, _: np.where(np.arange(len(y)) == 77, 9.9e37, y),
    ],
    ids=["an offset", "an offset each", "an overflow mark"],
)
def test_huge_values_change_no_rate(change):
    """The outliers' range changes, which moves a rate by up to a tenth of its error."""
    for seed in range(10):
        traces = simulated(traces=5, seed=seed)
        fit = fit_traces(Traces.from_arrays([change(y, i) for i, y in enumerate(traces)], 0.01))
        usual = fit_traces(traces)
        assert pair(fit.rates) == pytest.approx(pair(usual.rates), rel=0.02)
        assert flags(fit) == flags(usual)


def test_correlated_noise_is_not_taken_for_jumps():
    noise = lfilter([0.06], [1, -0.8], np.random.default_rng(7).normal(size=120_000))
    clean = simulated(noise=1e-9, dt=0.004, frames=6000)
    traces = clean.with_values("signal", clean.values + noise)
    assert_holds(fit_traces(traces))
    assert fit_traces(traces, correlated_noise=False).rates[0][1] > 2.6


def test_thousands_of_short_traces():
    assert_holds(fit_traces(simulated(frames=30, traces=2000, exposure=1)))


@pytest.mark.parametrize("spread", [0.08, 0.5])
def test_molecules_with_levels_and_noise_of_their_own(spread):
    rng = np.random.default_rng(2)
    shifts = rng.normal(0, spread, 20)
    signals = [
        y + shift + rng.normal(0, rng.uniform(0.02, 0.1), len(y))
        for y, shift in zip(simulated(noise=0.02), shifts, strict=True)
    ]
    fit = fit_traces(Traces.from_arrays(signals, 0.01))
    assert_holds(fit)
    assert fit.fitted.model.levels[0] == pytest.approx(0.3 + shifts, abs=0.02)
    assert fit.errors["levels"][0] == pytest.approx(shifts.std() / 20**0.5, rel=0.2)


def test_molecules_that_differ_in_rate_widen_the_intervals():
    factors = np.geomspace(0.3, 3, 20)
    signals = [
        simulated(rates=[[0, 2 * f], [3 * f, 0]], traces=1, seed=i)[0]
        for i, f in enumerate(factors)
    ]
    mixed, alike = fit_traces(Traces.from_arrays(signals, 0.01)), fit_traces(simulated())
    assert mixed.errors["rates"][0][1] > 2.5 * alike.errors["rates"][0][1]
    assert (flags(mixed), flags(alike)) == (["molecules_differ"], [])


@pytest.mark.parametrize("noise", [0, 0.08])
def test_traces_that_all_begin_in_one_state(noise):
    traces = simulated(frames=100, traces=1000, noise=noise)
    picked = Traces.from_arrays([y for y in traces if y[0] > 0.5], 0.01)
    fit = fit_traces(picked)
    assert_holds(fit)
    assert flags(fit) == ["not_at_equilibrium"]


def test_an_irreversible_step_has_one_rate():
    waits = np.random.default_rng(8).exponential(100, 200)
    fit = fit_traces(Traces.from_arrays([1 * (np.arange(900) > wait) for wait in waits], 0.01))
    assert pair(fit.rates) == [pytest.approx(100 / waits.mean(), rel=0.03), 0]
    seconds = (900 - waits).clip(0).sum() / 100
    assert fit.intervals["rates"][1][0] == [0, pytest.approx(1.92 / seconds, rel=0.2)]
    assert "rate_at_zero" in flags(fit)


def test_one_jump_gives_levels_and_only_upper_bounds():
    rng = np.random.default_rng(9)
    for jump in range(100, 1000, 100):
        signal = rng.normal(np.where(np.arange(1000) < jump, 0.3, 0.7), 0.05)
        fit = fit_traces(Traces.from_arrays([signal], 0.01))
        assert fit.levels == pytest.approx([0.3, 0.7], abs=0.03)
        assert all(low < high / 50 for low, high in pair(fit.intervals["rates"]))


@pytest.mark.parametrize(
    "changes", [{"noise": 0.04}, {"noise": 0.08}, {"noise": 0, "count_rate": 2000}]
)
def test_a_third_level_is_a_misfit(changes):
    three = {"levels": [0.2, 0.5, 0.8], "rates": [[0, 2, 0], [3, 0, 3], [0, 2, 0]], "exposure": 1}
    assert "misfit" in flags(fit_traces(simulated(**three, **changes, traces=3)))


@pytest.mark.parametrize("seed", range(6))
def test_drift_and_noise_around_zero_are_neither_states_nor_bleaching(seed):
    noise = np.random.default_rng(seed).normal(size=10_000)
    assert flags(fit_traces(Traces.from_arrays([noise], 0.01))) == ["no_dynamics"]
    drifting = Traces.from_arrays([noise + np.linspace(0, 3, len(noise))], 0.01)
    assert flags(fit_traces(drifting)) == ["only_noise"]


def test_the_label_minus_one_is_not_dropped_in_silence():
    traces = Traces.from_arrays([np.repeat([-1, 0, 1, 0] * 50, 20)], 0.01)
    for analysis in (fit_traces, caliber, memory):
        assert "missing_states" in flags(analysis(traces))


def test_outliers_and_gaps():
    rng = np.random.default_rng(3)
    traces = simulated()
    values = traces.values.copy()
    strays = rng.random(len(values)) < 0.01
    values[strays] = 0.5 + 2 * rng.standard_cauchy(strays.sum())
    values[rng.random(len(values)) < 0.2] = np.nan
    assert_holds(fit_traces(traces.with_values("signal", values)))


@pytest.mark.parametrize("dye", ["donor", "acceptor"])
@pytest.mark.parametrize("lone", [False, True])
def test_bleached_tails_are_cut(dye, lone):
    rng = np.random.default_rng(4)
    efficiency = simulated(noise=0, exposure=1).values.reshape(20, -1)
    dark = np.arange(3000) >= rng.integers(1500, 3500, (20, 1))
    acceptor = 1000 * efficiency * ~dark
    donor = (1000 - acceptor) * ~(dark & (dye == "donor"))
    traces = Traces.from_counts(
        *(np.array([donor, acceptor]) + rng.normal(0, 80, (2, 20, 3000))), 0.01
    )
    if lone:
        traces = traces.with_values("signal", traces.values[:, 1] / traces.values.sum(axis=1))
    fit = fit_traces(traces)
    assert fit.bleached_frames == pytest.approx(dark.sum(), rel=0.03)
    assert flags(fit) == ["bleached"]
    assert_holds(fit)
    assert (assign_states(traces, fit).missing == dark.ravel()).mean() > 0.99


def test_a_state_at_zero_is_not_bleaching_but_an_endless_visit_is():
    traces = simulated(levels=[0, 1], noise=0.15)
    assert fit_traces(traces).bleached_frames == 0
    tail = np.random.default_rng(5).normal(0, 0.15, 3000)
    assert_holds(fit_traces(Traces.from_arrays([np.append(y, tail) for y in traces], 0.01)))


@pytest.mark.parametrize("bleaching", [False, True])
def test_a_last_visit_to_a_dim_state_is_not_bleaching(bleaching):
    rng, states = np.random.default_rng(6), simulated(noise=0, frames=300, traces=100)
    dark = (np.arange(300) >= rng.integers(100, 500, (100, 1))).ravel() & bleaching
    means = np.array([[140, 60], [12, 28]])[states.values] * ~dark[:, None]
    fit = fit_traces(states.with_values("counts", rng.poisson(means + 1.0) * 1.0))
    assert fit.bleached_frames == pytest.approx(dark.sum(), abs=400)
    assert_holds(fit)


def test_frequent_blends_are_not_taken_for_outliers_nor_the_reverse():
    fast = simulated(rates=[[0, 60], [60, 0]], noise=0.002, exposure=0.3)
    assert_holds(fit_traces(fast), (60, 60))
    slow, rng = simulated(noise=0.03, exposure=1), np.random.default_rng(7)
    between = rng.uniform(0.3, 0.7, slow.frames)
    values = np.where(rng.random(slow.frames) < 0.01, between, slow.values)
    assert_holds(fit_traces(slow.with_values("signal", values)))


def test_a_rare_state_is_not_taken_for_outliers():
    fit = fit_traces(simulated(rates=[[0, 0.05], [20, 0]], noise=0.05))
    assert fit.levels == pytest.approx([0.3, 0.7], abs=0.03)
    assert fit.rates[1][0] == pytest.approx(20, abs=4 * fit.errors["rates"][1][0])


def test_three_states_are_chosen_and_fitted():
    rates = np.array([[0, 2, 1], [3, 0, 4], [1, 2, 0]])
    fit = fit_traces(simulated(levels=[0.2, 0.5, 0.8], rates=rates, exposure=1, traces=10), None)
    assert fit.model == "three-state"
    assert (abs(fit.rates - rates) <= 4 * np.array(fit.errors["rates"])).all()
    assert fit_traces(simulated(traces=5), None).model == "two-state"
    assert flags(fit_traces(simulated(traces=5), 3)) == ["too_many_states"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"levels": [0.5, 0.5]}, "no_dynamics"),
        ({"levels": [0.5, 0.5], "noise": 0, "exposure": 1, "count_rate": 500}, "no_dynamics"),
        ({"levels": [0.5, 0.5], "noise": 0}, "no_dynamics"),
        ({"rates": [[0, 200], [200, 0]]}, "too_fast"),
        ({"rates": [[0, 200], [200, 0]], "exposure": 1}, "too_fast"),
    ],
)
def test_what_the_data_cannot_show_is_withheld(changes, cause):
    fit = fit_traces(simulated(**changes))
    assert flags(fit) == [cause]
    assert pair(fit.rates) == pair(fit.intervals["rates"]) == [None, None]


def test_one_state_with_correlated_noise_has_no_rates():
    noise = lfilter([1], [1, -0.9], np.random.default_rng(6).normal(size=50_000))
    traces = Traces.from_arrays([noise + 50], 0.01)
    assert pair(fit_traces(traces).rates) == [None, None]
    assert fit_traces(traces, None).model == "one-state"


def test_a_constant_signal_and_static_molecules_have_no_rates():
    assert flags(fit_traces(Traces.from_arrays([np.full(100, 0.5)], 1))) == ["no_dynamics"]
    static = simulated(rates=[[0, 1e-9], [1e-9, 0]], frames=300)
    fit = fit_traces(static)
    assert pair(fit.rates) == [0, 0]
    assert all(0.03 < high < 0.3 for _, high in pair(fit.intervals["rates"]))


def test_assigned_states_and_surrogates_keep_the_jumps():
    traces, hidden = simulate_with_states(**USUAL, noise=0.1, exposure=1)
    fit = fit_traces(traces)
    states, twin = assign_states(traces, fit), surrogate_traces(fit, seed=1)
    true, found, drawn = (
        np.count_nonzero(np.diff(x.values)) for x in (hidden, states, assign_states(twin, fit))
    )
    assert (states.values == hidden.values).mean() > 0.99
    assert found == pytest.approx(true, rel=0.08)
    assert drawn == pytest.approx(found, rel=0.12)
    assert fit_traces(twin).exposure > 0.8
    with pytest.raises(InputError, match="other traces"):
        assign_states(simulated(frames=10), fit)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"states": 0}, "number of states"),
        ({}, {"exposure": 1.5}, "from 0 to 1"),
        ({"frames": 4, "traces": 1}, {}, "10 frames"),
        ({"noise": 0}, {"states": 3}, "have 2 states"),
    ],
)
def test_bad_input(changes, options, message):
    with pytest.raises(InputError, match=message):
        fit_traces(simulated(**changes), **options)


def test_arguments_of_the_wrong_kind():
    signal, counts = simulated(frames=50), simulated(frames=50, noise=0, count_rate=500)
    fit = fit_traces(counts)
    for call, message in [
        (lambda: assign_states(fit, counts), "Give Traces, not TraceFit"),
        (lambda: assign_states(counts, 2), "fit_traces returns, not int"),
        (lambda: assign_states(signal, fit), "donor and acceptor counts"),
        (lambda: surrogate_traces(counts), "fit_traces returns, not Traces"),
        (lambda: boxcar_states(signal[0], threshold=0.5), "not ndarray"),
        (lambda: core_states(list(signal), levels=[0, 1]), "not list"),
        (lambda: signal[:2], "one trace"),
        (lambda: Traces.from_arrays([[0.5, 1e308]], 1), "frame 2: the value is infinite"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_kinsoft(shared):
    fit = fit_traces(read_traces(shared("data/traces/kinsoft_level1.zip"), column="5"))
    for (low, high), truth in zip(pair(fit.intervals["rates"]), (0.15, 0.22), strict=True):
        assert 0.85 * truth < low < truth < high < 1.15 * truth


def test_actr(shared):
    path = shared("data/traces/actr_ncbd_10ms_19molecules.zip")
    fit = fit_traces(read_traces(path, dt=0.01, donor="2", acceptor="3"))
    assert pair(fit.rates) == pytest.approx([3.0, 3.6], rel=0.1)


def test_ion_channel(shared):
    path = shared("data/traces/ion_channel_semisynthetic_labelled.csv")
    _, current, truth = np.loadtxt(path, delimiter=",", unpack=True)
    assert (assign_states(Traces.from_arrays([current], 1e-4)).values == truth).mean() > 0.99


def test_the_real_trap_does_not_depend_on_averaging(shared):
    forces = ("Force HF/Force 2x", "Force HF/Force 1x")
    traces = read_traces(
        shared("data/traces/optical_trap_hopping_39kHz.h5"), half_difference=forces
    )
    raw, averaged = fit_traces(traces), fit_traces(tenfold(traces))
    assert flags(raw) == ["averaged"]
    assert pair(raw.rates) == pytest.approx(pair(averaged.rates), rel=0.05)


def test_a_bead_that_turns_back_on_the_barrier_has_not_jumped():
    traces = simulate_bead(depths=(20, 20), frames=360_000, seed=1)
    ratios = np.divide(
        pair(fit_traces(traces, outliers=False).rates), pair(bead_kinetics(depths=(20, 20)).rates)
    )
    assert 0.3 < ratios.min() <= ratios.max() < 3


@pytest.mark.slow
@pytest.mark.parametrize("depths", [(20, 20), (14, 15), (10, 10)])
def test_a_bead_gives_the_exact_rates_of_its_potential(depths):
    traces = simulate_bead(depths=depths, frames=1_200_000, traces=24)
    exact = pair(bead_kinetics(depths=depths).rates)
    for each in (traces, tenfold(traces)):
        assert pair(fit_traces(each).rates) == pytest.approx(exact, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{}, {"exposure": 1}, {"exposure": 0.5, "noise": 0.16}, {"noise": 0, "count_rate": 500}],
)
def test_intervals_hold_the_truth(changes):
    held = []
    for seed in range(200):
        fit = fit_traces(simulated(frames=600, traces=5, seed=seed, **changes))
        intervals = pair(fit.intervals["rates"]) + fit.intervals["levels"]
        held.append([a <= x <= b for (a, b), x in zip(intervals, (2, 3, 0.3, 0.7), strict=True)])
    print(np.mean(held, axis=0))
    assert 0.9 <= np.mean(held, axis=0).min() <= np.mean(held) <= 0.985
