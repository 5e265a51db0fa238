"""Cumulants of counts, from the leading eigenvalue of the tilted generator."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Formula, Step
from twostate.theory.schemes.derivation import Derivation
from twostate.theory.schemes.elimination import RateNetwork, Value, Vector
from twostate.theory.schemes.graph import Jump
from twostate.theory.schemes.steady import BALANCE

MAX_ORDER = 8

Weights = frozenset[tuple[Jump, sp.Expr]]
"""Of each jump (i, j), and of a second in each state (i, i)."""
Orders = tuple[int, ...]

_TILTING = (
    Step(
        "Tilt K: multiply each jump's rate by exp(z w), with w its weight, and add z times each "
        "state's weight to the diagonal. In the long run, the cumulants per unit time are the "
        "derivatives at z = 0 of the leading eigenvalue λ(z)."
    ),
    Step(
        "Differentiate K(z) h(z) = λ(z) h(z), with h(0) = 1. At each order, the product with p "
        "gives the derivative of λ, and the same removal of states then gives that of h."
    ),
)


def weights_of(d: Derivation, current: Any) -> Weights:
    if not isinstance(current, Mapping) or not current:
        raise InputError(
            "The current maps jumps or states to their weights, as in {('A', 'B'): 1} or {'A': 1}."
        )
    weights: dict[Jump, sp.Expr] = {}
    for key, given in current.items():
        places = [d.jump(*key)] if isinstance(key, tuple) else [(i, i) for i in d.group(key)]
        for place in places:
            weights[place] = weights.get(place, 0) + _weight(d, key, given)
    return frozenset(weights.items())


def _weight(d: Derivation, key: Any, given: Any) -> sp.Expr:
    try:
        weight = sp.sympify(given, strict=True)
    except sp.SympifyError:
        weight = None
    if not isinstance(weight, sp.Expr) or (weight.is_number and not weight.is_real):
        raise InputError(f"The weight of {key!r} must be a finite number or a SymPy expression.")
    d.names.reserve(weight.free_symbols)
    own = {s: d.scheme.symbols.get(s.name, s) for s in weight.free_symbols}
    return weight.xreplace(own | {x: sp.Rational(repr(float(x))) for x in weight.atoms(sp.Float)})


def _cumulants(network: RateNetwork, currents: Sequence[Weights]) -> Any:
    """A function from the order in each current to that joint cumulant."""
    p, of, add = network.populations, network.of, network.add
    tables = [dict(current) for current in currents]
    places = sorted({place for table in tables for place in table if place[0] in p})

    def tilt(orders: Orders) -> dict[Jump, Value]:
        """That derivative of the tilted generator."""
        products = {
            (i, j): sp.Mul(*(t.get((i, j), 0) ** n for t, n in zip(tables, orders, strict=True)))
            for i, j in places
            if i != j or sum(orders) == 1
        }
        return {place: of(w) * network.rates.get(place, of(1)) for place, w in products.items()}

    @cache
    def source(orders: Orders) -> Vector:
        """Leibniz's rule, without the two terms that hold the unknowns."""
        terms: dict[int, list[Value]] = {i: [] for i in p}
        for part in itertools.product(*(range(n + 1) for n in orders)):
            if not any(part):
                continue
            ways = of(math.prod(map(math.comb, orders, part)))
            rest = vector(tuple(n - m for n, m in zip(orders, part, strict=True)))
            for (i, j), entry in tilt(part).items():
                terms[i] += [ways * entry * rest[j]] if j in rest else []
            for i in rest if part != orders else ():
                terms[i].append(-ways * value(part) * rest[i])
        meaning = f"The terms of order {sum(orders)} that are known at {{}}"
        return {i: network.named(add(terms[i]), "u", meaning, i) for i in p}

    @cache
    def value(orders: Orders) -> Value:
        meaning = f"The derivative of λ of order {sum(orders)}"
        return network.named(network.dot(p, source(orders)), f"lambda_{sum(orders)}", meaning)

    @cache
    def vector(orders: Orders) -> Vector:
        if not any(orders):
            return dict.fromkeys(p, of(1))
        sources = {i: add([term, -value(orders)]) for i, term in source(orders).items()}
        meaning = f"The derivative of h of order {sum(orders)} at {{}}"
        return network.steady.solve(sources, "h", meaning)

    return value


def described(d: Derivation, current: Weights) -> tuple[str, str]:
    """For an id, and in words."""
    short, words = "", ""
    for (i, j), weight in sorted(current, key=lambda item: (item[1] == -1, item[0])):
        sign, times = ("-", "") if weight == -1 else ("+", "" if weight == 1 else f"{weight} ")
        a, b = d.states[i], d.states[j]
        short += f"{',' if sign == '+' else ',less-'}{times.replace(' ', '')}"
        short += f"in-{a}" if i == j else f"{a}-{b}"
        words += f" {sign} {times}" + (f"time in {a}" if i == j else f"jumps {a} → {b}")
    return short[1:], words.removeprefix(" +").strip().replace("- ", "− ")


def _formula(
    d: Derivation, currents: Sequence[Weights], calculate: Any, name: str, title: str, left: str
) -> Formula:
    short, words = zip(*(described(d, current) for current in currents), strict=True)
    letters = "XY" if len(currents) <= 2 else [f"X{i + 1}" for i in range(len(currents))]
    defined = " and ".join(f"{x} = {text}" for x, text in zip(letters, words, strict=False))
    return d.formula(
        lambda network: calculate(network, _cumulants(network, currents)),
        BALANCE,
        *_TILTING,
        id=f"{name}.{'.'.join(short)}",
        title=f"The {title} of {defined}",
        left=left,
        regime="the steady state, over many relaxation times",
    )


def cumulant(d: Derivation, currents: Sequence[Any]) -> Formula:
    """The joint one, with a current for each order."""
    counts = Counter(weights_of(d, current) for current in currents)
    order, orders = len(currents), tuple(counts.values())
    name, title, left = {
        (1,): ("mean", "mean", r"\langle X \rangle"),
        (2,): ("variance", "variance", r"\mathrm{Var}(X)"),
        (1, 1): ("covariance", "covariance", r"\mathrm{Cov}(X, Y)"),
    }.get(orders) or (
        f"cumulant-{'-'.join(map(str, orders))}",
        f"cumulant of order {', '.join(map(str, orders))}",
        rf"\kappa_{{{order}}}",
    )
    title, left = f"{title} per unit time", rf"{left} / T"
    return _formula(d, list(counts), lambda _, value: value(orders), name, title, left)


def velocity(d: Derivation, current: Any) -> Formula:
    weights = [weights_of(d, current)]
    return _formula(d, weights, lambda _, value: value((1,)), "velocity", "velocity", "v")


def diffusion_constant(d: Derivation, current: Any) -> Formula:
    def calculate(network: RateNetwork, value: Any) -> Value:
        return value((2,)) / network.of(2)

    title = "diffusion constant, half the variance per unit time,"
    return _formula(d, [weights_of(d, current)], calculate, "diffusion", title, "D")


def randomness(d: Derivation, current: Any) -> Formula:
    def calculate(network: RateNetwork, value: Any) -> Value:
        if not value((1,)):
            raise InputError("This count has no randomness, since its mean is 0.")
        return value((2,)) / value((1,))

    title = "randomness, the variance over the mean,"
    return _formula(d, [weights_of(d, current)], calculate, "randomness", title, "r")
