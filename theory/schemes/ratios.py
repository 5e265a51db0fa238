"""Exact ratios of polynomials in the rates, kept in factors, at a cost that is capped.

SymPy's `cancel` can take minutes on a few dozen terms in a dozen rates. In an elimination only a
denominator that is already known ever cancels, so trial division does instead.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key

import sympy as sp

Terms = dict[int, int]
"""Each monomial's coefficient. A monomial's exponents are the digits of one integer."""
Polynomial = frozenset[tuple[int, int]]

_BITS = 16
_DIGIT = 2**_BITS - 1
_SYMPY_ORDER = cmp_to_key(sp.Basic.compare)
_HIGHEST_POWER = 16  # of one name in a rate law. Higher ones are left whole.


class TooLongError(Exception):
    """The closed form is past what anyone would read."""


def _exactly(top: int, bottom: int) -> int | Fraction:
    """Most coefficients are whole, and a `Fraction` is many times slower than an `int`."""
    return Fraction(top, bottom) if top % bottom else top // bottom


@dataclass(slots=True)
class Ratio:
    coefficient: int | Fraction
    powers: dict[Polynomial, int]

    def __mul__(self, other: "Ratio") -> "Ratio":
        if not (self and other):
            return ZERO
        powers = dict(self.powers)
        for factor, power in other.powers.items():
            if total := powers.pop(factor, 0) + power:
                powers[factor] = total
        return Ratio(self.coefficient * other.coefficient, powers)

    def __pow__(self, exponent: int) -> "Ratio":
        top, bottom = (self.coefficient ** abs(exponent)).as_integer_ratio()
        coefficient = _exactly(top, bottom) if exponent > 0 else _exactly(bottom, top)
        return Ratio(coefficient, {f: n * exponent for f, n in self.powers.items()})

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return self * other**-1

    def __neg__(self) -> "Ratio":
        return Ratio(-self.coefficient, self.powers)

    def __bool__(self) -> bool:
        return bool(self.coefficient)

    @property
    def length(self) -> int:
        """In terms. A long number counts as several."""
        digits = sum(n.bit_length() for n in self.coefficient.as_integer_ratio()) // 4
        return sum(len(factor) for factor in self.powers if len(factor) > 1) + digits


ZERO = Ratio(0, {})


class Ratios:
    """Arithmetic on `Ratio`s, which raises `TooLongError` once `allowance` operations are spent.

    Its variables are the factors of the rate laws, such as `kon`, `c` and `exp(F * x / kT)`.
    """

    def __init__(self) -> None:
        self.variables: dict[sp.Expr, int] = {}
        self.allowance = math.inf
        self._borrows = 0  # the top bit of each digit
        self._written: dict[Polynomial, sp.Expr] = {}
        self._ranked: list[tuple[sp.Expr, int]] = []
        self._symbols = 0
        self._products: dict[int, tuple[tuple[int, list[int]], sp.Expr]] = {}

    def of(self, law: sp.Expr | int) -> Ratio:
        coefficient: int | Fraction = 1
        powers = {}
        for factor in sp.Mul.make_args(sp.S(law)):
            if factor.is_Rational:
                coefficient *= _exactly(factor.p, factor.q)
                continue
            is_power = factor.is_Pow and factor.exp.is_Integer and abs(factor.exp) <= _HIGHEST_POWER
            base, power = factor.args if is_power else (factor, 1)
            shift = self.variables.setdefault(base, _BITS * len(self.variables))
            self._borrows |= 1 << (shift + _BITS - 1)
            powers[frozenset({(1 << shift, 1)})] = int(power)
        return Ratio(coefficient, powers)

    def add(self, ratios: Iterable[Ratio]) -> Ratio:
        parts = [part for part in ratios if part]
        if len(parts) < 2:
            return parts[0] if parts else ZERO
        factors = dict.fromkeys(factor for part in parts for factor in part.powers)
        common = {f: min(part.powers.get(f, 0) for part in parts) for f in factors}
        scale = math.lcm(*(part.coefficient.denominator for part in parts))
        total: Terms = {}
        for part in parts:
            terms = {0: part.coefficient.numerator * scale // part.coefficient.denominator}
            for factor, least in common.items():
                for _ in range(part.powers.get(factor, 0) - least):
                    terms = self._product(terms, factor)
            self._spend(10 + scale.bit_length() // 8)
            for monomial, coefficient in terms.items():
                total[monomial] = total.get(monomial, 0) + coefficient
        shared = Ratio(_exactly(1, scale), {f: n for f, n in common.items() if n})
        return shared * self._factored(total, factors)

    def tree_shares(self, rates: Mapping[tuple[int, int], Ratio]) -> dict[int, Ratio]:
        """King and Altman's populations: each state's share of the spanning trees that end there.

        This is far quicker than an elimination. The rates must be products with no divisor.
        """
        into: dict[int, list[tuple[int, int, int]]] = {j: [] for _, j in rates}
        scale = math.lcm(*(rate.coefficient.denominator for rate in rates.values()))
        for (i, j), rate in rates.items():
            monomial = sum(m * power for ((m, _),), power in rate.powers.items())
            top, bottom = rate.coefficient.as_integer_ratio()
            into[j].append((i, monomial, top * scale // bottom))
        whole, weights = sum(1 << state for state in into), {}
        total: Terms = {}
        for root in sorted(into):
            terms: Terms = {}
            waiting = [(1 << root, into[root], 0, 1)]
            while waiting:  # each jump on the tree's border is taken, or else dropped for good
                tree, border, monomial, coefficient = waiting.pop()
                self._spend(8)
                for place, (i, m, c) in enumerate(border):
                    if tree >> i & 1:
                        continue
                    if (grown := tree | 1 << i) == whole:
                        terms[monomial + m] = terms.get(monomial + m, 0) + coefficient * c
                    else:
                        rest = border[place + 1 :] + into[i]
                        waiting.append((grown, rest, monomial + m, coefficient * c))
            for monomial, coefficient in terms.items():
                total[monomial] = total.get(monomial, 0) + coefficient
            weights[root] = self._factored(terms, ())
        share = self._factored(total, ()) ** -1
        return {state: weight * share for state, weight in weights.items()}

    def degree(self, factor: Polynomial, variable: sp.Expr) -> int:
        return max(monomial >> self.variables[variable] & _DIGIT for monomial, _ in factor)

    def leading(self, ratio: Ratio, variable: sp.Expr, *, large: bool) -> Ratio:
        """What is left as the variable becomes large, or small."""
        result, shift = Ratio(ratio.coefficient, {}), self.variables[variable]
        for factor, power in ratio.powers.items():
            degree = (max if large else min)(m >> shift & _DIGIT for m, _ in factor)
            kept = {m: c for m, c in factor if m >> shift & _DIGIT == degree}
            result *= self._factored(kept, ()) ** power
        return result

    def written(self, ratio: Ratio) -> sp.Expr:
        """With a sum close to a power of a denominator set as in 1 - 2ab/(a + b)^2."""
        sign, powers, parts = 1, dict(ratio.powers), []
        for factor, power in ratio.powers.items():
            if power == 1 and (split := self._split(factor, powers)):
                parts.append(split)
                del powers[factor]
            elif ratio.coefficient * sign < 0 and power % 2 and any(c < 0 for _, c in factor):
                sign = -1
                parts.append((-self.polynomial(factor)) ** powers.pop(factor))
        if not parts and ratio.coefficient == 1 and all(v.is_Symbol for v in self.variables):
            # Distinct polynomials in symbols: nothing is left for SymPy's slow search to combine.
            bases = ((self.polynomial(factor), n) for factor, n in powers.items())
            parts = [base if n == 1 else sp.Pow(base, n, evaluate=False) for base, n in bases]
            return sp.Mul._from_args(sorted(parts, key=_SYMPY_ORDER), True)
        parts += [self.polynomial(factor) ** power for factor, power in powers.items()]
        return sp.Mul(sp.Rational(*(sign * ratio.coefficient).as_integer_ratio()), *parts)

    def polynomial(self, factor: Polynomial) -> sp.Expr:
        if factor not in self._written:
            self._written[factor] = self._plain(factor) or sp.Add(*(self._term(*t) for t in factor))
        return self._written[factor]

    def _plain(self, factor: Polynomial) -> sp.Expr | None:
        """A sum of products of distinct symbols, put straight into the order that SymPy gives."""
        if len(self._ranked) != len(self.variables):
            ranked = sorted(self.variables, key=_SYMPY_ORDER)
            self._ranked = [(v, 1 << self.variables[v]) for v in ranked]
            self._products, self._symbols = {}, sum(bit for v, bit in self._ranked if v.is_Symbol)
        if any(c != 1 or not m or m & ~self._symbols for m, c in factor):
            return None
        for m, _ in factor:
            if m not in self._products:
                ranks = [rank for rank, (_, bit) in enumerate(self._ranked) if m & bit]
                product = sp.Mul._from_args([self._ranked[rank][0] for rank in ranks], True)
                self._products[m] = (len(ranks), ranks), product
        terms = sorted(self._products[m] for m, _ in factor)
        return sp.Add._from_args([product for _, product in terms], True)

    def _term(self, monomial: int, coefficient: int) -> sp.Expr:
        powers = ((v, monomial >> shift & _DIGIT) for v, shift in self.variables.items())
        return sp.Mul(*(v if n == 1 else v**n for v, n in powers if n), coefficient)

    def _split(self, top: Polynomial, powers: dict[Polynomial, int]) -> sp.Expr | None:
        for bottom in [f for f, n in powers.items() if n <= -2 and 1 < len(f) < len(top)]:
            square = self._product(dict(bottom), bottom)
            rest = dict(top)
            for monomial, coefficient in square.items():
                rest[monomial] = rest.get(monomial, 0) - coefficient
            if 2 * sum(map(bool, rest.values())) < len(top):
                powers[bottom] += 2
                return 1 + self.written(self._factored(rest, ())) / self.polynomial(bottom) ** 2
        return None

    def _spend(self, operations: int) -> None:
        self.allowance -= operations
        if self.allowance < 0:
            raise TooLongError

    def _product(self, terms: Terms, factor: Polynomial) -> Terms:
        self._spend(len(terms) * len(factor))
        product: Terms = {}
        for first, a in factor:
            for second, b in terms.items():
                product[first + second] = product.get(first + second, 0) + a * b
        return product

    def _factored(self, terms: Terms, candidates: Iterable[Polynomial]) -> Ratio:
        if not (terms := {m: c for m, c in terms.items() if c}):
            return ZERO
        powers: dict[Polynomial, int] = {}
        lowest = min(terms)
        for shift in self.variables.values():
            if lowest >> shift & _DIGIT and (least := min(m >> shift & _DIGIT for m in terms)):
                powers[frozenset({(1 << shift, 1)})] = least
                terms = {m - (least << shift): c for m, c in terms.items()}
        content = math.gcd(*terms.values()) * (1 if terms[max(terms)] > 0 else -1)
        if content != 1:
            terms = {m: c // content for m, c in terms.items()}
        for factor in candidates:
            while len(factor) > 1 and (quotient := self._quotient(terms, factor)):
                terms, powers[factor] = quotient, powers.get(factor, 0) + 1
        if len(terms) > 1:
            powers[frozenset(terms.items())] = 1
        return Ratio(content, powers)

    def _quotient(self, terms: Terms, factor: Polynomial) -> Terms | None:
        """None unless the division is exact."""
        (lead, scale), rest, quotient = max(factor), dict(terms), {}
        while rest:
            top = max(rest)
            if (top + self._borrows - lead) & self._borrows != self._borrows or rest[top] % scale:
                return None
            self._spend(len(factor) + len(rest) // 8)
            times = quotient[top - lead] = rest[top] // scale
            for monomial, coefficient in factor:
                if left := rest.pop(place := monomial + top - lead, 0) - times * coefficient:
                    rest[place] = left
        return quotient
