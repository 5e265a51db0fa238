"""The hidden chain over a table of densities: its likelihood, kinetic gradient and posterior."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from twostate.numerics.alignment import aligned
from twostate.numerics.simd import padded
from twostate.numerics.traces.hidden.kinetics import components, frame_chances, nudges
from twostate.numerics.traces.hidden.model import TraceModel, places
from twostate.numerics.traces.hidden.sweep import NO_MEANS, UNMIXED, Mixture, in_rows, sweep
from twostate.numerics.traces.hidden.symbols import Run
from twostate.numerics.traces.hidden.tables import Densities, DensityTable


class Chain:
    """`swept` works out the likelihood, and the gradient by Fisher's identity."""

    def __init__(self, table: DensityTable, model: TraceModel) -> None:
        self.table, self.frames, self.model, layout = table, table.frames, model, model.layout
        self.components = components(layout.levels, table.blends)
        self._states = states = len(layout.shows)
        kinetics = model.kinetics
        steps = nudges(kinetics)
        nudged = kinetics + np.eye(len(steps) + 1, len(steps), -1) * steps
        chances = frame_chances(nudged, layout, table.blends, model.outliers > 0)
        weights = chances[:, :-states].reshape(len(chances), -1, states, states)
        if (terms := table.arranged(weights, layout.shows)) is not weights:
            chances = np.hstack([terms.reshape(len(terms), -1), chances[:, -states:]])
        chances[1:] -= chances[0]
        chances[1:] /= steps[:, None]
        self.chances = chances
        """The first row holds them, and the others their slopes in the rates and the exposure."""
        self.weights = chances[0, :-states].reshape(-1, states**2)
        self._rows = self._in_rows(self.weights)
        self.starts = chances[:, -states:]
        if model.start is not None:
            self.starts[0], self.starts[1:] = model.with_twins(model.start), 0
        self.start = self._of_states(self.starts[0])
        traces = len(table.symbols.offsets) - 1
        self._initial, self.by_trace = np.empty((traces, states)), np.empty(traces)
        """`by_trace` has each trace's log-likelihood, but for the table's scale."""

    def _in_rows(self, weights: np.ndarray) -> np.ndarray:
        """Flattened matrices, as a sweep takes them."""
        matrices = weights.reshape(*weights.shape[:-1], self._states, self._states)
        return in_rows(matrices).reshape(*weights.shape[:-1], self._states * padded(self._states))

    def _of_states(self, chances: np.ndarray) -> np.ndarray:
        """Along the last axis, each state's with its dark twin's."""
        count = self.model.states
        return chances[..., :count] + chances[..., count:] if self.model.layout.blinks else chances

    def swept(self, each: Callable[[Run, np.ndarray, np.ndarray], None] | None = None) -> Self:
        """`each` is given every run, with its densities and the gradient in them."""
        self.log_likelihood, by_rows = 0.0, np.zeros(self._rows.shape)
        for run in self.table.symbols.runs:
            densities = self.table.densities(run)
            by_steps = self._by_steps(run, densities)
            if each:
                each(run, densities.by_symbol, self._rows.dot(by_steps.T))
            by_rows += densities.by_symbol.dot(by_steps)
            self.log_likelihood += densities.log_scale
        self.log_likelihood += float(np.add.reduce(self.by_trace))
        firsts = np.add.reduce(self._initial)
        by_weights = by_rows.reshape(len(by_rows) * self._states, -1)[:, : self._states]
        self._pull = np.concatenate([by_weights.ravel(), firsts / self.starts[0]])
        self.first_states = self._of_states(firsts)
        """The expected number of traces that begin in each state."""
        self.kinetic_score = self.chances[1:].dot(self._pull)
        """The gradient in the rates and the exposure."""
        return self

    def _by_steps(self, run: Run, densities: Densities) -> np.ndarray:
        by_steps = aligned(run.symbols, self._rows.shape[1])
        self._sweep(run, densities, by_steps)
        return by_steps

    def _sweep(
        self, run: Run, densities: Densities, by_steps: np.ndarray, means: np.ndarray = NO_MEANS
    ) -> None:
        symbols, traces, factors = (
            self.table.symbols,
            slice(run.first, run.last),
            densities.by_frame,
        )
        self.by_trace[traces], self._initial[traces] = sweep(
            symbols.symbols,
            symbols.offsets[run.first : run.last + 1],
            run.origin,
            self._tabulated(densities, self._rows),
            self.starts[0],
            by_steps,
            means,
            UNMIXED if factors is None else Mixture(factors, self._terms),
        )

    @staticmethod
    def _tabulated(densities: Densities, rows: np.ndarray) -> np.ndarray:
        """Each symbol's matrix."""
        by_term = densities.by_symbol.T
        return by_term.dot(rows, aligned(len(by_term), rows.shape[1], zeros=False))

    @cached_property
    def _terms(self) -> np.ndarray:
        """As a `Mixture` has them."""
        begins = self.weights.reshape(-1, self._states, self._states).sum(axis=2) > 0
        return np.array([begins.argmax(axis=0), len(begins) - begins[::-1].argmax(axis=0)])

    def expected(self, marks: np.ndarray) -> np.ndarray:
        """[m, frame]: the mean of a mark, given the whole trace. The marks are [m, component], or
        [m, first state, last state]."""
        if marks.ndim == 3:
            marked = marks.reshape(len(marks), 1, -1) * self.weights
        else:
            count, own = len(self.components), self.table.components
            marked = np.zeros((len(marks), *self.weights.shape))
            marked[:, own < count] = marks[:, own[own < count], None] * self.weights[own < count]
            # An outlier hides a frame like any other.
            marked[:, own == count] = marked.sum(1, keepdims=True) * (
                self.weights[own == count] > 0
            )
        means = np.empty((len(marks), len(self.table.symbols.symbols)), np.float32)
        for run in self.table.symbols.runs:
            densities = self.table.densities(run)
            for weights, row in zip(self._in_rows(marked), means, strict=True):
                self._sweep(run, densities, self._tabulated(densities, weights), row)
        return means

    @property
    def start_score(self) -> np.ndarray:
        """The part of the kinetic score that comes from the first states."""
        return self.starts[1:].dot(self._pull[-self._states :])

    def kinetic_information(self) -> np.ndarray:
        """Of the rates and the exposure, were the path known."""
        slopes, weights = self.chances[1:], self._pull / np.maximum(self.chances[0], 1e-200)
        weights[: -self._states].reshape(self.weights.shape)[:] /= self.table.spans
        return (slopes * weights).dot(slopes.T)

    @cached_property
    def gradient(self) -> np.ndarray:
        """Laid out as `places` says."""
        at = places(self.model.layout)
        gradient = np.zeros(at.start.stop)
        gradient[at.kinetics] = self.kinetic_score
        gradient[at.start] = self.first_states / self.start
        return gradient

    def trace_scores(self) -> np.ndarray:
        """The gradient, as [number, trace]."""
        at = places(self.model.layout)
        scores = np.zeros((at.start.stop, len(self.by_trace)))
        scores[at.kinetics] = self.starts[1:] @ (self._initial / self.starts[0]).T
        scores[at.start] = (self._of_states(self._initial) / self.start).T
        slopes = self._in_rows(self.chances[1:, : -self._states].reshape(-1, *self.weights.shape))
        for run in self.table.symbols.runs:
            densities = self.table.densities(run)
            by_steps = self._by_steps(run, densities)
            firsts = self.table.symbols.firsts[run.first : run.last] - run.origin
            for score, slope in zip(scores, slopes, strict=False):
                by_symbol = (self._tabulated(densities, slope) * by_steps).ravel()
                score[run.first : run.last] += np.add.reduceat(by_symbol, firsts * slope.shape[1])
        return scores

    def information(self) -> np.ndarray:
        """A first guess at minus the Hessian: what it would be, were the path known."""
        at = places(self.model.layout)
        information = np.zeros((at.start.stop,) * 2)
        information[at.kinetics, at.kinetics] = self.kinetic_information()
        information[at.start, at.start] = np.diag(len(self.by_trace) / self.start)
        return information
