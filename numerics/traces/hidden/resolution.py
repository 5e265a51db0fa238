"""Whether a fit's levels are real ones, and whether its residuals hint at more."""

import math

import numpy as np

from twostate.numerics.traces.hidden.blinking import NEAR_ZERO
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.search import CLEAR

_PLAIN = 100
"""Frames of a clear state, or the log-likelihood that they are worth, that leave no doubt of it."""
_LASTING = 0.2
"""A state that is left more often a frame could be a blend of two others."""
_OVERLAP, _SATELLITE = 1.25, 1 / 3
"""A level within this many noise widths of another, and within this share of the largest step, is
that level's own unsteadiness."""
_PASSING = 0.5
"""A level between others that is left this often a frame is how the signal follows a jump."""
_GLANCE = 100_000


def near_zero(at: Pass) -> float:
    return NEAR_ZERO * float(molecule_means(at)[0].max())


def _steps(at: Pass) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For neighbouring levels: their distance and noise, and the baseline's change in a visit."""
    model, states = at.model, at.model.states
    levels = molecule_means(at)[0, :states]
    order, white = levels.argsort(), at.frames.emission.variance(model.levels, model.noise)
    noise = np.sqrt(white.mean(axis=1)[order] / at.histogram.photons)
    leaving = model.leaving[order] + 1e-12
    visits = 1 / np.maximum(leaving[1:], leaving[:-1])
    change = model.baseline.change(np.maximum(visits, 1)) if model.baseline else 0 * visits
    return np.diff(levels[order]), (noise[1:] + noise[:-1]) / 2, change


def outruns_baseline(at: Pass) -> bool:
    """Smaller steps describe how the baseline departs from its model."""
    steps, _, change = _steps(at)
    return bool((steps > _OVERLAP * change).all())


def is_resolved(at: Pass) -> bool:
    """Whether no level is another's unsteadiness, a passage between two, or a change over time."""
    model, (steps, noise, change) = at.model, _steps(at)
    satellites = (steps < _OVERLAP * np.hypot(noise, change)) & (steps < _SATELLITE * steps.max())
    leaving = model.leaving[molecule_means(at)[0, : model.states].argsort()]
    passages = leaving[1:-1] > max(_PASSING, 3 * leaving[[0, -1]].max())
    return not (satellites.any() or passages.any() or (model.baseline and _has_epochs(at)))


def _has_epochs(at: Pass) -> bool:
    """Whether some level belongs to one part of the record, as when the step itself drifts."""
    model, used = at.model, at.histogram.used
    if not model.mixes(used):
        return True
    shares = at.chain.expected(at.chain.components.T[: model.states])
    least = np.min([part.mean(axis=1) for part in np.array_split(shares, 4, axis=1)], axis=0)
    visits = shares.sum(axis=1) * model.leaving
    return bool(((least < shares.mean(axis=1) / 5) & (visits > _PLAIN)).any())


def is_plain_to_see(at: Pass) -> bool:
    """Whether every level is so clear that fewer need not be tried."""
    model = at.model
    if model.baseline or model.layout.blinks:
        return False
    if model.states == 2 and at.separation > CLEAR:
        return model.populations.min() * at.histogram.used > _PLAIN
    # Merging two states would lose what their distance says, and save what their jumps cost.
    leaving = model.leaving.max()
    worth = min(at.separation, 4) ** 2 / 8 - 2 * leaving * (1 - math.log(leaving))
    # Counted trace by trace, as each molecule could make do with fewer states.
    frames = (at.emission_scores[1, 0] * at.variance).min(axis=0).sum() / at.histogram.photons
    return leaving < _LASTING and worth * frames > _PLAIN


def dwells_between_levels(at: Pass) -> bool:
    """Whether frames far from every level follow one another more often than jumps explain."""
    signal, ends = at.frames.signal[:_GLANCE], np.minimum(at.frames.offsets, _GLANCE)
    photons = at.frames.photons[:_GLANCE] if at.frames.emission.has_totals else 1
    levels, reach = (x.repeat(ends[1:] - ends[:-1], 1) for x in (at.model.levels, 4 * at.variance))
    away = (photons * (signal - levels) ** 2 > reach).all(axis=0)
    count = np.count_nonzero(away)
    by_chance = count * max(count / len(away), at.model.leaving.sum() / at.model.states)
    return bool(np.count_nonzero(away[1:] & away[:-1]) > 1.5 * by_chance + 10)
