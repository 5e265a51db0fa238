"""Simulated paths and their counts. Nothing here knows a formula."""

from collections.abc import Callable
from functools import cache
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

DIFFUSION = 0.43  # µm²/s
DT = 1 / 20_000  # s
DEPTH = 36.0  # kT
CORE = 0.7  # where a well's core begins, as a share of the way from the middle to its trap
BY_CORES, BY_BOXCAR = " by core sets", " by the boxcar"
THREE_STATES = ((0.8, 0.15, 0.05), (0.02, 0.88, 0.1), (0.2, 0.05, 0.75))
_BATCH = 2**21  # frames held at once


def probabilities(omega_f: float, omega_r: float) -> np.ndarray:
    return np.array([[1 - omega_f, omega_f], [omega_r, 1 - omega_r]])


def oscillating(frames: int) -> np.ndarray:
    """Weights under which the barrier out of A rises and falls. They are not probabilities."""
    weights = np.tile(probabilities(0.1, 0.2), (frames - 1, 1, 1))
    weights[:, 0, 1] *= np.exp(1.5 * np.sin(np.arange(frames - 1) / 5))
    return weights


def wells(x: np.ndarray, spacing: float, tilt: float) -> np.ndarray:
    """U/kT at x, both it and the traps' spacing in trap widths. A is the deeper by `tilt` kT."""
    apart = x - np.array([[-spacing / 2], [spacing / 2]])
    return -np.array([DEPTH + tilt / 2, DEPTH - tilt / 2]) @ np.exp(-(apart**2) / 2)


@cache
def traps(distance: float, spacing: float, tilt: float) -> dict[str, Any]:
    """Traps so wide that the potential's minima lie `distance` nm apart."""
    x = np.linspace(0, spacing, 10_001)
    minima = (x[wells(side * x, spacing, tilt).argmin()] for side in (-1, 1))
    width = round(distance / 1000 / sum(minima), 5)
    return {
        "depths": (DEPTH + tilt / 2, DEPTH - tilt / 2),
        "separation": spacing * width,
        "width": width,
        "diffusion": DIFFUSION,
    }


def crossing_frames(distance: float) -> int:
    """About how long a crossing of the barrier takes: a ninth of distance²/D."""
    return round((distance / 1000) ** 2 / (9 * DIFFUSION) / DT)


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
) -> Counts:
    """The counts' slopes in a log weight, from paths drawn with it raised and lowered."""
    sides = []
    for change in (nudge, -nudge):
        weights = probabilities(omega_f, omega_r)
        weights[{"omega_f": (0, 1), "beta": (1, 1)}[weight]] *= np.exp(change)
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


def positions(
    rng: Generator, distance: float, spacing: float, tilt: float, frames: int, traces: int = 1
) -> Traces:
    landscape = traps(distance, spacing, tilt)
    return simulate_bead(**landscape, dt=DT, frames=frames, traces=traces, seed=rng)


def bead(
    rng: Generator,
    *,
    size: int,
    distance: float,
    spacing: float,
    tilt: float,
    frames: int,
    boxcar: int,
) -> Counts:
    """The paper's experiment, read by its boxcar and threshold and by our core sets."""
    lead = max(boxcar, 2 * crossing_frames(distance))  # for the boxcar to fill, or to reach a core
    cores = np.array([-0.5, 0.5]) * CORE * traps(distance, spacing, tilt)["separation"]
    found: dict[str, list[np.ndarray]] = {BY_BOXCAR: [], BY_CORES: []}
    for batch in np.array_split(np.arange(size), min(size * frames // _BATCH + 1, size)):
        x = positions(rng, distance, spacing, tilt, lead + frames + boxcar // 2, len(batch))
        by_boxcar = boxcar_states(x, threshold=0, width=boxcar).values
        by_cores = core_states(x, levels=cores).values
        by_cores = np.where(by_cores == MISSING, by_boxcar, by_cores)
        for counts, states in zip(found.values(), (by_boxcar, by_cores), strict=True):
            paths = states.reshape(len(batch), -1)[:, lead : lead + frames]
            offsets = np.arange(len(batch) + 1) * frames
            counts.append(
                window_counts(Traces("states", paths.ravel(), offsets, DT), frames).counts
            )
    named = {
        count + reading: column
        for reading, counts in found.items()
        for count, column in zip(COUNTS, np.vstack(counts).T, strict=True)
    }
    return named | {"share": named[f"N_B{BY_BOXCAR}"] / frames}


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
