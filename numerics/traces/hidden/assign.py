"""Each frame's state, from a fitted model."""

import numpy as np

from twostate.errors import InputError
from twostate.numerics.traces.data import MISSING, Traces, check_traces
from twostate.numerics.traces.hidden.fit import fit_traces
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import Chain, Model
from twostate.numerics.traces.hidden.result import TraceFit, check_fit
from twostate.numerics.traces.hidden.table import batches


def assign_states(traces: Traces, fit: TraceFit | None = None) -> Traces:
    """Gives each frame the state that most probably filled most of it, given the whole trace.

    `fit` is a fit to these traces, or to those of which they are a surrogate; without it, two
    states are fitted. Missing and bleached frames are -1. Sequences of states pass unchanged.
    """
    check_traces(traces)
    if traces.kind == "states":
        return traces
    fit = fit_traces(traces) if fit is None else fit
    check_fit(fit)
    if fit.emission == "binomial" and traces.kind != "counts":
        raise InputError("This fit is to donor and acceptor counts, and these traces are a signal.")
    if not np.array_equal(traces.offsets, fit.fitted.traces.offsets):
        raise InputError("This fit is to other traces: their numbers of frames differ.")
    states = likeliest_states(traces, fit)
    if fit.fitted.lighting:  # the data's empty frames, so that a surrogate has the same gaps
        gaps = np.isnan(fit.fitted.traces.signal())
        return states.with_values("states", np.where(gaps, MISSING, states.values))
    return states


def likeliest_states(traces: Traces, fit: TraceFit) -> Traces:
    """Where the states differ in brightness, frames without a photon get one too."""
    if traces.kind == "states":
        return traces
    model = _frame_model(fit)
    marks = np.eye(model.states)[model.components.argmax(axis=1), 1:].T
    states = np.empty(traces.frames, np.int8)
    for first, last in batches(traces.offsets):
        start, stop = traces.offsets[[first, last]]
        offsets = traces.offsets[first : last + 1] - start
        part = Traces(traces.kind, traces.values[start:stop], offsets, traces.dt)
        frames = Frames.of(part, fit.emission, fit.fitted.ends[first:last] - start)
        frames = frames.shaped(fit.fitted.shape)
        if (lighting := fit.fitted.lighting) is not None:
            frames = frames.lit(lighting._replace(light=lighting.light[start:stop]))
        own = model.with_emitted(model.emitted[..., first:last])
        states[start:stop] = _likeliest(Chain(frames, own).expected(marks))
        states[start:stop][np.isnan(frames.signal)] = MISSING
    return traces.with_values("states", states)


def _frame_model(fit: TraceFit) -> Model:
    """Where blocks were fitted, each frame carries its share of a block's evidence."""
    model, block = fit.fitted.model, fit.block
    if block == 1:
        return model
    log_rates, log_noise = model.log_rates - np.log(block), model.emitted[1] + np.log(block) / 2
    return Model.of(log_rates, 0.0, model.levels, log_noise, 0.0, model.start)


def _likeliest(chances: np.ndarray) -> np.ndarray:
    """From the chances of all states but the first."""
    if len(chances) == 1:
        return chances[0] > 0.5
    return np.vstack([1 - chances.sum(axis=0), chances]).argmax(axis=0)
