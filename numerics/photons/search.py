"""The search for the likelihood's global maximum.

Several starts climb on a small sample of the photons. The distinct maxima move up to a sample
eight times larger, and so on, so that the whole data usually see one start and three or four
Newton steps. While no maximum stands far above one state, each sample gets fresh starts.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.lanes import pack
from twostate.numerics.photons.likelihood import derivatives_at, impossible
from twostate.numerics.photons.threads import climb

Point = Sequence[float] | np.ndarray
"""(E1, E2, p1, k)."""

DECISIVE = 30.0
"""A gain in log-likelihood over one state that no maximum made of noise comes near."""
ROUGH, FINE = 1e-3, 1e-9
SMALLEST_SAMPLE = 60  # photons in a lane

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
    def height(self) -> float:
        return float(self.derivatives[0])


class Landscape:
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
        self.count_rate = max(len(photons) - photons.bursts, 1) / self.duration
        # Infinitely fast exchange looks like one state, at a mean that the fixed values allow.
        corners = product(*((0, 1) if value is None else (value,) for value in fixed[:3]))
        means = [p1 * e1 + (1 - p1) * e2 for e1, e2, p1 in corners]
        self.mean = min(max(self.acceptors / self.photons, min(means)), max(means))

    def summit(self) -> Peak:
        """The global maximum."""
        samples = [self.lanes.steps]
        while samples[0] >= 8 * SMALLEST_SAMPLE:
            samples.insert(0, samples[0] // 8)
        peaks: list[Peak] = []
        for steps in samples:
            whole, floor = steps == self.lanes.steps, self.one_state_height(steps)
            tolerance = FINE if whole and len(peaks) == 1 else ROUGH
            peaks = [self._climb(self._inside(p.point, steps), steps, tolerance) for p in peaks]
            if not any(peak.height > floor + DECISIVE for peak in peaks):
                peaks += [self._climb(self._start(*start), steps) for start in _FIRST_STARTS]
                if whole and not _agree(peaks, floor):
                    peaks += [self._climb(self._start(*start), steps) for start in _MORE_STARTS]
            elif tolerance == FINE:
                return peaks[0]
            peaks = _contenders(peaks, floor)
        return self._climb(peaks[0].point, self.lanes.steps, FINE)

    def one_state_height(self, steps: int | None = None) -> float:
        """The log-likelihood of uncorrelated colours."""
        if steps not in (None, self.lanes.steps):
            return derivatives_at(self.lanes, (self.mean, self.mean, 0.5, 1.0), steps)[0]
        return binomial_height(self.acceptors, self.photons, self.mean)

    def ridge(self, near: Point, parameter: int, value: float) -> Peak:
        """The maximum closest to `near` with one more parameter held."""
        free, start = (
            self.free.copy(),
            np.where(self.free, self._inside(near, self.lanes.steps), near),
        )
        free[parameter], start[parameter] = False, value
        return Peak(*climb(*self.lanes, self.lanes.steps, start, free, 1 / self.duration, ROUGH))

    def _climb(self, start: Point, steps: int, tolerance: float = ROUGH) -> Peak:
        point = [x if held is None else held for x, held in zip(start, self.fixed, strict=True)]
        slowest = 1 / self.duration
        return Peak(*climb(*self.lanes, steps, np.array(point), self.free, slowest, tolerance))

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


def binomial_height(acceptors: int, photons: int, efficiency: float) -> float:
    """The log-likelihood of one state."""
    counts = (acceptors, efficiency), (photons - acceptors, 1 - efficiency)
    return float(sum(count * math.log(chance) for count, chance in counts if count))


def _agree(peaks: Sequence[Peak], floor: float) -> bool:
    """Whether every start led to one peak, clearly above one state."""
    heights = [peak.height for peak in peaks]
    return min(heights) > max(floor + DECISIVE / 5, max(heights) - 10 * ROUGH)


def _contenders(peaks: Iterable[Peak], floor: float) -> list[Peak]:
    """The distinct peaks that more photons could still put first, best first."""
    best, *others = sorted(peaks, key=lambda peak: -peak.height)
    lowest = best.height - 5 - 3 * math.sqrt(max(best.height - floor, 0))
    kept = [best]
    for peak in others:
        if lowest < peak.height < kept[-1].height - 10 * ROUGH:
            kept.append(peak)
    return kept
