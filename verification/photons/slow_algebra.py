"""The slow limit by algebra (Gopich, Sec. II C and Sec. V)."""

from collections.abc import Iterator

import sympy as sp

from twostate.theory.formula import Formula
from twostate.theory.photons import exact, printed, slow
from twostate.theory.quotation import Quotation
from twostate.theory.symbols import k, p1
from twostate.verification.forms import form, limiting_form, printed_identity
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
        lambda: [
            *(f().as_printed() for f in formulas),
            *(f().with_expression(paper) for f, paper in zip(EQ6, printed.EQ7, strict=False)),
        ],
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
    yield from _prose()


def _eq23() -> list[sp.Expr]:
    (N12, N21), (M1, M2), (T1, T2) = slow.EXITS, slow.STARTS, slow.TIMES
    return [(N12 + N21) / k**2, (M1 + N21) / p1**2 + (M2 + N12) / (1 - p1) ** 2, T2 - T1]


def _prose() -> Iterator[Item]:
    yield printed_identity(
        "photons.transitions",
        slow.transitions,
        Formula(expression=Quotation("2*p1*p2*k*T")),
        title="There are p1 p2 kT transitions each way",
        source="Gopich, text after Eq. 6",
        note="The paper's shorthand for the total, kT/2, is the value at equal populations.",
    )
    yield printed_identity(
        "photons.eq21.text",
        slow.efficiency_1_variance,
        form(slow.efficiency_1_variance, lambda _: Quotation("E1*(1 - E1) // N")),
        at={"E1": 0.3, "p1": 0.5, "N": 200_000},
        expected="refuted",
        title="The variance of a state's efficiency tends to E(1 − E)/N",
        source="Gopich, text after Eq. 21",
        finding="misprint",
        statement="For slow transitions and many photons, an efficiency's variance is E(1 − E)/N.",
        note="N should be the state's own photons, pN, as it is in Eq. 5.",
    )
