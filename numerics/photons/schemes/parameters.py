"""A scheme's free parameters, as coordinates that nothing bounds."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from twostate.errors import InputError
from twostate.numerics.photons.schemes.hidden import Values, generator_of
from twostate.numerics.photons.schemes.scheme import Scheme

LEAKAGE = 0.2
"""The highest efficiency that is fitted to molecules with no working acceptor."""
FASTEST = 100
"""The highest fitted rate, in count rates."""
_KNEE = 0.04
"""In count rates. A rate's error is even in its root below this, and in its logarithm above."""
_STEP = 1e-30
"""f(x + i h) has the imaginary part h f'(x), with nothing lost to cancellation."""


def slopes(values: np.ndarray) -> np.ndarray:
    return values.imag / _STEP


def _same(value: Any) -> Any:
    return value


class Range:
    """warp(value) runs between its ends as sin(pace u)^2, so a maximum at an end is ordinary in u.

    The paces make a photon about equally informative on every coordinate u.
    """

    def __init__(
        self,
        low: Any,
        high: Any,
        pace: float = 1.0,
        warp: Callable = _same,
        unwarp: Callable = _same,
    ) -> None:
        self.low, self.high, self.pace, self.warp, self.unwarp = low, high, pace, warp, unwarp
        self.origin, self.span = warp(low), warp(high) - warp(low)
        self.end = math.pi / 2 / pace
        """The coordinate of the upper end."""

    def value(self, u: np.ndarray) -> np.ndarray:
        return self.unwarp(self.origin + self.span * np.sin(self.pace * u) ** 2)

    def coordinate(self, value: np.ndarray) -> np.ndarray:
        share = (self.warp(value) - self.origin) / (self.span + 1e-300)
        share = np.minimum(np.maximum(share.real, 1e-14), 1 - 1e-14) + (share - share.real)
        return np.arcsin(np.sqrt(share)) / self.pace


def ranges(count_rate: float) -> dict[str, Range]:
    """By the keys of a model's values."""
    knee = _KNEE * count_rate
    rate = Range(
        0.0,
        FASTEST * count_rate,
        1.1,
        lambda k: np.arcsinh(np.sqrt(k / knee)) ** 2,
        lambda w: knee * np.sinh(np.sqrt(w)) ** 2,
    )
    return {
        "efficiencies": Range(0.0, 1.0),
        "further_colours": Range(0.0, 1.0),
        "rates": rate,
        "relaxation_rate": rate,
        "populations": Range(1e-9, 1 - 1e-9, 3.0),
        "donor_only_fraction": Range(0.0, 1.0, 5.0),
        "donor_only_efficiency": Range(0.0, LEAKAGE, 5.0),
        "donor_only_further_colours": Range(0.0, 1.0, 2.0),
        "dark_fraction": Range(0.0, 0.5, 3.0),
        "dark_time": Range(0.1 / count_rate, 1e4 / count_rate, 2.0, np.log, np.exp),
        "dark_efficiency": Range(0.0, LEAKAGE, 8.0),
        "dark_further_colours": Range(0.0, 1.0, 3.0),
        "spread": Range(0.0, 0.3, 4.0, np.square, np.sqrt),
        "count_rates": Range(count_rate / 20, count_rate * 20, 1.0, np.log, np.exp),
        "brightness": Range(1 / 400, 400.0, 1.0, np.log, np.exp),
    }


class _Group(NamedTuple):
    held: np.ndarray
    """NaN where the parameter is free."""
    free: np.ndarray
    range: Range
    coordinates: slice
    entries: slice
    """Where the parameters are among those of all groups, free or not."""


