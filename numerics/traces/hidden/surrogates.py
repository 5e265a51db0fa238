"""Data like the fitted ones, which are truly Markov."""

import math
from copy import deepcopy

import numpy as np

from twostate.numerics.checks import equilibrium
from twostate.numerics.kinetics.paths import record_frames
from twostate.numerics.traces.data import MISSING, Traces, frozen
from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.emissions.emission import Ideal, Lighting
from twostate.numerics.traces.hidden.fitted import FittedTraces
from twostate.numerics.traces.hidden.symbols import batches


def surrogate(fitted: FittedTraces, rng: np.random.Generator) -> Traces:
    data, model, emission = fitted.traces, fitted.model, fitted.emission
    values = np.empty_like(data.values) if emission.kind == data.kind else np.empty(data.frames)
    means, lighting = model.levels.mean(axis=1), fitted.lighting
    brightness = lighting.brightness if lighting else np.ones(len(means))
    rising = np.unique(means, return_index=True)[1]
    shape = np.zeros(len(means) + 1) if model.shape is None else model.shape
    widths, skews = model.noise * math.sqrt(fitted.block), shape[:-1] * math.sqrt(fitted.block)
    for first, last in batches(data.offsets):
        origin, offsets = data.offsets[first], data.offsets[first : last + 1]
        bright = _averaged(fitted, brightness, offsets, deepcopy(rng)) if lighting else np.ones(1)
        paths = _averaged(fitted, brightness * means, offsets, rng) / bright  # the same jumps
        for trace in range(first, last):
            start, stop = data.offsets[trace : trace + 2].tolist()
            own = slice(start - origin, stop - origin)
            level, width, skew = (
                _own(paths[own], means[rising], x[rising])
                for x in (model.levels[:, trace], widths[:, trace], skews.clip(-0.6, 0.6))
            )
            strays = rng.integers(len(level), size=rng.binomial(len(level), model.outliers))
            lit = None
            if lighting and emission.has_totals:
                lit = Lighting(bright[own], lighting.light[start:stop], lighting.dispersion)
            level += _wander(fitted, len(level), rng)
            ideal = Ideal(
                level, width, skew, math.sqrt(shape[-1]), strays, fitted.extremes, data[trace], lit
            )
            values[start:stop] = emission.draw(ideal, rng)
    values[_gaps(fitted)] = MISSING if data.kind == "states" else np.nan
    return data.with_values(emission.kind, values)


def _gaps(fitted: FittedTraces) -> np.ndarray:
    gaps = np.isnan(fitted.lit.of(fitted.traces).signal())
    if fitted.lighting and fitted.emission.has_totals:
        gaps &= fitted.lighting.light == 0
    return gaps


def _averaged(
    fitted: FittedTraces, by_level: np.ndarray, offsets: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Over each frame of new paths."""
    model, offsets = fitted.model, frozen(offsets - offsets[0])
    rates, by_state = model.every_rate / fitted.block, by_level[model.layout.shows]
    start = model.with_twins(model.start) if model.start is not None else None
    start = (equilibrium(rates) if len(rates) > 1 else np.ones(1)) if start is None else start
    exposure, means = model.exposure * (fitted.block == 1), np.empty(offsets[-1])
    hidden = np.empty(len(means), np.int8)
    record_frames(rng, start, rates, by_state, 0 * by_state, exposure, offsets, hidden, means)
    return means


def _wander(fitted: FittedTraces, frames: int, rng: np.random.Generator) -> np.ndarray | float:
    if not (baseline := fitted.model.baseline):
        return 0.0
    noise = rng.standard_normal(-(-frames // fitted.block))
    _correlate(noise, baseline.memory)
    return baseline.size * noise.repeat(fitted.block)[:frames]


def _own(path: np.ndarray, means: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Maps the mean levels, and blends of neighbouring ones, to one molecule's values."""
    if len(means) == 2:
        return own[0] + (path - means[0]) * ((own[1] - own[0]) / (means[1] - means[0]))
    return np.interp(path, means, own)


@kernel
def _correlate(noise: np.ndarray, memory: float) -> None:
    """Turns independent unit noise into an autoregressive series of the same variance."""
    fresh = np.sqrt(1 - memory * memory)
    for t in range(1, len(noise)):
        noise[t] = memory * noise[t - 1] + fresh * noise[t]
