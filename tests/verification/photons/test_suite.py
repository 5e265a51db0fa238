from dataclasses import replace

import pytest

from twostate import verify
from twostate.verification.forms import form
from twostate.verification.suites import built_in


def claim(claim_id):
    (found,) = built_in(claim_id, "quick")
    return found


@pytest.mark.parametrize("check", ["printed", "quadrature", "curvature"])
def test_eq_3_times_1_3_is_refuted(check):
    true = claim(f"photons.eq3.{check}")
    planted = form(true.formula, lambda formula: 1.3 * formula.expression)
    budget = {"max_replicates": 32} if check == "curvature" else {}
    (result,) = verify(replace(true, formula=planted, **budget), workers=1)
    assert result.verdict == "refuted"
    assert check == "printed" or "constant factor of 0.7" in result.explanation


def test_a_starved_run_is_inconclusive():
    starved = replace(claim("photons.eq3.scatter"), max_replicates=50)
    assert verify(starved, workers=1).exit_status == 3
