"""Gopich's Eq. 1 as it is printed: a product of matrices, one photon at a time."""

from itertools import pairwise

import numpy as np
from scipy.linalg import expm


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
