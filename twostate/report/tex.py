"""Blocks as a document for plain pdflatex: headings, text, formulas, tables and diagrams."""

import cmath
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from twostate.report.blocks import Block, Diagram, Folded, Heading, Link, Math, Tabular, Text
from twostate.report.diagram import FONT, PAGE, drawn
from twostate.theory.lettering import signs

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,array,booktabs,longtable,graphicx,xcolor}
\usepackage[margin=25mm]{geometry}
\usepackage[colorlinks,linkcolor=blue!50!black]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\emergencystretch}{3em}
\raggedbottom
% A displayed formula, shrunk if it is wider than the text.
\newcommand{\formula}[1]{\par\nopagebreak\sbox0{$\displaystyle #1$}\vspace{2pt}%
  \centerline{\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\box0}\else\box0\fi}\vspace{3pt}}
\begin{document}"""
_HEADINGS = {
    1: r"\section*{\Huge %s}",
    2: r"\section*{%s}",
    3: r"\subsection*{%s}",
    4: r"\subsubsection*{%s}",
}
_TONES = {"quiet": "black!60", "good": "green!40!black", "bad": "red", "warning": "red!60!black"}

ROWS_UNBROKEN = 8  # of a formula: a page can break only between displays
SHORT_CELL = 28  # characters; a column of longer cells wraps
LINE = 95  # characters across the page
ROOMY = 1.4  # the width of capitals and arrows, which a narrow table has room for
LONG_NAME = 18  # characters; a longer name can break at an underscore

_IN_MATH = dict(
    zip(
        "≪≫≤≥≈≠∼≃≲≳∝→∞−×·±⟨⟩√∂∑∫∈′≡←↔⇌†‡ϵϑϕς",
        r"""\ll \gg \le \ge \approx \ne \sim \simeq \lesssim \gtrsim \propto \to \infty - \times
        \cdot \pm \langle \rangle \surd \partial \sum \int \in ' \equiv \leftarrow
        \leftrightarrow \rightleftharpoons \dagger \ddagger \epsilon \vartheta \phi
        \varsigma""".split(),  # noqa: SIM905
        strict=True,
    )
)
_GREEK = {
    letter: "\\" + (str.title if letter.isupper() else str.lower)(name.replace("LAMDA", "LAMBDA"))
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for name in unicodedata.name(letter).split()[-1:]
}
_CHARACTERS = {
    **{letter: f"${command}$" for letter, command in (_IN_MATH | _GREEK).items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{letter: rf"\{letter}" for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    **{letter: f"{{{letter}}}" for letter in "[]<>*"},  # after \\ they would be its options
}


def page(blocks: Iterable[Block]) -> str:
    return "\n\n".join([_PREAMBLE, *map(_block, blocks), "\\end{document}\n"])


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, anchor):
            target = rf"\phantomsection\label{{{_label(anchor)}}}" if anchor else ""
            return _HEADINGS[level] % _inline(text) + target
        case Text():
            return _inline(block)
        case Math(latex, caption, continued):
            rows = [_math(row) for row in (latex, *continued)]
            displays = (rows[i : i + ROWS_UNBROKEN] for i in range(0, len(rows), ROWS_UNBROKEN))
            return "\n".join([_inline(caption), *map(_display, displays)]).lstrip()
        case Folded(label, blocks):
            return "\n\n".join([rf"\emph{{{_inline(label)}}}\nopagebreak", *map(_block, blocks)])
        case Tabular():
            return _table(block)
        case Diagram():
            return _picture(block)
    raise TypeError(f"LaTeX cannot show a {type(block).__name__}")


def _display(rows: Sequence[str]) -> str:
    if len(rows) == 1:
        return rf"\formula{{{rows[0]}}}"
    body = " \\\\\n".join(f"& {row}" for row in rows)
    return f"\\formula{{\\begin{{aligned}}\n{body}\n\\end{{aligned}}}}"


def _math(latex: str) -> str:
    """pdflatex takes only ASCII in mathematics."""
    return re.sub(r"[^\0-~]", lambda letter: rf"{{\text{{{_character(letter[0])}}}}}", latex)


def _picture(diagram: Diagram) -> str:
    """In LaTeX's own `picture`, since TikZ is not always installed. A stroke is a turned rule."""
    drawing = drawn(diagram)
    scale = min(1, PAGE / max(drawing.size.real, drawing.size.imag))

    def pair(point: complex) -> str:
        return f"({scale * point.real:.1f},{scale * point.imag:.1f})"

    def put(centre: complex, angle: float, content: str) -> str:
        centred = rf"\makebox(0,0){{{content}}}"
        return rf"\put{pair(centre)}{{\rotatebox{{{angle:.1f}}}{{{centred}}}}}"

    parts = [rf"\put{pair(box.centre)}{{\oval{pair(box.size)}}}" for box in drawing.boxes]
    for stroke in drawing.strokes:
        length, angle = cmath.polar(stroke.end - stroke.start)
        rule = rf"\rule{{{scale * length:.1f}pt}}{{0.5pt}}"
        parts.append(put((stroke.start + stroke.end) / 2, math.degrees(angle), rule))
    parts += [put(x.centre, x.angle, rf"\strut {_inline(x.content)}") for x in drawing.labels]
    font = rf"\fontsize{{{scale * FONT:.1f}}}{{{scale * FONT:.1f}}}\selectfont"
    start = rf"\begin{{center}}\setlength{{\unitlength}}{{1pt}}{{{font}\begin{{picture}}"
    end = rf"\end{{picture}}}}\\*[4pt]{_inline(Text(drawing.caption, 'quiet'))}\end{{center}}"
    return "\n".join([start + pair(drawing.size), *parts, end])


