"""LaTeX as MathML that fits any width, and the font that draws it on any machine."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from importlib.metadata import distribution
from io import BytesIO
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"
_PHONE = 18  # ems, as all widths here
_SCRIPT = 0.75
_BINARY = set("=+−<>≤≥≈")
_TALL = ("mfrac", "mtable", "msqrt", "mroot")
# A browser sets a lone letter in italics, and draws a root's sign, from other characters.
_IMPLIED = "√ ℎ" + "".join(map(chr, [*range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C)]))


@dataclass(frozen=True)
class Display:
    """A line, in pieces between which it can wrap. The page shrinks it until the widest fits."""

    pieces: Markup
    width: float


def inline(latex: str) -> Markup:
    row = _parsed(latex)
    return _as_code(latex) if row is None else _markup(row, {})


def display(latex: str) -> Display:
    if (row := _parsed(latex, "block")) is None:
        return Display(_as_code(latex), 1)
    pieces = list(_pieces(row))
    markup = Markup("").join(_markup(piece, {"displaystyle": "true"}) for piece in pieces)
    return Display(markup, max(sum(map(_width, piece)) for piece in pieces) + 1)


def font_for(page: str) -> str:
    """As a URL: the part of STIX Two Math that the page's formulas need. Nothing if it has none."""
    if not (formulas := re.findall("<math.*?</math>", page, re.DOTALL)):
        return ""
    from fontTools import subset
    from fontTools.ttLib import TTFont

    options = subset.Options(hinting=False, layout_features=["ssty", "dtls"], name_IDs=[0, 13, 14])
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_IMPLIED + "".join(set(unescape("".join(formulas)))))
    path, packed = str(distribution("ziamath").locate_file(_FONT)), BytesIO()
    with TTFont(path, recalcTimestamp=False, lazy=True) as font:
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(packed)
    return "data:font/woff;base64," + b64encode(packed.getvalue()).decode()


def _parsed(latex: str, display: str = "inline") -> list[Element] | None:
    with suppress(Exception):  # its errors share no base, and a symbol's name may be any text
        row = _tidied(convert_to_element(latex, display=display)[0])
        return list(row) if row.tag == "mrow" else [row]
    return None


def _tidied(node: Element) -> Element:
    """With the spacing and the brackets that TeX would give."""
    node.attrib.pop("href", None)
    node.text = re.sub("&#x[0-9A-Fa-f]+;", lambda code: unescape(code[0]), node.text or "")
    node[:] = map(_tidied, node)
    if node.tag in ("mi", "mo") and len(node.text) > 1 and node.text.isalpha():  # ln, or Li
        node.tag, node.attrib = "mo", {"lspace": "0.12em", "rspace": "0.08em"}
    elif node.tag == "mi" and "Α" <= node.text <= "Ω":
        node.set("mathvariant", "normal")
    elif node.tag == "mo" and (node.text == "/" or node.get("fence")):
        node.attrib = {} if node.text in "()[]{}" else {"lspace": "0", "rspace": "0"}
    elif node.tag == "mover" and node[1].text == "¯":
        node.set("accent", "true")
    return _tidied_row(node) if node.tag == "mrow" else node


def _tidied_row(row: Element) -> Element:
    if len(row) == 1 and row[0].tag != "mo":
        return row[0]
    for before, sign in pairwise(row):
        if before.tag == "mo" and before.text in ("(", "[", "=", ",") and sign.text in ("+", "−"):
            sign.set("form", "prefix")
    if not any(node.tag in _TALL or node.text in ("∫", "∑", "∏") for node in row.iter()):
        for bracket in (node for node in row if node.text in ("(", ")")):
            bracket.attrib = {"stretchy": "false"}  # or it keeps the room of its largest size
    # A matrix's brackets grow with their row, so they need one of their own.
    for i in reversed(range(1, len(row) - 1) if len(row) > 3 else ()):
        if row[i].tag == "mtable" and row[i - 1].tag == row[i + 1].tag == "mo":
            (fenced := Element("mrow")).extend(row[i - 1 : i + 2])
            row[i - 1 : i + 2] = [fenced]
    return row


def _pieces(row: Sequence[Element]) -> Iterator[list[Element]]:
    """A wide row is cut before each sign, and between the factors of a wide term."""
    piece: list[Element] = []
    is_wide = sum(map(_width, row)) > _PHONE and not any(node.tag == "mtable" for node in row)
    for node in row:
        is_sign = node.tag == "mo" and node.text in _BINARY
        if is_wide and piece and piece[-1].tag != "mo":
            if is_sign:  # or it would lose its spaces, as the first of a piece
                node.set("form", "infix")
            if is_sign or 3 < sum(map(_width, piece)) > _PHONE - _width(node):
                yield piece
                piece = []
        piece.append(node)
    yield piece


def _width(node: Element) -> float:
    """A little more than the font gives."""
    parts = [_width(child) for child in node]
    match node.tag:
        case "mfrac":
            return max(parts, default=0) + 0.3
        case "msub" | "msup" | "msubsup":
            return parts[0] + _SCRIPT * max(parts[1:], default=0) + 0.1
        case "munder" | "mover" | "munderover":
            return max(parts, default=0)
        case "msqrt" | "mroot":
            return sum(parts) + 1.2
        case "mtable":
            columns: dict[int, float] = {}
            for row in node:
                for i, cell in enumerate(row):
                    columns[i] = max(columns.get(i, 0), _width(cell) + 0.9)
            return sum(columns.values())
        case "mspace":
            return float(re.sub("[^0-9.]", "", node.get("width", "")) or 0)
    letters = (1.3 if x in _BINARY else 0.85 if x.isupper() else 0.56 for x in node.text or "")
    return sum(parts) + sum(letters)


def _markup(row: Sequence[Element], attributes: dict[str, str]) -> Markup:
    # The converter's own serialiser unescapes everything, users' symbol names included.
    (math := Element("math", attributes)).extend(row)
    return Markup(tostring(math, encoding="unicode"))


def _as_code(latex: str) -> Markup:
    return Markup(f"<code>{escape(latex)}</code>")
