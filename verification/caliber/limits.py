"""Where the predictions break: paths with few transitions, and states read through a boxcar."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from twostate.theory.caliber.cumulants import FIGURES, FINITE, PER_STEP, describe, name_of
from twostate.theory.caliber.derivatives import Names
from twostate.verification.caliber import experiments
from twostate.verification.caliber.beads import PAPER_FRAMES
from twostate.verification.caliber.prediction import OverPrediction, exact, long_path_form
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.harness import (
    Claim,
    ClaimResult,
    Effort,
    Exhibit,
    Grid,
    Item,
    Limit,
    Numeric,
    Variance,
)
from twostate.verification.harness.exhibits import error_bars
from twostate.verification.papers import OURS

FEW_TRANSITIONS: dict[str, Any] = {
    "expected": "refuted",
    "finding": "limit",
    "source": OURS,
    "statement": "The Caliber paper uses the eigenvalue only for paths that are long enough.",
    "note": "The largest eigenvalue needs paths of many relaxation times, N (ω_f + ω_r), however "
    "many frames they have. Its cumulants are 1% off at 90, and up to 12% at 9. Our forms for "
    "finite N hold at any length.",
}
BOXCAR: dict[str, Any] = {
    "expected": "refuted",
    "finding": "limit",
    "source": OURS,
    "statement": "The Caliber paper filters with a boxcar, and makes no claim for other widths.",
    "note": "A boxcar must outlast noise and the barrier's crossings, and be far shorter than the "
    "dwells. A narrower one adds transitions in bursts, and a wider one loses short dwells. Either "
    "breaks the predicted cumulants.",
}
RETURNS = ("N_ba", "N_ba")


def claims(effort: Effort) -> Iterator[Item]:
    yield from _long_paths()
    yield from _boxcar(effort)


def _lasting(*relaxations: float) -> Grid:
    """Paths of the paper's length, in which B is half as likely as A."""
    return Grid(frames=PAPER_FRAMES, relaxations=relaxations).derive(
        omega_f=lambda relaxations: relaxations / PAPER_FRAMES / 3,
        omega_r=lambda omega_f: 2 * omega_f,
    )


def _long_paths() -> Iterator[Item]:
    source = "Wu et al., Appendix"
    for counts in FIGURES:
        yield Limit(
            f"caliber.long.{name_of(counts)}",
            long_path_form(counts),
            reference=exact(*counts),
            grid=Grid(omega_f=0.001, omega_r=0.002, frames=[3000, 30_000, 300_000, 3_000_000]),
            along="frames",
            order=1,
            tolerance=1e-3,
            title=f"The largest eigenvalue gives the {describe(counts)} in long paths",
            source=source,
        )
    by_name = {name_of(counts): counts for counts in FIGURES}
    yield Numeric(
        "caliber.long.few-transitions",
        lambda of, frames, **chain: (frames - 1) * PER_STEP[by_name[of]]().at(chain),
        reference=lambda of, omega_f, omega_r, frames: exact(*by_name[of])(
            omega_f, omega_r, frames
        ),
        grid=_lasting(90, 9) * Grid(of=list(by_name)),
        tolerance=0.03,
        route="the exact sum over paths",
        title="30,000 frames are enough for the eigenvalue's cumulants at any rates",
        **FEW_TRANSITIONS,
    )
    simulated = partial(
        Claim,
        experiment=experiments.chain,
        statistic=Variance("N_B"),
        grid=_lasting(1, 3, 30, 90),
        tolerance=0.1,
        min_replicates=2048,
        source="Wu et al., Eq. 4",
    )
    yield simulated(
        "caliber.long.simulated",
        long_path_form(("N_B", "N_B")),
        title="The largest eigenvalue gives the variance of N_B in any 30,000 simulated frames",
        **FEW_TRANSITIONS,
    )
    finite = simulated(
        "caliber.long.simulated.finite",
        FINITE["N_B", "N_B"],
        title="The form for finite N gives the variance of N_B in the same paths",
    )
    yield Exhibit("caliber.long-paths", _long_path_figure, [finite])


