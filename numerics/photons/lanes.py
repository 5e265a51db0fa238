"""Lays photons out for SIMD: one stream, cut into equal pieces that run side by side.

An infinite gap before a burst's first photon resets the state to equilibrium, so a lane holds
many bursts, or part of one.
"""

import math
from functools import partial

import numpy as np
from numba import njit

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.kernel import LANES, Lanes
from twostate.numerics.photons.threads import blocks_for
from twostate.numerics.threads import for_each_block


def pack(photons: Photons) -> Lanes:
    """The lanes of two-colour photons."""
    blocks = blocks_for(len(photons))
    steps = -(-len(photons) // (blocks * LANES))
    size = blocks * steps * LANES
    lanes = Lanes(np.empty(size), np.empty(size, np.int8), blocks, steps)
    for_each_block(partial(_fill, photons.times, photons.colours, photons.offsets, lanes), blocks)
    return lanes


@njit(cache=True, nogil=True)
def _fill(
    times: np.ndarray, colours: np.ndarray, offsets: np.ndarray, lanes: Lanes, block: int
) -> None:
    gaps, signs, _, steps = lanes
    first = block * steps * LANES
    for tile in range(0, steps, 128):  # a tile's scattered writes stay in the cache
        for lane in range(LANES):
            start, end = first + lane * steps, min(tile + 128, steps)
            filled = max(tile, min(end, len(times) - start))
            previous = times[min(start + tile, len(times)) - 1]
            for step in range(tile, filled):
                photon, at = np.uint64(start + step), np.uint64(first + step * LANES + lane)
                gaps[at], signs[at] = times[photon] - previous, 2 * colours[photon] - 1
                previous = times[photon]
            for step in range(filled, end):
                gaps[first + step * LANES + lane], signs[first + step * LANES + lane] = 0.0, 0
    lane = 0
    for burst in range(len(offsets) - 1):
        if 0 <= offsets[burst] - first < steps * LANES:
            while offsets[burst] >= first + (lane + 1) * steps:
                lane += 1
            gaps[first + (offsets[burst] - first - lane * steps) * LANES + lane] = math.inf
