"""What the frames emit, as a `Chain` takes it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.symbols import Run, Symbols


class Densities(NamedTuple):
    by_symbol: np.ndarray
    """[term, symbol]"""
    log_scale: float = 0.0
    """What was taken out of the log-likelihood."""
    by_frame: np.ndarray | None = None
    """[frame, term], where the symbols only pick out the terms."""


class DensityTable(ABC):
    """What each term of a frame emits. A term is a component, or an outlier."""

    frames: Frames
    symbols: Symbols
    blends: int
    components: np.ndarray
    """Each term's. An outlier's is one past the last."""

    spans: np.ndarray | int = 1
    """The frames that each term stands for, as a column."""

    def arranged(self, weights: np.ndarray, shows: np.ndarray) -> np.ndarray:
        """[model, term, first state, last state], from those of the components."""
        return weights

    @abstractmethod
    def densities(self, run: Run) -> Densities: ...

    def _picked(self, run: Run) -> np.ndarray:
        """The densities of a run whose traces have a symbol for each term."""
        return np.tile(np.eye(len(self.components)), run.last - run.first)


class Kept(DensityTable):
    """A table that is worked out once, for the many kinetics that a search tries on it."""

    def __init__(self, table: DensityTable) -> None:
        self._table, self.frames, self.symbols = table, table.frames, table.symbols
        self.blends, self.components, self.spans = table.blends, table.components, table.spans
        self._densities = {run: table.densities(run) for run in table.symbols.runs}

    def arranged(self, weights: np.ndarray, shows: np.ndarray) -> np.ndarray:
        return self._table.arranged(weights, shows)

    def densities(self, run: Run) -> Densities:
        return self._densities[run]
