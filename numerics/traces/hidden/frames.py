"""Frames as the fit sees them: one signal, and the kind of noise that it has."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.special import exprel, kl_div

from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.table import Table

Emission = Literal["gaussian", "binomial", "poisson", "exact"]
_FEW_PHOTONS = 30
"""With more a frame, a Gaussian of fitted width does as well, and allows for excess noise."""
_STRAY_TOTAL = -2.0
"""An outlier's total may be anything, and is as likely as a state's that is two widths off."""
_NONE = np.empty(0)
_SAMPLE = 4000


def emission_of(traces: Traces, dimmest: float = 1.0) -> Emission:
    """`dimmest` is the least of the states' totals over the mean."""
    if traces.kind == "states":
        return "exact"
    seen = sample(traces.values)
    counted = len(seen) and seen.min() >= 0 and (seen == np.rint(seen)).all()
    if (
        not counted
        or dimmest * seen.sum() > _FEW_PHOTONS * len(seen)
        or np.nanmin(traces.values) < 0
    ):
        return "gaussian"
    if traces.kind == "counts":
        return "binomial"
    scatter = np.mean(sample(np.diff(traces.values)) ** 2) / 2
    return "poisson" if 0.8 * seen.mean() < scatter < 1.6 * seen.mean() else "gaussian"


def sample(values: np.ndarray) -> np.ndarray:
    """A few thousand evenly spread rows, without the missing ones."""
    for stride in (len(values) // _SAMPLE | 1, 1):
        rows = values[::stride]
        rows = rows[~np.isnan(rows if rows.ndim == 1 else rows[:, 0])]
        if len(rows) > _SAMPLE / 20:
            break
    return rows


def median(values: np.ndarray) -> float:
    return quantiles(values, 0.5)[0]


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """As numpy's, whose overhead alone is a tenth of a small fit. They are 0 for no values."""
    ordered, last = np.sort(values), len(values) - 1
    found = []
    for share in shares:
        below, part = divmod(share * last, 1)
        low = ordered.item(int(below)) if len(values) else 0.0
        high = ordered.item(int(below) + 1) if part and len(values) else low
        found.append(low if low == high else low + part * (high - low))
    return found


def noise_of(signal: np.ndarray) -> float:
    """A first guess of the noise, from the steps between frames, which few jumps disturb."""
    stride = len(signal) // _SAMPLE | 1
    steps = np.abs(sample(signal[1::stride] - signal[:-1:stride]))
    if guess := len(steps) and (median(steps) / 0.954 or steps.mean()):
        return float(guess)
    seen = sample(signal)
    return float((len(seen) and np.ptp(seen) / 1000) or 1e-6)


class Shape(NamedTuple):
    """Noise is its width times sinh(`tails` x) / `tails`, for a standard normal x (Johnson's SU),
    and the signal is then clipped. By default it is Gaussian."""

    tails: float = 0.0
    low: float = -math.inf
    high: float = math.inf

    @property
    def deviation(self) -> float:
        """The standard deviation over the width."""
        return math.sqrt(exprel(2 * self.tails**2))


GAUSSIAN = Shape()


class Lighting(NamedTuple):
    """A frame's mean total is its `light` times its state's `brightness`."""

    brightness: np.ndarray
    light: np.ndarray
    """0 where the total is to say nothing of the state."""
    dispersion: float
    """The totals' variance over their mean."""


@dataclass(frozen=True, eq=False)
class Frames:
    emission: Emission
    signal: np.ndarray
    photons: np.ndarray
    """Each frame's total, for the binomial emission; else empty."""
    offsets: np.ndarray
    lighting: Lighting | None = None
    """For counts whose states differ in brightness."""
    shape: Shape = GAUSSIAN

    @classmethod
    def of(cls, traces: Traces, emission: Emission, ends: np.ndarray | None = None) -> Self:
        """Frames from each trace's entry in `ends` onwards are missing."""
        signal = traces.signal()
        if ends is not None and (cut := np.flatnonzero(ends < traces.offsets[1:])).size:
            signal = signal.copy()
            for trace in cut:
                signal[ends[trace] : traces.offsets[trace + 1]] = np.nan
        photons = traces.values[:, 0] + traces.values[:, 1] if emission == "binomial" else _NONE
        return cls(emission, signal, photons, traces.offsets)

    def lit(self, lighting: Lighting) -> Self:
        """A frame without a photon is then no longer missing."""
        signal = self.signal
        if self.emission == "binomial":
            signal = np.where((self.photons == 0) & (lighting.light > 0), 0.0, signal)
        return replace(self, signal=signal, lighting=lighting)

    def shaped(self, shape: Shape) -> Self:
        """Values at a limit are moved beyond it, into a bin of their own."""
        signal = self.signal
        if shape[1:] != self.shape[1:]:
            signal = np.where(signal <= shape.low, shape.low - self.noise, signal)
            signal = np.where(signal >= shape.high, shape.high + self.noise, signal)
        return replace(self, signal=signal, shape=shape)

    def halved(self) -> Self:
        """Each pair of frames averaged into one. A last, unpaired frame is missing."""
        lengths = (np.diff(self.offsets) + 1) // 2
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        odd = self.offsets[1:][np.diff(self.offsets) % 2 == 1]
        padded = np.insert(self.signal, odd, np.nan)
        return type(self)("gaussian", (padded[::2] + padded[1::2]) / 2, _NONE, offsets)

    @cached_property
    def noise(self) -> float:
        return noise_of(self.signal)

    @property
    def least_noise(self) -> float:
        """A state without noise is fitted with this much, or its likelihood would have no top."""
        return self.noise / 20

    @property
    def fitted(self) -> int:
        """How many of the levels and the noise, in that order, the emission has to fit."""
        return {"exact": 0, "gaussian": 2}.get(self.emission, 1)

    @cached_property
    def table(self) -> Table:
        width = 0.5
        if self.emission == "gaussian":
            fineness = min(max(len(self.signal) / len(self.offsets) / 400, 5), 40)
            width = self.noise / fineness
        table = Table(self.signal, self.photons, self.offsets, width)
        if self.lighting and self.emission == "binomial":
            table.split(self.lighting.light * ~np.isnan(self.signal))
        return table

    @cached_property
    def totals(self) -> np.ndarray | None:
        """[term, symbol]. Times (log b, -b, 1, 0), the log chance of the total at brightness b,
        over its highest (Efron's double Poisson). The last term is an outlier's."""
        if not self.lighting or self.emission != "binomial":
            return None
        light, known = self.table.light, self.table.light > 0
        photons = self.table.weight * known
        terms = np.array([photons, light, light - kl_div(photons, light)])
        return np.vstack([terms / self.lighting.dispersion, _STRAY_TOTAL * known])
