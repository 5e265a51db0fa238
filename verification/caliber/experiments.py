"""Simulated paths and their counts. Nothing here knows a formula."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from twostate.numerics.caliber import COUNTS, window_counts
from twostate.numerics.traces import (
    Traces,
    boxcar_states,
    core_states,
    simulate_bead,
    simulate_chain,
)
from twostate.numerics.traces.data import MISSING

Counts = dict[str, np.ndarray]

WIDTH = 0.1  # µm
DIFFUSION = 0.43  # µm²/s
DT = 1 / 20_000  # s
DEPTH = 36.0  # kT
CORE = 0.7  # where a well's core begins, as a share of the way from the middle to its trap
LEAD = 1000  # frames before a path, in which the bead reaches a core and the boxcar fills
THREE_STATES = ((0.8, 0.15, 0.05), (0.02, 0.88, 0.1), (0.2, 0.05, 0.75))
_BATCH = 2**21  # frames held at once


def probabilities(omega_f: float, omega_r: float) -> np.ndarray:
    return np.array([[1 - omega_f, omega_f], [omega_r, 1 - omega_r]])


def oscillating(frames: int) -> np.ndarray:
    """Weights under which the barrier out of A rises and falls. They are not probabilities."""
    weights = np.tile(probabilities(0.1, 0.2), (frames - 1, 1, 1))
    weights[:, 0, 1] *= np.exp(1.5 * np.sin(np.arange(frames - 1) / 5))
    return weights


def depths(tilt: float) -> tuple[float, float]:
    """A is the deeper by `tilt` kT."""
    return DEPTH + tilt / 2, DEPTH - tilt / 2


def chain(rng: Generator, *, size: int, omega_f: float, omega_r: float, frames: int) -> Counts:
    return _sampled(rng, probabilities(omega_f, omega_r), size, frames)


def driven_chain(rng: Generator, *, size: int, frames: int) -> Counts:
    return _sampled(rng, oscillating(frames), size, frames, start=[1, 0])


def three_states(rng: Generator, *, size: int, frames: int) -> Counts:
    paths = simulate_chain(THREE_STATES, frames=frames, traces=size, seed=rng).values
    paths = paths.reshape(size, frames)
    steps = (paths[:, :-1] == 2) & (paths[:, 1:] == 0)
    return {"N_C": (paths == 2).sum(axis=1), "N_ca": steps.sum(axis=1)}


def response(
    rng: Generator,
    *,
    size: int,
    omega_f: float,
    omega_r: float,
    frames: int,
    weight: str,
    nudge: float,
    normalised: int,
) -> Counts:
    """The counts' slopes in a log weight, from paths drawn with it raised and lowered."""
    sides = []
    for change in (nudge, -nudge):
        weights = probabilities(omega_f, omega_r)
        weights[{"omega_f": (0, 1), "beta": (1, 1)}[weight]] *= np.exp(change)
        if normalised:
            weights /= weights.sum(axis=1, keepdims=True)
        sides.append(_sampled(rng, weights, size, frames, start=[omega_r, omega_f]))
    return {count: (sides[0][count] - sides[1][count]) / (2 * nudge) for count in COUNTS}


def filtered_chain(
    rng: Generator, *, size: int, omega: float, frames: int, noise: float, boxcar: int
) -> Counts:
    """Levels 0 and 1 with Gaussian noise, read by the paper's boxcar and threshold."""

    def states(traces: int) -> Traces:
        hidden = simulate_chain(probabilities(omega, omega), frames=frames, traces=traces, seed=rng)
        signal = (
            hidden.values + noise * rng.standard_normal(hidden.frames)
            if noise
            else hidden.values * 1.0
        )
        return boxcar_states(hidden.with_values("signal", signal), threshold=0.5, width=boxcar)

    return _counted(states, size, frames)


def bead(
    rng: Generator, *, size: int, separation: float, tilt: float, frames: int, boxcar: int
) -> Counts:
    """The paper's experiment. With `boxcar` 0, states come from core sets."""

    def states(traces: int) -> Traces:
        positions = simulate_bead(
            depths=depths(tilt),
            separation=separation,
            width=WIDTH,
            diffusion=DIFFUSION,
            dt=DT,
            frames=LEAD + frames,
            traces=traces,
            seed=rng,
        )
        if boxcar:
            found = boxcar_states(positions, threshold=0, width=boxcar)
        else:
            found = core_states(positions, levels=np.array([-1, 1]) * CORE * separation / 2)
        values = found.values.reshape(traces, -1).copy()
        values[:, :LEAD] = MISSING
        return found.with_values("states", values.ravel())

    return _counted(states, size, frames)


def _sampled(
    rng: Generator, weights: np.ndarray, size: int, frames: int, start: Any = None
) -> Counts:
    return _counted(
        lambda traces: simulate_chain(weights, frames=frames, traces=traces, start=start, seed=rng),
        size,
        frames,
    )


def _counted(states: Callable[[int], Traces], size: int, frames: int) -> Counts:
    """The counts of `size` paths: NaN for one that has a frame without a state."""
    counts = np.full((size, len(COUNTS)), np.nan)
    for batch in np.array_split(counts, min(size * frames // _BATCH + 1, size)):
        windows = window_counts(states(len(batch)), frames)
        batch[windows.trace] = windows.counts
    return dict(zip(COUNTS, counts.T, strict=True))
