"""A chart's panels as SVG paths.

The page stretches each panel to the room that it has, while text and marks keep their size. Legends
lie outside the panels, so that none can cover data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import contourpy
import numpy as np

from twostate.report.axes import SPAN, Axis
from twostate.report.blocks import COLOURS
from twostate.verification.charts import Chart, Panel, RatioMap, Series

_GREY = "#666"
_SHADES = ["#a51d2b", "#d6604d", "#f4a582", "#fddbc7", "#fafafa"]
_SHADES += ["#d1e5f0", "#92c5de", "#4393c3", "#1f5fa6"]
_TICK = 40  # the height of a mark, in a panel's own units


@dataclass(frozen=True)
class Mark:
    """A path. `style` is its class in the style sheet."""

    style: str
    colour: str
    path: str = ""
    label: str = ""
    stars: tuple[tuple[float, float], ...] = ()
    """Their places. Unlike a dot, a star would be stretched with the panel if it were a path."""


@dataclass(frozen=True)
class Drawn:
    panel: Panel
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    marks: Sequence[Mark]
    legend: Sequence[Mark]


def drawn(chart: Chart) -> tuple[list[Drawn], Sequence[Mark]]:
    """The panels, and the legend if all that have one share it."""
    panels = list(map(_drawn, chart.panels))
    legends = {tuple(panel.legend) for panel in panels if panel.legend}
    is_shared = len(legends) == 1 and all(panel.legend for panel in chart.panels)
    return panels, legends.pop() if is_shared else ()


def _drawn(panel: Panel) -> Drawn:
    series, ratios = panel.series, panel.ratios
    across = [s.x for s in series] + ([ratios.x] if ratios else [])
    up = [part for s in series for part in (s.y, s.low, s.high) if part is not None]
    up = [panel.y_range] if panel.y_range else up + ([ratios.y] if ratios else [])
    x = Axis.holding(_joined(across), "x" in panel.log, 0 if ratios else 0.04)
    y = Axis.holding(_joined(up), "y" in panel.log, 0 if ratios or panel.y_range else 0.06)
    marks = list(_shaded(ratios, x, y)) if ratios else []
    marks += (mark for each in series for mark in _marks(each, x, y))
    named = (mark for mark in marks if mark.label and panel.legend)
    legend = dict.fromkeys(Mark(mark.style, mark.colour, label=mark.label) for mark in named)
    marks.sort(key=lambda mark: mark.style == "points")  # on top, since a square is opaque
    return Drawn(panel, x.ticks(), y.ticks(), [m for m in marks if m.path or m.stars], list(legend))


def _joined(parts: Sequence[Sequence[float]]) -> np.ndarray:
    return np.concatenate([np.empty(0), *(np.array(part, float) for part in parts)])


def _marks(series: Series, x_axis: Axis, y_axis: Axis) -> Iterator[Mark]:
    colour = _GREY if series.colour is None else COLOURS[series.colour % len(COLOURS)]
    x, y, style = x_axis.place(series.x), y_axis.place(series.y), series.style
    if series.low is not None and series.high is not None:
        low, high = y_axis.place(series.low), y_axis.place(series.high)
        x_known, low, high = _known(x, low, high)
        if style == "band":
            outline = _path(np.append(x_known, x_known[::-1]), np.append(low, high[::-1]))
            yield Mark(style, colour, outline, series.label)
        else:
            yield Mark("bars", colour, _bars(x_known, low, high))
    if style == "star":
        inside = (p for p in _known(x, y).T.tolist() if 0 <= min(p) <= max(p) <= SPAN)
        yield Mark(style, colour, label=series.label, stars=tuple(map(tuple, inside)))
    elif style in ("points", "open", "ticks", "dots"):
        x, y = _known(x, y)
        reach = _TICK / 2 * (style == "ticks")
        yield Mark(style, colour, dots := _bars(x, y - reach, y + reach), series.label)
        if style == "open":
            yield Mark("open hole", "#fff", dots)
    elif style == "steps":
        edges = np.concatenate([x[:1], ((x[1:] + x[:-1]) / 2).repeat(2), x[-1:]])
        yield Mark("line", colour, _path(edges, y.repeat(2)), series.label)
    elif style != "band":
        yield Mark(style, colour, _path(x, y), series.label)


def _known(*columns: np.ndarray) -> np.ndarray:
    table = np.array(columns)
    return table[:, ~np.isnan(table).any(axis=0)]


def _bars(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> str:
    """A bar of no height is a dot."""
    rows = np.rint([x, SPAN - low, low - high]).astype(int).T.tolist()
    return "".join(dict.fromkeys("M{} {}v{}".format(*row) for row in rows))


def _path(x: np.ndarray, y: np.ndarray) -> str:
    """A line that breaks where there is no value."""
    points = np.rint([x, SPAN - y]).T
    runs = []
    for run in np.split(points, np.flatnonzero(np.isnan(points).any(axis=1))):
        run = _known(*run.T).T.astype(int)
        if len(run) > 1:
            steps = np.diff(run, axis=0)
            # Within a level stretch, as in a long trace of states, only the ends matter.
            ends = np.flatnonzero(np.append(steps[1:, 1], 1) | steps[:, 1]) + 1
            steps = np.diff(run[np.append(0, ends)], axis=0).ravel().tolist()
            runs.append("M{} {}l".format(*run[0]) + " ".join(map(str, steps)).replace(" -", "-"))
    return "".join(runs)


def _shaded(ratios: RatioMap, x: Axis, y: Axis) -> Iterator[Mark]:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.clip(np.log2(np.array(ratios.values, float)), -9, 9)
    within = np.log2([1 - ratios.tolerance, 1 + ratios.tolerance]).tolist()
    levels = [-10, -2, -1, -0.5, *within, 0.5, 1, 2, 10]
    contours = contourpy.contour_generator(x.place(ratios.x), y.place(ratios.y), values)
    for shade, (low, high) in zip(_SHADES, pairwise(levels), strict=True):
        regions = zip(*contours.filled(low, high), strict=True)
        rings = (points[a:b] for points, offsets in regions for a, b in pairwise(offsets))
        label = f"{2**low:.2g} to {2**high:.2g}"
        if low == levels[0]:
            label = f"{ratios.label}: under {2**high:.2g}"
        elif high == levels[-1]:
            label = f"over {2**low:.2g}"
        yield Mark("area", shade, "".join(_path(*ring.T) for ring in rings), label)
    lines = (np.array(line) for level in within for line in contours.lines(level))
    yield Mark("bars", "#000", "".join(_path(*line.T) for line in lines))
