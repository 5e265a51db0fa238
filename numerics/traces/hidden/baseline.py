"""A baseline that wanders or drifts. A hidden Markov model takes it for further levels, or for
brief visits."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numba import uint64

from twostate.numerics.threads import each_of
from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.filtered import Predicted, pass_of
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import Baseline, TraceModel
from twostate.numerics.traces.hidden.noise import with_shape
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.refine import refined
from twostate.numerics.traces.hidden.robust import quantiles, sample
from twostate.numerics.traces.hidden.search import best_climb

_RECENT = 16
"""Residuals are also set against the mean of about so many before them, which shows slow wander."""
_ERRORS = 3.0
_PLAINLY, _MATERIAL = 6.0, 0.05
"""Levels are plainly apart at this many widths; the share of variance that moves rates by 1%."""
_SPANS, _MOST_REGRESSED = np.unique(np.geomspace(1, 2048, 40).round().astype(int)), 100_000
"""The numbers of earlier frames whose sums predict a residual, and the frames that are used."""
_SAMPLE = 24_000
_WANDER_TIME, _DRIFT_WINDOW = 5.0, 400
"""In frames: the correlation time of one start, and the running mean that another takes off."""


def residual_correlation(at: Pass) -> tuple[float, float]:
    """The share of the residuals' variance that lasts to the next frame, and for longer; each less
    three standard errors. They are at most 0 if the noise is independent."""
    shares = at.chain.expected(at.chain.components.T[1:])
    reach = 3 * math.sqrt(at.variance.sum() / at.variance.size)
    near, recent = _lagged(at.frames.values, at.histogram.offsets, at.model.levels, shares, reach)
    error = _ERRORS / math.sqrt(at.histogram.used)
    return near - error, recent - error / math.sqrt(2 * _RECENT)


def matters(correlation: float, at: Pass) -> bool:
    """Whether it adds much to the noise over the frames that it takes to tell two levels apart."""
    frames = (_PLAINLY / (at.separation + 1e-9)) ** 2 if at.model.layout.levels > 1 else _RECENT
    return correlation * min(max(frames, 1), _RECENT) > _MATERIAL


@kernel
def _lagged(
    signal: np.ndarray, offsets: np.ndarray, levels: np.ndarray, shares: np.ndarray, reach: float
) -> tuple[float, float]:
    """The residuals, each held within `reach`, times the last one and the recent ones' mean."""
    near, far, power = 0.0, 0.0, 1e-300
    for trace in range(len(offsets) - 1):
        before = recent = 0.0
        for t in range(uint64(offsets[trace]), uint64(offsets[trace + 1] - 1)):
            residual = signal[t] - levels[0, trace]
            for i in range(len(shares)):
                residual -= shares[i, t] * (levels[i + 1, trace] - levels[0, trace])
            residual = min(max(residual, -reach), reach) if residual == residual else 0.0
            near, far, power = (
                near + before * residual,
                far + recent * residual,
                power + residual**2,
            )
            before, recent = residual, recent * (1 - 1 / _RECENT) + residual * (1 / _RECENT)
    return near / power, far / power


def with_baseline(top: Iterate, like: Iterate | None = None) -> Iterate:
    """Roughly, on a sample, whether or not it gains. It starts from the baseline of a model that it
    is `like`, and gets a shape as `with_shape` decides."""
    frames, options = top.at.frames, top.options
    part, traces = frames, np.arange(len(frames.offsets) - 1)
    if len(frames.signal) > 1.5 * _SAMPLE:
        part, traces = frames.sample(_SAMPLE)
        options = options._replace(molecules_differ=False)
    starts = list(_starts(top, like.at.model.baseline if like else None))
    own = [start.with_emitted(start.emitted[..., traces]) for start in starts]
    tried = each_of(
        lambda i: refined(part, own[i], options, is_rough=True), len(own), frames.is_large
    )
    best = min(tried, key=Iterate.cost)
    start, best = starts[tried.index(best)], with_shape(best, is_rough=True)
    if part is frames:
        return best
    shifts = (best.at.model.emitted - start.emitted[..., traces]).mean(axis=-1, keepdims=True)
    at = pass_of(frames, best.at.model.with_emitted(start.emitted + shifts))
    return top._replace(at=at, length=0.0)


