"""The forward and backward passes over a chain of tabulated matrices, one matrix a photon."""

import numpy as np
from numba import njit

from twostate.numerics.simd import (
    add_outer,
    binade,
    dot,
    inverse,
    load,
    plus,
    scaled,
    store,
    times,
)

STRIDE = 16
"""The photons between rescalings."""
TRAIL = 256
"""Each pass keeps the vectors of up to this many photons. Past that, it keeps one a stride."""
_FLOOR = 1e-100
"""No state's probability falls below this, so that the other pass's vector cannot overflow."""
_kernel = njit(cache=True, nogil=True, error_model="numpy")
START, END, BY_START, BY_END, _ZERO, _ONE, _TINY = range(7)
"""The rows of the vectors that `sweep` takes."""


def blank_vectors(width: int) -> np.ndarray:
    return np.repeat([[0], [0], [0], [0], [0], [1], [_FLOOR]], width, axis=1)


@_kernel
def multiply(shape: tuple, tables: np.ndarray, products: np.ndarray) -> None:
    """For each row (k, l, r) of `products` in turn, adds matrix l times matrix r to matrix k."""
    states = len(shape[0])
    for n in range(len(products)):
        into, left, right = products[n, 0] * states, products[n, 1] * states, products[n, 2]
        for i in range(states):
            row = times(load(shape, tables, left + i), tables, right)
            store(tables, into + i, plus(load(shape, tables, into + i), row))


@_kernel
def sweep(
    shape: tuple,
    symbols: np.ndarray,
    offsets: np.ndarray,
    tables: np.ndarray,
    vectors: np.ndarray,
    trail: np.ndarray,
    marks: np.ndarray,
    scales: np.ndarray,
) -> None:
    """The product over bursts of start . matrices[symbols] . end, and its logarithm's gradient.

    Each photon must wait for the one before, so the two passes run side by side, from both ends of
    the burst to its middle, and then on through each other's trail. `trail`, `marks` and `scales`
    are working space, and the product is left there as scales[0] * 2^scales[1].
    """
    matrices, transposed, by_matrices = tables[0], tables[1], tables[2]
    zero, one = load(shape, vectors, _ZERO), load(shape, vectors, _ONE)
    tiny, start = load(shape, vectors, _TINY), load(shape, vectors, START)
    by_start, by_end, each = zero, zero, ((0,), (0,), shape[2])
    product, exponent = load(each, vectors[_ONE], 0), load(each, vectors[_ZERO], 0)
    for burst in range(len(offsets) - 1):
        length, spare = offsets[burst + 1] - offsets[burst], symbols[offsets[burst]]
        half, odd = length >> 1, length & 1
        first, last = offsets[burst] + odd, offsets[burst + 1] - 1
        forward = times(start, matrices, spare) if odd else start
        backward, strides = load(shape, vectors, END), (half + STRIDE - 1) // STRIDE
        kept = (TRAIL if half <= TRAIL else 2 * STRIDE) - 1
        for stride in range(strides):
            if half > TRAIL:
                store(marks, 2 * stride, forward)
                store(marks, 2 * stride + 1, backward)
            for n in range(stride * STRIDE, min((stride + 1) * STRIDE, half)):
                store(trail, 2 * (n & kept), forward)
                store(trail, 2 * (n & kept) + 1, backward)
                forward = times(forward, matrices, symbols[np.uint64(first + n)])
                backward = times(backward, transposed, symbols[np.uint64(last - n)])
            ahead, exponent = binade(dot(forward, one), exponent)
            behind, exponent = binade(dot(backward, one), exponent)
            store(scales, 2 * stride, ahead)
            store(scales, 2 * stride + 1, behind)
            forward = plus(scaled(forward, ahead), tiny)
            backward = plus(scaled(backward, behind), tiny)
        norm = dot(forward, backward)
        product, share = scaled(product, norm), inverse(norm)
        factor, exponent = binade(product, exponent)
        product = scaled(product, factor)
        forward, backward = scaled(forward, share), scaled(backward, share)
        for stride in range(strides - 1, -1, -1):
            lost = stride > 0 and (stride - 1) * STRIDE + kept + 1 < half
            mark = 2 * stride - 2 if lost else 0
            left, right = load(shape, marks, mark), load(shape, marks, mark + 1)
            backward = scaled(backward, load(each, scales, 2 * stride))
            forward = scaled(forward, load(each, scales, 2 * stride + 1))
            for n in range(min((stride + 1) * STRIDE, half) - 1, stride * STRIDE - 1, -1):
                early, late = symbols[np.uint64(first + n)], symbols[np.uint64(last - n)]
                at = 2 * (n & kept)
                add_outer(by_matrices, early, load(shape, trail, at), backward)
                add_outer(by_matrices, late, forward, load(shape, trail, at + 1))
                backward = times(backward, transposed, early)
                forward = times(forward, matrices, late)
                if lost:  # the next stride's trail is laid again while these passes wait
                    m = 2 * stride * STRIDE - 1 - n
                    store(trail, 2 * (m & kept), left)
                    store(trail, 2 * (m & kept) + 1, right)
                    left = times(left, matrices, symbols[np.uint64(first + m)])
                    right = times(right, transposed, symbols[np.uint64(last - m)])
        if odd:
            add_outer(by_matrices, spare, start, backward)
            backward = times(backward, transposed, spare)
        by_start, by_end = plus(backward, by_start), plus(forward, by_end)
    store(vectors, BY_START, by_start)
    store(vectors, BY_END, by_end)
    store(scales, 0, product)
    store(scales, 1, exponent)
