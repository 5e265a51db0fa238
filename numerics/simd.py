"""The few operations that the kernels need on vectors of probabilities, as LLVM instructions.

A molecule belongs to one of C classes for a whole burst, and moves among M states. The M x C
probabilities of L models are one vector that stays in SIMD registers, which numba, vectorising
loops only, would not arrange. A `shape` is three tuples of lengths M, C and L, so each compiles
when first used. numba's cache of the kernels misses an edit to this file: clear it after one.
"""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.extending import intrinsic, models, register_model

REGISTER = 8
"""The numbers in the widest SIMD register."""
_FUSED = ("contract",)


def padded(size: int) -> int:
    """The length of the vector that holds this many numbers."""
    return size if size <= 2 else 4 if size <= 4 else -(-size // REGISTER) * REGISTER


class _Vector(types.Type):
    """State j of class q in model l of L is element (j C + q) L + l. C and L are powers of two.

    It is a list of registers, since LLVM would take one long vector apart number by number.
    """

    def __init__(self, states: int, classes: int, lanes: int) -> None:
        self.states, self.classes, self.lanes = states, classes, lanes
        self.width = padded(states * classes * lanes)
        self.register = ir.VectorType(ir.DoubleType(), min(self.width, REGISTER))
        self.firsts = range(0, self.width, self.register.count)
        self.machine = ir.ArrayType(self.register, len(self.firsts))
        super().__init__(f"Vector({states}, {classes}, {lanes})")

    def repeated(self, builder: Any, source: list, first: int, count: int) -> list:
        """`count` elements of any vector, repeated to fill this one."""
        size, mask = source[0].type.count, ir.VectorType(ir.IntType(32), self.register.count)
        picks = [[first + (at + k) % count for k in range(mask.count)] for at in self.firsts]
        return [
            builder.shuffle_vector(*[source[pick[0] // size]] * 2, mask([k % size for k in pick]))
            for pick in picks
        ]

    def each_state(self, builder: Any, source: list) -> list[list]:
        """Each state's probabilities, repeated to fill a vector."""
        count = self.classes * self.lanes
        return [self.repeated(builder, source, j * count, count) for j in range(self.states)]

    def rows(self, context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int) -> list:
        """Pointers to the registers of block `at`, in an array of blocks of `count` vectors."""
        data = context.make_array(kind)(context, builder, array).data
        block = builder.bitcast(data, ir.ArrayType(self.machine, count).as_pointer())
        registers = range(self.machine.count)
        return [
            [builder.gep(block, [at, at.type(row), at.type(k)]) for k in registers]
            for row in range(count)
        ]


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine)


def _read(builder: Any, row: list) -> list:
    return [builder.load(pointer, align=8) for pointer in row]


def _write(builder: Any, row: list, registers: list) -> None:
    for pointer, register in zip(row, registers, strict=True):
        builder.store(register, pointer, align=8)


def _each(operation: Any, left: list, right: list, flags: tuple = _FUSED) -> list:
    return [operation(a, b, flags=flags) for a, b in zip(left, right, strict=True)]


@intrinsic
def load(_: Any, shape: Any, array: Any, at: Any) -> Any:
    vector = _Vector(*map(len, shape))

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        (row,) = vector.rows(context, builder, array, given[1], given[2], 1)
        return pack_array(builder, _read(builder, row))

    return vector(shape, array, types.int64), code


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        (row,) = vector.rows(context, builder, array, given[0], given[1], 1)
        _write(builder, row, unpack_tuple(builder, given[2]))

    return types.void(array, types.int64, vector), code


@intrinsic
def times(_: Any, vector: Any, matrices: Any, at: Any) -> Any:
    """The vector times matrix `at`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        rows = vector.rows(context, builder, matrices, given[1], given[2], vector.states)
        factors = vector.each_state(builder, unpack_tuple(builder, given[0]))
        terms = [
            _each(builder.fmul, factor, _read(builder, row))
            for factor, row in zip(factors, rows, strict=True)
        ]
        # A fused sum saves work but takes longer, which is all that counts in a short vector.
        add = partial(_each, builder.fadd, flags=_FUSED if vector.width > 4 else ())
        if vector.width <= 2 * REGISTER:  # two sums side by side halve the next photon's wait
            terms = [reduce(add, half) for half in (terms[::2], terms[1::2]) if half]
        return pack_array(builder, reduce(add, terms))

    return vector(vector, matrices, types.int64), code


@intrinsic
def applied(_: Any, vector: Any, matrices: Any, at: Any) -> Any:
    """Matrix `at` times a vector of one class and one model."""
    size = vector.register.count

    def folded(builder: Any, apart: int, left: Any, right: Any) -> Any:
        """The sums of elements so far apart, from each register in turn."""
        mask = ir.VectorType(ir.IntType(32), size)
        picks = ([(k ^ flip) + size * bool(k & apart) for k in range(size)] for flip in (0, apart))
        return builder.fadd(*(builder.shuffle_vector(left, right, mask(pick)) for pick in picks))

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        rows = vector.rows(context, builder, matrices, given[1], given[2], vector.states)
        factors = unpack_tuple(builder, given[0])
        terms = [
            reduce(builder.fadd, _each(builder.fmul, factors, _read(builder, row))) for row in rows
        ]
        terms += [vector.register(0.0)] * (vector.width - vector.states)
        for halving in range(size.bit_length() - 1):
            terms = [*map(partial(folded, builder, 1 << halving), terms[::2], terms[1::2])]
        return pack_array(builder, terms)

    return vector(vector, matrices, types.int64), code


@intrinsic
def add_outer(_: Any, matrices: Any, at: Any, left: Any, right: Any) -> Any:
    """Adds the outer product of two vectors, class by class, to matrix `at`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        rows = left.rows(context, builder, matrices, given[0], given[1], left.states)
        factors = left.each_state(builder, unpack_tuple(builder, given[2]))
        for factor, row in zip(factors, rows, strict=True):
            term = _each(builder.fmul, factor, unpack_tuple(builder, given[3]))
            _write(builder, row, _each(builder.fadd, _read(builder, row), term))

    return types.void(matrices, types.int64, left, right), code


@intrinsic
def plus(_: Any, left: Any, right: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        terms = (unpack_tuple(builder, vector) for vector in given)
        return pack_array(builder, _each(builder.fadd, *terms))

    return left(left, right), code


@intrinsic
def scaled(_: Any, vector: Any, factors: Any) -> Any:
    """The vector, with each model's part times its own factor."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first, second = (unpack_tuple(builder, each) for each in given)
        second = vector.repeated(builder, second, 0, vector.lanes)
        return pack_array(builder, _each(builder.fmul, first, second))

    return vector(vector, factors), code


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """One number for each model."""
    each = _Vector(1, 1, left.lanes)

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        product = _each(builder.fmul, *(unpack_tuple(builder, vector) for vector in given))
        firsts = range(0, left.states * left.classes * left.lanes, left.lanes)
        terms = [each.repeated(builder, product, first, left.lanes) for first in firsts]
        while len(terms) > 1:
            terms = [*terms[2:], _each(builder.fadd, terms[0], terms[1])]
        return pack_array(builder, terms[0])

    return each(left, right), code


@intrinsic
def exceeds(_: Any, vector: Any, limit: Any) -> Any:
    """Whether any element does."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first = builder.insert_element(vector.register(None), given[1], ir.IntType(32)(0))
        limits = vector.repeated(builder, [first], 0, 1)
        above = map(partial(builder.fcmp_ordered, ">"), unpack_tuple(builder, given[0]), limits)
        bits = builder.bitcast(reduce(builder.or_, above), ir.IntType(vector.register.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, types.float64), code


@intrinsic
def number(_: Any, numbers: Any) -> Any:
    """The first model's, as a float."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.extract_element(unpack_tuple(builder, given[0])[0], ir.IntType(32)(0))

    return types.float64(numbers), code


@intrinsic
def inverse(_: Any, numbers: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        (register,) = unpack_tuple(builder, given[0])
        return pack_array(builder, [builder.fdiv(numbers.register(1.0), register)])

    return numbers(numbers), code


@intrinsic
def binade(_: Any, numbers: Any, exponents: Any) -> Any:
    """The 2^-e that bring positive numbers to between 1 and 2, and `exponents` + e."""
    whole, pair = ir.VectorType(ir.IntType(64), numbers.width), types.UniTuple(numbers, 2)

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        (register,), (total,) = (unpack_tuple(builder, each) for each in given)
        e = builder.sub(builder.lshr(builder.bitcast(register, whole), whole(52)), whole(1023))
        factors = builder.shl(builder.sub(whole(1023), e), whole(52))
        total = builder.fadd(total, builder.sitofp(e, total.type))
        parts = builder.bitcast(factors, total.type), total
        return context.make_tuple(builder, pair, [pack_array(builder, [part]) for part in parts])

    return pair(numbers, exponents), code