def richer_gain(at: Pass) -> float:
    """What a baseline with any spectrum would gain: that of the best linear prediction of each
    frame's residual from earlier ones, over many times. A further level must gain more."""
    ideal = at.model.levels.repeat(np.diff(at.frames.offsets), axis=1)
    if len(ideal) > 1:
        ideal = (ideal * at.chain.expected(at.chain.components.T)).sum(axis=0, keepdims=True)
    reach = 4 * math.sqrt(at.variance.mean())
    residuals = np.nan_to_num(steadied(at).signal - ideal[0])[:_MOST_REGRESSED]
    residuals[abs(residuals) > reach] = 0  # outliers, to the model too
    sums, every = np.append(0, residuals.cumsum()), np.arange(len(residuals))
    earlier = sums[every] - sums[np.maximum(every - _SPANS[:, None], 0)]
    along = earlier @ residuals
    explained = (
        along @ np.linalg.lstsq(earlier @ earlier.T, along)[0] / (residuals @ residuals + 1e-300)
    )
    gain = -at.histogram.used / 2 * math.log1p(-min(explained, 0.99))
    return gain - len(_SPANS) / 2 - math.log(at.histogram.used)  # by chance, and for a second time


def steadied(at: Pass) -> Frames:
    """The frames, less the baseline that the frames before each predict."""
    if not at.model.baseline:
        return at.frames
    return replace(at.frames, signal=at.frames.signal - Predicted(at.frames, at.model).baseline())


def _starts(top: Iterate, known: Baseline | None) -> Iterator[TraceModel]:
    frames, model = top.at.frames, top.at.model
    noise, emitted = float(model.noise.mean()), model.emitted.copy()
    emitted[1] = np.minimum(emitted[1], math.log(1.2 * frames.noise)) - 0.2
    wander = Baseline(math.log(0.6 * noise * math.sqrt(2 / _WANDER_TIME)), math.log(_WANDER_TIME))
    yield model.with_emitted(emitted)._replace(baseline=known or wander)
    trend = _running_mean(frames)
    level = best_climb(replace(frames, signal=frames.signal - trend), model.states, top.options).at
    emitted = level.model.emitted.copy()
    emitted[0] += np.add.reduceat(trend, frames.offsets[:-1]) / np.diff(frames.offsets)
    size = max(
        float(np.std(trend - emitted[0].mean(axis=0).repeat(np.diff(frames.offsets)))), noise / 10
    )
    time = 3 * min(frames.histogram.longest, 10 * _DRIFT_WINDOW)
    drift = Baseline(math.log(size * math.sqrt(2 / time)), math.log(time))
    yield level.model.with_emitted(emitted)._replace(baseline=drift)


def _running_mean(frames: Frames) -> np.ndarray:
    """Within each trace, of values that are held near the usual ones."""
    low, high = quantiles(sample(frames.signal), 0.002, 0.998)
    seen, lengths = ~np.isnan(frames.signal), np.diff(frames.offsets)
    sums = np.zeros((2, len(seen) + 1))
    np.cumsum(
        [seen, np.where(seen, frames.signal.clip(low, high) - low, 0)], axis=1, out=sums[:, 1:]
    )
    every = np.arange(len(seen))
    first = np.maximum(every - _DRIFT_WINDOW // 2, frames.offsets[:-1].repeat(lengths))
    last = np.minimum(every + _DRIFT_WINDOW // 2, frames.offsets[1:].repeat(lengths))
    count, total = sums[:, last] - sums[:, first]
    return low + total / np.maximum(count, 1)
