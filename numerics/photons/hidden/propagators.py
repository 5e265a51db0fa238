"""exp(K t) on a grid of gaps, and the gradient in K of any function of that table.

The grid is spaced like floating-point numbers: node 0 is a gap of 0, and the spacing doubles every
2^bits nodes from node 2^(bits + 1) on. Each node's matrix is a power of one short step times the
one before. No eigenvalues are needed, so equal rates and driven cycles are ordinary cases.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from twostate.numerics.alignment import aligned
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.hidden.kernel import multiply
from twostate.numerics.simd import padded

_EVEN = 8
"""The spacing first doubles at a quarter of the usual gap."""
_SHORT = 1e-4
"""Below this K t, two terms of the exponential's series are enough."""
_MOST_SQUARINGS = 48


class Gaps(NamedTuple):
    symbols: np.ndarray
    """Each photon's nearest node, times the number of colours, plus its colour."""
    nodes: int
    colours: int
    """Those of each level of background count apart."""
    spacing: float
    """The finest, in seconds."""
    bits: int

    @property
    def lengths(self) -> np.ndarray:
        """Each node's gap, in seconds."""
        doublings = np.maximum((np.arange(self.nodes - 1) >> self.bits) - 1, 0)
        return self.spacing * np.append(0, np.cumsum(2.0**doublings))


def grid_of(photons: Photons, colours: int, usual_gap: float, bits: int) -> Gaps:
    spacing, firsts = usual_gap / (_EVEN << bits), photons.offsets[:-1]
    symbols = np.empty(len(photons), np.uint32)
    kinds = photons.colours
    if around := photons.surroundings:
        kinds, colours = around.levels * colours + kinds, len(around.stray) * colours
        kinds.flags.writeable = False  # as the colours are, or `_round` would compile again
    _round(photons.times, kinds, colours, spacing, bits, symbols)
    symbols[firsts] = kinds[firsts]
    return Gaps(symbols, int(symbols.max()) // colours + 1, colours, spacing, bits)


@njit(cache=True, nogil=True, error_model="numpy")
def _round(
    times: np.ndarray, colours: np.ndarray, count: int, finest: float, bits: int, into: np.ndarray
) -> None:
    box = np.empty(256)
    raw, even, drop = box.view(np.int64), float(1 << bits), 52 - bits
    for first in range(1, len(times), 256):
        size = min(256, len(times) - first)
        for n in range(size):
            steps = (times[np.uint64(first + n)] - times[np.uint64(first + n - 1)]) * (1 / finest)
            box[n] = steps + even if steps < even else 2 * steps
        for n in range(size):  # the exponent and the leading bits of the mantissa count the nodes
            node = ((raw[n] + (1 << (drop - 1))) >> drop) - ((1023 + bits) << bits)
            into[np.uint64(first + n)] = node * count + colours[np.uint64(first + n)]


class Tables:
    """Each symbol's matrix (a gap, then a photon of that colour), for up to `lanes` models.

    `array` holds the matrices, their transposes and the gradient in them. Past the symbols of each
    are a spare matrix, the short step and its powers.
    """

    def __init__(self, grid: Gaps, states: int, classes: int, lanes: int) -> None:
        self.grid, self.shape = grid, ((0,) * states, (0,) * classes, (0,) * lanes)
        self.spare, size = grid.nodes * grid.colours, states * classes * lanes
        self.least = self.spare + (grid.nodes >> grid.bits) + 3
        self.array = aligned(3, self.least + _MOST_SQUARINGS, states, padded(size))
        self.entries = self.array[..., :size].reshape(3, -1, states, states, classes, lanes)
        """[table, matrix, from, to, class, model]."""
        self._emissions = np.einsum("tciiql->tlciq", self.entries[:, : grid.colours])
        self._same = np.eye(states)

    def fill(self, generators: np.ndarray, emissions: np.ndarray) -> None:
        """The first axis counts the models."""
        grid, models = self.grid, len(generators)
        squarings = math.frexp(abs(generators).max() * grid.spacing / _SHORT)[1]
        squarings = min(max(squarings, 0), _MOST_SQUARINGS)
        self.short = grid.spacing / 2**squarings
        step = generators * self.short
        step += step @ step / 2 + self._same
        self.array[:, : self.least + squarings] = 0
        self._emissions[:2, :models] = emissions
        self.entries[0, self.spare + 1, ..., :models] = step.transpose(1, 2, 0)[:, :, None]
        self.entries[1, self.spare + 1, ..., :models] = step.T[:, :, None]
        forward, self.backward = _products(grid.nodes, grid.colours, grid.bits, squarings)
        multiply(self.shape, self.array, forward)

    def pull_back(self) -> tuple[np.ndarray, np.ndarray]:
        """Undoes `fill` for the gradient: those in the generators and the emissions."""
        multiply(self.shape, self.array, self.backward)
        by_step = self.entries[2, self.spare].sum(2).transpose(2, 0, 1)
        return by_step * (self.short / 2), self._emissions[2]


@lru_cache(64)
def _products(nodes: int, colours: int, bits: int, squarings: int) -> tuple[np.ndarray, ...]:
    """What `multiply` must do to fill the tables, and then to carry a gradient back through it."""
    spare, doublings = nodes * colours, (nodes >> bits) + 1
    transposed = spare + doublings + 2 + _MOST_SQUARINGS
    powers, earlier = spare + 1 + np.arange(squarings + doublings - 1), np.arange(spare - colours)
    into = np.append(powers + 1, earlier + colours)
    left = np.append(
        powers, spare + 1 + squarings + np.maximum((earlier // colours >> bits) - 1, 0)
    )
    right, by = np.append(powers, earlier), 2 * transposed
    forward = [into, left, right, transposed + into, transposed + right, transposed + left]
    backward = [by + left, by + into, transposed + right, by + right, transposed + left, by + into]
    # The short step P = exp(S) passes a gradient G on to S as (G P' + P' G) / 2.
    slope, turned = by + spare + 1, transposed + spare + 1
    last = [by + spare, slope, turned, by + spare, turned, slope]
    steps = np.transpose(forward), np.vstack([np.transpose(backward)[::-1], last])
    return tuple(np.ascontiguousarray(each).reshape(-1, 3) for each in steps)
