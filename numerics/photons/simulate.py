"""Exact photon simulation: every jump between states is drawn, and no propagator is used."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import (
    MAX_JUMPS,
    equilibrium,
    floats,
    generator,
    positive,
    rate_matrix,
    whole,
    within_limit,
)
from twostate.numerics.photons.data import Photons

MAX_PHOTONS = 500_000_000
MAX_BURSTS = 100_000_000


def simulate_photons(
    *,
    efficiencies: ArrayLike,
    rates: ArrayLike,
    count_rate: float,
    bursts: int,
    duration: float | None = None,
    burst_photons: int | None = None,
    seed: int | np.random.Generator = 0,
) -> Photons:
    """Poisson photons from molecules that start at equilibrium and jump between states.

    `rates[i][j]` is the rate from state i to j, in 1/s. Each burst starts at time 0, and either
    lasts `duration` seconds (one that catches no photon is left out) or holds `burst_photons`.
    """
    efficiencies, rates = _checked_model(efficiencies, rates)
    populations = equilibrium(rates)
    count_rate, bursts = positive(count_rate, "count rate"), whole(bursts, "number of bursts")
    if duration is not None and burst_photons is None:
        mean_photons = count_rate * positive(duration, "duration")
    elif burst_photons is not None and duration is None:
        mean_photons = whole(burst_photons, "number of photons in a burst")
    else:
        raise InputError("Give either the bursts' duration or their number of photons.")
    exits = rates.sum(axis=1)
    total = float(mean_photons) * bursts
    within_limit(total, MAX_PHOTONS, "photons")
    within_limit(bursts, MAX_BURSTS, "bursts")
    within_limit(total / count_rate * float(populations @ exits), MAX_JUMPS, "jumps between states")

    rng = generator(seed)
    counts = rng.poisson(mean_photons, bursts) if duration else np.full(bursts, mean_photons)
    offsets = np.append(0, counts[counts > 0].cumsum())
    if offsets[-1] == 0:
        raise InputError("No burst caught a photon: raise the count rate or the duration.")
    times, colours = np.empty(offsets[-1]), np.empty(offsets[-1], np.uint8)
    model = efficiencies, populations.cumsum(), rates.cumsum(axis=1)
    _emit(rng, *model, count_rate, float(duration or 0), offsets, times, colours)
    times.flags.writeable = colours.flags.writeable = False
    return Photons(times, colours, offsets)


@njit(cache=True, nogil=True, error_model="numpy")
def _emit(
    rng: np.random.Generator,
    efficiencies: np.ndarray,
    summed_populations: np.ndarray,
    summed_rates: np.ndarray,
    count_rate: float,
    duration: float,
    offsets: np.ndarray,
    times: np.ndarray,
    colours: np.ndarray,
) -> None:
    last = len(efficiencies) - 1
    for burst in range(len(offsets) - 1):
        start, stop = offsets[burst], offsets[burst + 1]
        clock = 0.0
        for photon in range(start, stop):
            clock += rng.standard_exponential()
            times[photon] = clock
        # Given their number, Poisson times are these sums scaled so that one more ends the burst.
        scale = duration / (clock + rng.standard_exponential()) if duration else 1 / count_rate

        state, draw = 0, rng.random()
        while state < last and draw >= summed_populations[state]:
            state += 1
        jump = rng.standard_exponential() / summed_rates[state, last]
        for photon in range(start, stop):
            time = times[photon] * scale
            while jump < time:
                if last == 1:
                    state = 1 - state
                else:
                    origin, state = state, 0
                    draw = rng.random() * summed_rates[origin, last]
                    while state < last and draw >= summed_rates[origin, state]:
                        state += 1
                jump += rng.standard_exponential() / summed_rates[state, last]
            times[photon] = time
            colours[photon] = rng.random() < efficiencies[state]


def _checked_model(efficiencies: ArrayLike, rates: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    levels = floats(efficiencies, "The efficiencies must be a list of numbers.", ndmin=1)
    if levels.ndim != 1 or not len(levels) or not all(0 <= level <= 1 for level in levels.tolist()):
        raise InputError(f"Give each state one efficiency from 0 to 1, not {levels.tolist()}.")
    return levels, rate_matrix(rates, len(levels), "efficiencies")
