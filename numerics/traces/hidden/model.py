"""The model's parameters. Time is in frames."""

import math
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from twostate.numerics.checks import equilibrium, reachable
from twostate.numerics.traces.hidden.kinetics import ABSENT, Layout, plain

_FREQUENT = math.log(0.15)  # jumps a frame
_NO_JUMP = 0.1
"""Expected in all the data."""
_SWITCHES = 10
"""Relaxation times of the slowest mode."""
_DARK_AT_FIRST = 0.01
"""The share of triggered traces that begin in a blink."""


class Baseline(NamedTuple):
    """Added to every level: an Ornstein-Uhlenbeck process, which is a drift if its time is long."""

    log_step: float
    """Of the standard deviation that each frame adds."""
    log_time: float
    """Of its correlation time."""

    @property
    def memory(self) -> float:
        """The correlation of neighbouring frames."""
        return math.exp(-math.exp(-self.log_time))

    @property
    def size(self) -> float:
        """Its standard deviation."""
        return math.exp(self.log_step) / math.sqrt(-math.expm1(-2 * math.exp(-self.log_time)))

    def change(self, frames: np.ndarray) -> np.ndarray:
        """The standard deviation of what it does over so many frames, given where it began."""
        return self.size * np.sqrt(-np.expm1(-2 * frames * math.exp(-self.log_time)))


class Kind(NamedTuple):
    """What tells models apart, where they are compared."""

    level_of: tuple[int, ...]
    blinking: bool
    shape: bool
    baseline: bool
    molecules_differ: bool = False


class Places(NamedTuple):
    """Where each kind of number lies in a gradient. Levels and noise move alike in all traces."""

    kinetics: slice
    emitted: slice
    shape: slice
    outliers: slice
    baseline: slice
    start: slice


@cache
def places(layout: Layout) -> Places:
    sizes = layout.jumps + 1, 2 * layout.levels, layout.levels + 1, 1, 2, layout.states
    return Places(*(slice(sum(sizes[:i]), sum(sizes[: i + 1])) for i in range(len(sizes))))


