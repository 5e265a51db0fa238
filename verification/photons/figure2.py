"""The paper's Fig. 2 and, at full effort, the scatter, bias and coverage of real fits."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from twostate.theory.photons import exact
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.harness import (
    Claim,
    ClaimResult,
    Effort,
    Exhibit,
    Grid,
    Item,
    Mean,
    Probability,
    StandardDeviation,
    log_range,
)
from twostate.verification.papers import OURS
from twostate.verification.photons import bound, experiments
from twostate.verification.photons.bound import EACH_PARAMETER, exact_error, symmetric

_PROTOCOL = {"n": 1e5, "N": 200_000, "M": 200}  # 200 sequences of 10 ms at 100 photons/ms
_PAIRS = symmetric(0.2, 0.4, 0.6, 0.8)
_SMALL_ERROR = 0.12
_SOURCE = "Gopich, Fig. 2"
_BREAKDOWN: dict[str, Any] = {
    "expected": "refuted",
    "finding": "limit",
    "source": OURS,
    "statement": "The photon paper keeps to small errors, and warns that its Gaussian "
    "approximation fails for large ones.",
    "note": "From a relative error of about 30%, the curvature stops describing the scatter of "
    "fits. Estimates are then biased, and intervals from the curvature miss their 95%.",
}
_LIMITS: Any = (bound.SLOW, "dotted"), (bound.FAST_WEAK, "dashed"), (bound.FAST_SYMMETRIC, "dotted")
_PANELS = {
    "k": "(a) Relaxation rate",
    "p1": "(b) Population",
    "E1": "(c) Efficiency 1",
    "E2": "(c) Efficiency 2",
}
_Y_LABELS = {"k": "sd(k) / k", "p1": "sd(p1) / p1"}


def is_gaussian(parameter: str, **cell: Any) -> bool:
    """Whether the rate and the population both have small relative errors."""
    return max(exact_error("k", **cell), exact_error("p1", **cell) / cell["p1"]) <= _SMALL_ERROR


def claims(effort: Effort) -> Iterator[Item]:
    rates = log_range(10, 1e6, 11)[0 if effort == "full" else 2 :]
    grid = Grid(k=rates, **_PROTOCOL) * _PAIRS * EACH_PARAMETER
    if effort == "full":
        yield from _fits(grid)
        return
    curvature = Claim(
        "photons.fig2.curvature",
        exact_error,
        experiment=experiments.fit,
        statistic=Mean("error({parameter})"),
        grid=grid,
        valid_when=is_gaussian,
        tolerance=0.1,
        min_replicates=16,
        max_replicates=512,
        title="The curvature of simulated likelihoods gives the exact bound's errors",
        source=_SOURCE,
        note=f"This is the paper's protocol, in the cells whose errors are {_SMALL_ERROR:.0%} or "
        "less. At weak contrast its fastest points have errors far above the 30% that it aims "
        "for, and it notes that they leave the asymptotes.",
    )
    yield Exhibit("photons.fig2", lambda result: _figure([result], []), [curvature])


def _fits(grid: Grid) -> Iterator[Item]:
    claim = partial(
        Claim, experiment=experiments.fit, grid=grid, source=_SOURCE, min_replicates=1024
    )
    studies: dict[str, tuple[str, dict[str, Any]]] = {
        "curvature": (
            "the curvature at the maximum gives the exact bound's errors",
            {"formula": exact_error, "statistic": Mean("error({parameter})"), "tolerance": 0.1},
        ),
        "scatter": (
            "fitted values scatter as the exact bound says",
            {
                "formula": exact_error,
                "statistic": StandardDeviation("deviation({parameter})"),
                "tolerance": 0.12,
            },
        ),
        "bias": (
            "fitted values average to the true ones",
            {"formula": 1, "statistic": Mean("ratio({parameter})"), "tolerance": 0.03},
        ),
        "coverage": (
            "95% intervals from the curvature hold the truth 95% of the time",
            {
                "formula": 0.95,
                "statistic": Probability("covered({parameter})"),
                "absolute_tolerance": 0.03,
            },
        ),
    }
    pairs = []
    for name, (statement, details) in studies.items():
        small = claim(
            f"photons.fig2.{name}",
            valid_when=is_gaussian,
            max_replicates=16_384,
            title=f"Where errors are small, {statement}",
            **details,
        )
        large = claim(
            f"photons.fig2.{name}.large-errors",
            valid_when=lambda **cell: not is_gaussian(**cell),
            max_replicates=1024,
            title=f"Where errors pass {_SMALL_ERROR:.0%}, {statement}",
            **_BREAKDOWN,
            **details,
        )
        pairs += [small, large]
    yield Exhibit("photons.fig2", lambda *found: _figure(found[:2], found[2:]), pairs[:4])
    yield Exhibit("photons.fig2.breakdown", _breakdown, pairs[2:])


def _measured(
    results: Sequence[ClaimResult],
    parameter: str,
    pair: dict[str, float],
    value: Callable[..., float],
) -> tuple[list[float], list[float]]:
    """k/n, and `value(cell)`, in the measured cells of one parameter and pair of efficiencies."""
    wanted = (pair | {"parameter": parameter}).items()
    points = sorted(
        (cell.parameters["k"] / cell.parameters["n"], value(cell))
        for result in results
        for cell in result.cells
        if cell.measured is not None and wanted <= cell.parameters.items()
    )
    return [x for x, _ in points], [y for _, y in points]


def _label(pair: dict[str, float]) -> str:
    return f"{pair['E1']:g} and {pair['E2']:g}"


def _figure(curvature: Sequence[ClaimResult], scatter: Sequence[ClaimResult]) -> Chart:
    rates = np.array(log_range(10, 1e6, 16))
    x = (rates / _PROTOCOL["n"]).tolist()
    panels = []
    for parameter, title in _PANELS.items():
        series = []
        for colour, pair in enumerate(_PAIRS):
            unit = {"k": 1, "p1": 0.5}.get(parameter, math.sqrt(pair["E1"] * pair["E2"]))
            cell = pair | _PROTOCOL
            errors = [exact_error(parameter, k=k, **cell) / unit for k in rates.tolist()]
            series.append(Series(x, errors, _label(pair) * (parameter == "k"), colour=colour))
            for formulas, style in _LIMITS:
                limit = bound.limiting_error(formulas[parameter][1], k=rates, **cell) / unit
                tint = None if formulas is bound.SLOW else colour
                series.append(Series(x, (limit + 0 * rates).tolist(), style=style, colour=tint))
            marks: Any = (curvature, "points"), (scatter, "open")
            for results, style in marks:
                ratios, found = _measured(results, parameter, pair, lambda cell: cell.measured)
                series.append(Series(ratios, [y / unit for y in found], style=style, colour=colour))
        solvable = {"k": exact.rate_variance, "p1": exact.population_variance}
        if parameter in solvable:
            errors = bound.limiting_error(solvable[parameter], k=rates, **_PROTOCOL).tolist()
            series.append(Series(x, errors, "0 and 1, known" * (parameter == "k"), colour=6))
        panels.append(
            Panel(
                title=title,
                x_label="k / n",
                y_label=_Y_LABELS.get(parameter, "sd(E) / √(E(1 − E))"),
                series=series,
                log="xy",
                y_range=(0.004 if parameter == "k" else 0.0015, 5),
            )
        )
    squares = " Squares: the real scatter of at least 1,024 fits." * bool(scatter)
    return Chart(
        title="Gopich, Fig. 2: the accuracy of all four parameters",
        caption="200 sequences of 10 ms at 100 photons/ms, for four pairs of efficiencies. Solid "
        "lines: the exact bound, and in black Eqs. 3 and 4. Dotted grey: the slow limit, Eqs. 5 "
        "and 6. Dashed and dotted colours: the fast limits, Eqs. 8 and 9. Circles: the curvature "
        f"of simulated likelihoods.{squares}",
        panels=panels,
    )


def _breakdown(*results: ClaimResult) -> Chart:
    rows: list[tuple[str, Callable[..., float]]] = [
        ("scatter / exact bound", lambda cell: cell.measured / cell.predicted),
        ("mean fitted / true", lambda cell: cell.measured),
        ("coverage of 95% intervals", lambda cell: cell.measured),
    ]
    panels: list[Panel] = []
    for row, (y_label, value) in enumerate(rows):
        for parameter, title in _PANELS.items():
            series = []
            for colour, pair in enumerate(_PAIRS):
                x, y = _measured(results[2 * row : 2 * row + 2], parameter, pair, value)
                series.append(Series(x, y, _label(pair) * (not panels), colour=colour))
                series.append(Series(x, y, style="points", colour=colour))
            heading = title[4:] * (row == 0)
            panels.append(
                Panel(title=heading, x_label="k / n", y_label=y_label, series=series, log="x")
            )
    return Chart(
        title="Where the Gaussian approximation breaks down",
        caption="At least 1,024 fits in each cell of Fig. 2, with no estimate withheld. The "
        "scatter and the interval of the rate are those of ln k.",
        panels=panels,
        columns=4,
    )
