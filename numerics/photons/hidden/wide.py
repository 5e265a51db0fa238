"""Forward and backward passes for models with many hidden states, which share a SIMD register.

It compiles once for each `Shape`. Single precision doubles its speed; sums move to double
precision before their rounding can matter. Arrays are flat. The instructions share this file with
the kernel, because numba's cache misses an edit to another.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import alloca_once_value, for_range, pack_array, unpack_tuple
from numba.extending import intrinsic, models, register_model

LANES = 16
SIDE_BY_SIDE = 4
"""The fewest sums that keep the processor busy: those of as many rows, or of a lone row's parts."""
_QUEUE = (0,) * SIDE_BY_SIDE
_STRIDE = 4
"""The photons between rescalings."""
_FLOOR = np.float32(1e-16)
"""The chance of passing to any state and class at a rescaling, so that nothing underflows."""
_FLUSH = 8192
"""The photons between moves of the sums to double precision."""
_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_FUSED = ("contract",)


class Shape(NamedTuple):
    """A vector of probabilities is [row, state, class of the row], and each row is padded to whole
    registers. The sizes are the lengths of tuples, which the compiler knows."""

    rows: tuple[int, ...]
    """One, or a multiple of `SIDE_BY_SIDE`."""
    registers: tuple[int, ...]
    """Of a row."""
    classes: tuple[int, ...]
    """Of a row. A matrix has each entry once for each of them."""


