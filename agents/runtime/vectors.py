"""Vector operations, which compile to SIMD code with a fixed order of additions.

Numba vectorises a sum only under `fastmath`, whose rounding depends on the processor and on
inlining. A life must give the same runs on any machine and on either loop.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from agents.rule import Mind, Vector
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import compiled_as, jitable

_LANES = ir.VectorType(ir.DoubleType(), 4)  # one situation


@jitable
def check_lengths(left: Any, right: Any) -> None:
    """Free for arrays of a mind, whose lengths are known when compiling."""
    if len(left) != len(right):
        raise InputError("the rule combines two vectors of different lengths")


def dot(left: Vector, right: Vector) -> float:
    check_lengths(left, right)
    return float(left @ right)


def add_scaled(target: Vector, factor: float, source: Vector) -> None:
    """`target += factor * source`, without a temporary array."""
    check_lengths(target, source)
    target += factor * source


def sounding(gains: Vector, inputs: Vector, shifts: Vector, first: int) -> int:
    """A bit for each of four inputs from `first` on, set if `gain * input + shift` is not 0."""
    values = (gains[i] * inputs[i] + shifts[i] for i in range(first, first + 4))
    return sum(1 << lane for lane, value in enumerate(values) if value)


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


@jitable
def dense_inputs(mind: Mind) -> int:
    """How many inputs come before the one-hot ones and the constant."""
    return len(mind.inputs) - 1 - len(mind.places)


@jitable
def weigh(mind: Mind, row: Vector, inputs: Vector) -> float:
    """`dot(row, inputs)`, at a cost that does not grow with the number of places."""
    if not len(mind.places):
        return dot(row, inputs)
    check_lengths(row, mind.inputs)
    dense = dense_inputs(mind)
    return dot(row[:dense], inputs[:dense]) + float(row[mind.place] + row[-1])


@jitable
def add_inputs(mind: Mind, row: Vector, factor: float, inputs: Vector) -> None:
    """`add_scaled(row, factor, inputs)`, likewise."""
    if not len(mind.places):
        return add_scaled(row, factor, inputs)
    check_lengths(row, mind.inputs)
    dense = dense_inputs(mind)
    add_scaled(row[:dense], factor, inputs[:dense])
    row[mind.place] += factor
    row[-1] += factor


@jitable
def touched_count(mind: Mind) -> int:
    """How many inputs can have been on in this run. `touched` gives their indices."""
    return dense_inputs(mind) + 1 + (mind.visits if len(mind.places) else 0)


@jitable
def touched(mind: Mind, entry: int) -> int:
    dense = dense_inputs(mind)
    if entry < dense or not len(mind.places):
        return entry
    return len(mind.inputs) - 1 if entry == dense else int(mind.places[entry - dense - 1])


@jitable
def release(mind: Mind, row: Vector, factor: float, trace: Vector) -> None:
    """`row += factor * trace`, and clear the trace, over the inputs that this run touched."""
    check_lengths(row, mind.inputs)
    check_lengths(trace, mind.inputs)
    if not len(mind.places):
        add_scaled(row, factor, trace)
    for entry in range(touched_count(mind)):
        index = touched(mind, entry)
        if len(mind.places):
            row[index] += factor * trace[index]
        trace[index] = 0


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


@intrinsic
def _sounding(typing: Any, gains: Any, inputs: Any, shifts: Any, first: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        gain, given, shift = (
            builder.load(_block(context, builder, signature.args[i], values[i], values[3]), align=8)
            for i in range(3)
        )
        coded = builder.fadd(builder.fmul(gain, given), shift)
        flags = builder.fcmp_unordered("!=", coded, _LANES(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(4)), ir.IntType(64))

    return types.int64(gains, inputs, shifts, types.intp), build


@compiled_as(sounding)
def _compiled_sounding(gains: Vector, inputs: Vector, shifts: Vector, first: int) -> Any:
    def block(gains: Vector, inputs: Vector, shifts: Vector, first: int) -> int:
        return int(_sounding(gains, inputs, shifts, first))

    return block if _plain(gains, inputs, shifts) else None


@intrinsic
def _trailing_zeros(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return bits(bits), build


@compiled_as(lowest_bit)
def _compiled_lowest_bit(bits: int) -> Callable[..., int]:
    def instruction(bits: int) -> int:
        return int(_trailing_zeros(bits))

    return instruction


@compiled_as(dot)
def _compiled_dot(left: Vector, right: Vector) -> Callable[..., float]:
    def blocks(left: Vector, right: Vector) -> float:
        check_lengths(left, right)
        sums = (-0.0, -0.0, -0.0, -0.0)
        for block in range(len(right) // 4):
            sums = _products(sums, left, right, 4 * block)
        total = (sums[0] + sums[2]) + (sums[1] + sums[3])
        for index in range(len(right) & ~3, len(right)):
            total += left[index] * right[index]
        return total

    def one_by_one(left: Vector, right: Vector) -> float:
        check_lengths(left, right)
        return float((left * right).sum())

    return blocks if _plain(left, right) else one_by_one


@compiled_as(add_scaled)
def _compiled_add(target: Vector, factor: float, source: Vector) -> Callable[..., None]:
    def blocks(target: Vector, factor: float, source: Vector) -> None:
        check_lengths(target, source)
        for block in range(len(source) // 4):
            _add_four(target, factor, source, 4 * block)
        for index in range(len(source) & ~3, len(source)):
            target[index] += factor * source[index]

    return blocks if _plain(target, source) else add_scaled
