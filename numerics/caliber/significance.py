"""How far the windows' cumulants are from those of two Markov states, judged by surrogates.

Shuffled dwells keep the counts that fix the weights, so they allow exactly for the fit. Noise and
the assignment of states move the cumulants too. How far is learnt from a few simulated records
that went through the same assignment, each set against its own shuffles.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twostate.numerics.caliber.counts import COUNTS, Windows, count_in_windows, window_counts
from twostate.numerics.memory.power import OWN_SHUFFLES, Alternative, Power
from twostate.numerics.traces.data import Traces, frozen
from twostate.numerics.traces.shuffle import shuffled_dwells

CUMULANTS = (
    ("N_B", "N_B"),
    ("N_ba", "N_ba"),
    ("N_B", "N_ab"),
    ("N_bb", "N_ab"),
    ("N_B", "N_B", "N_B"),
    ("N_ba", "N_ba", "N_ba"),
)
_VARIANCES, _COVARIANCES, _THIRDS = slice(0, 2), slice(2, 4), slice(4, 6)
_COLUMNS = [[COUNTS.index(count) for count in counts] for counts in CUMULANTS]
_SHUFFLES = 199, 999
_WORK = 10**10
"""Large records get fewer shuffles: this many frames in all, with a jump worth a hundred."""
_OWN_SHUFFLES = 8


@dataclass(frozen=True)
class Significance:
    p_value: float
    expected: np.ndarray
    """The surrogates' mean of each of CUMULANTS."""
    deviations: np.ndarray
    """The data's distance from them, in standard deviations."""
    shuffles: int
    spreads: np.ndarray
    """Those standard deviations."""
    scores: np.ndarray
    """The deviations of the data, and of each surrogate."""
    pooled: bool

    def power(
        self, alternative: Alternative, window: int, level: float, rng: np.random.Generator
    ) -> Power:
        def own_scores(states: Traces) -> np.ndarray:
            windows = window_counts(states, window)
            own = _shuffled(windows, rng, OWN_SHUFFLES, self.pooled)
            return _nearly_normal(np.vstack([_cumulants(windows.counts), own])) / self.spreads

        return Power(alternative, own_scores, self.scores, level, rng)


def significance(
    windows: Windows, noisy: Sequence[Windows], rng: np.random.Generator, *, pooled: bool
) -> Significance:
    """The rank of the largest deviation. Unless `pooled`, each trace has weights of its own."""
    work = len(windows) * (windows.frames + 100) + 200 * windows["N_ab"].sum()
    shuffles = int(np.clip(_WORK // work, *_SHUFFLES))
    null, allowance = _shuffled(windows, rng, shuffles, pooled), 1.0
    if noisy:
        shifts = np.array(
            [_cumulants(w.counts) - _shuffled(w, rng, _OWN_SHUFFLES, pooled).mean(0) for w in noisy]
        )
        null += shifts.mean(axis=0)
        ratio = shifts.var(axis=0, ddof=1) / _nonzero(null.var(axis=0))
        allowance = np.sqrt(np.maximum(ratio / (1 + 1 / _OWN_SHUFFLES), 1) + ratio / len(noisy))
    scores = _nearly_normal(np.vstack([_cumulants(windows.counts), null]))
    scores -= scores.mean(axis=0)
    scores[0] /= allowance
    standard = scores / _nonzero(scores.std(axis=0))
    largest = np.abs(standard).max(axis=1)
    spreads = _nonzero(scores[1:].std(axis=0))
    deviations = (scores[0] - scores[1:].mean(axis=0)) / spreads
    p_value = float(np.mean(largest >= largest[0] * (1 - 1e-9)))
    return Significance(
        p_value, null.mean(axis=0), deviations, shuffles, spreads * allowance, standard, pooled
    )


def _shuffled(windows: Windows, rng: np.random.Generator, number: int, pooled: bool) -> np.ndarray:
    """The cumulants of surrogates, in which the windows that share weights lie end to end."""
    starts = np.flatnonzero(np.diff(windows.trace * (not pooled), prepend=-1))
    sizes, inner = np.diff(starts, append=len(windows)), windows["N_ab"] + windows["N_ba"]
    first = windows["N_B"] - windows["N_bb"] - windows["N_ab"]
    last = windows["N_B"] - windows["N_bb"] - windows["N_ba"]
    # Where two windows were not neighbours, a jump between them has the chance of any other.
    joined = (np.diff(windows.starts) == windows.frames) & (np.diff(windows.trace) == 0)
    between = np.append(
        0, np.where(joined, last[:-1] != first[1:], inner[1:] / (windows.frames - 1))
    )
    between[starts] = 0
    jumps = np.add.reduceat(inner + between, starts)
    in_b = np.add.reduceat(windows["N_B"], starts)
    # Read-only, as in Traces, so that each kernel is compiled once.
    offsets = frozen(np.append(0, sizes.cumsum()) * windows.frames)
    found = np.empty((number, len(CUMULANTS)))
    for row in found:
        rounded = (jumps + rng.random(len(jumps))).astype(np.int64)
        states = frozen(shuffled_dwells(rng, offsets, first[starts], rounded, in_b))
        row[:] = _cumulants(count_in_windows(states, offsets, windows.frames)[1])
    return found


def _cumulants(counts: np.ndarray) -> np.ndarray:
    columns, n = counts.T.astype(float, order="C"), len(counts)
    columns -= columns.mean(axis=1, keepdims=True)
    sums = np.array([np.sum(math.prod(columns[i] for i in each)) for each in _COLUMNS])
    sums[_THIRDS] *= n / (n - 2)
    return sums / (n - 1)


def _nearly_normal(cumulants: np.ndarray) -> np.ndarray:
    """Cube roots of variances, correlations and skewnesses: their tails are alike."""
    spreads = np.sqrt(np.maximum(cumulants[:, _VARIANCES], 0))
    correlations = cumulants[:, _COVARIANCES] / _nonzero(spreads.prod(axis=1, keepdims=True))
    skews = cumulants[:, _THIRDS] / _nonzero(spreads**3)
    return np.hstack([spreads ** (2 / 3), correlations, skews]).round(10)


def _nonzero(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 1e-9, scales, np.inf)
