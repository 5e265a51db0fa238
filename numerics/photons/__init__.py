"""Photon data, their simulation, and the two-state likelihood and fit."""

from twostate.numerics.photons.analysis import analyse_photons, fit_photons
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.fit import fit_of
from twostate.numerics.photons.likelihood import log_likelihood, observed_information, score
from twostate.numerics.photons.maximum import Maximum, maximum_likelihood
from twostate.numerics.photons.model import PARAMETERS, TwoState
from twostate.numerics.photons.result import PhotonFit
from twostate.numerics.photons.simulate import simulate_photons

__all__ = [
    "PARAMETERS",
    "Maximum",
    "PhotonFit",
    "Photons",
    "TwoState",
    "analyse_photons",
    "fit_of",
    "fit_photons",
    "log_likelihood",
    "maximum_likelihood",
    "observed_information",
    "score",
    "simulate_photons",
]
