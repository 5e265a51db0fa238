"""What a test of Markov states could have found, in records like the data's.

The alternative is the plainest memory: each level hides a second state, which takes one dwell in
five and lives longer by a `ratio`. Each trace keeps its length, its gaps, its time in each level
and its mean dwells.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from twostate.numerics.estimates import Z95
from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.traces.data import Traces

RATIOS = (1.25, 1.5, 2, 3, 5, 10)
"""A test that would miss the last cannot say that there is no memory."""
SLOW_SHARE = 0.2
"""Of the dwells. With more, the brief state soon falls within a frame; with fewer, short records
hold none of the long-lived one."""
ENOUGH = 0.8
"""The customary power."""
OWN_SHUFFLES = 3
"""Each drawn record is set against this many Markov shuffles of itself."""
_DRAWS = 16


@dataclass(frozen=True, eq=False)
class Alternative:
    """`states` are seen once a frame. If they were assigned to a signal, its `noise` is in units of
    the step between the levels, and `rates` has each level's true rate of leaving, a frame."""

    states: Traces
    noise: float = 0.0
    rates: Sequence[float] = ()

    @property
    def dead_time(self) -> float:
        """In frames. The mean of a briefer dwell cannot be told from halfway to the other level, so
        such a dwell is taken to be lost."""
        return (2 * Z95 * self.noise) ** 2

    def draw(self, rng: np.random.Generator, ratio: float) -> Traces:
        bins, groups, totals, firsts = self._dwells
        lengths = rng.standard_exponential(len(bins))
        lengths[rng.random(len(bins)) < SLOW_SHARE] *= ratio
        lengths *= totals / np.bincount(groups, lengths)[groups]
        if self.dead_time:
            resolved = (lengths > self.dead_time) | firsts
            bins = bins[np.maximum.accumulate(resolved * np.arange(len(bins)))]
        values = np.repeat(bins, np.diff(lengths.cumsum().round(), prepend=0).astype(int))
        if len(values) < self.states.frames:
            values, present = self.states.values.copy(), values
            values[self._present] = present
        return self.states.with_values("states", values)

    @cached_property
    def _present(self) -> np.ndarray:
        return ~self.states.missing

    @cached_property
    def _steps(self) -> np.ndarray:
        return lagged_counts(self.states, [1])[0, 0]

    @property
    def _jumps(self) -> float:
        return max(float(self._steps.sum() - self._steps.trace()), 1)

    @property
    def _true_jumps(self) -> float:
        fitted = self._steps.sum(axis=1) @ self.rates if self.rates else 0
        return max(float(fitted), self._jumps / self.sampled)

    @cached_property
    def sampled(self) -> float:
        """The share of the jumps that are not undone within a frame, by the logarithm of the
        propagator. A mode that is lost in the counts' noise is taken to be just that fast."""
        counts = (self._steps + self._steps.T) / 2
        frames = counts.sum(axis=1) + 1e-9
        kept, modes = np.linalg.eigh(counts / np.sqrt(np.outer(frames, frames)))
        jumps = frames @ modes**2 @ -np.log(np.maximum(kept, (frames.sum() + 4) ** -0.5))
        return self._jumps / max(float(jumps), self._jumps)

    @cached_property
    def _dwells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each true dwell's bin; its group, of one trace and bin; that group's frames; and whether
        it starts a trace. A trace's dwells come round again to make up for those unseen."""
        values = self.states.values[self._present]
        frames = np.add.reduceat(self._present, self.states.offsets[:-1])
        offsets = np.append(0, frames[frames > 0].cumsum())
        edges = np.union1d(np.flatnonzero(values[1:] != values[:-1]) + 1, offsets)
        first, bins = np.searchsorted(edges, offsets), values[edges[:-1]]
        counts = np.diff(first)
        groups = np.repeat(np.arange(len(counts)), counts) * self.states.states + bins
        totals = np.bincount(groups, np.diff(edges))
        unseen = np.cumsum((counts - 1) * (self._true_jumps / self._jumps - 1)).astype(int)
        more = counts + np.diff(unseen, prepend=0)
        trace = np.repeat(np.arange(len(counts)), more)
        place = np.arange(len(trace)) - (more.cumsum() - more)[trace]
        each = first[trace] + place % counts[trace]
        return bins[each], groups[each], totals[groups[each]], place == 0


@dataclass(frozen=True, eq=False)
class Power:
    """Of a test that rejects when a record's largest score is among the top `level` of the
    `null` records', which are its rows."""

    alternative: Alternative
    scores: Callable[[Traces], np.ndarray]
    """A row for a record, and one for each of its OWN_SHUFFLES, in the units of `null`."""
    null: np.ndarray
    level: float
    rng: np.random.Generator

    @cached_property
    def value(self) -> float:
        """Against the last of RATIOS."""
        return self.against(RATIOS[-1])

    @cached_property
    def detectable(self) -> float | None:
        """The least of RATIOS against which it has ENOUGH."""
        if self.value < ENOUGH:
            return None
        return RATIOS[bisect(RATIOS[:-1], ENOUGH, key=self.against)]

    def against(self, ratio: float) -> float:
        """From the mean and spread of the largest deviation, which takes far fewer records than a
        count of rejections. Its cube root is nearly normal."""
        largest = np.cbrt(abs(self._drawn(ratio) - self._markov).max(axis=1))
        margin = largest.mean() - np.cbrt(np.quantile(abs(self.null).max(axis=1), 1 - self.level))
        return NormalDist().cdf(margin / (largest.std(ddof=1) + 1e-9))

    def _drawn(self, ratio: float) -> np.ndarray:
        records = (self.alternative.draw(self.rng, ratio) for _ in range(_DRAWS))
        scores = np.array([*map(self.scores, records)])
        own = scores[:, 1:]
        deviations, null = scores[:, 0] - own.mean(axis=1), own.var(axis=1, ddof=1).mean(axis=0)
        # The test itself has far more shuffles, so the error of these few is taken off.
        mean, variance = deviations.mean(axis=0), deviations.var(axis=0, ddof=1) + 1e-300
        kept = np.sqrt(np.maximum(variance - null / OWN_SHUFFLES, 0) / variance)
        # A record whose shuffles scatter more than the data's would face a higher bar.
        wider = np.sqrt(np.maximum(null / (self.null.var(axis=0) + 1e-12), 1))
        return (mean + kept * (deviations - mean)) / wider

    @cached_property
    def _markov(self) -> np.ndarray | float:
        """What the lost dwells do alone, for which the test allows."""
        return self._drawn(1).mean(axis=0) if self.alternative.dead_time else 0.0
