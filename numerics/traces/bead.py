"""The Caliber paper's experiment: a Brownian bead in two neighbouring Gaussian traps."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import Seed, floats, generator, positive, within_limit
from twostate.numerics.traces.data import Traces, even_offsets, frozen

MAX_STEPS = 20_000_000_000
_STEP = 0.1
"""The longest step, in relaxation times of the stiffest well. The rates' error is its square."""
_MARGIN = 4.0
_KNOTS = 256
"""In a width. Between them the force is straight, to within 5 parts in a million of its peak."""
MAX_SEPARATION = 1000
"""In widths. The grid that the first positions are drawn from must resolve each trap."""


def simulate_bead(
    *,
    depths: ArrayLike = (20.0, 20.0),
    separation: float = 0.27,
    width: float = 0.1,
    diffusion: float = 0.43,
    frames: int,
    traces: int = 1,
    dt: float = 5e-5,
    seed: Seed = 0,
) -> Traces:
    """Positions in µm, sampled at points `dt` seconds apart, of beads that start at equilibrium.

    U(x)/kT = -depths[0] g(x + separation/2) - depths[1] g(x - separation/2), with g(x) = exp(-x²/2
    width²). Walls four widths beyond the traps keep the bead from being lost. `diffusion` is in
    µm²/s; the default is that of a 1 µm bead in water. `depths` are in kT, and `separation` and
    `width` in µm. There are `traces` traces of `frames` frames each, drawn from the `seed`.
    """
    complaint = "Give the two traps' depths, in kT, as positive numbers."
    wells = floats(depths, complaint)
    if wells.shape != (2,) or not (wells.min() > 0 and wells.max() < math.inf):
        raise InputError(complaint)
    width, dt = positive(width, "width"), positive(dt, "time step dt")
    centre = positive(separation, "separation") / width / 2
    within_limit(2 * centre, MAX_SEPARATION, "widths between the traps")
    interval = positive(diffusion, "diffusion coefficient") * dt / width / width
    offsets, rng = even_offsets(traces, frames), generator(seed)
    stiffness = max(wells.max() + wells.min() * math.exp(-2 * centre * centre), 1)
    steps = interval * stiffness / _STEP
    within_limit(steps * offsets[-1], MAX_STEPS, "steps of the bead's motion")

    grid = np.linspace(-centre - _MARGIN, centre + _MARGIN, 4001)
    depth = wells @ np.exp(-0.5 * (grid - np.array([[-centre], [centre]])) ** 2)
    boltzmann = np.exp(depth - depth.max())
    below = boltzmann.cumsum() - boltzmann / 2
    positions = np.empty(offsets[-1])
    paths = positions.reshape(len(offsets) - 1, -1)
    paths[:, 0] = np.interp(rng.random(len(paths)) * below[-1], below, grid)
    substeps = max(math.ceil(steps), 1)
    _diffuse(rng, _forces(wells, centre), centre, interval / substeps, substeps, paths)
    positions *= width
    return Traces("signal", frozen(positions), offsets, dt)


def _forces(wells: np.ndarray, centre: float) -> np.ndarray:
    """From wall to wall. Looking the force up is three times quicker than its exponentials."""
    x = np.arange(2 * (centre + _MARGIN) * _KNOTS + 2) / _KNOTS - centre - _MARGIN
    apart = x - np.array([[-centre], [centre]])
    return -wells @ (apart * np.exp(-0.5 * apart**2))


@njit(cache=True, nogil=True)
def _diffuse(
    rng: np.random.Generator,
    forces: np.ndarray,
    centre: float,
    step: float,
    substeps: int,
    paths: np.ndarray,
) -> None:
    """Heun's scheme, of weak order two. Lengths are in widths, times in width²/diffusion."""
    spread, wall = math.sqrt(2 * step), centre + _MARGIN
    last = len(forces) - 2.0

    def force_at(x: float) -> float:
        place = min(max((x + wall) * _KNOTS, 0.0), last)
        knot = int(place)
        below, above = forces[np.uint64(knot)], forces[np.uint64(knot + 1)]
        return below + (place - knot) * (above - below)

    # A step waits for the one before it, so the processor is kept busy with several beads.
    for first in range(0, len(paths), 4):
        group = paths[first : first + 4]
        beads = group[:, 0].copy()
        for frame in range(1, paths.shape[1]):
            for _ in range(substeps):
                for i in range(len(beads)):
                    force = force_at(beads[i])
                    guess = beads[i] + force * step + spread * rng.standard_normal()
                    x = guess + (force_at(guess) - force) * step / 2
                    beads[i] = math.copysign(2 * wall, x) - x if abs(x) > wall else x
                    group[i, frame] = beads[i]
