"""The curves of Vollmar et al., Eqs. 1 to 7, from lagged counts. Lags are in frames."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import Seed, generator, vector
from twostate.numerics.memory.counts import lagged_counts
from twostate.numerics.memory.resampling import Errors, Estimator, Measured, check_variant, measure
from twostate.numerics.traces.data import Traces


@dataclass(frozen=True, eq=False)
class Lags:
    """The reset times τ and the delays t - τ after them. Its methods take counts at the lags
    `needed`, shaped [..., lag, i, j]."""

    resets: np.ndarray
    delays: np.ndarray

    @property
    def times(self) -> np.ndarray:
        """t, as [reset, delay]."""
        return self.resets[:, None] + self.delays

    @cached_property
    def needed(self) -> np.ndarray:
        return np.unique([0, *self.resets, *self.delays, *self.times.ravel()])

    def at(self, counts: np.ndarray, lags: np.ndarray) -> np.ndarray:
        return counts[..., np.searchsorted(self.needed, lags), :, :]

    def curves(self, counts: np.ndarray) -> dict[str, np.ndarray]:
        """The three that are shown, by name."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                f.__name__: f(counts) for f in (self.correlation, self.residual, self.divergence)
            }

    def correlation(self, counts: np.ndarray) -> np.ndarray:
        """C(t)/C(0) of the bins' numbers at the delays (Eq. 1)."""
        return autocovariance(self.at(counts, self.delays)) / autocovariance(counts[..., :1, :, :])

    def propagator(self, counts: np.ndarray) -> np.ndarray:
        """G at the times, as [reset, delay, start, end] (Eq. 4)."""
        return propagators(self.at(counts, self.times))

    def construction(self, counts: np.ndarray) -> np.ndarray:
        """G(τ) G(t - τ), shaped like the propagator (Eq. 3)."""
        steps = np.nan_to_num(propagators(counts))
        return self.at(steps, self.resets[:, None]) @ self.at(steps, self.delays[None])

    def residual(self, counts: np.ndarray) -> np.ndarray:
        """G less its construction, for ending in the starting bin, as [reset, delay, start]."""
        return np.einsum("...ii->...i", self.propagator(counts) - self.construction(counts))

    def divergence(self, counts: np.ndarray) -> np.ndarray:
        """D in nats, as [reset, delay, start] (Eq. 5)."""
        seen, built = self.propagator(counts), self.construction(counts)
        terms = np.where(seen == 0, 0, seen * np.log(seen / built))
        return np.einsum("...j->...", np.where(np.isinf(terms), np.nan, terms))


def propagators(counts: np.ndarray) -> np.ndarray:
    """Each row over its sum; NaN where a bin starts no pair."""
    starts = np.einsum("...j->...", counts)[..., None]
    return counts / np.where(starts > 0, starts, np.nan)


def autocovariance(counts: np.ndarray) -> np.ndarray:
    bins = np.arange(counts.shape[-1], dtype=float)
    pairs, first, last, product = (
        np.einsum("...ij,i,j->...", counts, bins**m, bins**n)
        for m, n in ((0, 0), (1, 0), (0, 1), (1, 1))
    )
    pairs = np.where(pairs > 0, pairs, np.nan)
    return product / pairs - first * last / pairs**2


@dataclass(frozen=True, eq=False)
class Curves:
    """Each curve is worked out when first asked for, shaped as the method of `Lags` says."""

    lags: Lags
    dt: float
    counts: np.ndarray
    """[block, lag, i, j]"""
    estimator: Estimator
    errors: Errors
    seed: int

    def measure(self, statistic: Callable[[np.ndarray], np.ndarray]) -> Measured:
        with np.errstate(divide="ignore", invalid="ignore"):
            return measure(statistic, self.counts, self.estimator, self.errors, self.seed)

    @cached_property
    def correlation(self) -> Measured:
        return self.measure(self.lags.correlation)

    @cached_property
    def propagator(self) -> Measured:
        return self.measure(self.lags.propagator)

    @cached_property
    def construction(self) -> Measured:
        return self.measure(self.lags.construction)

    @cached_property
    def residual(self) -> Measured:
        return self.measure(self.lags.residual)

    @cached_property
    def divergence(self) -> Measured:
        return self.measure(self.lags.divergence)


def memory_curves(
    states: Traces,
    resets: ArrayLike,
    delays: ArrayLike,
    *,
    estimator: Estimator = "unbiased",
    errors: Errors = "jackknife",
    blocks: int = 50,
    seed: Seed = 0,
) -> Curves:
    """The curves for these reset times τ and delays t - τ, both in frames.

    | `estimator` | |
    | "unbiased" | Pooled counts, less the jackknife's estimate of the bias. D can be negative. |
    | "plug-in" | Pooled counts, put into the formulas |
    | "per-trace" | The mean of each trace's plug-in curve, as in the paper. Blocks are traces. |

    `errors` is "jackknife", a standard error, or "drop-20", the paper's spread over 100 samples
    that each lack a fifth of the blocks (Eq. 7).
    """
    check_variant(estimator, errors)
    lags = Lags(vector(resets, "reset times"), vector(delays, "delays"))
    counts = lagged_counts(states, lags.needed, None if estimator == "per-trace" else blocks)
    counts = counts[counts[:, 0].any(axis=(1, 2))]
    if not len(counts):
        raise InputError("Every frame is missing.")
    return Curves(lags, states.dt, counts, estimator, errors, int(generator(seed).integers(2**63)))
