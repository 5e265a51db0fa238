import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory_data import markov, reconstruction

from twostate import InputError, Traces, simulate_chain, simulate_with_states, testing
from twostate.numerics.memory import (
    correlation_time,
    dwells,
    lagged_counts,
    log_lags,
    memory_curves,
    memory_time,
    stationarity,
    transition_path_times,
    variation,
)
from twostate.numerics.memory.signal import levels_and_noise
from twostate.numerics.traces.shuffle import shuffled_paths
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS

BALANCED = RECONSTRUCTIONS["balanced"]


def plain_counts(trace, lag, bins):
    first, last = trace[: max(len(trace) - lag, 0)].astype(int), trace[lag:]
    pairs = (bins * first + last)[(first >= 0) & (last >= 0)]
    return np.bincount(pairs, minlength=bins**2).reshape(bins, bins)


@given(
    st.lists(st.sampled_from([1, 2, 63, 64, 65, 500, 32_768, 40_000]), min_size=1, max_size=4),
    st.integers(2, 5),
    st.integers(1, 70),
)
def test_counts_equal_a_plain_loop_on_unequal_gappy_traces(lengths, bins, blocks):
    values = np.random.default_rng(blocks).integers(-1, bins, sum(lengths))
    values[0] = bins - 1
    states = Traces("states", values, np.cumsum([0, *lengths]), 1)
    lags = [0, 1, 63, 64, 65, 499, 33_000, 10**6]
    each = np.array([[plain_counts(trace, lag, bins) for lag in lags] for trace in states])
    assert np.array_equal(lagged_counts(states, lags, None), each)
    assert np.array_equal(lagged_counts(states, lags, blocks).sum(axis=0), each.sum(axis=0))


@pytest.mark.parametrize("lags", [[-1], [1.5], [np.nan]])
def test_bad_lags_are_refused(lags):
    with pytest.raises(InputError, match="whole numbers"):
        lagged_counts(markov(0, frames=10), lags)


def test_curves_and_time_scales_match_the_exact_ones():
    curves = memory_curves(reconstruction(1, "balanced", traces=20), [10, 25], log_lags(1500))
    for reset, times in enumerate(curves.lags.times * 0.1):
        tau = curves.lags.resets[reset] * 0.1
        for found, exact in [
            (curves.propagator[reset], BALANCED.propagator(times)),
            (curves.construction[reset], BALANCED.construction(times, tau)),
            (curves.divergence[reset, :20], BALANCED.divergence(times[:20], tau)),
            (curves.correlation, BALANCED.autocorrelation(curves.lags.delays * 0.1)),
        ]:
            assert (abs(found.value - exact) < 5 * found.error).all()
            assert np.median(found.error / exact) < 0.05
    assert correlation_time(curves).value == pytest.approx(14.53, rel=0.15)
    assert memory_time(curves).value == pytest.approx(7.26, rel=0.25)
    assert correlation_time(curves, (10, 30)).value == pytest.approx(14.53, rel=0.15)


def test_the_default_is_free_of_the_papers_bias_and_fits_no_floor():
    means = {"unbiased": [], "plug-in": [], "per-trace": []}
    for seed in range(150):
        states = markov(seed, frames=3000, traces=10)
        for estimator, values in means.items():
            curves = memory_curves(states, [10], [100, 200, 300], estimator=estimator, blocks=10)
            values.append(curves.divergence.value.mean())
    unbiased, pooled, averaged = map(np.mean, means.values())
    assert abs(unbiased) < 0.4 * pooled
    assert 7 < averaged / pooled < 15
    assert memory_time(memory_curves(states, [10], log_lags(300))).value is None


def test_dropping_a_fifth_halves_the_error():
    states = reconstruction(2, "balanced")
    real, dropped = (
        memory_curves(states, [10], [20], errors=errors).divergence.error
        for errors in ("jackknife", "drop-20")
    )
    assert dropped / real == pytest.approx(0.5, abs=0.15)


