"""Sums that stay in the processor's vector registers. Their sizes are those of records' fields.

Written as a loop, a sum of rows would be stored and loaded again for each row, since the compiler
cannot tell that it does not overlap the table. A dot product would take four times as long.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _whole(context: Any, builder: Any, kind: Any, array: Any, length: int) -> Any:
    """A pointer to an array's data, as vectors of this length."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), length)
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, vector.as_pointer())


def _add_rows(context: Any, table: Any, indices: Any, count: Any, total: Any) -> Any:
    """`total[:] = table[indices[:count]].sum(axis=0)`, for a contiguous table and indices."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = _whole(context, builder, table, arguments[0], total.shape[0])
        out = _whole(context, builder, total, arguments[3], total.shape[0])
        chosen = context.make_array(indices)(context, builder, arguments[1]).data
        add = builder.fadd if isinstance(total.dtype, types.Float) else builder.add
        running = cgutils.alloca_once_value(builder, out.type.pointee(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            index = builder.load(builder.gep(chosen, [loop.index]))
            added = builder.load(builder.gep(rows, [index]), align=2)
            builder.store(add(builder.load(running), added), running)
        builder.store(builder.load(running), out, align=2)

    return types.void(table, indices, types.intp, total), generate


def _dot(context: Any, weights: Any, values: Any) -> Any:
    """`weights @ values`, for contiguous float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        length = values.shape[0]
        factors = [
            builder.load(_whole(context, builder, kind, array, length), align=4)
            for kind, array in zip(signature.args, arguments, strict=True)
        ]
        terms = builder.fmul(*factors, flags=["contract"])
        while length > 1:
            length //= 2
            places = ir.VectorType(ir.IntType(32), length)
            halves = [
                builder.shuffle_vector(terms, terms, places(list(range(first, first + length))))
                for first in (0, length)
            ]
            terms = builder.fadd(*halves, flags=["contract"])
        return builder.extract_element(terms, ir.IntType(32)(0))

    return types.float32(weights, values), generate


add_rows: Any = intrinsic(_add_rows)
dot: Any = intrinsic(_dot)
