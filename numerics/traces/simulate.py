"""Exact camera traces: every jump between states is drawn, and no propagator is used."""

import math
from collections.abc import Callable
from inspect import signature
from typing import ParamSpec

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import (
    MAX_JUMPS,
    Seed,
    equilibrium,
    floats,
    generator,
    positive,
    rate_matrix,
    share,
    within_limit,
)
from twostate.numerics.traces.data import MAX_STATES, Traces, even_offsets, frozen

MAX_COUNTS = 10**15
_Model = ParamSpec("_Model")


def _record_alone(simulate: Callable[_Model, tuple[Traces, Traces]]) -> Callable[_Model, Traces]:
    """Editors and `help` see the same arguments."""

    def simulate_traces(*args: _Model.args, **model: _Model.kwargs) -> Traces:
        """What a camera records. `simulate_with_states` explains the arguments."""
        return simulate(*args, **model)[0]

    simulate_traces.__qualname__ = simulate_traces.__name__  # so that it can be pickled
    vars(simulate_traces)["__signature__"] = signature(simulate).replace(return_annotation=Traces)
    return simulate_traces


def simulate_with_states(
    *,
    levels: ArrayLike,
    rates: ArrayLike,
    dt: float,
    frames: int,
    traces: int = 1,
    noise: ArrayLike = 0.0,
    count_rate: float | None = None,
    exposure: float = 0.0,
    seed: Seed = 0,
) -> tuple[Traces, Traces]:
    """Traces of molecules that start at equilibrium, and each frame's hidden state.

    `rates[i][j]` is the rate from state i to j, in 1/s. States may share a level. A frame is the
    mean level over the first `exposure` of its `dt` seconds (0: a point, 1: the whole frame), and
    its hidden state is the one in the middle of that time. It is then given

    - Gaussian `noise`, a standard deviation for all states or for each: a signal;
    - or `count_rate * dt` Poisson photons on average, with levels as efficiencies: counts;
    - or neither: a signal or, with no exposure, states numbered by rising level.
    """
    means, variances = _checked_levels(levels, noise)
    matrix, dt = rate_matrix(rates, len(means), "levels"), positive(dt, "time step dt")
    exposure = share(exposure, "exposure")
    if count_rate is not None:
        within_limit(positive(count_rate, "count rate") * dt, MAX_COUNTS, "photons a frame")
        if variances.any() or means.min() < 0 or means.max() > 1:
            raise InputError("With a count rate, give no noise, and levels from 0 to 1.")
    offsets, populations, rng = even_offsets(traces, frames), equilibrium(matrix), generator(seed)
    within_limit(offsets[-1] * dt * (populations @ matrix).sum(), MAX_JUMPS, "jumps between states")

    plain = not exposure and count_rate is None and not variances.any()
    hidden, values = np.empty(offsets[-1], np.int8), np.empty(0 if plain else offsets[-1])
    kinetics = populations.cumsum(), matrix.cumsum(axis=1) * dt
    _record(rng, *kinetics, means, variances, exposure, offsets, hidden, values)
    states = Traces("states", frozen(hidden), offsets, dt)
    if plain:
        ranks = np.searchsorted(np.unique(means), means).astype(np.int8)
        return states.with_values("states", ranks[hidden]), states
    if count_rate is None:
        return states.with_values("signal", values), states
    shares = np.stack([1 - values, values], axis=1).clip(0)
    return states.with_values("counts", rng.poisson(count_rate * dt * shares) * 1.0), states


simulate_traces = _record_alone(simulate_with_states)


@njit(cache=True, nogil=True, error_model="numpy")
def _record(
    rng: np.random.Generator,
    summed_populations: np.ndarray,
    summed_rates: np.ndarray,
    levels: np.ndarray,
    variances: np.ndarray,
    exposure: float,
    offsets: np.ndarray,
    hidden: np.ndarray,
    values: np.ndarray,
) -> None:
    """Time is in frames."""
    last = len(levels) - 1
    for trace in range(len(offsets) - 1):
        state, draw = 0, rng.random()
        while state < last and draw >= summed_populations[state]:
            state += 1
        jump = offsets[trace] + rng.standard_exponential() / summed_rates[state, last]
        for frame in range(offsets[trace], offsets[trace + 1]):
            middle, level, variance = state, levels[state], variances[state]
            while jump < frame + exposure:
                origin, state = state, 0
                draw = rng.random() * summed_rates[origin, last]
                while state < last and draw >= summed_rates[origin, state]:
                    state += 1
                remaining = 1.0 if jump <= frame else 1 - (jump - frame) / exposure
                level += remaining * (levels[state] - levels[origin])
                variance += remaining * (variances[state] - variances[origin])
                middle = state if remaining > 0.5 else middle
                jump += rng.standard_exponential() / summed_rates[state, last]
            hidden[frame] = middle
            if len(values):
                scatter = math.sqrt(variance) * rng.standard_normal() if variance > 0 else 0.0
                values[frame] = level + scatter


def _checked_levels(levels: ArrayLike, noise: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    complaint = "Give each state one finite level."
    means = floats(levels, complaint, ndmin=1)
    if means.ndim != 1 or not len(means) or not np.isfinite(means).all():
        raise InputError(complaint)
    within_limit(len(means), MAX_STATES, "states")
    complaint = "The noise is a standard deviation, from 0 up: one for all states, or one each."
    widths = floats(noise, complaint, ndmin=1)
    if widths.shape not in ((1,), means.shape) or not (widths.min() >= 0 and widths.max() < 1e150):
        raise InputError(complaint)
    return means, widths**2 + np.zeros_like(means)
