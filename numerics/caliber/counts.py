"""Steps and frames of each kind, counted in windows. State 0 is A, and state 1 is B."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from twostate.errors import InputError
from twostate.numerics.checks import whole
from twostate.numerics.traces.data import Traces

COUNTS = ("N_aa", "N_bb", "N_ab", "N_ba", "N_A", "N_B")


@dataclass(frozen=True)
class Windows:
    """`windows["N_ab"]` is that count in each window. The four step counts sum to frames - 1."""

    frames: int
    counts: np.ndarray
    """One row a window, one column for each of COUNTS."""
    starts: np.ndarray
    """Each window's first frame, among all the traces' frames."""
    trace: np.ndarray
    """The trace that each window lies in."""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in COUNTS:
            raise InputError(f"The counts are {', '.join(COUNTS)}, not {name!r}.")
        return self.counts[:, COUNTS.index(name)]


def window_counts(states: Traces, window: int) -> Windows:
    """Count in windows of `window` frames that neither overlap nor span traces or gaps."""
    if states.kind != "states" or states.states > 2:
        raise InputError("Counting needs traces of two states: assign the states first.")
    window = min(whole(window, "window"), states.frames + 1)
    starts, counts = count_in_windows(states.values, states.offsets, window)
    return Windows(window, counts, starts, np.searchsorted(states.offsets, starts, "right") - 1)


@njit(cache=True, nogil=True)
def count_in_windows(
    values: np.ndarray, offsets: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's first frame, and its COUNTS."""
    starts = np.empty(len(values) // window, np.int64)
    counts, found = np.empty((len(starts), len(COUNTS)), np.int64), 0
    for trace in range(len(offsets) - 1):
        start = offsets[trace]
        while start + window <= offsets[trace + 1]:
            part = values[start : start + window]
            in_b, stays_b, signs = np.int64(part[0]), 0, part[0]
            for frame in range(1, window):
                in_b += part[frame]
                stays_b += part[frame] & part[frame - 1]
                signs |= part[frame]
            if signs < 0:  # go on after the last missing frame, and any that follow it
                start += window
                while values[start - 1] >= 0:
                    start -= 1
                continue
            forward, back = in_b - part[0] - stays_b, in_b - part[-1] - stays_b
            stays_a = window - 1 - stays_b - forward - back
            for column, count in enumerate((stays_a, stays_b, forward, back, window - in_b, in_b)):
                counts[found, column] = count
            starts[found] = start
            found, start = found + 1, start + window
    return starts[:found], counts[:found]
