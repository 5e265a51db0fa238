"""Frames as the fit sees them: one signal, and a table of the values that each trace takes.

A bin is at most a fifth of the noise wide and keeps its frames' exact mean and mean square, so the
emission model is worked out for at most some hundreds of bins a trace, however long it is.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from twostate.numerics.traces.data import Traces
from twostate.numerics.traces.hidden.kernel import tabulate

Emission = Literal["gaussian", "binomial", "poisson", "exact"]
FEW_PHOTONS = 30
"""With more a frame, a Gaussian of fitted width does as well, and allows for excess noise."""
_NONE = np.empty(0)
_SAMPLE = 4000
_BATCH = 1 << 20
"""About this many frames are worked on at once, which bounds the memory."""


def emission_of(traces: Traces) -> Emission:
    if traces.kind == "states":
        return "exact"
    seen = sample(traces.values)
    counted = len(seen) and seen.min() >= 0 and (seen == np.rint(seen)).all()
    if not counted or seen.sum() > FEW_PHOTONS * len(seen) or np.nanmin(traces.values) < 0:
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


def batches(offsets: np.ndarray) -> list[tuple[int, int]]:
    """Runs of traces, as first and one past the last."""
    firsts = np.unique(offsets[:-1] // _BATCH, return_index=True)[1]
    return list(pairwise([*firsts.tolist(), len(offsets) - 1]))


def noise_of(signal: np.ndarray) -> float:
    """A first guess of the noise, from the steps between frames, which few jumps disturb."""
    stride = len(signal) // _SAMPLE | 1
    steps = np.abs(sample(signal[1::stride] - signal[:-1:stride]))
    guess = len(steps) and (np.median(steps) / 0.954 or steps.mean())
    seen = sample(signal)
    return float(guess or (len(seen) and np.ptp(seen) / 1000) or 1e-6)


@dataclass(frozen=True, eq=False)
class Frames:
    emission: Emission
    signal: np.ndarray
    photons: np.ndarray
    """Each frame's total, for the binomial emission; else empty."""
    offsets: np.ndarray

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

    @cached_property
    def table(self) -> "Table":
        seen = sample(self.signal)
        fineness = np.clip(len(self.signal) / len(self.offsets) / 400, 5, 40)
        centre, width = float(np.median(seen)) if len(seen) else 0.0, self.noise / fineness
        if self.emission != "gaussian":
            centre, width = 0.25, 0.5
        signal, offsets = self.signal.view(), self.offsets.view()
        signal.flags.writeable = offsets.flags.writeable = False  # one compiled signature
        symbols, firsts, sums = tabulate(signal, self.photons, offsets, centre, width)
        frames, weight = sums[:, 0].copy(), np.maximum(sums[:, 1], 1e-300)
        mean = sums[:, 2] / weight
        scatter = np.maximum(sums[:, 3] / weight - mean**2, 0)
        return Table(
            symbols, offsets, firsts, frames, weight / np.maximum(frames, 1), mean, scatter
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Each frame's symbol; and each symbol's frames, their mean weight, mean value and variance."""

    symbols: np.ndarray
    offsets: np.ndarray
    firsts: np.ndarray
    frames: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    scatter: np.ndarray

    @cached_property
    def extremes(self) -> tuple[float, float]:
        seen = self.mean[self.frames > 0]
        return float(seen.min()), float(seen.max())

    @property
    def span(self) -> float:
        return self.extremes[1] - self.extremes[0]

    def spread(self, by_trace: np.ndarray) -> np.ndarray:
        """From one entry a trace to one a symbol, along the last axis."""
        return np.repeat(by_trace, np.diff(self.firsts), axis=-1)

    def by_trace(self, by_symbol: np.ndarray) -> np.ndarray:
        """Sums over each trace's symbols, along the last axis."""
        return np.add.reduceat(by_symbol, self.firsts[:-1], axis=-1)
