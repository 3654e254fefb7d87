"""A robot's observations in Python. Copying a remembered one is quicker than building it."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from gridrobot_env.senses import NAMES, Senses, python_observer
from gridrobot_env.task import Task
from gridrobot_env.world import Robot

_MOST_KEPT, _MOST_INPUTS_KEPT = 1 << 16, 1 << 22
_INT8 = np.dtype(np.int8)
_NO_TERRAIN: Any = None
_NO_NOISE: Any = SimpleNamespace(sensor_noise=0)


class _Histories(NamedTuple):
    """As much of a robot as the remembered senses read."""

    history: int
    marks: int = 0
    actions: int = 0
    steps: int = 0
    waited: int = 0


class Remembered(dict[Any, Any]):
    """Observations by the histories that they show, which are the same on any board."""

    def __init__(self, senses: Senses, dtype: str) -> None:
        self.key_of = attrgetter(*_Histories._fields[: 1 + NAMES.index(senses.names[-1])])
        self._observe, self._size = python_observer(senses), senses.size
        self._room, self._dtype = min(_MOST_KEPT, _MOST_INPUTS_KEPT // senses.size), np.dtype(dtype)

    def __missing__(self, key: Any) -> Any:
        if len(self) >= self._room:
            self.clear()
        robot: Any = _Histories(*key) if type(key) is tuple else _Histories(key)
        self._observe(inputs := bytearray(self._size), _NO_TERRAIN, _NO_NOISE, robot)
        self[key] = found = np.frombuffer(inputs, _INT8).astype(self._dtype)
        return found


_remembered = cache(Remembered)


def remembered_for(task: Task) -> Remembered | None:
    names = task.senses.names
    if names[-1] not in NAMES[:3] or (task.rules.sensor_noise and "marks" in names):
        return None
    return _remembered(task.senses, task.settings.dtype)


def observing(task: Task) -> Callable[[Robot], Any]:
    """The function that gives what a robot senses and remembers now, as a new array."""
    senses, rules, terrain, dtype = task.senses, task.rules, task.terrain, task.settings.dtype
    observe, size, across = python_observer(senses), senses.size, senses.grid[1]
    if senses.is_discrete:
        return lambda robot: robot.row * across + robot.col
    if (known := remembered_for(task)) is not None:
        key_of = known.key_of
        return lambda robot: known[key_of(robot)].copy()

    def build(robot: Robot) -> Any:
        observe(inputs := bytearray(size), terrain, rules, robot)
        return np.frombuffer(inputs, np.int8).astype(dtype, copy=False)

    return build
