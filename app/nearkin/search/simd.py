"""A numba type that holds 64 float32 values and works on all of them at once.

Written as plain loops, the partial sums of a leaf go through memory at every axis. As one LLVM vector they
stay in registers, and LLVM splits the vector to suit whichever processor it compiles for.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 64

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FUSE = ("contract",)  # Allows fused multiply-add, and nothing that would mistreat NaN.


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))  # type: ignore[no-untyped-call]


def _instruction(result: Any, emit: Callable[..., Any], arity: int) -> Any:
    """Wrap `emit(builder, *arguments)` as a function that kernels can call. Arrays arrive as pointers."""

    def typed(*kinds: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(kinds, values, strict=True)
            ]
            return emit(builder, *arguments)

        return result(*kinds), generate

    # numba reads the number of arguments from the signature.
    return intrinsic([lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c)][arity - 1])


def _address(builder: Any, array: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), _VECTOR.as_pointer())


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _store(builder: Any, array: Any, offset: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(builder, array, offset), align=4)
    return offset


def _absolute(builder: Any, vector: Any) -> Any:
    name = f"llvm.fabs.v{vector.type.count}{vector.type.element.intrinsic_name}"
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])  # type: ignore[no-untyped-call]


def _sum_of_gaps(squared: bool, builder: Any, first: Any, second: Any, count: Any) -> Any:
    """Four axes at a time, then the rest. LLVM's own choice is 16, which leaves most short sums to the rest."""
    whole = builder.and_(count, count.type(-4))
    parts = []
    for width, start, stop in (4, count.type(0), whole), (1, whole, count):
        kind = ir.VectorType(ir.DoubleType(), width)
        total = cgutils.alloca_once_value(builder, kind(None))  # type: ignore[no-untyped-call]
        with cgutils.for_range_slice(builder, start, stop, count.type(width)) as (axis, _):
            ends = (builder.bitcast(builder.gep(array, [axis]), kind.as_pointer()) for array in (first, second))
            gap = builder.fsub(*(builder.load(end, align=8) for end in ends))
            term = builder.fmul(gap, gap) if squared else _absolute(builder, gap)
            builder.store(builder.fadd(builder.load(total), term), total)
        parts += [builder.extract_element(builder.load(total), count.type(lane)) for lane in range(width)]
    return reduce(builder.fadd, parts)


def _at_most(builder: Any, lanes: Any, limit: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered("<=", lanes, _splat(builder, limit)), ir.IntType(WIDTH))


splat = _instruction(_LANES, _splat, 1)
# Offsets count from the start of a contiguous float32 array of any shape, and are not checked.
load = _instruction(_LANES, lambda b, array, offset: b.load(_address(b, array, offset), align=4), 2)
store = _instruction(types.int64, _store, 3)

add = _instruction(_LANES, lambda b, x, y: b.fadd(x, y, flags=_FUSE), 2)
subtract = _instruction(_LANES, lambda b, x, y: b.fsub(x, y), 2)
multiply = _instruction(_LANES, lambda b, x, y: b.fmul(x, y, flags=_FUSE), 2)
absolute = _instruction(_LANES, _absolute, 1)
# Both keep a NaN in their first argument, which is how unused lanes stay out of every result.
maximum = _instruction(_LANES, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x), 2)
minimum = _instruction(_LANES, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), y, x), 2)

# A mask is an int64 with one bit per lane.
at_most = _instruction(types.int64, _at_most, 2)
count_bits = _instruction(types.int64, lambda b, mask: b.ctpop(mask), 1)
lowest_bit = _instruction(types.int64, lambda b, mask: b.cttz(mask, ir.IntType(1)(0)), 1)

# Over the first `count` values of two float64 arrays, in one fixed order on every processor.
sum_of_gaps = _instruction(types.float64, partial(_sum_of_gaps, False), 3)
sum_of_squared_gaps = _instruction(types.float64, partial(_sum_of_gaps, True), 3)
