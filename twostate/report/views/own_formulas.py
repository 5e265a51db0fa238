"""A section of the formula report for a user's own formulas, scheme or likelihood."""

from collections.abc import Iterator, Sequence

from twostate.files.formulas import Section
from twostate.report.blocks import Block, Folded, Heading, Link, Math, Tabular, Text
from twostate.report.views import scheme
from twostate.report.views.derivations import FEW, Derivations, is_chain, symbols
from twostate.theory.formula import Formula
from twostate.theory.layout import LineBreaker
from twostate.theory.notation import Variable
from twostate.theory.schemes import Scheme
from twostate.theory.typeset import latex

_WIDEST_LIMIT = 60  # as `LineBreaker` measures
_IN_WORDS = {"(0, ∞)": "positive", "[0, ∞)": "0 or more", "(−∞, ∞)": "any real"}

Numbered = Sequence[tuple[str, Formula]]


def blocks(section: Section, place: int) -> Iterator[Block]:
    kind = "Formulas" if section.subject is None else type(section.subject).__name__
    numbered = [(f"{place}.{j}", formula) for j, formula in enumerate(section.formulas, 1)]
    written = Derivations(shares_parts=section.subject is not None)
    yield Heading(f"{place} {kind}" + f": {section.name}" * bool(section.name))
    if isinstance(section.subject, Scheme):
        yield from scheme.blocks(section.subject)
    yield from symbols(section.formulas, _interval)
    yield from written.assumptions(section.formulas)
    if not (is_few := len(numbered) <= FEW):
        rows = [(n, Link(f.title, f.id)) for n, f in numbered]
        yield Folded("Every formula", [Tabular(["No.", "Formula"], rows)])
    if section.subject is not None:
        yield from _derived(numbered, written)
        return
    for number, formula in numbered:
        yield from written.result(formula, number, formula.source)
        yield from written.working(formula, number, is_open=is_few)


def _derived(numbered: Numbered, written: Derivations) -> Iterator[Block]:
    """The results come first, since the working is long."""
    results = [block for number, formula in numbered for block in written.result(formula, number)]
    yield Heading("Results", 3)
    if written.parts:
        yield Text("A wide part gets a name, and is written out where it is first used.")
    if any(is_chain(formula) for _, formula in numbered):
        yield Text("A long result is given in names that the steps of its derivation define.")
    yield from results
    yield Heading("Derivations", 3)
    if any(formula.limits for _, formula in numbered):
        yield Text("Limits that fit a line are shown. In Python, Formula.limits has them all.")
    for number, formula in numbered:
        if working := [*written.steps(formula, number), *_limits(formula)]:
            yield Folded(f"For {number}: {formula.title}", working, len(numbered) <= FEW)


def _limits(formula: Formula) -> Iterator[Block]:
    rows: list[list[str | Math]] = [
        [limit.regime, Math(rf"\displaystyle {latex(limit.expression, formula.notation)}")]
        for limit in formula.limits
        if LineBreaker(formula.notation).width(limit.expression) <= _WIDEST_LIMIT
    ]
    if rows:
        yield Tabular(["Limit", "Leading form"], rows)


def _interval(variable: Variable) -> str:
    domain = variable.domain
    ends = f"{float(domain.inf):g}, {float(domain.sup):g}".replace("inf", "∞").replace("-", "−")
    interval = f"{'(' if domain.left_open else '['}{ends}{')' if domain.right_open else ']'}"
    return _IN_WORDS.get(interval, interval) + ", whole" * variable.whole
