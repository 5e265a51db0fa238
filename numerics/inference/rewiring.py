"""Which jumps the data need, and which wirings they cannot tell apart.

An objective has a free rate for every jump. A rate whose coordinate is 0 has no slope there, so it
stays absent through any climb. Where states share a level, mixing them (a similarity transform)
changes the rates but not what the levels do, which leads from one wiring to its equivalents.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from twostate.numerics.checks import reachable
from twostate.numerics.inference.ascent import ascend, inverse_of
from twostate.numerics.inference.objective import Objective
from twostate.numerics.inference.parameters import STEP, slopes
from twostate.numerics.inference.rates import generator_of
from twostate.numerics.inference.search import ROUGH
from twostate.numerics.inference.wiring import Wiring
from twostate.numerics.threads import each_of

ALIKE = 3.0
"""A difference in log-likelihood, after the price of jumps, that decides nothing."""
_AT_ZERO = 0.1
"""A jump that gains less has its maximum at 0."""
_BEAM = 8
"""The wirings of each size that are fitted, for four states, and a quarter for each state more.
Exact equivalents need no fit."""
_EXACT = 1e-5
_MIXTURES, _MIXING_STEPS = 12, 15


class Wired(NamedTuple):
    log_likelihood: float
    rates: np.ndarray
    point: np.ndarray

    @property
    def jumps(self) -> int:
        return int(np.count_nonzero(self.rates))


def identifiable(level_of: Sequence[int]) -> int:
    """The most rates that the levels can fix: two for each pair of states on different levels."""
    return len(level_of) ** 2 - int((np.bincount(level_of) ** 2).sum())


class Rewiring:
    """`price` is the log-likelihood that a jump must gain. Cores share work that `is_large`."""

    def __init__(self, objective: Objective, wiring: Wiring, price: float, is_large: bool) -> None:
        self.objective, self.wiring, self.price, self._is_large = objective, wiring, price, is_large
        self._own = np.arange(objective.parameters.count)[
            objective.parameters.groups["rates"].coordinates
        ]
        self._alike = np.equal.outer(wiring.level_of, wiring.level_of) & wiring.jumps
        self._rng = np.random.default_rng(0)

    def fitted(
        self, point: np.ndarray, inverse: np.ndarray | None = None
    ) -> tuple[Wired, np.ndarray]:
        """The maximum with the jumps that a point has, and minus the inverse Hessian there."""
        moving = np.ones(len(point), bool)
        moving[self._own] = point[self._own] != 0
        if inverse is None:
            inverse, kept = np.zeros((len(point),) * 2), np.ix_(moving, moving)
            inverse[kept] = inverse_of(self.objective.curvature(point)[2][kept])
        top = ascend(
            self.objective, point[None], (inverse * np.outer(moving, moving))[None], ROUGH, 60
        )
        rates = self.objective.parameters.values(top.points[0])["rates"]
        return Wired(float(top.log_likelihoods[0]), rates, top.points[0]), top.inverses[0]

    def pruned(self, point: np.ndarray, price: float) -> Wired:
        """Drops the weakest jump, while one gains less than the price."""
        best, inverse = self.fitted(point)
        needed = np.zeros(len(self._own), bool)
        while True:
            point, variances = best.point, inverse.diagonal()[self._own]
            is_open = (point[self._own] != 0) & ~needed
            # A coordinate is the root of its rate, so it is twice as many errors from 0.
            gains = np.where(is_open, point[self._own] ** 2 / (8 * variances + 1e-300), np.inf)
            if gains.min() > 1.5 * price + 1:
                return best
            weakest = self._own[gains.argmin()]
            pull = inverse[weakest] / inverse[weakest, weakest]
            point = np.where(
                pull == 1, 0.0, point - pull * point[weakest] * (gains.min() > _AT_ZERO)
            )
            fewer, own = self.fitted(point, inverse - np.outer(pull, inverse[weakest]))
            if fewer.log_likelihood > best.log_likelihood - price:
                best, inverse = fewer, own
            else:
                needed[gains.argmin()] = True

    def wirings(self, point: np.ndarray) -> list[Wired]:
        """The best, and those that the data cannot tell from it; the fewest jumps first."""
        if not self._alike.any():
            return [self.pruned(point, self.price)]
        beam = found = [self._sorted(self._between_joined_levels(point))]
        width = max(_BEAM >> 2 * (len(self._alike) - 4), 1) if len(self._alike) > 4 else _BEAM
        while beam:
            children = (child for parent in beam for child in self._children(parent))
            ranked = sorted(children, key=lambda child: child[0])
            equal = _distinct([self._sorted(wired) for miss, wired in ranked if miss < _EXACT])
            starts = _distinct([self._sorted(wired) for _, wired in ranked])[len(equal) : width]
            fits = self._each_fitted(starts)
            beam = _distinct([*equal[: max(2 * width, _BEAM)], *fits])
            highest = max(map(self._worth, found))
            beam = [wired for wired in beam if self._worth(wired) > highest - ALIKE]
            found = found + beam
        highest = max(map(self._worth, found))
        close = [self.pruned(x.point, _AT_ZERO) for x in found if self._worth(x) > highest - ALIKE]
        return _distinct(sorted(close, key=lambda wired: self._plainness(wired, close)))

    def _each_fitted(self, starts: Sequence[Wired]) -> list[Wired]:
        fits = each_of(lambda i: self.fitted(starts[i].point)[0], len(starts), self._is_large)
        return [*map(self._sorted, fits)]

    def _plainness(self, wired: Wired, among: Sequence[Wired]) -> tuple[int, ...]:
        """Of equally likely wirings, a ring with few jumps between levels is the canonical one."""
        best = max(x.log_likelihood for x in among if x.jumps == wired.jumps)
        degree = int(np.count_nonzero(wired.rates + wired.rates.T, axis=1).max())
        between = int(np.count_nonzero(wired.rates[~self._alike]))
        return wired.jumps, int(best - wired.log_likelihood), degree, between

    def _between_joined_levels(self, point: np.ndarray) -> Wired:
        """The maximum without the jumps between two levels that no mixing of states can join."""
        members = np.eye(self.wiring.level_of.max() + 1)[self.wiring.level_of]
        every = self.fitted(point)[0]
        if members.shape[1] == 2:
            return every
        joined = members.T @ self.pruned(every.point, self.price).rates @ members > 0
        joined = members @ (joined | joined.T | np.eye(len(joined), dtype=bool)) @ members.T
        return self.fitted(self._with_rates(every, every.rates * joined).point)[0]

    def _worth(self, wired: Wired) -> float:
        return wired.log_likelihood - self.price * wired.jumps

    def _with_rates(self, wired: Wired, rates: np.ndarray) -> Wired:
        point, own = wired.point.copy(), rates[self.wiring.jumps]
        point[self._own] = np.where(own > 0, self.wiring.span.coordinate(own), 0.0)
        return Wired(wired.log_likelihood, rates, point)

    def _sorted(self, wired: Wired) -> Wired:
        """The states of each level, from the briefest."""
        order = np.lexsort((-wired.rates.sum(axis=1), self.wiring.level_of))
        return self._with_rates(wired, wired.rates[order][:, order])

    def _children(self, parent: Wired) -> Iterator[tuple[float, Wired]]:
        """Starts with one pair of jumps fewer, and how far each is from an equivalent."""
        for i, j in combinations(range(len(parent.rates)), 2):
            kept = parent.rates > 0
            kept[i, j] = kept[j, i] = False
            if parent.rates[i, j] and reachable(kept).all():
                for miss, rates in self._mixed(parent.rates, kept):
                    yield miss, self._with_rates(parent, rates)

    def _mixed(self, rates: np.ndarray, kept: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """Transforms that come nearest to having only the `kept` jumps, none of them negative, by
        Gauss and Newton's method from several mixtures. A miss is relative to the states' pace."""
        count, generator, one = int(self._alike.sum()), generator_of(rates), np.eye(len(rates))

        def transformed(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            mixing = np.zeros((*x.shape[:-1], *rates.shape), x.dtype)
            mixing[..., self._alike] = x
            mixing = generator_of(mixing) + one
            new = np.linalg.solve(mixing + 1e-12 * one, generator @ mixing)
            pace = np.sqrt(np.diagonal(new, 0, -1, -2) ** 2 + 1e-30)[..., None]
            misses = np.where(kept & (new.real > 0), 0, new / pace)
            return new, misses[..., self.wiring.jumps]

        x = np.vstack([np.zeros(count), self._rng.normal(0, 0.3, (_MIXTURES, count))])
        for _ in range(_MIXING_STEPS):
            misses = transformed(x[:, None] + 1j * STEP * np.eye(count))[1]
            jacobian = slopes(misses)
            normal = jacobian @ jacobian.swapaxes(1, 2)
            normal += 1e-8 * (1 + normal.max((1, 2), keepdims=True)) * np.eye(count)
            pull = jacobian @ misses.real[:, 0, :, None]
            x -= np.linalg.solve(normal, pull)[..., 0].clip(-0.3, 0.3)
        found, misses = transformed(x)
        misses = np.sqrt((misses**2).sum(axis=1))
        for miss, new in zip(misses, found, strict=True):
            if miss <= misses.min() + _EXACT:
                least = 1e-3 * abs(new.diagonal()).min()
                yield float(miss), np.clip(new, least, self.wiring.span.high / 2) * kept


def _distinct(wirings: Sequence[Wired]) -> list[Wired]:
    """The first of those with the same jumps."""
    firsts: dict[bytes, Wired] = {}
    for wired in wirings:
        firsts.setdefault((wired.rates > 0).tobytes(), wired)
    return [*firsts.values()]
