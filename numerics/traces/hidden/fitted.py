"""Data with their fitted model: each frame's state and baseline, and each molecule's jumps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twostate.numerics.traces.data import MISSING, Traces
from twostate.numerics.traces.hidden.bleaching import Lit
from twostate.numerics.traces.hidden.blocks import averaged
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.emissions.emission import Emission, Lighting
from twostate.numerics.traces.hidden.filtered import Predicted
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.passes import Binned
from twostate.numerics.traces.hidden.symbols import batches
from twostate.numerics.traces.hidden.tables import Kept


@dataclass(frozen=True, eq=False)
class FittedTraces:
    """Nothing is withheld here. The model's frame is a `block`."""

    traces: Traces
    lit: Lit
    model: TraceModel
    emission: Emission
    lighting: Lighting | None
    extremes: tuple[float, float]
    """The range over which outliers lie."""
    block: int

    @property
    def ends(self) -> np.ndarray:
        """Where each trace's unbleached frames end."""
        return self.lit.ends

    @property
    def level_of(self) -> np.ndarray:
        return np.array(self.model.layout.level_of)

    @property
    def levels(self) -> np.ndarray:
        """[level, trace]"""
        return self.model.levels[: self.level_of.max() + 1]

    def likeliest_states(self, traces: Traces) -> Traces:
        """The likeliest level, and its likeliest state; none in a blink. Where the states differ
        in brightness, frames without a photon get one too."""
        states = [self._likeliest(frames, model) for frames, model in self._parts(traces)]
        return traces.with_values("states", self._by_frame(states, traces, MISSING))

    def baseline(self, traces: Traces) -> np.ndarray:
        """Each frame's, as the frames before it predict it; 0 if the model has none."""
        if not self.model.baseline:
            return np.zeros(traces.frames)
        each = [Predicted(*part).baseline() for part in self._parts(traces)]
        return self._by_frame(each, traces, np.nan)

    def steadied(self, traces: Traces) -> Traces:
        """The signal less its `baseline`, and missing in blinks and bleached tails."""
        signal = self.lit.of(traces).signal() - self.baseline(traces)
        if self.model.layout.blinks:
            signal[self.likeliest_states(traces).missing] = np.nan
        return traces.with_values("signal", signal)

    def _parts(self, traces: Traces) -> list[tuple[Frames, TraceModel]]:
        """In batches, which bound the memory."""
        data, parts = averaged(self.lit.of(traces), self.block), []
        for first, last in batches(data.offsets):
            start, stop = data.offsets[[first, last]]
            part = Traces(
                data.kind, data.values[start:stop], data.offsets[first : last + 1] - start, 1
            )
            frames = Frames.of(part, self.emission)
            if lighting := self.lighting:
                frames = frames.lit(lighting._replace(light=lighting.light[start:stop]))
            parts.append((frames, self.model.with_emitted(self.model.emitted[..., first:last])))
        return parts

    def _by_frame(self, parts: list[np.ndarray], traces: Traces, gap: float) -> np.ndarray:
        values = np.concatenate(parts)
        if self.block > 1:
            values = values[self._block_of]
            values[self.lit.of(traces).missing] = gap
        return values

    @cached_property
    def _block_of(self) -> np.ndarray:
        offsets = self.traces.offsets
        blocks = -(-np.diff(offsets) // self.block)
        padding = (self.block * (blocks.cumsum() - blocks) - offsets[:-1]).repeat(np.diff(offsets))
        return (np.arange(offsets[-1]) + padding) // self.block

    def _likeliest(self, frames: Frames, model: TraceModel) -> np.ndarray:
        layout = model.layout
        chain = _chain(frames, model)
        others = chain.expected(np.eye(layout.levels)[chain.components.argmax(axis=1), 1:].T)
        if len(layout.shows) == layout.levels == 2:
            states = (others[0] > 0.5) == layout.level_of[1]
        else:
            chances = np.vstack([1 - others.sum(axis=0), others])[
                [*layout.level_of, -1][: model.states + layout.blinks]
            ]
            if model.states > len({*layout.level_of}):
                one = np.eye(model.states, len(layout.shows))
                chances[: model.states] += 1e-3 * chain.expected(one[:, None] + one[..., None])
            states = chances.argmax(axis=0)
        return np.where(np.isnan(frames.signal) | (states == model.states), MISSING, states).astype(
            "i1"
        )

    def jumps_and_times(self) -> tuple[np.ndarray, np.ndarray]:
        """What each trace is expected to hold, given its data: the jumps [trace, from level, to
        level], unseen ones too, and the seconds [trace, level]."""
        members, jumps, times = np.eye(len(self.levels))[self.level_of], [], []
        states = len(members)
        for frames, model in self._parts(self.traces):
            start = model.populations if model.start is None else model.start
            chain = _chain(frames, model._replace(start=start))  # or first states count as jumps
            marks = np.tile(np.eye(states), 1 + model.layout.blinks)
            present = chain.expected((marks[:, None] + marks[..., None]) / 2) * ~np.isnan(
                frames.signal
            )
            own = np.add.reduceat(present, frames.offsets[:-1], axis=1, dtype=float).T
            # A rate's score is its jumps over the rate, less the time in its state.
            counts = np.zeros((len(own), states, states))
            counts[:, ~np.eye(states, dtype=bool)] = (
                chain.swept().trace_scores()[: states**2 - states].T
            )
            jumps.append(members.T @ ((counts + own[..., None]).clip(0) * model.rates) @ members)
            times.append(own @ members * self.traces.dt * self.block)
        return np.concatenate(jumps), np.concatenate(times)


def _chain(frames: Frames, model: TraceModel) -> Chain:
    return Chain(Kept(Predicted(frames, model)) if model.baseline else Binned(frames, model), model)
