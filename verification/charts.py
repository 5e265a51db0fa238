"""Figures as data, so that a stored result can be drawn again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Numbers = Sequence[float]


@dataclass(frozen=True)
class Series:
    """Series with the same `colour` number are drawn alike. `low` and `high` are error bars,
    or a band's edges."""

    x: Numbers
    y: Numbers
    label: str = ""
    style: Literal["line", "dashed", "dotted", "points", "open", "band", "steps", "star"] = "line"
    colour: int | None = None
    low: Numbers | None = None
    high: Numbers | None = None


@dataclass(frozen=True)
class RatioMap:
    """A ratio over a plane, `values[y][x]`, outlined where it is within `tolerance` of 1."""

    x: Numbers
    y: Numbers
    values: Sequence[Numbers]
    label: str
    tolerance: float


@dataclass(frozen=True, kw_only=True)
class Panel:
    title: str = ""
    x_label: str
    y_label: str
    series: Sequence[Series] = ()
    ratios: RatioMap | None = None
    log: str = ""
    """The logarithmic axes: "x", "y" or "xy"."""
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Chart:
    id: str = ""
    title: str = ""
    caption: str = ""
    panels: Sequence[Panel]
    columns: int = 2
