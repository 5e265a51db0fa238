"""Noise with heavy tails, and clipped signals. A Gaussian takes either for brief visits."""

import math

import numpy as np

from twostate.numerics.traces.hidden.frames import GAUSSIAN, Shape, median
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.search import Freedom, Peak, climb

_FEW, _SHARE = 3, 3e-4
"""Outliers, or frames at a limit, matter if they pass this number and this share."""
_TAILS = 0.3, 0.5, 0.7, 0.9, 1.1
_GAIN = 2.0
"""The log-likelihood that heavy tails must gain."""


def with_limits(peak: Peak, freedom: Freedom) -> Peak:
    """Values that pile up at the very end of an otherwise smooth range were clipped."""
    at, signal = peak.at, peak.at.frames.signal
    limits, emitted = [-math.inf, math.inf], at.model.emitted.copy()
    for side, extreme in enumerate((np.fmin, np.fmax)):
        limit = float(extreme.reduce(signal))
        if not _matter(int(np.count_nonzero(piled := signal == limit)), at):
            continue
        steps = np.abs(signal[1:][piled[:-1]] - limit)
        step, nearest = median(steps[steps > 0]), abs(extreme.reduce(signal[~piled]) - limit)
        # A level without noise piles up too, but it is left by jumps only.
        noisy = at.noise[-side].min() > 2 * at.frames.least_noise
        if 4 * nearest < step and (noisy or 4 * step < np.diff(at.levels.mean(axis=1)).min()):
            limits[side] = limit
            if not noisy:  # the state has shrunk to the pile
                emitted[1, -side] = math.log(step)
    if (shape := Shape(0.0, *limits)) == GAUSSIAN:
        return peak
    return climb(at.frames.shaped(shape), at.model.with_emitted(emitted), freedom)


def with_tails(peak: Peak, freedom: Freedom) -> Peak:
    """Where there are outliers, or limits to hide them, tries tails until the likelihood falls."""
    frames, peaks = peak.at.frames, [peak]
    if frames.shape == GAUSSIAN and not _matter(peak.at.strays, peak.at):
        return peak
    if peak.at.noise.max() < 2 * frames.least_noise:  # no noise has no tails
        return peak

    def tried(tails: float) -> Peak:
        shape = frames.shape._replace(tails=tails)
        return climb(frames.shaped(shape), peaks[-1].at.model, freedom)

    for tails in _TAILS:
        peaks = [*peaks[-2:], tried(tails)]
        if peaks[-1].height < peaks[-2].height:
            break
    if len(peaks) == 3 and peaks[2].height < peaks[1].height:
        points = np.array([(each.at.frames.shape.tails, each.height) for each in peaks])
        bend, slope, _ = np.polyfit(points[:, 0], points[:, 1], 2)
        peaks.append(tried(float(-slope / (2 * bend))))
    best = max(peaks, key=lambda each: each.height)
    return best if best.height > peak.height + _GAIN else peak


def _matter(count: float, at: Pass) -> bool:
    return count > max(_FEW, _SHARE * at.table.used)
