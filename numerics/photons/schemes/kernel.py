"""The forward and backward passes over a chain of tabulated matrices, one matrix a photon.

A molecule belongs to one of C classes for a whole burst, and moves among M states. The M x C
probabilities are one SIMD vector that stays in registers. numba vectorises loops only, so the few
operations on such vectors are written as LLVM instructions. Each shape compiles when first used.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64, njit, types
from numba.extending import intrinsic, models, register_model

STRIDE = 16
"""The photons between rescalings."""
_FLOOR = 1e-100
"""No state's probability falls below this, so that the other pass's vector cannot overflow."""
_FUSED = ("contract",)


def padded(size: int) -> int:
    """The length of the vector that holds this many numbers."""
    return 2 if size <= 2 else 4 if size <= 4 else -(-size // 8) * 8


class _Vector(types.Type):
    """State j of class q is element j C + q."""

    def __init__(self, states: int, classes: int) -> None:
        self.states, self.classes, self.width = states, classes, padded(states * classes)
        self.machine = ir.VectorType(ir.DoubleType(), self.width)
        super().__init__(f"Vector({states}, {classes})")

    def pick(self, builder: Any, value: Any, elements: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), self.width), elements)
        return builder.shuffle_vector(value, value, mask)

    def each_state(self, builder: Any, value: Any) -> list[Any]:
        """Each state's probabilities, repeated to fill a vector."""
        within = [k % self.classes for k in range(self.width)]
        firsts = range(0, self.states * self.classes, self.classes)
        return [self.pick(builder, value, [first + q for q in within]) for first in firsts]

    def rows(self, context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int) -> list:
        """Pointers to the rows of block `at` in an array of blocks of `count` vectors."""
        data = context.make_array(kind)(context, builder, array).data
        first = builder.mul(at, at.type(count * self.width))
        offsets = (builder.add(first, at.type(row * self.width)) for row in range(count))
        pointers = (builder.gep(data, [offset]) for offset in offsets)
        return [builder.bitcast(pointer, self.machine.as_pointer()) for pointer in pointers]


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine)


@intrinsic
def _load(_: Any, states: Any, classes: Any, array: Any, at: Any) -> Any:
    vector = _Vector(len(states), len(classes))

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        (row,) = vector.rows(context, builder, array, given[2], given[3], 1)
        return builder.load(row, align=8, typ=vector.machine)

    return vector(states, classes, array, types.int64), code


@intrinsic
def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        (row,) = vector.rows(context, builder, array, given[0], given[1], 1)
        builder.store(given[2], row, align=8)

    return types.void(array, types.int64, vector), code


@intrinsic
def _times(_: Any, vector: Any, matrices: Any, at: Any) -> Any:
    """The vector times matrix `at`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        rows = vector.rows(context, builder, matrices, given[1], given[2], vector.states)
        terms = [
            builder.fmul(factor, builder.load(row, align=8, typ=vector.machine), flags=_FUSED)
            for factor, row in zip(vector.each_state(builder, given[0]), rows, strict=True)
        ]

        def total(parts: list) -> Any:
            # A fused sum saves work but takes longer, which is all that counts in a short vector.
            flags = _FUSED if vector.width > 4 else ()
            return reduce(lambda a, b: builder.fadd(a, b, flags=flags), parts)

        # Two sums side by side halve the wait for the result, which the next photon needs.
        return total([total(half) for half in (terms[::2], terms[1::2]) if half])

    return vector(vector, matrices, types.int64), code


@intrinsic
def _add_outer(_: Any, matrices: Any, at: Any, left: Any, right: Any) -> Any:
    """Adds the outer product of two vectors, class by class, to matrix `at`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        rows = left.rows(context, builder, matrices, given[0], given[1], left.states)
        for factor, row in zip(left.each_state(builder, given[2]), rows, strict=True):
            term = builder.fmul(factor, given[3], flags=_FUSED)
            old = builder.load(row, align=8, typ=left.machine)
            builder.store(builder.fadd(old, term, flags=_FUSED), row, align=8)

    return types.void(matrices, types.int64, left, right), code


