import math

import pytest
import sympy as sp

from twostate import InputError
from twostate.verification.harness.prediction import Prediction

x, j, n, mean = sp.symbols(r"\xi j n lambda")
LINE, HALF = (x, -sp.oo, sp.oo), (x, 0, sp.oo)


def value(formula):
    return Prediction(formula, ["n", "lambda"], "it")({"n": 4, "lambda": 300.5})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (sp.Integral(sp.exp(-1e4 * (x - mean) ** 2), LINE), math.sqrt(math.pi) / 100),
        (sp.Integral(sp.exp(-1e4 * (x - mean) ** 2), (x, 0, 1000)), math.sqrt(math.pi) / 100),
        (sp.Integral(sp.exp(-abs(x - mean)), LINE), 2),
        (sp.Integral(1e-60 * sp.Min(x, 1), (x, 3, 0)), -2.5e-60),
        (sp.Integral(sp.Piecewise((1, x < 1), (2, x < 2.2), (0, True)), (x, 0, 3)), 3.4),
        (sp.Integral(sp.exp(-x) / sp.sqrt(x), HALF), math.sqrt(math.pi)),
        (sp.Integral(x * sp.exp(-(x**2)), LINE) + 1, 1),
        (sp.Sum(1 / j, (j, 1, n)), 25 / 12),
        (sp.Sum(j * x, (j, 1, x), (x, 1, n)), 65),
        (sp.Sum(mean**j / sp.factorial(j), (j, 0, sp.oo)) * sp.exp(-mean), 1),
        (sp.Sum(j**-2, (j, 1, sp.oo)), math.pi**2 / 6),
        (sp.Sum(2 ** -abs(j), (j, -sp.oo, sp.oo)), 3),
        (sp.Product(j, (j, 1, n)), 24),
        (sp.Derivative(n**3, n), 48),
    ],
    ids=str,
)
def test_what_a_formula_leaves_undone_is_evaluated(formula, expected):
    assert value(formula) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    "formula",
    [sp.Integral(1 / x, (x, 0, 1)), sp.Sum(2**j, (j, 0, sp.oo)), n * sp.zoo],
    ids=str,
)
def test_a_formula_without_a_value_gets_none(formula):
    with pytest.raises(InputError):
        value(formula)
