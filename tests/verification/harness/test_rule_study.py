"""How often the verdict rule errs. `pytest -m slow -s` prints the figures of docs/verdicts.md."""

import math
from collections import Counter

import pytest

from twostate import Claim, Grid, Mean, Probability, Variance, verify

TOLERANCE = 0.1
# The experiment, the statistic, its true value, and the first look.
KINDS = {
    "normal": (lambda rng, size, i: rng.normal(1, 1, size), Mean(), 1, 128),
    "skewed": (lambda rng, size, i: rng.lognormal(0, 1, size), Mean(), math.exp(0.5), 128),
    "heavy-tailed": (lambda rng, size, i: rng.standard_t(6, size), Variance(), 1.5, 128),
    "rare-event": (lambda rng, size, i: rng.random(size) < 0.01, Probability(), 0.01, 8192),
    "rare-and-large": (
        lambda rng, size, i: (rng.random(size) < 0.02) * rng.exponential(50, size),
        Mean(),
        1,
        2048,
    ),
}


def verdicts(kind, *, tolerances_off, cells, runs, budget=2**19):
    experiment, statistic, truth, first = KINDS[kind]
    claim = Claim(
        kind,
        truth / (1 + tolerances_off * TOLERANCE),
        experiment=experiment,
        statistic=statistic,
        grid=Grid(i=range(cells)),
        tolerance=TOLERANCE,
        min_replicates=first,
        max_replicates=budget,
    )
    found = Counter(verify(claim, seed=seed, workers=1)[kind].verdict for seed in range(runs))
    print(f"{kind}, off by {tolerances_off} tolerances, {cells} cells: {dict(found)}")
    return {name: found[name] / runs for name in ("confirmed", "refuted")}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
class TestVerdictRule:
    def test_true_claims_are_not_refuted(self, kind):
        assert verdicts(kind, tolerances_off=0, cells=20, runs=2000)["refuted"] <= 0.003

    @pytest.mark.parametrize("side", [1, -1])
    def test_a_formula_just_outside_is_not_confirmed(self, kind, side):
        found = verdicts(kind, tolerances_off=1.01 * side, cells=1, runs=400, budget=2**16)
        assert found["confirmed"] <= 0.02

    @pytest.mark.parametrize("side", [1, -1])
    def test_a_formula_far_outside_is_refuted(self, kind, side):
        assert verdicts(kind, tolerances_off=3 * side, cells=1, runs=400)["refuted"] >= 0.99
