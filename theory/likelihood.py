"""From any log-density to its score, Fisher information and Cramér-Rao bound."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.arguments import of_type


class Likelihood:
    """The log-density of one of many independent observations.

    `data` runs over `support`, which must not depend on the parameters. It is summed over if its
    symbol is an integer. By default the support is the whole line, or the half that the symbol's
    sign allows.
    """

    def __init__(
        self,
        log_density: sp.Expr,
        data: sp.Symbol,
        parameters: sp.Symbol | Sequence[sp.Symbol],
        support: tuple[Any, Any] | None = None,
    ) -> None:
        self.log_density, self.data = log_density, data
        self.parameters = tuple(parameters) if np.iterable(parameters) else (parameters,)
        of_type(log_density, sp.Expr, "the log-density must be a SymPy expression")
        for symbol in (data, *(self.parameters or [None])):
            of_type(symbol, sp.Symbol, "the data and the parameters must be SymPy symbols")
        if support is not None and np.shape(support) != (2,):
            raise InputError(f"the support must be its two ends, not {support!r}")
        lowest = 1 if data.is_integer and data.is_positive else 0 if data.is_nonnegative else -sp.oo
        self.support = sp.Tuple(*((lowest, sp.oo) if support is None else support))
        if absent := [s for s in (data, *self.parameters) if not self.log_density.has(s)]:
            raise InputError(f"the log-density does not hold {', '.join(map(str, absent))}")
        if self.support.has(*self.parameters):
            raise InputError("there is no Cramér-Rao bound when a parameter moves the support")

    @cached_property
    def score(self) -> sp.ImmutableMatrix:
        """The log-density's gradient in the parameters."""
        gradient = [sp.simplify(self.log_density.diff(parameter)) for parameter in self.parameters]
        return sp.ImmutableMatrix(gradient)

    @cached_property
    def total(self) -> sp.Expr:
        """The density's integral, left undone. It is 1 unless a constant was dropped."""
        return self._mean(sp.S.One)

    @cached_property
    def fisher_information(self) -> sp.ImmutableMatrix:
        """The mean curvature for one observation. A hard integral stays one, for quadrature."""
        return sp.ImmutableMatrix((-self.score.jacobian(self.parameters)).applyfunc(self._solved))

    @cached_property
    def cramer_rao_bound(self) -> sp.ImmutableMatrix:
        """The least covariance of unbiased estimates, times the number of observations."""
        information = self.fisher_information
        if information.det() == 0:
            raise InputError("the information is singular: the data cannot fix every parameter")
        inverse = information.adjugate() / information.det()
        return inverse if inverse.has(sp.Integral, sp.Sum) else inverse.applyfunc(sp.simplify)

    def _mean(self, quantity: sp.Expr) -> sp.Expr:
        over = sp.Sum if self.data.is_integer else sp.Integral
        factors = (sp.powdenest(sp.exp(term)) for term in sp.Add.make_args(self.log_density))
        return over(quantity * sp.Mul(*factors), (self.data, *self.support))

    def _solved(self, quantity: sp.Expr) -> sp.Expr:
        if not quantity.has(self.data):
            return quantity
        mean = self._mean(sp.factor(quantity))
        # Meijer's method suits exponential tails. On other densities SymPy can search for minutes.
        if not (self.data.is_integer or mean.function.has(sp.exp)):
            return mean
        done = mean.doit() if self.data.is_integer else mean.doit(meijerg=True)
        done = done if done.has(sp.Integral, sp.Sum) else sp.simplify(done)
        return mean if done.has(sp.Integral, sp.Sum, sp.Piecewise, sp.nan, sp.I) else done
