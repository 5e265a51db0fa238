"""The model's parameters, and what a pass over the data says of them. Time is in frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import betaln

from twostate.numerics.traces.hidden import kinetics
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.kernel import forward_backward

_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Model:
    log_rates: np.ndarray
    """The off-diagonal rates, row by row."""
    exposure: float
    levels: np.ndarray
    """Indexed [state, trace], as is `noise`, a standard deviation that only Gaussians use."""
    noise: np.ndarray
    outliers: float
    """The share of frames whose value has nothing to do with the state."""
    start: np.ndarray | None = None
    """The chances of a trace's first state, where they are not those of equilibrium."""

    @property
    def states(self) -> int:
        return len(self.levels)

    @property
    def blurred(self) -> bool:
        return self.exposure > 0 and self.states > 1

    @property
    def components(self) -> np.ndarray:
        return kinetics.components(self.states, self.blurred)

    @property
    def rates(self) -> np.ndarray:
        return kinetics.generator(self.log_rates, self.states)

    @property
    def fastest(self) -> float:
        """The highest relaxation rate."""
        return float(np.abs(np.linalg.eigvals(self.rates)).max())

    def rising(self) -> Self:
        order = np.argsort(self.levels.mean(axis=1))
        if (np.diff(order) == 1).all():
            return self
        rates = self.rates[order][:, order][~np.eye(self.states, dtype=bool)]
        start = None if self.start is None else self.start[order]
        levels, noise = self.levels[order], self.noise[order]
        return replace(self, log_rates=np.log(rates), levels=levels, noise=noise, start=start)

    def emitted(self, emission: str) -> tuple[np.ndarray, np.ndarray]:
        """Each component's mean and variance (for a binomial, one photon's) in each trace."""
        mean = self.components @ self.levels
        if emission == "binomial":
            return mean, mean * (1 - mean)
        if emission == "poisson":
            return mean, mean
        width = np.sign(self.components) @ self.levels**2 * 2
        width -= (np.sign(self.components) @ self.levels) ** 2  # (a - b)² for a blend of two
        width[: self.states] = 0
        return mean, self.components @ self.noise**2 + np.abs(width) / (12 * kinetics.BLENDS**2)


