"""A plot that matplotlib draws, for what a `Chart` cannot describe."""

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from twostate.report.blocks import COLOURS

_STYLE: dict = {
    "axes.prop_cycle": cycler(color=COLOURS),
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


def as_svg(draw: Callable[[Any], None], size: tuple[float, float]) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        draw(figure := Figure(figsize=size, layout="constrained"))
        image = BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()
