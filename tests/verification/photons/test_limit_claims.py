from dataclasses import replace

import pytest

from twostate import Identity, verify
from twostate.verification.harness.exact import entries
from twostate.verification.photons import (
    fast_algebra,
    fast_quadrature,
    integral_table,
    quoted_figures,
    slow_algebra,
)

MODULES = (slow_algebra, fast_algebra, fast_quadrature, integral_table, quoted_figures)
TRUE_CLAIMS = [c for module in MODULES for c in module.claims() if c.expected == "confirmed"]


@pytest.mark.parametrize("claim", TRUE_CLAIMS, ids=lambda claim: claim.id)
def test_a_planted_factor_is_refuted(claim):
    if isinstance(claim, Identity):
        sides = zip(entries(claim.formula), entries(claim.equals), strict=True)
        left, right = next(pair for pair in sides if pair[0] != 0)
        planted = replace(claim, formula=2 * left, equals=right)
    else:
        reference = claim._function(claim.reference, "reference")
        planted = replace(claim, reference=lambda **cell: 2 * reference(cell))
    (result,) = verify(planted, workers=1)
    assert result.verdict == "refuted"
