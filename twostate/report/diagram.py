"""A kinetic scheme as boxes, strokes and labels, in points, for SVG and LaTeX alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twostate.report.blocks import Diagram, Math
from twostate.report.placement import distance, placed

FONT, LINE = 10.0, 12.0  # points, as in the LaTeX document
PAGE = 450.0  # the width and height that a drawing is shrunk to, if it is larger
_LETTER = 0.56 * FONT  # a mean width
_GAP, _BARB, _SIDE = 3.0, 6.5, 1.6  # round a box; of a harpoon; between two harpoons, halved
_LONGEST_NAME = 18  # characters
_LEAST_SCALE = 0.5  # at which a label can be read
_GROWTH = 1.2  # of a drawing whose labels touch
_POSITIONS = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82])
"""Along an arrow, the best first."""


@dataclass(frozen=True)
class Box:
    centre: complex
    size: complex
    colour: int


@dataclass(frozen=True)
class Stroke:
    start: complex
    end: complex


@dataclass(frozen=True)
class Label:
    centre: complex
    content: str | Math
    angle: float = 0.0
    """In degrees, anticlockwise."""


@dataclass(frozen=True)
class Drawing:
    """A point is x + iy, from the lower left corner."""

    size: complex
    boxes: Sequence[Box]
    strokes: Sequence[Stroke]
    labels: Sequence[Label]
    caption: str


def drawn(diagram: Diagram) -> Drawing:
    """As small as keeps its labels clear. If they could then not be read, it has none."""
    texts = [[_shortened(line) for line in node.lines] for node in diagram.nodes]
    places = placed(len(texts), [(arrow.source, arrow.target) for arrow in diagram.arrows])
    room = max(max(size.real, size.imag) for size in map(_size, texts))
    longest = max((len(arrow.text) for arrow in diagram.arrows), default=0) * _LETTER
    pitch, extent = room + max(longest, 30) + 26, max(np.ptp(places.real), np.ptp(places.imag), 1)
    while extent * pitch * _LEAST_SCALE <= PAGE:
        drawing = _unlabelled(diagram, texts, places * pitch)
        if (labels := _labels(diagram, drawing)) is not None:
            return replace(drawing, labels=[*drawing.labels, *labels])
        pitch *= _GROWTH
    drawing = _unlabelled(diagram, texts, places * (room + 24))
    return replace(drawing, caption=f"{diagram.caption} There is no room here for the rates.")


def _unlabelled(diagram: Diagram, texts: Sequence[Sequence[str]], places: np.ndarray) -> Drawing:
    """Its first strokes are the arrows' shafts, in order. Two opposite jumps are harpoons."""
    jumps = dict.fromkeys((arrow.source, arrow.target) for arrow in diagram.arrows)
    sizes = np.array([_size(lines) for lines in texts])
    # With a margin for the labels.
    low, high = (_corner(places + sign * (sizes + LINE + 1j * LINE) / 2, sign) for sign in (-1, 1))
    places = places - low
    shafts, barbs = [], []
    for i, j in jumps:
        heading = (places[j] - places[i]) / abs(places[j] - places[i])
        side = 1j * _SIDE * heading * ((j, i) in jumps)
        end = places[j] + side - heading * _reach(sizes[j], heading)
        shafts.append(Stroke(places[i] + side + heading * _reach(sizes[i], heading), end))
        turns = [0.4] if side else [0.4, -0.4]
        barbs += [Stroke(end, end - _BARB * heading * np.exp(-1j * turn)) for turn in turns]
    names = [
        Label(place + 1j * LINE * ((len(lines) - 1) / 2 - row), line)
        for place, lines in zip(places, texts, strict=True)
        for row, line in enumerate(lines)
    ]
    boxes = list(map(Box, places, sizes, (node.colour for node in diagram.nodes)))
    return Drawing(high - low, boxes, shafts + barbs, names, diagram.caption)


def _labels(diagram: Diagram, drawing: Drawing) -> list[Label] | None:
    """Each lies to the left of its arrow, where it is clear of all else. None if one cannot."""
    pairs = [{arrow.source, arrow.target} for arrow in diagram.arrows]
    shafts = drawing.strokes[: len(pairs)]
    starts, ends = np.array([(s.start, s.end) for s in shafts]).reshape(-1, 2).T
    centres, sizes = np.array([(box.centre, box.size) for box in drawing.boxes]).T
    labels, taken = [], np.empty(0, complex)
    for arrow, pair, start, end in zip(diagram.arrows, pairs, starts, ends, strict=True):
        heading = (end - start) / abs(end - start)
        spots = start + _POSITIONS * (end - start) + 0.7j * LINE * heading
        spans = spots[:, None] + heading * len(arrow.text) * _LETTER * np.linspace(-0.5, 0.5, 13)
        points, others = spans.ravel(), [other != pair for other in pairs]
        gaps = [
            distance(points, starts[others], ends[others]),
            abs(points[:, None] - taken) - LINE / 2,
            abs(points[:, None] - centres) - np.maximum(sizes.real, sizes.imag) / 2,
        ]
        is_clear = np.hstack(gaps).reshape(len(spans), -1).min(axis=1) >= LINE / 2
        if not is_clear.any():
            return None
        taken = np.append(taken, spans[best := is_clear.argmax()])
        angle = (np.angle(heading, deg=True) + 89) % 180 - 89
        labels.append(Label(spots[best], Math(arrow.latex) if arrow.latex else arrow.text, angle))
    return labels


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def _size(lines: Sequence[str]) -> complex:
    height = LINE * (len(lines) + 1)
    widths = (sum(1.3 if letter.isupper() else 1 for letter in line) for line in lines)
    return complex(max(height, max(widths) * _LETTER + LINE), height)


def _reach(size: complex, heading: complex) -> float:
    """From a box's centre to just beyond its rounded edge."""
    x, y = abs(2 * heading.real / size.real), abs(2 * heading.imag / size.imag)
    return (x**3 + y**3) ** (-1 / 3) + _GAP


def _corner(points: np.ndarray, sign: int) -> complex:
    return sign * complex((sign * points.real).max(), (sign * points.imag).max())
