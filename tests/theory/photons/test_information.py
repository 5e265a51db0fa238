import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from twostate import InputError
from twostate.theory.photons import information
from twostate.theory.photons.information import covariance, fisher_information


def point(e1, e2, p1, ratio, length=math.inf):
    return {"efficiencies": (e1, e2), "population": p1, "k_over_n": ratio, "burst_photons": length}


def variances(*values, **options):
    return np.diag(covariance(**point(*values), **options))


def summed_over_colours(e1, e2, p1, ratio, length):
    """One burst's information: Eq. 1 for every colouring, on a product grid of gaps."""
    axes = np.meshgrid(*[np.arange(-3, 3.8, 0.25)] * (length - 1), indexing="ij", sparse=True)
    gaps = [np.exp(s - np.exp(-s)) for s in axes]
    weights = math.prod(
        0.25 * (1 + np.exp(-s)) * gap * np.exp(-gap) for s, gap in zip(axes, gaps, strict=True)
    )
    stepped = np.array([e1, e2, p1, math.log(ratio)]) + 1e-30j * np.eye(4)
    e1, e2, p1, log_k = stepped.T.reshape(4, 4, *[1] * len(gaps))
    total = np.zeros((4, 4))
    for colours in product([0, 1], repeat=length):
        first, second = p1, 1 - p1
        for gap, colour in zip([0, *gaps], colours, strict=True):
            moved = (first * (1 - p1) - second * p1) * (1 - np.exp(-np.exp(log_k) * gap))
            first = (first - moved) * (e1 if colour else 1 - e1)
            second = (second + moved) * (e2 if colour else 1 - e2)
        chance = first + second
        scores = (chance.imag * 1e30 * np.sqrt(weights / chance.real)).reshape(4, -1)
        total += scores @ scores.T
    return total


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.4, 0.6, 0.5, 1), [188.3117, 188.3117, 4538.719, 5375.350]),
        ((0.3, 0.7, 0.5, 1), [16.3120, 16.3120, 90.5755, 395.254]),
        ((0.3, 0.7, 0.5, 0.1), [1.15498, 1.15498, 8.7863, 129.681]),
        ((0.2, 0.7, 0.3, 0.3), [3.33899, 1.08351, 5.65354, 112.319]),
        ((0.1, 0.9, 0.5, 10), [47.5246, 47.5246, 69.9860, 187.720]),
        ((0.25, 0.8, 0.35, 0.02, 40), 40 * np.array([0.0168568, 0.00727915, 0.178345, 5.55872])),
    ],
)
def test_known_variances(values, expected):
    assert_allclose(variances(*values), expected, rtol=2e-5)
    inverse = np.linalg.inv(fisher_information(**point(*values)))
    assert_allclose(np.diag(inverse), expected, rtol=2e-5)


@pytest.mark.parametrize("length", [2, 3, 4])
@pytest.mark.parametrize("values", [(0.2, 0.7, 0.3, 0.5), (0.9, 0.05, 0.8, 0.02), (0, 0.6, 0.4, 3)])
def test_short_bursts_match_a_sum_over_all_colourings(values, length):
    found = length * fisher_information(**point(*values, length))
    assert_allclose(found, summed_over_colours(*values, length), rtol=2e-5)


def test_pure_colours_match_equation_19(reference):
    for inputs, values in reference("gopich_exact_model"):
        found = fisher_information(**point(0, 1, float(inputs["p1"]), float(inputs["k_over_n"])))
        pp, kk, kp = (float(values[name]) for name in ("h_pp", "h_kk", "h_kp"))
        assert_allclose(np.diag(found), [math.inf, math.inf, pp, kk], rtol=2e-5)
        assert found[2, 3] == pytest.approx(kp, abs=2e-5 * math.sqrt(pp * kk))


