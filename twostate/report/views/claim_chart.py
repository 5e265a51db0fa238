"""A claim's cells as a chart: prediction, band and measurement, and their ratio."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from twostate.report.blocks import COLOURS
from twostate.report.charts import spans_decades
from twostate.verification.charts import Chart, Panel, Series
from twostate.verification.harness.diagnosis import miss
from twostate.verification.harness.grid import describe
from twostate.verification.harness.outcome import CellResult, ClaimResult

_MOST_CURVES = len(COLOURS)
_MOST_FOLLOWERS = 3  # names that change with those of a curve
_FEWEST_CLAIMS = 4  # that are worth an overview
_FARTHEST = 3  # tolerances, so that one wild claim does not flatten the others
_VERDICT_COLOURS = {"confirmed": 2, "refuted": 1, "inconclusive": 4}
Curves = dict[str, list[tuple[float, CellResult]]]


def chart(cells: Sequence[CellResult], *, is_sampled: bool) -> Chart | None:
    cells = [c for c in cells if c.band and c.measured is not None and np.isfinite(c.measured)]
    if not cells:
        return None
    name, curves = _curves(cells)
    is_relative = all(cell.predicted for cell in cells)
    values: list[Series] = []
    misses: list[Series] = []
    for colour, (label, curve) in enumerate(curves.items()):
        x = np.array([x for x, _ in curve], dtype=float)
        rows = [(c.predicted, *_band(c), c.measured, *_interval(c)) for _, c in curve]
        table = np.array(rows, dtype=float).T
        values += _series(x, table, label, colour)
        scaled = table / table[0] if is_relative else table - table[0]
        if is_sampled:
            misses += _series(x, scaled, label, colour)
        else:
            reach, error = np.maximum(abs(scaled[2:4] - scaled[0]), 1e-16).tolist()
            misses += [
                Series(x.tolist(), reach, style="dashed"),
                Series(x.tolist(), error, "", "points", colour),
            ]
    misses = _with_one_band(misses)
    places = [x for curve in curves.values() for x, _ in curve]
    log = "x" * (name != "cell" and spans_decades(places))
    heights = [value for cell in cells for value in (cell.predicted, cell.measured)]
    compared = "found / predicted" if is_relative else "found − predicted"
    found = "Monte Carlo, with 99% intervals"
    if not is_sampled:
        compared, found = "relative " * is_relative + "error", "the reference"
    ratios = [1, *((cell.measured or 0) / (cell.predicted or 1) for cell in cells)]
    is_far = not is_sampled or (is_relative and spans_decades(ratios))
    panel = partial(Panel, x_label=name)
    panels = [
        panel(y_label="value", series=values, log=log + "y" * spans_decades(heights)),
        panel(y_label=compared, series=misses, log=log + "y" * is_far),
    ]
    is_repeated = is_sampled and {cell.predicted for cell in cells} in ({0}, {1})
    return Chart(
        panels=panels[1:] if is_repeated else panels,
        caption=f"Line and band: the prediction and its tolerance. Points: {found}.",
    )


def at_a_glance(claims: Sequence[ClaimResult]) -> Chart | None:
    """Each claim's worst cell, in units of its tolerance."""
    rows: dict[str, list[list[float]]] = {}
    for place, claim in enumerate(claims, 1):
        cells = [c for c in claim.cells if c.verdict != "out_of_range" and c.measured is not None]
        if cells := [c for c in cells if c.reach and not c.is_bound]:
            worst = max(cells, key=miss)
            gaps = np.array([worst.measured, *_interval(worst)], float) - worst.predicted
            shown = np.clip(gaps / worst.reach, -_FARTHEST, _FARTHEST).tolist()
            rows.setdefault(claim.verdict, []).append([place, *shown])
    if sum(map(len, rows.values())) < _FEWEST_CLAIMS:
        return None
    ends = [0.5, len(claims) + 0.5]
    series = [Series(ends, [0, 0], "within tolerance", "band", None, [-1, -1], [1, 1])]
    for verdict, found in rows.items():
        x, y, low, high = zip(*found, strict=True)
        series.append(Series(x, y, verdict, "points", _VERDICT_COLOURS[verdict], low, high))
    return Chart(
        id="overview",
        panels=[Panel(x_label="claim, as listed below", y_label="gap / tolerance", series=series)],
        caption="Found less predicted in each claim's worst cell, with its 99% interval. Gaps are "
        f"cut off at {_FARTHEST} tolerances. Identities and bounds are left out.",
    )


