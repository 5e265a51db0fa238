"""Errors and 95% intervals, from the likelihood's curvature and from the molecules' scatter."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.special import chdtrc, expit, stdtrit

from twostate.numerics.estimates import NO_JUMP, WIDEST, WITHHELD, Z95, Estimate, laid_out
from twostate.numerics.traces.hidden.model import Model, Pass
from twostate.numerics.traces.hidden.search import RARE, Freedom

_ENDS = {"binomial": (0.0, 1.0), "poisson": (0.0, math.inf)}
_FLAT_EXPOSURE = 12.0
"""The precision of a share that is only known to lie between 0 and 1."""
_SEVERAL = 1.5
"""Molecules that can show a scatter."""


class Uncertainty:
    """Of the log rates, the exposure, and shifts of all traces' levels and log noise."""

    def __init__(self, at: Pass, freedom: Freedom) -> None:
        self.at, self.rates, states = at, at.model.jumps, at.model.states
        frames = at.table.by_trace(at.table.frames)
        self.shares = frames / at.table.used
        self.molecules = 1 / self.shares.dot(self.shares).item()
        """How many traces of equal length these are worth."""
        free = [*range(self.rates + 1 + at.frames.fitted * states)]
        if freedom.exposure is not None or states == 1:
            free.remove(self.rates)
        if at.frames.emission == "gaussian":  # noise that is held at its least has no curvature
            for state in np.flatnonzero(at.noise.max(axis=1) < 1.001 * at.frames.least_noise):
                free.remove(self.rates + 1 + states + state)
        self.covariance = self._inverse_curvature(free)
        if self.molecules > _SEVERAL:
            scores = np.vstack([at.kinetic_scores(), *at.emission_scores[0]])
            self.influence = self.covariance @ (scores - scores.mean(axis=1, keepdims=True))

    def _inverse_curvature(self, free: list[int]) -> np.ndarray:
        """A direction in which the likelihood does not curve down gets a huge variance."""
        at, rates, states = self.at, self.rates, self.at.model.states
        here, known = (
            _totals(at, 0, at.kinetic_score),
            _totals(at, 1, at.kinetic_information().diagonal()),
        )
        known += [1] * (rates + 1) + [at.frames.noise**-2] * states + [1] * states
        scale, nudged = known[free] ** -0.5, np.empty((len(free), len(known)))
        steps = 1e-2 * scale
        for row, index in enumerate(free):
            nudged[row], steps[row] = self._nudged(index, steps[row])
        curvature = (here - nudged)[:, free] * (scale * (scale / steps)[:, None])
        curvature = (curvature + curvature.T) / 2
        if rates in free:  # what the other parameters leave of the exposure is at least flat
            own, others = curvature[rates, rates], curvature + 1e-12 * np.eye(len(free))
            coupling = curvature[rates].copy()
            others[rates] = others[:, rates] = coupling[rates] = 0
            others[rates, rates] = 1
            taken = coupling.dot(np.linalg.solve(others, coupling))
            curvature[rates, rates] = max(own, taken) + _FLAT_EXPOSURE * scale[rates] ** 2
        strengths, directions = np.linalg.eigh(curvature)
        roots = np.zeros((len(known), len(free)))
        roots[free] = directions * scale[:, None] / np.sqrt(np.maximum(np.abs(strengths), 1e-9))
        return roots.dot(roots.T)

    def _nudged(self, index: int, step: float) -> tuple[np.ndarray, float]:
        """The gradient a step away in one parameter, and that step: a share's is towards a half."""
        states, point, start = self.at.model
        point, emitted, traces = point.copy(), index - self.rates - 1, len(self.shares)
        at = self.rates + 1 + emitted * traces
        moved = point[index : index + 1] if emitted < 0 else point[at : at + traces]
        share = index == self.rates or (emitted >= 0 and self.at.frames.emission == "binomial")
        step = -step if share and moved.sum() > len(moved) / 2 else step
        moved += step
        there = Pass(self.at.frames, Model(states, point, start))
        return _totals(there, 0, there.kinetic_score), step

    def width(self, slope: np.ndarray, scatter: np.ndarray | float = 0.0) -> tuple[float, float]:
        """The error of a quantity with this gradient (less any last zeros), and half its interval.

        The molecules' scatter counts where it exceeds what the model expects; its excess is known
        from only so many molecules, which Student's t allows for (Satterthwaite).
        """
        count, size = self.molecules, len(slope)
        variance = max(slope.dot(self.covariance[:size, :size]).dot(slope), 0.0)
        if count > _SEVERAL:
            each = slope.dot(self.influence[:size]) + scatter
            if (seen := each.dot(each) * count / (count - 1)) > variance:
                freedom = (count - 1) / max(1 - variance / seen, 1e-3) ** 2
                return math.sqrt(seen), math.sqrt(seen) * float(stdtrit(freedom, 0.975))
        return math.sqrt(variance), Z95 * math.sqrt(variance)

    @property
    def rates_differ(self) -> bool:
        """Whether the molecules scatter in some rate over twice as much as the model expects."""
        if (count := self.molecules) <= _SEVERAL:
            return False
        expected = self.covariance.diagonal()[: self.rates]
        ratios = (self.influence[: self.rates] ** 2).sum(axis=1) / expected
        return bool(((ratios > 2) & (chdtrc(count - 1, count * ratios) < RARE)).any())

    def numbers(self, dt: float, withheld: Collection[str]) -> dict[str, Any]:
        """The estimates as a fit reports them. `withheld` names keys."""
        model, states = self.at.model, range(self.at.model.states)
        units, rates = np.eye(len(self.covariance)), np.exp(model.log_rates) / dt
        each, total = map(self._rate, rates.tolist(), units), float(rates.sum())
        found: dict[str, Any] = {
            "levels": [self._level(i, units[self.rates + 1 + i]) for i in states],
            "populations": [self._population(i) for i in states],
            "rates": [[NO_JUMP if i == j else next(each) for j in states] for i in states],
            "relaxation_rate": self._rate(total, rates / total) if model.states == 2 else WITHHELD,
            "exposure": self._exposure(units[self.rates]),
        }
        blank = {
            "levels": [WITHHELD] * model.states,
            "populations": [WITHHELD] * model.states,
            "rates": [[NO_JUMP if i == j else WITHHELD for j in states] for i in states],
        }
        return laid_out(found | {key: blank.get(key, WITHHELD) for key in withheld})

    def _exposure(self, slope: np.ndarray) -> Estimate:
        error, reach = self.width(slope)
        reach += 0.01 * (error > 0)  # the search stops short of 0 and 1
        return _linear(self.at.model.exposure, error, reach, (0.0, 1.0))

    def _level(self, state: int, slope: np.ndarray) -> Estimate:
        """The mean over molecules."""
        own = self.at.levels[state]
        mean = float(own[0] + self.shares.dot(own - own[0]))
        ends = _ENDS.get(self.at.frames.emission, (-math.inf, math.inf))
        return _linear(mean, *self.width(slope, self.shares * (own - mean)), ends)

    def _rate(self, value: float, slope: np.ndarray) -> Estimate:
        """`slope` is that of its logarithm."""
        error, reach = self.width(slope)
        if not error <= WIDEST:
            return WITHHELD
        factor = math.exp(reach)
        # A way round through a third state can explain the jumps, so such a rate may be 0.
        may_vanish = self.at.model.states > 2 and reach > 1
        return Estimate(
            value, value * error, [0.0 if may_vanish else value / factor, value * factor]
        )

    def _population(self, state: int) -> Estimate:
        """Its interval is even in the log odds."""
        if self.at.model.states == 1:
            return Estimate(1.0, 0.0, [1.0, 1.0])
        populations = self.at.populations
        own, rest = populations[:, state], populations.dot(np.arange(populations.shape[1]) != state)
        error, reach = self.width(own[1:] / own[0] - rest[1:] / rest[0])
        if not error <= 2 * WIDEST:
            return WITHHELD
        centre = math.log(own[0] / rest[0])
        low, value, high = expit([centre - reach, centre, centre + reach]).tolist()
        return Estimate(value, error * value * (1 - value), [low, high])


def _linear(value: float, error: float, reach: float, ends: tuple[float, float]) -> Estimate:
    return Estimate(value, error, [max(value - reach, ends[0]), min(value + reach, ends[1])])


def _totals(at: Pass, order: int, kinetic: np.ndarray) -> np.ndarray:
    """The gradient (`order` 0) or the information (1) in every parameter."""
    return np.concatenate((kinetic, np.add.reduce(at.emission_scores[order], -1).ravel()))
