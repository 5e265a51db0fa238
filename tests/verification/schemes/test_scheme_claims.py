import numpy as np
import pytest
import sympy as sp

from twostate import Claim, InputError, Scheme, mutate, scheme_claims, simulate_counts, verify
from twostate.analyses.compiled import compiled
from twostate.verification.schemes.values import given_cells, grid_of

MOTOR = "A <-> B <-> C <-> A : 4 * c, 1, 3, 0.5, 2, 0.2; level low = A; level high = B C"


def verdicts(scheme, values=None, seed=0):
    result = verify(scheme_claims(scheme, values, seed=seed), seed=seed, workers=1)
    return {claim.id.removeprefix("scheme."): claim.verdict for claim in result.claims}


def test_each_formula_and_law_of_a_motor_is_confirmed():
    found = verdicts(MOTOR, {"c": 1})
    formulas = {formula.id.removeprefix("scheme.") for formula in Scheme(MOTOR).formulas()}
    ids = {name.removesuffix(".faint") for name in found}
    assert ids == formulas | {"detailed-balance.broken", "uncertainty-relation"}
    assert set(found.values()) == {"confirmed"}


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("A -> B -> C -> A : t, s, size", "detailed-balance.broken", "entropy-production"),
        ("A <-> B <-> C <-> A : t, 1, 1, 2, s, t*s/2", "detailed-balance", "uncertainty-relation"),
        ("A <-> B -> C : t, s, size; B -> D : 1; level x = A B", "splitting.A-D", "population.C"),
    ],
)
def test_only_what_applies_is_claimed(text, present, absent):
    found = verdicts(text, {name: i + 1 for i, name in enumerate(Scheme(text).parameters)})
    assert present in found
    assert absent not in found
    assert set(found.values()) == {"confirmed"}


def test_planted_errors_are_caught():
    kinds = ("population.A", "diffusion", "first-passage.A-C", "dwell-density", "cycle")
    claims = [c for c in scheme_claims(MOTOR, {"c": 3}) if c.id[len("scheme.") :].startswith(kinds)]
    mutations = mutate(claims, workers=1)
    assert len(mutations.mutants) > 20
    assert all("of the tolerance" in mutant.explanation for mutant in mutations.survivors)
    assert {mutant.change for mutant in mutations.survivors} <= {"the sign of a term"}


def test_what_no_simulation_can_reach_is_listed_as_unchecked():
    items = {item.id: item for item in scheme_claims("A <-> B <-> C : 1e6, 1e6, 1e-3, 1e-3")}
    assert "too far apart" in items["scheme.population.C"].reason
    assert "too far apart" in items["scheme.first-passage.A-C"].reason
    assert isinstance(items["scheme.dwell-density.C"], Claim)


@pytest.mark.parametrize("seed", range(4))
def test_drawn_values_suit_laws_in_any_units(seed):
    kinetics = compiled(
        "kT = 4.11e-21; real x; N <-> I : k0 * exp(F * x / kT), ku\n"
        "I <-> U : p * k, (1 - p) * k; U <-> N : 1e9 * c, 1e4"
    )
    for cell in grid_of(kinetics, [{}], seed):
        rates = kinetics.laws(cell)
        assert 0 < max(rates) < 1000 * min(rates)


def test_given_values_are_kept_and_bad_ones_refused():
    kinetics = compiled("A <-> B : kon * c, koff")
    grid = grid_of(kinetics, given_cells(kinetics, {"c": [0.1, 1, 10], "koff": [5, 7]}), 0)
    assert {(cell["c"], cell["koff"]) for cell in grid} == {
        (c, koff) for c in (0.1, 1, 10) for koff in (5, 7)
    }
    for values, message in [
        ({"C": 1}, "did you mean 'c'"),
        ({"c": 2}, "B -> A is -1"),
        ({"c": 1, "k": 0}, "Every rate is 0"),
        (3, "map"),
    ]:
        with pytest.raises(InputError, match=message):
            scheme_claims("A <-> B : k, 1 - c", values)


def test_a_rate_of_zero_gets_the_claims_of_the_scheme_without_that_jump():
    found = verdicts("A <-> B : a, b * c", {"a": 1, "b": 2, "c": [0, 1]})
    assert {"population.A", "dwell-density.B", "no-B-A.dwell-density.A"} <= set(found)
    assert "no-B-A.dwell-density.B" not in found
    assert set(found.values()) == {"confirmed"}


@pytest.mark.parametrize("name", ["x", "size"])
def test_a_plain_symbol_may_still_be_negative_once_a_jump_is_gone(name):
    x, c = sp.symbols([name, "c"])
    scheme = Scheme({("A", "B"): sp.exp(x), ("B", "A"): c}, real=[x])
    assert scheme_claims(scheme, {name: -1, "c": 0})


@pytest.mark.parametrize("duration", [0.5, 4, 300])
def test_counts_are_poisson_whether_or_not_blocks_pass_the_end(duration):
    """Every state is left at the rate 3, once in 3,000 times by a jump that shares a byte."""
    text = "A <-> B : 2.999, 3; A <-> C : 0.001, 3"
    every = dict.fromkeys(Scheme(text).jumps, 1)
    counts = simulate_counts(text, {}, every, duration=duration, size=20_000)
    assert counts.mean() == pytest.approx(3 * duration, abs=5 * np.sqrt(3 * duration / 20_000))
    assert counts.var() == pytest.approx(3 * duration, rel=0.06)
    rare = simulate_counts(text, {}, {("A", "C"): 1}, duration=duration, size=20_000).sum()
    assert rare == pytest.approx(10 * duration, abs=5 * np.sqrt(10 * duration))


def test_a_level_counts_the_time_in_each_of_its_states():
    by_level, by_state = (
        simulate_counts(MOTOR, {"c": 1}, current, duration=3, size=5, seed=1)
        for current in ({"high": 2}, {"B": 2, "C": 2})
    )
    assert by_level.all()
    assert by_level.tolist() == by_state.tolist()