def _band(cell: CellResult) -> Sequence[float | None]:
    """A bound's open side is not shaded."""
    ends: Sequence[float | None] = cell.band or ()
    return [end if end is not None and np.isfinite(end) else cell.predicted for end in ends]


def _interval(cell: CellResult) -> Sequence[float | None]:
    """An end without a bound gets no bar."""
    ends: Sequence[float | None] = cell.interval or (None, None)
    return [end if end is not None and np.isfinite(end) else cell.measured for end in ends]


def _series(x: np.ndarray, table: np.ndarray, label: str, colour: int) -> list[Series]:
    predicted, band_low, band_high, measured, low, high = table.tolist()
    points = Series(x.tolist(), measured, label, "points", colour, low, high)
    if len(x) == 1:  # a band needs some width
        x = x[0] + np.array([-0.1, 0.1]) * (abs(x[0]) or 1)
        predicted, band_low, band_high = predicted * 2, band_low * 2, band_high * 2
    band = Series(x.tolist(), predicted, "", "band", colour, band_low, band_high)
    return [band, Series(band.x, predicted, colour=colour), points]


def _with_one_band(series: list[Series]) -> list[Series]:
    """In grey, if every curve has the same level band."""
    bands = [each for each in series if each.style == "band"]
    levels = {
        tuple(f"{value:.6g}" for value in row)
        for band in bands
        for row in zip(band.y, band.low or (), band.high or (), strict=True)
    }
    if len(levels) != 1:
        return series
    ends = [min(band.x[0] for band in bands), max(band.x[-1] for band in bands)]
    level, low, high = ([float(value)] * 2 for value in levels.pop())
    points = [each for each in series if each.style == "points"]
    return [Series(ends, level, "", "band", None, low, high), Series(ends, level), *points]


def _curves(cells: Sequence[CellResult]) -> tuple[str, Curves]:
    """Along the number with the most values, a curve for each setting of the other names."""
    values = {name: [c.parameters[name] for c in cells] for name in cells[0].parameters}
    numbers = [n for n, column in values.items() if all(isinstance(v, int | float) for v in column)]
    along = max(numbers, key=lambda name: len(set(values[name])), default="")
    keys, others = [along] if along else [], []
    for name in values:
        if _distinct(cells, [*keys, name]) > _distinct(cells, keys):
            keys.append(name)
            others.append(name)
    varying = [name for name, column in values.items() if len(set(column)) > 1]
    if len(varying) - len(keys) > _MOST_FOLLOWERS:  # scattered cells, which lie on no curve
        return "cell", {"": list(enumerate(cells, 1))}
    if not along or len(set(values[along])) == 1:
        if len(cells) <= _MOST_CURVES:
            return "cell", {_label(cell, others): [(i, cell)] for i, cell in enumerate(cells, 1)}
        return "cell", {"": list(enumerate(cells, 1))}
    curves: Curves = {}
    for cell in sorted(cells, key=lambda cell: cell.parameters[along]):
        curves.setdefault(_label(cell, others), []).append((cell.parameters[along], cell))
    if len(curves) > _MOST_CURVES:
        return "cell", {"": list(enumerate(cells, 1))}
    return along, curves


def _label(cell: CellResult, names: Sequence[str]) -> str:
    return describe({name: cell.parameters[name] for name in names})


def _distinct(cells: Sequence[CellResult], names: Sequence[str]) -> int:
    return len({_label(cell, names) for cell in cells})
