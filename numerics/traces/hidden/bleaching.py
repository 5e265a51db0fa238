"""Finds where each trace bleaches, and where its intensities show a blink."""

from typing import NamedTuple

import numpy as np

from twostate.numerics.traces.data import Traces, frozen
from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.darkness import DARK, dark_frames
from twostate.numerics.traces.hidden.emissions.gaussian import NORMAL
from twostate.numerics.traces.hidden.frames import Frames, median, noise_of, quantiles, sample

_BLOCK = 8
_MANY = 20
"""Visits that show how long one lasts."""
_EVIDENCE = 4.0
"""A tail must be worth this many frames that are plainly dark."""


class Lit(NamedTuple):
    """The frames in which both dyes work."""

    ends: np.ndarray
    """For each trace, the index in `values` after its last unbleached frame."""
    blinks: np.ndarray = np.empty(0, int)
    """The dark frames before that."""

    def of(self, traces: Traces) -> Traces:
        """With the other frames missing."""
        cut = np.flatnonzero(self.ends < traces.offsets[1:])
        if not (cut.size or self.blinks.size):
            return traces
        values = traces.values.copy()
        values[self.blinks] = np.nan
        for trace in cut:
            values[self.ends[trace] : traces.offsets[trace + 1]] = np.nan
        return traces.with_values(traces.kind, values)


def lit_frames(traces: Traces, *, ends_low: bool = False) -> Lit:
    """If the molecule itself `ends_low`, a last level near zero is no sign of bleaching."""
    lit, offsets = Lit(traces.offsets[1:]), traces.offsets
    if traces.kind == "states":
        return lit
    if traces.kind == "signal":
        lit = Lit(_before_wild_tail(Frames.of(traces, NORMAL)))
    else:
        lit = Lit(*dark_frames(traces.values[:, 0] + traces.values[:, 1], offsets))
        if traces.acceptor_laser is not None:
            ends, blinks = dark_frames(traces.acceptor_laser, offsets)
            lit = Lit(np.minimum(lit.ends, ends), np.union1d(lit.blinks, blinks))
            ends_low |= bool((ends < offsets[1:]).any())  # that channel has told of the acceptor
    if not ends_low:
        lit = lit._replace(
            ends=_before_dark_tail(Frames.of(lit.of(traces), NORMAL), frozen(lit.ends))
        )
    before = lit.blinks < lit.ends[offsets.searchsorted(lit.blinks, "right") - 1]
    return lit._replace(blinks=lit.blinks[before])


def _before_wild_tail(frames: Frames) -> np.ndarray:
    """Once the donor is gone, a ratio is one of noise to noise, and leaps about."""
    steps, offsets = np.empty_like(frames.signal), frames.offsets
    np.subtract(frames.signal[1:], frames.signal[:-1], out=steps[:-1])
    steps[offsets[1:] - 1] = np.nan
    np.negative(np.abs(steps, out=steps), out=steps)
    calm = -_means(frozen(steps), offsets[:-1], offsets[1:], 20, -np.inf)
    noise = median(calm)
    if not 0 < noise < np.inf:
        return offsets[1:]
    limits = -3 * np.maximum(calm, noise)
    found = _tails(steps, offsets, limits, 2 * noise, 3 * _EVIDENCE)
    for trace in (found < offsets[1:]).nonzero()[0]:  # real jumps stay within the levels
        head, tail = np.split(
            frames.signal[offsets[trace] : offsets[trace + 1]], [found[trace] - offsets[trace] + 1]
        )
        if len(sample(head)) < _BLOCK or np.ptp(sample(tail)) < 1.5 * np.ptp(sample(head)):
            found[trace] = offsets[trace + 1]
    return np.minimum(found + 1, offsets[1:])


