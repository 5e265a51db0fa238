"""What is measured on a cell's replicates, and how far it can be trusted."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from twostate.analyses.cumulants import left_out
from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.verification.harness.intervals import Measurement, mean_of, unbounded

Output = str | int | Callable[..., Any] | None
"""Which number of a replicate: its key or position, or a function of its keys and the grid's
names. A key can hold a cell's value, as in "lag {j}". None when a replicate is one number."""

_FILLED = re.compile(r"\(?\{(\w+)\}\)?")


class Statistic(ABC):
    """What a claim measures of its replicates. Subclass this for a statistic of your own.

    An output is a part of a replicate: a key of a dict, a position in a tuple, or a function of its
    keys and the grid's names. None is a replicate that is one number.
    """

    name: str
    outputs: tuple[Output, ...]
    is_number = True
    """Whether the claim's formula predicts it as one number."""

    def at(self, point: Mapping[str, Any]) -> "Statistic":
        """What is measured in the cell at `point`."""
        return self

    @abstractmethod
    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        """From `values` with a row per replicate and a column per output. They can be infinite.

        `failed` rows were left out, and the intervals must hold whatever their values were.
        """

    def __str__(self) -> str:
        keys = [output for output in self.outputs if isinstance(output, str)]
        named = dict.fromkeys(" ".join(_FILLED.sub(" ", key).split()) for key in keys)
        filled = dict.fromkeys(name for key in keys for name in _FILLED.findall(key))
        text = " of ".join(filter(None, [self.name, " and ".join(filter(None, named))]))
        return text + f" (for each {', '.join(filled)})" * bool(filled)


class _Moment(Statistic):
    """A statistic that is a mean to first order. One replicate can move it by any amount."""

    @abstractmethod
    def _of_finite(self, values: np.ndarray) -> Measurement: ...

    def _of_infinite(self, values: np.ndarray) -> float:
        return math.inf

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        if infinite := np.count_nonzero(np.isinf(values).any(axis=1)):
            value = self._of_infinite(values)
            caveat = (
                f"{infinite:,} of the replicates are infinite, so the {self.name} is not finite. "
                "For a run that was only cut short, raise or return NaN instead"
            )
            return Measurement(value, lambda risk: (value, value), caveat=caveat)
        with np.errstate(over="ignore", invalid="ignore"):
            estimate = self._of_finite(values)
        return (
            self._with_failures(estimate, failed / (len(values) + failed)) if failed else estimate
        )

    def _with_failures(self, estimate: Measurement, share: float) -> Measurement:
        return estimate.opened()


class Mean(_Moment):
    """The mean of the output `of`."""

    name = "mean"

    def __init__(self, of: Output = None) -> None:
        self.outputs = (of,)

    def _of_finite(self, values: np.ndarray) -> Measurement:
        return mean_of(values[:, 0])

    def _of_infinite(self, values: np.ndarray) -> float:
        return math.inf if values.max() == math.inf else -math.inf


class Cumulant(_Moment):
    """`Cumulant(3)`, `Cumulant(3, "x")` or, for a joint one, `Cumulant(3, "x", "x", "y")`.

    The `order` is from 2 to 6. `of` names one output, or as many as the order. Estimate and error
    are the jackknife's, so the error follows the real higher moments.
    """

    def __init__(self, order: int, *of: Output) -> None:
        order = whole(order, "a cumulant's order", 2, 6)
        if len(of) not in (0, 1, order):
            raise InputError(f"a cumulant of order {order} has one output or {order}")
        self.name = f"cumulant of order {order}"
        self.order = order
        self.outputs = of or (None,)

    def _of_finite(self, values: np.ndarray) -> Measurement:
        count, width = values.shape
        cumulants = left_out(values.T, [index % width for index in range(self.order)])
        return mean_of(count * cumulants[-1] - (count - 1) * cumulants[:-1])


class Covariance(Cumulant):
    """The covariance of the outputs `first` and `second`."""

    def __init__(self, first: Output = 0, second: Output = 1) -> None:
        super().__init__(2, first, second)
        self.name = "covariance"


class Variance(Cumulant):
    """The variance of the output `of`."""

    def __init__(self, of: Output = None) -> None:
        super().__init__(2, of)
        self.name = "variance"

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        return super().estimate(values, failed).mapped(lambda variance: max(variance, 0.0))

    def _with_failures(self, estimate: Measurement, share: float) -> Measurement:
        """It is least if they all lie at the mean."""
        least = estimate.mapped(lambda variance: (1 - share) * variance).opened(below=False)
        return replace(least, value=estimate.value)


class StandardDeviation(Variance):
    """The standard deviation of the output `of`."""

    def __init__(self, of: Output = None) -> None:
        super().__init__(of)
        self.name = "standard deviation"

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        found = super().estimate(values, failed).mapped(math.sqrt)
        if found.influence is None or not found.value:
            return found
        return replace(found, influence=found.influence / (2 * found.value))


class Probability(Statistic):
    """How often the output `of` is true, with Clopper and Pearson's exact interval.

    A failed replicate counts as false for the lower end and as true for the upper.
    """

    name = "probability"

    def __init__(self, of: Output = None) -> None:
        self.outputs = (of,)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        if not _is_binary(values):
            raise InputError(f"the {self} needs replicates that are true or false")
        return _share(values[:, 0], failed)


class Coverage(Probability):
    """How often an interval holds the truth: `Coverage("low", "high", truth=lambda k: 1 / k)`.

    The outputs `low` and `high` are its ends. A number given as `truth` is the truth itself, not a
    position in the replicate.
    """

    def __init__(self, low: Output = 0, high: Output = 1, *, truth: float | Output) -> None:
        self.name = "coverage"
        known: Any = (lambda: truth) if isinstance(truth, Real) else truth
        self.outputs = (low, high, known)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        low, high, truth = values.T
        return _share((low <= truth) & (truth <= high), failed)


class ConvergenceOrder(_Moment):
    """The power of the size at which a root-mean-square error falls.

    The outputs `smaller` and `larger` are the errors at two sizes, the second `growth` times the
    first.
    """

    name = "order of convergence"

    def __init__(self, smaller: Output, larger: Output, *, growth: float) -> None:
        of_type(growth, Real, "growth must be a number")
        if not growth > 1:
            raise InputError(f"growth is the ratio of the two sizes, above 1, not {growth}")
        self.outputs = (smaller, larger)
        self.growth = growth

    def _of_finite(self, values: np.ndarray) -> Measurement:
        squares = values**2
        means = squares.mean(axis=0)
        if not means.all():
            return unbounded(math.nan, "every error is 0 at one size, so it has no order")
        # The logarithm's tangent at each mean, so that the usual interval applies.
        logarithms = np.log(means) + squares / means - 1
        return mean_of((logarithms[:, 0] - logarithms[:, 1]) / (2 * math.log(self.growth)))


def _is_binary(values: np.ndarray) -> bool:
    return bool(np.all((values == 0) | (values == 1)))


def _share(marks: np.ndarray, failed: int) -> Measurement:
    hits, count = int(marks.sum()), len(marks)
    misses = count - hits

    def interval(risk: float) -> tuple[float, float]:
        low = special.betaincinv(hits, misses + failed + 1, risk / 2) if hits else 0.0
        high = 1 - special.betaincinv(misses, hits + failed + 1, risk / 2) if misses else 1.0
        return float(low), float(high)

    return Measurement(hits / count, interval, marks)
