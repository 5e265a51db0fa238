"""The figures that the paper quotes, against its own formulas (Gopich, Secs. II D and III)."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from twostate.theory.photons import slow
from twostate.verification.harness import Grid, Item, Numeric
from twostate.verification.papers import OURS
from twostate.verification.photons.bound import (
    FAST_SYMMETRIC,
    FAST_WEAK,
    fast_variance,
    symmetric_states,
)
from twostate.verification.photons.experiments import PARAMETERS

# Fig. 2: 200 sequences of 10 ms at 100 photons/ms. Its slowest rate is 0.01/ms.
SLOWEST = {"k": 10, "n": 1e5, "N": 200 * 10 * 100, "M": 200, "p1": 0.5}
PRECISION = 0.1
TOO_FEW_PHOTONS: dict[str, Any] = {
    "expected": "refuted",
    "finding": "error",
    "statement": "Near k = n, fixing all four parameters to 10% takes about 25,000 photons, for "
    "efficiencies 0.3 and 0.7 at equal populations.",
    "note": "That is Eq. 8c's count for the population, but here the rate needs more: 31,250 by "
    "Eq. 8d, and 39,600 by the exact bound.",
}


def claims() -> Iterator[Item]:
    yield from _weak_contrast_error()
    yield from _figure_2()
    yield from _data_needed()


def _weak_contrast_error() -> Iterator[Item]:
    def shortfall(of: str) -> float:
        states = symmetric_states(0.8)
        return 1 - fast_variance(FAST_SYMMETRIC, of, **states) / fast_variance(
            FAST_WEAK, of, **states
        )

    check = partial(
        Numeric,
        reference=shortfall,
        absolute_tolerance=0.01,
        route="1 − Eq. 9/Eq. 8",
    )
    yield check(
        "photons.eleven-percent.rate",
        0.11,
        grid=Grid(of=["k"]),
        source="Gopich, text after Eq. 9",
        title="For efficiencies 0.1 and 0.9, Eqs. 9c and 8d differ by 11%",
    )
    yield check(
        "photons.eq8.strong-contrast",
        0.34,
        grid=Grid(of=["E1", "p1"]),
        title="At strong contrast, Eq. 9 is the better one for efficiencies and populations",
        source=OURS,
        note="For efficiencies 0.1 and 0.9, the variances of Eqs. 9a and 9b are 34% below those "
        "of Eq. 8. For the rate the gap is the 11% that the photon paper quotes.",
    )


def _transitions(point: dict[str, float]) -> float:
    transitions = slow.transitions()
    return float(transitions.subs({s: point[s.name] for s in transitions.free_symbols}))


def _figure_2() -> Iterator[Item]:
    def derived(quantity: str) -> float:
        plateau = slow.efficiency_1_variance().at(SLOWEST | {"E1": 0.1}) / (0.1 * 0.9)
        return {
            "transitions": _transitions(SLOWEST),
            "error of k": math.sqrt(slow.rate_variance().at(SLOWEST)),
            "error of p1": math.sqrt(slow.population_variance().at(SLOWEST)) / SLOWEST["p1"],
            "plateau of E": math.sqrt(plateau),
        }[quantity]

    quoted = {
        "transitions": 10,
        "error of k": 0.3,
        "error of p1": 0.07,
        "plateau of E": math.sqrt(2 / 200_000),
    }
    yield Numeric(
        "photons.fig2.quoted",
        lambda quantity: quoted[quantity],
        reference=derived,
        grid=Grid(quantity=list(quoted)),
        tolerance=0.07,  # half a unit in the one digit of "7%"
        route="Eqs. 5 and 6",
        title="Fig. 2's slowest point has 10 transitions, just over 30% on k, 7% on p1, and √(2/N)",
        source="Gopich, Fig. 2",
    )


def _photons_needed(of: str, Delta: float) -> float:
    """By Eq. 8 at k = n. The variance of k is already relative."""
    states = symmetric_states(Delta)
    return fast_variance(FAST_WEAK, of, **states) / (PRECISION * states.get(of, 1)) ** 2


def _data_needed() -> Iterator[Item]:
    def error(transitions: int) -> float:
        point = {"k": 1e-3, "n": 1, "N": 1, "M": 0, "p1": 0.5}
        point["N"] = transitions / _transitions(point)
        return math.sqrt(slow.rate_variance().at(point))

    check = partial(Numeric, source="Gopich, Sec. III")
    yield check(
        "photons.hundred-transitions.relaxation",
        PRECISION,
        reference=error,
        grid=Grid(transitions=100),
        tolerance=1e-9,
        route="Eq. 6a",
        title="100 transitions give the relaxation rate to 10%",
        note="That is k = k1 + k2. Each of the two alone rests on 50 transitions, and gets 14%.",
    )
    quoted = {0.2: 1_560_000, 0.4: 25_000}
    photons = partial(check, formula=lambda Delta: quoted[Delta], tolerance=0.03)
    yield photons(
        "photons.photons-needed.population",
        reference=partial(_photons_needed, "p1"),
        grid=Grid(Delta=list(quoted)),
        route="Eq. 8c",
        title="1,560,000 and 25,000 photons are what Eq. 8c needs for 10% on the population",
    )
    yield photons(
        "photons.photons-needed.all",
        reference=lambda Delta: max(_photons_needed(of, Delta) for of in PARAMETERS),
        grid=Grid(Delta=0.4),
        route="the most demanding of Eqs. 8a-d",
        title="By Eq. 8, 25,000 photons give all four parameters to 10%",
        **TOO_FEW_PHOTONS,
    )
