"""Two vector operations, which compile to SIMD code with a fixed order of additions.

Numba vectorises a sum only under `fastmath`, whose rounding depends on the processor and on
inlining. A life must give the same runs on any machine and on either loop.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from agents.rule import Vector

_LANES = ir.VectorType(ir.DoubleType(), 4)  # one situation


def dot(left: Vector, right: Vector) -> float:
    return float(left @ right)


def add_scaled(target: Vector, factor: float, source: Vector) -> None:
    """`target += factor * source`, without a temporary array."""
    target += factor * source


def _block(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _LANES.as_pointer())


@intrinsic
def _products(typing: Any, sums: Any, left: Any, right: Any, index: Any) -> Any:
    """The four `sums`, each plus the product of one of the four pairs from `index` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factors = [
            builder.load(_block(context, builder, signature.args[i], values[i], values[3]), align=8)
            for i in (1, 2)
        ]
        lanes, result = _LANES(ir.Undefined), values[0]
        for lane in range(4):
            so_far = builder.extract_value(result, lane)
            lanes = builder.insert_element(lanes, so_far, ir.IntType(32)(lane))
        lanes = builder.fadd(lanes, builder.fmul(*factors))
        for lane in range(4):
            total = builder.extract_element(lanes, ir.IntType(32)(lane))
            result = builder.insert_value(result, total, lane)
        return result

    return sums(sums, left, right, types.intp), build


@intrinsic
def _add_four(typing: Any, target: Any, factor: Any, source: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to, of = (_block(context, builder, signature.args[i], values[i], values[3]) for i in (0, 2))
        factors = _LANES(ir.Undefined)
        for lane in range(4):
            factors = builder.insert_element(factors, values[1], ir.IntType(32)(lane))
        change = builder.fmul(factors, builder.load(of, align=8))
        builder.store(builder.fadd(builder.load(to, align=8), change), to, align=8)

    return types.none(target, types.float64, source, types.intp), build


def _plain(*arrays: Any) -> bool:
    return all(a.dtype == types.float64 and a.ndim == 1 and a.layout == "C" for a in arrays)


@overload(dot, jit_options={"forceinline": True})
def _compiled_dot(left: Vector, right: Vector) -> Callable[..., float] | None:
    def blocks(left: Vector, right: Vector) -> float:
        sums = (-0.0, -0.0, -0.0, -0.0)
        for block in range(len(right) // 4):
            sums = _products(sums, left, right, 4 * block)
        total = (sums[0] + sums[2]) + (sums[1] + sums[3])
        for index in range(len(right) & ~3, len(right)):
            total += left[index] * right[index]
        return total

    return blocks if _plain(left, right) else None


@overload(add_scaled, jit_options={"forceinline": True})
def _compiled_add(target: Vector, factor: float, source: Vector) -> Callable[..., None] | None:
    def blocks(target: Vector, factor: float, source: Vector) -> None:
        for block in range(len(source) // 4):
            _add_four(target, factor, source, 4 * block)
        for index in range(len(source) & ~3, len(source)):
            target[index] += factor * source[index]

    return blocks if _plain(target, source) else None
