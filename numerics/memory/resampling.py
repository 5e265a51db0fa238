"""A function of pooled counts, with its bias and its error found by leaving blocks out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from twostate.errors import InputError

Estimator = Literal["unbiased", "plug-in", "per-trace"]
Errors = Literal["jackknife", "drop-20"]
_SAMPLES = 100
_KEPT = 0.8


@dataclass(frozen=True, eq=False)
class Measured:
    value: np.ndarray
    deviations: np.ndarray
    """One row a resample, scaled so that their squares sum to the variance. They carry the
    correlations between lags into a fit."""

    @property
    def error(self) -> np.ndarray:
        return np.sqrt((self.deviations**2).sum(axis=0))

    def __getitem__(self, index: Any) -> "Measured":
        return Measured(self.value[index], self.deviations[:, *np.index_exp[index]])


def check_variant(estimator: Estimator, errors: Errors) -> None:
    for name, given, known in (("estimator", estimator, Estimator), ("errors", errors, Errors)):
        if given not in get_args(known):
            raise InputError(f"Choose the {name} from {', '.join(get_args(known))}, not {given!r}.")


def measure(
    statistic: Callable[[np.ndarray], np.ndarray],
    counts: np.ndarray,
    estimator: Estimator,
    errors: Errors,
    seed: int,
) -> Measured:
    """`counts` is [block, lag, i, j], and its first lag is 0. One block gives no error."""
    blocks = len(counts)
    if estimator == "per-trace":
        each = statistic(counts)
        parts = np.stack([np.nan_to_num(each), np.isfinite(each)], axis=1)
        sizes, of = np.ones(blocks), lambda sums: sums[:, 0] / sums[:, 1]
    else:
        parts, sizes, of = counts.astype(float), counts[:, 0].sum(axis=(1, 2)), statistic
    total = parts.sum(axis=0, keepdims=True)
    value = of(total)[0]
    if blocks == 1:
        return Measured(value, np.full((1, *value.shape), np.nan))
    # The jackknife for blocks of unequal size
    shares = (sizes / sizes.sum()).reshape(-1, *[1] * value.ndim)
    shifts = (1 / shares - 1) * (value - of(total - parts))
    correction = (shares * shifts).sum(axis=0)
    deviations = (shifts - correction) / np.sqrt(blocks * (1 / shares - 1))
    if errors == "drop-20":
        order = np.random.default_rng(seed).random((_SAMPLES, blocks)).argsort(axis=1)
        samples = of(np.tensordot(order < min(round(_KEPT * blocks), blocks - 1), parts, 1))
        deviations = (samples - samples.mean(axis=0)) / np.sqrt(_SAMPLES)
    return Measured(value + correction if estimator == "unbiased" else value, deviations)
