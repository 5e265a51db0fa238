"""Noise that is skewed, or has heavy tails, as a function of a standard normal z.

The noise in widths is u + skew (u² - 1) / 2, with u = sinh(tails z) / tails (Johnson's SU). The
first is the square of a normal, as a camera's gain makes it. Its short side would end at a root of
0, so from `LEAST_SLOPE` on it goes straight. numba's cache misses an edit here: clear it after one.
"""

from typing import Any

import numpy as np
from scipy.special import exprel

from twostate.numerics.traces.hidden.compiled import inlined
from twostate.numerics.traces.hidden.lanes import copysign, larger, log, smaller, sqrt

LEAST_SLOPE = 0.3
NO_TAILS = 1e-7
"""Is added to the square of the tails' weight, which formulas divide by."""


@inlined
def unskewed(x: Any, skew: Any) -> tuple[Any, Any, Any]:
    """u, the slope of x in it, and the u at which that slope is taken."""
    w = x + skew * 0.5
    curved = w * smaller((1 - LEAST_SLOPE**2) / larger(skew * w * -2.0, 1e-300), 1.0)
    slope = sqrt(skew * curved * 2.0 + 1.0)
    bent = curved * 2.0 / (slope + 1.0)
    return bent + (w - curved) / slope, slope, bent


@inlined
def normal(u: Any, tails: Any) -> tuple[Any, Any]:
    """z, and the slope of u in it."""
    reach = tails * copysign(u, 1.0)
    slope = sqrt(reach * reach + 1.0)
    return copysign(log(reach + slope), u) / tails, slope


def shaped(z: np.ndarray, skew: np.ndarray, tails: float) -> np.ndarray:
    """The noise, in widths."""
    u = np.sinh(tails * z) / tails if tails else z
    slope = np.maximum(1 + skew * u, LEAST_SLOPE)
    bent = np.divide(slope - 1, skew, out=u.copy(), where=slope == LEAST_SLOPE)
    return bent + skew * (bent**2 - 1) / 2 + (u - bent) * slope


def deviation(skew: np.ndarray, tails: float) -> np.ndarray:
    """The standard deviation over the width, to second order in the skew."""
    return np.sqrt(exprel(2 * tails**2) + skew**2 / 2)
