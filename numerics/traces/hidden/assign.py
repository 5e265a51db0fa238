"""Each frame's state, from a fitted model."""

from dataclasses import replace

import numpy as np

from twostate.errors import InputError
from twostate.numerics.traces.data import MISSING, Traces
from twostate.numerics.traces.hidden.fit import fit_traces
from twostate.numerics.traces.hidden.frames import Frames, batches
from twostate.numerics.traces.hidden.model import Model, Pass
from twostate.numerics.traces.hidden.result import TraceFit


def assign_states(traces: Traces, fit: TraceFit | None = None) -> Traces:
    """Gives each frame the state that most probably filled most of it, given the whole trace.

    `fit` is a fit to these traces, or to those of which they are a surrogate; without it, two
    states are fitted. Missing and bleached frames are -1. Sequences of states pass unchanged.
    """
    if traces.kind == "states":
        return traces
    fit = fit or fit_traces(traces)
    if not np.array_equal(traces.offsets, fit.fitted.traces.offsets):
        raise InputError("This fit is to other traces: their numbers of frames differ.")
    model = _frame_model(fit)
    marks = np.eye(model.states)[model.components.argmax(axis=1), 1:]
    states = np.empty(traces.frames, np.int8)
    for first, last in batches(traces.offsets):
        start, stop = traces.offsets[[first, last]]
        offsets = traces.offsets[first : last + 1] - start
        part = Traces(traces.kind, traces.values[start:stop], offsets, traces.dt)
        frames = Frames.of(part, fit.emission, fit.fitted.ends[first:last] - start)
        own = replace(model, levels=model.levels[:, first:last], noise=model.noise[:, first:last])
        states[start:stop] = _likeliest(Pass(frames, own).expected(marks))
        states[start:stop][np.isnan(frames.signal)] = MISSING
    return traces.with_values("states", states)


def _frame_model(fit: TraceFit) -> Model:
    """Where blocks were fitted, each frame carries its share of a block's evidence."""
    model, block = fit.fitted.model, fit.block
    if block == 1:
        return model
    noise = model.noise * np.sqrt(block)
    return Model(model.log_rates - np.log(block), 0.0, model.levels, noise, 0.0, model.start)


def _likeliest(chances: np.ndarray) -> np.ndarray:
    """From the chances of all states but the first."""
    if chances.shape[1] == 1:
        return chances[:, 0] > 0.5
    return np.column_stack([1 - chances.sum(axis=1), chances]).argmax(axis=1)
