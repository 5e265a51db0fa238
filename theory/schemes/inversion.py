"""Functions of time, a exp(K t) b: their Laplace transforms, and sums of exponentials."""

import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import sympy as sp

from twostate.theory.evolution import Evolution
from twostate.theory.formula import Asymptote, Formula, Step
from twostate.theory.later import Later
from twostate.theory.schemes.derivation import Derivation
from twostate.theory.schemes.elimination import Elimination, RateNetwork, Value, Vector
from twostate.theory.schemes.names import unused
from twostate.theory.schemes.ratios import Ratio

_MOST_POLES = 4  # with more, the residues fill a page
_MOST_REPEATS = 12  # of one pole. Each is a further derivative.
_TRANSFORM = Step(
    "The Laplace transform of a exp(K t) b is a x, where (s − K) x = b. Solve that by removing "
    "the states one by one, with s as a further loss from each."
)


def evolved(
    network: RateNetwork, states: Collection[int], time: sp.Expr, start: Vector, end: Vector
) -> sp.Expr:
    """Within `states`: a jump to any other is a loss."""
    place = {state: i for i, state in enumerate(sorted(states))}
    inner = {(i, j): k for (i, j), k in network.rates.items() if i in place and j in place}
    losses = network.into(set(network.graph.after) - set(states), place)
    rates = {(place[i], place[j]): k for (i, j), k in inner.items()}
    rates |= {(place[i], place[i]): loss for i, loss in losses.items()}
    return Evolution.of(time, rates, *([v.get(i, 0) for i in place] for v in (start, end)))


@dataclass(frozen=True)
class Relaxation:
    d: Derivation
    states: Collection[int]
    vectors: Callable[[RateNetwork], tuple[Vector, Vector]]
    """a and b."""
    method: tuple[Step, ...]
    steady: bool

    def transform(self, **about: Any) -> Formula:
        steps = (*self.method, _TRANSFORM)
        return self.d.formula(self._transformed, *steps, steady=self.steady, **about)

    def in_time(self, **about: Any) -> Formula:
        d, t = self.d, self.d.symbol("t")
        result = evolved(d.chained, self.states, t, *self.vectors(d.chained))
        ratio = d.closed(self._transformed, steady=self.steady)
        method = list(self.method)
        about["limits"] = Later(self._at_once)
        if ratio is not None:
            method += [_TRANSFORM, Step("The transform is", d.written(ratio))]
        if ratio is None or (found := self._poles(ratio)) is None:
            numerical = Step(
                "Its poles have no short closed form. Values come from the exponential of K, kept "
                f"to {d.called(sorted(self.states), ', ')}, by scaling and squaring."
            )
            return d.chain_formula(result, *method, numerical, **about)
        top, poles, roots, are_apart = found
        shown = _residues(top, poles, d.symbol("s"), t)
        expression = shown.xreplace(roots)
        for name, root in roots.items():
            method.append(Step("It has a pole at minus", sp.Eq(name, root, evaluate=False)))
        method.append(Step("Add the residues of the transform times exp(s t) at its poles."))
        if are_apart != sp.true and not d.graph.is_line(self.states):
            about["general_form"] = sp.Piecewise((expression, are_apart), (d.whole(result), True))
            # The expression's symbols are those that a call needs, so none may be missing from it.
            if about["general_form"].free_symbols != expression.free_symbols:
                expression = about.pop("general_form")
            method.append(Step("Where poles meet or are complex, values come from exp(K t)."))
        return d.made(expression, abbreviated=shown, steps=(d.opening, *method), **about)

    def _transformed(self, network: RateNetwork) -> Value:
        start, end = self.vectors(network)
        system = Elimination(network, self.states, decay=self.d.symbol("s"))
        return network.dot(start, system.solve(end, "x", "The transform from {}"))

    def _at_once(self) -> list[Asymptote]:
        ratio = self.d.closed(self._transformed, steady=self.steady)
        if ratio is None:
            return []
        s, t, ratios = self.d.symbol("s"), self.d.symbol("t"), self.d.ratios
        scale, power = self.d.written(ratios.leading(ratio, s, large=True)).as_coeff_exponent(s)
        return [
            Asymptote("short", f"{t} → 0", scale * t ** (-power - 1) / sp.factorial(-power - 1))
        ]

    def _poles(self, ratio: Ratio) -> tuple[sp.Expr, dict, dict, sp.Basic] | None:
        """The numerator, each decay rate's multiplicity, the named ones, and when they differ."""
        d, s = self.d, self.d.symbol("s")
        below = {f: -n for f, n in ratio.powers.items() if n < 0 and d.ratios.degree(f, s)}
        degrees = [d.ratios.degree(factor, s) for factor in below]
        if sum(degrees) > _MOST_POLES or max(degrees) > 2 or degrees.count(2) > 1:
            return None
        if max(below.values()) > (_MOST_REPEATS if degrees == [1] else 2):
            return None
        top = d.written(ratio * Ratio(1, below))
        poles, roots, conditions, monic = {}, {}, [], []
        for factor, repeats in below.items():
            a, b, c = (d.ratios.polynomial(factor).coeff(s, n) for n in (2, 1, 0))
            top /= (a or b) ** repeats
            monic.append(d.ratios.polynomial(factor))
            if not a:
                poles[c / b] = repeats
                continue
            spread = (b / a) ** 2 - 4 * c / a
            conditions.append(spread > 0)
            for name, sign in (("lambda_slow", -1), ("lambda_fast", 1)):
                root = sp.Symbol(unused(name, d.scheme.parameters))
                poles[root], roots[root] = repeats, (b / a + sign * sp.sqrt(spread)) / 2
        plain = [pole for pole in poles if pole not in roots]
        conditions += [sp.Ne(x, y) for x, y in itertools.combinations(plain, 2)]
        quadratics = [p for p in monic if p.coeff(s, 2)]
        conditions += [sp.Ne(p.xreplace({s: -x}), 0) for p in quadratics for x in plain]
        return top, poles, roots, sp.And(*conditions)


def _residues(top: sp.Expr, poles: dict[sp.Expr, int], s: sp.Symbol, t: sp.Symbol) -> sp.Expr:
    scale, top = top.as_independent(s, as_Add=False)
    terms = []
    for rate, repeats in poles.items():
        rest = top / sp.Mul(*((s + other) ** n for other, n in poles.items() if other != rate))
        powers = (
            rest.diff(s, repeats - 1 - n) * t**n / (sp.factorial(n) * sp.factorial(repeats - 1 - n))
            for n in range(repeats)
        )
        terms.append(sp.Add(*powers).xreplace({s: -rate}) * sp.exp(-t * rate))
    return scale * sp.Add(*terms)
