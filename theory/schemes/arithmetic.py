"""From the text of a rate law to a SymPy expression, by recursive descent. Nothing is executed."""

import cmath
import re
from collections import deque
from collections.abc import Callable, Collection, Mapping

import sympy as sp

from twostate.errors import InputError
from twostate.suggestions import did_you_mean

MAX_DEPTH = 30
MAX_TOKENS = 1000
"""In one rate or definition, with the definitions that it uses written out."""
MAX_TOTAL_TOKENS = 200_000
NAME = r"[^\W\d]\w*|`[^`;#\n]+`"

_TOKEN = re.compile(rf"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{NAME})|\*\*|\S")
_EXACT_EXPONENT = 100
"""SymPy works out exact powers in full, so a fraction with larger terms is taken as a float."""
_MAX_BITS = 4000


def _exponent(value: sp.Expr) -> sp.Expr:
    long = (r for r in value.atoms(sp.Rational) if max(abs(r.p), r.q) > _EXACT_EXPONENT)
    return value.xreplace({r: sp.Float(r) for r in long})


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    # A power of a power multiplies the exponents.
    base = base.replace(lambda e: e.is_Pow, lambda e: e.base ** _exponent(e.exp))
    return base ** _exponent(exponent)


def _exp(value: sp.Expr) -> sp.Expr:
    return sp.exp(_exponent(value) if value.has(sp.log) else value)  # exp(n log 2) is a power


FUNCTIONS: dict[str, Callable] = {"exp": _exp, "log": sp.log, "ln": sp.log, "sqrt": sp.sqrt}
EULER = "e"
"""A parameter's name like any other, but e^x is far more likely to mean exp(x)."""


def _finite(value: sp.Expr) -> sp.Expr:
    if value.has(sp.zoo, sp.nan):
        raise InputError("this divides by zero, or takes the logarithm of zero")
    if any(max(abs(r.p), r.q).bit_length() > _MAX_BITS for r in value.atoms(sp.Rational)):
        raise InputError("a number here has too many digits")
    for part in sp.postorder_traversal(value):
        if part.is_number and not cmath.isfinite(number := complex(part)):
            raise InputError("a number here is too large")
        if part.is_number and number.imag:
            raise InputError("this takes a root or the logarithm of a negative number")
    return value


class RateParser:
    """Reads one scheme's rates. A name stands for its definition, or else for a parameter."""

    def __init__(self, definitions: Mapping[str, str], real: Collection[str]) -> None:
        self._definitions, self._real = definitions, real
        self._tokens: deque[tuple[str | None, str]] = deque()
        self._expanding: list[str] = []
        self._depth = self._spent = self._total = 0
        self.mentioned: dict[str, None] = {}
        """Every name so far, in order."""

    def __call__(self, text: str) -> sp.Expr:
        self._spent = 0
        return self._whole(text)

    def _whole(self, text: str) -> sp.Expr:
        tokens = deque((match.lastgroup, match[0]) for match in _TOKEN.finditer(text))
        self._spent, self._total = self._spent + len(tokens), self._total + len(tokens)
        if self._spent > MAX_TOKENS or self._total > MAX_TOTAL_TOKENS:
            raise InputError(
                f"this is too long: the limit is {MAX_TOKENS:,} names, numbers and signs in a "
                f"rate, and {MAX_TOTAL_TOKENS:,} in a scheme"
            )
        outer, self._tokens = self._tokens, tokens
        value = self._sum()
        if tokens:
            raise self._unexpected()
        self._tokens = outer
        return value

    def _take(self, *signs: str) -> str | None:
        return self._tokens.popleft()[1] if self._tokens and self._tokens[0][1] in signs else None

    def _unexpected(self) -> InputError:
        kind, token = self._tokens[0]
        if kind or token == "(":
            return InputError(f"an operator is missing before {token!r}; write * to multiply")
        return InputError(
            f"{token!r} is out of place; a rate is made of names, numbers, + - * / ^ and ( )"
        )

    def _sum(self) -> sp.Expr:
        terms = [self._product()]
        while sign := self._take("+", "-"):
            terms.append(self._product() * (1 if sign == "+" else -1))
        return _finite(sp.Add(*terms)) if terms[1:] else terms[0]

    def _product(self) -> sp.Expr:
        factors = [self._signed()]
        while sign := self._take("*", "/"):
            factors.append(self._signed() if sign == "*" else _finite(1 / self._signed()))
        return _finite(sp.Mul(*factors)) if factors[1:] else factors[0]

    def _signed(self) -> sp.Expr:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"this is nested too deeply; the limit is {MAX_DEPTH}")
        if sign := self._take("+", "-"):
            value = self._signed() * (1 if sign == "+" else -1)
        else:
            first = self._tokens[0][1] if self._tokens else ""
            value = self._atom()
            if self._take("^", "**"):
                exponent = self._signed()
                if first == EULER and first not in self._definitions and not exponent.is_number:
                    raise InputError("write exp(...) for e^(...), or `e` for a parameter named e")
                value = _finite(_power(value, exponent))
        self._depth -= 1
        return value

    def _atom(self) -> sp.Expr:
        if not self._tokens:
            raise InputError("a name or a number is missing")
        if self._take("("):
            return self._bracketed()
        kind, token = self._tokens[0]
        if kind is None:
            raise self._unexpected()
        self._tokens.popleft()
        if kind == "number":
            return _number(token)
        if not self._take("("):
            return self._named(token)
        if token not in FUNCTIONS:
            raise InputError(
                f"{token!r} is an unknown function{did_you_mean(token, FUNCTIONS)}; "
                "there are exp, log and sqrt, and * multiplies"
            )
        return _finite(FUNCTIONS[token](self._bracketed()))

    def _bracketed(self) -> sp.Expr:
        value = self._sum()
        if not self._take(")"):
            raise self._unexpected() if self._tokens else InputError("a ')' is missing")
        return value

    def _named(self, token: str) -> sp.Expr:
        if token in FUNCTIONS:
            raise InputError(f"{token} is a function: write {token}(...)")
        name = token.strip("`")
        self.mentioned[name] = None
        if name not in self._definitions:
            return sp.Symbol(name, **{"real" if name in self._real else "positive": True})
        if name in self._expanding:
            raise InputError(f"{name!r} is defined by itself")
        self._expanding.append(name)
        value = self._whole(self._definitions[name])
        self._expanding.pop()
        return value


def _number(token: str) -> sp.Rational:
    """The exact fraction of the shortest decimal that gives the same float."""
    value = float(token)
    if value == float("inf") or (not value and token.lower().partition("e")[0].strip("0.")):
        raise InputError(f"a number here is too {'large' if value else 'small'}")
    return sp.Rational(repr(value))