def _before_dark_tail(frames: Frames, ends: np.ndarray) -> np.ndarray:
    """A last level near zero is bleaching if molecules never leave it, or if it lasts far longer
    than any visit that ends."""
    signal, offsets, noise = frames.values, frames.offsets, frames.noise
    lasts = frozen(np.maximum(ends - 2 * _BLOCK, offsets[:-1]))
    finals = _means(signal, lasts, ends, 2 * _BLOCK, np.nan)
    blocks = _blocks(signal)
    live = sample(blocks)
    if not len(live):
        return ends
    lowest, bright = quantiles(live, 0.05, 0.95)
    if bright < -2 * lowest:  # a signal that lies as much below zero is no brightness
        return ends
    near_zero = DARK * bright
    finals = finals[np.abs(finals) < near_zero]
    if not len(finals):
        return ends
    dark = median(finals[finals <= quantiles(finals, 0.05)[0] + noise])
    limit = min(dark + 1.2 * noise, (dark + bright) / 2, dark + near_zero)
    found = _tails(signal, offsets, np.full(len(ends), limit), noise, 2 * _EVIDENCE)
    levels = _means(signal, frozen(found), ends, 32 * _BLOCK, np.nan)
    found = np.where(np.abs(levels) < near_zero, found, ends)
    heads = _means(signal, offsets[:-1], frozen(found.view()), 32 * _BLOCK, 0.0)
    for trace in np.flatnonzero((found < ends) & (levels > DARK * heads)):
        if _moves(signal[found[trace] : ends[trace]]):  # a dim molecule among bright ones
            found[trace] = ends[trace]
    in_head = _before(found, offsets)
    low = blocks < dark + 0.3 * noise
    if (low & in_head).sum() < 0.05 * (low & ~in_head).sum() and in_head.any():
        return found
    visits = _visits((blocks < dark + 2 * noise) & in_head)
    if len(visits) < _MANY:
        return ends
    return np.where(ends - found > 3 * visits.max(), found, ends)


def _moves(tail: np.ndarray) -> bool:
    """Whether it has steps, which no bleached dye makes. Noise alone spans 1.2 of its widths."""
    low, high = quantiles(sample(_blocks(tail)), 0.05, 0.95)
    return high - low > 3 * noise_of(tail)


def _blocks(values: np.ndarray) -> np.ndarray:
    """The means of runs of frames, whichever traces they belong to."""
    whole = values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    return whole @ np.full(_BLOCK, 1 / _BLOCK)


def _before(ends: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether each block lies before its trace's end."""
    limits = ends.repeat(np.diff(np.minimum(-(-offsets // _BLOCK), offsets[-1] // _BLOCK)))
    return limits >= np.arange(1, len(limits) + 1) * _BLOCK


def _visits(chosen: np.ndarray) -> np.ndarray:
    """The frames that each run of chosen blocks may span."""
    edges = np.flatnonzero(np.diff(chosen, prepend=0, append=0))
    return (edges[1::2] - edges[::2] + 1) * _BLOCK


@kernel
def _means(
    values: np.ndarray, starts: np.ndarray, stops: np.ndarray, most: int, empty: float
) -> np.ndarray:
    """The mean of up to `most` frames from each start; `empty` where none is there."""
    means = np.empty(len(starts))
    for trace in range(len(starts)):
        total, count = 0.0, 0
        for t in range(starts[trace], min(starts[trace] + most, stops[trace])):
            if values[t] == values[t]:
                total, count = total + values[t], count + 1
        means[trace] = total / count if count else empty
    return means


@kernel
def _tails(
    values: np.ndarray, offsets: np.ndarray, limits: np.ndarray, reach: float, least: float
) -> np.ndarray:
    """Where each trace falls below its limit for good: the suffix with the largest sum of
    limit - value, each term held within `reach`, if that sum passes `least` reaches."""
    ends = np.empty(len(limits), np.int64)
    for trace in range(len(ends)):
        score, best, ends[trace] = 0.0, least * reach, offsets[trace + 1]
        for t in range(offsets[trace + 1] - 1, offsets[trace] - 1, -1):
            if values[t] == values[t]:
                score += min(max(limits[trace] - values[t], -reach), reach)
            if score > best:
                best, ends[trace] = score, t
            elif score < best - (least + 10) * reach:
                break
    return ends
