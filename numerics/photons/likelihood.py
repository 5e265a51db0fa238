"""The two-state likelihood of the colours given the times (Gopich, Eq. 1), and its derivatives.

Photons of colour 2 are left out.
"""

import math
from collections.abc import Sequence

import numpy as np

from twostate.errors import InputError
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.lanes import pack
from twostate.numerics.photons.model import PARAMETERS, TwoState
from twostate.numerics.photons.threads import evaluate


def log_likelihood(photons: Photons, model: TwoState) -> float:
    """The natural logarithm of the colours' probability."""
    return float(_derivatives(photons, model)[0])


def score(photons: Photons, model: TwoState) -> np.ndarray:
    """The log-likelihood's gradient in (E1, E2, p1, ln k); NaN if the data are impossible."""
    return _derivatives(photons, model)[1:5]


def observed_information(
    photons: Photons, model: TwoState, free: Sequence[str] = PARAMETERS
) -> np.ndarray:
    """Minus the log-likelihood's Hessian in the `free` parameters, named as in `PARAMETERS`."""
    if not set(free) <= set(PARAMETERS):
        raise InputError(f"The free parameters must be among {PARAMETERS}, not {free!r}.")
    rows = [PARAMETERS.index(name) for name in free]
    return -_derivatives(photons, model)[5:].reshape(4, 4)[rows][:, rows]


def impossible(photons: Photons, efficiencies: Sequence[float | None]) -> bool:
    """Whether states that each emit only one colour cannot have emitted these photons."""
    if not set(efficiencies) <= {0, 1}:
        return False
    if efficiencies[0] == efficiencies[1]:
        return bool((photons.colours != efficiencies[0]).any())
    return bool((photons.ties & (photons.colours[1:] != photons.colours[:-1])).any())


def _derivatives(photons: Photons, model: TwoState) -> np.ndarray:
    photons = photons.two_colours()
    if impossible(photons, model.efficiencies):
        return np.array([-math.inf] + 20 * [math.nan])
    point = *model.efficiencies, model.population, model.relaxation_rate
    lanes = pack(photons)
    return evaluate(lanes, lanes.steps, np.array(point))
