"""The parts of a formula report: symbols, assumptions, results, steps and limits."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import sympy as sp

from twostate.report.blocks import Block, Folded, Heading, Math, Tabular, Text, filled
from twostate.theory.formula import Formula, Step
from twostate.theory.layout import LineBreaker
from twostate.theory.notation import Variable
from twostate.theory.typeset import latex

FEW = 4  # formulas, which need no index and no folding


class Derivations:
    """One section's. Each assumption and step is written out once, and cited after that.

    With `shares_parts`, so is each wide part of an expression.
    """

    def __init__(self, *, shares_parts: bool = False) -> None:
        self._assumptions: dict[str, int] = {}
        self._steps: dict[Step, tuple[str, int]] = {}
        self._shares_parts = shares_parts
        self.parts: dict[sp.Basic, sp.Symbol] = {}

    def assumptions(self, formulas: Sequence[Formula]) -> Iterator[Block]:
        stated = len(self._assumptions)
        for text in (text for formula in formulas for text in formula.assumptions):
            self._assumptions.setdefault(text, len(self._assumptions) + 1)
        if new := [[str(i), text] for text, i in self._assumptions.items() if i > stated]:
            yield Tabular(["No.", "Assumption"], new)

    def result(self, formula: Formula, number: str, source: str = "") -> Iterator[Block]:
        yield Heading(f"{number} {formula.title}", 4, formula.id)
        if about := [text for text in (source, formula.id) if text not in ("", formula.title)]:
            yield Text(" · ".join(about), "quiet")
        yield self._math(formula, formula.shown, formula.left)
        scope = [f"Regime: {formula.regime.rstrip('.')}."] if formula.regime else []
        if cited := [self._assumptions[text] for text in formula.assumptions]:
            scope.append(f"{_cite('Assumption', cited)}.")
        if scope:
            yield Text(" ".join(scope))
        if formula.difference:
            yield Text(f"Difference from the paper: {formula.difference}", "warning")
        yield from self._printed(formula, formula.quotation or formula.printed, formula.shown)

    def steps(self, formula: Formula, number: str) -> Iterator[Block]:
        steps = formula.steps
        places = [self._steps.setdefault(step, (number, i)) for i, step in enumerate(steps, 1)]
        for home, group in groupby(enumerate(places, 1), lambda item: item[1][0]):
            run = {i: there for i, (_, there) in group}
            # A lone equation, such as a table integral, is sooner read again than looked up.
            is_lone = len(run) == 1 and isinstance(steps[min(run) - 1].expression, sp.Eq)
            if home != number and (self._shares_parts or not is_lone):
                cited = _cite("step", list(run.values()))
                yield Text(f"{_cite('Step', list(run))}. As {cited} of {home}.")
                continue
            for i in run:
                yield Text(f"Step {i}. {steps[i - 1].text}")
                if (expression := steps[i - 1].expression) is not None:
                    yield self._math(formula, expression)

    def working(self, formula: Formula, number: str, *, is_open: bool = False) -> Iterator[Block]:
        """The steps and the limits, which a page unfolds."""
        steps, limits = list(self.steps(formula, number)), list(self.limits(formula))
        parts = ["derivation"] * bool(steps) + ["limits"] * bool(limits)
        if parts:
            yield Folded(" and ".join(parts).capitalize(), [*steps, *limits], is_open)

    def limits(self, formula: Formula) -> Iterator[Block]:
        for limit in formula.limits:
            yield Text(f"Limit ({limit.name}), where {limit.regime}:")
            yield self._math(formula, limit.expression, formula.left)
            yield from self._printed(formula, limit.quotation or limit.printed, limit.expression)

    def _printed(self, formula: Formula, printed: Any, derived: sp.Expr) -> Iterator[Block]:
        notation = formula.notation
        if printed is not None and latex(printed, notation) != latex(derived, notation):
            yield self._math(formula, printed, formula.left, "The paper's form:")

    def _math(self, formula: Formula, shown: sp.Basic, left: str = "", caption: str = "") -> Math:
        layout = LineBreaker(formula.notation, self.parts if self._shares_parts else {})
        first, *rest = layout.lines(shown, left)
        return Math(first, caption, rest)


def symbols(formulas: Sequence[Formula], domain: Callable[[Variable], str]) -> Iterator[Block]:
    """The arguments, and any other symbol of the steps that has a meaning."""
    notation = {symbol: v for formula in formulas for symbol, v in formula.notation.items()}
    used = {symbol for formula in formulas for symbol in formula.symbols}
    for formula in formulas if notation.keys() - used else ():
        parts = [formula.expression, *(step.expression for step in formula.steps)]
        used.update(*(part.atoms(sp.Symbol) for part in parts if part is not None))
    variables = {v: latex(symbol, notation) for symbol, v in notation.items() if symbol in used}
    for formula in formulas:
        variables |= {formula.variable(s): latex(s, formula.notation) for s in formula.symbols}
    if rows := [[Math(symbol), v.name, v.meaning, domain(v)] for v, symbol in variables.items()]:
        yield filled(["Symbol", "Typed as", "Meaning", "Domain"], rows)


def is_chain(formula: Formula) -> bool:
    """Whether it is shown in names that the steps of its derivation define."""
    return bool(formula.shown.free_symbols - formula.expression.free_symbols)


def _cite(noun: str, numbers: Sequence[int]) -> str:
    """Such as `steps 1–3, 6`."""
    grouped = groupby(enumerate(sorted(numbers)), lambda item: item[1] - item[0])
    runs = [[number for _, number in run] for _, run in grouped]
    spans = (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(spans)}"
