"""The fast limit against quadrature, and its forms as limits of one another (Gopich, Sec. VI).

Time is counted in mean gaps between photons, so n = 1 and k reads as k/n.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import sympy as sp
from scipy import integrate, optimize

from twostate.theory import symbols
from twostate.theory.photons import (
    exact,
    expansion,
    fast,
    fast_symmetric,
    printed,
    slow,
)
from twostate.theory.photons.triples import MEAN, natural_information
from twostate.theory.symbols import x1, x2
from twostate.verification.forms import closed_form, limiting_form
from twostate.verification.harness import Grid, Item, Limit, Numeric, log_range
from twostate.verification.photons.bound import (
    FAST,
    FAST_SYMMETRIC,
    FAST_WEAK,
    UNEQUAL,
    fast_variance,
    symmetric_states,
    triple_variances,
)
from twostate.verification.photons.experiments import PARAMETERS


def claims() -> Iterator[Item]:
    yield from _against_triples()
    yield from _between_forms()
    yield from _integrals()


@cache
def _natural(k: float) -> np.ndarray:
    return natural_information(**UNEQUAL, k_over_n=k)


def _against_triples() -> Iterator[Item]:
    rates = log_range(10, 1e4, 4)
    route = "Eq. 35 by quadrature, for efficiencies 0.2 and 0.7 and p1 = 0.3"
    limit = partial(Limit, along="k", order=1, tolerance=1e-3, route=route)
    yield limit(
        "photons.eq41.limit",
        lambda of, k: fast_variance(FAST, of, k, **UNEQUAL),
        reference=lambda of, k: triple_variances(**UNEQUAL, k=k)[of],
        grid=Grid(of=PARAMETERS, k=rates),
        title="The triple approximation's variances tend to Eqs. 39-41",
        source="Gopich, Eqs. 35 and 39-41",
    )
    yield limit(
        "photons.eq36.limit",
        lambda: expansion.in_parameters(printed.eq36()),
        reference=lambda k: _natural(k)[MEAN, MEAN],
        grid=Grid(k=rates, N=1, **UNEQUAL),
        title="The information in the mean efficiency tends to Eq. 36",
        source="Gopich, Eq. 36",
    )
    yield Numeric(
        "photons.eq39.orders",
        lambda i, j: 2 if j == 4 else 0 if j == 1 else 1,
        reference=lambda i, j: math.log10(
            _natural(1e3)[i - 1, j - 1] / _natural(1e4)[i - 1, j - 1]
        ),
        grid=Grid.of([{"i": i, "j": j} for j in range(1, 5) for i in range(1, j + 1)]),
        absolute_tolerance=0.01,
        route=f"the slope between k/n = 1,000 and 10,000 of {route}",
        title="H_11 is of order 1, every H_i4 of order (n/k)², and the rest of order n/k",
        source="Gopich, text before Eq. 41",
    )


def _between_forms() -> Iterator[Item]:
    weak = partial(Limit, along="Delta", tolerance=1e-3)
    yield weak(
        "photons.eq9.weak",
        lambda of, Delta: fast_variance(FAST_WEAK, of, **symmetric_states(Delta)),
        reference=lambda of, Delta: fast_variance(FAST_SYMMETRIC, of, Delta=Delta),
        grid=Grid(of=["E1", "p1", "k"], Delta=[0.8, 0.4, 0.2, 0.1, 0.05]),
        order=4,
        route="Eq. 9",
        title="As the contrast falls, Eq. 9 tends to Eq. 8",
        source="Gopich, Eqs. 8 and 9",
    )
    yield weak(
        "photons.eq8.limit",
        lambda of, Delta: fast_variance(FAST_WEAK, of, E1=0.2, E2=0.2 + Delta, p1=0.3),
        reference=lambda of, Delta: fast_variance(FAST, of, E1=0.2, E2=0.2 + Delta, p1=0.3),
        grid=Grid(of=PARAMETERS, Delta=[0.1, 0.01, 0.001]),
        order=2,
        route="Eqs. 39-41, for E1 = 0.2 and p1 = 0.3",
        title="Eq. 8 is the weak-contrast limit for unequal states too",
        source="Gopich, Eqs. 8 and 42",
    )
    yield Limit(
        "photons.eq9c.limit",
        limiting_form(exact.rate_variance, "fast"),
        reference=lambda nines: fast_variance(FAST_SYMMETRIC, "k", Delta=1 - 10.0**-nines),
        grid=Grid(nines=[2, 4, 8, 15], k=1, n=1, N=1),
        along="nines",
        order=1,
        tolerance=0.05,
        route="Eq. 9c at Δ = 1 − 10^−nines",
        title="As the contrast tends to 1, Eq. 9c tends to the fast limit of Eq. 3",
        source="Gopich, Eqs. 3 and 9c",
        note="The approach is logarithmic: at Δ = 0.9999, Eq. 9c is still 17% higher.",
    )
    yield Numeric(
        "photons.eq10.crossing",
        fast.crossover,
        reference=_crossing,
        grid=Grid.of([UNEQUAL, {"E1": 0.4, "E2": 0.6, "p1": 0.5}, {"E1": 0.9, "E2": 0, "p1": 0.8}]),
        tolerance=1e-9,
        route="a search for the k/n at which Eqs. 6a and 8d are equal",
        title="Eq. 10 is where the slow and fast limits cross",
        source="Gopich, Eq. 10",
    )


def _crossing(E1: float, E2: float, p1: float) -> float:
    def log_ratio(log_rate: float) -> float:
        point = {"k": math.exp(log_rate), "n": 1, "N": 1, "M": 0, "E1": E1, "E2": E2, "p1": p1}
        return math.log(slow.rate_variance().at(point) / fast.rate_variance().at(point))

    return math.exp(optimize.brentq(log_ratio, -10, 10))


def _integrals() -> Iterator[Item]:
    @cache
    def reciprocals(length: int) -> Callable[..., float]:
        summed = expansion.reciprocals(length).xreplace(fast_symmetric.SYMMETRIC)
        return sp.lambdify((x1, x2, symbols.Delta), summed, "math")

    def pair(m: int, Delta: float) -> float:
        def integrand(z: float) -> float:
            return z**m * math.exp(-2 * z) * reciprocals(2)(math.exp(-z), 0, Delta)

        return integrate.quad(integrand, 0, math.inf, epsabs=0, epsrel=1e-11)[0]

    def triple(Delta: float) -> float:
        def integrand(first: float, second: float) -> float:
            return first * second * reciprocals(3)(first, second, Delta)

        return Delta**2 / 16 * integrate.dblquad(integrand, 0, 1, 0, 1, epsabs=0, epsrel=1e-10)[0]

    check = partial(Numeric, tolerance=1e-9, route="quadrature of the derived integrand")
    contrasts = Grid(Delta=[0.01, 0.4, 0.9])
    yield check(
        "photons.eq43.quadrature",
        lambda m, Delta: float(fast_symmetric.pair_moment(m).evalf(subs={symbols.Delta: Delta})),
        reference=pair,
        grid=Grid(m=[0, 1, 2]) * contrasts,
        title="The polylogarithms of Eq. 43 equal their integrals",
        source="Gopich, Eq. 43",
    )
    yield check(
        "photons.eq44.quadrature",
        closed_form(fast_symmetric.triple_function),
        reference=triple,
        grid=contrasts,
        title="F equals the double integral of Eq. 39d",
        source="Gopich, Eq. 44",
    )