class _Vector(types.Type):
    """A list of registers, row after row."""

    def __init__(self, rows: int, registers: int, classes: int) -> None:
        self.rows, self.registers, self.classes = rows, registers, classes
        self.machine = ir.ArrayType(_REGISTER, rows * registers)
        super().__init__(f"WideVector({rows}, {registers}, {classes})")

    def tiles(self, context: Any) -> Iterator[tuple[range, range]]:
        """Rows and columns of registers, as many at a time as the processor can hold."""
        room = 12 if "+avx512f" in context.codegen().magic_tuple()[2] else SIDE_BY_SIDE
        wide = min(self.registers, room // SIDE_BY_SIDE)
        high = SIDE_BY_SIDE * (room // SIDE_BY_SIDE // wide)
        for row, column in product(range(0, self.rows, high), range(0, self.registers, wide)):
            yield range(self.rows)[row:][:high], range(self.registers)[column:][:wide]

    def state(self, builder: Any, numbers: Any, row: int, state: Any) -> Any:
        """A state's probabilities in a row's classes, repeated to fill a register."""
        own = ir.VectorType(ir.FloatType(), self.classes)
        first = builder.gep(numbers, [state.type(row * self.registers * LANES)])
        entry = builder.load(
            builder.gep(builder.bitcast(first, own.as_pointer()), [state]), align=4
        )
        return _shuffled(builder, entry, lambda lane: lane % self.classes)

    def entries(self, builder: Any, matrix: Any, state: Any, column: int) -> Any:
        """Points to a register of the matrix's row for this state."""
        rows = builder.bitcast(matrix, ir.ArrayType(_REGISTER, self.registers).as_pointer())
        return builder.gep(rows, [state, state.type(column)])


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _shuffled(builder: Any, numbers: Any, source: Callable[[int], int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), LANES)([*map(source, range(LANES))])
    return builder.shuffle_vector(numbers, numbers, mask)


def _plus_product(builder: Any, total: Any, left: Any, right: Any) -> Any:
    return builder.fadd(total, builder.fmul(left, right, flags=_FUSED), flags=_FUSED)


def _pairwise(builder: Any, terms: list) -> Any:
    while len(terms) > 1:
        terms = [*terms[2:], builder.fadd(*terms[:2])]
    return terms[0]


@intrinsic
def _load(_: Any, shape: Any, array: Any, at: Any) -> Any:
    vector = _Vector(*map(len, shape))

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first, zero = _pointer(context, builder, array, *given[1:]), given[2].type(0)
        places = (vector.entries(builder, first, zero, k) for k in range(vector.machine.count))
        return pack_array(builder, [builder.load(place, align=4) for place in places])

    return vector(shape, array, types.int64), code


@intrinsic
def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        first, zero = _pointer(context, builder, array, *given[:2]), given[1].type(0)
        for k, register in enumerate(unpack_tuple(builder, given[2])):
            builder.store(register, vector.entries(builder, first, zero, k), align=4)

    return types.void(array, types.int64, vector), code


def _entrywise(instruction: str) -> Any:
    """Between a vector and another, or a number."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
            if right == left:
                others = unpack_tuple(builder, given[1])
            else:
                number = builder.insert_element(_REGISTER(None), given[1], ir.IntType(32)(0))
                others = [_shuffled(builder, number, lambda _: 0)] * left.machine.count
            pairs = zip(unpack_tuple(builder, given[0]), others, strict=True)
            return pack_array(
                builder, [getattr(builder, instruction)(*x, flags=_FUSED) for x in pairs]
            )

        return left(left, left if right == left else types.float32), code

    return operation


_plus, _times = _entrywise("fadd"), _entrywise("fmul")


@intrinsic
def _sum(_: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        total = _pairwise(builder, unpack_tuple(builder, given[0]))
        for shift in (8, 4, 2, 1):
            total = builder.fadd(total, _shuffled(builder, total, shift.__xor__))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(vector), code


@intrinsic
def _product(_: Any, shape: Any, states: Any, left: Any, at: Any, matrices: Any, first: Any) -> Any:
    """The vector from `left[at]` on, times the matrix from `matrices[first]` on."""
    vector = _Vector(*map(len, shape))
    parts = SIDE_BY_SIDE if vector.rows == 1 else 1

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        numbers, whole = _pointer(context, builder, left, *given[2:4]), given[1].type
        matrix, found = _pointer(context, builder, matrices, *given[4:]), {}
        for rows, columns in vector.tiles(context):
            keys = product(rows, columns, range(parts))
            sums = {key: alloca_once_value(builder, _REGISTER(None)) for key in keys}
            with for_range(builder, builder.udiv(given[1], whole(parts))) as loop:
                for part in range(parts):
                    state = builder.add(builder.mul(loop.index, whole(parts)), whole(part))
                    own = {row: vector.state(builder, numbers, row, state) for row in rows}
                    for column in columns:
                        moves = builder.load(
                            vector.entries(builder, matrix, state, column), align=4
                        )
                        for row in rows:
                            total = builder.load(place := sums[row, column, part])
                            builder.store(_plus_product(builder, total, own[row], moves), place)
            for row, column in product(rows, columns):
                terms = [builder.load(sums[row, column, part]) for part in range(parts)]
                found[row, column] = _pairwise(builder, terms)
        return pack_array(builder, [found[key] for key in sorted(found)])

    return vector(shape, types.int64, left, types.int64, matrices, types.int64), code


@intrinsic
def _add_outer(_: Any, states: Any, left: Any, at: Any, right: Any, into: Any, first: Any) -> Any:
    """Adds the outer products of the vector from `left[at]` on and another, over all rows, to the
    matrix from `into[first]` on."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        numbers = _pointer(context, builder, left, *given[1:3])
        matrix, others = (
            _pointer(context, builder, into, *given[4:]),
            unpack_tuple(builder, given[3]),
        )
        for rows, columns in right.tiles(context):
            with for_range(builder, given[0]) as loop:
                own = {row: right.state(builder, numbers, row, loop.index) for row in rows}
                for column in columns:
                    place = right.entries(builder, matrix, loop.index, column)
                    total = builder.load(place, align=4)
                    for row in rows:
                        other = others[row * right.registers + column]
                        total = _plus_product(builder, total, own[row], other)
                    builder.store(total, place, align=4)

    return types.void(types.int64, left, types.int64, right, into, types.int64), code


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, _nrt=False)
def _add_queue(
    shape: Shape, states: int, queues: np.ndarray, queued: np.ndarray, node: int, sums: np.ndarray
) -> None:
    """A queue holds its left factors as the rows of one vector, and then its right ones."""
    size, rows = LANES * len(shape.registers), (_QUEUE, shape.registers, shape.classes)
    left, right = 2 * node * SIDE_BY_SIDE * size, (2 * node + 1) * SIDE_BY_SIDE * size
    for k in range(queued[node] * size, SIDE_BY_SIDE * size):
        queues[np.uint64(left + k)] = 0
    _add_outer(states, queues, left, _load(rows, queues, right), sums, node * states * size)
    queued[node] = 0


@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def sweep(
    shape: Shape,
    states: int,
    nodes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    groups: np.ndarray,
    model: np.ndarray,
    places: tuple[int, int, int, int, int],
    trail: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
    queues: np.ndarray,
    queued: np.ndarray,
    found: np.ndarray,
) -> None:
    """Adds each burst's ln(start . product of matrices[node] emissions[kind] . end), and then
    its gradient, to its group's row of `found`. That in the emissions is in their logarithms.

    `model` holds the matrices and then, at these `places`, the emissions, the start, the end, the
    transposed matrices and a vector of ones. The gradient is laid out as the first four. With one
    row, the `states` are padded to a multiple of `SIDE_BY_SIDE`, and as many outer products wait
    in each node's queue to be added together: fetching its sums costs more than the arithmetic.
    """
    emissions, start, end, transposed, ones = places
    size, matrix = end - start, states * LANES * len(shape.registers)
    waiting, bursts = 0, len(offsets) - 1
    for burst in range(bursts):
        first, length = offsets[burst], offsets[burst + 1] - offsets[burst]
        logarithm, scaled, group = 0.0, 1.0, groups[burst]
        ahead = _load(shape, model, start)
        for n in range(length):
            node = np.int64(nodes[np.uint64(first + n)])
            kind = emissions + kinds[np.uint64(first + n)] * size
            _store(trail, n * size, ahead)
            ahead = _product(shape, states, trail, n * size, model, node * matrix)
            ahead = _times(ahead, _load(shape, model, kind))
            if n % _STRIDE == _STRIDE - 1:
                total = _sum(_times(ahead, _load(shape, model, ones)))
                scales[np.uint64(n)] = scale = np.float32(1) / total
                ahead = _times(_plus(ahead, _FLOOR * total), scale)
                if not 1e-200 < (scaled := scaled * scale) < 1e200:
                    logarithm, scaled = logarithm - math.log(scaled), 1.0
        _store(trail, length * size, ahead)
        total = _sum(_times(ahead, _load(shape, model, end)))
        found[group, 0] += logarithm + math.log(total / scaled)
        share = np.float32(1) / total
        behind = _times(_load(shape, model, end), share)
        _store(sums, end, _plus(_load(shape, sums, end), _times(ahead, share)))
        for n in range(length - 1, -1, -1):
            node = np.int64(nodes[np.uint64(first + n)])
            kind = emissions + kinds[np.uint64(first + n)] * size
            chances = _times(_load(shape, trail, (n + 1) * size), behind)
            _store(sums, kind, _plus(_load(shape, sums, kind), chances))
            if n % _STRIDE == _STRIDE - 1:
                total = _sum(_times(behind, _load(shape, model, ones)))
                behind = _times(_plus(behind, _FLOOR * total), scales[np.uint64(n)])
            shown = _times(behind, _load(shape, model, kind))
            _store(trail, (n + 1) * size, shown)  # the trail there has served
            if len(shape.rows) > 1:
                _add_outer(states, trail, n * size, shown, sums, node * matrix)
            else:
                place = (2 * SIDE_BY_SIDE * node + queued[node]) * size
                _store(queues, place, _load(shape, trail, n * size))
                _store(queues, place + SIDE_BY_SIDE * size, shown)
                queued[node] += 1
                if queued[node] == SIDE_BY_SIDE:
                    _add_queue(shape, states, queues, queued, node, sums)
            behind = _product(
                shape, states, trail, (n + 1) * size, model, transposed + node * matrix
            )
            if n == 0:
                _store(sums, start, _plus(_load(shape, sums, start), behind))
            waiting += 1
            if waiting >= _FLUSH or (
                n == 0 and (burst == bursts - 1 or groups[burst + 1] != group)
            ):
                for each in range(len(queued)):
                    if queued[each]:
                        _add_queue(shape, states, queues, queued, each, sums)
                for k in range(len(sums)):
                    found[np.uint64(group), np.uint64(k + 1)] += sums[np.uint64(k)]
                    sums[np.uint64(k)] = 0
                waiting = 0
