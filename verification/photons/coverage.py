"""The intervals that users get, against the truth in simulated bursts."""

from collections.abc import Iterator

from twostate.verification.harness import Claim, Effort, Grid, Item, Probability
from twostate.verification.photons import experiments


def claims(effort: Effort) -> Iterator[Item]:
    if effort != "full":  # two points of coverage take thousands of fits
        return
    bursts = Grid(E1=0.25, E2=0.75, n=50_000, M=1000, T=2e-3)
    yield Claim(
        "photons.intervals.coverage",
        0.95,
        experiment=experiments.shipped_intervals,
        statistic=Probability("covered({parameter})"),
        grid=Grid(rate=[1000, 10_000, 25_000]) * bursts * Grid(parameter=["k12", "k21", "k"]),
        absolute_tolerance=0.02,
        min_replicates=1024,
        max_replicates=16_384,
        title="The fit's 95% intervals hold the true rates 93 to 97% of the time",
        source="Gopich, Eq. 1",
        note="The intervals are those of fit_photons(photons, states=2), for M bursts of T seconds "
        "with both rates equal. A rate that the fit withholds counts as a miss.",
    )
