"""Finds the maximum: several starts, each climbed by accelerated expectation-maximisation."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.iterate import SETTLED, Iterate, Options
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.starts import starting_models
from twostate.numerics.traces.hidden.step import step_emission, step_kinetics

EXPOSURES = 0.01, 0.99
"""A fitted exposure stays between these, where its gradient is finite."""
_LOG_RATES = -25.0, 2.0
OUTLIERS = 1e-7, 0.1
_STEPS, _TRIAL_STEPS = 121, 7
_LONGEST_EXPOSURE_STEP = 0.35
_BRISK = 0.1
"""Steps whose squares shrink faster than this need no leap."""
RARE = 1e-3
"""The p-value below which an assumption is dropped or flagged."""
SPLIT_NOISE = 3.2
"""One Gaussian cut in two gives levels 2.7 noise widths apart, so this many are real."""
CLEAR = 3.5
"""Two levels this many noise widths apart leave no doubt about which maximum is the highest."""


def best_climb(frames: Frames, states: int, options: Options) -> Iterate:
    """Unless the first start leaves no doubt, all take a few steps, and the highest goes on."""
    starts = starting_models(frames, states, options.molecules_differ)
    ascents = (_ascent(frames, start, options) for start in starts)
    best = _last(islice(leading := next(ascents), _TRIAL_STEPS))
    if frames.emission.has_level and states > 1 and not _beyond_doubt(best.at):
        for ascent in ascents:
            for trial in islice(ascent, _TRIAL_STEPS):
                if _joined(trial.at, best.at):
                    break
            else:
                if trial.penalised > best.penalised:
                    best, leading = trial, ascent
    return _last(chain([best], leading))


def climb(frames: Frames, model: TraceModel, options: Options) -> Iterate:
    return _last(_ascent(frames, model, options))


def _last(tops: Iterator[Iterate]) -> Iterate:
    return deque(tops, 1)[0]


def _joined(at: Pass, other: Pass) -> bool:
    """Whether two models are so near that they lie on the slopes of one maximum."""
    apart = TraceModel(at.model.layout, np.abs(at.model.point - other.model.point))
    return (
        apart.log_rates.max() < 0.5
        and apart.emitted[1].max() < 0.15
        and (apart.levels**2 * at.histogram.photons < other.variance / 16).all()
    )


def _beyond_doubt(at: Pass) -> bool:
    """Whether the levels are so clear that no other maximum can be higher."""
    states, gaussian = at.model.states, at.frames.emission.has_width
    if at.separation < CLEAR or at.model.outliers > 1e-3:
        return False
    # A state with more scatter than the steps between frames have may hold two.
    if states > 2:
        return gaussian and at.model.noise.max() < 1.25 * at.frames.noise
    return not gaussian or at.model.noise.max() < 1.6 * at.frames.noise


def _ascent(frames: Frames, model: TraceModel, options: Options) -> Iterator[Iterate]:
    """SQUAREM (Varadhan and Roland, Scand. J. Stat. 35, 335): two steps, then a leap along them."""
    longest, bounds = 4.0, _bounds(model, frames, options)
    here, before = pass_of(frames, model._replace(point=_clipped(model.point, bounds))), None
    length = np.inf
    for count in range(_STEPS):
        earlier = length
        model, length, penalty = _improved(here, before, options, bounds)
        yield Iterate(here, options, length, penalty)
        if length < SETTLED:
            return
        if before is None or count % 2 == 0 or length < _BRISK * earlier:
            before, here = here, pass_of(frames, model)
            continue
        leap, stride = _leap(before.model, here.model, model, frames.noise, longest)
        before, here = here, pass_of(frames, model._replace(point=_clipped(leap, bounds)))
        if here.log_likelihood >= before.log_likelihood - 0.5 - 0.05 * penalty:
            longest *= 4 if stride == longest else 1
        else:
            here, longest = pass_of(frames, model), max(longest / 4, 2.0)


def _improved(
    at: Pass, before: Pass | None, options: Options, bounds: np.ndarray
) -> tuple[TraceModel, float, float]:
    """One step; its squared length in standard errors; and the penalty of `Iterate`."""
    model, chain, used = at.model, at.chain, at.histogram.used
    moved, by_log = model.point.copy(), model.kinetics
    by_log[-1] = 1
    information = chain.kinetic_information() * by_log * by_log[:, None]
    bend = _exposure_curvature(at, before, information.item(-1))
    gradient, of_start = chain.kinetic_score * by_log, chain.start_score * by_log
    length = step_kinetics(model.point, gradient, information, of_start, bend, bounds, moved)
    given = at.emission_scores, at.frames.emission.fitted, options.molecules_differ
    shifts, penalty = step_emission(model.point, len(by_log), *given, bounds, moved)
    if model.outliers:
        moved[-1] = min(max(at.strays / used, OUTLIERS[0]), OUTLIERS[1])
        length += (used * (moved[-1] - model.outliers)) ** 2 / (at.strays + 1)
    start = None if model.start is None else start_of(at)
    return TraceModel(model.layout, moved, start), length + shifts, penalty


def step_molecules(at: Pass, options: Options) -> tuple[np.ndarray, float, float]:
    """The molecules' next levels and log noise, with the length and penalty of `step_emission`."""
    emitted, basis = (
        at.model.emitted.copy(),
        np.eye(len(at.variance)) if at.basis is None else at.basis,
    )
    emitted[0] = basis @ emitted[0]
    moved, first = emitted.copy(), at.model.layout.jumps + 1
    bounds = np.ascontiguousarray(_bounds(at.model, at.frames, options)[:, first:])
    given = at.emission_scores, at.frames.emission.fitted, True
    length, penalty = step_emission(emitted.ravel(), 0, *given, bounds, moved.ravel())
    moved[0] = basis.T @ moved[0]
    return moved, length, penalty


