import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plain_paths import PlainPaths

from twostate.errors import InputError
from twostate.theory.caliber import paths as module
from twostate.theory.caliber.paths import Paths

STEPS = ("N_aa", "N_bb", "N_ab", "N_ba")
NAMED = {
    "mean_Nab": ["N_ab"],
    "var_Nab": ["N_ab"] * 2,
    "k3_Nab": ["N_ab"] * 3,
    "mean_NB": ["N_B"],
    "var_NB": ["N_B"] * 2,
    "k3_NB": ["N_B"] * 3,
    "cov_NB_Nab": ["N_B", "N_ab"],
}


@st.composite
def ensembles(draw):
    states, frames = draw(st.integers(2, 3)), draw(st.integers(1, 7))
    shape = draw(st.sampled_from([(), (frames - 1,)]))
    weight = st.floats(0.01, 5)
    weights = draw(arrays(float, (*shape, states, states), elements=weight, fill=st.nothing()))
    start = [draw(weight), *draw(st.tuples(*[weight | st.just(0)] * (states - 1)))]
    names = [*STEPS, "N_A", "N_B", *["N_C", "N_ca", "N_bc"] * (states == 3)]
    return (weights, frames, start), draw(st.lists(st.sampled_from(names), min_size=1, max_size=5))


@given(ensembles())
def test_cumulants_and_distributions_equal_enumeration(case):
    arguments, counts = case
    paths, plain = Paths(*arguments), PlainPaths(*arguments)
    assert paths.log_partition() == pytest.approx(np.log(plain.partition), abs=1e-12)
    assert paths.cumulant(*counts) == pytest.approx(plain.cumulant(*counts), rel=1e-9, abs=1e-9)
    assert paths.distribution(counts[0]) == pytest.approx(plain.distribution(counts[0]), abs=1e-13)


def test_finite_reference(reference):
    for inputs, values in reference("caliber_finite"):
        paths = Paths.two_state(float(inputs["f"]), float(inputs["r"]), inputs["N"])
        for name, value in values.items():
            assert paths.cumulant(*NAMED[name]) == pytest.approx(float(value), rel=1e-10, abs=0)


def test_free_weights_reference(reference):
    for inputs, values in reference("caliber_weights"):
        weights = [[inputs["alpha"], inputs["omega_f"]], [inputs["omega_r"], inputs["beta"]]]
        start = np.double([inputs["a0"], inputs["b0"]])
        found = Paths(np.double(weights), inputs["N"], start).cumulants(STEPS, 2)
        covariances = [[found.get((a, b), found.get((b, a))) for b in STEPS] for a in STEPS]
        assert np.exp(found[()]) == pytest.approx(float(values["Q"]), rel=1e-10)
        np.testing.assert_allclose([found[c,] for c in STEPS], np.double(values["mean"]), 1e-10)
        np.testing.assert_allclose(covariances, np.double(values["cov"]), 1e-10, 1e-30)


def test_changing_weights_are_the_same_in_chunks(monkeypatch):
    weights = np.random.default_rng(1).uniform(size=(100, 2, 2))
    paths = Paths(weights, 101, [1, 2])
    whole = paths.cumulants(["N_B", "N_ab"], 3)
    monkeypatch.setattr(module, "_CHUNK", 1000)
    assert paths.cumulants(["N_B", "N_ab"], 3) == pytest.approx(whole)


def test_a_long_distribution_has_the_exact_cumulants():
    paths = Paths.two_state(0.001, 0.002, 30_000)
    values, probabilities = np.arange(30_001), paths.distribution()
    mean = values @ probabilities
    moments = [mean, *((values - mean) ** order @ probabilities for order in (2, 3))]
    assert moments == pytest.approx([paths.cumulant(*["N_B"] * k) for k in (1, 2, 3)], rel=1e-8)


def test_the_ratio_rises_to_infinity():
    ratios, probabilities = Paths.two_state(0.1, 0.3, 4).ratio_distribution()
    assert ratios == pytest.approx([0, 1 / 3, 1, 3, np.inf])
    assert probabilities[[0, -1]] == pytest.approx([0.25 * 0.7**3, 0.75 * 0.9**3])


@pytest.mark.parametrize(
    ("f", "r", "frames"),
    [(0.1, 0.3, 1), (0.1, 0.3, 10), (0.3, 0.1, 2001), (0.2, 0.2, 50), (1e-6, 0.5, 40), (0, 0.5, 9)],
)
def test_bad_actors_keep_their_digits(f, r, frames):
    paths = Paths.two_state(f, r, frames)
    rare = int(f <= r)
    by_count = np.zeros((frames + 1, 2))
    by_count[0] = paths.start
    for _ in range(frames):
        by_count[:, rare] = np.roll(by_count[:, rare], 1)
        by_count = by_count @ paths.weights
    assert paths.bad_actors() == pytest.approx(by_count[frames // 2 + 1 :].sum(), rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Paths([1, 2], 3), "square matrix"),
        (lambda: Paths([[1, 2], [3]], 3), "array of numbers"),
        (lambda: Paths.two_state(1.5, 0.1, 3), "not negative"),
        (lambda: Paths.two_state(0.1, 0.1, 2.5), "whole number"),
        (lambda: Paths.two_state(0, 0, 3), "more than one equilibrium"),
        (lambda: Paths(np.ones((2, 2)), 3), "give start"),
        (lambda: Paths(np.ones((3, 2, 2)), 3, [1, 1]), "take 2 matrices"),
        (lambda: Paths(np.ones((2, 2)), 3, [0, 0]), "not all of them zero"),
        (lambda: Paths([[0, 1], [0, 0]], 3, [1, 1]).cumulant("N_B"), "no path"),
        (lambda: Paths([[0, 1], [0, 0]], 3, [1, 1]).distribution(), "no path"),
        (lambda: Paths.two_state(0.1, 0.1, 3).cumulant("N_C"), "not a count"),
        (lambda: Paths.two_state(0.1, 0.1, 3).cumulants(STEPS, 30), "too high"),
        (lambda: Paths.two_state(0.1, 0.1, 10**9).distribution(), "at most"),
        (lambda: Paths(np.ones((3, 3)), 3, [1, 1, 1]).bad_actors(), "two states"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_sympy_is_not_imported():
    code = "import sys, twostate.theory.caliber.paths; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
