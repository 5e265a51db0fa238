"""One look for every plot."""

from io import BytesIO

import matplotlib
from matplotlib.figure import Figure

from twostate.report.blocks import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_STYLE: dict = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=_COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "twostate",
}


def as_svg(plot: Plot) -> bytes:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=plot.size, layout="constrained")
        plot.draw(figure)
        image = BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def verbatim(text: str) -> str:
    """A user's name as a label, kept from matplotlib's maths parser."""
    return text.replace("$", r"\$")
