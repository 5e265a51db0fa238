"""Data sets for a scheme's fit. Each brings what the free fit of its levels found of its noise."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from twostate.numerics.inference.guesses import Sketch
from twostate.numerics.inference.rates import stick_shares
from twostate.numerics.inference.series import DataSet
from twostate.numerics.kinetics import Kinetics
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.fit import LevelFit, fit_levels
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.objective import TraceObjective
from twostate.numerics.traces.hidden.passes import Binned, Pass
from twostate.numerics.traces.hidden.ranges import (
    ANY_EXPOSURE,
    level_range,
    molecule_means,
    rate_range,
    values_of,
)
from twostate.numerics.traces.hidden.search import start_of

_TERMS = "blinking", "skews", "tails", "outliers", "log_step", "log_time"
_SAMPLING = 3.0
"""In standard errors: how far the mean of a data set's molecules may lie from a common level."""


def shows_every_level(fit: LevelFit) -> bool:
    return fit.found.cause in (None, "not_converged")


def averaged_alike(fits: Sequence[LevelFit]) -> list[LevelFit]:
    """Where a data set shows no exchange by which to choose its blocks, it takes those of the
    nearest that does. Its correlated noise would otherwise pass for brief visits."""
    alike = []
    for index, fit in enumerate(fits):
        other, top = fits[_nearest_clear(fits, index)], fit.found.top
        longest = min(1.01 * other.traces.dt * other.found.block / fit.traces.dt, fit.frames / 100)
        block = 2 ** int(np.log2(max(longest, 1)))
        if other.found.block > 1 and top.at.frames.emission.has_width and block > fit.found.block:
            fit = fit_levels(fit.traces, fit.lit, top.at.model.states, top.options, block)
        alike.append(fit)
    return alike


def _nearest_clear(fits: Sequence[LevelFit], index: int) -> int:
    clear = (i for i, fit in enumerate(fits) if shows_every_level(fit))
    return min(clear, key=lambda i: abs(i - index), default=index)


def data_sets(
    kinetics: Kinetics,
    fits: Sequence[LevelFit],
    conditions: Sequence[Mapping[str, float]],
    held: np.ndarray,
    shared: bool,
) -> list[DataSet[TraceObjective]]:
    """`held` has NaN for each free level. If the levels are `shared`, all sets have the same."""
    clear = [i for i, fit in enumerate(fits) if shows_every_level(fit)] or [*range(len(fits))]
    passes = [fit.found.top.at for fit in fits]
    count = len(kinetics.levels)
    means = np.array([molecule_means(at)[0, :count] for at in passes])
    weights = np.array([at.histogram.used * at.model.populations + 1 for at in passes])
    common = np.average(means[clear], 0, weights[clear])
    common_range = level_range(np.append(means, held[~np.isnan(held)]), passes[clear[0]])
    are_known = not np.isnan(held).any() or (shared and any(map(shows_every_level, fits)))
    sets = []
    for index, (fit, known) in enumerate(zip(fits, conditions, strict=True)):
        base, dt = fit.found.top, fit.traces.dt * fit.found.block
        levels = common if shared else means[_nearest_clear(fits, index)]
        levels = np.where(np.isnan(held), levels, held)
        if not (is_used := shows_every_level(fit)):
            base = _with_fewer_levels(fit, levels)
            is_used = are_known and fit.found.cause != "too_fast" and _lies_at(base.at, levels)
        if not kinetics.is_connected and base.at.model.start is None:
            model = base.at.model._replace(start=start_of(base.at))
            base = base._replace(at=pass_of(base.at.frames, model))
        at = base.at
        values = values_of(at.model, molecule_means(at))
        own, declared = values["levels"], {}
        if not is_used:  # left free, a level that is not there would be made of noise or drift
            declared["exposure"] = values["exposure"], ANY_EXPOSURE
        if not shows_every_level(fit):  # it sets out from another set's values, with other terms
            declared |= {key: (values[key], ANY_EXPOSURE) for key in _TERMS}
        if shared or (is_used and at.frames.emission.has_level):
            span = common_range if shared else level_range(np.append(own, levels), at)
            declared["levels"] = held, span
        reach = _SAMPLING * np.sqrt(
            (at.model.levels[:count].T - own).T ** 2 @ at.histogram.shares**2
        )
        offsets = (own - levels).clip(-reach, reach)
        first = at.model.populations if at.model.start is None else at.model.start
        start = stick_shares((first / np.bincount(kinetics.level_of))[[*kinetics.level_of]])
        values |= {"levels": levels, "start": start}
        rates, size = passes[index].model.rates, at.histogram.used
        jumps = rates * _occupancy(passes[index])[:, None]
        is_clear = shows_every_level(fit) or (is_used and not np.isnan(held).any())
        sketch = Sketch(rates / dt, jumps, values, is_clear)
        objective = partial(
            TraceObjective, base, dt, declared=declared, offsets=offsets, is_frozen=not is_used
        )
        is_telling = is_used or np.ptp(own) > 0
        sets.append(DataSet(known, sketch, rate_range(size, dt), objective, bool(is_telling)))
    return sets


def _occupancy(at: Pass) -> np.ndarray:
    """The frames in each state, which need not be those of equilibrium."""
    chain = (
        at.chain if at.frames.emission.has_level else Chain(Binned(at.frames, at.model), at.model)
    )
    return chain.expected(chain.components.T[: at.model.states]).sum(axis=1, dtype=float)


def _lies_at(at: Pass, levels: np.ndarray) -> bool:
    """Whether what the data show is within its noise of these levels, and no blur of two."""
    misses = abs(molecule_means(at)[0, :, None] - levels).min(axis=1)
    return bool((misses**2 * at.histogram.photons < at.variance.mean(axis=1)).all())


def _with_fewer_levels(fit: LevelFit, expected: np.ndarray) -> Iterate:
    """Each of the `expected` levels takes the nearest that the data do show."""
    top = fit.found.top
    frames, model, shape, baseline = top.at.frames, top.at.model, None, None
    if frames.emission.has_level:
        fewer = fit.found.ladder.rich(model.states - 1).at
        nearest = abs(expected[:, None] - molecule_means(fewer)[0]).argmin(axis=1)
        (levels, log_noise), outliers = fewer.model.emitted[:, nearest], fewer.model.outliers
        frames, baseline = fewer.frames, fewer.model.baseline
        shape = None if fewer.model.shape is None else fewer.model.shape[[*nearest, -1]]
    else:  # sequences with one label, which could be any level's
        levels, log_noise, outliers = 0 * model.levels + frames.histogram.extremes[0], 0.0, 0.0
    log_rates = model.log_rates[: model.states * (model.states - 1)]
    model = TraceModel.of(log_rates, model.exposure, levels, log_noise, outliers)
    return top._replace(at=pass_of(frames, model._replace(shape=shape, baseline=baseline)))
