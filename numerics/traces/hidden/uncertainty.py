"""Errors and 95% intervals, from the likelihood's curvature and from the molecules' scatter."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtrc, expit, logit, stdtrit

from twostate.numerics.estimates import NO_JUMP, WIDEST, WITHHELD, Z95, Estimate, laid_out
from twostate.numerics.traces.hidden import kinetics
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.search import RARE, Freedom

_FLAT_EXPOSURE = 12.0
"""The precision of a share that is only known to lie between 0 and 1."""


class Uncertainty:
    """Of the log rates, the exposure, and shifts of all traces' levels and log noise."""

    def __init__(self, at: Pass, freedom: Freedom) -> None:
        self.at, self.rates, states = at, len(at.model.log_rates), at.model.states
        emission = at.frames.emission
        free = [True] * self.rates + [freedom.exposure is None and states > 1]
        free += [emission != "exact"] * states + [emission == "gaussian"] * states
        self.free = np.flatnonzero(free)
        self.covariance = np.zeros((len(free), len(free)))
        self.covariance[np.ix_(self.free, self.free)] = self._inverse_curvature()
        scores = np.vstack([at.kinetic_scores(), *at.emission_scores[:, 0]])
        self.influence = self.covariance @ (scores - scores.mean(axis=1, keepdims=True))
        frames = at.table.by_trace(at.table.frames)
        self.shares = frames / frames.sum()
        self.molecules = 1 / (self.shares @ self.shares)
        """How many traces of equal length these are worth."""

    def _inverse_curvature(self) -> np.ndarray:
        """A direction in which the likelihood does not curve down gets a huge variance."""
        at, model = self.at, self.at.model
        known = np.append(np.diag(at.kinetic_score[1]), at.emission_scores[:, 1].sum(axis=-1))
        known += np.repeat(
            [1, at.frames.noise**-2, 1], [self.rates + 1, model.states, model.states]
        )
        scale, here, rows = 1 / np.sqrt(known[self.free] + 1e-300), _gradient(at), []
        for index, size in zip(self.free, 1e-2 * scale, strict=True):
            step = np.zeros(len(known))
            step[index] = size * (-1 if index == self.rates and model.exposure > 0.5 else 1)
            levels, noise = step[self.rates + 1 :].reshape(2, -1, 1)
            if at.frames.emission == "binomial":
                step[self.rates + 1 :] *= np.tile(np.where(model.levels.mean(1) > 0.5, -1, 1), 2)
            near = replace(
                model,
                log_rates=model.log_rates + step[: self.rates],
                exposure=model.exposure + step[self.rates],
                levels=model.levels + levels,
                noise=model.noise * np.exp(noise),
            )
            rows.append((here - _gradient(Pass(at.frames, near)))[self.free] / step[index])
        curvature = np.reshape(rows, (len(rows), len(rows)))
        curvature = (curvature + curvature.T) / 2
        if self.rates in self.free:  # what the other parameters leave of it is at least flat
            e, others = self.rates, self.free != self.rates
            scaled = curvature * np.outer(scale, scale)
            taken = (
                scaled[e, others] @ np.linalg.pinv(scaled[others][:, others]) @ scaled[others, e]
            )
            curvature[e, e] = max(curvature[e, e], taken / scale[e] ** 2) + _FLAT_EXPOSURE
        strengths, directions = np.linalg.eigh(curvature * np.outer(scale, scale))
        directions = directions * scale[:, None]
        return (directions / np.maximum(np.abs(strengths), 1e-9)) @ directions.T

    def width(self, slope: np.ndarray, scatter: np.ndarray | float = 0.0) -> tuple[float, float]:
        """The error of a quantity with this gradient, and half its interval.

        The molecules' scatter counts where it exceeds what the model expects; its excess is known
        from only so many molecules, which Student's t allows for (Satterthwaite).
        """
        variance = max(slope @ self.covariance @ slope, 0.0)
        count = self.molecules
        if count > 1.5:
            seen = ((slope @ self.influence + scatter) ** 2).sum() * count / (count - 1)
            if seen > variance:
                freedom = (count - 1) / max(1 - variance / seen, 1e-3) ** 2
                return float(np.sqrt(seen)), float(np.sqrt(seen) * stdtrit(freedom, 0.975))
        return float(np.sqrt(variance)), float(Z95 * np.sqrt(variance))

    @property
    def rates_differ(self) -> bool:
        """Whether the molecules scatter in some rate over twice as much as the model expects."""
        count, expected = self.molecules, np.diag(self.covariance)[: self.rates]
        ratios = (self.influence[: self.rates] ** 2).sum(axis=1) / expected
        return count > 1.5 and bool(
            ((ratios > 2) & (chdtrc(count - 1, count * ratios) < RARE)).any()
        )

    def numbers(self, dt: float, withheld: Collection[str]) -> dict[str, Any]:
        """The estimates as a fit reports them. `withheld` names keys."""
        model, states = self.at.model, range(self.at.model.states)
        jumps = iter(range(self.rates))
        found: dict[str, Any] = {
            "levels": [self._level(i) for i in states],
            "populations": [self._population(i) for i in states],
            "rates": [
                [NO_JUMP if i == j else self._rate([next(jumps)], dt) for j in states]
                for i in states
            ],
            "relaxation_rate": self._rate([0, 1], dt) if model.states == 2 else WITHHELD,
            "exposure": self._linear(model.exposure, self.rates, 0.0, (0.0, 1.0)),
        }
        blank = {
            "levels": [WITHHELD] * model.states,
            "populations": [WITHHELD] * model.states,
            "rates": [[NO_JUMP if i == j else WITHHELD for j in states] for i in states],
        }
        return laid_out(found | {key: blank.get(key, WITHHELD) for key in withheld})

    def _linear(
        self, value: float, index: int, scatter: Any, ends: tuple[float, float]
    ) -> Estimate:
        error, reach = self.width(np.eye(len(self.covariance))[index], scatter)
        reach += 0.01 * (index == self.rates and error > 0)  # the search stops short of 0 and 1
        return Estimate(value, error, [max(value - reach, ends[0]), min(value + reach, ends[1])])

    def _level(self, state: int) -> Estimate:
        """The mean over molecules."""
        own = self.at.model.levels[state]
        mean = float(own[0] + self.shares @ (own - own[0]))
        bounds = {"binomial": (0.0, 1.0), "poisson": (0.0, np.inf)}
        ends = bounds.get(self.at.frames.emission, (-np.inf, np.inf))
        return self._linear(mean, self.rates + 1 + state, self.shares * (own - mean), ends)

    def _derived(self, function: Callable[[np.ndarray], np.ndarray]) -> tuple[float, float, float]:
        """The value, error and half interval of a function of the log rates."""
        values = function(self.at.model.log_rates + 1e-6 * np.eye(self.rates + 1, self.rates, -1))
        slope = np.zeros(len(self.covariance))
        slope[: self.rates] = (values[1:] - values[0]) / 1e-6
        return float(values[0]), *self.width(slope)

    def _rate(self, summed: list[int], dt: float) -> Estimate:
        log, error, reach = self._derived(lambda x: np.logaddexp.reduce(x[:, summed], axis=1))
        if not error <= WIDEST:
            return WITHHELD
        value, factor = float(np.exp(log) / dt), float(np.exp(reach))
        # A way round through a third state can explain the jumps, so such a rate may be 0.
        may_vanish = self.at.model.states > 2 and reach > 1
        return Estimate(
            value, value * error, [0.0 if may_vanish else value / factor, value * factor]
        )

    def _population(self, state: int) -> Estimate:
        states = self.at.model.states
        if states == 1:
            return Estimate(1.0, 0.0, [1.0, 1.0])

        def odds(log_rates: np.ndarray) -> np.ndarray:
            shares = kinetics.populations(kinetics.generator(log_rates, states))
            return logit(np.minimum(shares[:, state], 1 - 1e-15))

        centre, error, reach = self._derived(odds)
        if not error <= 2 * WIDEST:
            return WITHHELD
        low, value, high = expit([centre - reach, centre, centre + reach]).tolist()
        return Estimate(value, error * value * (1 - value), [low, high])


def _gradient(at: Pass) -> np.ndarray:
    return np.append(at.kinetic_score[0], at.emission_scores[:, 0].sum(axis=-1))
