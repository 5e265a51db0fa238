"""An axis of a panel: its range, its ticks, and where a value lies along it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from twostate.report.blocks import raised

SPAN = 1000
"""An axis's length in the units of the drawing."""
_MOST_TICKS = 6  # whose labels fit a phone
_LARGEST = 1e300  # so that margins do not overflow


@dataclass(frozen=True)
class Axis:
    """On a logarithmic one, `low` and `high` are powers of ten."""

    low: float
    high: float
    is_log: bool = False
    is_counted: bool = False

    @classmethod
    def holding(cls, values: ArrayLike, is_log: bool, margin: float = 0.05) -> "Axis":
        given = np.array(values, float)
        scaled = _scaled(given, is_log)
        if not len(scaled := scaled[np.isfinite(scaled)]):
            return cls(0, 1, is_log)
        low, high = float(scaled.min()), float(scaled.max())
        if high - low <= 1e-12 * abs(high) + 1 / _LARGEST:
            reach = 0.5 if is_log else abs(high) / 5 or 1
        else:
            reach = margin * (high - low)
        return cls(low - reach, high + reach, is_log, bool((scaled % 1 == 0).all()))

    def place(self, values: ArrayLike) -> np.ndarray:
        """From 0 to SPAN within the range. NaN where there is no value."""
        with np.errstate(over="ignore"):
            share = (_scaled(values, self.is_log) - self.low) / (self.high - self.low)
        return np.clip(share, -20, 20) * SPAN

    def ticks(self) -> list[tuple[float, str]]:
        """Each one's place and label."""
        values = self._decades() if self.is_log else []
        if len(values) > 1:
            is_wide = not 1e-3 <= values[0] <= values[-1] <= 1e4
            labels = [_power(value) if is_wide else f"{value:g}" for value in values]
        else:
            ends = (10**end if self.is_log else end for end in (self.low, self.high))
            values = _round_steps(next(ends), next(ends), self.is_counted and not self.is_log)
            labels = _told_apart(values)
        return list(zip(self.place(values).tolist(), labels, strict=True))

    def _decades(self) -> list[float]:
        powers = range(max(math.floor(self.low), -300), min(math.floor(self.high), 300) + 1)
        stride = math.ceil((self.high - self.low) / _MOST_TICKS)
        decades = self.high - self.low
        leads = (1, 2, 5) if decades < 1.8 else (1, 3) if decades < 2.6 else (1,)
        return [
            float(f"{lead}e{power}")
            for power in powers
            for lead in leads
            if power % stride == 0 and self.low <= power + math.log10(lead) <= self.high
        ]


def _scaled(values: ArrayLike, is_log: bool) -> np.ndarray:
    """On a logarithmic axis, 0 and less lie at minus infinity."""
    array = np.clip(np.array(values, float), -_LARGEST, _LARGEST)
    array[np.isinf(np.array(values, float))] = np.nan
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(array, 0)) if is_log else array


def _round_steps(low: float, high: float, is_whole: bool) -> list[float]:
    least = max((high - low) / _MOST_TICKS, is_whole)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(lead * unit for lead in (1, 2, 5, 10) if lead * unit >= least)
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _told_apart(values: Sequence[float]) -> list[str]:
    """With the fewest digits that leave each value where it is."""
    slack = 1e-3 * (values[-1] - values[0]) if values else 0
    digits = next(n for n in count(1) if all(abs(float(f"{x:.{n}g}") - x) <= slack for x in values))
    if all(abs(x) < 1e6 for x in values) and any(abs(x) >= 1e-3 for x in values):
        return [f"{float(f'{x:.{digits}g}'):,.15g}".replace("-", "−") for x in values]
    return [_power(x, digits) if x else "0" for x in values]


def _power(value: float, digits: int = 1) -> str:
    if value in (1, 10):
        return f"{value:g}"
    lead, power = f"{value:.{digits - 1}e}".split("e")
    factor = f"{float(lead):.15g}×".replace("-", "−") * (float(lead) != 1)
    return f"{factor}10{raised(int(power))}"
