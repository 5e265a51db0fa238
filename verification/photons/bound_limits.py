"""The paper's limits and quoted numbers, against the exact bound that it does not have."""

import itertools
import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import optimize

from twostate.theory.photons import fast, slow
from twostate.theory.photons.information import fisher_information
from twostate.verification.charts import Chart, Panel, RatioMap
from twostate.verification.harness import Exhibit, Grid, Item, Limit, Numeric, log_range
from twostate.verification.papers import OURS
from twostate.verification.photons import bound
from twostate.verification.photons.bound import (
    UNEQUAL,
    exact_error,
    exact_variance,
    symmetric,
    triple_variances,
)
from twostate.verification.photons.quoted_figures import TOO_FEW_PHOTONS
from twostate.verification.photons.solvable_algebra import HESSIAN

_ROUTE = "the exact Fisher information of Eq. 1"
_NAMES = {"E1": "an efficiency", "p1": "the population", "k": "the rate"}
_UNEVEN = Grid(**UNEQUAL)
_ENDLESS = Grid(n=1, N=1e6, M=0)
_CONTRASTS = [0.2, 0.4, 0.6, 0.8]

_against_bound = partial(Numeric, route=_ROUTE)
_limit = partial(Limit, along="k", tolerance=0.01, route=_ROUTE)


def claims() -> Iterator[Item]:
    yield from _solvable_case()
    yield from _limits()
    yield from _crossover()
    yield from _quoted_numbers()
    yield Exhibit("photons.maps", _maps)


def _solvable_case() -> Iterator[Item]:
    def exact(i: int, j: int, k: float, p1: float, N: float) -> float:
        information = fisher_information(
            efficiencies=(0, 1), population=p1, k_over_n=k, burst_photons=math.inf
        )
        return N * information[3 - i, 3 - j]

    for number, (element, i, j) in HESSIAN.items():
        yield _against_bound(
            f"photons.eq{number}.bound",
            element,
            reference=partial(exact, i, j),
            grid=Grid(k=[0.01, 10], p1=0.2) * _ENDLESS,
            tolerance=1e-4,
            title=f"At efficiencies 0 and 1 the exact information is Eq. {number}",
            source=f"Gopich, Eq. {number}",
        )


def _limits() -> Iterator[Item]:
    faster = Grid(k=log_range(10, 1e4, 4)) * _ENDLESS
    # Sequences lengthen as transitions slow down, so that both terms of Eq. 6 keep their weight.
    slower = Grid(k=log_range(1e-2, 1e-5, 4), n=1, M=100).derive(N=lambda k, M: M * round(2 / k))
    weaker = Grid.of({"k": 10 / gap, "E2": 0.3 + gap} for gap in log_range(0.3, 0.003, 3))
    paths = {
        "slow": (bound.SLOW, slower * _UNEVEN, ("N",)),
        "weak": (bound.FAST_WEAK, weaker * Grid(E1=0.3, p1=0.6) * _ENDLESS, ("E2",)),
        "symmetric": (bound.FAST_SYMMETRIC, faster * symmetric(0.8), ()),
        "fast": (bound.FAST, faster * _UNEVEN, ()),
    }
    regimes = {"slow": "transitions slow", "weak": "transitions quicken and contrast fades"}
    for name, (formulas, grid, path) in paths.items():
        for parameter in _NAMES:
            number, derivation = formulas[parameter]
            yield _limit(
                f"photons.eq{number}.bound" + f".{parameter}" * (name == "fast"),
                derivation,
                reference=partial(exact_variance, parameter),
                grid=grid,
                path=path,
                title=f"The variance of {_NAMES[parameter]} tends to Eq. {number} as "
                + regimes.get(name, "transitions quicken"),
                source=f"Gopich, Eq. {number}",
            )
    yield _limit(
        "photons.eq6c.bound",
        slow.covariance_mixed,
        reference=lambda **cell: bound.exact_covariance(**cell)[2, 3],
        grid=slower * _UNEVEN,
        path=("N",),
        title="The covariance of the rate and the population tends to Eq. 6c as transitions slow",
        source="Gopich, Eq. 6c",
    )

    def from_triples(parameter: str, E1: float, E2: float, p1: float, k: float, N: float) -> float:
        return triple_variances(E1, E2, p1, k)[parameter] / N

    yield _limit(
        "photons.eq35.bound",
        from_triples,
        reference=exact_variance,
        grid=Grid(k=log_range(1, 1e3, 4), parameter=list(_NAMES)) * _UNEVEN * _ENDLESS,
        title="The variances from triples of photons tend to the exact ones as transitions quicken",
        source="Gopich, Eqs. 31 and 35",
    )


