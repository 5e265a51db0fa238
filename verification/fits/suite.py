"""The bias of the photon and trace fits, and the coverage of their intervals."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from twostate.verification.fits import experiments
from twostate.verification.harness import Claim, Effort, Grid, Item, Probability, Quantile

_TWO = Grid(molecule="two states", rate=["k12", "k21"])
_THREE = Grid(molecule="three states", rate=["k12", "k13", "k21", "k23", "k31", "k32"])


def claims(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    photons = _TWO * Grid(donor_only=0.15, bursts=300 if is_full else 100)
    traces = _TWO * Grid(photons=[0, 20] if is_full else 0, frames=5000 if is_full else 1500)
    if is_full:
        photons += _THREE * Grid(donor_only=0, bursts=2000)
        traces += _THREE * Grid(photons=0, frames=20_000)
    yield from _calibration("photons", "general photon fit", experiments.photons, photons, is_full)
    yield from _calibration("traces", "trace fit", experiments.traces, traces, is_full)
    if is_full:
        yield Claim(
            "fits.photons.diffusing",
            1,
            experiment=experiments.diffusing,
            grid=Grid(brightness=0.5, rate=["k12", "k21"]),
            statistic=Quantile(0.5, "ratio({rate})"),
            tolerance=0.05,
            min_replicates=128,
            max_replicates=512,
            title="The default gives the true rates of diffusing molecules, in the median",
            note="One state is half as bright, which moves each rate by 30% in the colours alone.",
            source="twostate fit photons",
        )


def _calibration(
    name: str, fit: str, experiment: Callable[..., Any], grid: Grid, is_full: bool
) -> Iterator[Claim]:
    claim = partial(
        Claim,
        experiment=experiment,
        grid=grid,
        min_replicates=1024 if is_full else 256,
        max_replicates=16_384,
        source=f"twostate fit {name}",
    )
    yield claim(
        f"fits.{name}.bias",
        1,
        statistic=Quantile(0.5, "ratio({rate})"),
        tolerance=0.02 if is_full else 0.04,
        title=f"The {fit} gives the true rates, in the median",
        note="The median is claimed, since a rate that the fit withholds could move a mean.",
    )
    yield claim(
        f"fits.{name}.coverage",
        0.95,
        statistic=Probability("covered({rate})"),
        absolute_tolerance=0.025 if is_full else 0.045,
        title=f"The {fit}'s 95% intervals hold the true rates as often as they say",
        note="A rate that the fit withholds counts as a miss.",
    )
