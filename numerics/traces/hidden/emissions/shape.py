"""Noise that is skewed, or has heavy tails, as a function of a standard normal z.

The noise in widths is u + skew (u² - 1) / 2, with u = sinh(tails z) / tails (Johnson's SU). The
first is the square of a normal, as a camera's gain makes it. Its short side would end where its
slope in u is 0, so that slope is rounded off to stay positive. numba's cache misses an edit here.
"""

from typing import Any

import numpy as np
from scipy.special import exprel

from twostate.numerics.traces.hidden.compiled import inlined
from twostate.numerics.traces.hidden.lanes import copysign, log, sqrt

_ROUNDING = 0.03
"""e, in 1 + 2 skew w = slope² - e / slope² + e, for the noise w about its median."""
NO_TAILS = 1e-7
"""Is added to the square of the tails' weight, which formulas divide by."""


@inlined
def unskewed(x: Any, skew: Any) -> tuple[Any, Any, Any]:
    """u, the slope of x in it, and how fast that slope's logarithm grows with skew times x."""
    w = x + skew * 0.5
    half = skew * w + (1 - _ROUNDING) / 2
    root = sqrt(half * half + _ROUNDING)
    square = half + root + 1e-12
    slope = sqrt(square)
    over = (square * slope + (square + slope + 1.0) * (_ROUNDING / 3)) * w
    return over * 2.0 / ((slope + 1.0) * (square + _ROUNDING) * slope), slope, 0.5 / root


@inlined
def normal(u: Any, tails: Any) -> tuple[Any, Any]:
    """z, and the slope of u in it."""
    reach = tails * copysign(u, 1.0)
    slope = sqrt(reach * reach + 1.0)
    return copysign(log(reach + slope), u) / tails, slope


def shaped(z: np.ndarray, skew: np.ndarray, tails: float) -> np.ndarray:
    """The noise, in widths."""
    u = np.sinh(tails * z) / tails if tails else z
    # skew u = slope - 1 - e (1 / slope³ - 1) / 3, which Newton's method solves from below.
    skew = np.where(abs(skew) < 1e-6, 1e-6, skew)
    slope = np.maximum(1 + skew * u - _ROUNDING / 3, np.cbrt(_ROUNDING / 3 / (2 + abs(skew * u))))
    for _ in range(8):
        miss = slope - 1 - _ROUNDING / 3 * (slope**-3 - 1) - skew * u
        slope -= miss / (1 + _ROUNDING * slope**-4)
    return (slope**2 - _ROUNDING * (slope**-2 - 1) - 1) / (2 * skew) - skew / 2


def deviation(skew: np.ndarray, tails: float) -> np.ndarray:
    """The standard deviation over the width, to second order in the skew."""
    return np.sqrt(exprel(2 * tails**2) + skew**2 / 2)
