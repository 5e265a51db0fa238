"""Bursts of 2 ms at 50 kHz with efficiencies 0.25 and 0.75, clean or with one artefact."""

import numpy as np

from twostate import Photons, simulate_photons
from twostate.numerics.photons.distortions import (
    with_afterpulses,
    with_background,
    with_dead_time,
    with_size_cut,
)


def measured(seed, rate=1000, **changes):
    usual = {
        "efficiencies": [0.25, 0.75],
        "rates": [[0, rate], [rate, 0]],
        "count_rate": 5e4,
        "bursts": 1000,
        "duration": 2e-3,
    }
    return simulate_photons(**usual | changes, seed=seed)


def rescaled(photons, factor):
    return Photons(photons.times * factor, photons.colours, photons.offsets)


def on_a_clock(photons, tick):
    return Photons(np.floor(photons.times / tick) * tick, photons.colours, photons.offsets)


BLINKING = (1e4 * 0.05 / 0.95, 1e4)  # dark 5% of the time, in spells of 100 µs

# For each case: its photons from a Generator, and the true rates or the cause for giving none.
CASES = {
    "clean": (measured, 1000),
    "donor_only": (lambda rng: measured(rng, donor_only=0.1), 1000),
    "blinking": (lambda rng: measured(rng, blinking=BLINKING), 1000),
    "spread": (
        lambda rng: measured(rng, efficiencies=[0.5], rates=[[0]], spread=0.08),
        "static_spread",
    ),
    "brightness": (lambda rng: measured(rng, brightness=[1, 0.5]), 1000),
    "size_cut": (lambda rng: with_size_cut(measured(rng, brightness=[1, 0.5]), 80), 1000),
    "background": (lambda rng: with_background(measured(rng), 5e3, seed=rng), 1000),
    "afterpulses": (lambda rng: with_afterpulses(measured(rng, 25e3), 0.01, 5e-7, rng), 25e3),
    "dead_time": (lambda rng: with_dead_time(measured(rng, 25e3), 1e-7), 25e3),
    "all_donor": (lambda rng: measured(rng, efficiencies=[0, 0]), "one_colour"),
    "seconds_as_ticks": (lambda rng: rescaled(measured(rng), 50e-9), "time_unit"),
}
