"""How many states the data support, and whether their maximum can be believed."""

import math
from typing import NamedTuple

import numpy as np

from twostate.numerics.traces.hidden.correlation import whitened
from twostate.numerics.traces.hidden.frames import Frames
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.search import CLEAR, Freedom, Peak, summit, with_own_start

_MOST_CHOSEN = 4
_TOO_FAST = 2.0
"""A relaxation rate times frame at which only 14% of the correlation outlasts a frame."""
_SPLIT_NOISE = 3.3
"""One Gaussian cut in two gives levels 2.7 noise widths apart."""
_FEW_JUMPS = 20
_PLAIN = 100
"""Frames of a clear state, or the log-likelihood that they are worth, that leave no doubt of it."""
_LASTING = 0.2
"""A state that is left more often a frame could be a blend of two others."""


class Maximum(NamedTuple):
    peak: Peak
    freedom: Freedom
    block: int
    """How many frames were averaged into one."""
    residue: str | None
    """Why the residuals are correlated, if they are."""
    frame_noise: float
    """A frame's noise over a block's."""
    cause: str | None
    """Why the estimates are to be withheld, if they are."""


def maximum(frames: Frames, states: int, freedom: Freedom, correlated_noise: bool) -> Maximum:
    first = peak = summit(frames, states, freedom)
    block, residue = 1, None
    if correlated_noise and frames.emission != "exact" and states > 1:
        peak, freedom, block, residue = whitened(peak, freedom)
    peak = with_own_start(peak, freedom)
    frame_noise = float(first.at.noise.sum() / peak.at.noise.sum())
    return Maximum(peak, freedom, block, residue, frame_noise, _doubt(peak, freedom, residue))


def _gains(more: Peak, fewer: Peak) -> bool:
    """Whether one more state is worth its parameters, by the Bayesian information criterion."""
    added = 2 * more.at.model.states
    return more.height - fewer.height > added / 2 * np.log(more.at.table.used)


def _plain(at: Pass) -> bool:
    """Whether every state is so plain to see that fewer need not be tried."""
    if at.model.states == 2 and at.separation > CLEAR:
        return at.populations[0].min() * at.table.used > _PLAIN
    # Merging two states would lose what their distance says, and save what their jumps cost.
    leaving = at.model.leaving.max()
    worth = min(at.separation, 4) ** 2 / 8 - 2 * leaving * (1 - math.log(leaving))
    # Counted trace by trace, as each molecule could make do with fewer states.
    frames = (at.emission_scores[1, 0] * at.variance).min(axis=0).sum() / at.table.photons
    return leaving < _LASTING and worth * frames > _PLAIN


def _doubt(peak: Peak, freedom: Freedom, residue: str | None) -> str | None:
    """The first reason not to believe the maximum."""
    at, states = peak.at, peak.at.model.states
    if states == 1:
        return None
    if not at.table.span:
        return "no_dynamics"
    if at.frames.emission != "exact":
        if not _plain(at) and not _gains(peak, summit(at.frames, states - 1, freedom)):
            return "no_dynamics" if states == 2 else "too_many_states"
        jumps = at.populations[0] @ at.model.leaving * at.table.used
        drifts = residue == "misfit" and jumps < _FEW_JUMPS
        if (drifts or residue == "correlated_noise") and at.separation < _SPLIT_NOISE:
            return "only_noise"
    return unreached(peak)


def unreached(peak: Peak) -> str | None:
    """Why the climb has found no rates, if it has not."""
    if peak.at.model.fastest > _TOO_FAST:
        return "too_fast"
    return None if peak.converged else "not_converged"


def supported_states(two: Maximum, most: int = _MOST_CHOSEN) -> int:
    """Adds states while the data support them."""
    best = two.peak
    if two.cause in ("no_dynamics", "only_noise"):
        return 1
    if best.at.frames.emission == "exact":
        return 2
    correlated = two.block > 1 or two.residue == "correlated_noise"
    for states in range(3, most + 1):
        more = with_own_start(summit(best.at.frames, states, two.freedom), two.freedom)
        if not _gains(more, best) or unreached(more):
            break
        if more.at.separation < (_SPLIT_NOISE if correlated else 1):
            break  # such a state describes the noise's shape
        best = more
    return best.at.model.states
