"""What the fit needs to know of an emission."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from twostate.numerics.traces.data import Kind


class Lighting(NamedTuple):
    """A frame's mean total is its `light` times its state's `brightness`."""

    brightness: np.ndarray
    light: np.ndarray
    """0 where the total is to say nothing of the state."""
    dispersion: float
    """The totals' variance over their mean."""


class Ideal(NamedTuple):
    """One simulated trace, before its noise. Arrays have an entry for each frame."""

    level: np.ndarray
    width: np.ndarray
    skew: np.ndarray
    tails: float
    strays: np.ndarray
    """The frames that are outliers, which lie between the `extremes`."""
    extremes: tuple[float, float]
    measured: np.ndarray
    """The values of the real trace that it stands for."""
    lighting: Lighting | None


@dataclass(frozen=True)
class Emission:
    """Values are clipped at `low` and `high`, which only an emission that `has_width` has."""

    low: float = -math.inf
    high: float = math.inf

    name: ClassVar[str]
    kind: ClassVar[Kind] = "signal"
    """That of the traces that it draws."""
    has_level: ClassVar[bool] = True
    has_width: ClassVar[bool] = False
    has_outliers: ClassVar[bool] = False
    has_totals: ClassVar[bool] = False
    """Whether a frame weighs as much as its photons."""
    limits: ClassVar[tuple[float, float]] = -math.inf, math.inf
    """Of a level."""

    @property
    def fitted(self) -> int:
        """How many of a state's level and log noise, in that order, are fitted."""
        return self.has_level + self.has_width

    @property
    def law(self) -> int:
        """Its number in `densities`."""
        raise NotImplementedError

    def variance(self, levels: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Of a frame of weight 1."""
        return noise**2

    def draw(self, ideal: Ideal, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError
