"""Where an intensity is dark: the total of both dyes, or the acceptor's under its own laser.

The intensity has a lit state, a dim one that is left again, and a bleached one that never is.
"""

import numpy as np

from twostate.numerics.traces.hidden.grades import Graded, tail_starts
from twostate.numerics.traces.hidden.robust import median, noise_of, sample

DARK = 0.3
"""A dark dye leaves less than this share of the signal, if the background was subtracted."""
_EDGES = np.array([0.075, 0.15, DARK, 0.45, 0.6])
"""Shares of a trace's brightness. With a background, a bleached trace keeps up to the last."""
_DIM, _BLEACHED = np.eye(3, dtype=bool)[1:]
_AS_DARK = 0.7
"""In widths of its noise."""
_BLOCK = 8
_NONE = np.empty(0, int)


def dark_frames(intensity: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Where each trace bleaches or ends, and the frames that a blink touches. None if the
    intensity is only noise."""
    bright = _brightness(intensity, offsets)
    if median(bright) <= (noise_of(intensity) if np.fmin.reduce(intensity) < 0 else 0):
        return None
    shares = intensity / np.maximum(bright, DARK * median(bright)).repeat(np.diff(offsets))
    last = shares[np.maximum(offsets[1:] - np.arange(1, 5)[:, None], offsets[:-1])]
    if not ((shares < DARK).any() or (last.mean(axis=0) < _EDGES[-1]).any()):
        return offsets[1:], _NONE
    rare = 0.1 / len(shares)
    moves = np.array([[1, 0.01, rare], [0.1, 0.9, rare], [0, 0, 1]])
    emitted = np.array([[0.01, 1, 1]] * 3 + [[0.03, 0.3, 1]] * 2 + [[1, 0.1, 0.1]])
    fit = Graded(shares, _EDGES, offsets, moves, emitted)
    is_dark = fit.emitted[-1] < fit.emitted[-1, 0] / 2
    bleached = fit.frames_in(_BLEACHED & is_dark)
    ends, floor = tail_starts(bleached, offsets), median(sample(intensity[bleached]))
    if floor > DARK / 2 * median(bright):
        if _is_background(intensity, bright, ends, offsets):
            return dark_frames(intensity - floor, offsets)
        if floor > DARK * median(bright):
            ends, floor = offsets[1:], 0.0
    dark = fit.frames_in(is_dark)
    tails = tail_starts(dark, offsets)
    dark &= np.arange(len(dark)) < tails.repeat(np.diff(offsets))
    left = sample(intensity[dark if dark.any() else fit.frames_in(_DIM & is_dark)])
    # A dim state of the molecule has more light than a bleached dye leaves; a blink has not.
    if len(left) and median(left) - floor > _AS_DARK * noise_of(left):
        return ends, _NONE
    return np.minimum(ends, tails) if len(left) else ends, np.flatnonzero(
        np.convolve(dark, [1, 1, 1], "same")
    )


def _is_background(
    intensity: np.ndarray, bright: np.ndarray, ends: np.ndarray, offsets: np.ndarray
) -> bool:
    """Whether the tails are alike in all molecules, and not each a share of its brightness."""
    cut = np.flatnonzero(ends + _BLOCK < offsets[1:])
    floors = np.array([median(sample(intensity[ends[i] : offsets[i + 1]])) for i in cut.tolist()])
    return len(cut) > 2 and bool(
        np.std(floors / floors.mean())
        < np.std(floors / bright[cut]) / np.mean(floors / bright[cut])
    )


def _brightness(intensity: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each trace's highest mean that lasts two blocks, which no spike does."""
    starts = np.union1d(np.arange(0, offsets[-1], _BLOCK), offsets[:-1])
    seen = np.add.reduceat(~np.isnan(intensity), starts)
    means = np.add.reduceat(np.nan_to_num(intensity), starts) / np.maximum(seen, 1)
    firsts = starts.searchsorted(offsets[:-1])
    lasting = np.minimum(means, np.roll(means, 1))
    lasting[firsts] = np.where(np.diff(firsts, append=len(starts)) > 1, 0, means[firsts])
    return np.maximum.reduceat(lasting, firsts)
