"""Traces fitted with a state for each level and free rates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.bleaching import Lit
from twostate.numerics.traces.hidden.blocks import averaged, block_for
from twostate.numerics.traces.hidden.brightness import with_brightness
from twostate.numerics.traces.hidden.choice import MOST_LEVELS, Ladder, with_own_start
from twostate.numerics.traces.hidden.emissions.binomial import Binomial
from twostate.numerics.traces.hidden.emissions.gaussian import NORMAL
from twostate.numerics.traces.hidden.fitted import FittedTraces
from twostate.numerics.traces.hidden.frames import Frames, emission_of
from twostate.numerics.traces.hidden.iterate import Iterate, Options
from twostate.numerics.traces.hidden.kinetics import BLENDS
from twostate.numerics.traces.hidden.noise import with_limits, with_shape
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.refine import refined, settled
from twostate.numerics.traces.hidden.robust import sample
from twostate.numerics.traces.hidden.search import best_climb

MOST_LABELS = 12
MOST_BLENDED = 8
"""States of a signal's scheme. A frame's blends grow as their square, and each is a matrix."""
_FEWEST_FRAMES = 10
_SHOT_NOISE = 3.0
"""Totals with a larger variance over their mean are not counted photons."""
_MANY_BLENDS, _EXCESS = 0.05, 1.1
"""Jumps a frame; and a variance over that of shot noise, beyond which there is other noise."""
_LUMPS_SHOW = 2 * BLENDS
"""In noise widths between levels. Beyond it, binomial blends would leave gaps between them."""


class Levels(NamedTuple):
    top: Iterate
    ladder: Ladder
    block: int
    """How many frames were averaged into one."""
    cause: str | None
    """Why the estimates are to be withheld, if they are."""
    is_misfit: bool = False
    """Whether the data have a further level than was asked for."""


@dataclass(frozen=True, eq=False)
class LevelFit:
    traces: Traces
    lit: Lit
    frames: int
    """Those that were fitted, before any averaging."""
    found: Levels

    def fitted(self, at: Pass) -> FittedTraces:
        """For a model of the same frames."""
        frames = at.frames
        given = at.model, frames.emission, frames.lighting, at.histogram.extremes, self.found.block
        return FittedTraces(self.traces, self.lit, *given)


def scheme_limits(is_labelled: bool) -> tuple[int, int]:
    """The most states, and the most levels."""
    return (MOST_LABELS, MOST_LABELS) if is_labelled else (MOST_BLENDED, MOST_LEVELS)


def fit_levels(
    traces: Traces, lit: Lit, levels: int | None, options: Options, block: int | None = None
) -> LevelFit:
    """The states come out by rising level. What is None the data choose."""
    live = lit.of(traces)
    frames = Frames.of(live, emission := emission_of(live))
    if (used := frames.histogram.used) < _FEWEST_FRAMES:
        raise InputError(f"A fit needs {_FEWEST_FRAMES} frames with a value, and there are {used}.")
    if not emission.has_level:
        levels = traces.states if traces.states > 1 else levels or 1
        options = options._replace(exposure=0.0, blinking=False)
    ladder = _ladder(frames, levels, options)
    if block is None and ladder.wanders(first := levels or 2):
        block = block_for(live, ladder.plain(first), ladder.correlation(first)) if first > 1 else 1
    found = None
    if block and (block > 1 or not emission.has_width):
        wider = options._replace(exposure=None) if block > 1 else options
        coarse = Frames.of(averaged(live, block), NORMAL)
        found = _chosen(_ladder(coarse, levels, wider), levels, block)
        # Few photons lose by Gaussian noise, unless a baseline needs it.
        if not emission.has_width and (
            found.cause == "too_fast" or not found.top.at.model.baseline
        ):
            found = None
    found = found or _chosen(ladder, levels, 1)
    top = found.top
    if (rising := top.at.model.rising()) is not top.at.model or rising.baseline:
        top = refined(top.at.frames, rising, top.options)
    if not found.cause:
        top = _finished(settled(top), averaged(live, found.block))
        found = found._replace(cause=None if top.converged else "not_converged")
    lighting = top.at.frames.lighting
    used = top.at.histogram.used if lighting and found.block == 1 else used
    return LevelFit(traces, lit, used, found._replace(top=top))


def _ladder(frames: Frames, levels: int | None, options: Options) -> Ladder:
    """Every rung must see the same frames, so any clipping is found first."""
    options = options._replace(outliers=options.outliers and frames.emission.has_outliers)
    first = best_climb(frames, levels or 2, options)
    if options.outliers and frames.emission.has_width:
        first = with_limits(first)
    return Ladder(first.at.frames, options, first)


def _chosen(ladder: Ladder, levels: int | None, block: int) -> Levels:
    if levels is None:
        top = ladder.highest()
        return Levels(
            top, ladder, block, ladder.doubt(top if top.at.model.states > 1 else ladder.rich(2))
        )
    top = ladder.rich(levels)
    cause = ladder.doubt(top)
    if cause or levels == 1 or not ladder.is_suspect(top) or not (more := ladder.further(top)):
        return Levels(top, ladder, block, cause)
    blinks = more.at.model.layout.blinks
    return Levels(more if blinks else top, ladder, block, None, is_misfit=not blinks)


def _finished(top: Iterate, traces: Traces) -> Iterate:
    """Adds what only all the data, or both channels, can show."""
    model = top.at.model
    if model.baseline:
        top = with_shape(with_own_start(top))
    if traces.kind != "counts" or model.states == 1:
        return top
    top = with_brightness(top, traces)
    if not model.baseline and top.at.frames.emission.has_width and _is_binomial(top.at, traces):
        counted = refined(
            Frames.of(traces, Binomial()), top.at.model._replace(shape=None), top.options
        )
        top = with_brightness(counted, traces)
    return top


def _is_binomial(at: Pass, traces: Traces) -> bool:
    """Whether photons were counted, and a Gaussian ratio does worse than their own law: in a dim
    state, or where many frames are blends, whose shot noise exceeds that of either level."""
    model, lighting = at.model, at.frames.lighting
    brightness = lighting.brightness[: model.states] if lighting else np.ones(model.states)
    brightness = brightness / brightness.dot(model.populations)
    is_counted = lighting is not None and lighting.dispersion < _SHOT_NOISE
    if is_counted and emission_of(traces, brightness.min()).has_totals:
        return True
    has_blends = model.flux > _MANY_BLENDS and at.separation < _LUMPS_SHOW
    if not (has_blends and emission_of(traces, 0).has_totals):
        return False
    totals, levels = sample(traces.values).sum(axis=1), model.levels[: model.states]
    shot = levels * (1 - levels) * np.mean(1 / np.maximum(totals, 1)) / brightness[:, None]
    return bool(at.variance[: model.states].sum() < _EXCESS * shot.sum())
