"""Long expressions as lines that fit a page: sums are broken, and wide parts are given names."""

from dataclasses import dataclass, field

import sympy as sp

from twostate.theory.lettering import lettered, signs
from twostate.theory.notation import Notation
from twostate.theory.typeset import latex

# In the units of `LineBreaker.width`, roughly characters.
LINE_WIDTH = 96
LEFT_WIDTH = 8
SYMBOL_WIDTH = 1.5


@dataclass(frozen=True)
class LineBreaker:
    """A part that it has named once keeps its name, and is not written out again."""

    notation: Notation = field(default_factory=dict)
    parts: dict[sp.Basic, sp.Symbol] = field(default_factory=dict)

    def lines(self, expression: sp.Basic, left: str = "") -> list[str]:
        """The LaTeX of `left = expression`, a line at a time, and then of any new parts."""
        if isinstance(expression, sp.Equality) and not left:
            short, long = sorted(expression.args, key=self.width)
            if self.width(expression) > LINE_WIDTH and self.width(short) <= LINE_WIDTH / 2:
                return self.lines(long, latex(short, self.notation))
        done = len(self.parts)
        shown = self._broken(sp.sympify(expression, strict=True), f"{left} = " if left else "")
        while done < len(self.parts):  # a part can name further parts
            part, name = list(self.parts.items())[done]
            shown += self._broken(part, f"{latex(name)} = ")
            done += 1
        return shown

    def _broken(self, expression: sp.Basic, start: str) -> list[str]:
        if not _is_sum(expression) or self.width(expression) <= LINE_WIDTH - LEFT_WIDTH:
            return [start + latex(self._narrowed(expression), self.notation)]
        shown, used = [start], float(LEFT_WIDTH)
        for i, whole in enumerate(expression.as_ordered_terms()):
            term = self._narrowed(whole)
            if i and used + self.width(term) > LINE_WIDTH:
                shown.append(r"\qquad {}")
                used = LEFT_WIDTH
            text = latex(term, self.notation)
            shown[-1] += f" + {text}" if i and not text.startswith("-") else f" {text}"
            used += self.width(term) + 2
        return shown

    def _narrowed(self, node: sp.Basic) -> sp.Basic:
        """The expression with its widest sums, or entries, named until it fits a line."""
        while self.width(node) > LINE_WIDTH - LEFT_WIDTH:
            if isinstance(node, sp.MatrixBase):
                candidates = [entry for entry in node if not entry.is_Atom]
            else:
                candidates = [part for part in node.atoms(sp.Add) - {node} if _is_sum(part)]
            if not candidates:
                break
            widest = max(sp.ordered(candidates), key=self.width)
            name = sp.Symbol(rf"\mathcal{{A}}_{{{len(self.parts) + 1}}}")
            node = node.xreplace({widest: self.parts.setdefault(widest, name)})
        return node

    def width(self, node: sp.Basic) -> float:
        """An estimate of the typeset width."""
        width = self.width
        if isinstance(node, sp.MatrixBase):
            return 2 + sum(2 + max(map(width, node.col(j))) for j in range(node.cols))
        if isinstance(node, sp.Symbol) and not (
            node in self.notation and self.notation[node].latex
        ):
            return max(SYMBOL_WIDTH, signs(lettered(node.name)) - 0.5)
        if node.is_Atom:
            return min(len(str(node)), 12) if node.is_Number else SYMBOL_WIDTH
        if node.is_Mul or node.is_Pow:
            sides = [0.0, 0.0]
            for factor in sp.Mul.make_args(node):
                base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
                raised = 0 if power in (1, -1) else 0.7 * width(power)
                sides[power.could_extract_minus_sign()] += width(base) + 2 * base.is_Add + raised
            return max(sides)
        inside = sum(map(width, node.args))
        return inside + (2.2 * (len(node.args) - 1) if node.is_Add else 3 + len(node.args))


def _is_sum(node: sp.Basic) -> bool:
    """Of numbers, so that a plain symbol can stand for it."""
    return node.is_Add and not node.is_Matrix
