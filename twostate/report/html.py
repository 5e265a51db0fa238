"""Blocks in a page: formulas as MathML and plots as inline SVG, so nothing is fetched."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import jinja2
from markupsafe import Markup

from twostate.report import mathml
from twostate.report.blocks import COLOURS, Block, Contents, Diagram, Heading, Plot
from twostate.sharing import legible

_FEWEST_SECTIONS = 3  # that get a list of contents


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
    if callable(plot.draw):
        from twostate.report.figures import as_svg

        image = b64encode(as_svg(plot.draw, plot.size)).decode()
        tag = Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">')
        return tag.format(plot.caption, image)
    from twostate.report.panels import drawn

    panels, legend = drawn(plot.draw)
    columns = min(plot.draw.columns, len(panels))
    template = _TEMPLATES.get_template("chart.html")
    return Markup(template.render(panels=panels, legend=legend, columns=columns))


def _has_long_word(cell: Any) -> bool:
    """Such as a hash, which may break anywhere, as a number must not."""
    text = cell if isinstance(cell, str) else getattr(cell, "text", "")
    return len(text) > 20 and any(len(word) > 20 for word in text.split())


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("twostate.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    legible=legible,
    mathml=mathml.inline,
    display=mathml.display,
    svg=_svg,
    figure=_figure,
    has_long_word=_has_long_word,
    kind=lambda block: type(block).__name__,
)
