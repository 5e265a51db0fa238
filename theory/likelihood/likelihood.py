"""The public face of a likelihood of any kind."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.arguments import of_type
from twostate.theory.formula import Formula, Step
from twostate.theory.likelihood.arrays import GaussianVector, PoissonArray
from twostate.theory.likelihood.density import LogDensity
from twostate.theory.likelihood.family import Family, Root
from twostate.theory.likelihood.inverse import inverse
from twostate.theory.likelihood.patience import within
from twostate.theory.notation import Variable

Symbols: TypeAlias = sp.Symbol | Sequence[sp.Symbol]

# Seconds of the processor: to find integrals, to shorten a form, and to write one down at all.
_SEARCH, _TIDYING, _WRITING = 3.0, 1.0, 8.0
_DIGITS = 100  # to which a determinant must vanish, since SI units can make it tiny
_MOST_SHOWN = 400  # operations in a closed form that is still of use to a reader


class Likelihood:
    """The `log_density` of one of many independent observations, as a SymPy expression.

    `data` is a symbol or a list of them. One that is an integer is summed over. `parameters` are
    the symbols to estimate. Any other symbol is a known constant.

    `support` gives the data's two ends, or a list or dict of those, and must not depend on the
    parameters. By default it is the whole line, or the half that the symbol's sign allows.
    """

    family: Family
    data: Any

    def __init__(
        self, log_density: sp.Expr, data: Symbols, parameters: Symbols, support: Any = None
    ) -> None:
        of_type(log_density, sp.Expr, "the log-density must be a SymPy expression")
        variables, parameters = _symbols(data), _symbols(parameters)
        _symbols([*variables, *parameters])
        self._adopt(LogDensity(log_density, variables, parameters, support), "log-density")
        self.data = variables if np.iterable(data) else data

    @classmethod
    def poisson(cls, means: Any, parameters: Symbols) -> "Likelihood":
        """One observation is an array of independent counts, such as pixels.

        Their `means` are expressions in the `parameters`.
        """
        return cls.__new__(cls)._adopt(PoissonArray(means, _symbols(parameters)), "list of means")

    @classmethod
    def gaussian(cls, mean: Any, covariance: Any, parameters: Symbols) -> "Likelihood":
        """One observation is a normal vector, whose `mean` is a list of expressions.

        `covariance` is a matrix, the variances, or one variance. Both can hold the `parameters`.
        """
        family = GaussianVector(mean, covariance, _symbols(parameters))
        return cls.__new__(cls)._adopt(family, "mean or covariance")

    def _adopt(self, family: Family, what: str) -> "Likelihood":
        self.family, self.parameters = family, family.parameters
        self.data = family.data
        if absent := [p.name for p in self.parameters if p not in family.symbols]:
            raise InputError(f"the {what} does not hold {', '.join(absent)}")
        return self

    @property
    def constants(self) -> tuple[sp.Symbol, ...]:
        """The symbols that are neither data nor parameters."""
        others = (symbol for symbol in self.family.symbols if symbol.name not in self.family.names)
        return tuple(sorted(others, key=str))

    def bound(self, /, **values: float) -> np.ndarray:
        """The Cramér-Rao matrix of one observation, at the parameters' and constants' `values`."""
        point = self._checked(values)
        return inverse(self.family.root(point), self.family, point)

    def information(self, /, **values: float) -> np.ndarray:
        """The Fisher information of one observation at these `values`. It can be singular."""
        matrix = self.family.root(self._checked(values)).matrix
        return matrix.T @ matrix

    def normalisation(self, /, **values: float) -> float:
        """The density's integral at these `values`, as a number."""
        return self.family.root(self._checked(values)).total

    def _checked(self, values: Mapping[str, Any]) -> dict[str, float]:
        symbols = {symbol.name: symbol for symbol in (*self.parameters, *self.constants)}
        takes = f"the likelihood takes {', '.join(symbols)}"
        if unknown := [name for name in values if name not in symbols]:
            raise InputError(f"{takes}, but not {', '.join(unknown)}")
        if missing := [name for name in symbols if name not in values]:
            raise InputError(f"{takes}; no value for {', '.join(missing)}")
        arrays = {name: Variable.of(s).checked(values[name]) for name, s in symbols.items()}
        if several := [name for name, a in arrays.items() if a.ndim or not math.isfinite(a)]:
            raise InputError(f"{several[0]} must be one finite number")
        return {name: float(array) for name, array in arrays.items()}

    @property
    def log_density(self) -> sp.Expr:
        """Of one observation, as a SymPy expression."""
        return _written(lambda: self.family.log_density)

    @property
    def total(self) -> sp.Expr:
        """The density's integral, left undone. It is 1 unless a constant was dropped."""
        return self.family.total

    @cached_property
    def score(self) -> sp.ImmutableMatrix:
        """The log-density's gradient in the parameters."""
        return _tidied(_written(lambda: self.family.score))

    @cached_property
    def fisher_information(self) -> sp.ImmutableMatrix:
        """The score's covariance for one observation. A hard integral stays one, for quadrature."""
        closed = self._closed_information
        return _written(self.family.information) if closed is None else closed

    @cached_property
    def cramer_rao_bound(self) -> sp.ImmutableMatrix:
        """The least covariance of unbiased estimates, times the number of observations."""
        closed = self.closed_bound
        return _written(partial(_inverse, self.fisher_information)) if closed is None else closed

    @cached_property
    def closed_bound(self) -> sp.ImmutableMatrix | None:
        """`cramer_rao_bound`, if SymPy finds a short form without integrals in good time."""
        information = self._closed_information
        if information is None or sp.count_ops(information) > _MOST_SHOWN:
            return None
        within(_TIDYING, lambda: self._refuse_singular(information))
        bound = within(_TIDYING, lambda: _inverse(information))
        bound = None if bound is None else _tidied(bound)
        return None if bound is None or sp.count_ops(bound) > _MOST_SHOWN else bound

    @cached_property
    def _closed_information(self) -> sp.ImmutableMatrix | None:
        found = within(_SEARCH, self.family.closed_information)
        return None if found is None else _tidied(found)

    def _refuse_singular(self, information: sp.ImmutableMatrix) -> None:
        """At a plain point, which suits a rate and a probability alike."""
        point = {}
        for i, symbol in enumerate((*self.parameters, *self.constants)):
            size = 7 + 2 * i if symbol.is_integer else sp.Rational(i + 2, sp.prime(i + 4))
            point[symbol] = -size if symbol.is_nonpositive else size
        numbers = information.xreplace(point).evalf(_DIGITS)
        if not all(entry.is_real for entry in numbers):
            return
        if abs(numbers.det()) <= abs(sp.prod(numbers.diagonal())) / 10 ** (_DIGITS - 10):
            matrix, values = np.array(numbers, float), {s.name: float(v) for s, v in point.items()}
            inverse(Root(matrix, np.linalg.norm(matrix, axis=0)), self.family, values)

    def formulas(self, name: str = "likelihood") -> list[Formula]:
        """The log-density, the score, the information and the bound, as a report shows them.

        Their ids start with `name`.
        """
        outline, order = self.family.outline(), ", ".join(self.family.names)
        found = [
            ("log-density", "Log-density of one observation", r"\ln p", *next(outline)),
            ("score", f"Score in {order}", "s", *next(outline)),
        ]
        try:
            information, steps = _written(lambda: next(outline))
            if (closed := self._closed_information) is not None:
                information = closed
            else:
                steps.append(Step("No short closed form was found. Its values are numerical."))
            found.append(("information", f"Fisher information on {order}", "I", information, steps))
            size, closed = len(self.parameters), self.closed_bound
            bound = sp.Inverse(sp.MatrixSymbol("I", size, size)) if closed is None else closed
            invert = Step("Invert the information. For n observations, divide by n.")
            found.append(("bound", f"Cramér-Rao bound on {order}", "C", bound, [invert]))
        except InputError as error:
            found[-1][-1].append(Step(f"The derivation ends here: {error}."))
        model = [symbol.name for symbol in (*self.parameters, *self.constants)]
        return [
            Formula(
                id=f"{name}.{key}", title=title, left=left, expression=shown, steps=own, model=model
            )
            for key, title, left, shown, own in found
        ]


