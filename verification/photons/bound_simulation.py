"""The exact bound, and the pair and triple likelihoods, against simulated photons."""

from collections.abc import Iterator
from functools import partial

from twostate.theory.photons.information import fisher_information
from twostate.verification.harness import Claim, Effort, Grid, Item, Mean, StandardDeviation
from twostate.verification.photons import bound, experiments
from twostate.verification.photons.bound import (
    EACH_PARAMETER,
    UNEQUAL,
)
from twostate.verification.photons.experiments import PARAMETERS

_SOURCE = "Gopich, Eq. 1"


def claims(effort: Effort) -> Iterator[Item]:
    yield from _bound(effort)
    yield from _windows()


def _information(
    parameter: str, E1: float, E2: float, p1: float, k: float, N: int, M: int
) -> float:
    index = PARAMETERS.index(parameter)
    per_photon = fisher_information(
        efficiencies=(E1, E2), population=p1, k_over_n=k, burst_photons=N // M
    )
    return N * per_photon[index, index]


def _bound(effort: Effort) -> Iterator[Item]:
    uneven = Grid(**UNEQUAL, n=1, N=100_000)
    yield Claim(
        "photons.bound.curvature",
        _information,
        experiment=experiments.curvature,
        statistic=Mean("curvature({parameter})"),
        grid=Grid(k=[0.02, 0.2, 1], M=[100, 10_000]) * uneven * EACH_PARAMETER,
        tolerance=0.01 if effort == "full" else 0.03,
        min_replicates=32,
        max_replicates=8192,
        title="The exact information is the mean curvature of simulated likelihoods",
        source=_SOURCE,
        note="In each of the four parameters, for sequences of 1,000 photons and of 10.",
    )
    yield Claim(
        "photons.bound.scatter",
        bound.exact_error,
        experiment=experiments.fit,
        statistic=StandardDeviation("deviation({parameter})"),
        grid=Grid(E1=0.1, E2=0.8, p1=0.4, k=0.2, n=1, N=6000, M=60) * EACH_PARAMETER,
        tolerance=0.1,
        min_replicates=1024,
        title="The exact bound gives the real scatter of fits with all four parameters unknown",
        source=_SOURCE,
    )


def _windows() -> Iterator[Item]:
    share = partial(
        Claim,
        formula=1,
        experiment=experiments.windowed_gain,
        min_replicates=16,
        max_replicates=512,
    )
    sizes = Grid(E1=0.1, E2=0.8, p1=[0.4, 0.7], N=30_000)
    for number, name, window, tolerance in ((26, "Pairs", 2, 0.05), (28, "Triples", 3, 0.01)):
        yield share(
            f"photons.eq{number}.approach",
            statistic=Mean(window),
            grid=Grid(k=[10, 20]) * sizes,
            tolerance=tolerance,
            title=f"{name} hold nearly all that Eq. 1 gains over uncorrelated colours when k ≫ n",
            source=f"Gopich, Eq. {number}",
        )