@settings(max_examples=2)
@given(testing.log_uniform(0.5, 5))
def test_the_residual_is_consistent_and_its_interval_calibrated(speed):
    def residual(rng, frames):
        states = markov(rng, speed=speed, frames=frames)
        return memory_curves(states, [3], [5], blocks=20).residual[0, 0, 0]

    def interval(rng):
        found = residual(rng, 10_000)
        return found.value + np.array([-2.09, 2.09]) * found.error  # Student's t for 20 blocks

    testing.assert_consistent(lambda rng, frames: residual(rng, frames).value, 0, size=3000)
    testing.assert_calibrated(interval, 0, tolerance=0.06)


def test_shuffles_are_uniform_over_the_paths_with_those_counts():
    path = np.array([0, 1, 2, 0, 0, 2, 1, 0, 1], np.int8)
    steps = plain_counts(path, 1, 3)
    possible = {
        (0, *rest)
        for rest in set(itertools.permutations(path[1:].tolist()))
        if np.array_equal(plain_counts(np.array([0, *rest]), 1, 3), steps)
    }
    draws = 400 * len(possible)
    offsets = Traces.from_arrays([path] * draws, 1).offsets
    ends = np.zeros(draws, np.int8), np.ones(draws, np.int8)
    drawn = shuffled_paths(np.random.default_rng(0), offsets, *ends, np.tile(steps, (draws, 1, 1)))
    seen = Counter(map(tuple, drawn.reshape(draws, -1).tolist()))
    assert set(seen) == possible
    assert all(300 < count < 500 for count in seen.values())


def test_dwells_at_edges_and_gaps_are_not_whole():
    runs = dwells(Traces.from_arrays([[0, 1, 1, 0, 0, 0, 1, -1, 1, 0], [1, 0, 1]], 1))
    assert (runs.of(0).tolist(), runs.of(1).tolist()) == ([3, 1], [2])


def test_dwell_indicators_tell_markov_from_hidden_states():
    plain, lumped = dwells(markov(3, speed=20)), dwells(reconstruction(3, "balanced", traces=4))
    assert plain.variation(0).value == pytest.approx(1, abs=0.08)
    assert abs(plain.correlation().value) < 5 * plain.correlation().error < 0.1
    assert lumped.variation(0).interval[0] > 1.5
    assert lumped.correlation().interval[0] > 0


def test_stationarity_sees_a_drifting_rate():
    jump = np.linspace(0.01, 0.04, 19_999)[:, None, None]
    weights = np.eye(2) + jump * np.array([[-1, 1], [1, -1]])
    assert stationarity(simulate_chain(weights, frames=20_000, traces=3)) <= 0.01
    assert np.mean([stationarity(markov(seed)) for seed in range(30)]) > 0.3


@pytest.mark.parametrize(("frames", "traces", "noise"), [(20, 500, 0.08), (2000, 10, 0)])
def test_like_molecules_do_not_differ_in_short_or_idealised_traces(frames, traces, noise):
    states = simulate_with_states(
        levels=[0, 1], rates=[[0, 2], [3, 0]], dt=0.01, frames=frames, traces=traces
    )[1]
    signal = np.random.default_rng(0).normal(0.3 + 0.4 * states.values, noise)
    levels, steps, _ = levels_and_noise(states.with_values("signal", signal), states)
    assert min(levels.difference(), steps.difference()) > 0.005


def test_transition_paths_skip_returns_and_gaps():
    signal = [0, 0.5, 0, 0.4, 0.6, 1, 0.5, np.nan, 0, 1.0]
    times = transition_path_times(Traces.from_arrays([signal], 2), 0.2, 0.8)
    assert times == pytest.approx([4, 1.2])
    waits = variation(np.random.default_rng(0).exponential(size=10_000))
    assert waits.value == pytest.approx(1, abs=0.05)
    assert waits.error == pytest.approx(0.01, rel=0.6)
