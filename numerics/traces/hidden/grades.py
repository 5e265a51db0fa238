"""A hidden Markov model of graded values, in which each state has its own chances of the grades.

It assumes no shape of the noise, so it can find dark frames before the levels are known.
"""

import math

import numpy as np

from twostate.numerics.traces.data import frozen
from twostate.numerics.traces.hidden.sweep import NO_MEANS, in_rows, sweep

_ROUNDS, _SETTLED = 60, 0.1
_PRICE = 3
"""Of a state, times the logarithm of the frames: the Bayesian criterion, for about six numbers."""
_LEAK = 1e-40
"""Out of every state, or the others' chances would underflow in a long stay."""


class Graded:
    """Fitted by expectation-maximisation, from `moves` [from, to] and `emitted` [grade, state].
    They need not be normalised. A move of 0 stays 0."""

    def __init__(
        self,
        values: np.ndarray,
        edges: np.ndarray,
        offsets: np.ndarray,
        moves: np.ndarray,
        emitted: np.ndarray,
    ) -> None:
        self._edges = edges
        self._grades = (edges.searchsorted(values) + np.isnan(values)).astype(np.int32)
        self._offsets, start = frozen(offsets.view()), np.ones(len(moves))
        before, smallest = -math.inf, 1e-9 * (moves > 0)
        grades = np.arange(len(emitted))
        near = abs(grades - grades[:, None]) <= 2  # few frames leave gaps among their grades
        for _ in range(_ROUNDS):
            self.moves, self.start = moves / moves.sum(axis=1, keepdims=True), start
            self.emitted = emitted / emitted.sum(axis=0)
            by_steps = in_rows(0 * (steps := self._steps(self.moves)))
            self.log_likelihood, initial = self._swept(steps, start, by_steps)
            counts = by_steps[..., : len(start)] * steps
            self.counts = counts.sum(axis=0)
            """The expected number of each move."""
            if self.log_likelihood < before + _SETTLED:
                break
            before, moves = self.log_likelihood, self.counts * (smallest > 0) + smallest
            emitted = counts[:-1].sum(axis=2)
            emitted += np.minimum(near @ emitted / 5, 0.5) + 1e-2 * self.emitted + 1e-6
            start = initial.mean(axis=0) + 1e-6

    def _steps(self, moves: np.ndarray) -> np.ndarray:
        """The last grade is that of a missing frame."""
        return np.vstack([self.emitted, np.ones(len(moves))])[..., None] * (moves + _LEAK)

    def _swept(
        self,
        steps: np.ndarray,
        start: np.ndarray,
        by_steps: np.ndarray,
        means: np.ndarray = NO_MEANS,
    ) -> tuple[float, np.ndarray]:
        given = self._grades, self._offsets, 0, in_rows(steps), start / start.sum()
        each, initial = sweep(*given, by_steps, means)
        return float(each.sum()), initial

    def frames_in(self, states: np.ndarray) -> np.ndarray:
        """Whether each frame is probably in one of these, or none if the data do not need them."""
        chances = np.zeros(len(self._grades), np.float32)
        if not states.any() or states.all():
            return chances > 1
        moves = self.moves * ~states + 1e-12 * ~states
        without = self._steps(moves / moves.sum(axis=1, keepdims=True))
        rest = self._swept(without, self.start * ~states, in_rows(0 * without))[0]
        if rest < self.log_likelihood - _PRICE * math.log(len(chances)):
            steps = self._steps(self.moves)
            self._swept(steps, self.start, in_rows(steps * states[:, None]), chances)
        return chances > 0.5

    @property
    def medians(self) -> np.ndarray:
        """Of each state's values, as the upper edge of their grade."""
        return np.append(self._edges, np.inf)[(self.emitted.cumsum(axis=0) < 0.5).sum(axis=0)]


def tail_starts(is_dark: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Where each trace's last run of dark frames begins, or else where the trace ends."""
    lit = np.append(-1, np.flatnonzero(~is_dark))
    return np.maximum(lit[lit.searchsorted(offsets[1:]) - 1] + 1, offsets[:-1])
