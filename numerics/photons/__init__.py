"""Photon data, their simulation, and the two-state likelihood and fit."""

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.model import PARAMETERS, TwoState
from twostate.numerics.photons.result import PhotonFit
from twostate.numerics.photons.simulate import simulate_photons

__all__ = ["PARAMETERS", "PhotonFit", "Photons", "TwoState", "simulate_photons"]
