"""The Cramér-Rao bound in each cell of an estimator's grid."""

from collections.abc import Callable, Sequence
from functools import wraps
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.likelihood import Likelihood
from twostate.verification.estimators.study import LEAST_ERROR, Cell
from twostate.verification.harness import (
    Grid,
)
from twostate.verification.harness.grid import describe
from twostate.verification.harness.matrices import MatrixPrediction
from twostate.verification.harness.signatures import require

_AGREEMENT = 1e-5  # between the closed form and the numbers, as a share of the deviations


class Bounds:
    """The bound in each cell, and as the `formula` of a claim: closed, a function, or None."""

    def __init__(
        self, name: str, likelihood: Likelihood | None, given: Any, names: Sequence[str], grid: Grid
    ) -> None:
        self.names, self.formula, role = names, None, f"{name}: the bound"
        self.keys: tuple[str, ...] = grid.names
        self.table: dict[str, np.ndarray] = {}
        closed = sp.ImmutableMatrix([given]) if isinstance(given, sp.Expr | Real) else given
        if likelihood is not None:
            self.keys = tuple(s.name for s in (*likelihood.parameters, *likelihood.constants))
            require(self.keys, grid.names, f"{name}: the likelihood")
        elif given is None:
            return
        else:
            wrapped = closed if not callable(closed) else _as_matrix(closed)
            given = MatrixPrediction(wrapped, grid.names, role, len(names))
        for cell in grid:
            if (key := key_of(self.keys, cell)) not in self.table:
                self.table[key] = _numbers(name, likelihood, cell) if likelihood else given(cell)
                if not (self.table[key].diagonal() > 0).all():
                    raise InputError(f"{role} must be positive, but is not at {describe(cell)}")
        if likelihood is not None:
            closed = likelihood.closed_bound
        is_closed = isinstance(closed, sp.MatrixBase) and self._agrees(closed, grid, role)
        self.formula = closed / sp.Symbol("n") if is_closed else self._function(slice(None))

    def _agrees(self, closed: sp.MatrixBase, grid: Grid, role: str) -> bool:
        """SymPy's form takes the density to be normalised, and can be 0/0 at a special value."""
        predicted = MatrixPrediction(closed, grid.names, role, len(self.names))
        for cell in grid:
            matrix = self.table[key_of(self.keys, cell)]
            allowed = _AGREEMENT * np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
            try:
                if (abs(predicted(cell) - matrix) > allowed).any():
                    return False
            except InputError:
                return False
        return True

    def _function(self, place: Any) -> Callable[..., Any]:
        return lambda **cell: self.table[key_of(self.keys, cell)][place] / cell["n"]

    def entry(self, index: int) -> Any:
        if isinstance(self.formula, sp.MatrixBase):
            return self.formula[index, index]
        return self.formula and self._function((index, index))

    def errors(self, cell: Cell) -> dict[str, float]:
        if not self.table:
            return {}
        errors = np.sqrt(self.table[key_of(self.keys, cell)].diagonal() / cell["n"]).tolist()
        return {
            LEAST_ERROR.format(name): error for name, error in zip(self.names, errors, strict=True)
        }


def key_of(names: Sequence[str], cell: Cell) -> str:
    return repr([cell[name] for name in names])


def _as_matrix(function: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(function)(lambda **cell: np.atleast_2d(function(**cell)))


def values_in(likelihood: Likelihood, cell: Cell) -> dict[str, Any]:
    return {s.name: cell[s.name] for s in (*likelihood.parameters, *likelihood.constants)}


def _numbers(name: str, likelihood: Likelihood, cell: Cell) -> np.ndarray:
    try:
        return likelihood.bound(**values_in(likelihood, cell))
    except InputError as error:
        raise InputError(f"{name}, at {describe(cell)}: {error}") from error
