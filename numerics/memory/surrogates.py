"""Records like the data's, in which each molecule is a Markov chain with rates of its own.

Given its first state and its counts of steps, a Markov path is equally likely to be any path that
has them. Where frames are missing or misread, the true path is first drawn from its posterior. The
data are then one more record made from that path's counts, so their rank among the others is
uniform.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from twostate.numerics.memory.counts import count_pairs, lagged_counts
from twostate.numerics.memory.curves import propagators
from twostate.numerics.traces.data import MISSING, Traces
from twostate.numerics.traces.shuffle import shuffled_paths

_SWEEPS = (8, 30)
_WORK = 600_000_000
"""Frames times pairs of bins, over all sweeps."""


@dataclass(frozen=True, eq=False)
class Null:
    observed: Traces
    hidden: Traces
    steps: np.ndarray
    """The hidden paths' counts, as [trace, from, to]."""
    readings: np.ndarray
    """The chances of each reading, as [trace, true bin, observed bin]."""

    @property
    def jumps(self) -> np.ndarray:
        """Of each hidden path."""
        return self.steps.sum(axis=(1, 2)) - np.trace(self.steps, axis1=1, axis2=2)

    @property
    def hidden_where_seen(self) -> Traces:
        values = np.where(self.observed.missing, self.observed.values, self.hidden.values)
        return self.hidden.with_values("states", values)

    @property
    def misread(self) -> float:
        """The share of frames whose bin is not the true one."""
        wrong = np.count_nonzero(self.observed.values != self.hidden_where_seen.values)
        return float(wrong / np.count_nonzero(~self.observed.missing))

    def counts(self, rng: np.random.Generator, lags: np.ndarray) -> Iterator[np.ndarray]:
        """The pooled counts of one surrogate after another."""
        return self._shuffled(rng, lags, self.hidden.values, self.steps)

    def counts_of(
        self, path: Traces, rng: np.random.Generator, lags: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Those of another hidden path as it would be observed, and then of its surrogates."""
        bins, offsets = self.steps.shape[1], path.offsets
        steps = count_pairs(path.values, offsets, bins, np.ones(1), offsets)[:, 0]
        yield self._observe(rng, lags, path.values.copy())
        yield from self._shuffled(rng, lags, path.values, np.ascontiguousarray(steps))

    def _shuffled(
        self, rng: np.random.Generator, lags: np.ndarray, path: np.ndarray, steps: np.ndarray
    ) -> Iterator[np.ndarray]:
        offsets = self.hidden.offsets
        first, last = path[offsets[:-1]], path[offsets[1:] - 1]
        while True:
            yield self._observe(rng, lags, shuffled_paths(rng, offsets, first, last, steps))

    def _observe(self, rng: np.random.Generator, lags: np.ndarray, path: np.ndarray) -> np.ndarray:
        offsets = self.hidden.offsets
        _misread(rng, path, offsets, self.readings)
        path[self._gaps] = MISSING
        return count_pairs(path, offsets, self.steps.shape[1], lags, offsets[[0, -1]])[0]

    @cached_property
    def _gaps(self) -> np.ndarray:
        return np.flatnonzero(self.observed.missing)


def markov_null(states: Traces, rng: np.random.Generator, *, noisy: bool) -> Null:
    """If `noisy`, frames are misread independently, at chances that each molecule has of its own.

    A Gibbs sampler alternates between the true paths and those chances.
    """
    bins, shape = states.states, (len(states), 1, 1)
    if not noisy and not states.missing.any():
        return Null(
            states, states, lagged_counts(states, [1], None)[:, 0], np.tile(np.eye(bins), shape)
        )
    populations, *start = _first_guess(states, noisy)
    moves, readings = (np.tile(matrix, shape) for matrix in start)
    for _ in range(int(np.clip(_WORK / (states.frames * bins**2), *_SWEEPS))):
        path, steps, read = _draw_paths(
            rng, states.values, states.offsets, tuple(populations), moves, readings
        )
        moves = _draw_chances(rng, steps)
        if noisy:
            readings = _draw_chances(rng, read)
    return Null(states, states.with_values("states", path), steps, readings)


def _first_guess(states: Traces, noisy: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Misreading scales the correlation at every lag alike, so lags 1 and 2 separate it out."""
    bins = states.states
    counts = lagged_counts(states, [0, 1, 2])[0] + 0.01
    populations, (once, twice) = np.diag(counts[0]) / np.trace(counts[0]), propagators(counts[1:])
    if not noisy:
        return populations, once, np.eye(bins)
    amplitude = (np.trace(once @ np.linalg.pinv(twice) @ once) - 1) / (bins - 1)
    right = np.sqrt(np.clip(amplitude if amplitude > 0 else 1, 0.02, 0.998))
    moves = propagators(np.maximum(np.linalg.pinv(once) @ twice, once / 100))
    return populations, moves, right * np.eye(bins) + (1 - right) * populations


def _draw_chances(rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    """Each trace's rows of chances, given its counts [trace, from, to].

    The Dirichlet prior is as wide as the traces' scatter beyond counting noise. A flat one would
    make like molecules differ, and the surrogates with them.
    """
    common = propagators(rng.standard_gamma(counts.sum(axis=0) + 0.5))
    stay, totals = np.diag(common), counts.sum(axis=2).astype(float)
    scatter = ((np.einsum("tii->ti", counts) - totals * stay) ** 2).sum(axis=0)
    excess = scatter / (stay * (1 - stay) + 1e-300) - totals.sum(axis=0)
    weight = ((totals**2).sum(axis=0) + 1) / np.maximum(excess, 1e-3) + 1
    return propagators(rng.standard_gamma(counts + weight[:, None] * common) + 1e-12)


@njit(cache=True, nogil=True, error_model="numpy")
def _draw_paths(
    rng: np.random.Generator,
    values: np.ndarray,
    offsets: np.ndarray,
    populations: tuple,
    moves: np.ndarray,
    readings: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Filters backwards and draws forwards. Also counts the paths' steps, and their readings.

    A tuple's length is part of its type, so each number of bins has its loops unrolled.
    """
    bins, longest = len(populations), 0
    for trace in range(len(offsets) - 1):
        longest = max(longest, offsets[trace + 1] - offsets[trace])
    path, ahead = np.empty(len(values), np.int8), np.empty((longest, bins))
    steps, read = np.zeros(moves.shape, np.int64), np.zeros(moves.shape, np.int64)
    summed = np.empty(bins)
    for trace in range(len(offsets) - 1):
        origin, frames = offsets[trace], offsets[trace + 1] - offsets[trace]
        for t in range(frames - 1, -1, -1):
            seen, total = values[origin + t], 0.0
            for i in range(bins):
                chance = 1.0
                if t < frames - 1:
                    chance = 0.0
                    for j in range(bins):
                        chance += moves[trace, i, j] * ahead[t + 1, j]
                ahead[t, i] = chance if seen == MISSING else chance * readings[trace, i, seen]
                total += ahead[t, i]
            if total < 1e-100:
                for i in range(bins):
                    ahead[t, i] /= total
        state = 0
        for t in range(frames):
            total = 0.0
            for j in range(bins):
                total += (moves[trace, state, j] if t else populations[j]) * ahead[t, j]
                summed[j] = total
            before, state, draw = state, 0, rng.random() * total
            while state < bins - 1 and draw >= summed[state]:
                state += 1
            path[origin + t] = state
            steps[trace, before, state] += t > 0
            if values[origin + t] != MISSING:
                read[trace, state, values[origin + t]] += 1
    return path, steps, read


@njit(cache=True, nogil=True, error_model="numpy")
def _misread(
    rng: np.random.Generator, values: np.ndarray, offsets: np.ndarray, readings: np.ndarray
) -> None:
    """Skips from one candidate frame to the next, at the highest chance of any bin."""
    bins = readings.shape[1]
    for trace in range(len(offsets) - 1):
        highest = 0.0
        for i in range(bins):
            highest = max(highest, 1 - readings[trace, i, i])
        if highest == 0:
            continue
        spacing, frame = -1 / np.log1p(-highest), offsets[trace] - 1
        while True:
            frame += 1 + int(min(rng.standard_exponential() * spacing, len(values)))
            if frame >= offsets[trace + 1]:
                break
            true, draw = values[frame], rng.random() * highest
            for j in range(bins):
                if j != true:
                    draw -= readings[trace, true, j]
                    if draw < 0:
                        values[frame] = j
                        break
