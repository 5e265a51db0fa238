"""Is a scheme driven? Each cycle's affinity, with its interval and a test of detailed balance.

The root of a rate is nearly normal, as that of a count is, even at 0. The likelihood is taken to be
normal in the roots, so that its profile in an affinity needs no further pass over the data.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from twostate.numerics.estimates import Z95
from twostate.numerics.inference.findings import Findings

_MOST = 40.0
"""In kT: a larger affinity stands for a jump that never goes back."""
_TIED = 1e-4
"""In kT: an error below which the scheme itself sets the affinity."""


def cycles(found: Findings) -> list[dict[str, Any]]:
    """Each has its `states` in the direction of the drive, so that its `affinity` is positive.
    Those through a withheld rate are left out."""
    rows = np.flatnonzero(found.quantities.keys == "rates")
    estimates, states = [found.estimates[row] for row in rows], math.isqrt(len(rows))
    rates = np.array([np.nan if x.value is None else x.value for x in estimates])
    highs = np.array([x.interval[1] if x.interval else np.nan for x in estimates])
    each = []
    for path in _basis(rates.reshape(states, states)):
        ahead, behind = np.array(path), np.roll(path, -1)
        own = np.append(ahead * states + behind, behind * states + ahead)
        signs = np.repeat([1.0, -1.0], len(path))
        if np.isnan(rates[own]).any() or not (rates[own].reshape(2, -1) > 0).all(axis=1).any():
            continue
        roots, covariance = np.sqrt(rates[own]), found.covariance[np.ix_(rows[own], rows[own])]
        sizes = np.sqrt(covariance.diagonal()) + 1e-300
        correlation = np.where(
            np.outer(roots, roots) > 0, covariance / sizes / sizes[:, None], np.eye(len(own))
        )
        errors = np.where(roots > 0, sizes / (2 * roots + 1e-300), np.sqrt(highs[own]) / Z95)
        if _affinity(roots, signs) < 0:
            signs, path = -signs, [path[0], *path[:0:-1]]
        each.append(
            {"states": path, **_tested(roots, correlation * np.outer(errors, errors), signs)}
        )
    return each


def _basis(rates: np.ndarray) -> Iterator[list[int]]:
    """One cycle for each pair of states that the strongest spanning tree leaves out."""
    joined = np.nan_to_num(rates + rates.T, nan=1e-300)
    tree: dict[int, list[int]] = {state: [] for state in range(len(rates))}

    def between(a: int, b: int, before: int = -1) -> list[int] | None:
        onward = (between(c, b, a) for c in tree[a] if c != before)
        path = [] if a == b else next((path for path in onward if path), None)
        return None if path is None else [a, *path]

    pairs = np.argwhere(np.triu(joined) > 0).tolist()
    for a, b in sorted(pairs, key=lambda pair: -joined[*pair]):
        if path := between(a, b):
            first = path.index(min(path))
            yield path[first:] + path[:first]
        else:
            tree[a].append(b)
            tree[b].append(a)


def _affinity(roots: np.ndarray, signs: np.ndarray) -> float:
    return float(2 * signs @ np.log(np.maximum(roots / roots.max(), 1e-30)))


def _tested(roots: np.ndarray, covariance: np.ndarray, signs: np.ndarray) -> dict[str, Any]:
    from scipy.optimize import brentq
    from scipy.special import chdtrc

    best = _affinity(roots, signs)
    affinity, slope = best if best < _MOST else math.inf, 2 * signs / np.maximum(roots, 1e-30)
    if (covariance.diagonal()[roots == 0] == 0).any() or slope @ covariance @ slope < _TIED**2:
        affinity = round(affinity, 6)
        return {"affinity": affinity, "interval": [affinity, affinity], "p_value": None}
    scale = np.sqrt(covariance.diagonal()).max()
    roots, precision = (
        roots / scale,
        np.linalg.inv(covariance / scale**2 + 1e-10 * np.eye(len(roots))),
    )

    def beyond(held: float) -> float:
        return _distance(roots, precision, signs, held) - Z95

    top = min(best, _MOST)
    low, high = (
        brentq(beyond, top, end, xtol=1e-3)
        if beyond(top) < 0 < beyond(end)
        else math.copysign(math.inf, end)
        for end in (-_MOST, _MOST)
    )
    p_value = float(chdtrc(1, _distance(roots, precision, signs, 0.0) ** 2))
    return {"affinity": affinity, "interval": [low, high], "p_value": p_value}


def _distance(
    roots: np.ndarray, precision: np.ndarray, signs: np.ndarray, affinity: float
) -> float:
    """In errors, to the nearest roots with this affinity: Newton's method in their logarithms."""
    logs = np.log(np.maximum(roots, 0.3 / np.sqrt(precision.diagonal())))
    for _ in range(200):
        near = np.exp(logs)
        pull = near * (precision @ (near - roots))
        curvature = precision * np.outer(near, near) + np.diag(np.maximum(pull, 0) + 1e-9)
        step, along = np.linalg.solve(curvature, np.transpose([-pull, signs])).T
        step += along * (affinity / 2 - signs @ (logs + step)) / (signs @ along)
        logs += step / max(abs(step).max(), 1)
        if abs(step).max() < 1e-4:
            break
    miss = np.exp(logs) - roots
    return math.sqrt(miss @ precision @ miss)
