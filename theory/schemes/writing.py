"""The text of a scheme that was given in SymPy. One parser then checks both kinds."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from twostate.errors import InputError, naming, quoted
from twostate.theory.schemes.arithmetic import EULER, FUNCTIONS, NAME
from twostate.theory.schemes.statements import Said, checked_name, plain, words

_ALLOWED = sp.Symbol, sp.Rational, sp.Float, sp.NumberSymbol, sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log


class Writer(StrPrinter):
    def __init__(self) -> None:
        super().__init__()
        self.symbols: dict[str, sp.Symbol] = {}
        """The user's own, by their names in the text."""

    def lines(self, rates: Mapping, levels: Mapping, constants: Mapping, real: Any) -> list[Said]:
        return [
            Said(place, plain(text)) for place, text in self._all(rates, levels, constants, real)
        ]

    def _all(self, rates: Mapping, levels: Mapping, constants: Mapping, real: Any) -> Iterator:
        for jump, rate in rates.items():
            with naming(place := f"the scheme's jump {quoted(jump)}"):
                if not isinstance(jump, tuple) or len(jump) != 2:
                    raise InputError("a jump is a pair of states, as in ('A', 'B')")
                source, target = (_label(state, "state") for state in jump)
                text = f"{source} -> {target} : {self._law(rate)}"
            yield place, text
        for name, states in levels.items():
            with naming(place := f"the scheme's level {quoted(name)}"):
                members = " ".join(_label(state, "state") for state in _listed(states))
                text = f"level {_label(name, 'level')} = {members}"
            yield place, text
        signed = [name for name, s in self.symbols.items() if s.is_real and not s.is_nonnegative]
        for name, value in constants.items():
            with naming(place := f"the scheme's constant {quoted(name)}"):
                text = f"{_parameter(name)} = {self._law(value)}"
            yield place, text
        with naming(place := "the scheme's real parameters"):
            names = dict.fromkeys(map(_parameter, [*signed, *_listed(real)]))
        if names:
            yield place, f"real {' '.join(names)}"

    def _law(self, rate: Any) -> str:
        if isinstance(rate, str):
            return " ".join(rate.split())
        if isinstance(rate, Real) and not isinstance(rate, sp.Expr):
            rate = sp.Integer(rate) if isinstance(rate, Integral) else sp.Float(float(rate))
        if not isinstance(rate, sp.Expr):
            raise InputError(
                f"give a number, a SymPy expression or text, not {type(rate).__name__}"
            )
        for part in sp.preorder_traversal(rate):
            if not isinstance(part, _ALLOWED):
                raise InputError(
                    f"a rate is finite arithmetic with exp, log and sqrt, not {quoted(part)}"
                )
            if part.is_Number and not math.isfinite(part):
                raise InputError("a number here is too large")
        return self.doprint(rate)

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        if self.symbols.setdefault(plain(symbol.name), symbol) != symbol:
            raise InputError(f"two different symbols are named {symbol.name!r}")
        return _parameter(symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Float(self, number: sp.Expr) -> str:
        return repr(float(number))

    _print_Pi = _print_EulerGamma = _print_GoldenRatio = _print_Catalan = _print_Float

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"


def _listed(names: Any) -> Iterable:
    if isinstance(names, str):
        return words(names)
    return names if isinstance(names, Iterable) else [names]


def _label(name: Any, kind: str) -> str:
    return checked_name(plain(str(name)), kind)


def _parameter(symbol: Any) -> str:
    name = plain(getattr(symbol, "name", str(symbol)))
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name not in (*FUNCTIONS, EULER)
    text = name if is_plain else f"`{name}`"
    if not (re.fullmatch(NAME, text) and name.isprintable()):
        raise InputError(f"{quoted(name)} cannot name a parameter")
    return text
