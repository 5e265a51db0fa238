"""Checks on arguments, for the theory and the harness."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError


def of_type(value: Any, kind: Any, rule: str) -> None:
    """`rule` says what is wanted, as in "grid must be a Grid"."""
    if not isinstance(value, kind):
        raise InputError(f"{rule}, not {type(value).__name__}")


def whole(value: float, name: str, least: int = 0, most: float = math.inf) -> int:
    if not (isinstance(value, Real) and least <= value <= most and value % 1 == 0):
        span = f"{least} up" if most == math.inf else f"{least} to {most:,}"
        raise InputError(f"{name} must be a whole number from {span}, not {value!r}")
    return int(value)


def reals(values: ArrayLike, complaint: str) -> np.ndarray:
    """A copy in floats. A plain conversion would take text, and None as NaN."""
    try:
        return np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(complaint) from None


def not_negative(values: ArrayLike, complaint: str) -> np.ndarray:
    """A read-only copy of finite numbers."""
    array = reals(values, complaint)
    if not ((array >= 0) & (array < np.inf)).all():
        raise InputError(complaint)
    array.flags.writeable = False
    return array
