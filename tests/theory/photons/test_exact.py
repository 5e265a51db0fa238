import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

from twostate.theory.evaluation import NumericForm
from twostate.theory.photons import exact, hessian
from twostate.theory.photons.gaps import with_integrals_done
from twostate.theory.symbols import M, N, k, n, p1, z

RATIOS = np.geomspace(1e-8, 1e8, 65)
HESSIAN = {
    "h_kk": hessian.hessian_rate,
    "h_pp": hessian.hessian_population,
    "h_kp": hessian.hessian_mixed,
}
COVARIANCE = {
    "relvar_k": exact.covariance_rate,
    "var_p1": exact.covariance_population,
    "cov_kp_over_k": exact.covariance_mixed,
}
EQUAL_POPULATIONS = [exact.rate_variance, exact.population_variance]


def at(formula, **values):
    return formula(**{symbol.name: values[symbol.name] for symbol in formula.symbols})


def test_reference_values(reference):
    for inputs, values in reference("gopich_exact_model"):
        point = {name: float(inputs[name]) for name in ("p1", "N", "M")}
        point |= {"k": 50 * float(inputs["k_over_n"]), "n": 50}
        found = {name: at(f(), **point | {"N": 1, "M": 0}) for name, f in HESSIAN.items()}
        found |= {name: at(f(), **point) for name, f in COVARIANCE.items()}
        expected = pytest.approx({name: float(v) for name, v in values.items()}, rel=1e-10, abs=0)
        assert found == expected
        if point["p1"] == 0.5:
            found["relvar_k"] = at(exact.rate_variance(), **point)
            found["var_p1"] = at(exact.population_variance(), **point) / 4
            assert found == expected


def test_the_minimum(reference):
    ((_, values),) = reference("gopich_minimum")
    assert exact.optimal_rate()(n=1) == pytest.approx(float(values["k_over_n"]), rel=1e-13)
    assert exact.least_rate_variance()(N=1) == pytest.approx(float(values["N_relvar_k"]), rel=1e-13)


@pytest.mark.parametrize("derive", EQUAL_POPULATIONS)
def test_eqs_3_and_4_over_the_whole_range(derive):
    function = sp.lambdify((k, n, N, M), derive().expression, "mpmath")
    with mpmath.workdps(60):
        expected = [float(function(*map(mpmath.mpf, (r, 1, 1e5, 0)))) for r in RATIOS]
    np.testing.assert_allclose(at(derive(), k=RATIOS, n=1, N=1e5, M=0), expected, rtol=1e-10)


@pytest.mark.parametrize(("ratio", "population"), [(1e-8, 0.2), (0.3, 0.5001), (1e8, 1 - 1e-9)])
@pytest.mark.parametrize("derive", HESSIAN.values())
def test_the_lerch_forms_equal_the_quadrature(derive, ratio, population):
    point = {"k": ratio, "n": 1, "p1": population, "N": 1, "M": 0}
    function = sp.lambdify((k, n, p1, N, M), derive().expression, "mpmath")
    with mpmath.workdps(35):
        expected = float(mpmath.re(function(*map(mpmath.mpf, point.values()))))
    assert at(derive(), **point) == pytest.approx(expected, rel=1e-10, abs=0)


def test_the_covariance_needs_no_slow_arithmetic(monkeypatch):
    monkeypatch.delattr(NumericForm, "precise")
    populations = np.array([[1e-12], [1e-3], [0.3], [0.5 - 1e-12], [0.5], [1 - 1e-9]])
    for derive in COVARIANCE.values():
        assert np.isfinite(derive()(k=RATIOS, n=1, p1=populations, N=1e5, M=0)).all()


def test_the_integrands_integrate_to_the_hessian():
    point = {k: 0.7, n: 2, p1: 0.3}
    for element, derive in zip([(0, 0), (1, 1), (0, 1)], HESSIAN.values(), strict=True):
        integral, _ = quad(sp.lambdify(z, hessian.integrands()[element].subs(point)), 0, 40)
        assert at(derive(), k=0.7, n=2, p1=0.3, N=1, M=0) == pytest.approx(integral, rel=1e-8)


@pytest.mark.parametrize("derive", [*HESSIAN.values(), exact.rate_variance])
def test_derived_equals_printed(derive):
    assert sp.cancel(derive().expression - with_integrals_done(derive().printed)) == 0


def test_eq_4_as_printed_ignores_the_rate():
    formula = exact.population_variance()
    as_printed = formula.with_expression(formula.printed)
    np.testing.assert_allclose(as_printed(k=RATIOS, n=1, N=1000, M=10), 1 / 1010, rtol=1e-10)
    corrected = formula.printed.subs(1 + n / (2 * k), sp.S.Half + n / (2 * k))
    assert sp.cancel(formula.expression - corrected) == 0


@pytest.mark.parametrize("derive", [*HESSIAN.values(), *COVARIANCE.values(), *EQUAL_POPULATIONS])
def test_formulas_reach_their_limits(derive):
    formula = derive()
    for limit in formula.limits:
        point = {"k": {"slow": 1e-8, "fast": 1e8}[limit.name], "n": 1, "p1": 0.3, "N": 1e9, "M": 5}
        leading = at(formula.with_expression(limit.expression), **point)
        assert at(formula, **point) == pytest.approx(leading, rel=1e-6, abs=0)
        assert limit.printed is None or sp.cancel(limit.expression - limit.printed) == 0


def test_a_printed_integral_can_be_evaluated():
    formula, point = hessian.hessian_rate(), {"k": 1, "n": 1, "p1": 0.3, "N": 1}
    as_printed = formula.with_expression(formula.printed)
    assert as_printed(**point) == pytest.approx(formula(**point), rel=1e-10)


def test_a_term_far_below_the_working_precision_is_not_lost():
    assert exact.population_variance()(k=1e-90, n=1, N=1e3, M=10) == pytest.approx(0.1)
