"""An equation as a paper prints it, which SymPy would rearrange.

It is typed once, in Python's syntax, and both its value and its LaTeX come from that text. `/` is a
fraction bar, and `//` a slash on the line.
"""

import ast
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import sympy as sp

from twostate.theory.symbols import E1, E2, PAPERS, Delta, N, n, p1, polylog, z

_NAMES: dict[str, tuple[sp.Expr, str]] = {
    **{variable.name: (symbol, variable.latex) for symbol, variable in PAPERS.items()},
    "p2": (1 - p1, "p_{2}"),
    "T": (N / n, "T"),
    "Ebar": (p1 * E1 + (1 - p1) * E2, r"\bar{E}"),
    "y": (Delta**-2 - 1, "y"),
}
_FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], str]] = {
    "exp": (sp.exp, "e^{%s}"),
    "sqrt": (sp.sqrt, r"\sqrt{%s}"),
    "ln": (sp.log, r"\ln\left(%s\right)"),
    "psi": (lambda x: sp.polygamma(0, x), r"\psi\left(%s\right)"),
    "zeta": (sp.zeta, r"\zeta\left(%s\right)"),
    "Li2": (lambda x: polylog(2, x), r"\operatorname{Li}_{2}\left(%s\right)"),
    "Li3": (lambda x: polylog(3, x), r"\operatorname{Li}_{3}\left(%s\right)"),
    "integral": (lambda f: sp.Integral(f, (z, 0, sp.oo)), r"\int_{0}^{\infty} %s \, dz"),
    "F": (lambda _: F.expression, r"F\left(%s\right)"),  # only ever taken at y
}
_SUM, _SLASH, _PRODUCT, _FRACTION, _POWER, _ATOM = range(6)
# By operator: how tightly it binds, and how tightly each side must to go without brackets.
_OPERATORS: dict[type, tuple[Any, str, int, int, int]] = {
    ast.Add: (operator.add, "%s + %s", _SUM, _SUM, _SLASH),
    ast.Sub: (operator.sub, "%s - %s", _SUM, _SUM, _SLASH),
    ast.Mult: (operator.mul, "%s %s", _PRODUCT, _PRODUCT, _PRODUCT),
    ast.Div: (operator.truediv, r"\frac{%s}{%s}", _FRACTION, _SUM, _SUM),
    ast.FloorDiv: (operator.truediv, "%s / %s", _SLASH, _PRODUCT, _POWER),
    ast.Pow: (operator.pow, "{%s}^{%s}", _POWER, _ATOM, _SUM),
}


class Quotation(sp.Symbol):
    """Named by its text. It is typeset in the text's order, and stands for its `expression`."""

    @property
    def expression(self) -> sp.Expr:
        return _read(self.name)[0]

    def _latex(self, printer: Any) -> str:
        return _read(self.name)[1]


@cache
def _read(text: str) -> tuple[sp.Expr, str]:
    return _value(ast.parse(text, mode="eval").body, _SUM)


def _value(node: ast.expr, tightness: int) -> tuple[sp.Expr, str]:
    """The expression and its LaTeX, in brackets unless it binds at least so tightly."""
    own = _ATOM
    match node:
        case ast.Constant():
            value, latex = sp.sympify(node.value), ast.unparse(node)
        case ast.Name(name):
            value, latex = _NAMES[name]
        case ast.UnaryOp(ast.USub(), operand):
            value, latex = _value(operand, _PRODUCT)
            value, latex, own = -value, f"-{latex}", _PRODUCT
        case ast.Call(ast.Name(name), arguments):
            function, pattern = _FUNCTIONS[name]
            values, texts = zip(*(_value(argument, _SUM) for argument in arguments), strict=True)
            value, latex = function(*values), pattern % ", ".join(texts)
        case ast.BinOp(left, sign, right):
            combine, pattern, own, *needs = _OPERATORS[type(sign)]
            values, texts = zip(*map(_value, (left, right), needs), strict=True)
            value, latex = combine(*values), pattern % texts
            if isinstance(sign, ast.Pow) and isinstance(left, ast.Name):  # beside its subscript
                latex = "{}^{{{}}}".format(*texts)
            elif isinstance(sign, ast.Pow) and texts[0].startswith(r"\operatorname"):
                latex = texts[0].replace(r"\left(", rf"^{{{texts[1]}}}\left(", 1)
        case _:
            raise ValueError(f"a quotation cannot hold {ast.unparse(node)}")
    return value, latex if own >= tightness else rf"\left({latex}\right)"


F: Quotation = Quotation(
    "3*y*ln(y) - 8*(1 + y)*ln(1 + y) + 6*(2 + y)*ln(2 + y) - (4 + y)*ln(4 + y)"
    " + (y - 1)*(Li2(-4//y) - 4*Li2(-2//y) + 4*Li2(-1//y))"
)
"""Gopich's Eq. 44, at y = 1/Δ² − 1."""
