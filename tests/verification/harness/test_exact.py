import math

import pytest
import sympy as sp

from twostate import Grid, Identity, Limit, Numeric, log_range, verify

x = sp.Symbol("x", positive=True)


def verdict(claim):
    return verify(claim, workers=1).claims[0].verdict


def test_an_identity_needs_a_proof_or_a_counterexample():
    square = sp.sin(x) ** 2
    assert verdict(Identity("i", square, equals=1 - sp.cos(x) ** 2)) == "confirmed"
    assert verdict(Identity("i", [x, square], equals=[x, 1 - sp.cos(x)])) == "refuted"
    unproved = Identity("i", square, equals=1 - sp.cos(x) ** 2, simplify=sp.expand)
    assert verdict(unproved) == "inconclusive"


@pytest.mark.parametrize(("factor", "expected"), [(1, "confirmed"), (1 + 1e-8, "refuted")])
def test_a_numeric_claim_holds_to_its_tolerance(factor, expected):
    claim = Numeric(
        "n",
        factor * (sp.exp(x) - 1),
        reference=lambda x: math.expm1(x),
        grid=Grid(x=[1e-12, 1]),
        tolerance=1e-10,
    )
    assert verdict(claim) == expected


@pytest.mark.parametrize(
    ("formula", "last", "order", "expected"),
    [
        (x, 1e-3, 2, "confirmed"),
        (x, 1e-3, 1, "refuted"),
        (1.001 * x, 1e-3, None, "refuted"),  # inside the tolerance, but it is not the limit
        (x, 0.3, None, "inconclusive"),
    ],
)
def test_a_limit_must_be_approached(formula, last, order, expected):
    grid = Grid(x=log_range(1, last, 4))
    claim = Limit(
        "l", formula, reference=sp.sin(x), grid=grid, along="x", tolerance=0.01, order=order
    )
    assert verdict(claim) == expected


def test_a_route_that_does_not_apply_proves_nothing():
    assert (
        verdict(Identity("i", sp.sin(x) + x, equals=x, simplify=lambda d: sp.Poly(d, x)))
        == "refuted"
    )
