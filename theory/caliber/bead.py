"""Exact hopping rates of a Brownian bead in two Gaussian traps, from the Smoluchowski equation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twostate.errors import InputError

_CELLS = 4000
_MODES = 12
_MARGIN = 4.0
_STEEPEST = 10.0  # kT a cell
_HIGHEST_BARRIER = 15.0
"""In kT. Beyond it, rounding hides the slowest eigenvalue."""


@dataclass(frozen=True)
class BeadKinetics:
    wells: tuple[float, float]
    """The positions of the two minima, in µm."""
    rates: list[list[float]]


def bead_kinetics(
    *,
    depths: Sequence[float] = (20.0, 20.0),
    separation: float = 0.27,
    width: float = 0.1,
    diffusion: float = 0.43,
) -> BeadKinetics:
    """For U(x)/kT = -depths[0] g(x + separation/2) - depths[1] g(x - separation/2), in µm and s.

    g(x) = exp(-x²/2 width²), and walls stand four widths beyond the traps. The relaxation rate is
    the eigenvalue of D ∂ₓ e^(-U) ∂ₓ e^U for hopping, found numerically. The Boltzmann weights on
    each side of the barrier split it into the two rates.
    """
    from scipy.linalg import eigh_tridiagonal

    sizes = [*depths, separation, width, diffusion]
    if len(depths) != 2 or not all(1e-30 < size < 1e30 for size in sizes):
        raise InputError(
            "Give two depths, a separation, a width and a diffusion, all positive "
            "(from 1e-30 to 1e30)."
        )
    x, cell, energy = _potential(depths, separation, width)
    rise = np.diff(energy)
    if abs(rise).max() > _STEEPEST:
        raise InputError("These traps are too steep for their rates to be computed.")
    minima = np.flatnonzero((rise[:-1] < 0) & (rise[1:] >= 0)) + 1
    if len(minima) != 2:
        raise InputError("These traps merge into one well: move them apart, or make them alike.")
    top = minima[0] + energy[minima[0] : minima[1]].argmax()
    if energy[top] - energy[minima].max() > _HIGHEST_BARRIER:
        raise InputError(f"The barrier is over {_HIGHEST_BARRIER:g} kT: the bead would never hop.")

    # Hops between cells at the rates exp(∓ΔU/2) make a symmetric matrix with -1 off the diagonal.
    exits = np.append(np.exp(-rise / 2), 0) + np.append(0, np.exp(rise / 2))
    decays, modes = eigh_tridiagonal(exits, -np.ones(_CELLS), select="i", select_range=(1, _MODES))
    weights = np.exp(energy.min() - energy)
    left = float((weights[:top].sum() + weights[top] / 2) / weights.sum())
    # Some slow modes only empty the flat ground outside the traps; hopping moves the populations.
    hopping = np.abs(np.sqrt(weights[:top]) @ modes[:top]).argmax()
    relaxation = float(decays[hopping] * diffusion / cell**2)
    return BeadKinetics(
        wells=(float(x[minima[0]]), float(x[minima[1]])),
        rates=[[0.0, relaxation * (1 - left)], [relaxation * left, 0.0]],
    )


def core_flux(
    *, depths: Sequence[float], separation: float, width: float, diffusion: float, core: float
) -> tuple[float, float]:
    """For cores beyond ±`core` µm: the crossings a second each way, and the share of the time in
    which the upper core was the last one reached.

    This flux is what core sets count. At low barriers the slowest eigenvalue gives 10% more.
    """
    x, cell, energy = _potential(depths, separation, width)
    density = np.exp(energy.min() - energy)
    density /= density.sum() * cell
    resistance = np.cumsum((abs(x) < core) / density) * cell
    return diffusion / resistance[-1], density @ (resistance / resistance[-1]) * cell


def _potential(
    depths: Sequence[float], separation: float, width: float
) -> tuple[np.ndarray, float, np.ndarray]:
    """Positions from wall to wall, their step, and U/kT at each."""
    reach = separation / 2 + _MARGIN * width
    x, cell = np.linspace(-reach, reach, _CELLS + 1, retstep=True)
    centres = np.array([[-separation / 2], [separation / 2]])
    return x, float(cell), -np.asarray(depths, float) @ np.exp(-0.5 * ((x - centres) / width) ** 2)
