"""Patterns of ±1 packed as bits, and the vector operations that the rule needs on them.

Input `i` is bit `i % 8` of byte `i // 8`, set for +1. One byte gives the signs of eight weights,
which SIMD code handles at once. The order of additions is fixed, so every processor gives the same
result. A vector has room for whole bytes, and its spare entries stay zero.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from agents.rule import Vector
from gridrobot_env.support.jit import compiled_as, jitable
from gridrobot_env.world import draw

Pattern = Any  # a one-dimensional uint8 array

_INT = ir.IntType(32)
_EIGHT = ir.VectorType(ir.DoubleType(), 8)


def width_of(inputs: int) -> int:
    """The bytes of a pattern: its inputs, and at least one more bit for the constant input."""
    return inputs // 8 + 1


def new_vector(inputs: int) -> NDArray[np.float64]:
    """Zeros that start on a cache line, as eight weights across two lines take twice as long."""
    size = 8 * width_of(inputs)
    room = np.zeros(size + 7)
    return room[-room.ctypes.data % 64 // 8 :][:size]


def new_pattern(inputs: int) -> NDArray[np.uint8]:
    """A pattern for `draw_pattern`, which writes up to seven bytes past its end."""
    return np.zeros(width_of(inputs) + 7, np.uint8)


def pack(patterns: NDArray[Any]) -> NDArray[np.uint8]:
    """Rows of ±1 as rows of bytes, with the constant input +1 after the last."""
    constant = np.ones((len(patterns), 1), bool)
    packed = np.packbits(np.hstack([patterns > 0, constant]), axis=1, bitorder="little")
    return np.ascontiguousarray(packed)


def unpack(patterns: NDArray[np.uint8], inputs: int) -> NDArray[np.int64]:
    bits = np.unpackbits(patterns, axis=-1, count=inputs, bitorder="little")
    return 2 * bits.astype(np.int64) - 1


@jitable
def draw_pattern(owner: Any, inputs: int, pattern: Pattern) -> None:
    """Random inputs from `owner.stream`, and the constant one."""
    last = inputs >> 3
    start = 0
    while start <= last:
        bits = draw(owner)
        if last - start < 7:
            bits |= 1 << inputs - 8 * start
        # Eight bytes make one store. A draw has only 62 bits, so the next replaces the eighth.
        for byte in range(8):
            pattern[np.uint64(start) + np.uint64(byte)] = bits >> 8 * byte
        start += 7


class _Code:
    """Writes LLVM code for an intrinsic's arguments, eight entries at a time."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
            if isinstance(kind, types.Array)
        ]
        count = self.arrays[0].nitems
        self.blocks = builder.lshr(count, count.type(3))

    def place(self, array: Any, block: Any) -> Any:
        return self.builder.gep(self.builder.bitcast(array.data, _EIGHT.as_pointer()), [block])

    def load(self, array: Any, block: Any) -> Any:
        return self.builder.load(self.place(array, block), align=8)

    def add(self, array: Any, block: Any, change: Any) -> None:
        total = self.builder.fadd(self.load(array, block), change)
        self.builder.store(total, self.place(array, block), align=8)

    def select(self, byte: Any, where_set: Any, elsewhere: Any) -> Any:
        flags = self.builder.bitcast(byte, ir.VectorType(ir.IntType(1), 8))
        return self.builder.select(flags, where_set, elsewhere)

    def signed(self, values: Any, block: Any) -> Any:
        """Eight values, each times its input. The pattern is the last array."""
        byte = self.builder.load(self.builder.gep(self.arrays[-1].data, [block]))
        return self.select(byte, values, self.builder.fneg(values))

    def shuffle(self, values: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(values, values, ir.VectorType(_INT, len(order))(order))

    def spread(self, value: Any) -> Any:
        return self.shuffle(self.builder.insert_element(_EIGHT(None), value, _INT(0)), [0] * 8)


@intrinsic
def _signed_sum(typing: Any, weights: Any, pattern: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = _Code(context, builder, signature, values)
        sums = cgutils.alloca_once_value(builder, _EIGHT(None))
        with cgutils.for_range(builder, code.blocks) as loop:
            terms = code.signed(code.load(code.arrays[0], loop.index), loop.index)
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        total = builder.load(sums)
        for half in (4, 2, 1):
            lanes = list(range(2 * half))
            total = builder.fadd(*(code.shuffle(total, x) for x in (lanes[:half], lanes[half:])))
        return builder.extract_element(total, _INT(0))

    return types.float64(weights, pattern), build


@intrinsic
def _add_signed(
    typing: Any, first: Any, factor: Any, second: Any, other: Any, pattern: Any, count: Any
) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        code = _Code(context, builder, signature, values)
        factors, index = [code.spread(values[1]), code.spread(values[3])], code.blocks.type

        def add(block: Any, amounts: list[Any]) -> None:
            changes = [code.signed(amount, block) for amount in amounts]
            for array, change in zip(code.arrays, changes, strict=False):
                code.add(array, block, change)

        last = builder.sub(code.blocks, index(1))
        with cgutils.for_range(builder, last) as loop:
            add(loop.index, factors)
        left = builder.sub(values[5], builder.shl(last, index(3)))
        used = builder.trunc(builder.sub(builder.shl(index(1), left), index(1)), ir.IntType(8))
        add(last, [code.select(used, amount, _EIGHT(None)) for amount in factors])

    return types.none(first, types.float64, second, types.float64, pattern, types.intp), build


def signed_sum(weights: Vector, pattern: Pattern) -> float:
    """weights · pattern."""
    return float(weights @ unpack(pattern, len(weights)))


def add_signed(
    first: Vector, factor: float, second: Vector, other: float, pattern: Pattern, count: int
) -> None:
    """`first += factor * pattern` and `second += other * pattern`, compiled as one pass.

    Only for the first `count` entries, which must end in the last byte or just before it.
    """
    signs = unpack(pattern, count)
    first[:count] += factor * signs
    second[:count] += other * signs


@compiled_as(signed_sum)
def _compiled_sum(weights: Vector, pattern: Pattern) -> Callable[..., float]:
    def in_lanes(weights: Vector, pattern: Pattern) -> float:
        return float(_signed_sum(weights, pattern))

    return in_lanes


@compiled_as(add_signed)
def _compiled_add(
    first: Vector, factor: float, second: Vector, other: float, pattern: Pattern, count: int
) -> Callable[..., None]:
    def in_lanes(
        first: Vector, factor: float, second: Vector, other: float, pattern: Pattern, count: int
    ) -> None:
        _add_signed(first, factor, second, other, pattern, count)

    return in_lanes
