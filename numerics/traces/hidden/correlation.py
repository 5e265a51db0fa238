"""Noise that is correlated between frames, as a trapped bead's is.

A hidden Markov model takes such noise for short dwells. Frames are therefore averaged in pairs
until their noise is nearly independent and the rates have stopped falling. The fit allows for that
averaging as for a camera's.
"""

from dataclasses import replace

import numpy as np

from twostate.numerics.traces.hidden.frames import batches
from twostate.numerics.traces.hidden.model import Pass
from twostate.numerics.traces.hidden.search import Freedom, Peak, climb, summit

CORRELATED = 0.15
_MISFIT = 0.05
_STEADY = 0.96
_FASTEST = 0.35
"""Frames are not doubled once the relaxation rate times the frame has reached this."""
_FEWEST_FRAMES = 400
_GLANCE = 100_000


def noise_correlation(at: Pass) -> float:
    """Of neighbouring frames' residuals, less two standard errors. At most 0 if the model holds."""
    model, offsets = at.model, at.frames.offsets
    shares = at.expected(model.components[:, 1:])
    reach = 3 * np.sqrt(at.variance[: model.states].mean())
    lagged = power = 0.0
    for first, last in batches(offsets):
        part, lengths = slice(offsets[first], offsets[last]), np.diff(offsets[first : last + 1])
        lowest, *others = model.levels[:, first:last]
        residual = at.frames.signal[part] - np.repeat(lowest, lengths)
        for share, levels in zip(shares[part].T, others, strict=True):
            residual -= share * np.repeat(levels - lowest, lengths)
        residual[np.cumsum(lengths) - 1] = 0
        residual[np.isnan(residual)] = 0
        np.clip(residual, -reach, reach, out=residual)
        lagged, power = lagged + residual[1:] @ residual[:-1], power + residual @ residual
    return float(lagged / (power + 1e-300) - 2 / np.sqrt(at.table.frames.sum()))


def lingers(at: Pass) -> bool:
    """Whether frames far from every level follow one another more often than jumps explain."""
    model, frames = at.model, at.frames
    signal = frames.signal[:_GLANCE]
    lengths = np.diff(np.minimum(frames.offsets, len(signal)))
    photons = frames.photons[:_GLANCE] if frames.emission == "binomial" else 1
    levels, variance = (np.repeat(x[: model.states], lengths, 1) for x in (at.mean, at.variance))
    away = (photons * (signal - levels) ** 2 > 4 * variance).all(axis=0)
    by_chance = away.sum() * max(away.mean(), -np.diag(model.rates).mean())
    return np.count_nonzero(away[1:] & away[:-1]) > 1.5 * by_chance + 10


def whitened(peak: Peak, freedom: Freedom) -> tuple[Peak, Freedom, int, str | None]:
    """The fit to blocks of frames, its freedom, a block's frames, and why the residuals are still
    correlated: "correlated_noise" if longer blocks would hide the kinetics, else "misfit"."""
    block, correlation, steady = 1, noise_correlation(peak.at), 2
    while peak.at.frames.emission == "gaussian" and (correlation > CORRELATED or steady < 2):
        model, frames = peak.at.model, peak.at.frames.halved()
        if model.fastest > _FASTEST or frames.table.frames.sum() < _FEWEST_FRAMES:
            return peak, freedom, block, "correlated_noise" if correlation > CORRELATED else None
        # A block spans nearly all of its time, whatever the exposure of the frames in it.
        wider = replace(freedom, exposure=None)
        start = replace(model, log_rates=model.log_rates + np.log(1.8), exposure=0.95)
        longer = climb(frames, start, wider) if block > 1 else summit(frames, model.states, wider)
        left = noise_correlation(longer.at)
        # Climbs of the barrier that turn back pass for dwells, until a block dilutes them.
        # The fall can pause, so the rates must hold over two doublings.
        steady = 0 if longer.at.model.fastest < 2 * _STEADY * model.fastest else steady + 1
        if steady >= 2 and 1 - left < 1.03 * (1 - correlation):
            break  # a slow drift: averaging neither removes it nor changes the rates
        peak, freedom, block, correlation = longer, wider, 2 * block, left
    unexplained = correlation > (CORRELATED if block > 1 else _MISFIT)
    return peak, freedom, block, "misfit" if unexplained else None
