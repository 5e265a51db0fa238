"""The checks of a planned measurement's size."""

import math
from collections.abc import Mapping

import numpy as np

from twostate.errors import InputError

_LEAST, _MOST = 1e-30, 1e30  # so that no product of sizes and rates overflows
_LONGEST_BURST = 1e15  # photons, which a double still counts exactly


def check_sizes(sizes: Mapping[str, float | None], rates: Mapping[str, float | None]) -> None:
    if sum(size is not None for size in sizes.values()) != 1:
        *others, last = sizes
        raise InputError(f"give exactly one of {', '.join(others)} and {last}")
    for name, value in {**sizes, **rates}.items():
        if value is None:
            continue
        if not isinstance(value, int | float | np.number):
            raise InputError(f"{name.replace('_', ' ')} must be a number, not {value!r}")
        if not _LEAST < value < _MOST:
            raise InputError(
                f"{name.replace('_', ' ')} must be positive (from 1e-30 to 1e30), not {value:g}"
            )
        if name in ("photons", "bursts", "traces") and value % 1:
            raise InputError(f"{name} must be a whole number, not {value:g}")
        if name == "precision" and value >= 1:
            raise InputError(f"precision is a fraction below 1, such as 0.1 for 10%, not {value:g}")


def check_bursts(
    length: float, photons: float | None, bursts: float | None, burst_rate: float | None
) -> None:
    """`length` is the mean number of photons in one."""
    if _LONGEST_BURST < length < math.inf:
        raise InputError("a burst has at most 1e15 photons; for one long trajectory, give inf")
    if length == math.inf and (bursts or burst_rate):
        raise InputError("one long trajectory has no number or rate of bursts")
    if photons and photons < length < math.inf:
        raise InputError(f"{photons:,.0f} photons are fewer than one burst of {length:,.0f}")
