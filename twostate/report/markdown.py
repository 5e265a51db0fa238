"""Blocks as GitHub's Markdown: headings, text, formulas, tables and diagrams."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from twostate.report.blocks import Block, Diagram, Folded, Heading, Link, Math, Tabular, Text
from twostate.sharing import legible

_ESCAPE = re.compile(r"\\[#$%&_]")


def page(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, anchor):
            target = f'<a id="{quote(legible(anchor))}"></a>' if anchor else ""
            return f"{'#' * level} {target}{_inline(text)}"
        case Text(text, tone):
            return ("> " if tone in ("warning", "bad") else "") + _inline(text)
        case Math(latex, caption, continued):
            if continued:
                # GitHub keeps a row break only at the end of a line.
                rows = " \\\\\n".join(f"& {line}" for line in [latex, *continued])
                latex = f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
            latex = _portable(latex)
            # Between dollars, Markdown would take an escape for its own.
            fenced = f"```math\n{latex}\n```" if _ESCAPE.search(latex) else f"$$\n{latex}\n$$"
            return f"{_inline(caption)}\n\n{fenced}".lstrip()
        case Diagram(nodes, arrows, caption):
            boxes = (f'n{i}("{_mermaid(*node.lines)}")' for i, node in enumerate(nodes))
            jumps = (f'n{a.source} -->|"{_mermaid(a.text)}"| n{a.target}' for a in arrows)
            rows = "\n".join([*boxes, *jumps])
            return f"```mermaid\nflowchart LR\n{rows}\n```\n\n{_inline(caption)}"
        case Folded(label, blocks):
            return "\n\n".join([f"*{_inline(label)}*", *map(_block, blocks)])
        case Tabular(header, body):
            head, *rest = ("| " + " | ".join(map(_inline, row)) + " |" for row in [header, *body])
            return "\n".join([head, "|---" * len(header) + "|", *rest])
    raise TypeError(f"Markdown cannot show a {type(block).__name__}")


def _inline(cell: str | Text | Link | Math) -> str:
    if isinstance(cell, Math):
        return f"$`{_portable(cell.latex)}`$"
    if isinstance(cell, Link):
        return f"[{_inline(cell.text)}](#{quote(legible(cell.anchor))})"
    text = legible(" ".join((cell if isinstance(cell, str) else cell.text).split()))
    text = re.sub(r"[\\`*_\[\]<>|$&#~]|^[-+]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or it would start a list


def _mermaid(*lines: str) -> str:
    return " · ".join(
        re.sub(r"[^\w ]|\b_|_\b", lambda sign: f"#{ord(sign[0])};", legible(line)) for line in lines
    )


def _portable(latex: str) -> str:
    """Without what Markdown takes for its own (an escape, a list, a tag) or GitHub refuses."""
    latex = re.sub(r"\\\\(?!\n)", r"\\cr ", latex)
    latex = latex.replace(r"\,", r"\thinspace ").replace(r"\operatorname", r"\mathrm")
    latex = re.sub(r"<(?=[^\s}])|\](?=\()", r"\g<0> ", latex)  # or a tag or a link would start
    return re.sub(r"^- ", "-", latex)