def _table(table: Tabular) -> str:
    rows = [table.header, *table.rows]
    lengths = [max(map(_length, column)) + 2 for column in zip(*rows, strict=True)]
    wrapping = [length**0.5 for length in lengths if length > SHORT_CELL]
    spare = LINE - sum(length for length in lengths if length <= SHORT_CELL)
    stretch = 1 if wrapping else min(ROOMY, LINE / sum(lengths))
    widths = (stretch * n if n <= SHORT_CELL else spare * n**0.5 / sum(wrapping) for n in lengths)
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{(width - 1.5) / LINE:.3f}\linewidth}}"
        for width in widths
    )
    head, *body = (" & ".join(map(_inline, row)) + r" \\" for row in rows)
    body = [row + r"\addlinespace" * (r"\frac" in row) for row in body]
    start = rf"{{\small\setlength{{\tabcolsep}}{{3pt}}\begin{{longtable}}{{@{{}}{columns}@{{}}}}"
    end = r"\bottomrule\end{longtable}}"
    return "\n".join([start, r"\toprule", head, r"\midrule\endhead", *body, end])


def _length(cell: str | Text | Link | Math) -> int:
    if isinstance(cell, Math):
        return signs(cell.latex)
    return len(cell if isinstance(cell, str) else cell.text)


def _inline(cell: str | Text | Link | Math) -> str:
    match cell:
        case Math(latex):
            return f"${_math(latex)}$"
        case Link(text, anchor):
            return rf"\hyperref[{_label(anchor)}]{{{_inline(text)}}}"
        case Text(text, tone):
            plain = _inline(text)
            return rf"\textcolor{{{_TONES[tone]}}}{{{plain}}}" if tone in _TONES else plain
    text = " ".join(map(_word, cell.split()))
    return re.sub(r"\b(Eqs?|Figs?)\. ", r"\1.~", text)


def _word(word: str) -> str:
    text = "".join(map(_character, word))
    return text.replace(r"\_", r"\_\allowbreak{}") if len(word) > LONG_NAME else text


def _character(letter: str) -> str:
    if letter in _CHARACTERS:
        return _CHARACTERS[letter]
    kind, _, _ = unicodedata.decomposition(letter).partition(" ")
    if script := {"<super>": "superscript", "<sub>": "subscript"}.get(kind):
        return rf"\text{script}{{{_inline(unicodedata.normalize('NFKC', letter))}}}"
    if letter.isprintable() and (
        ord(letter) < 256 or letter in "–—‘’“”…ąćčďęěğıłŁńňőœřśşšŠťůűźżžŽČ"
    ):
        return letter
    return f"(U+{ord(letter):04X})"  # pdflatex would stop at it


def _label(anchor: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", lambda sign: f":{ord(sign[0]):x}:", anchor)
