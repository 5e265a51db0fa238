"""Each table integral that a derivation uses, against quadrature."""

import math
from collections.abc import Iterator
from functools import partial

import sympy as sp
from scipy import integrate

from twostate.theory.formula import Formula
from twostate.theory.photons.table import RULES
from twostate.verification.harness import Grid, Item, Numeric
from twostate.verification.papers import OURS

_DECAYS = Grid(b=[0.3, 2.5, 40])
_CHECKS = {
    "power": ("rational terms", Grid(s=[0, 1, 2]) * _DECAYS),
    # At unequal populations one pole has w < -1, where the series itself diverges.
    "lerch": (
        "Lerch's transcendent",
        Grid(s=[0, 2], w=[-4, 0.6], b=2.5) + Grid(s=1, w=-0.3, b=0.3),
    ),
    "zeta": ("Hurwitz's zeta function", Grid(s=[1, 2]) * _DECAYS),
    "alternating-zeta": ("two zeta functions", Grid(s=[1, 2]) * _DECAYS),
    "digamma": ("the digamma functions", Grid(b=[0.05, 0.3, 2.5, 40])),
    "polylogarithm": ("the polylogarithms", Grid(s=[0, 1, 2], w=[0.01, 0.9])),
    "dilogarithm": (
        "the dilogarithms of F",
        Grid(a=[0.4, -1.5], b=[2, -0.7], c=3.5, a_0=0.3, b_0=-1.2),
    ),
}


def _by_quadrature(integral: sp.Integral, **cell: float) -> float:
    given = integral.xreplace({symbol: cell[symbol.name] for symbol in integral.free_symbols})
    integrand = sp.lambdify(given.variables, given.function, "math")
    ranges = [(0, math.inf if end == sp.oo else float(end)) for _, _, end in given.limits]
    return integrate.nquad(integrand, ranges, opts={"epsabs": 0, "epsrel": 1e-11})[0]


def claims() -> Iterator[Item]:
    for name, rule in RULES.items():
        result, grid = _CHECKS[name]
        assert isinstance(rule.expression, sp.Eq)
        yield Numeric(
            f"photons.table.{name}",
            Formula(expression=rule.expression),
            reference=partial(_by_quadrature, rule.expression.lhs),
            grid=grid,
            tolerance=1e-9,
            route="quadrature",
            title=f"The table integral that gives {result} is right",
            source=OURS,
        )
