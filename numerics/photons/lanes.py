"""Lays photons out for SIMD: one stream, cut into pieces that run side by side.

An infinite gap before a burst's first photon resets the state to equilibrium, so a lane holds
many bursts. A piece that begins inside a burst takes two lanes, one from each state. They are the
columns of its 2 x 2 transfer matrix, so cutting a long trajectory approximates nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.kernel import LANES
from twostate.numerics.photons.threads import blocks_for, for_each_block


class Lanes(NamedTuple):
    """Flat arrays, indexed [block, step, lane]; a gap of 0 with a sign of 0 is padding."""

    gaps: np.ndarray
    signs: np.ndarray
    """+1 for an acceptor photon, -1 for a donor photon."""
    origins: np.ndarray
    """The state that each lane starts from: 1 marks the second lane of a pair."""

    @property
    def steps(self) -> int:
        return len(self.gaps) // len(self.origins)


def pack(photons: Photons) -> Lanes:
    """The lanes of two-colour photons."""
    blocks = blocks_for(len(photons))
    starts, stops, origins = np.zeros((3, blocks * LANES), np.int64)
    size = len(origins) * _cut(photons.offsets, starts, stops, origins)
    gaps, signs = np.empty(size), np.empty(size, np.int8)
    parts = [array.reshape(blocks, -1) for array in (starts, stops, gaps, signs)]

    def fill(block: int) -> None:
        _fill(photons.times, photons.colours, photons.offsets, *(part[block] for part in parts))

    for_each_block(fill, blocks)
    return Lanes(gaps, signs, origins)


@njit(cache=True, nogil=True)
def _cut(offsets: np.ndarray, starts: np.ndarray, stops: np.ndarray, origins: np.ndarray) -> int:
    """Finds a short length of lane that holds everything, and each lane's range of photons."""
    photons, lanes = offsets[-1], len(starts)
    steps = photons // lanes
    while True:
        steps += steps // 64 + 1
        start = lane = burst = 0
        while lane < lanes:
            width = 1 if start == offsets[burst] else 2
            if lane + width > lanes:
                break
            stop = min(start + steps, photons)
            while burst + 1 < len(offsets) and offsets[burst + 1] <= stop:
                burst += 1
            if offsets[burst] > start and stop - offsets[burst] <= steps // 2:
                stop = offsets[burst]
            for origin in range(width):
                starts[lane], stops[lane], origins[lane] = start, stop, origin
                lane += 1
            start = stop
        if start == photons:
            return steps


@njit(cache=True, nogil=True)
def _fill(
    times: np.ndarray,
    colours: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    gaps: np.ndarray,
    signs: np.ndarray,
) -> None:
    lanes = len(starts)
    steps = len(gaps) // lanes
    for tile in range(0, steps, 128):  # a tile's scattered writes stay in the cache
        for lane in range(lanes):
            start, end = starts[lane], min(tile + 128, steps)
            filled = max(tile, min(end, stops[lane] - start))
            previous = times[min(start + tile, stops[lane]) - 1]
            for step in range(tile, filled):
                photon, at = np.uint64(start + step), np.uint64(step * lanes + lane)
                gaps[at], signs[at] = times[photon] - previous, 2 * colours[photon] - 1
                previous = times[photon]
            for step in range(filled, end):
                gaps[step * lanes + lane], signs[step * lanes + lane] = 0.0, 0
    first = 0
    for lane in range(lanes):
        while offsets[first] < starts[lane]:
            first += 1
        burst = first
        while offsets[burst] < stops[lane]:
            gaps[(offsets[burst] - starts[lane]) * lanes + lane] = math.inf
            burst += 1
