"""Forward and backward passes for models with many hidden states, which share a SIMD register.

It compiles once for each number of classes and of registers. Single precision doubles its
speed; sums move to double precision before their rounding can matter. Arrays are flat, and each
row of probabilities is padded to a multiple of `LANES`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

LANES = 16
ROWS = 4
"""The sums that run side by side. There is one class, or a multiple of this many."""
_STRIDE = 4
"""The photons between rescalings."""
_FLOOR = np.float32(1e-16)
"""The chance of passing to any state and class at a rescaling, so that nothing underflows."""
_FLUSH = 8192
"""The photons between moves of the sums to double precision."""
_MACHINE = ir.VectorType(ir.FloatType(), LANES)
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_helper = njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)


class _Register(types.Type):
    pass


_REGISTER = _Register("Register")


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Register) -> None:
        super().__init__(manager, kind, _MACHINE)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_MACHINE(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        place = _pointer(context, builder, array, *given)
        return builder.load(builder.bitcast(place, _MACHINE.as_pointer()), align=4)

    return _REGISTER(array, types.int64), code


@intrinsic
def _store(_: Any, array: Any, at: Any, register: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        place = _pointer(context, builder, array, *given[:2])
        builder.store(given[2], builder.bitcast(place, _MACHINE.as_pointer()), align=4)

    return types.void(array, types.int64, register), code


@intrinsic
def _entry(_: Any, array: Any, at: Any) -> Any:
    """One number of an array, in every lane."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _splat(builder, builder.load(_pointer(context, builder, array, *given)))

    return _REGISTER(array, types.int64), code


@intrinsic
def _filled(_: Any, number: Any) -> Any:
    return _REGISTER(types.float32), lambda _, builder, __, given: _splat(builder, given[0])


