"""Blocks in a page: formulas as MathML and plots as inline SVG, so nothing is fetched."""

from base64 import b64encode
from collections.abc import Iterable
from xml.etree import ElementTree

import jinja2
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from twostate.report.blocks import Block, Heading, Plot


def fragment(blocks: Iterable[Block]) -> str:
    return _TEMPLATES.get_template("blocks.html").render(blocks=blocks)


def page(blocks: Iterable[Block]) -> str:
    """A whole document. Its first heading is its title."""
    blocks = list(blocks)
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return _TEMPLATES.get_template("page.html").render(blocks=blocks, title=title)


def _mathml(latex: str, display: str = "block") -> Markup:
    # The converter's own serialiser unescapes everything, users' symbol names included.
    tree = convert_to_element(latex, display=display)
    for node in tree.iter():
        node.attrib.pop("href", None)
    text = ElementTree.tostring(tree, encoding="unicode")
    return Markup(text.replace("&amp;#x", "&#x"))


def _image(plot: Plot) -> str:
    from twostate.report.figures import as_svg

    return "data:image/svg+xml;base64," + b64encode(as_svg(plot)).decode()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("twostate.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(mathml=_mathml, image=_image, kind=lambda block: type(block).__name__)