def _symbols(given: Symbols) -> tuple[sp.Symbol, ...]:
    symbols: tuple[Any, ...] = tuple(given) if np.iterable(given) else (given,)
    for symbol in symbols or [None]:
        of_type(symbol, sp.Symbol, "the data and the parameters must be SymPy symbols")
    names = [symbol.name for symbol in symbols]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{', '.join(sorted(twice))} is named twice among data and parameters")
    return symbols


def _written(write: Callable[[], Any]) -> Any:
    if (found := within(_WRITING, write)) is None:
        raise InputError("the form is too long for SymPy; bound() and information() give numbers")
    return found


def _tidied(matrix: sp.ImmutableMatrix) -> sp.ImmutableMatrix:
    """The shortest form that SymPy finds in good time."""
    forms = [matrix]

    def search() -> None:
        for tidy in (sp.factor, sp.simplify):
            forms.append(min(forms, key=sp.count_ops).applyfunc(tidy))

    within(_TIDYING, search)
    return min(reversed(forms), key=sp.count_ops)


def _inverse(information: sp.ImmutableMatrix) -> sp.ImmutableMatrix:
    """By cofactors of placeholders, since SymPy would try to simplify each entry on the way."""
    slots = {entry: sp.Dummy() for entry in information if entry != 0}
    plain = information.applyfunc(lambda entry: slots.get(entry, entry))
    entries = {slot: entry for entry, slot in slots.items()}
    if (determinant := plain.det(method="laplace").xreplace(entries)) == 0:
        raise InputError("the information is singular: the data cannot fix every parameter")
    return plain.adjugate(method="laplace").xreplace(entries) / determinant
