"""Frames as the fit sees them: one signal, and the kind of noise that it has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from twostate.numerics.traces.data import Traces, frozen
from twostate.numerics.traces.hidden.emissions.binomial import Binomial, total_terms
from twostate.numerics.traces.hidden.emissions.emission import Emission, Lighting
from twostate.numerics.traces.hidden.emissions.exact import Exact
from twostate.numerics.traces.hidden.emissions.gaussian import NORMAL
from twostate.numerics.traces.hidden.emissions.poisson import Poisson
from twostate.numerics.traces.hidden.histogram import Histogram
from twostate.numerics.traces.hidden.robust import noise_of, sample, spike_limit
from twostate.numerics.traces.hidden.symbols import Stays

FEW_PHOTONS = 30
"""With more a frame, a Gaussian of fitted width does as well, and allows for excess noise."""
_NONE = np.empty(0)
_GLANCE, _MOST_ROUNDED = 1000, 60
"""So many frames of a coarsely rounded signal take no more than so many values."""
_LARGE = 100_000
_PIECE = 2000
"""The longest piece of a trace in a sample."""


def emission_of(traces: Traces, dimmest: float = 1.0) -> Emission:
    """`dimmest` is the least of the states' totals over the mean."""
    if traces.kind == "states":
        return Exact()
    seen = sample(traces.values)
    counted = len(seen) and seen.min() >= 0 and (seen == np.rint(seen)).all()
    totals = seen.sum(axis=1) if seen.ndim > 1 else seen
    if (
        not counted
        or dimmest * totals[totals <= spike_limit(totals)].mean() > FEW_PHOTONS
        or np.nanmin(traces.values) < 0
    ):
        return NORMAL
    if traces.kind == "counts":
        return Binomial()
    scatter = np.mean(sample(np.diff(traces.values)) ** 2) / 2
    return Poisson() if 0.8 * seen.mean() < scatter < 1.6 * seen.mean() else NORMAL


def _dithered(signal: np.ndarray) -> np.ndarray:
    """Spreads coarsely rounded values over their step, or a state would shrink onto one of them."""
    glance = signal[:_GLANCE]
    if not 2 < len(values := np.unique(glance[~np.isnan(glance)])) <= _MOST_ROUNDED:
        return signal
    step, moves = np.diff(values).min(), abs(np.diff(glance))
    # Noise keeps stepping to a neighbouring value and back, which a noiseless signal does not.
    if np.mean(abs(moves - step) < step / 100) < 0.2 or np.mean(moves > 2.5 * step) > 0.2:
        return signal
    return signal + step * (np.random.default_rng(0).random(len(signal)) - 0.5)


@dataclass(frozen=True, eq=False)
class Frames:
    emission: Emission
    signal: np.ndarray
    photons: np.ndarray
    """Each frame's total, for the binomial emission; else empty."""
    offsets: np.ndarray
    lighting: Lighting | None = None
    """For counts whose states differ in brightness."""

    @classmethod
    def of(cls, traces: Traces, emission: Emission) -> Self:
        signal = _dithered(traces.signal()) if emission.has_width else traces.signal()
        photons = traces.values[:, 0] + traces.values[:, 1] if emission.has_totals else _NONE
        return cls(type(emission)(), signal, photons, traces.offsets).shaped(emission)

    def lit(self, lighting: Lighting) -> Self:
        """A frame without a photon is then no longer missing."""
        signal = self.signal
        if self.emission.has_totals:
            signal = np.where((self.photons == 0) & (lighting.light > 0), 0.0, signal)
        return replace(self, signal=signal, lighting=lighting)

    def shaped(self, shape: Emission) -> Self:
        """Values at a limit are moved beyond it, into a bin of their own."""
        signal = self.signal
        if (shape.low, shape.high) != (self.emission.low, self.emission.high):
            signal = np.where(signal <= shape.low, shape.low - self.noise, signal)
            signal = np.where(signal >= shape.high, shape.high + self.noise, signal)
        return replace(self, signal=signal, emission=shape)

    def sample(self, size: int) -> tuple[Self, np.ndarray]:
        """About so many frames, in pieces from all over the data; and each piece's trace."""
        lengths = np.diff(self.offsets)
        pieces = -(-lengths // _PIECE)
        edges = np.append(0, pieces.cumsum())
        count = -(-edges[-1] * size // len(self.signal))
        chosen = np.unique(np.linspace(0, edges[-1] - 1, count).round())
        starts, stops = np.interp([chosen, chosen + 1], edges, self.offsets).round().astype(int)
        offsets, traces = (
            np.append(0, (stops - starts).cumsum()),
            edges.searchsorted(chosen, "right") - 1,
        )
        rows = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(stops - starts)
        lighting = self.lighting and self.lighting._replace(light=self.lighting.light[rows])
        photons = self.photons[rows] if len(self.photons) else _NONE
        return type(self)(self.emission, self.signal[rows], photons, offsets, lighting), traces

    @property
    def is_large(self) -> bool:
        """Whether passes over them repay starting threads."""
        return self.emission.has_level and len(self.signal) >= _LARGE

    @cached_property
    def values(self) -> np.ndarray:
        """The signal, read-only, so that kernels have one signature."""
        return frozen(np.ascontiguousarray(self.signal).view())

    @cached_property
    def noise(self) -> float:
        return noise_of(self.signal)

    @property
    def least_noise(self) -> float:
        """A state without noise is fitted with this much, or its likelihood would have no top."""
        return self.noise / 20

    @cached_property
    def histogram(self) -> Histogram:
        width = 0.5
        if self.emission.has_width:
            fineness = min(max(len(self.signal) / len(self.offsets) / 400, 5), 40)
            width = self.noise / fineness
        histogram = Histogram(self.signal, self.photons, self.offsets, width)
        if self.lighting and self.emission.has_totals:
            histogram.split(self.lighting.light * ~np.isnan(self.signal))
        return histogram

    @cached_property
    def stays(self) -> Stays:
        """For a sequence of states."""
        return Stays(self.signal, self.offsets)

    @cached_property
    def totals(self) -> np.ndarray | None:
        """Each symbol's `total_terms`, where the totals speak of the state."""
        if self.lighting and self.emission.has_totals:
            return total_terms(self.histogram, self.lighting.dispersion)
        return None
