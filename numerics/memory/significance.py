"""The p-value of the Chapman-Kolmogorov residual, among Markov surrogates.

Whatever noise and averaging do within single frames, the bins of a hidden Markov chain with as
many states obey G(d + a + b) = G(d + a) G(d)⁻¹ G(d + b) for d ≥ 1. A Markov signal obeys it for
d = 0 too, which is the paper's Eq. 3. So one statistic serves both tests, and the second one's mean
does not depend on a model of the noise.
"""

from itertools import islice

import numpy as np

from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.memory.curves import Lags, propagators
from twostate.numerics.memory.surrogates import Null

_SURROGATES = (199, 499)
_WORK = 20_000_000
"""Frames, over all surrogates."""
_FOR_BAND = 79
_FEW_PAIRS = 3
_FORGOTTEN = 0.1


def surrogates_for(frames: int) -> int:
    return int(np.clip(_WORK // frames // 100 * 100 - 1, *_SURROGATES))


def p_value(null: Null, skipped: int, longest: int, rng: np.random.Generator) -> float:
    """With d = `skipped`, for a = 1, 2, 4 ... and b = a and 3a, while a + b is within `longest`."""
    doubling = 2 ** np.arange(max(int(longest).bit_length() - 1, 1))
    a, b = np.append(doubling, doubling[:-1]), np.append(doubling, 3 * doubling[:-1])
    lags, places = np.unique(skipped + np.array([0 * a, a, b, a + b]), return_inverse=True)
    data = lagged_counts(null.observed, lags)[0]
    drawn = islice(null.counts(rng, lags), surrogates_for(null.observed.frames))
    starts = data[0].sum(axis=1)
    weights = np.sqrt(starts + 1)  # a change of basis, in which a rare bin's row counts for little
    steps = np.nan_to_num(propagators(np.array([data, *drawn]))) * weights[:, None] / weights
    _, first, second, both = (steps[:, place] for place in places.reshape(4, -1))
    inverse, scale = _scaled_inverse(steps[:, :1])
    residuals = scale[..., None, None] * both - first @ inverse @ second
    return rank_of_first(np.einsum("slii,i->sl", residuals, starts), floor=_FEW_PAIRS)


def _scaled_inverse(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverses, each times a scale that keeps it finite; and the scales.

    Beyond two modes, those that the data (the first entry) all but forget are left out: dividing
    by them would drown the slow ones.
    """
    left, singular, right = np.linalg.svd(steps)
    kept = max(int(np.count_nonzero(singular[0] > _FORGOTTEN)), 2)
    singular = np.maximum(singular[..., :kept], 1e-12)
    scale = singular.prod(axis=-1) ** (1 / (kept - 1))
    scaled = left[..., :kept] * (scale[..., None] / singular)[..., None, :]
    return (scaled @ right[..., :kept, :]).swapaxes(-1, -2), scale


def band(null: Null, lags: Lags, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The range of 95% of the surrogates' plug-in curves, each as [low or high, ...]."""
    counts = np.array([*islice(null.counts(rng, lags.needed), _FOR_BAND)], dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            curve.__name__: np.sort(curve(counts), axis=0)[[1, -2]]
            for curve in (lags.correlation, lags.residual, lags.divergence)
        }


def rank_of_first(statistics: np.ndarray, floor: float = 0, *, one_sided: bool = False) -> float:
    """The share of rows whose largest standardised deviation reaches the first row's.

    The `floor` under each spread keeps a column of rare events from drowning the others.
    """
    spread = np.hypot(statistics.std(axis=0), floor or 1e-12 * np.abs(statistics).max() + 1e-300)
    scores = (statistics - statistics.mean(axis=0)) / spread
    largest = (scores if one_sided else np.abs(scores)).max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-3))