class TraceModel(NamedTuple):
    layout: Layout
    point: np.ndarray
    """`log_rates`, `exposure`, `levels`, the logarithm of `noise`, and `outliers`, end to end."""
    start: np.ndarray | None = None
    """The chances of a trace's first state, where they are not those of equilibrium."""
    shape: np.ndarray | None = None
    """Where the noise is not Gaussian: each level's skew, and the square of the tails' weight."""
    baseline: Baseline | None = None

    @classmethod
    def of(
        cls,
        log_rates: ArrayLike,
        exposure: float,
        levels: np.ndarray,
        log_noise: ArrayLike,
        outliers: float,
        layout: Layout | None = None,
    ) -> Self:
        """One number can stand for all log rates, or all log noise."""
        jumps = (layout := layout or plain(len(levels))).jumps
        model = cls(layout, np.empty(jumps + 2 * levels.size + 2))
        model.point[:jumps], model.point[jumps], model.point[-1] = log_rates, exposure, outliers
        model.emitted[0], model.emitted[1] = levels, log_noise
        return model

    @property
    def states(self) -> int:
        return self.layout.states

    @property
    def kind(self) -> Kind:
        terms = self.layout.blinks, self.shape is not None, self.baseline is not None
        return Kind(self.layout.level_of, *terms)

    @property
    def log_rates(self) -> np.ndarray:
        return self.point[: self.layout.jumps]

    @property
    def exposure(self) -> float:
        return self.point.item(self.layout.jumps)

    @property
    def kinetics(self) -> np.ndarray:
        """The rates and the exposure."""
        values = np.exp(self.point[: self.layout.jumps + 1])
        values[-1] = self.exposure
        return values

    @property
    def emitted(self) -> np.ndarray:
        """[level or log noise, level, trace]"""
        return self.point[self.layout.jumps + 1 : -1].reshape(2, self.layout.levels, -1)

    @property
    def levels(self) -> np.ndarray:
        return self.emitted[0]

    @property
    def noise(self) -> np.ndarray:
        """A width, which only Gaussians use."""
        return np.exp(self.emitted[1])

    @property
    def outliers(self) -> float:
        """The share of frames whose value has nothing to do with the state."""
        return self.point.item(-1)

    @property
    def blurry(self) -> bool:
        """Whether jumps are so frequent that a frame's neighbours cannot tell a blend from an
        outlier between the levels. The model then has no outliers there."""
        return self.exposure > 0 and max(self.log_rates.tolist(), default=-math.inf) > _FREQUENT

    @property
    def every_rate(self) -> np.ndarray:
        """[from, to], among the states and their dark twins."""
        return np.append(np.exp(self.log_rates), 0.0)[self.layout.rate_of]

    @property
    def rates(self) -> np.ndarray:
        """[from, to], among the states."""
        return self.every_rate[: self.states, : self.states]

    @property
    def leaving(self) -> np.ndarray:
        """The rate out of each state."""
        return self.rates.sum(axis=1)

    @property
    def populations(self) -> np.ndarray:
        return equilibrium(self.rates) if self.states > 1 else np.ones(1)

    @property
    def flux(self) -> float:
        """The jumps a frame."""
        return float(self.populations @ self.leaving)

    @property
    def fastest(self) -> float:
        """The highest relaxation rate."""
        if self.states <= 2:
            return float(self.leaving.sum())
        return float(np.abs(np.linalg.eigvals(self.rates - np.diag(self.leaving))).max())

    def has_equilibrium(self, frames: int) -> bool:
        """Whether some state is reached from every other, by jumps that so many frames show."""
        return bool(reachable(self.rates * frames > _NO_JUMP).all(axis=0).any())

    def is_connected(self, frames: int) -> bool:
        """Whether every state is so reached."""
        return bool(reachable(self.rates * frames > _NO_JUMP).all())

    def mixes(self, frames: int) -> bool:
        """Whether so many frames would show the molecule going back and forth among all states."""
        decays = np.sort(abs(np.linalg.eigvals(self.rates - np.diag(self.leaving))))
        return bool(decays[1] * frames > _SWITCHES)

    @property
    def is_plain(self) -> bool:
        """Whether it has a state for each level, and noise that is independent and unshaped."""
        return self.shape is None and not self.baseline and self.layout == plain(self.states)

    def with_twins(self, start: np.ndarray) -> np.ndarray:
        """The chances of first states, along the last axis, shared with their dark twins."""
        if not self.layout.blinks:
            return start
        return np.concatenate([start * (1 - _DARK_AT_FIRST), start * _DARK_AT_FIRST], -1)

    def with_emitted(self, emitted: np.ndarray) -> Self:
        """The same kinetics, for other traces."""
        kinetic = self.point[: self.layout.jumps + 1]
        return self._replace(point=np.concatenate([kinetic, emitted.ravel(), self.point[-1:]]))

    def with_rates(self, rates: np.ndarray, level_of: ArrayLike) -> Self:
        """The same levels, noise and blinking, with other states. A rate of 0 is absent."""
        layout = Layout.of(level_of, self.layout.blinks, rates > 0)
        logs = np.log(np.maximum(rates[~np.eye(len(rates), dtype=bool)], ABSENT))
        point = np.append(logs, self.point[self.states * (self.states - 1) :])
        start = self.start
        if start is not None:
            by_level = np.bincount(self.layout.level_of, start) / np.bincount(layout.level_of)
            start = by_level[[*layout.level_of]]
        return self._replace(layout=layout, point=point, start=start)

    def reordered(self, order: list[int]) -> Self:
        """A model with a state for each level, in another order. Any dark level stays last."""
        if order == sorted(order):
            return self
        every = order + [self.states] * self.layout.blinks
        model = self.with_rates(self.rates[order][:, order], range(self.states))
        return model.with_emitted(self.emitted[:, every])._replace(
            start=None if self.start is None else self.start[order],
            shape=None if self.shape is None else self.shape[[*every, -1]],
        )

    def rising(self) -> Self:
        return self.reordered(self.levels[: self.states].sum(axis=1).argsort().tolist())
