"""A policy that modifies itself: Schmidhuber's incremental self-improvement.

The policy has a distribution for each program cell. The machine draws an instruction from the cell
that it stands on, and the arguments from the cells that follow; each draw is one time step. Three
instructions change the policy or say when it is judged, so the policy decides how it learns.

A row of `policy` is cumulative, which lets a draw do without branches.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from agents.parameters import Parameters, Slot, carried, learned
from agents.rule import GREEDY, LEARNING, Integers, Matrix
from agents.runtime.stack import (
    MAX_CAPACITY,
    Stack,
    begin,
    check_stack,
    evaluate,
    remember,
    stack_state,
)
from gridrobot_env.support.jit import jitable
from gridrobot_env.world import draw

# Each instruction with its number of arguments.
INSTRUCTIONS = {
    "stop": 0,
    "jump": 1,
    "jump-if-less": 3,
    "jump-if-equal": 3,
    "add": 3,
    "subtract": 3,
    "multiply": 3,
    "divide": 3,
    "remainder": 3,
    "increment": 1,
    "decrement": 1,
    "copy": 2,
    "set": 2,
    "read-chance": 3,
    "raise-chance": 4,
    "lower-chance": 4,
    "end-modification": 0,
}
STOP, JUMP, IF_LESS, IF_EQUAL, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER = range(9)
INCREMENT, DECREMENT, COPY, SET, READ_CHANCE, RAISE, LOWER, END, TASK = range(9, 18)
LARGEST = 10_000  # what a register can hold
FLOOR = 0.001  # no probability falls below it
POINTER, REGISTERS = 0, 1  # in `working`
_BLOCK = 4
_BITS = 15  # of a draw: four come from one random number


def arities(*task: int) -> NDArray[np.int64]:
    """The instructions' numbers of arguments, then a task's. The last holds for any beyond."""
    return np.array([*INSTRUCTIONS.values(), *task])


@jitable
def execute(mind: Machine, arity: Any) -> tuple[int, int, int]:
    """Draw an instruction, and carry it out unless it is the task's.

    Returns it with its first two arguments.
    """
    start = mind.working[POINTER]
    code, a, b, c = _draw_four(mind, start)
    length = 1 + arity[min(code, len(arity) - 1)]
    mind.working[POINTER] = _wrap(mind, start + length)
    if mind.mode == LEARNING:
        mind.time += length
        mind.instructions += 1
    # Tests for equality alone compile to one jump, where ranges would be several hard to predict.
    if code == STOP:
        mind.working[POINTER] = 0
    elif code == JUMP:
        _jump_if(mind, True, a)
    elif code == IF_LESS:
        _jump_if(mind, fetch(mind, a) < fetch(mind, b), c)
    elif code == IF_EQUAL:
        _jump_if(mind, fetch(mind, a) == fetch(mind, b), c)
    elif code == ADD:
        store(mind, c, fetch(mind, a) + fetch(mind, b))
    elif code == SUBTRACT:
        store(mind, c, fetch(mind, a) - fetch(mind, b))
    elif code == MULTIPLY:
        store(mind, c, fetch(mind, a) * fetch(mind, b))
    elif code == DIVIDE:
        store(mind, c, fetch(mind, a) // (fetch(mind, b) or 1))
    elif code == REMAINDER:
        store(mind, c, fetch(mind, a) % (fetch(mind, b) or 1))
    elif code == INCREMENT:
        store(mind, a, fetch(mind, a) + 1)
    elif code == DECREMENT:
        store(mind, a, fetch(mind, a) - 1)
    elif code == COPY:
        store(mind, b, fetch(mind, a))
    elif code == SET:
        store(mind, b, a)
    elif code == READ_CHANCE:
        store(mind, 0, int(100 * chance(mind.policy[_cell(mind, a, b)], c) + 0.5))
    elif code in (RAISE, LOWER):
        if mind.self_modification and mind.mode == LEARNING and not mind.waiting:
            factor = (1 + _draw(mind, start + 4, draw(mind))) / (1 + mind.policy.shape[1])
            _modify(mind, _cell(mind, a, b), c, factor, code == RAISE)
    elif code == END and mind.modifying and mind.mode == LEARNING:
        mind.modifying, mind.waiting = False, True
    return code, a, b


@jitable
def _draw_four(mind: Machine, start: int) -> tuple[int, int, int, int]:
    """Drawing arguments that will not be needed is quicker than waiting to know their number."""
    if mind.mode == GREEDY:
        first, second = _likeliest(mind, start), _likeliest(mind, start + 1)
        return first, second, _likeliest(mind, start + 2), _likeliest(mind, start + 3)
    bits = draw(mind)
    first, second = _draw(mind, start, bits), _draw(mind, start + 1, bits >> _BITS)
    third = _draw(mind, start + 2, bits >> 2 * _BITS)
    return first, second, third, _draw(mind, start + 3, bits >> 3 * _BITS)


@jitable
def _wrap(mind: Machine, cell: int) -> int:
    """The last cell is followed by the first."""
    return cell if cell < len(mind.policy) else cell - len(mind.policy)


@jitable
def _draw(mind: Machine, cell: int, bits: int) -> int:
    row, point, below = _wrap(mind, cell), ((bits & 2**_BITS - 1) + 0.5) / 2**_BITS, 0
    last = mind.policy.shape[1] - 1
    # Counting whole blocks first, and then within one, takes fewer comparisons and no branch.
    for block in range(1, last // _BLOCK + 1):
        below += _BLOCK * int(mind.policy[row, _BLOCK * block - 1] < point)
    first = below
    for column in range(_BLOCK - 1):
        below += int(mind.policy[row, min(first + column, last)] < point)
    return below


@jitable
def _likeliest(mind: Machine, cell: int) -> int:
    row, best = mind.policy[_wrap(mind, cell)], 0
    for value in range(1, len(row)):
        if chance(row, value) > chance(row, best) + 1e-12:  # equal chances differ by rounding
            best = value
    return best


@jitable
def chance(row: Any, value: int) -> float:
    return float(row[value] - row[value - 1] if value else row[0])


@jitable
def fetch(mind: Machine, register: int) -> int:
    return int(mind.working[REGISTERS + register % (len(mind.working) - REGISTERS)])


@jitable
def store(mind: Machine, register: int, value: int) -> None:
    place = REGISTERS + register % (len(mind.working) - REGISTERS)
    mind.working[place] = max(-LARGEST, min(value, LARGEST))


@jitable
def _jump_if(mind: Machine, taken: bool, target: int) -> None:
    mind.working[POINTER] += taken * (target % len(mind.policy) - mind.working[POINTER])


@jitable
def _cell(mind: Machine, high: int, low: int) -> int:
    """Two arguments name a cell, as two digits."""
    return int((high * mind.policy.shape[1] + low) % len(mind.policy))


@jitable
def _modify(mind: Machine, cell: int, value: int, factor: float, upwards: bool) -> None:
    """Raise a chance, p → 1 − f·(1 − p), or lower it, p → f·p. The others keep their ratios."""
    # `begin` may restore the row, so it comes before reading it.
    if not mind.modifying and not begin(mind, mind.policy, 1):
        return
    row = mind.policy[cell]
    others = factor if upwards else (1 - factor * chance(row, value)) / (1 - chance(row, value))
    for index in range(len(row)):
        if others * chance(row, index) + (1 - others) * (index == value) < FLOOR:
            return
    if remember(mind, mind.policy, cell):
        for index in range(len(row) - 1):
            row[index] = others * row[index] + (1 - others) * (index >= value)


@jitable
def count_payoff(mind: Machine) -> None:
    """A process that has ended is evaluated at the next payoff. Until then none can start."""
    if mind.waiting:
        mind.waiting = False
        evaluate(mind, mind.policy)


class MachineParameters(Parameters):
    cells: int = Field(40, ge=5, le=1000, description="program cells")
    registers: int = Field(8, ge=1, le=1000, description="whole numbers to compute on")
    self_modification: bool = Field(True, description="false: the policy stays as it is")
    capacity: int = Field(10_000, ge=1, le=MAX_CAPACITY, description="rows that the stack holds")

    def machine_state(self, task_instructions: int) -> dict[str, Slot]:
        shape = (self.cells, TASK + task_instructions)
        return {
            "policy": learned(*shape),
            "working": carried(REGISTERS + self.registers, dtype=int),
            "waiting": learned(dtype=bool),
            "instructions": learned(dtype=int),
            **stack_state(self.capacity, shape),
        }

    def check_loaded(self, mind: Any) -> None:
        check_stack(mind)


def make_uniform(policy: NDArray[np.float64]) -> None:
    policy[:] = np.arange(1, policy.shape[1] + 1) / policy.shape[1]


def chances_of(policy: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.diff(policy, prepend=0.0)


def describe_policy(mind: Any, task: list[str]) -> str:
    """The stack's counts, and each cell in which one value is likelier than all others together."""
    names, chances = [*INSTRUCTIONS, *task], chances_of(mind["policy"])
    lines = [f"{mind['blocks']:,} of {mind['begun']:,} modification processes survive."]
    for cell in np.flatnonzero(chances.max(axis=1) > 0.5):
        value = chances[cell].argmax()
        lines.append(f"cell {cell}: {value} ({names[value]}), chance {chances[cell, value]:.2f}")
    return "\n".join(lines)


if TYPE_CHECKING:

    class Machine(Stack, MachineParameters):
        policy: Matrix
        working: Integers
        waiting: bool
        instructions: int
