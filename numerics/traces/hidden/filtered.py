"""What a pass over the data says of a model with a baseline. The gradient comes from nudged
models, which the filter runs side by side."""

import math
from functools import cache, cached_property

import numpy as np

from twostate.numerics.alignment import aligned
from twostate.numerics.threads import each_of
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.filter import CHUNK, run_filter
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.kinetics import NUDGE, components, frame_chances, nudges
from twostate.numerics.traces.hidden.labels import Counted
from twostate.numerics.traces.hidden.lanes import LANES
from twostate.numerics.traces.hidden.model import TraceModel, places
from twostate.numerics.traces.hidden.passes import Pass, photon_shares
from twostate.numerics.traces.hidden.symbols import EachTerm, Run
from twostate.numerics.traces.hidden.tables import Densities, DensityTable

_BLENDS = 3
"""Each costs an exponential a frame, where the histogram's cost one a bin."""
_SHARED = 10_000
"""The fewest frames whose filters repay starting threads."""
_NO_TABLE = np.empty((0, 0))


def pass_of(frames: Frames, model: TraceModel, wanted: np.ndarray | None = None) -> Pass:
    """`wanted` marks the numbers whose gradient is needed, where each has a cost."""
    if model.baseline:
        return Filtered(frames, model, wanted)
    return Pass(frames, model) if frames.emission.has_level else Counted(frames, model)


@cache
def _terms(levels: int, blends: int, strays: bool) -> np.ndarray:
    """Outliers come last among the terms of each first level."""
    first, component = np.nonzero(
        np.vstack([components(levels, blends), np.ones((int(strays), levels))]).T
    )
    return np.array([component, first])


