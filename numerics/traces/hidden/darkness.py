"""Where an intensity is dark: the total of both dyes, or the acceptor's under its own laser.

A hidden Markov model of the intensity alone has a lit state, a dim one that is left again, and a
bleached one that never is. Frames are graded by their share of the trace's brightness, and each
state has its own chances of the grades, so that no shape of the noise is assumed.
"""

import math

import numpy as np
from scipy.special import xlogy

from twostate.numerics.traces.data import frozen
from twostate.numerics.traces.hidden.frames import median, noise_of
from twostate.numerics.traces.hidden.sweep import sweep

DARK = 0.3
"""A dark dye leaves less than this share of the signal."""
_GRADES = np.array([DARK / 4, DARK / 2, DARK])
_LIT, _DIM, _BLEACHED = range(3)
_AS_DARK = 0.7
"""In widths of its noise."""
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
    grades = _GRADES.searchsorted(intensity / limits) + np.isnan(intensity)  # NaN sorts last
    dim, bleached = _dark_states(grades.astype(np.int32), frozen(offsets.view()))
    ends = offsets[1:] - np.add.reduceat(bleached, offsets[:-1])
    left, dark = (intensity[frames & ~np.isnan(intensity)] for frames in (dim, bleached))
    # A dim state of the molecule has more light than a bleached dye leaves; a blink has not.
    if not len(left) or median(left) - median(dark) > _AS_DARK * noise_of(left):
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


def _dark_states(grades: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """[dim or bleached, frame]: whether that is likely, after expectation-maximisation."""
    traces, rare = len(offsets) - 1, 0.1 / len(grades)
    moves = np.array([[1, 0.01, rare], [0.1, 0.9, rare], [0, 0, 1]])
    emitted = np.array([[0.01, 1, 1]] * len(_GRADES) + [[1, 0.1, 0.1], [0, 0, 0]])
    trail, each = np.empty(3 * np.diff(offsets).max()), np.empty(traces)
    given = (1.0, 0.01, 0.01), trail, np.empty((traces, 3)), each

    def swept(by_steps: np.ndarray, means: np.ndarray) -> float:
        sweep(grades, offsets, 0, steps.ravel(), *given, by_steps.ravel(), means)
        return float(each.sum()) - traces * math.log(sum(given[0]))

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
    chances, seen = np.zeros((2, len(grades)), np.float32), np.bincount(grades)[: len(_GRADES) + 1]
    tops, always_lit = steps[-2].sum(axis=1), xlogy(seen, seen / seen.sum()).sum()
    for state, row in zip((_DIM, _BLEACHED), chances, strict=True):
        if reached > always_lit + math.log(len(grades)) and tops[state] < tops[_LIT] / 2:
            swept(steps * (np.arange(3) == state)[:, None], row)
    return chances > 0.5
