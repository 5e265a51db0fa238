"""A function of several statistics of the same replicates, such as a Fano factor."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.verification.harness.intervals import Measurement, mean_of, unbounded
from twostate.verification.harness.outcome import Interval
from twostate.verification.harness.signatures import parameters_of
from twostate.verification.harness.statistics import Statistic

_PROBES = np.linspace(0, 1, 17)


class Combined(Statistic):
    """A function of statistics: `Combined(lambda v, m: v / m, Variance(), Mean())`.

    The `function` takes the values of the `parts` in order, and then any of the grid's names. The
    interval is that of its tangent, widened by how far it bends within the parts' own intervals.
    """

    def __init__(self, function: Callable[..., float], *parts: Statistic) -> None:
        if not parts or not all(isinstance(p, Statistic) and p.is_number for p in parts):
            raise InputError(
                "Combined takes a function and then statistics of one number each, as in "
                "Combined(lambda v, m: v / m, Variance(), Mean())"
            )
        parameters = parameters_of(function, "the function of Combined")
        if len(parameters) < len(parts) and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
            raise InputError(f"the function of Combined must take its {len(parts)} statistics")
        self.function, self.parts = function, parts
        self._names = [p.name for p in parameters[len(parts) :]]
        self.outputs = tuple(output for part in parts for output in part.outputs)
        self.name = "function of the " + " and the ".join(map(str, parts))

    def __str__(self) -> str:
        return self.name

    def at(self, point: Mapping[str, Any]) -> Statistic:
        bound = copy(self)
        bound.function = partial(self.function, **{n: point[n] for n in self._names if n in point})
        bound.parts = tuple(part.at(point) for part in self.parts)
        return bound

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        return combined(self.function, measured_apart(self.parts, values, failed), failed)


def measured_apart(
    parts: Sequence[Statistic], values: np.ndarray, failed: int
) -> list[Measurement]:
    """Each part, from its own columns."""
    cuts = np.cumsum([len(part.outputs) for part in parts])[:-1]
    own = zip(parts, np.split(values, cuts, axis=1), strict=True)
    return [part.estimate(columns, failed) for part, columns in own]


def combined(function: Callable[..., float], parts: list[Measurement], failed: int) -> Measurement:
    centre = np.array([part.value for part in parts])

    def moved(index: int, value: float) -> float:
        try:
            with np.errstate(all="ignore"):
                return float(function(*np.where(np.arange(len(parts)) == index, value, centre)))
        except (ArithmeticError, ValueError):
            return math.nan
        except TypeError as error:
            raise InputError(f"the function of Combined fails: {error}") from error

    value = moved(0, centre[0])
    usual = np.array([part.interval(0.05) for part in parts])
    if failed or not np.isfinite(usual).all() or any(part.influence is None for part in parts):
        caveats = [part.caveat for part in parts if part.caveat]
        return unbounded(value, caveats[0] if caveats else "one of its statistics has no error")
    steps = 1e-3 * (usual[:, 1] - usual[:, 0]) + 1e-9 * abs(centre) + 1e-300
    slopes = [
        (moved(i, centre[i] + h) - moved(i, centre[i] - h)) / (2 * h) for i, h in enumerate(steps)
    ]
    if not math.isfinite(value + sum(slopes)):
        return unbounded(value, "the function of the statistics has no value near their estimates")
    influences: Any = np.array([part.influence for part in parts])
    tangent = mean_of(value + slopes @ (influences - influences.mean(axis=1, keepdims=True)))

    def interval(risk: float) -> Interval:
        below = above = 0.0
        for i, part in enumerate(parts):
            low, high = part.interval(risk)
            with np.errstate(invalid="ignore"):
                probes = low + (high - low) * _PROBES
                bends = [moved(i, x) - value - slopes[i] * (x - centre[i]) for x in probes]
            if not np.isfinite(bends).all() or _has_pole(bends, slopes[i] * (high - low)):
                return -math.inf, math.inf
            below, above = below + min(*bends, 0), above + max(*bends, 0)
        low, high = tangent.interval(risk)
        return low + below, high + above

    undefined = "the function has a pole, or no value, within a statistic's interval"
    return Measurement(value, interval, tangent.influence, tangent.caveat or undefined)


def _has_pole(bends: Sequence[float], rise: float) -> bool:
    """Whether it leaves its tangent by more than that rises, and does so between two probes."""
    farthest = max(map(abs, bends))
    return bool(farthest > abs(rise) / 2 and abs(np.diff(bends, 2)).max() > farthest / 4)
