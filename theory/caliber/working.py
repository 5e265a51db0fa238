"""The derivatives behind one cumulant, written out as steps."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import sympy as sp

from twostate.theory.caliber import derivatives
from twostate.theory.caliber.counts import increments
from twostate.theory.caliber.derivatives import Names
from twostate.theory.caliber.partition import CHARACTERISTIC, NORMALISED, G, xi
from twostate.theory.formula import Step

_XI, _ENDS = r"\xi", "R"
_TIMES = {1: "once", 2: "twice", 3: "three times", 4: "four times"}


def derivative(letter: str, counts: Names) -> sp.Symbol:
    """Such as ξ with the subscript B,ab: a derivative in those counts' log weights."""
    return sp.Symbol(f"{letter}_{{{','.join(count[2:] for count in sorted(counts))}}}")


def _differentiated(build: Callable[..., sp.Expr], letter: str, counts: Names) -> sp.Expr:
    """Of `build(f, logs)`, where f is an unknown function of the log weights that is 1 at 0."""
    logs = {count: sp.Dummy(count) for count in counts}
    unknown = sp.Function("f")(*logs.values())
    result = build(unknown, logs).diff(*(logs[count] for count in counts))
    named = {
        term: derivative(letter, tuple(log.name for log in term.variables))
        for term in result.atoms(sp.Derivative)
    }
    at_zero = result.xreplace(named).xreplace({unknown: 1} | dict.fromkeys(logs.values(), 0))
    return sp.expand(at_zero)


@cache
def of_logarithm(letter: str, counts: Names) -> sp.Expr:
    return _differentiated(lambda unknown, _: sp.log(unknown), letter, counts)


@cache
def of_characteristic(counts: Names) -> sp.Expr:
    """It is zero, which fixes the highest derivative of ξ in it."""

    def equation(unknown: sp.Expr, logs: dict[str, sp.Symbol]) -> sp.Expr:
        tilts = sum((log * sp.Matrix(increments(c)[1]).T for c, log in logs.items()), sp.zeros(2))
        tilted = {weight: weight * sp.exp(tilt) for weight, tilt in zip(G, tilts, strict=True)}
        return CHARACTERISTIC.xreplace(tilted | {xi: unknown})

    whole = sp.expand(_differentiated(equation, _XI, counts).xreplace(NORMALISED))
    return sp.collect(whole, [derivative(_XI, part) for part in _parts(counts)], sp.factor)


def _parts(counts: Names) -> list[Names]:
    """Each derivative up to this one, the lowest first."""
    orders = range(1, len(counts) + 1)
    return list(dict.fromkeys(part for n in orders for part in combinations(sorted(counts), n)))


def _in_words(counts: Names) -> str:
    times = Counter(counts).items()
    return " and ".join(f"{_TIMES.get(n, f'{n} times')} for {count}" for count, n in times)


def _equals(left: sp.Expr, right: sp.Expr) -> sp.Eq:
    return sp.Eq(left, right, evaluate=False)


def per_step(counts: Names) -> Iterator[Step]:
    for part in _parts(counts):
        words, name = _in_words(part), derivative(_XI, part)
        yield Step(f"Differentiate the equation {words}:", _equals(of_characteristic(part), 0))
        yield Step("It gives", _equals(name, derivatives.of_eigenvalue(part)))
    yield Step(
        f"What a step adds is the derivative of ln ξ, {_in_words(counts)}:",
        _equals(derivative(r"(\ln\xi)", counts), of_logarithm(_XI, counts)),
    )


def finite(counts: Names) -> Iterator[Step]:
    yield Step(
        "The steps' part is N − 1 times the long path's",
        _equals(derivative(r"(\ln\xi)", counts), derivatives.per_step(counts)),
    )
    for part in _parts(counts):
        value = _equals(derivative(_ENDS, part), derivatives.of_ends(part))
        yield Step(f"Differentiate R {_in_words(part)}, by Leibniz's rule:", value)
    yield Step(
        "The ends add, since R itself is 1 at equilibrium,",
        _equals(derivative(r"(\ln R)", counts), of_logarithm(_ENDS, counts)),
    )
