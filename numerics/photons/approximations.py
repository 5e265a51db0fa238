"""The likelihood when only neighbouring photons are correlated (Gopich, Eqs. 24, 26 and 28)."""

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.model import TwoState


def windowed_log_likelihood(photons: Photons, model: TwoState, window: int) -> float:
    """Each colour is predicted from the `window - 1` photons before it, not from all of them.

    A window of 1 is Eq. 24, of 2 the pairs of Eq. 26, and of 3 the triples of Eq. 28, each with
    the factor for the end of a burst that the paper leaves out.
    """
    photons = photons.two_colours()
    first, second = (np.where(photons.colours, e, 1 - e) for e in model.efficiencies)
    kept = np.exp(-model.relaxation_rate * photons.gaps[1:])  # 0 where a new burst starts
    in_first = np.full(len(photons), model.population)
    for _ in range(window - 1):
        seen = in_first * first / (in_first * first + (1 - in_first) * second)
        in_first[1:] = model.population + kept * (seen[:-1] - model.population)
    return float(np.log(in_first * first + (1 - in_first) * second).sum())
