"""Draws a chart from its data."""

from functools import partial
from typing import Any

import numpy as np

from twostate.report.blocks import Plot
from twostate.verification.charts import Chart, Panel, RatioMap, Series

_LINES = {"line": "-", "dashed": "--", "dotted": ":", "steps": "-"}
_MARKS: dict[str, dict[str, Any]] = {
    "points": {"marker": "o", "markersize": 3.5},
    "open": {"marker": "s", "markersize": 4.5, "markerfacecolor": "none"},
    "ticks": {"marker": "|", "markersize": 7, "markeredgewidth": 0.6},
    "star": {"marker": "*", "markersize": 13, "zorder": 5},
}
_LONGEST_LEGEND = 10


def plot(chart: Chart) -> Plot:
    columns = min(chart.columns, len(chart.panels))
    rows = -(-len(chart.panels) // columns)
    size = (9.0 if columns > 1 else 7.0, 3.1 * rows)
    is_row = rows == 1 and columns <= 2 and not any(p.title or p.ratios for p in chart.panels)
    return Plot(partial(_draw, chart, rows, columns), chart.caption, size, columns * is_row, chart)


def _draw(chart: Chart, rows: int, columns: int, figure: Any) -> None:
    places = range(1, len(chart.panels) + 1)
    every_axes = figure.axes or [figure.add_subplot(rows, columns, place) for place in places]
    for axes, panel in zip(every_axes, chart.panels, strict=True):
        if panel.ratios is not None:
            fill, label = _ratios(axes, panel.ratios), panel.ratios.label
        _panel(axes, panel)
    if any(panel.ratios for panel in chart.panels):
        bar = figure.colorbar(fill, ax=figure.axes, label=label, shrink=1 / rows**0.5)
        bar.set_ticks(fill.levels, labels=[f"{2**level:.2g}" for level in fill.levels])


def _panel(axes: Any, panel: Panel) -> None:
    for axis, set_scale in (("x", axes.set_xscale), ("y", axes.set_yscale)):
        if axis in panel.log:
            set_scale("log")
    for series in panel.series:
        _series(axes, series)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.x_label == "cell":  # they are counted
        axes.locator_params("x", integer=True, min_n_ticks=1)
    if panel.y_range is not None:
        axes.set_ylim(panel.y_range)
    if panel.legend and 0 < sum(bool(series.label) for series in panel.series) <= _LONGEST_LEGEND:
        axes.legend()


def _series(axes: Any, series: Series) -> None:
    x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
    look = {"color": "0.35" if series.colour is None else f"C{series.colour}"}
    label = series.label or None
    if series.low is not None and series.high is not None:
        low, high = np.array(series.low, dtype=float), np.array(series.high, dtype=float)
        if series.style == "band":
            axes.fill_between(x, low, high, alpha=0.16, linewidth=0, label=label, **look)
        else:
            axes.vlines(x, low, high, linewidth=1, **look)
    if series.style in _MARKS:
        axes.plot(x, y, linestyle="none", label=label, **_MARKS[series.style], **look)
    elif series.style in _LINES:
        steps = "steps-mid" if series.style == "steps" else "default"
        axes.plot(x, y, _LINES[series.style], drawstyle=steps, linewidth=1.1, label=label, **look)


def _ratios(axes: Any, ratios: RatioMap) -> Any:
    values = np.log2(np.array(ratios.values, dtype=float))
    within = np.log2([1 - ratios.tolerance, 1 + ratios.tolerance])
    levels = [-2, -1, -0.5, *within, 0.5, 1, 2]
    fill = axes.contourf(ratios.x, ratios.y, values, levels, cmap="RdBu", extend="both")
    axes.contour(ratios.x, ratios.y, values, within, colors="k", linewidths=1, linestyles="-")
    return fill
