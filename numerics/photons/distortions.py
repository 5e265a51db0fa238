"""What a measurement does to simulated photons: background, afterpulses, dead time, a size cut."""

import numpy as np
from numba import njit

from twostate.errors import InputError
from twostate.numerics.checks import Seed, generator, positive, share, whole, within_limit
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.simulate import MAX_PHOTONS


def with_background(
    photons: Photons, count_rate: float, acceptor_share: float = 0.5, seed: Seed = 0
) -> Photons:
    """Adds Poisson photons between each burst's first and last."""
    rng = generator(seed)
    first, last = photons.times[photons.offsets[:-1]], photons.times[photons.offsets[1:] - 1]
    expected = positive(count_rate, "background's count rate") * (last - first)
    within_limit(expected.sum(), MAX_PHOTONS, "photons")
    bursts = np.arange(photons.bursts).repeat(rng.poisson(expected))
    colours = rng.random(len(bursts)) < share(acceptor_share, "acceptor's share")
    return _merged(photons, bursts, rng.uniform(first[bursts], last[bursts]), colours)


def with_afterpulses(photons: Photons, chance: float, delay: float, seed: Seed = 0) -> Photons:
    """Each photon may be echoed in its own colour, after an exponential time of mean `delay`."""
    rng = generator(seed)
    echoed = rng.random(len(photons)) < share(chance, "chance of an afterpulse")
    times = photons.times[echoed] + rng.exponential(positive(delay, "delay"), echoed.sum())
    return _merged(photons, photons.owners[echoed], times, photons.colours[echoed])


def with_dead_time(photons: Photons, dead_time: float) -> Photons:
    """Each colour's detector is blind for this long after each photon that it records."""
    dead_time = positive(dead_time, "dead time")
    return photons.where(_recorded(photons.times, photons.colours, photons.offsets, dead_time))


def with_size_cut(photons: Photons, fewest: int) -> Photons:
    """Keeps the bursts of at least this many photons."""
    sizes = photons.sizes
    if whole(fewest, "smallest burst size") > sizes.max():
        raise InputError(f"No burst has {fewest} photons: the largest has {sizes.max()}.")
    return photons.of_bursts(sizes >= fewest)


def _merged(
    photons: Photons, bursts: np.ndarray, times: np.ndarray, colours: np.ndarray
) -> Photons:
    bursts, times = np.append(photons.owners, bursts), np.append(photons.times, times)
    order = np.lexsort((times, bursts))
    offsets = np.append(0, np.bincount(bursts).cumsum())
    return Photons(times[order], np.append(photons.colours, colours)[order], offsets)


@njit(cache=True, nogil=True)
def _recorded(
    times: np.ndarray, colours: np.ndarray, offsets: np.ndarray, dead_time: float
) -> np.ndarray:
    recorded = np.zeros(len(times), np.bool_)
    for burst in range(len(offsets) - 1):
        ready = np.full(colours[offsets[burst] : offsets[burst + 1]].max() + 1, -np.inf)
        for photon in range(offsets[burst], offsets[burst + 1]):
            if times[photon] >= ready[colours[photon]]:
                recorded[photon] = True
                ready[colours[photon]] = times[photon] + dead_time
    return recorded
