"""Clipped signals, and noise that is skewed or has heavy tails. A Gaussian takes each for brief
visits."""

import math

import numpy as np

from twostate.numerics.traces.hidden.emissions.gaussian import NORMAL, Gaussian
from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import places
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.refine import refined
from twostate.numerics.traces.hidden.robust import median
from twostate.numerics.traces.hidden.search import OUTLIERS

_FEW, _SHARE = 3, 3e-4
"""Outliers, or frames at a limit, matter if they pass this number and this share."""
_PROMISING = 3.0
"""The gain that outliers must show, and that the slopes at a Gaussian must promise for a shape."""
_SLIGHT = 0.015
"""A skew or a square of the tails' weight that moves no rate by 1%."""
_IDLE = 0.5
"""Times the root of the frames: more outliers than chance gives."""
_FIRST_TAILS = 0.03, 0.2
"""The squares of their weight, without and with outliers."""


def with_limits(top: Iterate) -> Iterate:
    """Values that pile up at the very end of an otherwise smooth range were clipped."""
    at, signal, model = top.at, top.at.frames.signal, top.at.model
    limits, emitted = [-math.inf, math.inf], model.emitted.copy()
    for side, extreme in enumerate((np.fmin, np.fmax)):
        limit = float(extreme.reduce(signal))
        if not _matter(int(np.count_nonzero(piled := signal == limit)), at) or piled.all():
            continue
        steps = np.abs(signal[1:][piled[:-1]] - limit)
        step, nearest = median(steps[steps > 0]), abs(extreme.reduce(signal[~piled]) - limit)
        # A level without noise piles up too, but it is left by jumps only.
        noisy = model.noise[-side].min() > 2 * at.frames.least_noise
        gap = np.diff(model.levels.mean(axis=1)).min(initial=np.inf)
        if 4 * nearest < step and (noisy or 4 * step < gap):
            limits[side] = limit
            if not noisy:  # the state has shrunk to the pile
                emitted[1, -side] = math.log(step)
    if (shape := Gaussian(*limits)) == NORMAL:
        return top
    return refined(at.frames.shaped(shape), model.with_emitted(emitted), top.options)


def without_idle_outliers(top: Iterate) -> Iterate:
    """A share of outliers that is only chance would take brief visits, and never give any back."""
    model = top.at.model
    if not 0.1 < model.outliers * top.at.histogram.used < _IDLE * math.sqrt(top.at.histogram.used):
        return top
    fewer = refined(
        top.at.frames, model._replace(point=np.append(model.point[:-1], OUTLIERS[0])), top.options
    )
    return fewer if fewer.penalised > top.penalised - _PROMISING else top


def with_shape(top: Iterate, is_rough: bool = False) -> Iterate:
    """Each level's skew and the tails' weight, where they gain more than they cost."""
    at, model = top.at, top.at.model
    if model.shape is not None or not (top.options.outliers and at.frames.emission.has_width):
        return top
    if at.variance.max() < (2 * at.frames.least_noise) ** 2:
        return top  # no noise has no shape
    own = places(model.layout).shape
    if model.baseline:
        wanted = np.zeros(places(model.layout).start.stop, bool)
        wanted[own] = True
        at = pass_of(at.frames, model, wanted)
    scores, information = at.gradient[own].copy(), at.information().diagonal()[own] + 1
    scores[-1] = max(scores[-1], 0)
    has_strays = _matter(model.outliers * at.histogram.used, at)
    if scores @ (scores / information) < 2 * _PROMISING and not has_strays:
        return top
    shape = np.append((scores / information)[:-1].clip(-0.2, 0.2), _FIRST_TAILS[has_strays])
    shaped = refined(at.frames, model._replace(shape=shape), top.options, is_rough)
    is_slight = shaped.at.model.shape is None or abs(shaped.at.model.shape).max() < _SLIGHT
    return top if is_slight else min(top, shaped, key=Iterate.cost)


def _matter(count: float, at: Pass) -> bool:
    return count > max(_FEW, _SHARE * at.histogram.used)