@intrinsic
def _times(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, given: builder.fmul(*given, flags=["contract"])


@intrinsic
def _plus(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, given: builder.fadd(*given, flags=["contract"])


@intrinsic
def _sum(_: Any, register: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        (total,), mask = given, ir.VectorType(ir.IntType(32), LANES)
        for shift in (8, 4, 2, 1):
            turned = builder.shuffle_vector(total, total, mask([k ^ shift for k in range(LANES)]))
            total = builder.fadd(total, turned)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(register), code


class Sizes(NamedTuple):
    """The tuples' lengths are known to the compiler, which doubles the speed of small models."""

    states: int
    """With one class, a multiple of `ROWS`."""
    registers: tuple[int, ...]
    """An entry for each in a row."""
    classes: tuple[int, ...]


@_helper
def _product(
    sizes: Sizes,
    left: np.ndarray,
    at: int,
    matrices: np.ndarray,
    first: int,
    into: np.ndarray,
    to: int,
) -> None:
    """Each class's row from `left[at]` on, times the matrix from `matrices[first]` on."""
    states, width, classes = sizes.states, LANES * len(sizes.registers), len(sizes.classes)
    for group in range(0, classes, ROWS):
        for j in range(0, width, LANES):
            row = group * width
            a = b = c = d = _filled(0)
            own, column = at + row, first + j
            if classes == 1:
                for i in range(0, states, ROWS):
                    m = column + i * width
                    a = _plus(a, _times(_entry(left, own + i), _load(matrices, m)))
                    b = _plus(b, _times(_entry(left, own + i + 1), _load(matrices, m + width)))
                    c = _plus(c, _times(_entry(left, own + i + 2), _load(matrices, m + 2 * width)))
                    d = _plus(d, _times(_entry(left, own + i + 3), _load(matrices, m + 3 * width)))
                _store(into, to + j, _plus(_plus(a, b), _plus(c, d)))
                continue
            for i in range(states):
                moves = _load(matrices, column + i * width)
                a = _plus(a, _times(_entry(left, own + i), moves))
                b = _plus(b, _times(_entry(left, own + i + width), moves))
                c = _plus(c, _times(_entry(left, own + i + 2 * width), moves))
                d = _plus(d, _times(_entry(left, own + i + 3 * width), moves))
            _store(into, to + row + j, a)
            _store(into, to + row + j + width, b)
            _store(into, to + row + j + 2 * width, c)
            _store(into, to + row + j + 3 * width, d)


@_helper
def _add_outer(
    sizes: Sizes, left: np.ndarray, at: int, right: np.ndarray, into: np.ndarray, first: int
) -> None:
    """Adds the outer products of two sets of rows, over all classes, to a matrix."""
    states, width, classes = sizes.states, LANES * len(sizes.registers), len(sizes.classes)
    for group in range(0, classes, ROWS):
        for j in range(0, width, LANES):
            row = group * width
            own, a = at + row, _load(right, row + j)
            if classes == 1:
                for i in range(states):
                    m = first + j + i * width
                    _store(into, m, _plus(_load(into, m), _times(_entry(left, own + i), a)))
                continue
            b, c = _load(right, row + j + width), _load(right, row + j + 2 * width)
            d = _load(right, row + j + 3 * width)
            for i in range(states):
                m = first + j + i * width
                total = _plus(_load(into, m), _times(_entry(left, own + i), a))
                total = _plus(total, _times(_entry(left, own + i + width), b))
                total = _plus(total, _times(_entry(left, own + i + 2 * width), c))
                _store(into, m, _plus(total, _times(_entry(left, own + i + 3 * width), d)))


@_helper
def _dot(size: int, left: np.ndarray, at: int, right: np.ndarray, to: int) -> float:
    total = _filled(0)
    for k in range(0, size, LANES):
        total = _plus(total, _times(_load(left, at + k), _load(right, to + k)))
    return _sum(total)


@_helper
def _rescale(size: int, rows: np.ndarray, at: int, total: float, scale: float) -> None:
    floor, factor = _filled(_FLOOR * total), _filled(scale)
    for k in range(at, at + size, LANES):
        _store(rows, k, _times(_plus(_load(rows, k), floor), factor))


@njit(**_OPTIONS)
def sweep(
    sizes: Sizes,
    nodes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    groups: np.ndarray,
    model: np.ndarray,
    places: tuple[int, int, int, int, int],
    trail: np.ndarray,
    space: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    found: np.ndarray,
) -> None:
    """Adds each burst's ln(start . product of matrices[node] emissions[kind] . end), and then
    its gradient, to its group's row of `found`. That in the emissions is in their logarithms.

    `model` holds the matrices and then, at these `places`, the emissions, the start, the end, the
    transposed matrices and a row of ones. The gradient is laid out as the first four.
    """
    width = LANES * len(sizes.registers)
    size, matrix = len(sizes.classes) * width, sizes.states * width
    (emissions, start, end, transposed, ones), (behind, shown, scales, sums) = places, space
    waiting, bursts = 0, len(offsets) - 1
    for burst in range(bursts):
        first, length = offsets[burst], offsets[burst + 1] - offsets[burst]
        logarithm, product, row = 0.0, 1.0, found[groups[burst]]
        for k in range(0, size, LANES):
            _store(trail, k, _load(model, start + k))
        for n in range(length):
            at, kind = (n + 1) * size, emissions + kinds[np.uint64(first + n)] * size
            _product(
                sizes, trail, at - size, model, nodes[np.uint64(first + n)] * matrix, trail, at
            )
            for k in range(0, size, LANES):
                _store(trail, at + k, _times(_load(trail, at + k), _load(model, kind + k)))
            if n % _STRIDE == _STRIDE - 1:
                total = _dot(size, trail, at, model, ones)
                scales[np.uint64(n)] = scale = np.float32(1) / total
                _rescale(size, trail, at, total, scale)
                if not 1e-200 < (product := product * scale) < 1e200:
                    logarithm, product = logarithm - math.log(product), 1.0
        total = _dot(size, trail, length * size, model, end)
        row[0] += logarithm + math.log(total / product)
        share = _filled(np.float32(1) / total)
        for k in range(0, size, LANES):
            _store(behind, k, _times(_load(model, end + k), share))
            last = _times(_load(trail, length * size + k), share)
            _store(sums, end + k, _plus(_load(sums, end + k), last))
        for n in range(length - 1, -1, -1):
            at, kind = (n + 1) * size, emissions + kinds[np.uint64(first + n)] * size
            for k in range(0, size, LANES):
                chance = _times(_load(trail, at + k), _load(behind, k))
                _store(sums, kind + k, _plus(_load(sums, kind + k), chance))
            if n % _STRIDE == _STRIDE - 1:
                _rescale(size, behind, 0, _dot(size, behind, 0, model, ones), scales[np.uint64(n)])
            for k in range(0, size, LANES):
                _store(shown, k, _times(_load(behind, k), _load(model, kind + k)))
            node = nodes[np.uint64(first + n)] * matrix
            _product(sizes, shown, 0, model, transposed + node, behind, 0)
            _add_outer(sizes, trail, at - size, shown, sums, node)
            for k in range(0, 0 if n else size, LANES):
                _store(sums, start + k, _plus(_load(sums, start + k), _load(behind, k)))
            waiting += 1
            ends_group = n == 0 and (burst == bursts - 1 or groups[burst + 1] != groups[burst])
            if waiting >= _FLUSH or ends_group:
                for k in range(len(sums)):
                    row[np.uint64(k + 1)] += sums[np.uint64(k)]
                    sums[np.uint64(k)] = 0
                waiting = 0
