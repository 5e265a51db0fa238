"""The search for the likelihood's global maximum.

Several starts climb on a small sample of the photons. The distinct maxima move up to a sample
up to eight times larger, and so on. While no maximum stands far above one state, each sample gets
fresh starts. All that is done in single precision, and the whole data usually see two such passes
and a last one in double.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.gains import DECISIVE
from twostate.numerics.photons.kernel import Aim
from twostate.numerics.photons.lanes import pack
from twostate.numerics.photons.likelihood import impossible
from twostate.numerics.photons.threads import climb, evaluate

Point = Sequence[float] | np.ndarray
"""(E1, E2, p1, k)."""

SAME = 0.01
"""Maxima this close in log-likelihood are taken for one."""
GROWTH = 8  # the most, from one sample to the next
SMALLEST_SAMPLE = 60  # photons in a lane

PASSING = Aim(tolerance=0.1, last_length=0.03, last_gain=100.0, single=True)
"""For a lone maximum on a sample, which the next sample moves by more."""
ROUGH = Aim(tolerance=1e-3, last_length=0.02, last_gain=0.03, single=True)
"""For log-likelihoods that are compared."""
NEAR = Aim(tolerance=1e-3, last_length=1e-3, last_gain=100.0, single=True)
"""So close that one pass of the next is usually enough."""
FINE = Aim(tolerance=1e-9, last_length=3e-5, last_gain=1e-3, single=False)
PROFILE = FINE._replace(tolerance=1e-3)

# How far a start's efficiencies lie from the mean, as shares of the way to 0 and to 1.
_EVEN, _RARE_HIGH, _RARE_LOW = (0.5, 0.5), (0.1, 0.8), (0.8, 0.1)
_FIRST_STARTS = ((_EVEN, 0.2), (_RARE_HIGH, 0.03), (_RARE_LOW, 0.03))  # with k / n
_MORE_STARTS = tuple(product((_EVEN, (0.2, 0.2), (0.01, 0.9), (0.9, 0.01)), (1e-3, 0.03, 0.4, 5.0)))


class Peak(NamedTuple):
    point: np.ndarray
    derivatives: np.ndarray
    """The log-likelihood, its gradient and its flattened Hessian."""
    converged: bool

    @property
    def log_likelihood(self) -> float:
        return float(self.derivatives[0])


class TwoStateLikelihood:
    """The two-state likelihood of two-colour photons, with some of (E1, E2, p1, k) fixed."""

    def __init__(self, photons: Photons, fixed: Sequence[float | None]) -> None:
        if impossible(photons, fixed[:2]):
            raise InputError(
                f"Efficiencies of {fixed[0]:g} and {fixed[1]:g} cannot give these photons: one has "
                "a colour that neither state emits, or two colours arrive at the same time."
            )
        self.fixed, self.lanes = fixed, pack(photons)
        self.free = np.array([value is None for value in fixed])
        self.photons, self.acceptors = len(photons), photons.acceptors
        self.duration = photons.duration or 1.0
        self.count_rate = 1 / (photons.mean_gap or 1.0)
        # Infinitely fast exchange looks like one state, at a mean that the fixed values allow.
        corners = product(*((0, 1) if value is None else (value,) for value in fixed[:3]))
        means = [p1 * e1 + (1 - p1) * e2 for e1, e2, p1 in corners]
        self.mean = min(max(self.acceptors / self.photons, min(means)), max(means))

    def maximum(self) -> Peak:
        """The global maximum."""
        peaks: list[Peak] = []
        alone = False
        for steps in _samples(self.lanes.steps):
            whole = steps == self.lanes.steps
            aim = ROUGH if not alone else NEAR if whole else PASSING
            peaks = [self._climb(self._inside(peak.point, steps), steps, aim) for peak in peaks]
            if alone and not whole:
                continue
            floor = self.of_one_state(steps)
            if not any(peak.log_likelihood > floor + DECISIVE for peak in peaks):
                peaks += [self._climb(self._start(*start), steps) for start in _FIRST_STARTS]
                if whole and not _agree(peaks, floor):
                    peaks += [self._climb(self._start(*start), steps) for start in _MORE_STARTS]
            peaks = _contenders(peaks, floor)
            alone = len(peaks) == 1 and peaks[0].log_likelihood > floor + DECISIVE
        return self._climb(peaks[0].point, self.lanes.steps, FINE)

    def of_one_state(self, steps: int | None = None) -> float:
        """The log-likelihood of uncorrelated colours."""
        if steps and steps < self.lanes.steps:
            return evaluate(self.lanes, steps, np.array([self.mean, self.mean, 0.5, 1.0]), True)[0]
        return binomial_likelihood(self.acceptors, self.photons, self.mean)

    def profile(self, near: Point, parameter: int, value: float) -> Peak:
        """The maximum closest to `near` with one more parameter held."""
        free, start = (
            self.free.copy(),
            np.where(self.free, self._inside(near, self.lanes.steps), near),
        )
        free[parameter], start[parameter] = False, value
        return Peak(*climb(self.lanes, self.lanes.steps, start, free, 1 / self.duration, PROFILE))

    def _climb(self, start: Point, steps: int, aim: Aim = ROUGH) -> Peak:
        point = [x if held is None else held for x, held in zip(start, self.fixed, strict=True)]
        slowest = 1 / self.duration
        return Peak(*climb(self.lanes, steps, np.array(point), self.free, slowest, aim))

    def _start(self, shares: tuple[float, float], speed: float) -> Point:
        mean = min(max(self.mean, 1e-6), 1 - 1e-6)
        low, high = mean * (1 - shares[0]), mean + (1 - mean) * shares[1]
        p1, rate = (high - mean) / (high - low), speed * self.count_rate
        first, second = self.fixed[:2]
        falling = (first is not None and first > mean) or (second is not None and second < mean)
        return (high, low, 1 - p1, rate) if falling else (low, high, p1, rate)

    def _inside(self, point: Point, steps: int) -> Point:
        """Moves a sample's maximum off the boundaries, which more photons may not share."""
        margin = 0.01 / steps
        shares = (min(max(share, margin), 1 - margin) for share in point[:3])
        return (*shares, max(point[3], 4 * self.lanes.steps / steps / self.duration))


