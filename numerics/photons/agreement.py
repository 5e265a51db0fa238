"""Whether the files of one data set show the same sample."""

from dataclasses import replace

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.gains import TWO_STATE_GAIN
from twostate.numerics.photons.maximum import maximum_likelihood
from twostate.numerics.photons.search import gain_over_one_state

APART = 4.0
"""The standard deviations that tell two files apart."""
_BETWEEN_RUNS = np.array([0.007, 0.007, 0.007, 0.01, 0.04])
"""How much a repeated measurement differs: in the mean efficiency, each state's, the population
and ln k."""
_BETWEEN_MOLECULES = np.array([0.06, 0.06, 0.06, 0.1, 0.3])


def agreeing_files(photons: Photons) -> list[list[int]]:
    """The `inputs` that have bursts, in groups within which each file agrees with the first.

    Two plain states describe each file. They need not be right for that, only alike.
    """
    if photons.files is None or len(files := np.unique(photons.files).tolist()) < 2:
        return [[0]]
    bare = replace(photons, surroundings=None).two_colours()
    described = {
        i: _described(bare.of_bursts(bare.files == i)) for i in files if (bare.files == i).any()
    }
    groups: list[list[int]] = []
    for i, (values, variances) in described.items():
        for group in groups:
            theirs, doubts = described[group[0]]
            if not (abs(values - theirs) > APART * np.sqrt(variances + doubts)).any():
                group.append(i)
                break
        else:
            groups.append([i])
    return groups


def _described(photons: Photons) -> tuple[np.ndarray, np.ndarray]:
    """Values and their variances, in the order of `_BETWEEN_RUNS`; NaN where there is none."""
    (donors, acceptors, _), mean = photons.counts, photons.acceptors / len(photons)
    scatter = ((acceptors - mean * (donors + acceptors)) ** 2).sum() / len(photons) ** 2
    values, variances = np.full((2, 5), np.nan)
    values[0], variances[0] = mean, scatter + 1 / len(photons)
    if 0 < mean < 1:
        found = maximum_likelihood(photons)
        gain, pair = gain_over_one_state(photons, found.log_likelihood), found.estimate
        if gain > TWO_STATE_GAIN and found.covariance[3, 3] < 1:
            values[1:] = *pair.efficiencies, pair.population, np.log(pair.relaxation_rate)
            variances[1:] = found.covariance.diagonal()
    return values, variances + _BETWEEN_RUNS**2 + _BETWEEN_MOLECULES**2 / photons.bursts
