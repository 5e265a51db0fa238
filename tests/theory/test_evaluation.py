import mpmath
import numpy as np
import pytest
import sympy as sp

from twostate.theory.evaluation import NumericForm

a, u = sp.symbols("a u", positive=True)
TINY = np.geomspace(1e-40, 1e-20, 5)


@pytest.mark.parametrize(
    ("expression", "leading_term"),
    [
        (1 - sp.exp(-a), TINY),
        (sp.log(1 + a) - a, -(TINY**2) / 2),
        (1 / (sp.sqrt(1 + a) - 1), 2 / TINY),
        (sp.polylog(3, a), TINY),
        (sp.exp(1 / a) / (1 + sp.exp(1 / a)), 1),
    ],
    ids=["cancels", "cancels twice", "divides by zero", "not in SciPy", "overflows"],
)
def test_what_float64_cannot_do_is_still_right(expression, leading_term):
    np.testing.assert_allclose(NumericForm((a,), expression)(TINY), leading_term, rtol=1e-12)


def test_an_exact_zero_is_zero():
    assert NumericForm((a,), sp.sqrt(a) - 3)(np.array(9.0)) == 0


def test_an_integral_beyond_the_quadratures_range_uses_the_closed_form():
    form = NumericForm((a,), 1 / (1 + a), sp.Integral(sp.exp(-u - a * u), (u, 0, sp.oo)))
    values = np.geomspace(1e-3, 1e30, 34)
    np.testing.assert_allclose(form(values), 1 / (1 + values), rtol=1e-11)


def test_precise_gives_the_digits_asked_for():
    value = NumericForm((a,), sp.exp(a) - 1).precise("1e-30", digits=50)
    with mpmath.workdps(80):
        assert abs(value / mpmath.expm1(mpmath.mpf("1e-30")) - 1) < 1e-50


@pytest.mark.parametrize(("z", "s"), [(-0.75, 1), (0.5, 3), (-0.1, 2.5), (-3, 2)])
def test_lerchs_transcendent_by_its_series_or_not(z, s):
    value = NumericForm((a, u), sp.lerchphi(a - 5, sp.nsimplify(s), u)).precise(z + 5, 1.25)
    assert value == pytest.approx(mpmath.lerchphi(z, s, 1.25).real, rel=1e-12)
