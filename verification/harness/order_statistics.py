"""Statistics of the sorted replicates. Their intervals hold for any distribution."""

import math
from collections.abc import Callable
from copy import copy
from numbers import Real

import numpy as np
from scipy import special

from twostate.errors import InputError
from twostate.theory.arguments import of_type
from twostate.verification.harness.statistics import Estimate, Output, Statistic


class Quantile(Statistic):
    """`Quantile(0.5)` is the median. A failed replicate counts against either end."""

    def __init__(self, probability: float, of: Output = None) -> None:
        of_type(probability, Real, "a quantile is given by a number, such as 0.5")
        if not 0 < probability < 1:
            raise InputError(f"a quantile lies between 0 and 1, not at {probability}")
        self.name = f"{probability:g} quantile"
        self.probability = probability
        self.outputs = (of,)

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        ordered = np.sort(values[:, 0])

        def end(ordered: np.ndarray, probability: float, risk: float) -> float:
            """The last replicate that lies below the quantile, but for this risk."""
            ranks = np.arange(len(ordered))
            safe = np.count_nonzero(special.bdtr(ranks, len(ordered) + failed, probability) <= risk)
            return float(ordered[safe - failed - 1]) if safe > failed else -math.inf

        def interval(risk: float) -> tuple[float, float]:
            high = -end(-ordered[::-1], 1 - self.probability, risk / 2)
            return end(ordered, self.probability, risk / 2), high

        value = np.quantile(ordered, self.probability, method="inverted_cdf")
        return Estimate(float(value), interval)


class Distribution(Statistic):
    """The claim's formula is the cumulative distribution, a function of the name `variable`.

    What is measured is the largest gap between it and the replicates' own, so the tolerance is in
    probability. The interval is Dvoretzky, Kiefer and Wolfowitz's. With `standardise`, replicates
    are first given a mean of 0 and a variance of 1, and the interval is approximate.
    """

    name = "largest gap in the cumulative distribution"
    cumulative: Callable[[np.ndarray], np.ndarray]

    def __init__(self, variable: object = "x", of: Output = None, *, standardise: bool = False):
        self.variable = str(variable)
        self.outputs = (of,)
        self.standardise = standardise

    def against(self, cumulative: Callable[[np.ndarray], np.ndarray]) -> "Distribution":
        bound = copy(self)
        bound.cumulative = cumulative
        return bound

    def estimate(self, values: np.ndarray, failed: int) -> Estimate:
        if self.standardise:
            values = (values - values.mean()) / (values.std() or 1)
        points, counts = np.unique(values, return_counts=True)
        reached = np.cumsum(counts)
        is_whole = (points == np.round(points)).all()
        just_before = points - 1 if is_whole else np.nextafter(points, -np.inf)
        with np.errstate(all="ignore"):
            at, before = self.cumulative(points), self.cumulative(just_before)
        if not np.isfinite(at).all():
            raise InputError("the distribution has no value at one of the replicates")
        before = np.nan_to_num(before).clip(0, 1)  # it may lie outside the formula's domain
        gaps = np.append(reached / len(values) - at, (reached - counts) / len(values) - before)
        gap = float(abs(gaps).max())

        def interval(risk: float) -> tuple[float, float]:
            reach = math.sqrt(math.log(2 / risk) / (2 * len(values))) + failed / len(values)
            return max(gap - reach, 0), min(gap + reach, 1)

        return Estimate(gap, interval)
