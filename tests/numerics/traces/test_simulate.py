import pickle
from inspect import signature
from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import chdtrc

from twostate import (
    InputError,
    Traces,
    boxcar_states,
    core_states,
    simulate_bead,
    simulate_chain,
    simulate_traces,
    simulate_with_states,
)
from twostate.theory.caliber.bead import bead_kinetics

RANDOM = np.random.default_rng(0).uniform(0.2, 2, (3, 3, 3))


@pytest.mark.parametrize(
    "weights",
    [
        [[0.6, 0.4], [0.9, 0.1]],
        [[0.97, 0.03], [0.06, 0.94]],
        [[0.96, 0.01, 0.03], [0.02, 0.95, 0.03], [0.05, 0, 0.95]],
        [[0, 1], [0, 1]],
        [[3, 0.1], [0.4, 2]],
        [[1, 2], [1.5, 3]],  # of rank one, so the conditioning settles at once
        RANDOM[0],
        RANDOM,
        RANDOM[:, :2, :2],
    ],
)
def test_paths_have_their_share_of_the_weight(weights):
    states = np.shape(weights)[-1]
    stack, start = np.broadcast_to(weights, (3, states, states)), np.arange(1, states + 1)
    paths = np.array(list(product(range(states), repeat=4)))
    shares = start[paths[:, 0]] * stack[range(3), paths[:, :-1], paths[:, 1:]].prod(axis=1)
    expected = 60_000 * shares / shares.sum()
    drawn = simulate_chain(weights, frames=4, traces=60_000, start=start, seed=1).values
    seen = np.bincount(drawn.reshape(-1, 4) @ states ** np.arange(3, -1, -1), minlength=len(paths))
    assert not seen[expected == 0].any()
    kept = expected > 3
    assert chdtrc(kept.sum(), ((seen - expected)[kept] ** 2 / expected[kept]).sum()) > 1e-5


def test_chain_starts_at_equilibrium():
    first = simulate_chain([[0.9, 0.1], [0.3, 0.7]], frames=1, traces=20_000).values
    assert first.mean() == pytest.approx(0.25, abs=0.015)


def test_hidden_states_follow_the_rate_matrix_and_lump():
    rates = np.array([[0, 3, 1], [2, 0, 5], [4, 0, 0]])
    seen, hidden = simulate_with_states(levels=[2, 2, -1], rates=rates, dt=0.1, frames=200_000)
    pairs = np.bincount(3 * hidden.values[:-1] + hidden.values[1:]).reshape(3, 3)
    propagator = expm(0.1 * (rates - np.diag(rates.sum(axis=1))))
    np.testing.assert_allclose(pairs / pairs.sum(axis=1, keepdims=True), propagator, atol=0.01)
    assert seen.kind == "states"
    assert (seen.values == (hidden.values < 2)).all()


@pytest.mark.parametrize("exposure", [1e-4, 0.5, 1])
def test_exposure_narrows_the_signal(exposure):
    model = {"levels": [0, 1], "rates": [[0, 1], [1, 0]], "dt": 1, "frames": 100_000}
    x = 2 * exposure
    variance = (x - 1 + np.exp(-x)) / (2 * x * x) + 0.2**2
    signal = simulate_traces(**model, exposure=exposure, noise=0.2).values
    assert signal.var() == pytest.approx(variance, rel=0.02)


def test_counts_are_poisson():
    counts = simulate_traces(
        levels=[0.25], rates=[[0]], dt=0.1, frames=50_000, count_rate=80
    ).values
    np.testing.assert_allclose([counts.mean(axis=0), counts.var(axis=0)], [[6, 2]] * 2, rtol=0.04)


def bead_rates(trap, frames):
    exact, bead = bead_kinetics(**trap), simulate_bead(**trap, frames=frames)
    states = core_states(bead, levels=exact.wells).values
    measured = [np.mean(states[1:][states[:-1] == i] != i) / bead.dt for i in (0, 1)]
    return measured, [exact.rates[0][1], exact.rates[1][0]]


def test_bead_hops_at_the_exact_rates():
    trap = {"depths": (12, 12.5), "separation": 0.27, "diffusion": 4}
    measured, exact = bead_rates(trap, 1_000_000)
    assert measured == pytest.approx(exact, rel=0.15)


@pytest.mark.slow
def test_bead_hops_at_the_exact_rates_to_a_few_percent():
    measured, exact = bead_rates({"depths": (20, 20.5), "diffusion": 4.3}, 40_000_000)
    # Core sets measure first passages, 2% slower here than the eigenvalue; the scatter is 1%.
    assert measured == pytest.approx(exact, rel=0.055)


def test_boxcar_is_a_centred_mean_within_each_trace():
    signals = np.random.default_rng(0).normal(size=(2, 60))
    signals[0, 20] = np.nan
    states = boxcar_states(Traces.from_arrays(signals, dt=1), threshold=0.1, width=5)
    for signal, found in zip(signals, states, strict=True):
        means = np.array([np.nanmean(signal[max(i - 2, 0) : i + 3]) for i in range(60)])
        assert found.tolist() == np.where(np.isnan(signal), -1, means > 0.1).tolist()


def test_core_sets_ignore_recrossings():
    signal = [0.4, -0.1, 0.9, 0.1, 1.0, 0.2, 2.5, 0.5, np.nan, 0.5, 1.5]
    states = core_states(Traces.from_arrays([signal], dt=1), levels=[0, 1, 2])
    assert states.values.tolist() == [-1, 0, 0, 0, 1, 1, 2, 1, -1, -1, 1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: simulate_chain([[1, -1], [1, 1]], frames=5), "not negative"),
        (lambda: simulate_chain(np.ones((3, 2, 2)), frames=5), "4 steps"),
        (lambda: simulate_chain(np.eye(2), frames=5), "give the start"),
        (lambda: simulate_chain([[0, 1], [0, 0]], frames=5, start=[1, 1]), "weight zero"),
        (lambda: simulate_chain(np.ones((2, 2)), frames=10**12), "limit"),
        (lambda: simulate_traces(levels=[0], rates=[[0]], dt=1, frames=5, exposure=2), "exposure"),
        (lambda: simulate_traces(levels=[2], rates=[[0]], dt=1, frames=5, count_rate=9), "0 to 1"),
        (lambda: simulate_bead(frames=5, dt=1e9), "limit"),
        (lambda: simulate_bead(frames=5, seed=-1), "seed"),
    ],
)
def test_impossible_models_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_simulate_traces_shows_its_arguments():
    assert signature(simulate_traces).parameters == signature(simulate_with_states).parameters
    assert pickle.loads(pickle.dumps(simulate_traces)) is simulate_traces
