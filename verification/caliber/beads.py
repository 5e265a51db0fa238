"""The paper's experiment on simulated beads, read by its boxcar and by our core sets."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from twostate.theory.caliber.bead import core_flux
from twostate.theory.caliber.cumulants import FIGURES, describe, name_of
from twostate.theory.caliber.paths import Paths
from twostate.verification.caliber import bead_figures, experiments
from twostate.verification.caliber.experiments import BY_BOXCAR, BY_CORES, CORE, DT
from twostate.verification.caliber.prediction import OverPrediction, chain_with
from twostate.verification.harness import Claim, Effort, Exhibit, Grid, Item, Mean, Probability

PAPER_PATHS, PAPER_FRAMES = 600, 30_000
OUTER_BIN = 4  # Fig. 4 has bins of N_A/N_B around the powers of 2, and the outer ones are open
_READINGS = {
    BY_BOXCAR: (
        "caliber.bead.boxcar",
        "States come from the paper's boxcar and threshold. Its text gives no width, so ours is "
        "about as long as a crossing of the barrier.",
    ),
    BY_CORES: (
        "caliber.bead",
        "States come from core sets, which do not count recrossings of the barrier.",
    ),
}
_TOLERANCES = {"var": 0.2, "cov": 0.3, "k3": 0.45}
"""A crossing takes time, so a bead at a low barrier is not quite a chain."""

_claim = partial(Claim, experiment=experiments.bead, max_replicates=2**16)


def claims(effort: Effort) -> Iterator[Item]:
    yield Exhibit("caliber.fig1", bead_figures.landscapes)
    yield from _cumulants(effort)
    yield from _histograms(effort)


def _with_boxcar(grid: Grid) -> Grid:
    return grid.derive(boxcar=experiments.crossing_frames)


@cache
def _means(distance: float, spacing: float, tilt: float, frames: int) -> dict[str, float]:
    """For diffusion between the cores, from the potential alone."""
    traps = experiments.traps(distance, spacing, tilt)
    flux, in_b = core_flux(**traps, core=CORE * traps["separation"] / 2)
    return {"N_ba": flux * DT * (frames - 1), "N_B": in_b * frames}


def _mean(count: str, distance: float, spacing: float, tilt: float, frames: int) -> float:
    return _means(distance, spacing, tilt, frames)[count]


def _landscapes(effort: Effort) -> Grid:
    """Minima 200 to 700 nm apart, as in the paper, with barriers of 2 to 5 kT. The wells are
    unequal, since between equal ones the covariance is zero."""
    if effort == "full":
        shapes = [(2.35, -1.5), (2.4, 1.5), (2.4, -2.5)]
        rows = [(d, *shape, PAPER_FRAMES) for d in (200, 300, 450, 700) for shape in shapes]
    else:
        rows = [
            (200, 2.35, 2, 12_000),
            (200, 2.4, -1.5, 12_000),
            (300, 2.35, -2, 12_000),
            (450, 2.3, 2, 12_000),
            (700, 2.3, -2, 12_000),
        ]
    names = ("distance", "spacing", "tilt", "frames")
    return _with_boxcar(Grid.of(dict(zip(names, row, strict=True)) for row in rows))


def _cumulants(effort: Effort) -> Iterator[Item]:
    fineness = 0.75 if effort == "full" else 1
    means, ratios = [], {}
    for reading, (stem, note) in _READINGS.items():
        claim = partial(_claim, grid=_landscapes(effort), min_replicates=PAPER_PATHS, note=note)
        means += [
            claim(
                f"{stem}.{name_of((count,))}",
                partial(_mean, count),
                statistic=Mean(count + reading),
                tolerance=0.25 * fineness,
                title=f"The potential gives a bead's mean of {count}, read{reading}",
                source="Wu et al., Fig. 1",
            )
            for count in ("N_ba", "N_B")
        ]
        for counts, source in FIGURES.items():
            ratios[counts, reading] = claim(
                f"{stem}.{name_of(counts)}",
                1,
                statistic=OverPrediction(counts, reading),
                tolerance=_TOLERANCES[name_of(counts).partition("-")[0]] * fineness,
                title=f"A bead's mean counts predict the {describe(counts)}, read{reading}",
                source=source,
            )
    for number, pair in [(2, list(FIGURES)[:2]), (3, list(FIGURES)[2:])]:
        own = [*means, *(ratios[counts, reading] for counts in pair for reading in _READINGS)]
        draw = partial(bead_figures.against_prediction, number, pair, list(_READINGS))
        yield Exhibit(f"caliber.fig{number}", draw, own)


def _bin(in_a: Any, in_b: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.clip(np.round(np.log2(in_a) - np.log2(in_b)), -OUTER_BIN, OUTER_BIN)


@cache
def _shares(distance: float, spacing: float, tilt: float, frames: int) -> np.ndarray:
    means = _means(distance, spacing, tilt, frames)
    chain = chain_with(means["N_ba"], means["N_B"], frames)
    in_b = np.arange(frames + 1)
    bins = _bin(frames - in_b, in_b).astype(int) + OUTER_BIN
    return np.bincount(bins, Paths.two_state(**chain).distribution())


def _share_in_bin(
    distance: float, spacing: float, tilt: float, frames: int, log2_ratio: int, **_: Any
) -> float:
    return _shares(distance, spacing, tilt, frames)[log2_ratio + OUTER_BIN]


def _histograms(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    lengths = [3000, 10_000, 30_000, 100_000] if is_full else [3000, 12_000]
    bins = range(-OUTER_BIN, OUTER_BIN + 1)
    least = 0.03 if is_full else 0.06  # a rarer bin would take far more paths
    histogram = _claim(
        "caliber.bead.ratio",
        _share_in_bin,
        statistic=Probability(lambda share, log2_ratio: _bin(1 - share, share) == log2_ratio),
        grid=_with_boxcar(
            Grid(distance=200, spacing=2.35, tilt=0, frames=lengths, log2_ratio=bins)
        ),
        valid_when=lambda **cell: bool(_share_in_bin(**cell) > least),
        tolerance=0.35,
        min_replicates=PAPER_PATHS,
        title="The partition function gives the distribution of a bead's N_A/N_B",
        source="Wu et al., Fig. 4",
        note=f"{_READINGS[BY_BOXCAR][1]} The weights come from the potential.",
    )
    yield Exhibit("caliber.fig4", partial(bead_figures.histograms, _share_in_bin), [histogram])
