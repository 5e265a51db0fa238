"""What the formula report shows as a step is true, and a quotation keeps its order."""

import pytest
import sympy as sp

from twostate.theory.caliber import derivatives, working
from twostate.theory.catalogue import get_formula
from twostate.theory.photons import printed, table
from twostate.theory.quotation import Quotation
from twostate.theory.symbols import frames, k, n, omega_f, omega_r
from twostate.theory.typeset import latex

POINT = {omega_f: sp.Rational(1, 7), omega_r: sp.Rational(2, 5), frames: 6}


def value(expression):
    return expression.xreplace(derivatives.ABBREVIATIONS).xreplace(POINT)


@pytest.mark.parametrize("counts", [("N_B",), ("N_B", "N_ab", "N_ab"), ("N_ba",) * 4])
def test_the_derivatives_that_are_shown_give_the_cumulant(counts):
    *pairs, last = (step.expression for step in working.per_step(counts))
    known = {equation.lhs: value(equation.rhs) for equation in pairs[1::2]}
    assert {value(equation.lhs.xreplace(known)) for equation in pairs[::2]} == {0}
    per_step = last.rhs.xreplace(known)
    assert per_step == value(derivatives.per_step(counts))

    _, *ends, last = (step.expression for step in working.finite(counts))
    added = last.rhs.xreplace({equation.lhs: value(equation.rhs) for equation in ends})
    assert 5 * per_step + added == value(derivatives.finite(counts))


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("exact.hessian-rate", {"lerch", "zeta"}),
        ("exact.rate-variance", {"zeta", "alternating-zeta"}),
        ("exact.population-variance", {"power", "digamma"}),
        ("fast.symmetric-rate-variance", {"polylogarithm"}),
        ("fast.symmetric-f", {"dilogarithm"}),
    ],
)
def test_a_special_function_comes_with_its_table_integral(name, rules):
    steps = get_formula(f"photons.{name}").steps
    assert {key for key, rule in table.RULES.items() if rule in steps} == rules
    fractions = [step.expression for step in steps if "partial fractions" in step.text]
    assert len(fractions) == name.startswith("exact")
    assert all(sp.cancel(equation.lhs - equation.rhs) == 0 for equation in fractions)


def test_a_printed_form_keeps_the_papers_order():
    shown = get_formula("photons.exact.population-variance").as_printed().latex
    assert shown.endswith(latex(printed.EQ4))
    parts = [
        r"\psi\left(1 + \frac{n}{2 k}",
        r"- \psi\left(\frac{n}{2 k}",
        r"- \frac{k}{n}",
        "+ M k",
    ]
    assert [shown.index(part) for part in parts] == sorted(map(shown.index, parts))


@pytest.mark.parametrize(
    ("text", "shown", "expression"),
    [
        ("n - (k - n)", r"n - \left(k - n\right)", 2 * n - k),
        ("(n//k)*n // (2*k)", r"\left(n / k\right) n / \left(2 k\right)", n**2 / k**2 / 2),
        ("(n/k)**-2", r"{\left(\frac{n}{k}\right)}^{-2}", k**2 / n**2),
    ],
)
def test_a_quotation_has_the_brackets_that_its_value_needs(text, shown, expression):
    assert (latex(Quotation(text)), Quotation(text).expression) == (shown, expression)