class Pass:
    """The likelihood of one model, and its gradient by Fisher's identity."""

    def __init__(self, frames: Frames, model: Model) -> None:
        self.frames, self.model, self.table = frames, model, frames.table
        point = np.append(model.log_rates, model.exposure)
        near = point - _NUDGE * np.eye(len(point) + 1, len(point), -1)
        rates = kinetics.generator(near[:, :-1], model.states)
        weights = kinetics.frame_weights(rates, near[:, -1], model.blurred)
        self.weights = weights.reshape(*weights.shape[:2], -1)
        self.populations = self.starts = kinetics.populations(rates)
        if model.start is not None:
            self.starts = np.tile(model.start, (len(near), 1))
        self.mean, self.variance = model.emitted(frames.emission)
        self.density, self.stray, self.log_scale = self._densities()
        self.chances = self.density + self.stray
        self.steps = (self.chances.T @ self.weights[0]).reshape(-1, model.states, model.states)

    def _densities(self) -> tuple[np.ndarray, np.ndarray, float]:
        """[component, symbol] and the outliers' density, both over a scale a symbol."""
        table, outliers = self.table, self.model.outliers
        y, spread, stray = table.mean, table.spread, -np.log(max(table.span, 1e-300))
        if self.frames.emission == "binomial":
            acceptors, donors = table.weight * y, table.weight * (1 - y)
            log = acceptors * spread(np.log(self.mean)) + donors * spread(np.log1p(-self.mean))
            stray = betaln(acceptors + 1, donors + 1)
        elif self.frames.emission == "poisson":
            log = y * spread(np.log(self.mean)) - spread(self.mean)
        elif self.frames.emission == "exact":
            log = -100.0 * (y != spread(self.mean))
        else:
            log = ((y - spread(self.mean)) ** 2 + table.scatter) * spread(-0.5 / self.variance)
            log -= spread(0.5 * np.log(2 * np.pi * self.variance))
        stray = stray + np.log(outliers / (1 - outliers)) if outliers else np.array(-np.inf)
        scale = np.logaddexp(log.max(axis=0), stray)
        density, stray = np.exp(np.maximum(log - scale, -80)), np.exp(stray - scale)
        missing = table.firsts[:-1]
        density[:, missing], stray[missing] = 1.0, 0.0
        return density, stray, float(table.frames @ (scale + np.log1p(-outliers)))

    def _sweep(self, marks: np.ndarray, expected: np.ndarray) -> tuple:
        start = tuple(self.starts[0].tolist())
        table = self.table
        return forward_backward(table.symbols, table.offsets, self.steps, start, marks, expected)

    @cached_property
    def _swept(self) -> tuple[float, np.ndarray, np.ndarray]:
        height, gradient, initial = self._sweep(np.empty((0,) * 4), np.empty((0, 0), np.float32))
        return height + self.log_scale, gradient.reshape(len(gradient), -1), initial

    @property
    def log_likelihood(self) -> float:
        return self._swept[0]

    @property
    def first_states(self) -> np.ndarray:
        """The expected number of traces that begin in each state."""
        return self._swept[2].sum(axis=0)

    def expected(self, marks: np.ndarray) -> np.ndarray:
        """[frame, m]: the mean of `marks[component, m]`, given the whole trace."""
        marked = marks[:, :, None] * self.weights[0][:, None]
        steps = self.chances.T @ marked.reshape(len(marks), -1)
        means = np.empty((len(self.table.symbols), marks.shape[1]), np.float32)
        self._sweep(steps.reshape(len(steps), -1, *self.steps.shape[1:]), means)
        return means

    @cached_property
    def _slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives of the weights and of the starts, in log rates and exposure."""
        weights, starts = self.weights, self.starts
        return (weights[0] - weights[1:]) / _NUDGE, (starts[0] - starts[1:]) / _NUDGE

    @property
    def start_score(self) -> np.ndarray:
        """The part of the gradient that comes from the first states."""
        return self._slopes[1] @ (self.first_states / self.starts[0])

    @cached_property
    def kinetic_score(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient in log rates and exposure, and their information were the path known."""
        values = np.append(self.weights[0], self.starts[0])
        pull = np.append(self.chances @ self._swept[1], self.first_states / self.starts[0])
        slopes = np.hstack([each.reshape(len(each), -1) for each in self._slopes])
        return slopes @ pull, (slopes * (pull / np.maximum(values, 1e-300))) @ slopes.T

    def kinetic_scores(self) -> np.ndarray:
        """The same gradient, as [parameter, trace]."""
        (_, gradient, initial), (weights, starts) = self._swept, self._slopes
        by_symbol = np.array([((each @ gradient.T) * self.chances).sum(axis=0) for each in weights])
        return self.table.by_trace(by_symbol) + starts @ (initial / self.starts[0]).T

    @cached_property
    def _pull(self) -> np.ndarray:
        return self.weights[0] @ self._swept[1].T

    @property
    def stray_share(self) -> float:
        """Gaussian outliers are also counted away from the levels alone: near one, brief visits
        to that state would pass for outliers."""
        model, table = self.model, self.table
        strays = self._pull.sum(axis=0) * self.stray / table.frames.sum()
        if self.frames.emission != "gaussian":
            return float(strays.sum())
        away = (
            np.abs(table.mean - table.spread(model.levels)) > table.spread(3 * model.noise)
        ).all(0)
        levels = np.sort(model.levels.mean(axis=1))
        width = 6 * model.noise.mean()
        near = width + np.minimum(np.diff(levels), width).sum()
        return float(min(strays.sum(), strays @ away / max(1 - near / (table.span + 1e-300), 0.25)))

    @cached_property
    def emission_scores(self) -> np.ndarray:
        """[level or log noise, gradient or information were the path known, state, trace]."""
        table, shares, variance = self.table, self.model.components.T, self.variance
        weight = self._pull * self.density * table.weight
        miss = table.mean - table.spread(self.mean)
        size, first = table.by_trace(weight), table.by_trace(weight * miss)
        second = table.by_trace(weight * (miss**2 + table.scatter))
        power = self.model.noise**2
        return np.array(
            [
                [shares @ (first / variance), shares @ (size / variance)],
                [
                    power * (shares @ ((second - size * variance) / variance**2)),
                    2 * power * (shares @ (size / variance)),
                ],
            ]
        )
