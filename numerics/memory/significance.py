"""The p-value of the Chapman-Kolmogorov residual, among Markov surrogates.

Whatever noise and averaging do within single frames, the bins of a hidden Markov chain with as
many states obey G(d + a + b) = G(d + a) G(d)⁻¹ G(d + b) for d ≥ 1. A Markov signal obeys it for
d = 0 too, which is the paper's Eq. 3. So one statistic serves both tests, and the second one's mean
does not depend on a model of the noise.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.memory.curves import Lags, propagators
from twostate.numerics.memory.power import OWN_SHUFFLES, Alternative, Power
from twostate.numerics.memory.surrogates import Null
from twostate.numerics.traces.data import Traces

FEWEST_SURROGATES, _MOST_SURROGATES = 199, 499
_WORK = 20_000_000
"""Frames, over all surrogates."""
_FOR_BAND = 79
_FEW_PAIRS = 3
_FORGOTTEN = 0.1


def surrogates_for(frames: int) -> int:
    return int(np.clip(_WORK // frames // 100 * 100 - 1, FEWEST_SURROGATES, _MOST_SURROGATES))


@dataclass(frozen=True, eq=False)
class Residuals:
    """With d = `skipped`, for a = 1, 2, 4 ... and b = a and 3a, while a + b is within `longest`."""

    lags: np.ndarray
    places: np.ndarray
    """Those of d, d + a, d + b and d + a + b among the lags."""
    data: np.ndarray
    """The data's counts at the lags."""

    @classmethod
    def of(cls, states: Traces, skipped: int, longest: int) -> Self:
        doubling = 2 ** np.arange(max(int(longest).bit_length() - 1, 1))
        a, b = np.append(doubling, doubling[:-1]), np.append(doubling, 3 * doubling[:-1])
        lags, places = np.unique(skipped + np.array([0 * a, a, b, a + b]), return_inverse=True)
        return cls(lags, places.reshape(4, -1), lagged_counts(states, lags)[0])

    def beside(self, others: Iterable[np.ndarray]) -> np.ndarray:
        """A row for the data, and then one for each of the other records' counts."""
        starts = self.data[0].sum(axis=1)
        weights = np.sqrt(starts + 1)  # a basis in which a rare bin's row counts for little
        steps = np.nan_to_num(propagators(np.array([self.data, *others])))
        steps = steps * weights[:, None] / weights
        _, first, second, both = (steps[:, place] for place in self.places)
        inverse, scale = _scaled_inverse(steps[:, :1])
        residuals = scale[..., None, None] * both - first @ inverse @ second
        return np.einsum("slii,i->sl", residuals, starts)

    def p_value(self, surrogates: Iterable[np.ndarray]) -> float:
        return rank_of_first(self.beside(surrogates), _FEW_PAIRS)


def markov_test(
    null: Null, residuals: Residuals, level: float, rng: np.random.Generator
) -> tuple[float, Power]:
    """The p-value, and the power at this `level`."""
    drawn = islice(null.counts(rng, residuals.lags), surrogates_for(null.observed.frames))
    statistics = residuals.beside(drawn)
    scores, spread = _standardised(statistics, _FEW_PAIRS)

    def own_scores(path: Traces) -> np.ndarray:
        counts = null.counts_of(path, rng, residuals.lags)
        return residuals.beside(islice(counts, 1 + OWN_SHUFFLES))[1:] / spread

    power = Power(Alternative(null.hidden), own_scores, scores, level, rng)
    return rank_of_first(statistics, _FEW_PAIRS), power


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


def markov_band(null: Null, lags: Lags, rng: np.random.Generator) -> dict[str, np.ndarray]:
    return band(np.array([*islice(null.counts(rng, lags.needed), _FOR_BAND)]), lags)


def band(counts: np.ndarray, lags: Lags) -> dict[str, np.ndarray]:
    """The range of 95% of these records' plug-in curves, each as [low or high, ...]."""
    outside = (len(counts) + 1) // 40
    curves = lags.curves(counts.astype(float)).items()
    return {name: np.sort(curve, axis=0)[[outside - 1, -outside]] for name, curve in curves}


def rank_of_first(statistics: np.ndarray, floor: float = 0, *, one_sided: bool = False) -> float:
    """The share of rows whose largest standardised deviation reaches the first row's.

    The `floor` under each spread keeps a column of rare events from drowning the others.
    """
    scores = _standardised(statistics, floor)[0]
    largest = (scores if one_sided else np.abs(scores)).max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-3))


def _standardised(statistics: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """And the columns' spreads."""
    spread = np.hypot(statistics.std(axis=0), floor or 1e-12 * np.abs(statistics).max() + 1e-300)
    return (statistics - statistics.mean(axis=0)) / spread, spread
