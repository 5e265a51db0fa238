"""The maximum-likelihood estimates of many simulated data sets at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.theory.likelihood import Likelihood
from twostate.theory.likelihood.family import LogLikelihood

_SETTLED = 0.01  # standard errors; the last step is still taken, which leaves far less
_MOST_STEPS = 200
_LONGEST_STEP = 4.0  # standard errors


@dataclass(frozen=True)
class MaximumLikelihood:
    """Fisher's scoring from the true values, whose curvature BFGS then corrects.

    So it finds the maximum nearest to the truth. It never leaves the sign that a symbol declares.
    """

    log_likelihood: LogLikelihood
    variables: tuple[str, ...]
    parameters: tuple[str, ...]
    constants: tuple[str, ...]
    signs: tuple[int, ...]

    @classmethod
    def of(cls, likelihood: Likelihood) -> "MaximumLikelihood":
        family = likelihood.family
        return cls(
            family.log_likelihood(),
            tuple(x.name for x in family.data),
            family.names,
            tuple(constant.name for constant in likelihood.constants),
            tuple(bool(p.is_nonnegative) - bool(p.is_nonpositive) for p in family.parameters),
        )

    def __call__(
        self, sets: Sequence[Any], n: int, truth: Mapping[str, Any], bound: np.ndarray
    ) -> np.ndarray:
        """[parameter, set], and NaN where none is found. `bound` is that of one observation."""
        data = np.array([self._table(data, n) for data in sets])
        start = np.array([truth[name] for name in self.parameters], float)
        known = {name: truth[name] for name in self.constants}
        errors = np.sqrt(bound.diagonal())
        sizes, axes = np.linalg.eigh(bound / np.outer(errors, errors))
        # In these units the expected curvature is the identity.
        units = errors[:, None] * axes * np.sqrt(abs(sizes) / n)

        def objective(rows: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            point = start + z @ units.T
            values = known | dict(zip(self.parameters, point.T, strict=True))
            means, slopes = self.log_likelihood(values, data[rows])
            is_good = np.isfinite(means + slopes.sum(axis=0)) & (point * self.signs >= 0).all(1)
            return np.where(is_good, n * means, -np.inf), n * slopes.T @ units

        with np.errstate(all="ignore"):
            return (start + _climbed(objective, len(data), len(start)) @ units.T).T

    def _table(self, data: Any, n: int) -> np.ndarray:
        """A row for each observation."""
        if isinstance(data, Mapping):
            data = tuple(data[name] for name in self.variables)
        table, width = np.asarray(data, float), len(self.variables)
        if table.shape == (width, n) and (isinstance(data, tuple) or width != n):
            return table.T
        if table.size != n * width or (n > 1 and len(table) != n):
            raise ValueError(
                f"the simulator must return {n} observations of {width} numbers each, as rows or "
                f"as a tuple of columns, but its result has the shape {table.shape}"
            )
        return table.reshape(n, width)


def _climbed(objective: Any, count: int, size: int) -> np.ndarray:
    rows, z = np.arange(count), np.zeros((count, size))
    found = np.full((count, size), np.nan)
    log_l, slope = objective(rows, z)
    if np.isinf(log_l).all():
        raise ValueError("the simulated data have no likelihood at the true values")
    inverse, reach = np.tile(np.eye(size), (count, 1, 1)), np.full(count, _LONGEST_STEP)
    for _ in range(_MOST_STEPS):
        step = np.einsum("sij,sj->si", inverse, slope)
        full = np.linalg.norm(step, axis=1)
        length = np.minimum(full, reach)
        step *= np.where(full > reach, reach / full, 1)[:, None]
        # A step that had to be cut has met a kink or the domain's edge, so it is not taken.
        is_done = (length < _SETTLED) & np.isfinite(log_l)
        found[rows[is_done]] = (z + step * (full <= reach)[:, None])[is_done]
        going = ~is_done & np.isfinite(log_l)
        rows, z, log_l, slope, inverse, reach, step, length = (
            array[going] for array in (rows, z, log_l, slope, inverse, reach, step, length)
        )
        if not len(rows):
            break
        new_log_l, new_slope = objective(rows, z + step)
        change = slope - new_slope
        curvature = (step * change).sum(axis=1)[:, None, None]
        turn = np.eye(size) - step[:, :, None] * change[:, None] / curvature
        updated = turn @ inverse @ turn.mT + step[:, :, None] * step[:, None] / curvature
        inverse = np.where(
            (curvature > 0) & np.isfinite(new_log_l)[:, None, None], updated, inverse
        )
        rose = new_log_l > log_l
        z[rose], log_l[rose], slope[rose] = (z + step)[rose], new_log_l[rose], new_slope[rose]
        reach = np.where(rose, np.maximum(reach, 2 * length), length / 2)
    return found
