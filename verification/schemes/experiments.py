"""Experiments on a scheme. They draw every jump, and use none of its formulas."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from twostate.numerics.kinetics import Kinetics, checked_rates
from twostate.numerics.kinetics.counts import simulate_totals
from twostate.numerics.kinetics.process import Process

Cell = Mapping[str, Any]
Outputs = dict[str, np.ndarray]

_RELAXATIONS, _LEAST_JUMPS = 3, 50  # in a path, for its counts to be nearly Gaussian
_EVENTS, _LONGEST = 3, 5000  # of the rarest jump in a path, unless that takes more jumps
_BATCH, _JUMPS_OF_A_BATCH = 32, 200  # passages whose mean is one replicate
_LEAST_SHARE = 0.3  # of paths that must show an event, for its count to have a smooth tail
_LOOKS = 128  # at one path
_MOST_SCATTER = 300
"""A replicate's mean square over its squared mean. With more, rare paths carry the mean."""
_WINDOW = 0.6  # in standard deviations of the sharpest dwell that a level's states could have


@lru_cache(maxsize=2**8)
def _process(kinetics: Kinetics, values: tuple[float, ...]) -> Process:
    return Process(checked_rates(kinetics, dict(zip(kinetics.parameters, values, strict=True))))


@dataclass(frozen=True, eq=False)
class SchemeExperiment:
    kinetics: Kinetics

    def __call__(self, rng: Generator, /, size: int, **cell: Any) -> Outputs:
        return self.run(rng, size, self.process(cell), cell)

    def process(self, cell: Cell) -> Process:
        return _process(self.kinetics, tuple(cell[name] for name in self.kinetics.parameters))

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        raise NotImplementedError

    def can_measure(self, values: np.ndarray) -> bool:
        """From a pilot's replicates of the outputs that a statistic reads."""
        return True

    def jumps(self, cell: Cell) -> float:
        """In one replicate, on average. Infinite if no number of them would do."""
        process = self.process(cell)
        return _duration(process) * process.fluxes.sum()


def _duration(process: Process) -> float:
    fluxes = process.fluxes[process.fluxes > 0]
    jumps = np.clip(_EVENTS * fluxes.sum() / fluxes.min(), _LEAST_JUMPS, _LONGEST)
    return max(_RELAXATIONS * process.relaxation_time, jumps / fluxes.sum())


@dataclass(frozen=True, eq=False)
class Excursions(SchemeExperiment):
    """Each path's `duration`, its weighted `counts` and its net loops of `cycles`, by name."""

    counts: dict[str, dict[tuple[int, int], float]]
    cycles: dict[str, tuple[int, ...]]

    def can_measure(self, values: np.ndarray) -> bool:
        return bool(((values != 0).mean(axis=0) > _LEAST_SHARE).all())

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        both = [way for cycle in self.cycles.values() for way in (cycle, cycle[::-1])]
        # With equal durations, X - v T lies near a lattice, whose steps look like a heavy tail.
        durations = _duration(process) * rng.uniform(0.5, 1.5, size)
        tallies, loops = process.excursions(rng, durations, both)
        outputs = {"duration": tallies[:, process.columns.diagonal()].sum(axis=1)}
        for name, weights in self.counts.items():
            columns = [process.columns[place] for place in weights]
            outputs[name] = tallies[:, columns] @ np.array([*weights.values()], float)
        return outputs | dict(zip(self.cycles, (loops[:, ::2] - loops[:, 1::2]).T, strict=True))


@dataclass(frozen=True, eq=False)
class Asymmetry(SchemeExperiment):
    """The net rate of one jump or, with none, the logarithm of a path's odds against its reverse.

    Paths start in the steady state and last a fixed time, so that either can vary at equilibrium.
    """

    jump: tuple[int, int] | None

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        rates, duration = process.rates, _duration(process)
        if self.jump is None:
            forward = np.log(np.where(rates > 0, rates, 1))
        else:
            forward = np.zeros_like(rates)
            forward[self.jump] = 1
        totals = simulate_totals(rates, forward - forward.T, duration=duration, size=size, seed=rng)
        return {"net rate": totals.round(9) / duration}  # rounding errors would break the ties


