"""Arithmetic on Taylor series in several variables, cut off at a total order."""

import math
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from twostate.errors import InputError

Array = NDArray[np.float64]
MOST_PRODUCTS = 20_000  # enough for six variables to the sixth order


class Taylor:
    """A series is an array with a row for each of `terms`, a sorted tuple of variables."""

    def __init__(self, variables: int, order: int) -> None:
        if math.comb(2 * variables + order, order) > MOST_PRODUCTS:
            raise InputError(f"the order {order} is too high for {variables} counts at once")
        self.order = order
        self.terms = [
            term
            for size in range(order + 1)
            for term in combinations_with_replacement(range(variables), size)
        ]
        self.factorials = np.array(
            [math.prod(math.factorial(term.count(v)) for v in set(term)) for term in self.terms],
            float,
        )
        row = {term: i for i, term in enumerate(self.terms)}
        products = sorted(
            (row[tuple(sorted(left + right))], row[left], row[right])
            for left in self.terms
            for right in self.terms[: math.comb(variables + order - len(left), variables)]
        )
        targets, self._left, self._right = np.transpose(products)
        self._firsts = np.searchsorted(targets, range(len(self.terms)))
        self.products = len(products)

    def exp(self, slopes: NDArray[np.int64]) -> Array:
        """The series of exp(Σ slopes[v] t_v)."""
        powers = [slopes[list(term)].prod(axis=0, dtype=float) for term in self.terms]
        return np.array([power / f for power, f in zip(powers, self.factorials, strict=True)])

    def times(self, a: Array, b: Array, product: np.ufunc = np.multiply) -> Array:
        return np.add.reduceat(product(a[self._left], b[self._right]), self._firsts)

    def log_and_reciprocal(self, series: Array) -> tuple[Array, Array]:
        small = -series / series[0]
        small[0] = 0
        log, reciprocal, power = np.zeros((3, *series.shape))
        log[0], reciprocal[0], power[0] = np.log(series[0]), 1, 1
        for degree in range(1, self.order + 1):
            power = self.times(power, small)
            log -= power / degree
            reciprocal += power
        return log, reciprocal / series[0]
