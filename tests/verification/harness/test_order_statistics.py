import numpy as np
import pytest
import sympy as sp
from scipy import stats

from twostate import Claim, Distribution, Grid, Quantile, verify

x, p = sp.symbols("x p")


def test_a_quantile_has_the_exact_interval():
    values = np.random.default_rng(0).standard_cauchy((500, 1))
    exact = stats.quantile_test(values[:, 0], p=0.9).confidence_interval(0.99)
    assert Quantile(0.9).estimate(values, 0).interval(0.01) == tuple(exact)
    assert Quantile(0.999).estimate(values, 0).interval(0.01)[1] == np.inf


def test_the_gap_is_kolmogorovs():
    values = np.random.default_rng(0).normal(size=(500, 1))
    gap = Distribution().against(stats.norm.cdf).estimate(values, 0).value
    assert gap == pytest.approx(stats.kstest(values[:, 0], "norm").statistic)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        (1 - (1 - p) ** x, "confirmed"),
        (lambda x, p: stats.geom.cdf(x, p), "confirmed"),
        (1 - (1 - p) ** (x + 1), "refuted"),
    ],
)
def test_a_discrete_distribution(formula, verdict):
    claim = Claim(
        "geometric",
        formula,
        experiment=lambda rng, size, p: rng.geometric(p, size),
        statistic=Distribution(x),
        grid=Grid(p=[0.2, 0.7]),
        tolerance=0.03,
    )
    assert verify(claim, workers=1)["geometric"].verdict == verdict
