import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_paths import PlainPaths

from twostate.errors import InputError
from twostate.theory.caliber import partition, weights
from twostate.theory.caliber.cumulants import FINITE, PER_STEP, cumulant_formula
from twostate.theory.caliber.paths import Paths
from twostate.theory.catalogue import get_formula

COUNTS = ["N_aa", "N_bb", "N_ab", "N_ba", "N_A", "N_B"]
probability = st.floats(0.01, 0.99)


def test_reference_per_step(reference):
    for inputs, values in reference("caliber_rates"):
        point = {"omega_f": float(inputs["f"]), "omega_r": float(inputs["r"])}
        for name, value in values.items():
            formula = get_formula(f"caliber.per-step.{name.replace('_', '-')}")
            assert formula(**point) == pytest.approx(float(value), rel=1e-10, abs=1e-30), name


def test_reference_at_finite_length(reference):
    for inputs, values in reference("caliber_finite"):
        point = {
            "omega_f": float(inputs["f"]),
            "omega_r": float(inputs["r"]),
            "frames": inputs["N"],
        }
        for name, value in values.items():
            name = name if name.startswith("cov") else name.replace("Nab", "Nba")
            formula = get_formula(f"caliber.finite.{name.replace('_', '-')}")
            assert formula(**point) == pytest.approx(float(value), rel=1e-10, abs=0), name


def test_reference_of_free_weights(reference):
    for inputs, values in reference("caliber_weights"):
        point = {name.replace("omega", "w"): float(value) for name, value in inputs.items()}
        start = {"a0": point.pop("a0"), "b0": point.pop("b0"), "frames": point.pop("N")}
        assert partition.leading_eigenvalue()(**point) == pytest.approx(float(values["xi"]), 1e-10)
        q = partition.partition_function()(**point, **start)
        assert q == pytest.approx(float(values["Q"]), rel=1e-10)


@given(
    st.lists(st.sampled_from(COUNTS), min_size=1, max_size=4),
    probability,
    probability,
    st.integers(4, 8),
)
def test_any_exact_cumulant_equals_enumeration(counts, f, r, frames):
    plain = PlainPaths([[1 - f, f], [r, 1 - r]], frames, [r, f])
    value = cumulant_formula(*counts, exact=True)(omega_f=f, omega_r=r, frames=frames)
    assert value == pytest.approx(plain.cumulant(*counts), rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(
    "counts", [*PER_STEP, ("N_B",) * 6, ("N_aa", "N_ab", "N_B", "N_B", "N_ba")]
)
def test_a_step_adds_the_cumulant_per_step(counts):
    shorter, longer = (Paths.two_state(0.2, 0.45, n).cumulant(*counts) for n in (100, 101))
    assert cumulant_formula(*counts)(omega_f=0.2, omega_r=0.45) == pytest.approx(longer - shorter)


@pytest.mark.parametrize("counts", FINITE)
def test_independent_frames_are_no_special_case(counts):
    value = FINITE[counts]()(omega_f=0.25, omega_r=0.75, frames=10)
    assert value == pytest.approx(Paths.two_state(0.25, 0.75, 10).cumulant(*counts))


def test_the_means_return_the_weights():
    paths = Paths.two_state(0.1, 0.3, 20)
    means = {count: paths.cumulant(count) for count in COUNTS}
    assert weights.forward_weight()(N_ab=means["N_ab"], N_aa=means["N_aa"]) == pytest.approx(0.1)
    assert weights.reverse_weight()(N_ba=means["N_ba"], N_bb=means["N_bb"]) == pytest.approx(0.3)


def test_the_maxwell_relation_holds_for_free_weights():
    matrix = np.array([[1.3, 0.25], [2, 0.4]])
    shorter, longer = (Paths(matrix, n, [1, 1]).cumulant("N_ab", "N_bb") for n in (200, 201))
    response = partition.maxwell_relation()(alpha=1.3, beta=0.4, w_f=0.25, w_r=2)
    assert response == pytest.approx(longer - shorter)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cumulant_formula("N_C"), "not a count"),
        (cumulant_formula, "1 to 10 counts"),
        (lambda: cumulant_formula(*["N_B"] * 7, exact=True), "1 to 6 counts"),
        (lambda: FINITE["N_B",]()(omega_f=0.1, omega_r=0.1, frames=2.5), "whole number"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
