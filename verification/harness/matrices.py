"""A covariance matrix as a claim: each of its entries is a cell."""

from collections.abc import Collection, Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Formula
from twostate.verification.harness.intervals import Measurement
from twostate.verification.harness.prediction import Prediction, resolved
from twostate.verification.harness.signatures import by_name
from twostate.verification.harness.statistics import Covariance, Output, Statistic, Variance

ENTRY = "entry"
"""The cell's name for its row and column, counted from 0."""


class CovarianceMatrix(Statistic):
    """Of a replicate's entries in order, or of the outputs `of`: `CovarianceMatrix("D", "noise")`.

    The claim's formula is a matrix. An entry's tolerance is relative to the two predicted standard
    deviations, so an entry of 0 needs no absolute one.
    """

    name = "covariance matrix"
    is_number = False

    def __init__(self, *of: Output) -> None:
        self.outputs = of

    def at(self, point: Mapping[str, Any]) -> Statistic:
        first, second = (self.outputs[i] if self.outputs else i for i in place_of(point))
        return Variance(first) if first == second else Covariance(first, second)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        raise NotImplementedError("each entry has a statistic of its own")


def place_of(point: Mapping[str, Any]) -> tuple[int, int]:
    row, column = point[ENTRY].split(",")
    return int(row), int(column)


class MatrixPrediction:
    """Evaluates a matrix of expressions, or a function that returns an array."""

    def __init__(self, formula: Any, names: Collection[str], role: str, size: int) -> None:
        """`size` is the number of named outputs; 0 where there are none."""
        formula, self._role, self._size = resolved(formula), role, size
        formula = formula.expression if isinstance(formula, Formula) else formula
        if isinstance(formula, sp.MatrixExpr):
            formula = formula.as_explicit()
        if callable(formula) and not isinstance(formula, sp.Basic | sp.MatrixBase):
            self._evaluate = by_name(formula, names, role)
        else:
            rows = self._square(formula).tolist()
            entries = [[Prediction(entry, names, role) for entry in row] for row in rows]
            self._evaluate = lambda point: [[entry(point) for entry in row] for row in entries]

    def __call__(self, point: Mapping[str, Any]) -> np.ndarray:
        each = np.vectorize(lambda entry: Prediction(entry, (), self._role)({}), [float])
        matrix = each(self._square(self._evaluate(point)))
        deviations = np.sqrt(abs(matrix.diagonal()))
        if (abs(matrix - matrix.T) > 1e-9 * np.outer(deviations, deviations)).any():
            raise InputError(f"{self._role} is not symmetric, as a covariance matrix is")
        return matrix

    def entries(self, point: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The cells of one point of the grid: the upper triangle."""
        pairs = combinations_with_replacement(range(len(self(point))), 2)
        return [{**point, ENTRY: f"{row},{column}"} for row, column in pairs]

    def _square(self, matrix: Any) -> np.ndarray:
        array = np.array(matrix.tolist() if isinstance(matrix, sp.MatrixBase) else matrix, object)
        size = self._size or (len(array) if array.ndim else 0)
        if not size or array.shape != (size, size):
            wanted = f"a matrix of {size} by {size}" if self._size else "a square matrix"
            raise InputError(f"{self._role} must be {wanted}, for a CovarianceMatrix")
        return array
