"""A pass over sequences of states. A stay at one label takes a few powers of one matrix, however
long it is."""

import numpy as np

from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import TraceModel
from twostate.numerics.traces.hidden.passes import Pass
from twostate.numerics.traces.hidden.symbols import DOUBLINGS, Run
from twostate.numerics.traces.hidden.tables import Densities, DensityTable

_MISLABELLED = 1e-35
"""Keeps the likelihood of a label that the model lacks above 0."""


class Powers(DensityTable):
    """The table of `Stays`: each symbol is a term."""

    blends = 0

    def __init__(self, frames: Frames, model: TraceModel) -> None:
        self.frames, self.symbols = frames, frames.stays
        shown = np.arange(frames.stays.labels)[:, None] == model.levels[:, 0].round()
        self._shown = np.vstack([shown, np.ones(shown.shape[1])]) + _MISLABELLED
        self.components = np.arange(len(self._shown)).repeat(DOUBLINGS)
        self.spans = np.tile(2 ** np.arange(DOUBLINGS), len(self._shown))[:, None]

    def arranged(self, weights: np.ndarray, shows: np.ndarray) -> np.ndarray:
        models, _, states, _ = weights.shape
        powers = np.empty((models, len(self._shown), DOUBLINGS, states, states))
        powers[:, :, 0] = np.einsum("sl,mlij->msij", self._shown, weights)
        for n in range(1, DOUBLINGS):
            powers[:, :, n] = powers[:, :, n - 1] @ powers[:, :, n - 1] + 1e-100
        return powers.reshape(models, -1, states, states)

    def densities(self, run: Run) -> Densities:
        return Densities(self._picked(run))


class Counted(Pass):
    def __init__(self, frames: Frames, model: TraceModel) -> None:
        self.frames, self.histogram, self.model = frames, frames.histogram, model
        self.table = Powers(frames, model)
        self.chain = Chain(self.table, model).swept()
        self.log_likelihood = self.chain.log_likelihood
        self.emission_scores = np.zeros((2, 4, *model.levels.shape))
        self._strays = np.zeros(model.levels.shape[1])
