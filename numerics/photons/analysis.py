"""A photon fit with its checks: the model is chosen or given, and tested against the data."""

from typing import Any

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.fit import fit_photons
from twostate.numerics.photons.result import PhotonFit


def analyse_photons(photons: Photons, states: int | None = None, **options: Any) -> PhotonFit:
    """`fit_photons` with the checks. Without `states` the model is chosen."""
    return fit_photons(photons, states, **options)
