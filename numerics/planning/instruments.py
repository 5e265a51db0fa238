"""What an instrument sees of a molecule, as a hidden Markov model with finitely many symbols.

A continuous gap or signal is put on an even grid. Its density is smooth and falls away at both
ends, so a sum over that grid converges exponentially (the trapezoid rule).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from scipy.linalg import expm
from scipy.special import gammaln, xlogy

from twostate.numerics.inference.rates import generator_of
from twostate.numerics.traces.hidden.kinetics import (
    ABSENT,
    BLENDS,
    Layout,
    components,
    frame_chances,
)

Looks = Mapping[str, np.ndarray]
"""By name: an entry for each level, or one for the whole instrument."""

_GAPS = np.exp(np.arange(-16, 3.3, 0.25))
"""In mean gaps. The short ones are all that shows fast exchange."""
_SPACING, _REACH = 0.6, 6.0
"""Of a signal's grid, in widths of the noise."""
_NEGLIGIBLE = 1e-9


class Instrument(ABC):
    level_of: np.ndarray
    step: float
    """The mean time between symbols, in seconds."""
    looks: Looks
    scales: Looks
    """Over which each of the `looks` changes the chances appreciably."""

    @abstractmethod
    def chances(self, rates: np.ndarray, looks: Looks) -> np.ndarray:
        """[symbol, from, to]: of the next symbol and the state after it."""

    def ticks(self, symbols: int) -> np.ndarray:
        """How much of a record's length each symbol takes."""
        return np.ones(symbols)


class Colours(Instrument):
    """A symbol is a gap, and the colour of the photon that ends it. Bursts are `timed` if they
    end after a duration, and not after a number of photons."""

    def __init__(
        self, level_of: np.ndarray, efficiencies: np.ndarray, count_rate: float, timed: bool
    ) -> None:
        self.level_of, self.step, self._timed = level_of, 1 / count_rate, timed
        self.looks = {"efficiencies": efficiencies}
        self.scales = {"efficiencies": np.minimum(efficiencies, 1 - efficiencies)}

    def chances(self, rates: np.ndarray, looks: Looks) -> np.ndarray:
        weights = _GAPS * np.exp(-_GAPS)
        moves = expm(generator_of(rates) * (self.step * _GAPS)[:, None, None])
        moves = moves.clip(0) * (weights / weights.sum())[:, None, None]
        acceptor = looks["efficiencies"][self.level_of]
        return np.concatenate([moves * (1 - acceptor), moves * acceptor])

    def ticks(self, symbols: int) -> np.ndarray:
        return np.tile(_GAPS, 2) if self._timed else super().ticks(symbols)


class Labels(Instrument):
    """A symbol is the level at one instant, seen without noise."""

    def __init__(self, level_of: np.ndarray, dt: float) -> None:
        self.level_of, self.step, self.looks, self.scales = level_of, dt, {}, {}

    def chances(self, rates: np.ndarray, looks: Looks) -> np.ndarray:
        moves = expm(generator_of(rates) * self.step).clip(0)
        return np.eye(self.level_of.max() + 1)[:, self.level_of, None] * moves


class Camera(Instrument):
    """A frame shows one level or a blend of two, as in the fit."""

    def __init__(self, level_of: np.ndarray, dt: float, exposure: float, **looks: np.ndarray):
        self.level_of, self.step = level_of, dt
        self.looks = {**looks, "exposure": np.array([exposure])}
        self.scales = {"exposure": np.array([min(exposure, 1 - exposure)])}
        self._layout, self._blends = Layout(tuple(level_of.tolist())), BLENDS * (exposure > 0)
        self._shares = components(self._layout.levels, self._blends)

    @abstractmethod
    def _emitted(self, looks: Looks) -> np.ndarray:
        """[symbol, component]"""

    def _blended(self, by_level: np.ndarray) -> np.ndarray:
        return self._shares @ by_level

    def chances(self, rates: np.ndarray, looks: Looks) -> np.ndarray:
        states = len(rates)
        jumps = rates[~np.eye(states, dtype=bool)] * self.step + ABSENT
        kinetics = np.append(jumps, looks["exposure"])[None]
        row = frame_chances(kinetics, self._layout, self._blends, False)[0]
        return np.tensordot(self._emitted(looks), row[:-states].reshape(-1, states, states), 1)


class Signal(Camera):
    """Gaussian noise."""

    def __init__(
        self,
        level_of: np.ndarray,
        dt: float,
        exposure: float,
        levels: np.ndarray,
        noise: np.ndarray,
    ) -> None:
        super().__init__(level_of, dt, exposure, levels=levels, noise=noise)
        self.scales = {**self.scales, "levels": noise, "noise": noise}
        means, widths = self._moments(self.looks)
        lows, highs = means - _REACH * widths, means + _REACH * widths
        self._grid, self._spacing = _grid(lows, highs, _SPACING * widths)

    def _moments(self, looks: Looks) -> tuple[np.ndarray, np.ndarray]:
        """Each component's mean and width. A blend is even over its part of the step."""
        present = np.where(self._shares > 0, looks["levels"], np.nan)
        gaps = np.nanmax(present, 1) - np.nanmin(present, 1)
        variances = self._blended(looks["noise"] ** 2) + (gaps / BLENDS) ** 2 / 12
        return self._blended(looks["levels"]), np.sqrt(variances)

    def _emitted(self, looks: Looks) -> np.ndarray:
        means, widths = self._moments(looks)
        weights = np.exp(-(((self._grid[:, None] - means) / widths) ** 2) / 2) * self._spacing
        return weights / weights.sum(0)


def _grid(lows: np.ndarray, highs: np.ndarray, spacings: np.ndarray) -> tuple[np.ndarray, ...]:
    """Midpoints and widths of cells that cover the ranges, each with at most its own spacing."""
    cells, edge = [], lows.min()
    while (ahead := highs > edge).any():
        edge = max(edge, lows[ahead].min())
        width = np.maximum(lows[ahead] - edge, spacings[ahead]).min()
        cells.append((edge + width / 2, width))
        edge += width
    middles, widths = np.transpose(cells)
    return middles, widths[:, None]


class Counts(Camera):
    """Poisson counts of the donor and the acceptor. The levels are efficiencies."""

    def __init__(
        self, level_of: np.ndarray, dt: float, exposure: float, levels: np.ndarray, photons: float
    ) -> None:
        super().__init__(level_of, dt, exposure, levels=levels)
        self.scales = {**self.scales, "levels": np.minimum(levels, 1 - levels)}
        most = math.ceil(photons + _REACH * (math.sqrt(photons) + 1))
        self._photons, self._counts = photons, np.indices((most, most)).reshape(2, -1, 1)
        self._counts = self._counts[
            :, self._emitted(self.looks).max(1) > _NEGLIGIBLE * min(photons, 1)
        ]

    def _emitted(self, looks: Looks) -> np.ndarray:
        acceptor = self._blended(looks["levels"]).clip(0, 1)
        means = self._photons * np.array([1 - acceptor, acceptor])[:, None]
        return np.exp((xlogy(self._counts, means) - means - gammaln(self._counts + 1)).sum(0))
