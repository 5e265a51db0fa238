"""Eight numbers that a kernel treats as one, so that it runs eight models at the cost of one.

Arithmetic and the functions below take `Lanes` or plain floats. numba vectorises only whole loops,
and the library's exp and log not at all. Its cache misses an edit to this file: clear it after one.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_FLAGS = ("contract", "nsz")
_MACHINE = ir.VectorType(ir.DoubleType(), LANES)
_ROUNDING = 1.5 * 2**52
"""Added to a float, it leaves the nearest whole number in the lowest bits."""
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_TYPE = _Lanes()


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _MACHINE)


def _place(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _MACHINE.as_pointer()), [at])


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Group `at` of a contiguous array of floats."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.load(_place(context, builder, array, *given), align=8)

    return _TYPE(array, types.int64), code


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[2], _place(context, builder, array, *given[:2]), align=8)

    return types.void(array, types.int64, _TYPE), code


def _elementwise(function: Any, emit: Callable, arguments: int, scalars: bool = True) -> Any:
    """Teaches numba a function, whose instructions `emit` writes for floats and lanes alike."""

    def result(*kinds: Any) -> Any:
        if len(kinds) == arguments and all(k == _TYPE or k in types.number_domain for k in kinds):
            return _TYPE if _TYPE in kinds else types.float64 if scalars else None
        return None

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if kind != _TYPE:
                value = context.cast(builder, value, kind, types.float64)
            if kind != _TYPE == signature.return_type:
                value = builder.insert_element(_MACHINE(None), value, ir.IntType(32)(0))
                return builder.shuffle_vector(value, value, _like(value, ir.IntType(32))(None))
            return value

        return emit(builder, *map(widened, given, signature.args))

    typer = (lambda x: result(x)) if arguments == 1 else (lambda x, y: result(x, y))
    type_callable(function)(lambda _: typer)
    mixes = [(_Lanes,) * arguments] + [(types.Number,) * arguments] * scalars
    for kinds in mixes + [(_Lanes, types.Number), (types.Number, _Lanes)] * (arguments - 1):
        lower_builtin(function, *kinds)(lower)
    return function


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, LANES) if value.type == _MACHINE else element


def _call(name: str, builder: Any, *values: Any) -> Any:
    kind = values[0].type
    name = f"llvm.{name}.{f'v{LANES}' * (kind == _MACHINE)}f64"
    declared = ir.FunctionType(kind, [kind] * len(values))
    return builder.call(get_or_insert_function(builder.module, declared, name), values)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    def step(total: Any, coefficient: Any) -> Any:
        return _call("fmuladd", builder, total, x, coefficient)

    return reduce(step, map(x.type, reversed(coefficients)))


def _exp(builder: Any, x: Any) -> Any:
    """To 3e-10, for x within ±700."""
    real, whole = x.type, _like(x, ir.IntType(64))
    rounded = _call("fmuladd", builder, x, real(1 / math.log(2)), real(_ROUNDING))
    rest = _call("fmuladd", builder, builder.fsub(rounded, real(_ROUNDING)), real(-math.log(2)), x)
    near = _polynomial(builder, rest, [1 / math.factorial(n) for n in range(9)])
    power = builder.shl(builder.bitcast(rounded, whole), whole(52))
    return builder.bitcast(builder.add(builder.bitcast(near, whole), power), real)


def _log(builder: Any, x: Any) -> Any:
    """To 1e-12, for x > 0: x = m 2^e with m near 1, and ln m = 2 atanh((m - 1) / (m + 1))."""
    real, whole = x.type, _like(x, ir.IntType(64))
    bits = builder.bitcast(x, whole)
    power = builder.ashr(builder.sub(bits, whole(_ROOT_HALF_BITS)), whole(52))
    near = builder.bitcast(builder.sub(bits, builder.shl(power, whole(52))), real)
    ratio = builder.fdiv(builder.fsub(near, real(1.0)), builder.fadd(near, real(1.0)))
    series = _polynomial(builder, builder.fmul(ratio, ratio), [2 / n for n in range(1, 14, 2)])
    power = builder.sitofp(builder.trunc(power, _like(x, ir.IntType(32))), real)
    return _call("fmuladd", builder, power, real(math.log(2)), builder.fmul(ratio, series))


def _pick(comparison: str, builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _named(emit: Callable, arguments: int) -> Any:
    return _elementwise(lambda *_: None, emit, arguments)


exp, log, sqrt = _named(_exp, 1), _named(_log, 1), _named(partial(_call, "sqrt"), 1)
larger, smaller = _named(partial(_pick, ">"), 2), _named(partial(_pick, "<"), 2)
copysign = _named(partial(_call, "copysign"), 2)
for _name in ("add", "sub", "mul", "truediv"):
    _emit = getattr(ir.IRBuilder, "f" + _name.removeprefix("true"))
    _elementwise(getattr(operator, _name), partial(_emit, flags=_FLAGS), 2, scalars=False)
