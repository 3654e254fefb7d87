"""The success-story stack round an array of your own. `agents.runtime.stack` has its rules."""

from typing import Any

import numpy as np

from agents.runtime.stack import (
    MAX_CAPACITY,
    Checkpoint,
    begin,
    elapse,
    evaluate,
    remember,
    stack_state,
    survivors,
)
from gridrobot_env.support.checks import InputError, real, whole
from gridrobot_env.support.records import with_attributes


class SuccessStoryStack:
    """The stack from Python, guarding an array of your own, which it changes in place.

    Args:
        policy: a NumPy array of numbers. An entry is what one index of its first axis holds.
        capacity: the most entries.
    """

    def __init__(self, policy: Any, capacity: int = 10_000) -> None:
        numbers = isinstance(policy, np.ndarray) and policy.dtype.kind in "iuf"
        if not (numbers and policy.ndim and policy.size and policy.flags.carray):
            raise InputError("the policy must be a writable, contiguous NumPy array of numbers")
        self.policy, self._rows = policy, policy.reshape(len(policy), -1)
        capacity = whole("capacity", capacity, 1, MAX_CAPACITY)
        fields = stack_state(capacity, self._rows.shape, policy.dtype.str)
        self.mind = with_attributes(
            np.zeros(1, [(n, s.dtype, s.shape) for n, s in fields.items()])
        )[0]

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