def binomial_likelihood(acceptors: int, photons: int, efficiency: float) -> float:
    """The log-likelihood of one state."""
    counts = (acceptors, efficiency), (photons - acceptors, 1 - efficiency)
    return float(sum(count * math.log(chance) for count, chance in counts if count))


def gain_over_one_state(photons: Photons, log_likelihood: float) -> float:
    """How far this log-likelihood of two-colour photons lies above that of one state."""
    acceptors = photons.acceptors
    return log_likelihood - binomial_likelihood(acceptors, len(photons), acceptors / len(photons))


def _samples(steps: int) -> list[int]:
    """Sizes that grow evenly from the smallest to the whole."""
    if steps < 2 * SMALLEST_SAMPLE:
        return [steps]
    ratio = SMALLEST_SAMPLE / steps
    stages = math.ceil(-math.log(ratio, GROWTH))
    return [round(steps * ratio ** (left / stages)) for left in range(stages, -1, -1)]


def _agree(peaks: Sequence[Peak], floor: float) -> bool:
    """Whether every start led to one peak, clearly above one state."""
    log_likelihoods = [peak.log_likelihood for peak in peaks]
    return min(log_likelihoods) > max(floor + DECISIVE / 5, max(log_likelihoods) - SAME)


def _contenders(peaks: Iterable[Peak], floor: float) -> list[Peak]:
    """The distinct peaks that more photons could still put first, best first."""
    best, *others = sorted(peaks, key=lambda peak: -peak.log_likelihood)
    gain = max(best.log_likelihood - floor, 0)
    # With slow exchange a sample holds few dwells, however many its photons.
    lowest = best.log_likelihood - 5 - max(3 * math.sqrt(gain), gain / 2)
    kept = [best]
    for peak in others:
        if lowest < peak.log_likelihood < kept[-1].log_likelihood - SAME:
            kept.append(peak)
    return kept