@cache
def _best_rate(E1: float, E2: float) -> float:
    cell = {"E1": E1, "E2": E2, "p1": 0.5, "n": 1, "N": 1, "M": 0}
    lowest = optimize.minimize_scalar(
        lambda log_rate: exact_variance("k", k=math.exp(log_rate), **cell),
        bounds=(-5, 0),
        options={"xatol": 0.01},
    )
    return math.exp(lowest.x)


def _crossover() -> Iterator[Item]:
    pairs = symmetric(*_CONTRASTS) * _ENDLESS
    yield _against_bound(
        "photons.eq10.minimum",
        fast.crossover,
        reference=lambda E1, E2: _best_rate(E1, E2),
        grid=pairs,
        tolerance=0.15,
        title="Eq. 10 places the chevron's minimum to within 15%",
        source="Gopich, Eq. 10",
    )

    def larger_limit(**cell: Any) -> float:
        limits = (slow.rate_variance, fast.rate_variance)
        return max(bound.limiting_error(limit, **cell) for limit in limits)

    yield _against_bound(
        "photons.eq10.depth",
        larger_limit,
        reference=partial(exact_error, "k"),
        grid=pairs.derive(k=lambda Delta: round(Delta**2 / 2, 12)),  # Eq. 10
        tolerance=0.1,
        expected="refuted",
        title="Where they cross, Eqs. 6a and 8d give the rate's standard deviation",
        source=OURS,
        finding="limit",
        statement="The photon paper offers the crossing, Eq. 10, only to place the minimum. It "
        "does that well.",
        note="Between the slow and fast limits neither holds. Where they cross, the rate's "
        "standard deviation is over twice what they give, so plan with the exact bound.",
    )


def _quoted_numbers() -> Iterator[Item]:
    def photons_needed(E1: float, E2: float, p1: float) -> float:
        cell = {"E1": E1, "E2": E2, "p1": p1, "k": 1, "n": 1, "N": 1000, "M": 1}
        relative = bound.exact_covariance(**cell).diagonal() / np.square([E1, E2, p1, 1])
        return 1000 * relative.max() / 0.1**2

    quoted = partial(_against_bound, reference=photons_needed, source="Gopich, Sec. III")
    enough = "photons fix all parameters to 10% at k = n, for efficiencies"
    yield quoted(
        "photons.quoted.1560000-photons",
        1_560_000,
        grid=symmetric(0.2),
        tolerance=0.2,
        title=f"Roughly 1,560,000 {enough} 0.4 and 0.6",
        note="The paper gives this as a rough least number. The exact bound needs 1,820,000.",
    )
    yield quoted(
        "photons.quoted.25000-photons",
        25_000,
        grid=symmetric(0.4),
        tolerance=0.2,
        title=f"Roughly 25,000 {enough} 0.3 and 0.7",
        **TOO_FEW_PHOTONS,
    )


def _maps() -> Chart:
    rates, contrasts = log_range(1e-4, 100, 13), [0.1, 0.3, 0.5, 0.7, 0.9]
    cells = list(symmetric(*contrasts) * Grid(k=rates, n=1, N=200_000, M=200))
    columns = {name: np.array([cell[name] for cell in cells]) for name in cells[0]}
    panels = []
    for formulas, parameter in itertools.product(
        (bound.SLOW, bound.FAST_WEAK, bound.FAST_SYMMETRIC), _NAMES
    ):
        number, derivation = formulas[parameter]
        truth = [exact_error(parameter, **cell) for cell in cells]
        ratios = (bound.limiting_error(derivation, **columns) / truth).reshape(len(contrasts), -1)
        panels.append(
            Panel(
                title=f"Eq. {number}: {_NAMES[parameter]}",
                x_label="k / n",
                y_label="E2 − E1",
                ratios=RatioMap(rates, contrasts, ratios.tolist(), "formula / exact", 0.1),
                log="x",
            )
        )
    return Chart(
        title="Where each limiting formula can be used",
        caption="Each formula's standard deviation over the exact one, for equal populations, "
        "E1 + E2 = 1 and sequences of 1,000 photons. In the pale region between the black lines "
        "it is within 10%; red means that it promises too much.",
        panels=panels,
        columns=3,
    )
