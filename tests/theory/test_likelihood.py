import pytest
import sympy as sp

from twostate import InputError, Likelihood

x, mean = sp.symbols("x mean", real=True)
rate, width, t = sp.symbols("rate width t", positive=True)
count = sp.Symbol("count", integer=True, nonnegative=True)


def test_known_bounds():
    exponential = Likelihood(sp.log(rate) - rate * t, t, rate)
    assert sp.simplify(exponential.score[0] - (1 / rate - t)) == 0
    assert exponential.cramer_rao_bound[0] == rate**2
    poisson = Likelihood(count * sp.log(rate) - rate - sp.log(sp.factorial(count)), count, rate)
    assert poisson.cramer_rao_bound[0] == rate
    density = -((x - mean) ** 2) / (2 * width**2) - sp.log(width * sp.sqrt(2 * sp.pi))
    bound = Likelihood(density, x, [mean, width]).cramer_rao_bound
    assert (bound - sp.diag(width**2, width**2 / 2)).subs({mean: 1, width: 2}).evalf(
        chop=True
    ) == sp.zeros(2)


def test_an_integral_that_sympy_cannot_do_still_has_a_value():
    cauchy = Likelihood(-sp.log(sp.pi * (1 + (x - mean) ** 2)), x, mean)
    assert float(cauchy.cramer_rao_bound[0].subs(mean, 0.3)) == pytest.approx(2)


def test_irregular_models_are_refused():
    with pytest.raises(InputError, match="moves the support"):
        Likelihood(sp.log(2 * t / width**2), t, width, support=(0, width))
    with pytest.raises(InputError, match="singular"):
        _ = Likelihood(sp.log(rate * width) - rate * width * t, t, [rate, width]).cramer_rao_bound
