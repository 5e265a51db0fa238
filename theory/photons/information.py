"""The exact Fisher information of the colour likelihood (Gopich, Eq. 1), at any k/n.

The parameters are (E1, E2, p1, ln k), and everything is per photon. Each answer is computed on
finer and finer grids until two agree on the variance of every combination of the parameters.
"""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.theory.arguments import reals
from twostate.theory.photons.filter_moments import (
    COLUMN,
    ROW,
    FilterModel,
    discretise,
    interpolation,
)

_SIZES = (32, 44, 64, 92, 128, 176, 240)
_AGREEMENT = 3e-5
_STEPS = 16  # taken at each stride, before the stride doubles
_BAD_LENGTH = "a burst must have a whole number of photons, at least 1"


def fisher_information(
    *, efficiencies: Sequence[float], population: float, k_over_n: float, burst_photons: ArrayLike
) -> np.ndarray:
    """The information per photon, 4 x 4 in (E1, E2, p1, ln k).

    `burst_photons` is one length, `math.inf`, or the lengths of many bursts. With efficiencies of
    exactly 0 and 1 their own information is infinite, and their cross terms are given as 0.
    Use `covariance` for the inverse: at weak contrast or fast exchange this matrix is too near
    singular to invert in floats.
    """
    root, _ = _root(efficiencies, population, k_over_n, burst_photons)
    information = root.T @ root
    certain = _certain(efficiencies, burst_photons)
    information[certain, certain] = math.inf
    return information


def covariance(
    *,
    efficiencies: Sequence[float],
    population: float,
    k_over_n: float,
    burst_photons: ArrayLike,
    free: Sequence[bool] = (True, True, True, True),
) -> np.ndarray:
    """The Cramér-Rao bound times the number of photons, 4 x 4 in (E1, E2, p1, ln k).

    A parameter that is not `free` is known, and its row and column are 0. So are those of one
    whose information is infinite.
    """
    root, seen = _root(efficiencies, population, k_over_n, burst_photons)
    unknown = np.setdiff1d(np.flatnonzero(free), _certain(efficiencies, burst_photons))
    if len(seen) < 4 and np.linalg.matrix_rank(seen[:, unknown]) < len(unknown):
        raise InputError("bursts of fewer than 3 photons cannot fix all of these parameters")
    inverse = np.linalg.inv(np.linalg.qr(root[:, unknown], mode="r"))
    bound = np.zeros((4, 4))
    bound[np.ix_(unknown, unknown)] = inverse @ inverse.T
    return bound


def _certain(efficiencies: Sequence[float], burst_photons: ArrayLike) -> list[int]:
    """With pure colours, a change of colour across a vanishing gap can only be a wrong colour."""
    return [0, 1] if sorted(efficiencies) == [0, 1] and np.max(burst_photons) > 1 else []


def _root(
    efficiencies: Sequence[float], population: float, k_over_n: float, burst_photons: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """R, with R'R the information; and the gradients of what bursts this long can show."""
    lengths, counts = np.unique(reals(burst_photons, _BAD_LENGTH), return_counts=True)
    _check(efficiencies, population, k_over_n, lengths)
    mean_burst = float(np.average(lengths, weights=counts))
    model = FilterModel(np.array(efficiencies, dtype=float), population, k_over_n, mean_burst)
    rank = {1: 1, 2: 3}.get(lengths[-1], 4)  # a photon shows the mean; a pair, variance and k
    coarse = np.full((4, 4), math.nan)
    with np.errstate(all="ignore"):  # too coarse a grid can diverge, and then agrees with none
        for size in _SIZES:
            fine = _per_photon(model, size, lengths, counts)
            if _agree(coarse[:rank, :rank], fine[:rank, :rank], _AGREEMENT):
                root = _square_root(fine) @ model.coordinates()
                return root, model.moment_gradients()[:rank]
            coarse = fine
    raise InputError(
        f"the exact bound cannot be computed to 1e-4 at efficiencies {efficiencies[0]:.12g} and "
        f"{efficiencies[1]:.12g}, population {population:g} and k/n = {k_over_n:g}: "
        "these values are too extreme"
    )


def _check(
    efficiencies: Sequence[float], population: float, k_over_n: float, lengths: np.ndarray
) -> None:
    if not isinstance(efficiencies, Sequence | np.ndarray) or not all(
        isinstance(value, Real) for value in (*efficiencies, population)
    ):
        raise InputError("give the efficiencies as two numbers, and the population as one")
    if len(efficiencies) != 2 or not all(0 <= e <= 1 for e in efficiencies):
        raise InputError(f"give two efficiencies from 0 to 1, not {list(efficiencies)}")
    if abs(efficiencies[0] - efficiencies[1]) < 1e-9:
        raise InputError("the efficiencies are equal, so colours cannot tell the states apart")
    if not 1e-12 <= population <= 1 - 1e-12:
        raise InputError(f"the population must be from 1e-12 to 1 - 1e-12, not {population:g}")
    if not 1e-12 <= k_over_n <= 1e12:
        raise InputError(
            f"k/n, the relaxation rate over the count rate, must be from 1e-12 to 1e12, "
            f"not {k_over_n:g}"
        )
    if not len(lengths) or not np.all((lengths >= 1) & (lengths == np.floor(lengths))):
        raise InputError(_BAD_LENGTH)


def _per_photon(
    model: FilterModel, size: int, lengths: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Follow a burst in growing strides, until it ends or each photon adds as much as the last."""
    moments, step = discretise(model, size)
    photons, totals = [0], [np.zeros(10)]
    stride, rate = 1, np.full(10, math.nan)
    while True:
        earlier = rate
        for _ in range(_STEPS * (4 if stride == 1 else 1)):
            moments = step.advance(moments)
            rate = moments.second[:, -1] / stride
            moments.second[:, -1] = 0
            if model.pure and lengths[-1] > 1:  # a unit block stands in for the infinite one
                rate = np.where(ROW < 2, ROW == COLUMN, rate)
            photons.append(photons[-1] + stride)
            totals.append(totals[-1] + rate * stride)
            if len(photons) == 33:
                earlier = rate
        if photons[-1] >= lengths[-1] or _agree(_matrix(earlier), _matrix(rate), _AGREEMENT / 10):
            break
        if stride > 2**30 or not np.isfinite(rate).all():
            return np.full((4, 4), math.nan)
        step, stride = step.twice(), 2 * stride
    if lengths[-1] == math.inf:
        return _matrix(rate)
    followed = np.minimum(lengths, photons[-1])
    total = counts @ (lengths - followed) * rate
    for part in np.array_split(np.arange(len(lengths)), 1 + len(lengths) // 4096):  # bounds memory
        total += counts[part] @ interpolation(np.array(photons, float), followed[part], 8) @ totals
    return _matrix(total / (counts @ lengths))


def _matrix(entries: np.ndarray) -> np.ndarray:
    matrix = np.empty((4, 4))
    matrix[ROW, COLUMN] = matrix[COLUMN, ROW] = entries
    return matrix


def _agree(first: np.ndarray, second: np.ndarray, tolerance: float) -> bool:
    """Whether two informations give every combination of the parameters the same variance."""
    try:
        whiten = np.linalg.inv(np.linalg.cholesky(second))
    except np.linalg.LinAlgError:
        return False
    return bool(np.linalg.norm(whiten @ (first - second) @ whiten.T) < tolerance)


def _square_root(information: np.ndarray) -> np.ndarray:
    """Triangular where it can be, since that keeps the small rows apart from the large."""
    try:
        return np.linalg.cholesky(information).T
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(information)
        return (vectors * np.sqrt(values.clip(0))).T
