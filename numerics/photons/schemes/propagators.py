"""exp(K t) on a grid of gaps, and the gradient in K of any function of that table.

The grid is spaced like floating-point numbers: node 0 is a gap of 0, and the spacing doubles every
2^bits nodes from node 2^(bits + 1) on. Each node's matrix is the one before times a power of one
short step. No eigenvalues are needed, so equal rates and driven cycles are ordinary cases.
"""

import math

import numpy as np
from numba import njit

_kernel = njit(cache=True, nogil=True, error_model="numpy")
_inlined = njit(inline="always", error_model="numpy")

_EVEN = 8
"""The spacing first doubles at a quarter of the usual gap."""
_SHORT = 1e-4
"""Below this K t, two terms of the exponential's series are enough."""


def spacing(usual_gap: float, bits: int) -> float:
    """The grid's finest spacing, in seconds."""
    return usual_gap / (_EVEN << bits)


@_kernel
def symbols_of(
    gaps: np.ndarray, colours: np.ndarray, count: int, finest: float, bits: int
) -> np.ndarray:
    """Each photon's nearest node, times the `count` of colours, plus its colour."""
    symbols, box = np.empty(len(gaps), np.uint32), np.empty(256)
    raw, even, drop = box.view(np.int64), float(1 << bits), 52 - bits
    for first in range(0, len(gaps), 256):
        size = min(256, len(gaps) - first)
        for n in range(size):
            steps = gaps[np.uint64(first + n)] * (1 / finest)
            box[n] = steps + even if steps < even else 2 * steps
        for n in range(size):  # the exponent and the leading bits of the mantissa count the nodes
            node = ((raw[n] + (1 << (drop - 1))) >> drop) - ((1023 + bits) << bits)
            symbols[np.uint64(first + n)] = node * count + colours[np.uint64(first + n)]
    return symbols


@_inlined
def _factors(k: int, doublings: int, squarings: int, bits: int) -> tuple[int, int]:
    """The two earlier matrices whose product is matrix k."""
    if k < doublings:
        return k - 1, k - 1
    return k - 1, squarings + max(((k - 1 - doublings) >> bits) - 1, 0)


@_kernel
def tabulate(step: np.ndarray, nodes: int, bits: int) -> tuple[np.ndarray, int]:
    """The powers of the short step, then exp(K t) at each node, for step = K times the spacing.

    Also returns how many squarings lead from the short step to one spacing.
    """
    size, largest = len(step), _SHORT
    for i in range(size):
        largest = max(largest, abs(step[i, i]))
    squarings = math.ceil(math.log2(largest / _SHORT))
    doublings, short = squarings + (nodes >> bits) + 1, 0.5**squarings
    table = np.empty((doublings + nodes, size, size))
    for i in range(size):
        for j in range(size):
            square = 0.0
            for m in range(size):
                square += step[i, m] * step[m, j]
            table[0, i, j] = (i == j) + short * (step[i, j] + short * square / 2)
    for k in range(1, len(table)):
        left, right = _factors(k, doublings, squarings, bits)
        for i in range(size):
            for j in range(size):
                total = 1.0 if k == doublings and i == j else 0.0
                for m in range(0 if k == doublings else size):
                    total += table[np.uint64(left), i, m] * table[np.uint64(right), m, j]
                table[k, i, j] = total
    return table, squarings


@_kernel
def colour_in(
    propagators: np.ndarray, emissions: np.ndarray, matrices: np.ndarray, transposed: np.ndarray
) -> None:
    """Fills in each symbol's matrix: a gap, then a photon of that colour."""
    colours, size, classes = emissions.shape
    for node in range(len(propagators)):
        for colour in range(colours):
            symbol = np.uint64(node * colours + colour)
            for i in range(size):
                for j in range(size):
                    for q in range(classes):
                        entry = propagators[node, i, j] * emissions[colour, j, q]
                        matrices[symbol, i, np.uint64(j * classes + q)] = entry
                        transposed[symbol, j, np.uint64(i * classes + q)] = entry


@_kernel
def pull_back(
    step: np.ndarray,
    table: np.ndarray,
    squarings: int,
    bits: int,
    emissions: np.ndarray,
    by_matrices: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Undoes `colour_in` and `tabulate` for a gradient: those in the step and the emissions."""
    colours, size, classes = emissions.shape
    doublings = len(table) - len(by_matrices) // colours
    by_table, by_emissions = np.zeros(table.shape), np.zeros(emissions.shape)
    for k in range(doublings, len(table)):
        for colour in range(colours):
            symbol, at = np.uint64((k - doublings) * colours + colour), np.uint64(k)
            for i in range(size):
                for j in range(size):
                    total = 0.0
                    for q in range(classes):
                        slope = by_matrices[symbol, i, np.uint64(j * classes + q)]
                        total += slope * emissions[colour, j, q]
                        by_emissions[colour, j, q] += slope * table[at, i, j]
                    by_table[at, i, j] += total
    for k in range(len(table) - 1, 0, -1):
        first, second = _factors(k, doublings, squarings, bits)
        left, right = np.uint64(first), np.uint64(second)
        for i in range(0 if k == doublings else size):
            for j in range(size):
                slope = by_table[np.uint64(k), i, j]
                for m in range(size):
                    by_table[left, i, m] += slope * table[right, m, j]
                    by_table[right, m, j] += slope * table[left, i, m]
    by_step, short = np.empty((size, size)), 0.5**squarings
    for i in range(size):
        for j in range(size):
            second_order = 0.0
            for m in range(size):
                second_order += by_table[0, i, m] * step[j, m] + step[m, i] * by_table[0, m, j]
            by_step[i, j] = short * (by_table[0, i, j] + short * second_order / 2)
    return by_step, by_emissions
