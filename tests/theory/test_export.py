import math
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from twostate import InputError
from twostate.theory.catalogue import formula_ids, get_formula
from twostate.theory.export import C_TOLERANCE, c_source, python_source
from twostate.theory.photons.exact import covariance_rate, population_variance
from twostate.theory.symbols import k, n, p1

SLOW = {"k": 1e-30, "n": 1.0, "N": 1e32, "M": 10.0}


def points(formula, count, decades):
    rng = np.random.default_rng(0)

    def draw(symbol):
        domain = formula.variable(symbol).domain
        if symbol.is_integer:
            return int(rng.integers(2, 20))
        if domain.sup.is_finite:
            return rng.uniform(float(domain.inf), float(domain.sup))
        return max(float(domain.inf), 0) + 10 ** rng.uniform(-decades, decades)

    return [{symbol.name: draw(symbol) for symbol in formula.symbols} for _ in range(count)]


def name_of(formula):
    return formula.id.replace(".", "_").replace("-", "_")


def in_python(formula):
    namespace = {}
    exec(python_source(formula), namespace)
    return namespace[name_of(formula)]


def in_c(formula, where, folder):
    source = c_source(formula)
    if not shutil.which("gcc") or ("gsl_" in source and not shutil.which("gsl-config")):
        pytest.skip("gcc or GSL is absent")
    calls = (f"{name_of(formula)}({', '.join(map(repr, point.values()))})" for point in where)
    prints = "".join(f'printf("%.17g ", {call});' for call in calls)
    (folder / "f.c").write_text(
        f"{source}\n#include <stdio.h>\nint main(void){{{prints}}}", "utf-8"
    )
    libraries = ["-lgsl", "-lgslcblas"] * ("gsl_" in source) + ["-lm"]
    build = ["gcc", "-std=c99", "-Wall", "-Werror", "f.c", "-o", "f", *libraries]
    subprocess.run(build, cwd=folder, check=True)
    return [float(word) for word in subprocess.check_output([folder / "f"]).split()]


@pytest.mark.parametrize("id", formula_ids())
def test_the_python_of_every_formula_gives_its_value(id):
    formula = get_formula(id)
    (point,) = points(formula, 1, 1)
    exported = in_python(formula)
    assert exported(**point) == pytest.approx(formula(**point), rel=1e-10, abs=0)
    assert f"Source: {formula.source}" in exported.__doc__


def test_python_survives_total_cancellation():
    # Slow transitions: 1/(M + Nk/2n).
    assert in_python(population_variance())(**SLOW) == pytest.approx(1 / 60, rel=1e-14)


def test_python_refuses_values_outside_the_domain():
    with pytest.raises(ValueError, match="outside its domain"):
        in_python(population_variance())(**SLOW | {"k": -1})


@pytest.mark.parametrize("id", formula_ids())
def test_the_c_of_every_formula_is_right_or_nan_or_refused(id, tmp_path):
    formula = get_formula(id)
    where = points(formula, 40, 1) + points(formula, 20, 6)
    orders = {call.args[0] for call in formula.expression.atoms(sp.polylog)}
    if formula.expression.has(sp.lerchphi, sp.Integral) or orders - {2}:
        with pytest.raises(InputError, match=r"GSL has|integral"):
            c_source(formula)
        return
    values = in_c(formula, where, tmp_path)
    assert np.isfinite(values[:40]).sum() >= 10  # the worst formula cancels at 4 points in 10
    for point, value in zip(where, values, strict=True):
        assert math.isnan(value) or value == pytest.approx(formula(**point), rel=C_TOLERANCE, abs=0)


def test_c_gives_nan_where_float64_cancels_and_outside_the_domain(tmp_path):
    where = [SLOW, SLOW | {"k": 1e-7}, SLOW | {"k": -1.0}, SLOW | {"k": 0.1}]
    values = in_c(population_variance(), where, tmp_path)
    assert np.isnan(values).tolist() == [True, True, True, False]


def test_c_has_the_dilogarithm_roots_and_large_integers(tmp_path):
    expression = 10**25 * sp.polylog(2, -k / n) * sp.sqrt(1 - p1) + sp.pi**2 * sp.zeta(3) * k**p1
    formula = covariance_rate().with_expression(expression)
    exact = expression.subs({k: 3, n: 2, p1: sp.Rational(1, 4)}).evalf(20, chop=True)
    values = in_c(formula, [{"k": 3, "n": 2, "p1": 0.25}], tmp_path)
    assert values == pytest.approx([float(sp.re(exact))], rel=1e-13)


def test_precise_values_have_all_their_digits():
    formula = population_variance()
    point = {"k": Fraction(1, 10**12), "n": Fraction(1, 3), "N": 10**13, "M": 10}
    exact = formula.expression.xreplace(
        {s: sp.Float(sp.Rational(point[s.name]), 150) for s in formula.symbols}
    )
    assert abs(sp.Float(formula.precise(60, **point), 70) / exact - 1) < 1e-60
