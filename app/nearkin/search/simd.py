"""SIMD instructions for kernels: a vector of 64 float32 lanes, and two float64 reductions.

Written as plain loops, a leaf's partial sums go through memory at every axis. As one LLVM vector
they stay in registers, and LLVM splits the vector to suit the processor that it compiles for.

Each function emits LLVM code, and kernels call it without its first argument, the builder.
Offsets count from the start of a contiguous float32 array of any shape, and are not checked.
A mask is an int64 with one bit for each lane.
"""

from functools import reduce
from typing import Any

from llvmlite import ir

from nearkin.jit import FLOAT64, INT64, emit_loop, emit_variable, instruction, value_type

WIDTH = 64

_LLVM_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_VECTOR = value_type(_LLVM_VECTOR)
FUSED = ("contract",)  # Allows fused multiply-add, and nothing that would mistreat NaN.
_REDUCTION_WIDTH = 4  # LLVM would choose 16, which leaves most short sums to its scalar loop.


@instruction(_VECTOR, 1)
def splat(builder: Any, value: Any) -> Any:
    """A float32 in every lane."""
    return emit_splat(builder, value)


@instruction(_VECTOR, 2)
def load(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(emit_address(builder, array, offset, _LLVM_VECTOR), align=4)


@instruction(INT64, 3)
def store(builder: Any, array: Any, offset: Any, vector: Any) -> Any:
    builder.store(vector, emit_address(builder, array, offset, _LLVM_VECTOR), align=4)
    return offset


@instruction(_VECTOR, 2)
def add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=FUSED)


@instruction(_VECTOR, 2)
def subtract(builder: Any, left: Any, right: Any) -> Any:
    return builder.fsub(left, right)


@instruction(_VECTOR, 2)
def multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=FUSED)


@instruction(_VECTOR, 1)
def absolute(builder: Any, vector: Any) -> Any:
    return _absolute(builder, vector)


@instruction(_VECTOR, 2)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    """Keeps a NaN on the left, which is how unused lanes stay out of every result."""
    return builder.select(builder.fcmp_ordered("<", left, right), right, left)


@instruction(_VECTOR, 2)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    """Keeps a NaN on the left, as `maximum` does."""
    return emit_minimum(builder, left, right)


@instruction(INT64, 2)
def at_most(builder: Any, vector: Any, limit: Any) -> Any:
    """The mask of the lanes that are not above a float32, and not NaN."""
    flags = builder.fcmp_ordered("<=", vector, emit_splat(builder, limit))
    return builder.bitcast(flags, ir.IntType(WIDTH))


@instruction(INT64, 1)
def count_bits(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@instruction(INT64, 1)
def lowest_bit(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, ir.IntType(1)(0))


@instruction(FLOAT64, 3)
def sum_absolute_differences(builder: Any, left: Any, right: Any, count: Any) -> Any:
    """Over the first `count` values of two float64 arrays, in the same order on any processor."""
    return _sum_differences(builder, left, right, count, squared=False)


@instruction(FLOAT64, 3)
def sum_squared_differences(builder: Any, left: Any, right: Any, count: Any) -> Any:
    """Over the first `count` values of two float64 arrays, in the same order on any processor."""
    return _sum_differences(builder, left, right, count, squared=True)


def emit_minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), right, left)


def _sum_differences(builder: Any, left: Any, right: Any, count: Any, squared: bool) -> Any:
    whole = builder.and_(count, count.type(-_REDUCTION_WIDTH))
    loops = [(count.type(0), whole, _REDUCTION_WIDTH), (whole, count, 1)]
    partial_sums = []
    for start, stop, width in loops:
        vector_type = ir.VectorType(ir.DoubleType(), width)
        total = emit_variable(builder, vector_type(None))
        with emit_loop(builder, start, stop, width) as axis:
            first = builder.load(emit_address(builder, left, axis, vector_type), align=8)
            second = builder.load(emit_address(builder, right, axis, vector_type), align=8)
            delta = builder.fsub(first, second)
            term = builder.fmul(delta, delta) if squared else _absolute(builder, delta)
            builder.store(builder.fadd(builder.load(total), term), total)
        lanes = builder.load(total)
        partial_sums += [builder.extract_element(lanes, count.type(at)) for at in range(width)]
    return reduce(builder.fadd, partial_sums)


def emit_address(builder: Any, array: Any, offset: Any, vector_type: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), vector_type.as_pointer())


def emit_splat(builder: Any, value: Any, width: int = WIDTH) -> Any:
    empty = ir.VectorType(value.type, width)(ir.Undefined)
    first_lane = builder.insert_element(empty, value, ir.IntType(32)(0))
    all_from_first = ir.VectorType(ir.IntType(32), width)(None)
    return builder.shuffle_vector(first_lane, first_lane, all_from_first)


def _absolute(builder: Any, vector: Any) -> Any:
    name = f"llvm.fabs.v{vector.type.count}{vector.type.element.intrinsic_name}"
    signature = ir.FunctionType(vector.type, [vector.type])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, [vector])
