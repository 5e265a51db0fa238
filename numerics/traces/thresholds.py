"""State assignments that need no fit. Counts are judged by their efficiency."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import floats, whole
from twostate.numerics.traces.data import MAX_STATES, MISSING, Traces, check_traces


def boxcar_states(traces: Traces, *, threshold: ArrayLike, width: int = 1) -> Traces:
    """The Caliber paper's rule: a running mean of `width` frames, then a `threshold` (or several).

    Returns the states of the `traces`. The mean is centred, and takes the frames that there are
    near ends and gaps. A narrow boxcar invents transitions from noise, and a wide one loses short
    dwells.
    """
    check_traces(traces)
    width = min(whole(width, "boxcar's width"), 2 * traces.frames)
    states = _boxcar(traces.signal(), traces.offsets, width, _rising(threshold, "thresholds", 1))
    return traces.with_values("states", states)


def core_states(traces: Traces, *, levels: ArrayLike) -> Traces:
    """Core sets: a frame has the state of the level that the signal last reached or crossed.

    Returns the states of the `traces`. With `levels` at the wells' bottoms, recrossings of the
    barrier do not count as transitions. Until a level is reached, at a trace's start or after a
    gap, frames are missing.
    """
    check_traces(traces)
    states = _cores(traces.signal(), traces.offsets, _rising(levels, "levels", 2))
    return traces.with_values("states", states)


@njit(cache=True, nogil=True)
def _boxcar(signal: np.ndarray, offsets: np.ndarray, width: int, cuts: np.ndarray) -> np.ndarray:
    states = np.empty(len(signal), np.int8)
    for trace in range(len(offsets) - 1):
        start, stop = offsets[trace], offsets[trace + 1]
        total, count = 0.0, 0
        for newest in range(start, stop + width // 2):
            if newest < stop and not np.isnan(signal[newest]):
                total, count = total + signal[newest], count + 1
            if newest - width >= start and not np.isnan(signal[newest - width]):
                total, count = total - signal[newest - width], count - 1
            frame = newest - width // 2
            if frame >= start:
                state = 0
                for cut in cuts:
                    state += total > cut * count
                states[frame] = MISSING if np.isnan(signal[frame]) else state
    return states


@njit(cache=True, nogil=True)
def _cores(signal: np.ndarray, offsets: np.ndarray, levels: np.ndarray) -> np.ndarray:
    states, top = np.empty(len(signal), np.int8), len(levels) - 1
    for trace in range(len(offsets) - 1):
        low, high = 0, top  # the states that the frames so far leave possible
        for frame in range(offsets[trace], offsets[trace + 1]):
            value = signal[frame]
            if np.isnan(value):
                low, high = 0, top
            while low < top and value >= levels[low + 1]:
                low += 1
                high = max(high, low)
            while high > 0 and value <= levels[high - 1]:
                high -= 1
                low = min(low, high)
            states[frame] = low if low == high else MISSING
    return states


def _rising(values: ArrayLike, name: str, fewest: int) -> np.ndarray:
    complaint = f"The {name} must be {fewest} to {MAX_STATES - 1} finite numbers, in rising order."
    array = floats(values, complaint, ndmin=1)
    sized = array.ndim == 1 and fewest <= len(array) < MAX_STATES
    if not sized or not np.isfinite(array).all() or (np.diff(array) <= 0).any():
        raise InputError(complaint)
    return array
