"""Each frame's state under a fit, and data sets like the fitted one."""

import numpy as np

from twostate.analyses.traces.fit import fit_traces
from twostate.analyses.traces.result import TraceFit
from twostate.errors import InputError
from twostate.numerics.checks import Seed, generator
from twostate.numerics.traces.data import MISSING, Traces, check_traces
from twostate.numerics.traces.hidden.fitted import FittedTraces
from twostate.numerics.traces.hidden.surrogates import surrogate


def assign_states(traces: Traces, fit: TraceFit | None = None) -> Traces:
    """Gives each frame the state that most probably filled most of it, given the whole trace.

    `fit` is a fit to these `traces`, or to those of which they are a surrogate; without it, two
    states are fitted. Missing, blinking and bleached frames are -1. States are numbered as in the
    fit, hidden ones included. Sequences of states pass unchanged, unless it has more to say.
    """
    check_traces(traces)
    if traces.kind == "states" and not getattr(fit, "states", None):
        return traces
    fitted = _fitted(fit_traces(traces, 2) if fit is None else fit)
    if fitted.emission.has_totals and traces.kind != "counts":
        raise InputError("This fit is to donor and acceptor counts, and these traces are a signal.")
    if (traces.kind == "states") == fitted.emission.has_level:
        raise InputError("Of this fit's data and these traces, only one is a sequence of states.")
    if not np.array_equal(traces.offsets, fitted.traces.offsets):
        raise InputError("This fit is to other traces: their numbers of frames differ.")
    states = fitted.likeliest_states(traces)
    if fitted.lighting:  # the data's empty frames, so that a surrogate has the same gaps
        gaps = np.isnan(fitted.traces.signal())
        return states.with_values("states", np.where(gaps, MISSING, states.values))
    return states


def surrogate_traces(fit: TraceFit, seed: Seed = 0) -> Traces:
    """A draw from the model of a `fit`, with this `seed`, for `assign_states(surrogate, fit)`.

    It has the data's lengths and missing frames, each molecule's levels and noise, the exposure and
    the outliers; the noise's shape and limits, the baseline and blinks; and for few photons, each
    frame's total or its illumination. All molecules share the rates.
    """
    return surrogate(_fitted(fit), generator(seed))


def _fitted(fit: object) -> FittedTraces:
    if isinstance(fit, TraceFit):
        return fit.fitted
    hint = ": one of its `fits`" if hasattr(fit, "fits") else ""
    raise InputError(f"Give the fit that fit_traces returns, not {type(fit).__name__}{hint}.")
