"""Statistics of the sorted replicates. Their intervals hold for any distribution."""

import math
from bisect import bisect
from collections.abc import Callable
from copy import copy
from numbers import Real

import numpy as np
from scipy import special

from twostate.errors import InputError
from twostate.theory.arguments import of_type
from twostate.verification.harness.intervals import Measurement, unbounded
from twostate.verification.harness.statistics import Mean, Output, StandardDeviation, Statistic

_ROUNDING = 1e-9
"""A replicate this near a jump of the formula may lie on either side of it."""
_FAR = np.array([1e1, 1e3, 1e9])
"""Multiples of the largest finite replicate that stand in for infinity."""


class Quantile(Statistic):
    """The value that the output `of` stays under with this `probability`: 0.5 for the median.

    A failed replicate counts against either end.
    """

    def __init__(self, probability: float, of: Output = None) -> None:
        of_type(probability, Real, "a quantile is given by a number, such as 0.5")
        if not 0 < probability < 1:
            raise InputError(f"a quantile lies between 0 and 1, not at {probability}")
        self.name = f"{probability:g} quantile"
        self.probability = probability
        self.outputs = (of,)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        ordered = np.sort(values[:, 0])

        def end(ordered: np.ndarray, probability: float, risk: float) -> float:
            """The last replicate that lies below the quantile, but for this risk."""
            total, ranks = len(ordered) + failed, range(len(ordered))
            safe = bisect(ranks, risk, key=lambda rank: special.bdtr(rank, total, probability))
            return float(ordered[safe - failed - 1]) if safe > failed else -math.inf

        def interval(risk: float) -> tuple[float, float]:
            high = -end(-ordered[::-1], 1 - self.probability, risk / 2)
            return end(ordered, self.probability, risk / 2), high

        value = float(np.quantile(ordered, self.probability, method="inverted_cdf"))
        # A replicate above it raises it by 1 over the density there, which the interval shows.
        low, high = interval(0.32)
        spread = math.sqrt(self.probability * (1 - self.probability) / len(ordered))
        sparsity = (high - low) / (2 * spread) if 0 < high - low < math.inf else 1e-12
        above = (1.0 * (values[:, 0] > value) + (values[:, 0] >= value)) / 2
        return Measurement(value, interval, sparsity * above)


class Distribution(Statistic):
    """The claim's formula is the cumulative distribution, a function of the name `variable`.

    What is measured is the largest gap between it and the replicates' own, so the tolerance is in
    probability. The interval is Dvoretzky, Kiefer and Wolfowitz's. With `standardise`, replicates
    are first given a mean of 0 and a variance of 1. The interval is then approximate, and
    depends on the tails as those two do.

    `of` names the output.
    """

    name = "largest gap in the cumulative distribution"
    is_number = False
    formula: Callable[[np.ndarray], np.ndarray]

    def __init__(self, variable: object = "x", of: Output = None, *, standardise: bool = False):
        self.variable = str(variable)
        self._lowest = (
            0.0 if getattr(variable, "is_nonnegative", False) and not standardise else -math.inf
        )
        self.outputs = (of,)
        self.standardise = standardise

    def against(self, formula: Callable[[np.ndarray], np.ndarray]) -> "Distribution":
        """A copy that is measured against `formula`, a function of an array of values."""
        bound = copy(self)
        bound.formula = formula
        return bound

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        if not self.standardise:
            return self._gap(values[:, 0], failed)
        mean, deviation = (s.estimate(values, failed) for s in (Mean(), StandardDeviation()))
        if not 0 < deviation.value < math.inf:
            return unbounded(math.nan, f"they cannot be standardised, since {deviation.caveat}")
        scores = (values[:, 0] - mean.value) / deviation.value
        gap, probes = self._gap(scores, failed), np.quantile(scores, np.linspace(0, 1, 41))

        def interval(risk: float) -> tuple[float, float]:
            """No narrower than the errors of the mean and the deviation would make it."""
            moved = [probes + (mean.value - end) / deviation.value for end in mean.interval(risk)]
            with np.errstate(all="ignore"):
                moved += [probes * deviation.value / end for end in deviation.interval(risk)]
                shifts = [abs(self.formula(x) - self.formula(probes)) for x in moved]
            reach = float(np.nanmax(shifts, initial=0))
            low, high = gap.interval(risk)
            return max(min(low, gap.value - reach), 0), min(max(high, gap.value + reach), 1)

        caveat = deviation.caveat or mean.caveat
        estimate = Measurement(gap.value, interval)
        return estimate.opened(caveat) if caveat or failed else estimate

    def _gap(self, values: np.ndarray, failed: int) -> Measurement:
        points, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        lowest = np.count_nonzero(values == -math.inf)
        step, slack = _spacing(points, counts)
        if np.isinf(values).any():  # the formula must leave the same chance to infinity
            far = np.abs(points).max(initial=1) * _FAR
            below, above = -far[::-1][: len(far) * bool(lowest)], far
            points = np.concatenate([below, points, above])
            counts = np.concatenate([0 * below, counts, 0 * above])
        reached = lowest + np.cumsum(counts)
        nudge = np.minimum(_ROUNDING * abs(points), slack) + np.spacing(abs(points))
        just_before = points - step + nudge if step else points - nudge
        with np.errstate(all="ignore"):
            at, before = self.formula(points + nudge), self.formula(just_before)
            if not np.isfinite(at).all():  # the end of its domain
                at = np.where(np.isfinite(at), at, self.formula(points))
        if not (np.isfinite(at) | (counts == 0)).all():
            raise InputError("the distribution has no value at one of the replicates")
        # It may lie outside the formula's domain.
        before = np.where(just_before < self._lowest, 0, np.nan_to_num(before))
        gaps = [
            reached / len(values) - at,
            before.clip(0, 1) - (reached - counts) / len(values),
            at - 1,
        ]
        gap = float(np.nanmax(np.concatenate(gaps), initial=0))

        def interval(risk: float) -> tuple[float, float]:
            reach = math.sqrt(math.log(2 / risk) / (2 * len(values))) + failed / len(values)
            return max(gap - reach, 0), min(gap + reach, 1)

        return Measurement(gap, interval)


def _spacing(points: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The step of the replicates' lattice, or 0, and a distance that is nothing beside them.

    A formula for whole numbers, or for another lattice, need only be right on it.
    """
    if len(points) < 2:
        return float((points == np.round(points)).all()), math.inf
    slack = 1e-6 * float(np.median(np.diff(points)) * len(points) / 4)
    if (points == np.round(points)).all():
        return 1.0, min(slack, 1e-6)
    gaps = np.diff(points)
    gaps = gaps[gaps > _ROUNDING * abs(points[1:])]
    if len(gaps) < 2 or counts.sum() < 4 * len(points):
        return 0.0, slack
    is_lattice = np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min()), rtol=0, atol=1e-6)
    return float(gaps.min() * is_lattice), 1e-6 * float(gaps.min())