@intrinsic
def _scaled(_: Any, vector: Any, factor: Any, other: Any) -> Any:
    """vector * factor + other."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first = builder.insert_element(given[0], given[1], ir.IntType(32)(0))
        product = builder.fmul(given[0], vector.pick(builder, first, [0] * vector.width))
        return builder.fadd(product, given[2])

    return vector(vector, float64, other), code


@intrinsic
def _dot(_: Any, left: Any, right: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        product, size = builder.fmul(*given), left.states * left.classes
        terms = [builder.extract_element(product, ir.IntType(32)(k)) for k in range(size)]
        while len(terms) > 1:
            terms = [*terms[2:], builder.fadd(terms[0], terms[1])]
        return terms[0]

    return float64(left, right), code


START, END, BY_START, BY_END, _ZERO, _ONE, _TINY = range(7)
"""The rows of the vectors that `sweep` takes."""


def blank_vectors(width: int) -> np.ndarray:
    return np.repeat([[0], [0], [0], [0], [0], [1], [_FLOOR]], width, axis=1)


@njit(cache=True, nogil=True, error_model="numpy")
def sweep(
    states: tuple,
    classes: tuple,
    symbols: np.ndarray,
    offsets: np.ndarray,
    matrices: np.ndarray,
    transposed: np.ndarray,
    by_matrices: np.ndarray,
    vectors: np.ndarray,
    trail: np.ndarray,
    scales: np.ndarray,
) -> float:
    """The sum over bursts of ln(start . matrices[symbols] . end). Adds up its gradient too.

    Each photon must wait for the one before, so the two passes run side by side, from both ends of
    the burst to its middle, and then on through each other's trail. The lengths of `states` and
    `classes` fix the shape. `trail` and `scales` are working space.
    """
    zero, one = _load(states, classes, vectors, _ZERO), _load(states, classes, vectors, _ONE)
    tiny, start = _load(states, classes, vectors, _TINY), _load(states, classes, vectors, START)
    by_start, by_end, total, product = zero, zero, 0.0, 1.0
    for burst in range(len(offsets) - 1):
        length, spare = offsets[burst + 1] - offsets[burst], symbols[offsets[burst]]
        half, odd = length >> 1, length & 1
        first, last = offsets[burst] + odd, offsets[burst + 1] - 1
        forward = _times(start, matrices, spare) if odd else start
        backward, strides = _load(states, classes, vectors, END), (half + STRIDE - 1) // STRIDE
        for stride in range(strides):
            for n in range(stride * STRIDE, min((stride + 1) * STRIDE, half)):
                _store(trail, 2 * n, forward)
                _store(trail, 2 * n + 1, backward)
                forward = _times(forward, matrices, symbols[np.uint64(first + n)])
                backward = _times(backward, transposed, symbols[np.uint64(last - n)])
            ahead, behind = _dot(forward, one), _dot(backward, one)
            scales[2 * stride], scales[2 * stride + 1] = 1 / ahead, 1 / behind
            forward, backward = (
                _scaled(forward, 1 / ahead, tiny),
                _scaled(backward, 1 / behind, tiny),
            )
            product *= ahead * behind
            if not 1e-15 < product < 1e15:
                total, product = total + math.log(product), 1.0
        norm = _dot(forward, backward)
        total, product = total + math.log(product * norm), 1.0
        forward, backward = _scaled(forward, 1 / norm, zero), _scaled(backward, 1 / norm, zero)
        for stride in range(strides - 1, -1, -1):
            backward = _scaled(backward, scales[2 * stride], zero)
            forward = _scaled(forward, scales[2 * stride + 1], zero)
            for n in range(min((stride + 1) * STRIDE, half) - 1, stride * STRIDE - 1, -1):
                early, late = symbols[np.uint64(first + n)], symbols[np.uint64(last - n)]
                _add_outer(by_matrices, early, _load(states, classes, trail, 2 * n), backward)
                _add_outer(by_matrices, late, forward, _load(states, classes, trail, 2 * n + 1))
                backward = _times(backward, transposed, early)
                forward = _times(forward, matrices, late)
        if odd:
            _add_outer(by_matrices, spare, start, backward)
            backward = _times(backward, transposed, spare)
        by_start, by_end = _scaled(backward, 1.0, by_start), _scaled(forward, 1.0, by_end)
    _store(vectors, BY_START, by_start)
    _store(vectors, BY_END, by_end)
    return total
