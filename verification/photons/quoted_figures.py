"""The figures that the paper quotes, against its own formulas (Gopich, Secs. II D and III)."""

import math
from collections.abc import Iterator
from functools import partial

from twostate.theory.photons import slow
from twostate.verification.harness import Grid, Item, Numeric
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
        formula=0.11,
        reference=shortfall,
        absolute_tolerance=0.01,
        route="1 − Eq. 9/Eq. 8",
        source="Gopich, text after Eq. 9",
    )
    yield check(
        "photons.eleven-percent.rate",
        grid=Grid(of=["k"]),
        title="For efficiencies 0.1 and 0.9, Eqs. 9c and 8d differ by 11%",
    )
    yield check(
        "photons.eleven-percent.others",
        grid=Grid(of=["E1", "p1"]),
        expected="refuted",
        title="Eq. 8 is as accurate for the efficiencies and the population as for the rate",
        note=(
            "The paper calls Eq. 8 accurate at any contrast, and quotes 11% for the variance of "
            "the rate. For the efficiencies and the population the same comparison gives 34%."
        ),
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
    def error(of: str, transitions: int) -> float:
        point = {"k": 1e-3, "n": 1, "N": 1, "M": 0, "p1": 0.5}
        point["N"] = transitions / _transitions(point)
        derive = slow.rate_variance if of == "k" else slow.forward_rate_variance
        return math.sqrt(derive().at(point))

    check = partial(Numeric, source="Gopich, Sec. III")
    hundred = partial(check, formula=PRECISION, reference=error, tolerance=1e-9, route="Eq. 6")
    yield hundred(
        "photons.hundred-transitions.relaxation",
        grid=Grid(of=["k"], transitions=100),
        title="100 transitions give the relaxation rate to 10%",
    )
    yield hundred(
        "photons.hundred-transitions.rates",
        grid=Grid(of=["k1"], transitions=100),
        expected="refuted",
        title="100 transitions give each transition rate to 10%",
        note="They give k = k1 + k2 to 10%, but k1 and k2 to 14%: each has 50 transitions.",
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
        grid=Grid(Delta=list(quoted)),
        route="the most demanding of Eqs. 8a-d",
        expected="refuted",
        title="By Eq. 8, 1,560,000 and 25,000 photons give all four parameters to 10%",
        note=(
            "For efficiencies 0.3 and 0.7 the rate is the limiting parameter, and the paper's own "
            "Eq. 8d needs 31,250 photons."
        ),
    )
