"""Where an intensity is dark: the total of both dyes, or the acceptor's under its own laser.

A hidden Markov model of the intensity alone has a lit state, a dim one that is left again, and a
bleached one that never is. Frames are graded by their share of the trace's brightness, and each
state has its own chances of the grades, so that no shape of the noise is assumed.
"""

import numpy as np

from twostate.numerics.traces.data import frozen
from twostate.numerics.traces.hidden.frames import median, noise_of
from twostate.numerics.traces.hidden.sweep import sweep

DARK = 0.3
"""A dark dye leaves less than this share of the signal."""
_GRADES = np.array([DARK / 4, DARK / 2, DARK])
_LIT, _DIM, _BLEACHED = range(3)
_BLOCK = 8
_ROUNDS, _SETTLED = 30, 0.3
_NONE = np.empty(0, int)


def dark_frames(intensity: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each trace bleaches or ends, and the frames that a blink touches."""
    bright = _brightness(intensity, offsets)
    limits = np.maximum(bright, DARK * median(bright)).repeat(np.diff(offsets))
    is_noise = median(bright) <= (noise_of(intensity) if np.fmin.reduce(intensity) < 0 else 0)
    if is_noise or not (intensity < DARK * limits).any():
        return offsets[1:], _NONE
    grades = np.where(
        np.isnan(intensity), len(_GRADES) + 1, _GRADES.searchsorted(intensity / limits)
    )
    emitted, chances = _fitted(grades.astype(np.int32), frozen(offsets.view()))
    dim, bleached = (chances > 0.5) & (emitted[-2, 1:] < emitted[-2, _LIT] / 2)[:, None]
    ends = offsets[1:] - np.add.reduceat(bleached, offsets[:-1])
    left = intensity[dim & ~np.isnan(intensity)]
    # A dim state of the molecule has more light than a bleached dye leaves; a blink has not.
    if not len(left) or median(left) - median(
        intensity[bleached & ~np.isnan(intensity)]
    ) > 0.7 * noise_of(left):
        return ends, _NONE
    return ends, np.flatnonzero(np.convolve(dim, [1, 1, 1], "same"))


def _brightness(intensity: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each trace's highest mean that lasts two blocks, which no spike does."""
    starts = np.union1d(np.arange(0, offsets[-1], _BLOCK), offsets[:-1])
    seen = np.add.reduceat(~np.isnan(intensity), starts)
    means = np.add.reduceat(np.nan_to_num(intensity), starts) / np.maximum(seen, 1)
    firsts = starts.searchsorted(offsets[:-1])
    lasting = np.minimum(means, np.roll(means, 1))
    lasting[firsts] = np.where(np.diff(firsts, append=len(starts)) > 1, 0, means[firsts])
    return np.maximum.reduceat(lasting, firsts)


def _fitted(grades: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By expectation-maximisation: [grade, state], and each frame's chances of dim and bleached."""
    traces, rare = len(offsets) - 1, 0.1 / len(grades)
    moves = np.array([[1, 0.01, rare], [0.1, 0.9, rare], [0, 0, 1]])
    emitted = np.array([[0.01, 1, 1]] * len(_GRADES) + [[1, 0.1, 0.1], [0, 0, 0]])
    trail, initial, each = (
        np.empty(3 * np.diff(offsets).max()),
        np.empty((traces, 3)),
        np.empty(traces),
    )

    def swept(by_steps: np.ndarray, means: np.ndarray) -> float:
        start = 1.0, 0.01, 0.01
        sweep(
            grades, offsets, 0, steps.ravel(), start, trail, initial, each, by_steps.ravel(), means
        )
        return float(each.sum())

    before = -np.inf
    for _ in range(_ROUNDS):
        emitted[:-1], emitted[-1] = emitted[:-1] / emitted[:-1].sum(axis=0), 1  # last: no value
        steps = emitted[..., None] * (moves / moves.sum(axis=1, keepdims=True))
        counts = np.zeros(steps.shape)
        if (reached := swept(counts, np.empty(0, np.float32))) < before + _SETTLED:
            break
        counts *= steps
        before, moves = reached, counts.sum(axis=0) + 1e-9 * (moves > 0)
        emitted = counts.sum(axis=2) + 1e-2 * emitted + 1e-6
    emitted = steps.sum(axis=2)
    chances = np.empty((2, len(grades)), np.float32)
    for state, row in zip((_DIM, _BLEACHED), chances, strict=True):
        swept(steps * (np.arange(3) == state)[:, None], row)
    return emitted, chances