def _long_path_figure(simulated: ClaimResult) -> Chart:
    def long_form(counts: Names, grid: Grid) -> np.ndarray:
        weights = {name: [cell[name] for cell in grid] for name in ("omega_f", "omega_r")}
        return (PAPER_FRAMES - 1) * PER_STEP[counts]()(**weights)

    lengths = np.geomspace(0.3, 1000, 25).tolist()
    grid, series = _lasting(*lengths), []
    for colour, counts in enumerate(FIGURES):
        values = [exact(*counts)(cell["omega_f"], cell["omega_r"], PAPER_FRAMES) for cell in grid]
        ratios = (values / long_form(counts, grid)).tolist()
        is_mixed = len(set(counts)) > 1  # dashed, since it lies on the variance of N_B
        series.append(
            Series(lengths, ratios, describe(counts), "dashed" if is_mixed else "line", colour)
        )
    run = [cell.parameters["relaxations"] for cell in simulated.cells]
    measured = np.array([cell.measured for cell in simulated.cells], float)
    ratios = (measured / long_form(("N_B", "N_B"), _lasting(*run))).tolist()
    series.append(Series(run, ratios, "simulated variance of N_B", "points", 0))
    return Chart(
        title="Where the largest eigenvalue stops being enough",
        caption="Paths of 30,000 frames, with ω_r = 2 ω_f.",
        panels=[
            Panel(
                x_label="N (ω_f + ω_r)",
                y_label="exact / from the eigenvalue",
                series=series,
                log="x",
            )
        ],
    )


def _boxcar(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    ratio = partial(
        Claim,
        formula=1,
        experiment=experiments.filtered_chain,
        statistic=OverPrediction(RETURNS),
        tolerance=0.06,
        min_replicates=2000,
        max_replicates=128_000,
        source="Wu et al., Fig. 2",
    )
    broken = partial(ratio, **BOXCAR)
    chain = Grid(omega=0.01, frames=1000)
    predicts = "The mean counts predict the variance of N_ba"
    yield ratio(
        "caliber.boxcar.none",
        grid=Grid(omega=[0.002, 0.01, 0.05, 0.3], frames=1000, noise=0, boxcar=1),
        title=f"{predicts} in a chain's true states",
    )
    widths = [5, 9, 15, 21, 31, 45, 71] if is_full else [9, 21, 45]
    scan = partial(broken, max_replicates=8000 if is_full else 2000)
    noisy = scan(
        "caliber.boxcar.noisy",
        grid=chain * Grid(noise=[0, 0.3, 1], boxcar=widths),
        title=f"{predicts} after any boxcar, in a chain with or without noise",
    )
    widths = [1, 5, 21, 67, 201, 601, 1801] if is_full else [1, 21, 201, 1201]
    bead = scan(
        "caliber.boxcar.bead",
        experiment=experiments.bead,
        statistic=OverPrediction(RETURNS, experiments.BY_BOXCAR),
        grid=Grid(distance=200, spacing=2.3, tilt=0, frames=5000, boxcar=widths),
        min_replicates=1000,
        max_replicates=8000 if is_full else 1000,
        title=f"{predicts} after any boxcar, for a bead",
    )
    yield Exhibit("caliber.boxcar", _boxcar_figure, [noisy, bead])


def _boxcar_figure(noisy: ClaimResult, bead: ClaimResult) -> Chart:
    def panel(claim: ClaimResult, title: str) -> Panel:
        widths = [cell.parameters["boxcar"] for cell in claim.cells]
        series = [Series([min(widths), max(widths)], [1, 1], "predicted", "dashed")]
        noises = dict.fromkeys(cell.parameters.get("noise") for cell in claim.cells)
        for colour, noise in enumerate(noises):
            cells = [cell for cell in claim.cells if cell.parameters.get("noise") == noise]
            y, low, high = error_bars(cells).tolist()
            label = "simulated" if noise is None else f"noise {noise:g} of the step"
            x = [cell.parameters["boxcar"] for cell in cells]
            series.append(Series(x, y, label, "points", colour, low=low, high=high))
        y_label = "measured / predicted"
        return Panel(
            title=title, x_label="boxcar (frames)", y_label=y_label, series=series, log="xy"
        )

    return Chart(
        title="What a boxcar and a threshold do to the prediction",
        caption="The variance of N_ba, with weights from the filtered states and 99% intervals.",
        panels=[
            panel(noisy, "A chain with dwells of 100 frames"),
            panel(bead, "A bead that crosses in about 200 frames"),
        ],
    )
