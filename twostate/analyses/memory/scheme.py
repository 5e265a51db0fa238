"""A fitted scheme's own prediction, from records like the data that go through the same steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.analyses.memory.bins import Binning
from twostate.analyses.traces.fit import fit_traces
from twostate.analyses.traces.result import TraceFit
from twostate.analyses.traces.states import surrogate_traces
from twostate.errors import InputError
from twostate.numerics.memory import Lags
from twostate.numerics.memory.counts import count_pairs
from twostate.numerics.memory.significance import FEWEST_SURROGATES, Residuals, band
from twostate.numerics.traces import Traces
from twostate.results import Result


@dataclass(frozen=True)
class Prediction:
    p_value: float
    curves: dict[str, np.ndarray]
    """Those of the records' summed counts, by name."""
    bands: dict[str, np.ndarray]


@dataclass(frozen=True)
class FittedScheme:
    fit: TraceFit
    cut: Callable[[Traces], Traces]
    """From a record like the fit's data to its bins."""

    def predict(self, residuals: Residuals, lags: Lags, rng: np.random.Generator) -> Prediction:
        every, bins = np.append(residuals.lags, lags.needed), residuals.data.shape[-1]
        records = (self.cut(surrogate_traces(self.fit, rng)) for _ in range(FEWEST_SURROGATES))
        counts = [
            count_pairs(x.values, x.offsets, bins, every, x.offsets[[0, -1]]) for x in records
        ]
        tested, drawn = np.split(np.concatenate(counts), [len(residuals.lags)], axis=1)
        return Prediction(residuals.p_value(tested), lags.curves(drawn.sum(0)), band(drawn, lags))


def checked_scheme(scheme: Any, traces: Traces) -> Any:
    """None, "auto", a `Scheme`, or a fit to these traces."""
    if scheme is None or (isinstance(scheme, str) and scheme == "auto"):
        return scheme
    if isinstance(scheme, TraceFit):
        own = scheme.fitted.traces
        if own.dt != traces.dt or not np.array_equal(own.values, traces.values, equal_nan=True):
            raise InputError("This fit is to other traces. Give its scheme, to fit that to these.")
        return scheme
    if isinstance(scheme, Result):
        raise InputError(f"Give one fit that fit_traces returns, not a {type(scheme).__name__}.")
    from twostate.theory.schemes import as_scheme

    return as_scheme(scheme)


def fitted_scheme(scheme: Any, traces: Traces, binned: Binning) -> FittedScheme:
    """Sequences of states are fitted as they were lumped."""
    if isinstance(scheme, TraceFit):
        return FittedScheme(scheme, binned.cut)
    cut = binned.cut
    if traces.kind == "states" and binned.states is not None:
        traces, cut = binned.states, lambda states: states
    return FittedScheme(fit_traces(traces, None, scheme=None if scheme == "auto" else scheme), cut)
