"""The pieces that a result is shown in. Their text is always text, never markup."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from twostate.results import Flag

if TYPE_CHECKING:
    from twostate.verification.charts import Chart

Tone = Literal["plain", "good", "bad", "warning", "quiet"]
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
"""Okabe and Ito's, which colour-blind readers can tell apart."""


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Link:
    """Text that leads, in a page, to the heading with this anchor."""

    text: str
    anchor: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Math:
    """A formula, displayed or in a table's cell, and the lines that continue it. Pages only."""

    latex: str
    caption: str = ""
    continued: Sequence[str] = ()


@dataclass(frozen=True)
class Tabular:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Text | Link | Math]]

    def __post_init__(self) -> None:
        if any(len(row) != len(self.header) for row in self.rows):
            raise ValueError(f"a row would not stand under its headings, {self.header}")


@dataclass(frozen=True)
class Line:
    """A paragraph of several parts, with spaces between them. Pages only."""

    parts: Sequence[str | Text | Link | Math]


@dataclass(frozen=True)
class Plot:
    """Pages only."""

    chart: "Chart"
    caption: str = ""


@dataclass(frozen=True)
class Node:
    lines: Sequence[str]
    colour: int = 0


@dataclass(frozen=True)
class Arrow:
    """From one node to another, by their places. `latex`, if given, is `text` as mathematics."""

    source: int
    target: int
    text: str
    latex: str = ""


@dataclass(frozen=True)
class Diagram:
    """States and jumps. The renderer places them. Pages only."""

    nodes: Sequence[Node]
    arrows: Sequence[Arrow]
    caption: str = ""


@dataclass(frozen=True)
class Folded:
    """Detail that a page shows on a click. Pages only."""

    label: str
    blocks: Sequence["Block"]
    is_open: bool = False


@dataclass(frozen=True)
class Cards:
    """Short accounts, side by side where there is room. HTML only."""

    cards: Sequence[Sequence["Block"]]


@dataclass(frozen=True)
class Entry:
    """One line of a long list, which unfolds. HTML only."""

    title: str
    anchor: str
    badge: Text
    aside: str
    blocks: Sequence["Block"]
    is_open: bool = False


@dataclass(frozen=True)
class Filter:
    """Narrows the entries that follow it by text, and by these counts of badges. HTML only."""

    badges: Mapping[str, int]


@dataclass(frozen=True)
class Contents:
    """Where a page lists the sections that follow. By default, before the first of them."""


Block = (
    Text
    | Heading
    | Code
    | Math
    | Line
    | Tabular
    | Plot
    | Diagram
    | Folded
    | Cards
    | Entry
    | Filter
    | Contents
)


def filled(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Tabular:
    """Without its empty columns."""
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    return Tabular([header[i] for i in kept], [[row[i] for i in kept] for row in rows])


def flagged(flags: Iterable[Flag]) -> list[Text]:
    return [Text(f"{flag.name}: {flag.message}", "warning") for flag in flags]


def number(value: float | None, digits: int = 4) -> str:
    """A number for reading; a dash where there is none."""
    if value is None or math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def raised(power: int) -> str:
    return str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def span(interval: Sequence[float | None] | None, digits: int = 4) -> str:
    if interval is None or all(end is None for end in interval):
        return "–"
    return " to ".join(number(end, digits) for end in interval)


def ranked(p_value: float, surrogates: int) -> str:
    """A p-value that is a rank among surrogates."""
    least = " (the least that it can be)" if p_value * (surrogates + 1) < 1.5 else ""
    return f"p = {p_value:.2g}{least}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
