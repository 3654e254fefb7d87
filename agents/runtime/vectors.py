# mypy: disallow-any-explicit
"""Vector operations for rules, which allocate nothing and add in a fixed order.

Numba reorders a sum only under `fastmath`, whose rounding depends on the processor and on
inlining. A life must give the same runs on any machine and on either loop.
"""

from collections.abc import Callable, Sized

from agents.rule import Mind, Vector
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import compiled_as, jitable


@jitable
def check_lengths(left: Sized, right: Sized) -> None:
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


@compiled_as(dot)
def _compiled_dot(left: Vector, right: Vector) -> Callable[[Vector, Vector], float]:
    def in_four_sums(left: Vector, right: Vector) -> float:
        """The processor works on four sums at once, where one would keep it waiting."""
        check_lengths(left, right)
        first = second = third = fourth = -0.0
        for block in range(len(right) // 4):
            first += left[4 * block] * right[4 * block]
            second += left[4 * block + 1] * right[4 * block + 1]
            third += left[4 * block + 2] * right[4 * block + 2]
            fourth += left[4 * block + 3] * right[4 * block + 3]
        total = (first + third) + (second + fourth)
        for index in range(len(right) & ~3, len(right)):
            total += left[index] * right[index]
        return total

    return in_four_sums


@compiled_as(add_scaled)
def _compiled_add(
    target: Vector, factor: float, source: Vector
) -> Callable[[Vector, float, Vector], None]:
    if not str(target.dtype).startswith("float"):
        raise InputError(f"add_scaled adds to floats, not to {target.dtype}")

    def one_by_one(target: Vector, factor: float, source: Vector) -> None:
        check_lengths(target, source)
        gap, stride = target.ctypes.data - source.ctypes.data, source.strides[0]
        if 0 < gap < len(source) * stride and gap % stride == 0:  # a later slice of the source
            for index in range(len(source) - 1, -1, -1):
                target[index] += factor * source[index]
            return
        for index in range(len(source)):
            target[index] += factor * source[index]

    return one_by_one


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
