"""The paper's experiment on simulated beads, and its Figs. 2 to 4."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from twostate.theory.caliber.bead import core_flux
from twostate.theory.caliber.cumulants import FIGURES, describe, name_of
from twostate.theory.caliber.derivatives import Names
from twostate.theory.caliber.paths import Paths
from twostate.verification.caliber import experiments
from twostate.verification.caliber.experiments import CORE, DIFFUSION, DT, WIDTH
from twostate.verification.caliber.prediction import Excess, chain_with, predicted
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.harness import (
    Claim,
    ClaimResult,
    Effort,
    Exhibit,
    Grid,
    Item,
    Mean,
    Numeric,
    Probability,
)
from twostate.verification.harness.exhibits import error_bars

PAPER_PATHS, PAPER_FRAMES = 600, 30_000
CORES = "States come from core sets, which do not count recrossings of the barrier."
TRANSIT = "A crossing takes time, so at low barriers the variances fall short of a chain's."
OUTER_BIN = 4  # Fig. 4 has bins of N_A/N_B around the powers of 2, and the outer ones are open

_claim = partial(Claim, experiment=experiments.bead)


def claims(effort: Effort) -> Iterator[Item]:
    yield Numeric(
        "caliber.quoted.record",
        PAPER_PATHS,
        reference=lambda minutes: min(60 * minutes / DT // PAPER_FRAMES, PAPER_PATHS),
        grid=Grid(minutes=20),
        absolute_tolerance=0.5,
        route="the paths that fit in the shortest record",
        title="At 20 kHz, a record of 20 minutes holds 600 paths of 30,000 frames",
        source="Wu et al., Fig. 2",
    )
    yield from _landscapes(effort)
    yield from _closely(effort)
    yield from _histograms(effort)


@cache
def _means(separation: float, tilt: float, frames: int) -> tuple[float, float]:
    """The means of N_ba and N_B for diffusion between the cores, from the potential alone."""
    flux, in_b = core_flux(
        depths=experiments.depths(tilt),
        separation=separation,
        width=WIDTH,
        diffusion=DIFFUSION,
        core=CORE * separation / 2,
    )
    return flux * DT * (frames - 1), in_b * frames


def _landscapes(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    paths, frames = (PAPER_PATHS, PAPER_FRAMES) if is_full else (300, 15_000)
    wells = Grid(separation=[0.23, 0.235, 0.24, 0.245], tilt=[-1.5, -0.7, 0, 0.7, 1.5])
    if not is_full:
        wells = Grid(separation=[0.23, 0.24], tilt=[-1, 0.3, 1.5])
    landscapes = partial(
        _claim,
        grid=wells * Grid(frames=frames, boxcar=0),
        min_replicates=paths,
        max_replicates=32 * paths,
        note=CORES,
    )
    means = [
        landscapes(
            f"caliber.bead.{name_of((count,))}",
            lambda separation, tilt, frames, i=i: _means(separation, tilt, frames)[i],
            statistic=Mean(count),
            tolerance=0.25,
            title=f"The potential gives a simulated bead's mean of {count}",
            source="Wu et al., Fig. 1",
        )
        for i, count in enumerate(("N_ba", "N_B"))
    ]
    excesses = {
        counts: landscapes(
            f"caliber.bead.{name_of(counts)}",
            0,
            statistic=Excess(counts),
            absolute_tolerance=1.0 if len(counts) == 3 else 0.4,
            title=f"The mean counts roughly predict the {describe(counts)} on each landscape",
            source=source,
            note=f"{CORES} The band is about as narrow as {paths} paths can confirm"
            + (", and wide enough to hold a third cumulant of zero." if len(counts) == 3 else "."),
        )
        for counts, source in FIGURES.items()
    }
    for number, pair in [(2, list(FIGURES)[:2]), (3, list(FIGURES)[2:])]:
        own = [*means, *(excesses[counts] for counts in pair)]
        yield Exhibit(f"caliber.fig{number}", partial(_against_prediction, number, pair), own)


def _closely(effort: Effort) -> Iterator[Item]:
    """With more paths than the paper has, on fewer landscapes."""
    wells = Grid(separation=0.24, tilt=[1, -1] if effort == "full" else 1, frames=8000, boxcar=0)
    for counts, source in FIGURES.items():
        yield _claim(
            f"caliber.bead.{name_of(counts)}.closely",
            0,
            statistic=Excess(counts),
            grid=wells,
            absolute_tolerance=0.4 if len(counts) == 3 else 0.15,
            min_replicates=2000,
            max_replicates=64_000,
            title=f"The mean counts predict the {describe(counts)} in thousands of a bead's paths",
            source=source,
            note=f"{CORES} {TRANSIT}",
        )


def _against_prediction(
    number: int,
    pair: Sequence[Names],
    returns: ClaimResult,
    in_b: ClaimResult,
    *excesses: ClaimResult,
) -> Chart:
    first, fewest = returns.cells[0], min(c.replicates for claim in excesses for c in claim.cells)
    means = (np.array([cell.measured for cell in claim.cells], float) for claim in (returns, in_b))
    chain = chain_with(next(means), next(means), first.parameters["frames"])
    panels = []
    for counts, claim in zip(pair, excesses, strict=True):
        x, unit = predicted(counts, chain)
        y, low, high = (x + unit * error_bars(claim.cells)).tolist()
        ends = [x.min(), x.max()]
        slope = x @ y / (x @ x)
        series = [
            Series(ends, ends, "equality"),
            Series(ends, [slope * end for end in ends], f"fit: slope {slope:.2f}", "dashed", 0),
            Series(x.tolist(), y, "simulated beads", "points", 0, low=low, high=high),
        ]
        title = f"The {describe(counts)}"
        panels.append(Panel(title=title, x_label="predicted", y_label="measured", series=series))
    return Chart(
        title=f"Wu et al., Fig. {number}: cumulants predicted from the mean counts",
        caption=(
            f"Each point is one landscape: {fewest} paths of {chain['frames']:,} frames at 20 kHz, "
            "or more where a verdict needed them, with a 99% interval. The fit goes through the "
            f"origin. {CORES} {TRANSIT}"
        ),
        panels=panels,
    )


def _bin(in_a: Any, in_b: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.clip(np.round(np.log2(in_a) - np.log2(in_b)), -OUTER_BIN, OUTER_BIN)


def _share_in_bin(separation: float, tilt: float, frames: int, log2_ratio: int) -> float:
    shares = Paths.two_state(**chain_with(*_means(separation, tilt, frames), frames)).distribution()
    in_b = np.arange(frames + 1)
    return shares[_bin(frames - in_b, in_b) == log2_ratio].sum()


def _histograms(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    lengths = [3000, 10_000, 30_000, 100_000] if is_full else [3000, 20_000]
    bins = range(-OUTER_BIN, OUTER_BIN + 1)
    histogram = _claim(
        "caliber.bead.ratio",
        _share_in_bin,
        statistic=Probability(lambda N_A, N_B, log2_ratio: _bin(N_A, N_B) == log2_ratio),
        grid=Grid(separation=0.235, tilt=0, boxcar=0, frames=lengths, log2_ratio=bins),
        absolute_tolerance=0.06 if is_full else 0.1,
        min_replicates=PAPER_PATHS if is_full else 300,
        max_replicates=32 * PAPER_PATHS,
        title="The partition function gives the distribution of a bead's N_A/N_B",
        source="Wu et al., Fig. 4",
        note=f"{CORES} The weights come from the potential.",
    )
    yield Exhibit("caliber.fig4", _figure_4, [histogram])


def _figure_4(claim: ClaimResult) -> Chart:
    panels = []
    for frames in dict.fromkeys(cell.parameters["frames"] for cell in claim.cells):
        cells = [cell for cell in claim.cells if cell.parameters["frames"] == frames]
        x = [2.0 ** cell.parameters["log2_ratio"] for cell in cells]
        exact = np.array([cell.predicted for cell in cells], float).tolist()
        measured, low, high = error_bars(cells).tolist()
        series = [
            Series(x, exact, "exact distribution", "dashed"),
            Series(x, measured, "simulated beads", "points", 0, low=low, high=high),
        ]
        panels.append(
            Panel(
                title=f"N = {frames:,}",
                x_label="N_A / N_B",
                y_label="share of paths",
                series=series,
                log="x",
            )
        )
    return Chart(
        title="Wu et al., Fig. 4: N_A/N_B narrows as paths grow",
        caption=(
            "Equal wells. Each bin spans a factor of 2, and the outer ones reach to 0 and to "
            "infinity. The paper simulates the prediction. Bars are 99% intervals."
        ),
        panels=panels,
    )
