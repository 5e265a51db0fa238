"""Data sets like the fitted one, in which the states are truly Markov."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from twostate.numerics.checks import Seed, generator
from twostate.numerics.traces.data import MISSING, Traces
from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.result import TraceFit, check_fit
from twostate.numerics.traces.hidden.table import batches
from twostate.numerics.traces.simulate import simulate_traces


def surrogate_traces(fit: TraceFit, seed: Seed = 0) -> Traces:
    """A draw from the fitted model, for `assign_states(surrogate, fit)`.

    It has the data's lengths and missing frames, each molecule's levels and noise, the exposure
    and the outliers; the noise's tails, limits and correlation; and for few photons, each frame's
    total or, where states differ in brightness, its illumination. All molecules share the rates.
    """
    check_fit(fit)
    rng, data, model = generator(seed), fit.fitted.traces, fit.fitted.model
    kind = data.kind if fit.emission in ("exact", "binomial") else "signal"
    values = np.empty_like(data.values) if kind != "signal" else np.empty(data.frames)
    means = model.levels.mean(axis=1)
    for trace, path, brightness in _paths(fit, rng):
        start, stop, end = *data.offsets[trace : trace + 2], fit.fitted.ends[trace]
        drawn, measured = values[start:stop], data[trace]
        if kind == "states":
            drawn[:] = np.where(measured == MISSING, MISSING, path)
            continue
        level = _own(path, means, model.levels[:, trace])
        total = measured if data.kind == "signal" else measured[:, 0] + measured[:, 1]
        gaps = np.isnan(total) if data.kind == "signal" else ~(total > 0)
        strays = rng.integers(len(path), size=rng.binomial(len(path), model.outliers))
        if fit.emission == "binomial":
            if lighting := fit.fitted.lighting:
                light = lighting.light[start:stop]
                gaps &= ~(lit := light > 0)
                total[lit] = _totals((light * brightness)[lit], lighting.dispersion, rng)
            level[strays] = rng.random(len(strays))
            drawn[:, 1] = rng.binomial(np.nan_to_num(total).round().astype(int), level)
            drawn[:, 0] = total - drawn[:, 1]
        elif fit.emission == "poisson":
            drawn[:] = rng.poisson(level)
        else:
            drawn[:] = level + _noise(fit, _own(path, means, model.noise[:, trace]), rng)
            drawn[strays] = rng.uniform(*fit.fitted.extremes, len(strays))
            drawn.clip(fit.fitted.shape.low, fit.fitted.shape.high, out=drawn)
        drawn[gaps] = np.nan
        drawn[end - start :] = np.nan
    return data.with_values(kind, values)


def _paths(
    fit: TraceFit, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
    """Each trace's mean level and any brightness. Traces of like length are drawn together."""
    model, offsets, lighting = fit.fitted.model, fit.fitted.traces.offsets, fit.fitted.lighting
    lengths, means = np.diff(offsets), model.levels.mean(axis=1)

    def averaged(levels: np.ndarray, group: np.ndarray, seed: Seed) -> np.ndarray:
        drawn = simulate_traces(
            levels=levels,
            rates=np.maximum(model.rates, 0) / fit.block,
            dt=1.0,
            frames=int(lengths[group].max()),
            traces=len(group),
            exposure=model.exposure if fit.block == 1 else 0.0,
            seed=seed,
        )
        values = np.unique(levels)[drawn.values] if drawn.kind == "states" else drawn.values
        return values.reshape(len(group), -1)

    for first, last in batches(offsets):
        sizes = np.log2(lengths[first:last]).astype(int)
        for size in np.unique(sizes):
            group = first + np.flatnonzero(sizes == size)
            if lighting:  # a copy of the generator draws the same jumps
                bright = averaged(lighting.brightness, group, deepcopy(rng))
                paths = averaged(lighting.brightness * means, group, rng) / bright
            else:
                paths = averaged(means, group, rng)
            for row, trace in enumerate(group.tolist()):
                own = row, slice(lengths[trace])
                yield trace, paths[own], bright[own] if lighting else None


def _totals(means: np.ndarray, dispersion: float, rng: np.random.Generator) -> np.ndarray:
    excess = max(dispersion - 1, 1e-9)
    return rng.poisson(rng.gamma(means / excess, excess))


def _own(path: np.ndarray, means: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Maps the mean levels, and blends of neighbouring ones, to one molecule's values."""
    if len(means) == 2 and means[0] < means[1]:
        return own[0] + (path - means[0]) * ((own[1] - own[0]) / (means[1] - means[0]))
    return np.interp(path, means, own)


def _noise(fit: TraceFit, width: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For blocks, autoregressive noise whose block means scatter as fitted."""
    noise, block, ratio = rng.standard_normal(len(width)), fit.block, fit.fitted.frame_noise
    if tails := fit.fitted.shape.tails:
        noise = np.sinh(tails * noise) / tails
    if block > 1:
        memory = 1 - np.geomspace(1, 1e-5, 200)[:, None]
        lags = np.arange(1, block)
        variance = (1 + 2 * (memory**lags) @ (1 - lags / block)) / block
        _correlate(noise, float(np.interp(ratio**-2, variance, memory[:, 0])))
    return noise * width * ratio


@kernel
def _correlate(noise: np.ndarray, memory: float) -> None:
    """Turns independent unit noise into an autoregressive series of the same variance."""
    fresh = np.sqrt(1 - memory * memory)
    for t in range(1, len(noise)):
        noise[t] = memory * noise[t - 1] + fresh * noise[t]