@dataclass(frozen=True, eq=False)
class Passages(SchemeExperiment):
    """Whether paths reach the targets before their rivals, and if so a power of their time.

    With no `start`, each begins with a jump out of the targets, drawn from the steady state's.
    """

    start: int | None
    targets: tuple[int, ...]
    rivals: tuple[int, ...] = ()
    power: int = 0

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        batch = self._batch(process)
        outputs = self.outputs(*self.times(rng, size * batch, process), cell)
        return {name: values.reshape(size, batch).mean(axis=1) for name, values in outputs.items()}

    def outputs(self, times: np.ndarray, arrived: np.ndarray, cell: Cell) -> Outputs:
        return {"arrival": arrived, "time": arrived * times**self.power}

    def _batch(self, process: Process) -> int:
        return int(np.clip(_JUMPS_OF_A_BATCH / _setting(self, process).jumps, 1, _BATCH))

    def times(self, rng: Generator, size: int, process: Process) -> tuple[np.ndarray, np.ndarray]:
        times, ends = process.passages(rng, size, *_setting(self, process)[:2])
        return times, np.isin(ends, self.targets)

    def jumps(self, cell: Cell) -> float:
        process = self.process(cell)
        (*_, jumps, moments), batch = _setting(self, process), self._batch(process)
        is_tame = moments[2 * self.power] <= _MOST_SCATTER * batch * moments[self.power] ** 2
        return jumps * batch if is_tame else math.inf


class Arrivals(Passages):
    """Single passages, so that even a rare arrival has an exact interval."""

    def _batch(self, process: Process) -> int:
        return 1


class _Setting(NamedTuple):
    starts: np.ndarray
    stops: np.ndarray
    jumps: float
    moments: np.ndarray


@lru_cache(maxsize=2**8)
def _setting(passages: Passages, process: Process) -> _Setting:
    stops = process.stops(passages.targets, passages.rivals)
    if passages.start is None:
        entries = process.fluxes[list(passages.targets)].sum(axis=0) * ~stops
        starts = entries / entries.sum()
    else:
        starts = np.eye(len(stops))[passages.start]
    return _Setting(starts, stops, *process.passage_scales(starts, stops))


@dataclass(frozen=True, eq=False, kw_only=True)
class Dwells(Passages):
    """An estimate from each dwell of the density, or of its transform, at the cell's `variable`."""

    variable: str
    is_transform: bool

    def outputs(self, times: np.ndarray, arrived: np.ndarray, cell: Cell) -> Outputs:
        at = cell[self.variable]
        if self.is_transform:
            return {"estimate": arrived * np.exp(-at * times)}
        width = _WINDOW * at / math.sqrt(len(self.kinetics.states) - len(self.targets))
        # A kernel with no second moment, so that the density's curvature leaves no bias.
        u = (times - at) / width
        return {"estimate": arrived * (abs(u) < 1) * 15 * (3 - 10 * u**2 + 7 * u**4) / (32 * width)}


@dataclass(frozen=True, eq=False)
class Correlations(SchemeExperiment):
    """Means along a path of the level's number, its square, and its product across a lag.

    The lag is the cell's `variable`. For a transform that is a rate, and the lag is drawn at it.
    """

    variable: str
    is_transform: bool = False

    def levels(self, rng: Generator, size: int, process: Process, cell: Cell) -> np.ndarray:
        at = cell[self.variable]
        gaps = rng.exponential(1 / at, size) if self.is_transform else np.full(size, float(at))
        return np.array(self.kinetics.level_of)[process.looks(rng, gaps, _LOOKS)]

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        levels = self.levels(rng, size, process, cell)
        return {
            "level": levels.mean(axis=1),
            "square": (levels**2).mean(axis=1),
            "product": (levels[:, 1:] * levels[:, :-1]).mean(axis=1),
        }

    def jumps(self, cell: Cell) -> float:
        lag = cell[self.variable] ** (-1 if self.is_transform else 1)
        return _LOOKS * (1 + lag * self.process(cell).fluxes.sum())


class Pairs(Correlations):
    """How often a path shows each pair of levels, one lag apart and two."""

    def run(self, rng: Generator, size: int, process: Process, cell: Cell) -> Outputs:
        levels, count, outputs = (
            self.levels(rng, size, process, cell),
            len(self.kinetics.levels),
            {},
        )
        for lag in (1, 2):
            codes = (np.arange(size)[:, None] * count + levels[:, :-lag]) * count + levels[:, lag:]
            found = np.bincount(codes.ravel(), minlength=size * count**2) / codes.shape[1]
            for place, shares in enumerate(found.reshape(size, -1).T):
                outputs[pair(*divmod(place, count), lag)] = shares
        return outputs


def pair(first: int, second: int, lag: int) -> str:
    return f"level {first} to {second} in {lag}"
