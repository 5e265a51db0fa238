"""LaTeX for expressions, in a formula's notation."""

import re
from decimal import Decimal

import sympy as sp
from sympy.printing.latex import LatexPrinter

from twostate.theory.lettering import lettered
from twostate.theory.notation import Notation

SHOWN_DIGITS = 10
_MOST_COLUMNS = 10  # of amsmath's pmatrix
_MOST_PRIME = 13  # in a denominator that a derivation made


class _Printer(LatexPrinter):
    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        return self._settings["symbol_names"].get(expr) or lettered(expr.name)

    _print_RandomSymbol = _print_Str = _print_Symbol

    def _hprint_Function(self, func: str) -> str:
        is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9]*", func)
        # SymPy goes on to use the name as a format.
        return super()._hprint_Function(func) if is_plain else lettered(func).replace("%", "%%")

    def _print_MatrixBase(self, expr: sp.MatrixBase) -> str:
        text = super()._print_MatrixBase(expr)
        if expr.cols <= _MOST_COLUMNS:
            return text
        body = text.removeprefix(r"\begin{pmatrix}").removesuffix(r"\end{pmatrix}")
        return rf"\left(\begin{{array}}{{{'c' * expr.cols}}}{body}\end{{array}}\right)"

    def _call(self, name: str, arguments: tuple[sp.Expr, ...], exp: str | None) -> str:
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"{name}{power}\left({', '.join(map(self._print, arguments))}\right)"

    def _print_lerchphi(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Phi", expr.args, exp)

    def _print_polygamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        order, argument = expr.args
        name = r"\psi" if order == 0 else rf"\psi_{{{self._print(order)}}}"
        return self._call(name, (argument,), exp)

    def _print_Float(self, expr: sp.Float) -> str:
        return super()._print_Float(sp.Float(expr, SHOWN_DIGITS))

    def _print_Integral(self, expr: sp.Expr) -> str:
        return super()._print_Integral(expr).replace(r"\limits", "")


def with_divisors(expr: sp.Basic) -> tuple[sp.Basic, list[sp.Symbol]]:
    """For showing: a constant that was typed as x/4.11 is exactly 100*x/411, which nobody knows.

    Each such divisor becomes a symbol that is named after its digits.
    """
    forms = {}
    for x in expr.atoms(sp.Rational):
        size = abs(x.p)
        is_decimal = size >= 10 and x.q < 10**SHOWN_DIGITS and 10**SHOWN_DIGITS % size == 0
        if is_decimal and max(sp.primefactors(x.q), default=1) > _MOST_PRIME:
            forms[x] = sp.Symbol(f"{Decimal(x.q) / size:f}", positive=True)
    return expr.xreplace({x: sp.sign(x) / name for x, name in forms.items()}), [*forms.values()]


def latex(expr: sp.Basic, notation: Notation | None = None) -> str:
    """An expression, equation or matrix as LaTeX, without delimiters."""
    notation = {symbol: v for symbol, v in (notation or {}).items() if v.latex}
    names = {symbol: variable.latex for symbol, variable in notation.items()}
    # SymPy factors to p - 1, and then scatters minus signs; physicists write 1 - p.
    complements = {}
    for symbol, variable in notation.items():
        if variable.domain.sup == 1:
            complement = sp.Symbol(f"{symbol} complement")
            names[complement] = rf"\left(1 - {variable.latex}\right)"
            complements[symbol - 1] = -complement
    settings = {"symbol_names": names, "ln_notation": True, "mat_str": "pmatrix", "mat_delim": ""}
    expr, divisors = with_divisors(sp.sympify(expr, strict=True).xreplace(complements))
    names |= {divisor: divisor.name for divisor in divisors}
    if any(
        s not in names and lettered(s.name).startswith(r"\mathrm") for s in expr.atoms(sp.Symbol)
    ):
        settings["mul_symbol"] = r" \, "  # or kon times c would read as one word
    return _Printer(settings).doprint(expr)