def test_fast_exchange_meets_the_fast_limit_even_at_weak_contrast(reference):
    ratio = 1e7
    for inputs, values in reference("gopich_fast_general"):
        e1, e2, p1 = (float(inputs[name]) for name in ("E1", "E2", "p1"))
        found = variances(e1, e2, p1, ratio) / [ratio**2, ratio**2, ratio**2, ratio]
        expected = [float(values[name]) for name in ("c_E1", "c_E2", "c_p1", "c_k")]
        assert_allclose(found, expected, rtol=1e-4)


def test_slow_exchange_meets_the_known_path():
    assert_allclose(
        variances(0.1, 0.8, 0.25, 1e-7), [0.36, 0.16 / 0.75, 3.75e6, 1e8 / 3], rtol=2e-4
    )


@pytest.mark.parametrize("ratio", [1e-4, 0.5])
def test_bursts_add_their_information(ratio):
    lengths = [1, 2, 7, 7, 333, 1001, 54_321]
    each = [n * fisher_information(**point(0.3, 0.5, 0.4, ratio, n)) for n in lengths]
    together = fisher_information(**point(0.3, 0.5, 0.4, ratio, lengths))
    assert_allclose(together * sum(lengths), sum(each), rtol=2e-5)


def test_strides_give_what_single_steps_do(monkeypatch):
    values = 0.45, 0.55, 0.3, 1e-3, [77, 1234, 2001]
    strided = variances(*values)
    monkeypatch.setattr(information, "_STEPS", 512)
    assert_allclose(strided, variances(*values), rtol=1e-6)


def test_billions_of_photons_are_a_long_burst():
    assert_allclose(variances(0.3, 0.6, 0.4, 0.01, 5 * 10**9), variances(0.3, 0.6, 0.4, 0.01), 1e-5)


def test_known_parameters_leave_the_inverse_of_the_rest():
    values = point(0.2, 0.7, 0.3, 0.3, 50)
    expected = np.zeros((4, 4))
    expected[1::2, 1::2] = np.linalg.inv(fisher_information(**values)[1::2, 1::2])
    assert_allclose(covariance(**values, free=[False, True, False, True]), expected, rtol=1e-9)
    assert not covariance(**values, free=[False] * 4).any()


def test_pairs_fix_the_kinetics_only_if_the_efficiencies_are_known():
    assert variances(0.2, 0.7, 0.3, 0.3, 2, free=[False, False, True, True])[2:].all()
    with pytest.raises(InputError, match="fewer than 3 photons"):
        variances(0.2, 0.7, 0.3, 0.3, 2)


@pytest.mark.parametrize("points", [6, pytest.param(100, marks=pytest.mark.slow)])
def test_a_much_finer_grid_changes_nothing(monkeypatch, points):
    rng = np.random.default_rng(0)
    for _ in range(points):
        efficiencies = np.sort(rng.uniform(size=2))
        length = rng.choice([math.inf, int(10 ** rng.uniform(0.5, 4))])
        values = *efficiencies, rng.uniform(0.02, 0.98), 10 ** rng.uniform(-6, 4), length
        found = variances(*values)
        with monkeypatch.context() as patch:
            patch.setattr(information, "_SIZES", (180, 200, 260))
            assert_allclose(found, variances(*values), rtol=3e-5)


def test_grids_that_disagree_are_refused(monkeypatch):
    monkeypatch.setattr(information, "_SIZES", (20, 24))
    with pytest.raises(InputError, match="cannot be computed to 1e-4"):
        variances(0.3, 0.7, 0.5, 1e-6)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ((0.3, 1.2, 0.5, 1), "from 0 to 1"),
        ((math.nan, 0.7, 0.5, 1), "from 0 to 1"),
        ((0.3, 0.3, 0.5, 1), "equal"),
        ((0.3, 0.7, 1, 1), "population"),
        ((0.3, 0.7, 0.5, 0), "k/n"),
        ((0.3, 0.7, 0.5, 1, 2.5), "whole number"),
        ((0.3, 0.7, 0.5, 1, []), "whole number"),
    ],
)
def test_bad_parameters_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        fisher_information(**point(*values))
