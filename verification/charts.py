"""Figures as data, so that a stored result can be drawn again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Numbers = Sequence[float]


@dataclass(frozen=True)
class Series:
    """Series with the same `colour` number are drawn alike. `low` and `high` are error bars,
    or a band's edges."""

    x: Numbers
    y: Numbers
    label: str = ""
    style: Literal[
        "line", "dashed", "dotted", "points", "open", "band", "steps", "star", "ticks", "dots"
    ] = "line"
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
    legend: bool = True
    """Without one, the labels name the series only in the figure's table."""


@dataclass(frozen=True)
class Network:
    """States and the rates between them, `rates[i][j]` from i to j. A level has one colour."""

    title: str
    states: Sequence[str]
    levels: Sequence[int]
    rates: Sequence[Numbers]


@dataclass(frozen=True, kw_only=True)
class Chart:
    id: str = ""
    title: str = ""
    caption: str = ""
    panels: Sequence[Panel]
    columns: int = 2
    networks: Sequence[Network] = ()
    """Drawn above the panels."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Chart":
        def panel(series: Any, ratios: Any, **rest: Any) -> Panel:
            curves = [Series(**curve) for curve in series]
            return Panel(series=curves, ratios=ratios and RatioMap(**ratios), **rest)

        if not (panels := [panel(**entry) for entry in data["panels"]]):
            raise ValueError("a figure has no panel")
        networks = [Network(**entry) for entry in data.get("networks", ())]
        return cls(**{**data, "panels": panels, "networks": networks})
