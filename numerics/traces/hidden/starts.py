"""The models from which the search for the maximum sets out."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import TraceModel

_RARE_FRAMES = 10
_FIRST_OUTLIERS = 1e-6


def starting_models(frames: Frames, states: int, molecules_differ: bool) -> Iterator[TraceModel]:
    """Levels from k-means; spread over the range, for rare states; with jumps so frequent that
    they inflate the guess of the noise; with one far out, whose frames would pass for
    outliers; and from each trace alone."""
    histogram, traces = frames.histogram, len(frames.offsets) - 1

    def start(levels: ArrayLike, rate: float = 0.03, narrow: float = 1.0) -> TraceModel:
        each = np.zeros(traces) + np.array(levels).reshape(states, -1)
        log_rate = math.log(rate / max(states - 1, 1))
        return TraceModel.of(log_rate, 0.7, each, math.log(frames.noise / narrow), _FIRST_OUTLIERS)

    if not frames.emission.has_level:
        yield start(range(states))
        return
    order, weight = histogram.mean.argsort(), histogram.frames * histogram.weight
    values, counts = histogram.mean[order], weight[order]
    ranks = counts.cumsum()

    def quantiles(shares: ArrayLike) -> np.ndarray:
        return values[ranks.searchsorted(np.multiply(shares, ranks[-1]))]

    low, high = quantiles([0.005, 0.995]).tolist()
    if low == high:
        low, high = quantiles([1e-15, 1 - 1e-15]).tolist()
    usual = values.clip(low, high)
    levels = _k_means(usual, counts, states)
    yield start(levels)
    yield start(np.linspace(low, high, states), 0.003)
    yield start(levels, 1.0, narrow=3.0)
    if states > 2:
        yield start(quantiles((np.arange(states) + 0.5) / states))
    share = min(_RARE_FRAMES / histogram.used, 0.005)
    for far in quantiles([share, 1 - share]):
        if max(low - far, far - high) > 3 * frames.noise:
            yield start(sorted([*_k_means(usual, counts, states - 1), far]))
    if molecules_differ and traces > 1:
        weight, clipped = weight + 1e-12, histogram.mean.clip(low, high)
        total = histogram.by_trace(weight)
        mean = histogram.by_trace(weight * clipped) / total
        power = histogram.by_trace(weight * (clipped - histogram.spread(mean)) ** 2) / total
        yield start(mean + np.linspace(-1, 1, states)[:, None] * np.sqrt(power))


def _k_means(values: np.ndarray, counts: np.ndarray, states: int) -> list[float]:
    """Of values in rising order, whose running sums give the mean of any range."""
    low, high = values.item(0), values.item(-1)
    sizes, sums = np.zeros((2, len(values) + 1))
    counts.cumsum(out=sizes[1:])
    (counts * (values - low)).cumsum(out=sums[1:])
    levels, edges = [low + (high - low) * (i + 0.5) / states for i in range(states)], None
    for _ in range(8):
        cuts = values.searchsorted([(a + b) / 2 for a, b in pairwise(levels)], "right").tolist()
        if edges == (edges := list(pairwise([0, *cuts, len(values)]))):
            break
        for state, (a, b) in enumerate(edges):
            if size := sizes.item(b) - sizes.item(a):
                levels[state] = low + (sums.item(b) - sums.item(a)) / size
    return levels
