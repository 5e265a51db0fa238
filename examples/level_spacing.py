"""Wigner's surmise for the gap between a random symmetric matrix's central eigenvalues.

twostate verify examples/level_spacing.py
"""

import numpy as np
import sympy as sp

from twostate import Claim, Distribution, Grid, Identity

s, u = sp.symbols("s u", positive=True)
surmise = 1 - sp.exp(-sp.pi * s**2 / 4)


def central_gap(rng, *, order):
    """In units of the mean spacing at the centre of the semicircle."""
    entries = rng.normal(size=(order, order))
    levels = np.linalg.eigvalsh((entries + entries.T) / np.sqrt(2))
    return (levels[order // 2] - levels[order // 2 - 1]) * np.sqrt(order) / np.pi


density = Identity(
    "density", surmise, equals=sp.integrate(sp.pi * u / 2 * sp.exp(-sp.pi * u**2 / 4), (u, 0, s))
)
spacing = Claim(
    "spacing",
    surmise,
    experiment=central_gap,
    statistic=Distribution(s),
    grid=Grid(order=[20, 40]),
    tolerance=0.04,
)
