"""LaTeX as MathML that fits any width, and the font that draws it on any machine."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from importlib.metadata import distribution
from io import BytesIO
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"
_PHONE = 18  # ems, as all widths here
_SCRIPT = 0.75  # the width of a subscript's sign, against a full one
_BINARY = set("=+−<>≤≥≈")
_ACCENTS: dict[str | None, str] = {"¯": "¯", "^": "ˆ", "~": "˜", "˙": "˙", "¨": "¨"}
_TALL = ("mfrac", "mtable", "msqrt", "mroot")
# A browser sets a lone letter in italics, and draws a root's sign, from other characters.
_IMPLIED = "√ ℎ" + "".join(map(chr, [*range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C)]))


@dataclass(frozen=True)
class Typeset:
    """A line, in pieces between which it can wrap. The page shrinks it until the widest fits."""

    pieces: Markup
    width: float


def typeset(latex: str, *, is_displayed: bool = True) -> Typeset:
    try:
        row = _tidied(convert_to_element(latex, display="block" if is_displayed else "inline")[0])
    except Exception:  # its errors share no base, and a symbol's name may be any text
        return Typeset(Markup("<code>{}</code>").format(latex), 1)
    pieces = _pieces(row, {"displaystyle": "true"} if is_displayed else {})
    # The converter's own serialiser unescapes everything, users' symbol names included.
    markup = "".join(tostring(piece, encoding="unicode") for piece in pieces)
    return Typeset(Markup(markup), max(map(_width, pieces)) + 1)


def font_for(page: str) -> str:
    """As a URL: the part of STIX Two Math that the page's formulas need. Nothing if it has none."""
    if "<math" not in page:
        return ""
    from fontTools import subset
    from fontTools.ttLib import TTFont

    options = subset.Options(hinting=False, layout_features=["ssty", "dtls"], name_IDs=[0, 13, 14])
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_IMPLIED + "".join(set(page)))
    path, packed = str(distribution("ziamath").locate_file(_FONT)), BytesIO()
    with TTFont(path, recalcTimestamp=False, lazy=True) as font:
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(packed)
    return "data:font/woff;base64," + b64encode(packed.getvalue()).decode()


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
    elif node.tag == "mover" and node[1].text in _ACCENTS:
        node[1].text = _ACCENTS[node[1].text]
        node.set("accent", "true")
    return _tidied_row(node) if node.tag == "mrow" else node


def _tidied_row(row: Element) -> Element:
    if len(row) == 1 and row[0].tag != "mo":
        return row[0]
    for before, sign in pairwise(row):
        if before.tag == "mo" and before.text in ("(", "[", "=", ",") and sign.text in ("+", "−"):
            sign.set("form", "prefix")
    if not _is_tall(row):
        for bracket in (node for node in row if node.text in ("(", ")")):
            bracket.attrib = {"stretchy": "false"}  # or it keeps the room of its largest size
    # A matrix's brackets grow with their row, so they need one of their own.
    for i in reversed(range(1, len(row) - 1) if len(row) > 3 else ()):
        if row[i].tag == "mtable" and row[i - 1].tag == row[i + 1].tag == "mo":
            (fenced := Element("mrow")).extend(row[i - 1 : i + 2])
            row[i - 1 : i + 2] = [fenced]
    return row


def _pieces(row: Element, style: dict[str, str]) -> list[Element]:
    """A wide row is cut before each sign, and between the factors of a wide term."""
    first, *rest = _spread(row, is_whole=True) if _width(row) > _PHONE else [row]
    pieces = [Element("math", style)]
    pieces[-1].append(first)
    for before, node in pairwise([first, *rest]):
        is_sign = node.tag == "mo" and node.text in _BINARY and node.get("form") != "prefix"
        is_full = 1.5 < _width(pieces[-1]) > _PHONE - _width(node) and node.tag != "mo"
        if (is_sign or is_full) and (before.tag != "mo" or before.text == ")"):
            pieces.append(Element("math", style))
            if is_sign:  # or it would lose its spaces, as the first of a piece
                node.set("form", "infix")
        pieces[-1].append(node)
    return pieces


def _spread(node: Element, is_whole: bool = False) -> Iterator[Element]:
    """The parts between which a line can break. Each side of a wide fraction wraps by itself."""
    has_tall_brackets = _is_tall(node) and node.tag != "mfrac"  # which look best unbroken
    if _width(node) <= _PHONE * (1.5 if has_tall_brackets else 1) and not is_whole:
        yield node
    elif node.tag == "mrow" and node.find("mtable") is None:
        for child in node:
            if child.text in ("(", ")") and _is_tall(node):  # it no longer spans its contents
                child.set("minsize", "2.2em")
            yield from _spread(child)
    elif node.tag == "msup" and len(node[0]) and node[0][-1].text == ")":
        *inside, node[0] = _spread(node[0], is_whole=True)
        yield from (*inside, node)
    else:
        for i, side in enumerate(node if node.tag == "mfrac" else ()):
            if _width(side) > _PHONE:
                node[i] = Element("mtext")
                SubElement(node[i], "span").extend(_pieces(side, {}))
        yield node


def _is_tall(node: Element) -> bool:
    return any(part.tag in _TALL or part.text in ("∫", "∑", "∏") for part in node.iter())


def _width(node: Element) -> float:
    """A little more than the font gives."""
    parts = [_width(child) for child in node]
    match node.tag:
        case "span":
            return max(*parts, _PHONE)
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
