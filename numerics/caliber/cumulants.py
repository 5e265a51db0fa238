"""Unbiased joint cumulants (Fisher's k-statistics) of independent samples."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError


class Estimate(NamedTuple):
    value: float
    error: float
    """A standard deviation, by the jackknife."""


def joint_cumulant(*samples: ArrayLike) -> Estimate:
    """Of one to four variables: (x) is the mean, (x, y) the covariance, (x, x, x) the third."""
    if not 1 <= len(samples) <= 4 or len({np.shape(sample) for sample in samples}) > 1:
        raise InputError("Give one to four samples of the same length.")
    columns = np.array(samples, float)
    if columns.ndim != 2 or (n := columns.shape[1]) <= len(samples):
        raise InputError(f"A cumulant of order {len(samples)} needs more values than that.")
    if len(samples) == 1:
        return Estimate(float(columns.mean()), float(columns.std(ddof=1) / math.sqrt(n)))
    centred = columns - columns.mean(axis=1, keepdims=True)

    def moments(*which: int) -> np.ndarray:
        """The mean product without each sample in turn, and last with all of them."""
        product = centred[list(which)].prod(axis=0)
        return np.append((product.sum() - product) / (n - 1), product.mean())

    def central(*which: int) -> np.ndarray:
        total = np.zeros(n + 1)
        for subset in range(2 ** len(which)):
            kept = [i for bit, i in enumerate(which) if subset >> bit & 1]
            shifts = [-means[i] for bit, i in enumerate(which) if not subset >> bit & 1]
            total += math.prod(shifts, start=moments(*kept))
        return total

    means, size = [moments(i) for i in range(len(samples))], np.append(np.full(n, n - 1.0), n)
    values = central(*range(len(samples)))
    if len(samples) == 4:
        pairings = ((1, 2, 3), (2, 1, 3), (3, 1, 2))
        pairs = sum(central(0, i) * central(j, k) for i, j, k in pairings)
        values = ((size + 1) * values - (size - 1) * pairs) / size
    values *= math.prod(size / (size - i) for i in range(1, len(samples)))
    return Estimate(float(values[-1]), float(values[:-1].std() * math.sqrt(n - 1)))
