import numpy as np
import pytest

from twostate import InputError
from twostate.theory.evaluation import NumericForm
from twostate.theory.photons import fast, fast_general, fast_symmetric, slow, triples

CONTRASTS = np.concatenate([np.geomspace(1e-4, 0.5, 500), 1 - np.geomspace(0.5, 1e-4, 500)])
NAMES = ("c_E1", "c_E2", "c_p1", "c_k")
SCALES = (49 / 11, 49 / 11, 49 / 11, 7 / 11)  # (k/n)²/N and (k/n)/N
SIZES = {"k": 21, "n": 3, "N": 11}
SYMMETRIC = [*fast_symmetric.IN_ORDER[1:], fast_symmetric.triple_function]


def at(derive, **values):
    return derive().at(values)


def entries(reference, group):
    return [[{name: float(v) for name, v in part.items()} for part in e] for e in reference(group)]


def close(values):
    return pytest.approx(values, rel=1e-10, abs=0)


def coefficients(module, **point):
    variances = (at(derive, **SIZES, **point) for derive in module.IN_ORDER)
    return {name: v / scale for name, v, scale in zip(NAMES, variances, SCALES, strict=True)}


def test_slow_rates(reference):
    formulas = {
        "relvar_k": slow.rate_variance,
        "var_p1": slow.population_variance,
        "cov_kp_over_k": slow.covariance_mixed,
    }
    for inputs, values in entries(reference, "gopich_slow_rates"):
        point = inputs | {"k": inputs["kT"] / 4, "n": 5, "N": 20}
        assert {name: at(f, **point) for name, f in formulas.items()} == close(values)


def test_slow_efficiencies(reference):
    for inputs, values in entries(reference, "gopich_slow_efficiency"):
        E, p, N = inputs["E"], inputs["p"], inputs["N"]
        assert slow.efficiency_1_variance()(E1=E, p1=p, N=N) == close(values["var_E"])
        assert slow.efficiency_2_variance()(E2=E, p1=1 - p, N=N) == close(values["var_E"])


@pytest.mark.parametrize(("group", "module"), [("weak", fast), ("general", fast_general)])
def test_fast_limits(reference, group, module):
    for inputs, values in entries(reference, f"gopich_fast_{group}"):
        found = coefficients(module, **inputs)
        found["h44"] = inputs["p1"] ** 2 / found["c_E2"]
        if group == "weak":
            found["crossover"] = fast.crossover()(**inputs)
        assert found == close(values)


def test_symmetric_fast_limits(reference):
    for inputs, values in entries(reference, "gopich_fast_symmetric"):
        found = coefficients(fast_symmetric, **inputs)
        found["F"] = fast_symmetric.triple_function()(**inputs)
        assert found | {"h44": found["F"] * inputs["Delta"] ** 2} == close(values)


@pytest.mark.parametrize("derive", SYMMETRIC)
def test_symmetric_forms_are_stable_in_float64_alone(derive, monkeypatch):
    formula = derive()
    closed = NumericForm(formula.symbols, formula.expression)
    points = [SIZES | {"Delta": contrast} for contrast in CONTRASTS[::111]]
    expected = [float(closed.precise(*(p[s.name] for s in formula.symbols))) for p in points]
    monkeypatch.delattr(NumericForm, "precise")
    assert at(derive, **SIZES, Delta=CONTRASTS)[::111] == close(expected)


@pytest.mark.parametrize("parameter", [2, 3])
def test_general_forms_are_vectorised_and_meet_the_symmetric_ones(parameter, monkeypatch):
    monkeypatch.delattr(NumericForm, "precise")
    Delta = CONTRASTS[::9]
    point = SIZES | {"E1": (1 - Delta) / 2, "E2": (1 + Delta) / 2, "p1": 0.5, "Delta": Delta}
    general, symmetric = (m.IN_ORDER[parameter] for m in (fast_general, fast_symmetric))
    assert at(general, **point) == close(at(symmetric, **point))


@pytest.mark.parametrize("derive", fast_general.IN_ORDER[2:])
def test_general_closed_forms_equal_their_quadrature(derive):
    formula, point = derive(), SIZES | {"E1": 0.9, "E2": 0.05, "p1": 0.8}
    closed = NumericForm(formula.symbols, formula.expression)
    assert float(closed.precise(*(point[s.name] for s in formula.symbols))) == close(
        formula(**point)
    )


def test_the_rate_has_a_variance_at_full_contrast():
    expected = close(4 / 1.2020569031595942)
    assert fast_symmetric.rate_variance()(k=1, n=1, N=1, Delta=1) == expected
    assert fast_general.rate_variance()(k=1, n=1, N=1, p1=0.5, E1=0, E2=1) == expected


def test_the_triple_information_tends_to_the_fast_limit():
    point = {"E1": 0.2, "E2": 0.7, "p1": 0.3}
    covariance = np.linalg.inv(triples.triple_information(**point, k_over_n=1e4))
    limits = [derive()(**point, k=1e4, n=1, N=1) for derive in fast_general.IN_ORDER]
    assert np.diag(covariance) == pytest.approx(limits, rel=1e-3)


@pytest.mark.parametrize(("change", "cause"), [({"p1": 1}, "0 < p1 < 1"), ({"E2": 1}, "infinite")])
def test_the_triple_information_names_bad_input(change, cause):
    with pytest.raises(InputError, match=cause):
        triples.triple_information(**{"E1": 0, "E2": 0.7, "p1": 0.3, "k_over_n": 1} | change)
