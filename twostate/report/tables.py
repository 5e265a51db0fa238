"""The numbers behind a page's figures, from the charts that it draws."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, product
from typing import Any

from twostate.report.blocks import Block, Entry, Folded, Heading, Plot
from twostate.results import Columns
from twostate.verification.charts import Chart, Panel


def figure_tables(page: Iterable[Block]) -> dict[str, Columns]:
    """Each is named after its chart's id, or else the heading above it."""
    tables: dict[str, Columns] = {}
    for heading, chart in _charts(page, ""):
        words = re.findall(r"[a-z0-9]+", (chart.id or heading).lower())
        name = "_".join(["figure", *(word for word in words if word != "the")])[:80]
        names = (name if n == 1 else f"{name}_{n}" for n in count(1))
        tables[next(x for x in names if x not in tables)] = _columns(chart)
    return tables


def _charts(blocks: Iterable[Block], heading: str) -> Iterator[tuple[str, Chart]]:
    for block in blocks:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Folded):
            yield from _charts(block.blocks, block.label)
        elif isinstance(block, Entry):
            yield from _charts(block.blocks, block.anchor)
        elif isinstance(block, Plot):
            yield heading, block.chart


def _columns(chart: Chart) -> Columns:
    """One row for each point."""
    rows = [
        {"panel": n, "title": panel.title, "x_label": panel.x_label, "y_label": panel.y_label} | row
        for n, panel in enumerate(chart.panels, 1)
        for row in _points(panel)
    ]
    ratio = ["ratio"] * any(panel.ratios for panel in chart.panels)
    names = ["panel", "title", "series", "style", "x", "y", "low", "high", *ratio]
    return {name: [row.get(name) for row in rows] for name in [*names, "x_label", "y_label"]}


def _points(panel: Panel) -> Iterator[dict[str, Any]]:
    for n, series in enumerate(panel.series, 1):
        look = {"series": series.label or f"series {n}", "style": series.style}
        parts = {"x": series.x, "y": series.y, "low": series.low, "high": series.high}
        if series.style == "band":  # it is drawn from its edges alone
            del parts["y"]
        given = {name: values for name, values in parts.items() if values is not None}
        for point in zip(*given.values(), strict=True):
            yield look | dict(zip(given, point, strict=True))
    if (ratios := panel.ratios) is not None:
        for (i, y), (j, x) in product(enumerate(ratios.y), enumerate(ratios.x)):
            look = {"series": ratios.label, "style": "map"}
            yield look | {"x": x, "y": y, "ratio": ratios.values[i][j]}