def start_of(at: Pass) -> np.ndarray:
    first = at.chain.first_states + 1e-3
    return first / first.sum()


def _exposure_curvature(at: Pass, before: Pass | None, known: float) -> float:
    """Knowing the path would say far more of the exposure than the data do, which makes its steps
    tiny. The secant gives its real curvature, within limits: the other parameters moved too."""
    slope, least = at.chain.kinetic_score.item(-1), known / 30
    if before is not None and (shift := at.model.exposure - before.model.exposure):
        secant = (before.chain.kinetic_score.item(-1) - slope) / shift
        least = max(secant, min(least, abs(slope / shift) / 2))
    return min(max(least, abs(slope) / _LONGEST_EXPOSURE_STEP), known)


def _leap(
    a: TraceModel, b: TraceModel, c: TraceModel, noise: float, longest: float
) -> tuple[np.ndarray, float]:
    """Along three successive models, and its stride. The exposure stays."""
    step, jumps, size = b.point - a.point, a.layout.jumps, a.levels.size
    bend = c.point - b.point - step
    metric = np.full(len(step), a.states / size)
    metric[:jumps], metric[jumps], metric[-1] = 1, 0, 0
    metric[jumps + 1 : jumps + 1 + size] /= noise**2
    ratio = math.sqrt((step * step).dot(metric)) / (math.sqrt((bend * bend).dot(metric)) + 1e-300)
    stride = min(max(ratio, 1.0), longest)
    move = (2 * stride - 2) * step + (stride**2 - 1) * bend
    move[jumps], move[-1] = 0, min(max(move[-1], -0.8 * c.outliers), 4 * c.outliers)
    move[-1 - size : -1] = _clipped(move[-1 - size : -1], (-1, 1))
    return c.point + move, stride


def _bounds(model: TraceModel, frames: Frames, options: Options) -> np.ndarray:
    """The lowest and the highest point."""
    levels = frames.emission.limits
    exposure = EXPOSURES if options.exposure is None else (options.exposure,) * 2
    noise = math.log(frames.least_noise), np.inf
    ends = [_LOG_RATES, exposure, levels, noise, OUTLIERS if options.outliers else (0, 0)]
    size = model.levels.size
    return np.array(ends, float).T.repeat([model.layout.jumps, 1, size, size, 1], axis=1)


def _clipped(values: np.ndarray, bounds: np.ndarray | tuple[float, float]) -> np.ndarray:
    return np.minimum(np.maximum(values, bounds[0]), bounds[1])
