"""Instructions that sum one term over the axes, between a leaf's 64 points and one or six queries.

Six queries share each load of points, as in the inner kernel of a matrix product (Goto and
van de Geijn, 2008). They take as many points at a time as leaves their sums in the registers.

Each is called as `(points, axes, queries, starts, sums)`. `points` is (axis, lane), and `starts`
says where each query begins in `queries`. `sums` gets a vector for each query.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from nearkin.jit import INT64, emit_loop, emit_variable, has_avx512, instruction
from nearkin.search.simd import FUSED, WIDTH, emit_address, emit_minimum, emit_splat

BLOCK = 6

_BLOCK_LANES = 64 if has_avx512() else 16


def _summing(term: Callable[[Any, Any, Any], Any], count: int, lanes: int) -> Any:
    vector_type = ir.VectorType(ir.FloatType(), lanes)

    def emit(builder: Any, points: Any, axes: Any, queries: Any, starts: Any, sums: Any) -> Any:
        integer = axes.type
        offsets = [builder.load(builder.gep(starts, [integer(at)])) for at in range(count)]
        rows = [builder.gep(queries, [offset]) for offset in offsets]
        with emit_loop(builder, integer(0), integer(WIDTH), lanes) as lane:
            totals = [emit_variable(builder, vector_type(None)) for _ in rows]
            with emit_loop(builder, integer(0), axes, 1) as axis:
                offset = builder.add(builder.mul(axis, integer(WIDTH)), lane)
                loaded = builder.load(emit_address(builder, points, offset, vector_type), align=4)
                for row, total in zip(rows, totals, strict=True):
                    value = emit_splat(builder, builder.load(builder.gep(row, [axis])), lanes)
                    added = term(builder, loaded, value)
                    builder.store(builder.fadd(builder.load(total), added, flags=FUSED), total)
            for at, total in enumerate(totals):
                offset = builder.add(integer(at * WIDTH), lane)
                place = emit_address(builder, sums, offset, vector_type)
                builder.store(builder.load(total), place, align=4)
        return axes

    return instruction(INT64, 5)(emit)


def _product(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=FUSED)


products_of_one = _summing(_product, 1, WIDTH)
products_of_block = _summing(_product, BLOCK, _BLOCK_LANES)
minima_of_one = _summing(emit_minimum, 1, WIDTH)
minima_of_block = _summing(emit_minimum, BLOCK, _BLOCK_LANES)
