"""Drawing from a cumulative distribution in one vector comparison.

Numba unrolls a loop this short into single comparisons, which take most of the machine's time.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gridrobot_env.support.jit import compiled_as


def count_below(table: Any, row: int, point: float) -> int:
    """How many entries of a row, its last one aside, lie below `point`."""
    return int((table[row, :-1] < point).sum())


@intrinsic
def _count(typing: Any, table: Any, row: Any, point: Any) -> Any:
    """`table` is a field of a record, so its width is known when compiling."""
    width = table.shape[1]
    lanes = ir.VectorType(ir.DoubleType(), width - 1)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        first = builder.gep(data, [builder.mul(values[1], values[1].type(width))])
        entries = builder.load(builder.bitcast(first, lanes.as_pointer()), align=8)
        points = lanes(ir.Undefined)
        for lane in range(lanes.count):
            points = builder.insert_element(points, values[2], ir.IntType(32)(lane))
        below = builder.fcmp_ordered("<", entries, points)
        count = builder.ctpop(builder.bitcast(below, ir.IntType(lanes.count)))
        resize = builder.zext if lanes.count < 64 else builder.trunc
        return resize(count, ir.IntType(64))

    return types.int64(table, types.int64, types.float64), build


@compiled_as(count_below)
def _compiled(table: Any, row: int, point: float) -> Callable[..., int] | None:
    def in_one(table: Any, row: int, point: float) -> int:
        return int(_count(table, row, point))

    return in_one if isinstance(table, types.NestedArray) and table.dtype == types.float64 else None
