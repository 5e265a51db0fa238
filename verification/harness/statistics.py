"""What is measured on a cell's replicates, and how far it can be trusted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.verification.cumulants import left_out

Output = str | int | Callable[..., Any] | None
"""Which number of a replicate: its key or position, or a function of its keys and the grid's
names. A key can hold a cell's value, as in "lag {j}". None when a replicate is one number."""


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Callable[[float], tuple[float, float]]
    """The interval that misses the truth with the given probability."""


class Statistic(ABC):
    """Subclass this for a statistic of your own."""

    name: str
    outputs: tuple[Output, ...]

    @abstractmethod
    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        """From a row per replicate and a column per output; `failed` rows were left out."""

    def __str__(self) -> str:
        named = dict.fromkeys(output for output in self.outputs if isinstance(output, str))
        return f"{self.name} of {' and '.join(named)}" if named else self.name


class Mean(Statistic):
    name = "mean"

    def __init__(self, of: Output = None) -> None:
        self.outputs = (of,)

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        return _mean(values[:, 0])


class Cumulant(Statistic):
    """`Cumulant(3)`, `Cumulant(3, "x")` or, for a joint one, `Cumulant(3, "x", "x", "y")`.

    Estimate and error are the jackknife's, so the error follows the real higher moments.
    """

    def __init__(self, order: int, *of: Output) -> None:
        order = whole(order, "a cumulant's order", 2, 6)
        if len(of) not in (0, 1, order):
            raise InputError(f"a cumulant of order {order} has one output or {order}")
        self.name = f"cumulant of order {order}"
        self.order = order
        self.outputs = of or (None,)

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        count, width = values.shape
        cumulants = left_out(values.T, [index % width for index in range(self.order)])
        return _mean(count * cumulants[-1] - (count - 1) * cumulants[:-1])


class Covariance(Cumulant):
    def __init__(self, first: Output = 0, second: Output = 1) -> None:
        super().__init__(2, first, second)
        self.name = "covariance"


class Variance(Cumulant):
    def __init__(self, of: Output = None) -> None:
        super().__init__(2, of)
        self.name = "variance"

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        return _mapped(super().estimate(values, failed), lambda variance: max(variance, 0.0))


class StandardDeviation(Variance):
    def __init__(self, of: Output = None) -> None:
        super().__init__(of)
        self.name = "standard deviation"

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        return _mapped(super().estimate(values, failed), math.sqrt)


class Probability(Statistic):
    """How often the output is true, with Clopper and Pearson's exact interval.

    A failed replicate counts as false for the lower end and as true for the upper.
    """

    name = "probability"

    def __init__(self, of: Output = None) -> None:
        self.outputs = (of,)

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        if not _is_binary(values):
            raise InputError(f"the {self} needs replicates that are true or false")
        return _share(int(values.sum()), len(values), failed)


class Coverage(Probability):
    """How often an interval holds the truth: `Coverage("low", "high", truth=lambda k: 1 / k)`.

    A number given as `truth` is the truth itself, not a position in the replicate.
    """

    def __init__(self, low: Output = 0, high: Output = 1, *, truth: float | Output) -> None:
        self.name = "coverage"
        known: Any = (lambda: truth) if isinstance(truth, Real) else truth
        self.outputs = (low, high, known)

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        low, high, truth = values.T
        return _share(int(np.sum((low <= truth) & (truth <= high))), len(values), failed)


class ConvergenceOrder(Statistic):
    """The power of the size at which a root-mean-square error falls.

    The outputs are the errors at two sizes, the second `growth` times the first.
    """

    name = "order of convergence"

    def __init__(self, smaller: Output, larger: Output, *, growth: float) -> None:
        of_type(growth, Real, "growth must be a number")
        if not growth > 1:
            raise InputError(f"growth is the ratio of the two sizes, above 1, not {growth}")
        self.outputs = (smaller, larger)
        self.growth = growth

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        squares = values**2
        means = squares.mean(axis=0)
        if not means.all():
            return Estimate(math.nan, lambda risk: (-math.inf, math.inf))
        # The logarithm's tangent at each mean, so that the usual interval applies.
        logarithms = np.log(means) + squares / means - 1
        return _mean((logarithms[:, 0] - logarithms[:, 1]) / (2 * math.log(self.growth)))


def _is_binary(values: np.ndarray) -> bool:
    return bool(np.all((values == 0) | (values == 1)))


def _share(hits: int, count: int, failed: int) -> Estimate:
    misses = count - hits

    def interval(risk: float) -> tuple[float, float]:
        low = special.betaincinv(hits, misses + failed + 1, risk / 2) if hits else 0.0
        high = 1 - special.betaincinv(misses, hits + failed + 1, risk / 2) if misses else 1.0
        return float(low), float(high)

    return Estimate(hits / count, interval)


def _mean(values: np.ndarray) -> Estimate:
    """Student's interval, widened for a sample that is skewed or carried by a few replicates."""
    count, mean = len(values), float(values.mean())
    spread = float(np.abs(values - mean).max())
    if spread <= 1e-13 * abs(mean):
        # Equal replicates bound nothing: the next could be a rare event of any size.
        return Estimate(mean, lambda risk: (-math.inf, math.inf))
    scaled = (values - mean) / spread
    squares = scaled * scaled
    variance = float(squares.mean())
    skewness = float(np.mean(squares * scaled)) / variance**1.5
    kurtosis = float(np.mean(squares * squares)) / variance**2
    error = spread * math.sqrt(variance / (count - 1))
    # Satterthwaite: the number of normal replicates that would fix the variance as well.
    freedom = 2 * (count - 1) / max(kurtosis - 1, 2)

    def interval(risk: float) -> tuple[float, float]:
        t = -float(special.stdtrit(freedom, risk / 2))
        # Cornish and Fisher's term, on the long tail's side only.
        lean = skewness * (2 * t * t + 1) / (6 * math.sqrt(count))
        return mean - error * (t + max(-lean, 0)), mean + error * (t + max(lean, 0))

    return Estimate(mean, interval)


def _mapped(estimate: Estimate, rising: Callable[[float], float]) -> Estimate:
    def interval(risk: float) -> tuple[float, float]:
        low, high = estimate.interval(risk)
        return rising(low), rising(high)

    return Estimate(rising(estimate.value), interval)
