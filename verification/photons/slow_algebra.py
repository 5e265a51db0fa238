"""The slow limit by algebra (Gopich, Sec. II C and Sec. V)."""

from collections.abc import Iterator

import sympy as sp

from twostate.theory.photons import exact, printed, slow
from twostate.theory.symbols import E1, N, k, p1
from twostate.verification.forms import limiting_form, printed_identity
from twostate.verification.harness import Grid, Identity, Item, Limit, log_range

EQ6 = (slow.rate_variance, slow.population_variance, slow.covariance_mixed)
SOLVABLE = (exact.covariance_rate, exact.covariance_population, exact.covariance_mixed)


def claims() -> Iterator[Item]:
    formulas = (slow.efficiency_1_variance, slow.efficiency_2_variance, *EQ6)
    yield printed_identity(
        "photons.eq5-7.printed",
        lambda: [
            *(f() for f in formulas),
            *(limiting_form(f, "many-sequences")() for f in EQ6[:2]),
        ],
        lambda: [*(f().printed for f in formulas), *printed.eq7()],
        title="Eqs. 5, 6a-c and 7 as printed equal the inverse curvature of the path likelihood",
        source="Gopich, Eqs. 5-7",
    )
    yield printed_identity(
        "photons.eq23.printed",
        lambda: [slow.observed_hessian()[e] for e in ((3, 3), (2, 2), (2, 3))],
        _eq23,
        title="Eq. 23 as printed equals the derived curvature of the path likelihood",
        source="Gopich, Eqs. 20-23",
    )
    for name, derive in zip(("rate", "population"), EQ6[:2], strict=True):
        yield Limit(
            f"photons.eq7.{name}",
            limiting_form(derive, "many-sequences"),
            reference=derive,
            grid=Grid(k=log_range(1e-3, 1e-8, 6), n=1, p1=0.3, N=200_000, M=200),
            along="k",
            order=1,
            tolerance=1e-4,
            title=f"With more sequences than transitions, the {name}'s variance tends to Eq. 7",
            source="Gopich, Eqs. 6 and 7",
        )
    yield Identity(
        "photons.eq6.solvable",
        lambda: [derive() for derive in EQ6],
        equals=lambda: [derive().limit("slow").expression for derive in SOLVABLE],
        simplify=sp.cancel,
        captions=("Eq. 6", "The slow limit of Eq. 17"),
        title="Eq. 6 is the slow limit of the exactly solvable model, at any population",
        source="Gopich, Eqs. 6 and 17",
    )
    yield from _misstatements()


def _eq23() -> list[sp.Expr]:
    (N12, N21), (M1, M2), (T1, T2) = slow.EXITS, slow.STARTS, slow.TIMES
    return [(N12 + N21) / k**2, (M1 + N21) / p1**2 + (M2 + N12) / (1 - p1) ** 2, T2 - T1]


def _misstatements() -> Iterator[Item]:
    yield printed_identity(
        "photons.transitions.printed",
        slow.transitions,
        k * printed.T / 2,
        at={"k": 10, "n": 100_000, "N": 200_000, "p1": 0.1},
        expected="refuted",
        title="Any populations make kT/2 transitions",
        source="Gopich, text after Eq. 6",
        note="The number of transitions is 2 p1 p2 kT, which is kT/2 only at equal populations.",
    )
    yield printed_identity(
        "photons.eq21.text",
        slow.efficiency_1_variance,
        E1 * (1 - E1) / N,
        at={"E1": 0.3, "p1": 0.5, "N": 200_000},
        expected="refuted",
        title="The variance of a state's efficiency tends to E(1 − E)/N",
        source="Gopich, text after Eq. 21",
        note=(
            "The denominator is the state's own number of photons, pN, as in Eq. 5. The inverse "
            "second derivatives in that passage also lack a minus sign."
        ),
    )
