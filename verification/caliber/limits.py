"""Where the predictions break: paths with few transitions, and states read through a boxcar."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import sympy as sp

from twostate.theory.caliber.cumulants import FIGURES, FINITE, PER_STEP, describe, name_of
from twostate.theory.caliber.derivatives import Names
from twostate.theory.symbols import frames
from twostate.verification.caliber import experiments
from twostate.verification.caliber.beads import PAPER_FRAMES
from twostate.verification.caliber.prediction import Excess, exact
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

FEW_TRANSITIONS = (
    "What must be large is N (ω_f + ω_r), the path's length in relaxation times, and not N. At "
    "N = 30,000 the eigenvalue's cumulants are about 1% off for 90 relaxation times, and 6 to 12% "
    "for 9. The closed forms for finite N hold at any length."
)
BOXCAR = (
    "A boxcar and a threshold can break the predictions for a perfect two-state chain or bead. A "
    "wide boxcar loses short dwells; under a narrow one, noise and recrossings add transitions in "
    "bursts. The paper does not give its width."
)
RETURNS = ("N_ba", "N_ba")


def claims(effort: Effort) -> Iterator[Item]:
    yield from _long_paths()
    yield from _boxcar(effort)


def _long_path_form(counts: Names) -> Callable[[], sp.Expr]:
    return lambda: (frames - 1) * PER_STEP[counts]().expression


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
            _long_path_form(counts),
            reference=exact(*counts),
            grid=Grid(omega_f=0.001, omega_r=0.002, frames=[3000, 30_000, 300_000, 3_000_000]),
            along="frames",
            order=1,
            tolerance=1e-3,
            title=f"The largest eigenvalue gives the {describe(counts)} in long paths",
            source=source,
        )
        yield Numeric(
            f"caliber.long.{name_of(counts)}.few-transitions",
            _long_path_form(counts),
            reference=exact(*counts),
            grid=_lasting(90, 9),
            tolerance=0.03,
            route="the exact value",
            expected="refuted",
            title=f"30,000 frames are enough for the eigenvalue's {describe(counts)}",
            source=source,
            note=FEW_TRANSITIONS,
        )
    simulated = partial(
        Claim,
        experiment=experiments.chain,
        statistic=Variance("N_B"),
        grid=_lasting(1, 3, 90),
        tolerance=0.1,
        min_replicates=2048,
        source=source,
    )
    yield simulated(
        "caliber.long.simulated",
        _long_path_form(("N_B", "N_B")),
        expected="refuted",
        title="The largest eigenvalue gives the variance of N_B in any 30,000 simulated frames",
        note=FEW_TRANSITIONS,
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
    excess = partial(
        Claim,
        formula=0,
        experiment=experiments.filtered_chain,
        statistic=Excess(RETURNS),
        absolute_tolerance=0.06,
        min_replicates=2000,
        max_replicates=128_000,
        source="Wu et al., Fig. 1",
    )
    broken = partial(excess, expected="refuted", note=BOXCAR)
    chain = Grid(omega=0.01, frames=1000)
    predicts = "The mean counts predict the variance of N_ba"
    yield excess(
        "caliber.boxcar.none",
        grid=chain * Grid(noise=0, boxcar=1),
        title=f"{predicts} in a chain's true states",
    )
    yield broken(
        "caliber.boxcar.clean",
        grid=chain * Grid(noise=0, boxcar=21),
        title=f"{predicts} after a boxcar of a fifth of the mean dwell, without noise",
    )
    widths = [5, 9, 15, 21, 31, 45, 71] if is_full else [9, 21, 45]
    scan = partial(broken, max_replicates=8000 if is_full else 2000)
    noisy = scan(
        "caliber.boxcar.noisy",
        grid=chain * Grid(noise=[0.3, 1], boxcar=widths),
        title=f"{predicts} after any boxcar, in a noisy chain",
    )
    widths = [1, 5, 21, 101, 301, 901] if is_full else [1, 21, 301]
    bead = scan(
        "caliber.boxcar.bead",
        experiment=experiments.bead,
        grid=Grid(separation=0.235, tilt=0, frames=10_000 if is_full else 5000, boxcar=widths),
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
            y, low, high = (1 + error_bars(cells)).tolist()
            label = "simulated" if noise is None else f"noise {noise:g} of the step"
            x = [cell.parameters["boxcar"] for cell in cells]
            series.append(Series(x, y, label, "points", colour, low=low, high=high))
        y_label = "var(N_ba), measured / predicted"
        return Panel(
            title=title, x_label="boxcar (frames)", y_label=y_label, series=series, log="xy"
        )

    return Chart(
        title="What a boxcar and a threshold do to the prediction",
        caption="The weights come from the filtered states. Bars are 99% intervals.",
        panels=[panel(noisy, "A chain with dwells of 100 frames"), panel(bead, "A bead")],
    )
