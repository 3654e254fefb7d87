"""A robot's observations in Python. Copying a remembered one is quicker than building it."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from gridrobot_env.senses import Senses, python_observer
from gridrobot_env.task import Task
from gridrobot_env.world import Robot

_MOST_KEPT, _MOST_INPUTS_KEPT = 1 << 16, 1 << 22
_DEPENDS_ON = {"walls": "history", "marks": "marks", "move": "actions"}


@cache
def _kept(senses: Senses, dtype: str) -> dict[Any, Any]:
    """These senses give the same inputs on any board."""
    return {}


def observing(task: Task) -> Callable[[Robot], Any]:
    """The function that gives what a robot senses and remembers now, as a new array."""
    senses, rules, terrain, dtype = task.senses, task.rules, task.terrain, task.settings.dtype
    observe, size, across = python_observer(senses), senses.size, senses.grid[1]

    def build(robot: Robot) -> Any:
        inputs = bytearray(size)
        observe(inputs, terrain, rules, robot)
        return np.frombuffer(inputs, np.int8).astype(dtype, copy=False)

    if senses.is_discrete:
        return lambda robot: robot.row * across + robot.col
    noisy_marks = rules.sensor_noise and "marks" in senses.names
    if noisy_marks or not set(senses.names) <= _DEPENDS_ON.keys():
        return build

    key_of, kept = attrgetter(*map(_DEPENDS_ON.__getitem__, senses.names)), _kept(senses, dtype)
    room = min(_MOST_KEPT, _MOST_INPUTS_KEPT // size)

    def recall(robot: Robot) -> Any:
        if (found := kept.get(key_of(robot))) is None:
            if len(kept) >= room:
                kept.clear()
            found = kept[key_of(robot)] = build(robot)
        return found.copy()

    return recall
