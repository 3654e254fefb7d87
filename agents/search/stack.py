"""The success-story stack, for any policy held in a two-dimensional array.

A modification process is a block: the time and the reward at its start, and an entry for each row
of the policy that it changed, with that row's old values. With R(t) all reward up to time t, an
evaluation leaves blocks, started at v1 < v2 < ..., for which

    R(t) / t  <  (R(t) - R(v1)) / (t - v1)  <  (R(t) - R(v2)) / (t - v2)  <  ...

Pushing or popping a block or an entry takes one time step. A full stack refuses: `begin` and
`remember` return False until an evaluation makes room.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.mind import with_attributes
from agents.parameters import State
from agents.rule import Mind
from gridrobot_env.checks import real, whole
from gridrobot_env.jit import jitable

MAX_CAPACITY = 10**6
# More than rounding can do to the comparison of two rates, relative to the terms in it.
_ROUNDING = 2.0**-50

Policy = Any  # a two-dimensional array


def stack_state(capacity: int, shape: tuple[int, ...], kind: str = "f8") -> State:
    """The fields that a mind needs to keep `capacity` entries for a policy of this shape."""
    blocks = (capacity + 1,)  # block 0 is the bottom: time 0, reward 0
    return {
        **dict.fromkeys(("time", "blocks", "entries", "begun"), "i8"),
        "earned": "f8",
        "modifying": "?",
        "block_time": ("i8", blocks),
        "block_earned": ("f8", blocks),
        "block_first": ("i8", blocks),
        "entry_row": ("i8", (capacity,)),
        "entry_values": (kind, (capacity, shape[1])),
        "latest_entry": ("i8", (shape[0],)),
    }


@jitable
def elapse(mind: Mind, time: int, reward: float) -> None:
    mind.time += time
    mind.earned += reward


@jitable
def evaluate(mind: Mind, policy: Policy) -> int:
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
def _top_is_faster(mind: Mind) -> bool:
    """A tie is not faster, and neither is a lead so small that rounding could have made it."""
    top, now = mind.blocks, mind.earned
    newer, older = mind.block_earned[top], mind.block_earned[top - 1]
    short, long = mind.time - mind.block_time[top], mind.time - mind.block_time[top - 1]
    doubt = _ROUNDING * (abs(now) + abs(newer) + abs(older)) * long
    return bool((now - newer) * long - (now - older) * short > doubt)


@jitable
def begin(mind: Mind, policy: Policy, rows: int) -> bool:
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
def remember(mind: Mind, policy: Policy, row: int) -> bool:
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


def survivors(mind: Mind) -> list[Checkpoint]:
    """The processes still in force, oldest first."""
    valid = slice(1, int(mind["blocks"]) + 1)
    starts = mind["block_time"][valid].tolist(), mind["block_earned"][valid].tolist()
    return list(map(Checkpoint, *starts))


def check_range(mind: Mind, name: str, low: float, high: float) -> None:
    """For a loaded mind: compiled code trusts its indices."""
    values = np.asarray(mind[name])
    if not ((low <= values) & (values <= high)).all():
        raise ValueError(f"the file is damaged: {name} must be from {low:g} to {high:g}")


def check_stack(mind: Mind) -> None:
    capacity = len(mind["entry_row"])
    for name in ("blocks", "entries", "block_first", "latest_entry"):
        check_range(mind, name, 0, capacity)
    check_range(mind, "entry_row", 0, len(mind["latest_entry"]) - 1)


class SuccessStoryStack:
    """The stack from Python, guarding an array of your own, which it changes in place.

    Args:
        policy: a NumPy array of numbers. An entry is what one index of its first axis holds.
        capacity: the most entries.
    """

    def __init__(self, policy: Any, capacity: int = 10_000) -> None:
        numbers = isinstance(policy, np.ndarray) and policy.dtype.kind in "iuf"
        if not (numbers and policy.ndim and policy.size and policy.flags.carray):
            raise ValueError("the policy must be a writable, contiguous NumPy array of numbers")
        self.policy, self._rows = policy, policy.reshape(len(policy), -1)
        capacity = whole("capacity", capacity, 1, MAX_CAPACITY)
        fields = stack_state(capacity, self._rows.shape, policy.dtype.str)
        self.mind = with_attributes(np.zeros(1, list(fields.items())))[0]

    @property
    def now(self) -> Checkpoint:
        return Checkpoint(int(self.mind.time), float(self.mind.earned))

    @property
    def survivors(self) -> list[Checkpoint]:
        return survivors(self.mind)

    def elapse(self, time: int, reward: float = 0.0) -> None:
        """Let time pass, in which this reward came."""
        elapse(self.mind, whole("time", time, 1, 10**12), real("reward", reward, -1e100, 1e100))

    def evaluate(self) -> int:
        """Undo the processes that did not speed up reward, and return their number."""
        return evaluate(self.mind, self._rows)

    def begin(self) -> bool:
        """Evaluate, and start a modification process unless the stack is full."""
        return begin(self.mind, self._rows, 1)

    def change(self, index: int, values: Any) -> bool:
        """Set `policy[index]`, unless no process is open or the stack is full."""
        row = whole("index", index, 0, len(self.policy) - 1)
        if allowed := remember(self.mind, self._rows, row):
            self.policy[row] = values
        return allowed
