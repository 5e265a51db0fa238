"""The claims on one parameter's estimates, and their plots."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from twostate.theory.likelihood import Likelihood
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.estimators.bounds import values_in
from twostate.verification.estimators.study import DECILES, GROWTH, LEAST_SIZE, LEVELS
from twostate.verification.harness import (
    Claim,
    ClaimResult,
    Combined,
    ConvergenceOrder,
    Distribution,
    Exhibit,
    Grid,
    Item,
    Mean,
    Numeric,
    Probability,
    StandardDeviation,
    Variance,
)
from twostate.verification.harness.exhibits import error_bars
from twostate.verification.harness.grid import describe


def normalised(name: str, likelihood: Likelihood, grid: Grid) -> Numeric:
    return Numeric(
        f"{name}.density",
        1,
        reference=lambda **cell: likelihood.normalisation(**values_in(likelihood, cell)),
        grid=grid,
        tolerance=1e-6,
        route="its integral over `support`",
        title=f"{name}: the density is normalised",
    )


def of_errors(
    estimator: str,
    name: str,
    claim: Callable[..., Claim],
    cells: Grid,
    bound: Any,
    order: float,
    tolerance: float,
) -> list[Item]:
    stem, error = f"{estimator}.{name}", f"error of {name}"
    x = sp.Symbol("x" + "_" * ("x" in cells.names))
    beside_scatter = Combined(lambda mean, sd: mean / sd, Mean(error), StandardDeviation(error))
    items: list[Item] = [
        claim(
            f"{stem}.bias",
            0,
            statistic=beside_scatter if bound is None else Mean(f"{error} over its bound"),
            absolute_tolerance=2 * tolerance,
            title=f"{estimator}: the bias of {name} is small beside its error",
        )
    ]
    if large := [cell for cell in cells if cell["n"] >= LEAST_SIZE]:
        power = "the square root" if order == 0.5 else f"the power {order:g}"
        items.append(
            claim(
                f"{stem}.consistency",
                sp.nsimplify(order),
                statistic=ConvergenceOrder(f"{error} on less data", error, growth=GROWTH),
                grid=Grid.of(large),
                absolute_tolerance=tolerance,
                title=f"{estimator}: the error of {name} falls as {power} of the data",
            )
        )
    if bound is not None:
        items.append(
            claim(
                f"{stem}.efficiency",
                bound,
                statistic=Variance(error),
                tolerance=tolerance,
                title=f"{estimator}: the variance of {name} reaches the Cramér-Rao bound",
            )
        )
    normality = claim(
        f"{stem}.normality",
        (1 + sp.erf(x / sp.sqrt(2))) / 2,
        statistic=Distribution(x, error, standardise=True),
        tolerance=tolerance / 2,
        title=f"{estimator}: estimates of {name} are normal",
    )
    return [*items, normality]


def of_intervals(
    estimator: str, name: str, claim: Callable[..., Claim], cells: Grid, tolerance: float
) -> Exhibit:
    stem = f"{estimator}.{name}"
    coverage = claim(
        f"{stem}.coverage",
        sp.Symbol("level"),
        statistic=Probability(f"{name} within {{level}}"),
        grid=Grid(level=LEVELS) * cells,
        absolute_tolerance=tolerance / 4,
        title=f"{estimator}: intervals hold {name} as often as they say",
    )
    ranks = claim(
        f"{stem}.ranks",
        0.1,
        statistic=Probability(f"{name} in decile {{decile}}"),
        grid=Grid(decile=DECILES) * cells,
        absolute_tolerance=tolerance / 4,
        title=f"{estimator}: the true {name} falls evenly among the deciles of its estimate",
    )
    return Exhibit(f"{stem}.calibration", partial(_calibration, stem), [coverage, ranks])


def _calibration(stem: str, coverage: ClaimResult, ranks: ClaimResult) -> Chart:
    def panel(result: ClaimResult, along: str, values: Sequence[float], **labels: Any) -> Panel:
        cells = len(result.cells) // len(values)
        series = []
        for index in range(cells):
            curve = result.cells[index::cells]
            found, low, high = error_bars(curve).tolist()
            shown = {
                k: v for k, v in curve[0].parameters.items() if k != along and "bound_" not in k
            }
            series.append(Series(values, found, describe(shown), "points", index, low, high))
        ideal = np.array([cell.predicted for cell in result.cells[::cells]], float).tolist()
        return Panel(series=[Series(values, ideal, style="dashed"), *series], **labels)

    return Chart(
        title=f"Calibration of {stem}",
        caption="Honest error bars follow the dashed lines. Ranks heaped at both ends mean errors "
        "that are too small; a slope means bias.",
        panels=[
            panel(coverage, "level", LEVELS, x_label="stated level", y_label="coverage"),
            panel(ranks, "decile", DECILES, x_label="decile of the truth", y_label="share"),
        ],
    )
