"""Slow, plain references for the photon schemes, written from the models' definitions."""

import numpy as np
from scipy.linalg import expm


def bursts_of(photons):
    cuts = photons.offsets[1:-1]
    return zip(np.split(photons.times, cuts), np.split(photons.colours, cuts), strict=True)


def plain_log_likelihood(photons, hidden):
    """ln P(colours | times), with one matrix exponential for each exact gap."""
    generator, start, emissions, _, count_rates, *_ = hidden
    bright = np.ones(len(start)) if count_rates is None else count_rates / count_rates.mean()
    waiting = generator if count_rates is None else generator - np.diag(count_rates)
    total = 0.0
    for times, colours in bursts_of(photons):
        alone = start if len(times) > 1 else start / bright[:, None]
        joint = alone * emissions[colours[0]]
        for n, moves in enumerate(expm(waiting * np.diff(times)[:, None, None]), 1):
            factor = bright[:, None] if n < len(times) - 1 else 1
            joint = moves.T @ joint * factor * emissions[colours[n]]
            alone = moves.T @ alone * factor
            total += np.log(joint.sum() / alone.sum())
            joint, alone = joint / joint.sum(), alone / alone.sum()
        total += np.log(joint.sum() / alone.sum())
    return total
