"""The exact Fisher information of the colour likelihood (Gopich, Eq. 1), at any k/n.

The parameters are (E1, E2, p1, ln k), and everything is per photon. Each answer is computed on
finer and finer grids until two agree on the variance of every combination of the parameters.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.theory.photons.filter_moments import COLUMN, ROW, Model, Moments, Step, discretise

_SIZES = (20, 30, 44, 64, 92, 128, 176, 240)
_AGREEMENT = 3e-5
_STEPS = 16  # taken at each stride, before the stride doubles


def fisher_information(
    *, efficiencies: Sequence[float], population: float, k_over_n: float, burst_photons: ArrayLike
) -> np.ndarray:
    """The information per photon, 4 x 4 in (E1, E2, p1, ln k).

    `burst_photons` is one length, `math.inf`, or the lengths of many bursts. With efficiencies of
    exactly 0 and 1 their own information is infinite. Use `covariance` for the inverse: at weak
    contrast or fast exchange this matrix is too near singular to invert in floats.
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
    lengths, counts = np.unique(np.asarray(burst_photons, dtype=float), return_counts=True)
    _check(efficiencies, population, k_over_n, lengths)
    if efficiencies[0] > efficiencies[1]:  # exchanging the colours changes no information
        mirrored = _root([1 - e for e in efficiencies], population, k_over_n, burst_photons)
        return mirrored[0] * [-1, -1, 1, 1], mirrored[1]
    model = _model(efficiencies, population, k_over_n, np.average(lengths, weights=counts))
    rank = {1: 1, 2: 3}.get(lengths[-1], 4)
    coarse = np.full((4, 4), math.nan)
    with np.errstate(all="ignore"):  # too coarse a grid can diverge, and then agrees with none
        for size in _SIZES if rank == 4 else _SIZES[-3:]:
            fine = _per_photon(*discretise(model, size), lengths, counts)
            if rank < 4 or _agree(coarse, fine, _AGREEMENT):  # pairs need no interpolation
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
    if len(efficiencies) != 2 or not all(0 <= e <= 1 for e in efficiencies):
        raise InputError(f"give two efficiencies from 0 to 1, not {list(efficiencies)}")
    if abs(efficiencies[0] - efficiencies[1]) < 1e-9:
        raise InputError("the efficiencies are equal, so colours cannot tell the states apart")
    if not 0 < population < 1:
        raise InputError(f"the population must be above 0 and below 1, not {population:g}")
    if not 1e-12 <= k_over_n <= 1e12:
        raise InputError(
            f"k/n, the relaxation rate over the count rate, must be from 1e-12 to 1e12, "
            f"not {k_over_n:g}"
        )
    if not len(lengths) or not np.all((lengths >= 1) & (lengths == np.floor(lengths))):
        raise InputError("a burst must have a whole number of photons, at least 1")


def _model(
    efficiencies: Sequence[float], population: float, k_over_n: float, mean_burst: float
) -> Model:
    """The model, with an impossible colour made just possible: too rare to change a variance."""
    e1, e2 = efficiencies
    p = np.array([population, 1 - population])
    rare = 1e-7 * min(1, k_over_n) * (e2 - e1) * p
    pure = (e1, e2) == (0, 1)
    acceptor = [max(e1, rare[1] * (1 if pure else max(1 - e2, rare[0]))), e2]
    donor = [1 - e1, max(1 - e2, rare[0] * (1 if pure else max(e1, rare[1])))]
    acceptor[1], donor[0] = min(e2, 1 - donor[1]), 1 - acceptor[0]
    return Model(np.array(acceptor), np.array(donor), p, k_over_n, float(mean_burst))


def _per_photon(
    moments: Moments, step: Step, lengths: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Follow a burst in growing strides, until it ends or each photon adds as much as the last."""
    photons, totals = [0], [np.zeros(10)]
    stride, rate = 1, np.full(10, math.nan)
    while True:
        earlier = rate
        for _ in range(_STEPS * (4 if stride == 1 else 1)):
            moments = step.advance(moments)
            rate = moments.second[:, -1] / stride
            moments.second[:, -1] = 0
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
    total = _interpolate(np.array(photons), np.array(totals), followed, counts)
    return _matrix((total + counts @ (lengths - followed) * rate) / (counts @ lengths))


def _interpolate(x: np.ndarray, y: np.ndarray, at: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The counted sum of y at the points `at`, each by the polynomial through 8 neighbours."""
    near = np.clip(np.searchsorted(x, at) - 4, 0, len(x) - 8)[:, None] + np.arange(8)
    weights = np.zeros(len(x))
    for i in range(8):
        others = x[np.delete(near, i, axis=1)]
        lagrange = ((at[:, None] - others) / (x[near[:, [i]]] - others)).prod(axis=1)
        weights += np.bincount(near[:, i], counts * lagrange, len(x))
    return weights @ y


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
