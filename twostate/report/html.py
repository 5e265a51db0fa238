"""Blocks in a page: formulas as MathML and plots as inline SVG, so nothing is fetched."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import jinja2
from markupsafe import Markup

from twostate.report import mathml
from twostate.report.blocks import (
    COLOURS,
    Block,
    Contents,
    Diagram,
    Heading,
    Link,
    Math,
    Plot,
    Tabular,
    Text,
)
from twostate.sharing import legible

_FEWEST_SECTIONS = 3  # that get a list of contents
_LONG_WORD = 20  # characters. A longer one, such as a hash, may break anywhere; a number must not.
_PHONE = 44  # characters of a table


def fragment(blocks: Iterable[Block]) -> str:
    """Without the style sheet, which plots need."""
    return legible(_TEMPLATES.get_template("blocks.html").render(blocks=blocks))


def page(blocks: Iterable[Block]) -> str:
    """A whole document. Its first heading is its title."""
    blocks = [_anchored(block, place) for place, block in enumerate(blocks)]
    title = next(block for block in blocks if isinstance(block, Heading))
    if not any(isinstance(block, Contents) for block in blocks):
        sections = (i for i, x in enumerate(blocks) if isinstance(x, Heading) and x.level == 2)
        blocks.insert(next(sections, len(blocks)), Contents())
    template = _TEMPLATES.get_template("blocks.html")
    body = Markup(template.render(blocks=blocks, sections=_sections(blocks)))
    details = {"title": title.text, "body": body, "font": mathml.font_for(body)}
    return legible(_TEMPLATES.get_template("page.html").render(details))


def _anchored(block: Block, place: int) -> Block:
    if isinstance(block, Heading) and block.level in (2, 3) and not block.anchor:
        return replace(block, anchor=f"section-{place}")
    return block


def _sections(blocks: Sequence[Block]) -> list[list[Heading]]:
    """Each heading after the contents, with those under it."""
    sections: list[list[Heading]] = []
    for block in blocks[blocks.index(Contents()) :]:
        if isinstance(block, Heading) and block.level == 2:
            sections.append([block])
        elif isinstance(block, Heading) and block.level == 3 and sections:
            sections[-1].append(block)
    return sections if sum(map(len, sections)) >= _FEWEST_SECTIONS else []


def _svg(diagram: Diagram) -> Markup:
    from twostate.report.diagram import drawn

    template = _TEMPLATES.get_template("diagram.html")
    return Markup(template.render(drawing=drawn(diagram), colours=COLOURS))


def _figure(plot: Plot) -> Markup:
    from twostate.report.panels import drawn

    panels, legend = drawn(plot.chart)
    columns = min(plot.chart.columns, len(panels))
    template = _TEMPLATES.get_template("chart.html")
    return Markup(template.render(panels=panels, legend=legend, columns=columns))


def _longest_word(cell: str | Text | Link | Math) -> int:
    if isinstance(cell, Math):
        return min(len(cell.latex) // 3, _LONG_WORD)
    return max(map(len, (cell if isinstance(cell, str) else cell.text).split()), default=0)


def _is_wide(table: Tabular) -> bool:
    """Whether a phone must break each row into lines."""
    columns = zip(table.header, *table.rows, strict=True)
    least = (min(max(map(_longest_word, column)), _LONG_WORD) + 1.5 for column in columns)
    return sum(least) > _PHONE


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("twostate.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    legible=legible,
    typeset=mathml.typeset,
    is_wide=_is_wide,
    svg=_svg,
    figure=_figure,
    has_long_word=lambda cell: _longest_word(cell) > _LONG_WORD,
    kind=lambda block: type(block).__name__,
)
