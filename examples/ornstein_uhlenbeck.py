"""The bias of the fitted relaxation rate of an Ornstein-Uhlenbeck process.

twostate verify examples/ornstein_uhlenbeck.py
"""

import math

import numba
import sympy as sp

from twostate import Claim, Grid, Mean, Variance

rate, T = sp.symbols("rate T", positive=True)


@numba.njit
def error_of_fitted_rate(rng, rate, T):
    """Regress each sample on the one before, in a stationary path whose mean is known."""
    step = 0.1 / rate
    kept = math.exp(-rate * step)
    position, products, squares = rng.standard_normal(), 0.0, 0.0
    for _ in range(int(T / step)):
        following = kept * position + math.sqrt(1 - kept**2) * rng.standard_normal()
        products += position * following
        squares += position**2
        position = following
    return -math.log(products / squares) / step - rate


fits = {"experiment": error_of_fitted_rate, "grid": Grid(rate=[1.0, 2.0], T=[50.0, 100.0])}

bias = Claim("bias", 2 / T, statistic=Mean(), tolerance=0.3, **fits)
variance = Claim(
    "variance",
    rate / T,
    statistic=Variance(),
    tolerance=0.3,
    expected="refuted",
    note="A factor of 2 is left out on purpose, to show what a refutation says.",
    **fits,
)
