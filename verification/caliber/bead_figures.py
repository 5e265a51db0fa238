"""Figs. 1 to 4 of Wu et al., for simulated beads."""

from collections.abc import Callable, Sequence

import numpy as np

from twostate.numerics.traces import boxcar_states
from twostate.theory.caliber.cumulants import describe
from twostate.theory.caliber.derivatives import Names
from twostate.verification.caliber import experiments
from twostate.verification.caliber.prediction import chain_with, predicted
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.harness import ClaimResult
from twostate.verification.harness.exhibits import error_bars

_DISTANCE = 200
_SHOWN, _STRIDE, _RECORDED = 40_000, 50, 4_000_000  # frames


def landscapes() -> Chart:
    panels = []
    for name, spacing, tilt in [("A high barrier", 2.4, 0.5), ("A low barrier", 2.3, -1.5)]:
        bead = experiments.positions(np.random.default_rng(0), _DISTANCE, spacing, tilt, _RECORDED)
        nm, x = 1000 * bead.values, np.linspace(-170, 170, 69)
        width = 1000 * experiments.traps(_DISTANCE, spacing, tilt)["width"]
        exact = experiments.wells(x / width, spacing, tilt)
        counts, edges = np.histogram(nm, 27, (-162, 162))
        measured = np.log(counts.max() / counts)
        series = [
            Series(x.tolist(), (exact - exact.min()).tolist(), "the traps' potential"),
            Series(
                (edges[1:] - 6).tolist(), measured.tolist(), "−ln of the histogram", "points", 0
            ),
        ]
        panels.append(Panel(title=name, x_label="position (nm)", y_label="U / kT", series=series))
        states = boxcar_states(bead, threshold=0, width=experiments.crossing_frames(_DISTANCE))
        shown = np.arange(0, _SHOWN, _STRIDE)
        time, levels = (shown * experiments.DT).round(4).tolist(), states.values[shown] - 0.5
        series = [
            Series(time, nm[shown].round().tolist(), "position", colour=5),
            Series(time, (_DISTANCE * levels).tolist(), "state by the boxcar", "steps", 6),
        ]
        panels.append(
            Panel(
                title="Its trajectory", x_label="time (s)", y_label="position (nm)", series=series
            )
        )
    return Chart(
        title="Wu et al., Fig. 1: two landscapes and their trajectories",
        caption=f"A simulated 1 µm bead at 20 kHz, with minima {_DISTANCE} nm apart. Each "
        f"histogram is of {_RECORDED * experiments.DT:g} s.",
        panels=panels,
    )


def against_prediction(
    number: int, pair: Sequence[Names], readings: Sequence[str], *claims: ClaimResult
) -> Chart:
    """`claims` holds each reading's means of N_ba and N_B, and then each cumulant's readings."""
    found = iter(claims)
    frames = claims[0].cells[0].parameters["frames"]
    chains = [
        chain_with(error_bars(next(found).cells)[0], error_bars(next(found).cells)[0], frames)
        for _ in readings
    ]
    panels = []
    for counts in pair:
        series = []
        for colour, (reading, chain) in enumerate(zip(readings, chains, strict=True)):
            x = predicted(counts, chain)
            y, low, high = (x * error_bars(next(found).cells)).tolist()
            label = f"{reading.strip()}: slope {x @ y / (x @ x):.2f}"
            series.append(
                Series(x.tolist(), y, label, "open" if colour else "points", colour, low, high)
            )
        every = [0, *series[0].x, *series[1].x]
        ends = [min(every), max(every)]
        panels.append(
            Panel(
                title=f"The {describe(counts)}",
                x_label="predicted",
                y_label="measured",
                series=[Series(ends, ends, "equality"), *reversed(series)],
            )
        )
    fewest = min(cell.replicates for claim in claims for cell in claim.cells)
    return Chart(
        title=f"Wu et al., Fig. {number}: cumulants predicted from the mean counts",
        caption=(
            f"Each point is a landscape with minima 200 to 700 nm apart: {fewest} paths of "
            f"{frames:,} frames at 20 kHz, or more where a verdict needed them, with a 99% "
            "interval. The boxcar is the paper's reading, and the core sets are ours. A crossing "
            "takes time, so at low barriers the cumulants fall a little short of a chain's."
        ),
        panels=panels,
    )


def histograms(share_in_bin: Callable[..., float], claim: ClaimResult) -> Chart:
    panels = []
    for frames in dict.fromkeys(cell.parameters["frames"] for cell in claim.cells):
        cells = [cell for cell in claim.cells if cell.parameters["frames"] == frames]
        x = [2.0 ** cell.parameters["log2_ratio"] for cell in cells]
        exact = [share_in_bin(**cell.parameters) for cell in cells]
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
            "Equal wells, read by the boxcar. Each bin spans a factor of 2, and the outer ones "
            "reach to 0 and to infinity. The rarest bins are not measured. Bars are 99% intervals."
        ),
        panels=panels,
    )
