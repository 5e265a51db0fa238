"""Do the kinetics change along the traces (the paper's check), or from molecule to molecule?

Each trace is cut into pieces. If all are alike, a piece is as likely to lie above the common value
as below it, so random signs give the null distribution. That holds with memory too, while it is
shorter than a piece.
"""

from dataclasses import dataclass

import numpy as np

from twostate.numerics.checks import Seed, generator
from twostate.numerics.memory.indicators import Dwells, dwells
from twostate.numerics.memory.significance import rank_of_first
from twostate.numerics.traces.data import MISSING, Traces

PIECES = 16
_DRAWS = 999
_MOST_TRACES = 500
_FEWEST_FRAMES = 16
"""In a piece. Neighbouring steps share a frame, so shorter pieces are not independent."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """A quantity that is `sums` over `frames`, each as [trace, piece, bin]."""

    sums: np.ndarray
    frames: np.ndarray

    @property
    def residuals(self) -> np.ndarray:
        common = self.sums.sum(axis=(0, 1)) / np.maximum(self.frames.sum(axis=(0, 1)), 1)
        excess = self.sums - common * self.frames
        # In a signal without noise, rounding errors would pass for differences.
        return _thinned(np.where(abs(excess) > 1e-9 * abs(self.sums), excess, 0))

    def trend(self, seed: Seed = 0) -> float:
        """The p-value of no steady change along the traces."""
        residuals = self.residuals - self.residuals.mean(axis=1, keepdims=True)
        terms = residuals * np.linspace(-1, 1, PIECES)[:, None]
        return rank_of_first(np.tensordot(_signs(terms, seed), terms, ([1, 2], [0, 1])))

    def difference(self, seed: Seed = 0, shortest: float = 0) -> float:
        """The p-value of no difference between the traces.

        Pieces are joined in pairs, down to two a trace, until they hold `shortest` frames.
        """
        residuals, frames = self.residuals, self.frames.sum() / len(self.frames)
        while residuals.shape[1] > 2 and frames / residuals.shape[1] < max(
            shortest, _FEWEST_FRAMES
        ):
            residuals = residuals[:, ::2] + residuals[:, 1::2]
        totals = _signs(residuals, seed).swapaxes(0, 1) @ residuals
        lengths = _thinned(self.frames).sum(axis=(1, 2), keepdims=True)
        return rank_of_first((totals**2 / (lengths + 1)).sum(axis=0), one_sided=True)


def exits(states: Traces, runs: Dwells | None = None) -> Pieces:
    """The chance a frame of leaving each bin."""
    runs, edges = runs or dwells(states), piece_edges(states)
    ends = runs.starts + runs.lengths
    left = np.append(runs.bins[1:] != MISSING, False)
    left[np.searchsorted(ends, states.offsets[1:])] = False
    sums, frames = np.empty((2, len(edges) - 1, states.states))
    for state in range(states.states):
        own = runs.bins == state
        sums[:, state] = np.diff(np.searchsorted(ends[own & left], edges, side="right"))
        passed = np.append(0, np.cumsum(runs.lengths * own))
        cut_off = np.diff(np.searchsorted(ends[own & ~left], edges, side="right"))
        frames[:, state] = np.diff(np.interp(edges, np.append(0, ends), passed)) - cut_off
    return Pieces(*(x.reshape(len(states), PIECES, -1) for x in (sums, frames)))


def stationarity(states: Traces, seed: Seed = 0) -> float:
    """The p-value of waiting times that do not lengthen or shorten along the traces."""
    return exits(states).trend(seed)


def piece_edges(traces: Traces) -> np.ndarray:
    cuts = (
        traces.offsets[:-1, None] + np.diff(traces.offsets)[:, None] * np.arange(PIECES) // PIECES
    )
    return np.append(cuts, traces.frames)


def _thinned(by_trace: np.ndarray) -> np.ndarray:
    """At most some hundreds of traces, evenly spread."""
    return by_trace[:: -(-len(by_trace) // _MOST_TRACES)]


def _signs(terms: np.ndarray, seed: Seed) -> np.ndarray:
    """[draw, trace, piece]. The first draw is the data."""
    signs = 2 * generator(seed).integers(2, size=(_DRAWS + 1, *terms.shape[:2]), dtype=np.int8) - 1
    signs[0] = 1
    return signs
