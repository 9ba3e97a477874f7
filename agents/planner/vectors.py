"""Adds up rows of a table in the processor's vector registers.

Written as a loop, the sum would be stored and loaded again for each row, since the compiler cannot
tell that it does not overlap the table.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _add_rows(context: Any, table: Any, indices: Any, count: Any, total: Any) -> Any:
    """`total[:] = table[indices[:count]].sum(axis=0)`, for fields of records that hold int16."""
    row = ir.VectorType(ir.IntType(16), total.shape[0])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, chosen, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (0, 1, 3)
        )
        rows = builder.bitcast(rows, row.as_pointer())
        running = cgutils.alloca_once_value(builder, row(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            index = builder.load(builder.gep(chosen, [loop.index]))
            added = builder.load(builder.gep(rows, [index]), align=2)
            builder.store(builder.add(builder.load(running), added), running)
        builder.store(builder.load(running), builder.bitcast(out, row.as_pointer()), align=2)

    return types.void(table, indices, types.intp, total), generate


add_rows: Any = intrinsic(_add_rows)
