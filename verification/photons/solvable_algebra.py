"""The exactly solvable model by algebra and quadrature (Gopich, Sec. II B and Sec. IV).

Time is counted in mean gaps between photons, so n = 1 and k reads as k/n.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import sympy as sp
from scipy import integrate, optimize

from twostate.theory.photons import exact, gaps, hessian, model, printed
from twostate.theory.quotation import Quotation
from twostate.theory.symbols import k, n, p1, t, z
from twostate.verification.forms import (
    closed_form,
    form,
    limiting_form,
    printed_form,
    printed_identity,
    printed_limit_identity,
)
from twostate.verification.harness import Grid, Identity, Item, Limit, Numeric, log_range

PAPER = Grid(n=1, p1=0.5, N=200_000)
MISPRINT: dict[str, Any] = {
    "expected": "refuted",
    "finding": "misprint",
    "statement": "With known efficiencies and equal populations, Eq. 4 has its first digamma at "
    "1 + n/2k.",
    "note": "It belongs at (1 + n/k)/2, a matter of one fraction bar. As we have it, Eq. 4 is "
    "1/(N + M) at every k/n. The paper's two limits are those of the right form.",
}
_MENDED = Quotation(printed.EQ4.name.replace("1 + n/(2*k)", "(1 + n//k)/2"))
_EQUATIONS = {"3": exact.rate_variance, "4": exact.population_variance}
HESSIAN = {
    "19a": (hessian.hessian_rate, 0, 0),
    "19b": (hessian.hessian_population, 1, 1),
    "19c": (hessian.hessian_mixed, 0, 1),
}


def claims() -> Iterator[Item]:
    yield from _algebra()
    yield from _quadrature()
    yield from _limits()
    yield from _minimum()


def _algebra() -> Iterator[Item]:
    sequences = list(itertools.product((model.DONOR, model.ACCEPTOR), repeat=3))
    waits = sp.symbols("tau_2 tau_3", positive=True)
    yield Identity(
        "photons.eq11",
        lambda: [model.factorised_likelihood(colours, waits) for colours in sequences],
        equals=lambda: [model.likelihood(c, waits).subs(model.KNOWN_STATES) for c in sequences],
        simplify=sp.expand,
        title="With efficiencies 0 and 1, the likelihood is a product of propagators",
        source="Gopich, Eqs. 11 and 13",
        note="Checked against Eq. 1 for all eight sequences of three colours.",
    )
    yield printed_identity(
        "photons.eq12",
        lambda: model.propagator_after(t),
        printed.eq12,
        captions=("Eq. 12, for each pair of states", "As derived"),
        title="The propagator is the exponential of the rate matrix",
        source="Gopich, Eq. 12",
    )
    for number, (element, _, _) in HESSIAN.items():
        yield printed_identity(
            f"photons.eq{number}.printed",
            element,
            simplify=lambda difference: sp.cancel(gaps.with_integrals_done(difference)),
            title=f"Eq. {number} as printed equals the derived curvature",
            source=f"Gopich, Eq. {number}",
        )
    yield printed_identity(
        "photons.eq3.printed",
        exact.rate_variance,
        title="Eq. 3 as printed equals the derived variance of the rate",
        source="Gopich, Eq. 3",
    )
    yield printed_identity(
        "photons.eq4.printed",
        exact.population_variance,
        at={"k": 0.01, "n": 1, "N": 200_000, "M": 200},
        title="Eq. 4 as printed equals the derived variance of the population",
        source="Gopich, Eq. 4",
        **MISPRINT,
    )
    yield printed_identity(
        "photons.eq4.corrected",
        exact.population_variance,
        form(exact.population_variance, lambda _: _MENDED),
        captions=("With the fraction bar moved", "As derived"),
        title="Eq. 4 is right once its first digamma is at (1 + n/k)/2",
        source="Gopich, Eq. 4",
    )


@cache
def _terms(i: int, j: int) -> tuple[Callable[..., float], Callable[..., float]]:
    return (
        sp.lambdify((z, k, n, p1), hessian.integrands()[i, j], "math"),
        sp.lambdify(p1, hessian.first_photon_information()[i, j], "math"),
    )


def _by_quadrature(i: int, j: int, k: float, n: float, p1: float, N: int, M: int) -> float:
    """An element of H by QUADPACK, which shares nothing with the closed forms."""
    integrand, first_photon = _terms(i, j)
    scale = min(k / n, 1)
    integral, _ = integrate.quad(
        lambda u: integrand(scale * u, k, n, p1), 0, math.inf, epsabs=0, epsrel=1e-11
    )
    return N * scale * integral + M * first_photon(p1)


def _quadrature() -> Iterator[Item]:
    check = partial(Numeric, tolerance=1e-9, route="quadrature of the derived integrand")
    sizes = Grid(n=1, N=200_000, M=200)
    for number, (element, i, j) in HESSIAN.items():
        yield check(
            f"photons.eq{number}.quadrature",
            closed_form(element),
            reference=partial(_by_quadrature, i, j),
            grid=Grid.of([{"k": 0.1, "p1": 0.3}, {"k": 5, "p1": 0.9}]) * sizes,
            title=f"The Lerch form of Eq. {number} equals its integral",
            source=f"Gopich, Eq. {number}",
        )
    inverses = {
        "3": lambda **cell: 1 / _by_quadrature(0, 0, **cell),
        "4": lambda **cell: 1 / _by_quadrature(1, 1, **cell) / cell["p1"] ** 2,
    }
    for number, variance in _EQUATIONS.items():
        yield check(
            f"photons.eq{number}.quadrature",
            variance,
            reference=inverses[number],
            grid=Grid(k=log_range(1e-3, 1e3, 7), p1=0.5) * sizes,
            title=f"The derived Eq. {number} equals its integral",
            source=f"Gopich, Eq. {number}",
        )


def _limits() -> Iterator[Item]:
    paths = {"slow": log_range(0.1, 1e-5, 5), "fast": log_range(10, 1e5, 5)}
    for (number, variance), name in itertools.product(_EQUATIONS.items(), paths):
        source = f"Gopich, Eq. {number}"
        yield printed_limit_identity(
            f"photons.eq{number}.{name}.printed",
            variance,
            name,
            title=f"The {name} limit of Eq. {number} as printed equals the derived one",
            source=source,
        )
        yield Limit(
            f"photons.eq{number}.{name}",
            limiting_form(variance, name),
            reference=variance,
            # The fast limit of Eq. 4 leaves out the first photons.
            grid=Grid(k=paths[name], M=200 if name == "slow" else 0) * PAPER,
            along="k",
            tolerance=1e-4,
            title=f"The derived Eq. {number} tends to its {name} limit",
            source=source,
        )


@cache
def _lowest_point() -> Any:
    def scaled_variance(rate: float) -> float:
        return 1 / _by_quadrature(0, 0, rate, 1, 0.5, 1, 0)

    return optimize.minimize_scalar(scaled_variance, bracket=(0.1, 1, 10), tol=1e-10)


def _minimum() -> Iterator[Item]:
    check = partial(
        Numeric, route="a search on the integral of Eq. 19a", source="Gopich, Eq. 3 and Fig. 1b"
    )
    at_lowest: dict[str, Any] = {"reference": lambda n: n * _lowest_point().x, "grid": Grid(n=0.5)}
    yield check(
        "photons.minimum",
        exact.optimal_rate,
        tolerance=1e-6,
        title="The rate is measured best at k/n = 0.7559",
        **at_lowest,
    )
    yield check(
        "photons.minimum.printed",
        printed_form(exact.optimal_rate),
        tolerance=0.0005 / 0.756,
        title="The printed k/n = 0.756 is right to its last digit",
        **at_lowest,
    )
    yield check(
        "photons.minimum.depth",
        exact.least_rate_variance,
        reference=lambda N: _lowest_point().fun / N,
        grid=Grid(N=200_000),
        tolerance=1e-9,
        title="The least relative variance of the rate is 9.451/N",
    )
