"""Bleaching in a signal or a ratio: a state that is never left.

It lies near 0 where the acceptor is gone, and leaps about where a ratio is one of noise to noise.
Live states compete for the same frames, so a last visit to a real level near 0 is kept.
"""

import math

import numpy as np

from twostate.numerics.traces.hidden.darkness import DARK
from twostate.numerics.traces.hidden.grades import Graded, tail_starts
from twostate.numerics.traces.hidden.robust import median, noise_of, quantiles, sample

_EDGES = np.linspace(-0.25, 1.25, 31)
"""Of the grades, in the signal's usual range."""
_LIVE = np.array([(0.1, 0.15, 0.2), (0.3, 0.15, 0.02), (0.55, 0.2, 0.05), (0.9, 0.2, 0.05)])
"""Where each live state sets out in that range, how wide, and its chance of leaving. One is for
blinks."""
_FINAL = np.arange(len(_LIVE) + 3) >= len(_LIVE)
"""Two dark states, or a live one would take the noisier molecules' tails; and the wild one."""
_BEYOND = 0.05
"""The share of a wild state's values that lie past each end of the grades."""
_MANY = 20
"""Returns to a bright state that leave no doubt that a state is live."""
_WILD = 4.0
"""Times the noise at the traces' beginnings."""
_HEAD, _BLOCK = 24, 8


def bleached_from(
    signal: np.ndarray, offsets: np.ndarray, may_be_dark: bool, may_be_wild: bool
) -> np.ndarray:
    """Each trace's first bleached frame, or its end."""
    usual, is_wild = signal, _ends_wild(signal, offsets) & may_be_wild
    if is_wild.any():
        calm = np.where(is_wild, offsets[:-1] + _HEAD, offsets[1:])
        usual = signal[np.arange(len(signal)) < calm.repeat(np.diff(offsets))]
    low, high = quantiles(sample(usual), 0.05, 0.95)
    may_be_dark &= high > max(-2 * low, 0)  # a signal that lies as much below zero is no brightness
    low, limit = min(low, 0.0) if may_be_dark else low, DARK * high * may_be_dark
    if high <= low or not (is_wild.any() or (limit and _ends_dark(signal, offsets, limit))):
        return offsets[1:]
    last, span = signal[offsets[1:] - 1], high - low
    first = _first(offsets, (median(last[abs(last) < limit]) - low) / span, noise_of(usual) / span)
    fit, bleached = _never_left(signal, low + span * _EDGES, offsets, first, limit)
    if is_wild.any() and fit.emitted[[0, -1], -1].min() > _BEYOND:
        wild = fit.frames_in(np.arange(len(_FINAL)) == len(_FINAL) - 1)
        bleached[-1] = noise_of(signal[wild]) > _WILD / 2 * noise_of(signal[~wild])
    ends = tail_starts(fit.frames_in(bleached), offsets)
    for trace in np.flatnonzero((ends < offsets[1:]) & ~is_wild):
        if _moves(signal[ends[trace] : offsets[trace + 1]]):  # a dim molecule among bright ones
            ends[trace] = offsets[trace + 1]
    return ends


def _first(offsets: np.ndarray, dark: float, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The moves and emissions from which the fit sets out."""
    noise = max(noise, 0.03)
    final = (dark, 0.7 * noise, 0), (dark, 1.5 * noise, 0), (0.5, 1.5, 0)
    centres, widths, leaving = np.vstack([_LIVE, final]).T
    moves = np.diag(1 - leaving) + leaving[:, None] / 3 * ~_FINAL
    moves[~_FINAL, len(_LIVE) :] = moves[:-1, -1] = 0.2 * len(offsets) / offsets[-1]
    middles = np.append(_EDGES, _EDGES[-1]) - (_EDGES[1] - _EDGES[0]) / 2
    emitted = np.exp(-(((middles[:, None] - centres) / widths) ** 2) / 2) + 1e-4
    emitted[[0, -1], -1] = 8
    return moves, emitted


def _never_left(
    signal: np.ndarray,
    edges: np.ndarray,
    offsets: np.ndarray,
    first: tuple[np.ndarray, np.ndarray],
    limit: float,
) -> tuple[Graded, np.ndarray]:
    """The fit, and its states within `limit` of 0 from which no return is needed."""
    fit, is_final = Graded(signal, edges, offsets, *first), _FINAL
    is_dark = (abs(fit.medians) < limit) & ~_FINAL
    # Two states can share the tails, and pass them to each other.
    for states in [is_dark, *np.eye(len(is_dark), dtype=bool)[is_dark & (is_dark.sum() > 1)]]:
        more = is_final | states
        if (more != is_final).any() and states @ fit.counts @ ~(more | is_dark) < _MANY:
            moves = (fit.counts + 0.1) * (fit.moves > 0) * (~more[:, None] | more)
            closed = Graded(signal, edges, offsets, moves, fit.emitted)
            if closed.log_likelihood > fit.log_likelihood - math.log(len(signal)):
                fit, is_final = closed, more
    is_quiet = fit.emitted[-len(_EDGES) // 2 :].sum(axis=0) < 2 * _BEYOND
    return fit, is_final & is_quiet & (abs(fit.medians) < limit)


def _ends_wild(signal: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether most of each trace's last steps are far larger than the first steps of traces."""

    def usual_step(starts: np.ndarray, count: int) -> np.ndarray:
        rows = (starts + np.arange(count + 1)[:, None]).clip(offsets[:-1], offsets[1:] - 1)
        return np.sort(np.nan_to_num(abs(np.diff(signal[rows], axis=0))), axis=0)[count // 2]

    first = median(usual_step(offsets[:-1], _HEAD)) or np.inf
    return usual_step(offsets[1:] - _HEAD // 2 - 1, _HEAD // 2) > _WILD * first


def _ends_dark(signal: np.ndarray, offsets: np.ndarray, limit: float) -> bool:
    """A quick look: whether traces end in longer stays below the limit than they otherwise make,
    frame by frame or in blocks, which noise does not break up."""
    for size in (1, _BLOCK):
        is_low, edges = (
            ~(_blocks(signal, size) @ np.ones(size) >= size * limit),
            np.unique(offsets // size),
        )
        tails = edges[1:] - tail_starts(is_low, edges)
        if not (count := np.count_nonzero(tails)):
            continue
        starts = np.union1d(np.flatnonzero(is_low[1:] != is_low[:-1]) + 1, edges[:-1])
        stays = np.diff(starts, append=edges[-1]) * is_low[starts] * 1.0
        # The frames of a stay up to any one of them, on average; the tails are not counted.
        frames = max(stays.sum() - tails.sum(), 1)
        remaining = max(stays @ (stays + 1) - tails @ (tails + 1), 0) / (2 * frames)
        # A mean from few stays is doubtful, which makes the tail of a stay's length a power law.
        reach, known = (
            count + 3 * math.sqrt(count) + 2,
            max(int(np.count_nonzero(stays) - count), 1),
        )
        doubt = known * math.expm1(6 / known) / 6
        if tails.sum() > reach * doubt * remaining:
            return True
    return False


def _moves(tail: np.ndarray) -> bool:
    """Whether it has steps, which no bleached dye makes. Noise alone spans 1.5 of its widths."""
    low, high = quantiles(sample(np.median(_blocks(tail, _BLOCK), axis=1)), 0.05, 0.95)
    return high - low > 3 * noise_of(tail)


def _blocks(values: np.ndarray, size: int) -> np.ndarray:
    return values[: len(values) // size * size].reshape(-1, size)
