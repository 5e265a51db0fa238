"""Frames averaged in blocks, where a baseline in the likelihood does not do as well.

A trapped bead or a filter takes several frames to follow a jump, and a bead climbs the barrier and
turns back. Blocks make the jumps sharp again. The fit allows for them as for a camera's exposure.
"""

import math

import numpy as np

from twostate.numerics.traces.data import Traces, frozen
from twostate.numerics.traces.hidden.baseline import residual_correlation
from twostate.numerics.traces.hidden.emissions.gaussian import NORMAL
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.robust import noise_of
from twostate.numerics.traces.hidden.search import CLEAR, SPLIT_NOISE, best_climb

_GRADUAL, _FAR = 0.8, 7
"""The share within a frame of a jump, of what the signal moves within so many frames of it."""
_FILTERED, _SMOOTH, _WHITENED = 2.2, 1.5, 1.3
"""The variance of steps over two frames, against one: 1 for white noise, and below 2 with any
baseline. Only a filter gives more. A bead's is smooth, and blocks whiten it."""
_WHITE = 0.15
"""The residuals' correlation below which blocks are long enough."""
_STEADY = 0.96
"""Rates that keep this share of their value when the block doubles have stopped falling."""
_FASTEST = 0.35
"""Frames are not doubled once the relaxation rate times the frame has reached this."""
_FEWEST_FRAMES = 400
_MOST_FILTERED, _LOSSLESS = 250_000, 0.02
"""Longer records are averaged to save time, while this share of the blocks holds a jump."""
_GAUSSIAN_PHOTONS = 12
"""With fewer a frame, a count or a ratio is too coarse for the baseline's Gaussian."""


def averaged(traces: Traces, block: int) -> Traces:
    """The mean of each block's frames. A trace's last block may have fewer."""
    if block == 1:
        return traces
    offsets = np.append(0, (-(-np.diff(traces.offsets) // block)).cumsum())
    starts = np.arange(offsets[-1]) * block
    starts += (traces.offsets - block * offsets)[:-1].repeat(np.diff(offsets))
    seen = np.add.reduceat(~traces.missing, starts)
    means = np.add.reduceat(np.nan_to_num(traces.values), starts).T / np.where(seen, seen, np.nan)
    return Traces(traces.kind, frozen(means.T.copy()), offsets, traces.dt * block, traces.names)


def block_for(traces: Traces, top: Iterate, correlation: float) -> int:
    """For traces whose plain fit leaves this `correlation`, and which a baseline is to explain."""
    at, block = top.at, 1
    if not at.frames.emission.has_width:
        photons = np.nanmean(traces.values) * traces.values.ndim
        return 2 ** max(math.ceil(math.log2(_GAUSSIAN_PHOTONS / photons)), 0)
    smoothness = _smoothness(at.frames.signal) * (at.model.fastest < 1)
    is_gradual = (smoothness > _SMOOTH or at.separation > CLEAR) and _is_gradual(at)
    if (smoothness > _FILTERED or is_gradual) and (
        block := _sharpening(traces, top, correlation)
    ) == 1:
        # Drift or further levels hide the outcome, so the noise alone must say when it is white.
        while smoothness > _SMOOTH and _may_double(at):
            at = _doubled(traces, block := 2 * block, top).at
            smoothness = _smoothness(at.frames.signal) * _SMOOTH / _WHITENED
    if block > 1:
        return block
    # Correlated noise passes for jumps at first, so the rates must be taken again.
    while traces.frames > _MOST_FILTERED * block and 2 * at.model.fastest < _LOSSLESS:
        block *= 2
        at = _doubled(traces, block, top).at
    return block


def _may_double(at: Pass) -> bool:
    return at.model.fastest < _FASTEST and at.histogram.used >= 2 * _FEWEST_FRAMES


def _doubled(traces: Traces, block: int, like: Iterate) -> Iterate:
    """A block spans nearly all of its time, whatever the exposure of the frames in it."""
    frames = Frames.of(averaged(traces, block), NORMAL)
    return best_climb(frames, like.at.model.states, like.options._replace(exposure=None))


def _sharpening(traces: Traces, top: Iterate, correlation: float) -> int:
    """The block at which the noise is nearly independent and the rates have stopped falling; or 1,
    if that leaves no clear levels, as when noise or drift alone made them."""
    block, steady = 1, 0
    while (correlation > _WHITE or steady < 2) and _may_double(top.at):
        fastest = top.at.model.fastest
        longer = _doubled(traces, 2 * block, top)
        left = residual_correlation(longer.at)[0]
        # The fall can pause, so the rates must hold over two doublings.
        steady = 0 if longer.at.model.fastest < 2 * _STEADY * fastest else steady + 1
        if steady >= 2 and 1 - left < 1.03 * (1 - correlation) and not _is_gradual(top.at):
            break  # what is left is a slow drift
        top, block, correlation = longer, 2 * block, left
    return block if top.at.separation > SPLIT_NOISE * (1 + _is_gradual(top.at)) else 1


def _smoothness(signal: np.ndarray) -> float:
    return (noise_of(signal[::2]) / noise_of(signal)) ** 2


def _is_gradual(at: Pass) -> bool:
    """Whether the signal takes many frames over the likeliest jumps. Only lone ones count: a bead
    that climbs the barrier and turns back looks like two sharp jumps."""
    path = np.rint(at.chain.expected(np.arange(at.model.states)[None] @ at.chain.components.T)[0])
    steps, offsets = (
        np.sign(np.diff(at.model.levels.mean(axis=1)[path.astype(int)])),
        at.frames.offsets,
    )
    is_apart = np.diff(jumps := np.flatnonzero(steps), prepend=-np.inf, append=np.inf) > _FAR
    jumps = jumps[is_apart[1:] & is_apart[:-1]]
    trace = offsets.searchsorted(jumps, "right")
    jumps = jumps[(jumps - _FAR >= offsets[trace - 1]) & (jumps + 1 + _FAR < offsets[trace])]
    near, far = (at.frames.signal[jumps + 1 + n] - at.frames.signal[jumps - n] for n in (1, _FAR))
    seen = ~np.isnan(near + far)
    return bool(near[seen] @ steps[jumps][seen] < _GRADUAL * (far[seen] @ steps[jumps][seen]))
