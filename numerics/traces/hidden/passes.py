"""What a pass over the data says of a model whose noise is independent from frame to frame."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.emissions.densities import (
    SHAPED,
    add_scores,
    log_densities,
)
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.kinetics import BLENDS, components
from twostate.numerics.traces.hidden.model import TraceModel, places
from twostate.numerics.traces.hidden.symbols import Run
from twostate.numerics.traces.hidden.tables import Densities, DensityTable

_LEAST_LOG = -60.0


def photon_shares(frames: Frames, shares: np.ndarray) -> np.ndarray:
    """Each component's share of photons from each level, given its share of time."""
    if frames.lighting is None:
        return shares
    return shares * frames.lighting.brightness / (shares @ frames.lighting.brightness)[:, None]


class Binned(DensityTable):
    """The table of the histogram's symbols."""

    def __init__(self, frames: Frames, model: TraceModel) -> None:
        self.frames, self.symbols, self._model = frames, frames.histogram, model
        self.blends, emission = BLENDS * (model.exposure > 0), frames.emission
        self._times = components(model.layout.levels, self.blends)
        self.components = np.arange(len(self._times) + (model.outliers > 0))
        shape = np.zeros(model.layout.levels + 3)
        shape[-2:], law = (emission.low, emission.high), emission.law
        if model.shape is not None:
            shape[:-2], law = model.shape, SHAPED
        shares, (levels, log_noise) = photon_shares(frames, self._times), model.emitted
        bins, firsts = frames.histogram.bins, frames.histogram.firsts
        self.given = law, bins, firsts, shares, levels, np.exp(log_noise), shape

    def densities(self, run: Run) -> Densities:
        model, lighting, totals = self._model, self.frames.lighting, self.frames.totals
        logs = np.empty((len(self.components), run.symbols))
        scale = log_densities(
            run.first,
            run.last,
            *self.given,
            model.outliers,
            model.blurry,
            logs,
            np.empty(run.symbols),
        )
        if lighting and totals is not None:
            bright = (self._times @ lighting.brightness).tolist()
            by_total = np.array([[math.log(b), -b, 1, 0] for b in bright] + [[0, 0, 0, 1]])
            own = totals[:, run.origin : run.origin + run.symbols]
            logs += np.maximum(by_total[: len(logs)] @ own, _LEAST_LOG)
        return Densities(np.exp(logs, out=logs), scale)


class Pass:
    """The likelihood of one model, and its gradient."""

    emission_scores: np.ndarray
    """[gradient or information, level or log noise (or skew or tails²), level, trace]"""
    basis: np.ndarray | None = None
    """The mixtures of levels whose information those are, if not each level alone."""

    def __init__(self, frames: Frames, model: TraceModel) -> None:
        self.frames, self.histogram, self.model = frames, frames.histogram, model
        self.table: DensityTable = (table := Binned(frames, model))
        self.emission_scores = scores = np.zeros((2, 4, *self.model.levels.shape))
        self._strays = strays = np.zeros(scores.shape[-1])
        self.chain = Chain(table, self.model).swept(
            lambda run, *swept: add_scores(*run[:2], *table.given, *swept, scores, strays)
        )
        self.log_likelihood = self.chain.log_likelihood

    @property
    def emitted_scores(self) -> np.ndarray:
        """The gradient in each trace's levels and log noise."""
        return self.emission_scores[0, :2]

    @property
    def strays(self) -> float:
        """The expected number of outliers."""
        return float(np.add.reduce(self._strays))

    def _with_emission(
        self, kinetic: np.ndarray, scores: np.ndarray, strays: np.ndarray
    ) -> np.ndarray:
        at, levels = places(self.model.layout), self.model.layout.levels
        kinetic[at.emitted.start : at.shape.stop - 1] = scores[:3].reshape(3 * levels, -1)
        kinetic[at.shape.stop - 1], kinetic[at.outliers] = scores[3].sum(axis=0), strays
        return kinetic

    def _by_outliers(self, strays: np.ndarray, frames: np.ndarray) -> np.ndarray:
        share = self.model.outliers or 0.5
        return (strays - share * frames) / (share * (1 - share))

    @cached_property
    def gradient(self) -> np.ndarray:
        """Laid out as `places` says."""
        summed = np.add.reduce(self.emission_scores[0], -1, keepdims=True)
        strays = self._by_outliers(np.array(self.strays), np.array(self.histogram.used))
        return self._with_emission(self.chain.gradient[:, None].copy(), summed, strays)[:, 0]

    def trace_scores(self) -> np.ndarray:
        """The gradient, as [number, trace]."""
        strays = self._by_outliers(self._strays, self.histogram.shares * self.histogram.used)
        return self._with_emission(self.chain.trace_scores(), self.emission_scores[0], strays)

    def information(self) -> np.ndarray:
        """A first guess at minus the Hessian."""
        information, summed = self.chain.information(), self.emission_scores[1].sum(-1)[..., None]
        strays = np.array(self.strays / (self.model.outliers or 1) ** 2)
        rest = self._with_emission(np.zeros((len(information), 1)), summed, strays)
        return information + np.diag(rest[:, 0])

    @cached_property
    def variance(self) -> np.ndarray:
        """Of each level in each trace, about the baseline; for a binomial, one photon's."""
        return self.frames.emission.variance(self.model.levels, self.model.noise)

    @cached_property
    def separation(self) -> float:
        """The least distance between neighbouring levels, in widths of one frame's noise."""
        traces = self.model.levels.shape[1]
        levels = self.model.levels.sum(axis=1) / traces
        noise = np.sqrt(self.variance.sum(axis=1) / (traces * self.histogram.photons))
        neighbours = pairwise(sorted(zip(levels.tolist(), noise.tolist(), strict=True)))
        return min(2 * (high - low) / (a + b) for (low, a), (high, b) in neighbours)
