"""Finds where each trace bleaches, and where its intensities show a blink."""

from typing import NamedTuple

import numpy as np

from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.darkness import dark_frames
from twostate.numerics.traces.hidden.robust import median, sample
from twostate.numerics.traces.hidden.tails import bleached_from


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
    if traces.kind == "signal":
        lit = Lit(bleached_from(traces.values, offsets, may_be_dark=not ends_low, may_be_wild=True))
    elif traces.kind == "counts":
        lit = _of_counts(traces, ends_low)
    ends = np.maximum(lit.ends - (lit.ends < offsets[1:]), offsets[:-1])  # that one is partly dark
    return Lit(ends, lit.blinks[lit.blinks < ends[offsets.searchsorted(lit.blinks, "right") - 1]])


def _of_counts(traces: Traces, ends_low: bool) -> Lit:
    values, offsets, laser = traces.values, traces.offsets, traces.acceptor_laser
    lit = Lit(*dark_frames(values[:, 0] + values[:, 1], offsets) or [offsets[1:]])
    if laser is not None and (acceptor := dark_frames(laser, offsets)):
        return Lit(np.minimum(lit.ends, acceptor[0]), np.union1d(lit.blinks, acceptor[1]))
    lengths = lit.ends - offsets[:-1]
    if ends_low or not lengths.any():
        return lit
    if (lit.ends < offsets[1:]).any():
        alive = np.arange(traces.frames) < lit.ends.repeat(np.diff(offsets))
        background = [median(sample(channel)) for channel in values[~alive].T]
        signal = lit.of(traces.with_values("counts", values - background)).signal()[alive]
    else:
        signal = lit.of(traces).signal()
    inner, ends = np.append(0, lengths[lengths > 0].cumsum()), lit.ends.copy()
    ends[lengths > 0] -= inner[1:] - bleached_from(
        signal, inner, may_be_dark=True, may_be_wild=False
    )
    return lit._replace(ends=ends)