class Parameters:
    """Maps coordinates to a model's values and back.

    Under detailed balance the parameters are the populations and each pair's k_ij + k_ji.
    Otherwise they are the rates, and the populations of the sets of states that never exchange.
    """

    def __init__(self, scheme: Scheme, count_rate: float, colours: int) -> None:
        self.scheme, self.ranges = scheme, ranges(count_rate)
        self.jumps, self.connected = scheme.jumps(), scheme.connected()
        self.floor = 1e-10 * count_rate * np.isnan(self.jumps)
        self.ordered = bool(
            scheme.forbidden or {"efficiencies", "rates", "population"} & {*scheme.fixed}
        )
        """Whether a constraint names the states, so that they must keep their order."""
        self.balanced = self._balanced()
        self.sets = np.eye(scheme.states, dtype=bool) if self.balanced else self._sets()
        self.groups: dict[str, _Group] = {}
        self.count, self._held = 0, np.empty(0)
        self._declare(colours - 2)
        self._owned = np.zeros((max(self.count, 1), len(self._held)), bool)
        self._owned[np.arange(self.count), np.isnan(self._held)] = True

    def values(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """The models at coordinates u, whose leading axes count them."""
        return self._model(self._entries(u))

    def nudged(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """Each model, once for each coordinate, for `slopes` of any analytic function of it."""
        entries = self._entries(u + 1j * _STEP)[..., None, :]
        return self._model(np.where(self._owned, entries, entries.real))

    def _entries(self, u: np.ndarray) -> np.ndarray:
        """Every group's parameters in a row, free or not."""
        entries = np.empty((*u.shape[:-1], len(self._held)), u.dtype)
        entries[...] = self._held
        for _, free, span, coordinates, own in self.groups.values():
            if free.size:
                entries[..., own.start + free] = span.value(u[..., coordinates])
        return entries

    def _model(self, entries: np.ndarray) -> dict[str, np.ndarray]:
        values = {
            key: entries[..., group.entries].reshape(entries.shape[:-1] + group.held.shape)
            for key, group in self.groups.items()
        }
        if self.ordered:
            values["efficiencies"] = np.sort(values["efficiencies"], -1)
        weights = _broken_stick(values["populations"]) @ self.sets
        if self.balanced:
            sums = values["rates"] + values["rates"].swapaxes(-1, -2)
            ratios = weights[..., None, :] / weights[..., None]
            fixed = np.nan_to_num(self.jumps)
            rates = sums * ratios / (1 + ratios) + fixed + fixed.T * ratios
            return values | {"rates": rates, "populations": weights}
        # p K = 0, and each set's populations sum to its weight.
        rates = values["rates"] + self.floor
        scaled = generator_of(rates) / (rates.real.max((-1, -2), keepdims=True) + 1e-300)
        populations = np.linalg.solve(
            (scaled + self.connected).swapaxes(-1, -2), weights[..., None]
        )
        return values | {"rates": rates, "populations": populations[..., 0]}

    def coordinates(self, values: Values) -> np.ndarray:
        """Of the model nearest to these values that the scheme allows."""
        weights, rates = self.sets @ values["populations"] + 1e-12, values["rates"]
        own = {
            "populations": (weights / weights[::-1].cumsum()[::-1])[:-1],
            "rates": rates + rates.T if self.balanced else rates,
        }
        return np.concatenate(
            [
                group.range.coordinate(np.ravel(own.get(key, values[key]))[group.free])
                for key, group in self.groups.items()
            ]
        )

    def inside(self, u: np.ndarray, margin: float) -> np.ndarray:
        """Moves coordinates off the ends of their ranges, where the slope is always 0."""
        ends = np.concatenate([[g.range.end] * len(g.free) for g in self.groups.values()])
        folded = abs((u + ends) % (2 * ends) - ends)
        return np.where(folded < margin, margin, np.minimum(folded, ends - margin))

    def _declare(self, further: int) -> None:
        scheme, states = self.scheme, self.scheme.states
        levels = scheme.held("efficiencies")
        known, free = levels[~np.isnan(levels)], np.isnan(levels)
        if (np.diff(known) < 0).any():
            raise InputError("States are numbered by rising efficiency: fix them in that order.")
        lows = np.fmax.accumulate(np.append(0, levels))[1:][free]
        highs = np.fmin.accumulate(np.append(1, levels[::-1]))[:0:-1][free]
        self._add("efficiencies", levels, Range(lows, highs))
        self._add("further_colours", np.full((states, further), np.nan))
        self._add("populations", np.full(len(self.sets) - 1, scheme.held("population")))
        rates = self.jumps
        if self.balanced:
            rates = np.where(np.triu(np.isnan(rates) & np.isnan(rates.T)), np.nan, 0.0)
            rates[np.isnan(rates)] = scheme.held("relaxation_rate")
        self._add("rates", rates)
        for term, name in (("donor_only", "donor_only"), ("blinking", "dark")):
            if term in scheme.terms:
                for key in (f"{name}_fraction", f"{name}_efficiency"):
                    self._add(key, scheme.held(key))
                self._add(f"{name}_further_colours", np.full(further, np.nan))
        if "blinking" in scheme.terms:
            self._add("dark_time", scheme.held("dark_time"))
        if "spread" in scheme.terms:
            self._add("spread", scheme.held("spread"))
        if "brightness" in scheme.terms:
            self._add("count_rates", np.full(states, np.nan))

    def _add(self, key: str, held: np.ndarray, span: Range | None = None) -> None:
        free = np.flatnonzero(np.isnan(held))
        coordinates = slice(self.count, self.count + len(free))
        entries = slice(len(self._held), len(self._held) + held.size)
        self.groups[key] = _Group(held, free, span or self.ranges[key], coordinates, entries)
        self.count, self._held = coordinates.stop, np.append(self._held, held)

    def _balanced(self) -> bool:
        scheme, both_fixed = self.scheme, ((self.jumps > 0) & (self.jumps.T > 0)).any()
        if scheme.states == 2:  # two states are always in balance
            return not both_fixed
        if scheme.detailed_balance and both_fixed:
            raise InputError(
                "Under detailed balance, fix the rate of a pair in one direction only."
            )
        return scheme.detailed_balance

    def _sets(self) -> np.ndarray:
        return self.connected[np.unique(self.connected.argmax(1))]


def _broken_stick(shares: np.ndarray) -> np.ndarray:
    """Weights that sum to 1: each takes its share of what the earlier ones leave."""
    one = np.ones((*shares.shape[:-1], 1))
    if not shares.size:
        return one
    return np.concatenate([shares, one], -1) * np.concatenate([one, 1 - shares], -1).cumprod(-1)
