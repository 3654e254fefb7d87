"""The success-story stack, for any policy held in a two-dimensional array.

A modification process is a block: the time and the reward at its start, and an entry for each row
of the policy that it changed, with that row's old values. With R(t) all reward up to time t, an
evaluation leaves blocks, started at v1 < v2 < ..., for which

    R(t) / t  <  (R(t) - R(v1)) / (t - v1)  <  (R(t) - R(v2)) / (t - v2)  <  ...

Pushing or popping a block or an entry takes one time step. A full stack refuses: `begin` and
`remember` return False until an evaluation makes room.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import Field

from agents.parameters import Parameters, Slot, State, learned
from agents.rule import Integers, Matrix, Mind, Run, Vector
from agents.runtime.storage import check_range
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import jitable

MAX_CAPACITY = 10**6
# More than rounding can do to the comparison of two rates, relative to the terms in it.
_ROUNDING = 2.0**-50

Policy = NDArray[Any]  # two-dimensional


class Stack(Mind):
    time: int
    earned: float
    blocks: int
    entries: int
    begun: int
    modifying: bool
    block_time: Integers
    block_earned: Vector
    block_first: Integers
    entry_row: Integers
    entry_values: Policy
    latest_entry: Integers


def stack_state(capacity: int, shape: tuple[int, ...], kind: Any = float) -> dict[str, Slot]:
    """The fields that a mind needs to keep `capacity` entries for a policy of this shape."""
    blocks = capacity + 1  # block 0 is the bottom: time 0, reward 0
    return {
        **dict.fromkeys(("time", "blocks", "entries", "begun"), learned(dtype=int)),
        "earned": learned(),
        "modifying": learned(dtype=bool),
        "block_time": learned(blocks, dtype=int),
        "block_earned": learned(blocks),
        "block_first": learned(blocks, dtype=int),
        "entry_row": learned(capacity, dtype=int),
        "entry_values": learned(capacity, shape[1], dtype=kind),
        "latest_entry": learned(shape[0], dtype=int),
    }


@jitable
def elapse(mind: Stack, time: int, reward: float) -> None:
    mind.time += time
    mind.earned += reward


@jitable
def evaluate(mind: Stack, policy: Policy) -> int:
    """End the open process, and undo blocks until the criterion holds. Returns how many.

    The top two blocks decide for all, as the chain held when the top one began.
    """
    mind.modifying = False
    before = mind.blocks
    while mind.blocks and not _top_is_faster(mind):
        while mind.entries > mind.block_first[mind.blocks]:
            mind.entries -= 1
            row = mind.entry_row[mind.entries]
            for column in range(policy.shape[1]):
                policy[row, column] = mind.entry_values[mind.entries, column]
            mind.time += 1
        mind.blocks -= 1
        mind.time += 1
    return int(before - mind.blocks)


@jitable
def _top_is_faster(mind: Stack) -> bool:
    """A tie is not faster, and neither is a lead so small that rounding could have made it."""
    top, now = mind.blocks, mind.earned
    newer, older = mind.block_earned[top], mind.block_earned[top - 1]
    short, long = mind.time - mind.block_time[top], mind.time - mind.block_time[top - 1]
    doubt = _ROUNDING * (abs(now) + abs(newer) + abs(older)) * long
    return bool((now - newer) * long - (now - older) * short > doubt)


@jitable
def begin(mind: Stack, policy: Policy, rows: int) -> bool:
    """Evaluate, then start a process if there is room for it to change this many rows."""
    evaluate(mind, policy)
    if max(mind.entries + rows, mind.blocks + 1) > len(mind.entry_row):
        return False
    mind.blocks += 1
    mind.block_time[mind.blocks] = mind.time
    mind.block_earned[mind.blocks] = mind.earned
    mind.block_first[mind.blocks] = mind.entries
    mind.modifying = True
    mind.begun += 1
    mind.time += 1
    return True


@jitable
def remember(mind: Stack, policy: Policy, row: int) -> bool:
    """Whether the open process may change this row. Its first change saves the old values."""
    if not mind.modifying:
        return False
    latest = mind.latest_entry[row]
    if mind.block_first[mind.blocks] <= latest < mind.entries and mind.entry_row[latest] == row:
        return True
    if mind.entries == len(mind.entry_row):
        return False
    for column in range(policy.shape[1]):
        mind.entry_values[mind.entries, column] = policy[row, column]
    mind.entry_row[mind.entries] = row
    mind.latest_entry[row] = mind.entries
    mind.entries += 1
    mind.time += 1
    return True


class Checkpoint(NamedTuple):
    """The start of a modification process."""

    time: int
    reward: float


def survivors(mind: Any) -> list[Checkpoint]:
    """The processes still in force, oldest first."""
    valid = slice(1, int(mind["blocks"]) + 1)
    starts = mind["block_time"][valid].tolist(), mind["block_earned"][valid].tolist()
    return list(map(Checkpoint, *starts))


def check_stack(mind: Any) -> None:
    capacity = len(mind["entry_row"])
    for name in ("blocks", "entries", "block_first", "latest_entry"):
        check_range(mind, name, 0, capacity)
    check_range(mind, "entry_row", 0, len(mind["latest_entry"]) - 1)


class _Supervised(Stack):
    weights: Matrix
    stack_count: int
    stack_runs: int


@jitable
def _checkpoint(net: _Supervised, run: Run) -> None:
    """The rule cannot be refused, so on a full stack its changes join the top process."""
    elapse(net, net.steps, run.total)
    net.stack_count += 1
    if net.stack_count % net.stack_runs == 0 and begin(net, net.weights, len(net.weights)):
        for row in range(len(net.weights)):
            remember(net, net.weights, row)


class StackOption(Parameters):
    """A base class that puts any rule with a matrix of `weights` under the stack.

    All that the rule changes there in `stack_runs` runs is one modification process. Time is the
    environment's steps, and reward the runs' returns.
    """

    stack: bool = Field(False, description="undo changes that did not speed up reward")
    stack_runs: int = Field(10, ge=1, le=10**9, description="runs between the stack's evaluations")
    stack_depth: int = Field(250, ge=1, le=10**4, description="modifications that the stack holds")

    def supervisor(self, own: Mapping[str, Slot]) -> tuple[Callable[..., None], State] | None:
        if not self.stack:
            return None
        if "weights" not in own or len(shape := own["weights"].shape) != 2:
            raise InputError("the stack needs a rule whose state has a matrix called weights")
        slots = stack_state(self.stack_depth * shape[0], shape, own["weights"].dtype)
        return _checkpoint, slots | {"stack_count": learned(dtype=int)}

    def check_loaded(self, mind: Any) -> None:
        super().check_loaded(mind)
        if self.stack:
            check_stack(mind)
