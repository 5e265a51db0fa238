"""A chart as a block."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

from twostate.report.blocks import Arrow, Diagram, Node, Plot, number
from twostate.verification.charts import Chart, Network

_LOG_SPAN = 20  # over which a linear axis crowds the small values together


def spans_decades(values: Sequence[Any]) -> bool:
    return bool(min(values) > 0 and max(values) >= _LOG_SPAN * min(values))


def plot(chart: Chart) -> Plot:
    return Plot(chart, chart.caption)


def diagram(network: Network) -> Diagram:
    nodes = [
        Node([state], level) for state, level in zip(network.states, network.levels, strict=True)
    ]
    arrows = [
        Arrow(i, j, number(rate, 2))
        for i, j in permutations(range(len(nodes)), 2)
        if (rate := network.rates[i][j])
    ]
    return Diagram(nodes, arrows, network.title)
