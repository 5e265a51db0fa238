"""The derived formulas: a listing, one formula's card, and the report of their derivations."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

import twostate
from twostate.files.formulas import Section
from twostate.report.blocks import Block, Code, Folded, Heading, Link, Tabular, Text, filled
from twostate.report.views import own_formulas
from twostate.report.views.derivations import FEW, Derivations, is_chain, symbols
from twostate.theory.formula import Formula
from twostate.theory.notation import Variable
from twostate.theory.typeset import with_divisors
from twostate.verification.papers import EXTRACTED, papers_cited

LONGEST_SHOWN = 800  # characters: ten lines
_TOO_LONG = "Too long for a terminal."

# By the leading parts of an id, in reading order. Any other group is called by its own name.
_GROUPS = {
    "photons": "Photon sequences",
    "photons.exact": "The exactly solvable model",
    "photons.slow": "Slow transitions",
    "photons.fast": "Fast transitions",
    "caliber": "Maximum Caliber",
    "caliber.partition": "The partition function",
    "caliber.weights": "The weights",
    "caliber.per-step": "Cumulants of long paths",
    "caliber.finite": "Cumulants at any length",
    "memory": "Memory",
    "memory.binary": "Any signal with two states",
    "memory.minimal": "The smallest model with memory",
    "memory.artefacts": "What noise and finite data add",
}


def summary(papers: Sequence[Formula], sections: Sequence[Section]) -> Iterator[Block]:
    """The papers' formulas are many, so they are only listed. A user's own are written out."""
    if papers:
        rows = [[f.id, f.title, " ".join(map(str, f.symbols)), f.source] for f in papers]
        yield filled(["Id", "Formula", "Symbols", "Source"], rows)
    for formula in (formula for section in sections for formula in section.formulas):
        yield Heading(": ".join(dict.fromkeys([formula.id, formula.title])))
        text = "" if is_chain(formula) else _written(formula)
        yield Code(f"  {text}") if text else Text(f"  {_TOO_LONG} --out FILE.html has it.", "quiet")


def _written(formula: Formula) -> str:
    """Nothing, if it is too long."""
    text = str(with_divisors(formula.expression)[0])
    return text if len(text) <= LONGEST_SHOWN else ""


def card(formula: Formula, target: str) -> Iterator[Block]:
    command = shlex.join(["twostate", "formulas", target, "--out", "formula.html"])
    yield from value(formula, _written(formula) or f"{_TOO_LONG} See: {command}")
    variables = dict.fromkeys(map(formula.variable, formula.symbols))
    yield filled(
        ["Name", "Meaning", "Domain"],
        [[v.name, v.meaning, v.bounds + ", whole" * v.whole] for v in variables],
    )


def value(formula: Formula, text: str) -> Iterator[Block]:
    yield Heading(f"{formula.title} ({formula.source})" if formula.source else formula.title)
    yield Code(text)
    if formula.regime:
        yield Text(f"Regime: {formula.regime}", "quiet")
    if formula.difference:
        yield Text(f"Derived and printed forms differ. {formula.difference}", "warning")


def page(formulas: Sequence[Formula], sections: Sequence[Section] = ()) -> Iterator[Block]:
    """The papers' formulas by subject, and then a user's own."""
    formulas = sorted(formulas, key=lambda f: (_rank(_subject(f)), _rank(_family(f))))
    subjects = {name: list(members) for name, members in groupby(formulas, _subject)}
    parts = [*subjects.values(), *(section.formulas for section in sections)]
    numbered = [(f"{i}.{j}", f) for i, part in enumerate(parts, 1) for j, f in enumerate(part, 1)]

    yield Heading("Derived formulas", 1)
    yield Text(f"Written by twostate {twostate.__version__} from its SymPy derivations.", "quiet")
    yield from map(Text, papers_cited(formula.source for formula in formulas))
    if differing := [(n, formula) for n, formula in numbered if formula.difference]:
        yield Heading("Differences from the printed forms")
        yield Tabular(
            ["No.", "Source", "Difference"],
            [[n, Link(f.source or f.title, f.id), f.difference] for n, f in differing],
        )
        yield from [Text(EXTRACTED, "quiet")] * any(f.difference for f in formulas)
    if formulas:
        yield Heading("Index and symbols")
        rows = [(n, Link(f.title, f.id), f.source) for n, f in numbered]
        yield Folded("Every formula", [Tabular(["No.", "Formula", "Source"], rows)])
        yield Folded("Every symbol", list(symbols(formulas, _inequality)))
    for i, (subject, members) in enumerate(subjects.items(), 1):
        yield Heading(f"{i} {_title(subject)}")
        yield from _section(members, i)
    for i, section in enumerate(sections, len(subjects) + 1):
        yield from own_formulas.blocks(section, i)


def _subject(formula: Formula) -> str:
    return formula.id.partition(".")[0]


def _family(formula: Formula) -> str:
    return formula.id.rpartition(".")[0]


def _rank(group: str) -> tuple[bool, int, str]:
    """A subject's formulas that have no family come after those that have."""
    return "." not in group, [*_GROUPS, group].index(group), group


def _title(group: str) -> str:
    return _GROUPS.get(group, group.rpartition(".")[2].replace("-", " ").capitalize())


def _inequality(variable: Variable) -> str:
    return variable.bounds.replace("<=", "≤").replace("< inf", "< ∞")


def _section(formulas: Sequence[Formula], place: int) -> Iterator[Block]:
    """One subject. Each assumption and step is written out once, and cited after that."""
    written = Derivations()
    numbers = {formula.id: f"{place}.{j}" for j, formula in enumerate(formulas, 1)}
    for family, group in groupby(formulas, _family):
        members = list(group)
        if "." in family:
            yield Heading(_title(family), 3)
        elif len(members) < len(formulas):
            yield Heading("Other results", 3)
        yield from written.assumptions(members)
        for formula in members:
            yield from written.result(formula, numbers[formula.id], formula.source)
            yield from written.working(formula, numbers[formula.id], is_open=len(formulas) <= FEW)
