"""The photon likelihood as a plain product of matrices (Gopich, Eq. 1), and test data for it."""

from itertools import pairwise

import numpy as np
from scipy.linalg import expm

from twostate import simulate_photons


def plain_log_likelihood(photons, model):
    rates = np.array(model.rates)
    generator = rates.T - np.diag(rates.sum(axis=1))
    emission = 1 - np.array(model.efficiencies), np.array(model.efficiencies)
    total = 0.0
    for start, stop in pairwise(photons.offsets):
        vector = np.array([model.population, 1 - model.population])
        gaps = np.diff(photons.times[start:stop], prepend=photons.times[start])
        propagators = expm(generator * gaps[:, None, None])
        for propagator, colour in zip(propagators, photons.colours[start:stop], strict=True):
            vector = emission[colour] * (propagator @ vector)
            total += np.log(vector.sum())
            vector /= vector.sum()
    return total


def simulate(model, bursts, length, seed=0):
    """Bursts of `length` photons at 100,000 photons a second."""
    return simulate_photons(
        efficiencies=model.efficiencies,
        rates=model.rates,
        count_rate=1e5,
        bursts=bursts,
        burst_photons=length,
        seed=seed,
    )


def each_burst(photons):
    """The two lists that `Photons.from_bursts` takes."""
    return [np.split(array, photons.offsets[1:-1]) for array in (photons.times, photons.colours)]
