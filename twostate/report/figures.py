"""One look for every plot."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import loky
import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator

from twostate.report.blocks import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_STYLE: dict = {
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "twostate",
    "text.parse_math": False,  # labels hold users' names, and the parser is slow
}
_PLOTS_PER_PROCESS = 20  # fewer are drawn sooner than a process starts


def as_svgs(plots: Sequence[Plot]) -> list[bytes]:
    processes = min(len(plots) // _PLOTS_PER_PROCESS, loky.cpu_count())
    if processes < 2:
        return [as_svg(plot) for plot in plots]
    with loky.ProcessPoolExecutor(processes) as pool:
        return list(pool.map(as_svg, plots))


def as_svg(plot: Plot) -> bytes:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=plot.size, layout="constrained")
        plot.draw(figure)
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_scale() == "log":
                    _label_decades(axis)
        image = BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def _label_decades(axis: Any) -> None:
    low, high = sorted(axis.get_view_interval())
    if high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 4 * low else "all"))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: _tick(value))


def _tick(value: float) -> str:
    power = math.log10(value)
    if abs(power) < 3.5 or abs(power - round(power)) > 1e-9:
        return f"{value:g}"
    return "10" + str(round(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
