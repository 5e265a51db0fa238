"""A model's numbers by name, and the ranges over which a fit may move them."""

import math

import numpy as np

from twostate.numerics.inference.parameters import POPULATIONS, Declared, Range, free, from_zero
from twostate.numerics.inference.rates import stick_shares
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.search import EXPOSURES, OUTLIERS

_FASTEST = 30
"""The highest rate, a frame."""
_KNEE = 10
"""Events in all the data. A rate's error is even in its root below this, and in its log above."""
ANY_EXPOSURE = Range(-2.0, 3.0)
"""For errors alone: an exposure at the end of its range still passes its doubt on to the rates."""
_NOISE_ROOM = 10.0
"""How far the logarithm of the noise may rise, and that of a baseline's step fall."""
_SKEWS, _TAILS = Range(-0.6, 0.6), Range(0.0, 1.5)
"""Up to the skew of one photon after a camera's gain, and tails like Student's with 2."""
_SHORTEST_TIME, _LONGEST_TIME = 0.3, 10
"""Of a baseline: in frames, below which it is white noise, and in lengths of a trace."""


def rate_range(frames: int, dt: float, fastest: float = _FASTEST) -> Range:
    return from_zero(_KNEE / (frames * dt), fastest / dt, 0.5, vague_above=1 / dt, is_rate=True)


def level_range(levels: np.ndarray, at: Pass) -> Range:
    """So wide that its ends do not matter, unless they are the emission's own."""
    wander = at.model.baseline.size if at.model.baseline else 0.0
    room = 3 * (levels.max() - levels.min()) + 30 * at.frames.noise + 5 * wander
    lowest, highest = at.frames.emission.limits
    low, high = max(levels.min() - room, lowest), min(levels.max() + room, highest)
    return Range(low, high, natural=(low == lowest, high == highest))


def molecule_means(at: Pass, model: TraceModel | None = None) -> np.ndarray:
    """[level or log noise, level]"""
    emitted = (model or at.model).emitted
    return emitted[..., 0] + (emitted - emitted[..., :1]) @ at.histogram.shares


def values_of(model: TraceModel, means: np.ndarray) -> dict[str, np.ndarray]:
    """All but the rates between states. A term that the model lacks has zeros, or nothing."""
    lit, states = model.layout.levels - model.layout.blinks, model.states
    shape = np.zeros(model.layout.levels + 1) if model.shape is None else model.shape
    log_step, log_time = np.array(model.baseline or (0.0, 0.0))[:, None]
    return {
        "blinking": np.exp(model.log_rates[states * (states - 1) :]),
        "exposure": np.array(model.exposure),
        "levels": means[0, :lit],
        "dark_level": means[0, lit:],
        "log_noise": means[1, :lit],
        "dark_noise": means[1, lit:],
        "skews": shape[:-1],
        "tails": shape[-1:],
        "outliers": model.point[-1:],
        "log_step": log_step,
        "log_time": log_time,
        "start": np.zeros(states - 1) if model.start is None else stick_shares(model.start),
    }


def declared_for(base: Iterate, states: int, is_frozen: bool) -> Declared:
    """For the levels and terms of `base`, with so many states. What the kinetics do not touch
    is held if the emission `is_frozen`."""
    at, model, emission = base.at, base.at.model, base.at.frames.emission
    values, used = values_of(model, means := molecule_means(at)), at.histogram.used
    values["start"] = np.zeros(states - 1)
    least, has_shape = math.log(at.frames.least_noise), model.shape is not None
    levels = level_range(means[0], at)
    noise = Range(least, max(least, *means[1].tolist()) + _NOISE_ROOM)
    longest = math.log(_LONGEST_TIME * at.histogram.longest)
    kinetic = {
        "blinking": (True, rate_range(used, 1.0)),
        "exposure": (base.options.exposure is None and model.layout.levels > 1, Range(*EXPOSURES)),
        "start": (model.start is not None, POPULATIONS),
    }
    emitted = {
        "levels": (emission.has_level, levels),
        "dark_level": (True, levels),
        "log_noise": (emission.has_width, noise),
        "dark_noise": (emission.has_width, noise),
        "skews": (has_shape, _SKEWS),
        "tails": (has_shape, _TAILS),
        "outliers": (model.outliers * used > 1, from_zero(_KNEE / used, OUTLIERS[1], 1.0)),
        "log_step": (model.baseline is not None, Range(least - _NOISE_ROOM, noise.high, 0.5)),
        "log_time": (model.baseline is not None, Range(math.log(_SHORTEST_TIME), longest, 0.5)),
    }
    return {
        name: (
            free(*values[name].shape)
            if is_free and (name in kinetic or not is_frozen)
            else values[name],
            span,
        )
        for name, (is_free, span) in (kinetic | emitted).items()
    }