class Predicted(DensityTable):
    """The table of each frame's densities, given the frames before it."""

    def __init__(self, frames: Frames, model: TraceModel) -> None:
        self.frames, self.model, layout = frames, model, model.layout
        self.blends = _BLENDS * (model.exposure > 0)
        self._terms = _terms(layout.levels, self.blends, model.outliers > 0)
        self.components = self._terms[0]
        at = places(layout)
        self.numbers = np.zeros(at.start.stop)
        """As `places` has them, but levels and noise as changes."""
        self.numbers[at.kinetics], self.numbers[at.outliers] = model.kinetics, model.outliers
        self.numbers[at.baseline] = model.baseline
        for place, values in (at.shape, model.shape), (at.start, model.start):
            self.numbers[place] = 0 if values is None else values

    @cached_property
    def symbols(self) -> EachTerm:  # type: ignore[override]
        return EachTerm(self.frames.offsets, len(self.components))

    def arranged(self, weights: np.ndarray, shows: np.ndarray) -> np.ndarray:
        """A component has a term for each level at which it can begin."""
        begins = shows == self._terms[1, :, None]
        return weights[:, self.components] * begins[..., None]

    def filtered(
        self, numbers: np.ndarray, traces: slice, is_shaped: bool, table: np.ndarray = _NO_TABLE
    ) -> np.ndarray:
        """[chunk, lane]: the log-likelihoods under the `numbers` of each lane."""
        model, frames, layout = self.model, self.frames, self.model.layout
        at, states = places(layout), len(layout.shows)
        kinetics = np.ascontiguousarray(numbers[:, at.kinetics])
        chances = frame_chances(kinetics, layout, self.blends, model.outliers > 0)
        start = (
            chances[:, -states:] if model.start is None else model.with_twins(numbers[:, at.start])
        )
        (log_step, log_time), step = (
            numbers[:, at.baseline].T,
            slice(at.emitted.start, at.shape.stop - 1),
        )
        power, decay = np.exp(2 * log_step), np.exp(-log_time)
        tails, outliers = numbers[:, at.shape.stop - 1 : at.outliers.stop].T
        common = [tails, outliers, power, np.exp(-decay), -power / np.expm1(-2 * decay)]
        offsets = frames.histogram.offsets[traces.start : traces.stop + 1]
        logs = np.empty(((-(-np.diff(offsets) // CHUNK)).sum(), LANES))
        weights = aligned(chances.shape[1] - states, LANES)
        weights[:] = chances[:, :-states].T
        run_filter(
            frames.values,
            offsets,
            np.ascontiguousarray(model.emitted[..., traces]),
            layout.shows,
            self._terms,
            photon_shares(frames, components(layout.levels, self.blends)),
            1 / (12 * _BLENDS**2),
            frames.histogram.span + 1e-300,
            is_shaped,
            weights,
            *(np.ascontiguousarray(x.T) for x in (start, numbers[:, step])),
            np.array(common),
            logs,
            table,
            aligned(8, 3 * LANES * max(states, self._terms.shape[1])),
        )
        return logs

    def _table(self, run: Run) -> np.ndarray:
        offsets = self.frames.offsets
        table = np.empty((offsets[run.last] - offsets[run.first], len(self.components) + 1))
        lanes, is_shaped = np.tile(self.numbers, (LANES, 1)), self.model.shape is not None
        self.filtered(lanes, slice(run.first, run.last), is_shaped, table)
        return table

    def densities(self, run: Run) -> Densities:
        densities = self._table(run)[:, :-1] * (unit := self.frames.noise)
        return Densities(self._picked(run), -len(densities) * math.log(unit), densities)

    def baseline(self) -> np.ndarray:
        """Each frame's, as the frames before it predict it."""
        return np.concatenate([self._table(run)[:, -1].copy() for run in self.symbols.runs])


class Filtered(Pass):
    table: Predicted

    def __init__(self, frames: Frames, model: TraceModel, wanted: np.ndarray | None) -> None:
        self.frames, self.histogram, self.model = frames, frames.histogram, model
        self.table, size = Predicted(frames, model), places(model.layout).start.stop
        self._wanted = np.zeros(size, bool) if wanted is None else wanted

    @cached_property
    def log_likelihood(self) -> float:  # type: ignore[override]
        return self._differences[0]

    @property
    def _scores(self) -> np.ndarray:
        return self._differences[1]

    @cached_property
    def _differences(self) -> tuple[float, np.ndarray]:
        """The log-likelihood, and the scores as [number, chunk]."""
        model, numbers, at = self.model, self.table.numbers, places(self.model.layout)
        steps, wanted = np.full(len(numbers), NUDGE), self._wanted
        steps[at.kinetics] = nudges(model.kinetics)
        steps[at.outliers] = nudges(np.array([model.outliers, 0]))[0]
        steps[at.emitted.start :][: model.layout.levels] *= self.frames.noise
        rows = np.flatnonzero(wanted)
        lanes = np.tile(numbers, (-(-(len(rows) + 1) // LANES) * LANES, 1))
        lanes[np.arange(len(rows)) + 1, rows] += steps[rows]
        every = slice(0, len(self.frames.offsets) - 1)
        is_shaped = model.shape is not None or bool(wanted[at.shape].any())
        groups = lanes.reshape(-1, LANES, len(numbers))
        each = each_of(
            lambda i: self.table.filtered(groups[i], every, is_shaped),
            len(groups),
            self.histogram.used > _SHARED,
        )
        logs = np.hstack(each).T
        scores = np.zeros((len(numbers), logs.shape[1]))
        scores[rows] = (logs[1 : len(rows) + 1] - logs[0]) / steps[rows, None]
        return float(logs[0].sum()), scores

    def _by_trace(self, by_chunk: np.ndarray) -> np.ndarray:
        chunks = -(-np.diff(self.frames.offsets) // CHUNK)
        return np.add.reduceat(by_chunk, chunks.cumsum() - chunks, axis=-1)

    @cached_property
    def chain(self) -> Chain:  # type: ignore[override]
        return Chain(self.table, self.model).swept()

    @property
    def emitted_scores(self) -> np.ndarray:
        own = self._scores[places(self.model.layout).emitted]
        return self._by_trace(own).reshape(self.model.emitted.shape)

    @cached_property
    def gradient(self) -> np.ndarray:
        return self._scores.sum(axis=1)

    def trace_scores(self) -> np.ndarray:
        return self._by_trace(self._scores)

    def information(self) -> np.ndarray:
        """The scores' outer product, since each frame's score is a surprise given the past."""
        return self._scores @ self._scores.T

    @cached_property
    def basis(self) -> np.ndarray:  # type: ignore[override]
        """A baseline hides what all levels share, so their errors are far from independent."""
        own = slice(start := places(self.model.layout).emitted.start, start + len(self.variance))
        return np.linalg.eigh(self.information()[own, own])[1].T

    @cached_property
    def emission_scores(self) -> np.ndarray:  # type: ignore[override]
        scores = self._scores[places(self.model.layout).emitted].reshape(2, len(self.variance), -1)
        scores = np.array([self.basis @ scores[0], scores[1]])
        return self._by_trace(np.array([scores, scores**2]))

    @cached_property
    def variance(self) -> np.ndarray:
        """Of a frame about its prediction, in the steady state."""
        assert self.model.baseline
        white, memory = self.model.noise**2, self.model.baseline.memory
        step = np.exp(2 * self.model.baseline.log_step)
        half = (step - white * (1 - memory**2)) / 2
        return white + half + np.sqrt(half**2 + step * white)
