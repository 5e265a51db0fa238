"""A probability density against the replicates."""

import math

import numpy as np

from twostate.errors import InputError
from twostate.verification.harness.intervals import Measurement, unbounded
from twostate.verification.harness.order_statistics import Distribution
from twostate.verification.harness.statistics import Output

_KNOTS = 1024
"""The quantiles at which the two are compared. Between them the gap grows by at most one part."""
_MOST_WHOLE_NUMBERS = 10**6


class Density(Distribution):
    """The claim's formula is the density in `variable` or, for whole numbers, each one's chance.

    It is integrated from the lowest replicate on, so it need not say where its support ends. What
    is measured is the largest gap in probability, as for a `Distribution`. `of` names the output.
    """

    name = "largest gap in the integrated density"

    def __init__(self, variable: object = "x", of: Output = None) -> None:
        super().__init__(variable, of)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        count, ordered = len(values), np.sort(values[np.isfinite(values)])
        if len(ordered) < 2:
            return unbounded(math.nan, "the replicates are infinite, and have no density")
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).astype(int)])
        is_whole = (ordered == np.round(ordered)).all()
        if is_whole and knots[-1] - knots[0] <= _MOST_WHOLE_NUMBERS:
            knots = np.arange(knots[0], knots[-1] + 1)
            predicted, slack = self._at(knots).cumsum(), 0.0
        else:
            predicted, slack = self._integrated(knots)
        gap = float(abs(np.searchsorted(ordered, knots, "right") / count - predicted).max())

        def interval(risk: float) -> tuple[float, float]:
            """Dvoretzky, Kiefer and Wolfowitz's, and what may lie below the lowest replicate."""
            rarity = math.log(4 / risk)
            reach = math.sqrt(rarity / (2 * count)) + (rarity + failed) / count + slack
            return max(gap - reach, 0), gap + reach

        return Measurement(gap, interval)

    def _integrated(self, knots: np.ndarray) -> tuple[np.ndarray, float]:
        """From the first knot to each, and how far the gap may be from that at the knots."""
        from scipy.integrate import cubature

        def masses(shares: np.ndarray) -> np.ndarray:
            return self._at(knots[:-1] + shares * np.diff(knots)) * np.diff(knots)

        found = cubature(masses, [0], [1], atol=1e-6, rtol=0, max_subdivisions=100)
        return np.append(0, found.estimate.cumsum()), float(found.error.sum()) + 1 / _KNOTS

    def _at(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            densities = np.broadcast_to(self.formula(points.ravel()), points.size)
        if not np.isfinite(densities).all():
            place = points.flat[np.isfinite(densities).argmin()]
            raise InputError(f"the density has no value at {place:.6g}, among the replicates")
        return densities.reshape(points.shape)
