"""The formula report, for the command line and for Python."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from twostate.errors import InputError
from twostate.files.formulas import Section, file_of, select
from twostate.files.kinds import MARKDOWN_REPORT, REPORT, TEX_REPORT
from twostate.files.scripts import found_in
from twostate.files.writing import PathLike, check_outputs, write_text
from twostate.report.views import formulas as view
from twostate.theory.arguments import of_type
from twostate.theory.formula import Formula

_RENDERERS = {
    ".html": ("html", REPORT),
    ".tex": ("tex", TEX_REPORT),
    ".md": ("markdown", MARKDOWN_REPORT),
}


@dataclass(frozen=True, repr=False)
class FormulaReport:
    """What `formulas` found: the formulas of the `papers`, and `sections` of your own."""

    papers: Sequence[Formula]
    sections: Sequence[Section]

    @property
    def formulas(self) -> list[Formula]:
        """All of them, in the report's order."""
        return [*self.papers, *(f for section in self.sections for f in section.formulas)]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"formulas": [description(formula) for formula in self.formulas]}

    def __repr__(self) -> str:
        return "\n".join(f"{formula.id}: {formula.title}" for formula in self.formulas)

    def _repr_html_(self) -> str:
        from twostate.report import html

        return html.fragment(view.page(self.papers, self.sections))


def formulas(*targets: Any, out: PathLike | None = None, force: bool = False) -> FormulaReport:
    """The formulas of these `targets`. Their report is written to `out`: .html, .tex or .md.

    A target is a `Scheme`, a `Likelihood` or a `Formula`; a .scheme or .py file, with `::ID` for a
    part of it; a subject, id or glob of the papers' formulas; or a list or dict of any of these.
    With none, you get the papers' formulas. Without `force`, the report replaces only an earlier
    one.
    """
    if out is not None:
        of_type(out, str | os.PathLike, "out must be the path of the report")
        if (suffix := Path(out).suffix.lower()) not in _RENDERERS:
            raise InputError(f"cannot write {out}: a report ends in {', '.join(_RENDERERS)}")
        module, kind = _RENDERERS[suffix]
        files = [file_of(target) for _, target in found_in(targets, str | os.PathLike)]
        check_outputs((out, kind), inputs=list(filter(None, files)), force=force)
    report = FormulaReport(*select(targets or ["*"]))
    if out is not None:
        renderer = import_module(f"twostate.report.{module}")
        write_text(out, renderer.page(view.page(report.papers, report.sections)), kind, force=force)
    return report


def description(formula: Formula) -> dict[str, Any]:
    keys = ("id", "title", "source", "latex", "regime", "difference")
    symbols = list(dict.fromkeys(symbol.name for symbol in formula.symbols))
    return {key: getattr(formula, key) for key in keys} | {"symbols": symbols}
