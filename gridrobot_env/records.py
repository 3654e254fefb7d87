"""The world's dataclasses as NumPy records, which compiled code can read and write.

Each is an array of one record: Numba takes that several times faster than a bare record.
"""

from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from gridrobot_env.world import Robot, Rules


def _dtype(kind: type) -> np.dtype[np.void]:
    codes: dict[Any, str] = {
        int: "i8",
        float: "f8",
        bool: "?",
    }
    codes |= {tuple[int, ...]: "(16,)i8", tuple[float, ...]: "(8,)f8"}
    return np.dtype([(field.name, codes[field.type]) for field in fields(kind)], align=True)


ROBOT, RULES = _dtype(Robot), _dtype(Rules)
_robot_values = attrgetter(*(field.name for field in fields(Robot)))


def robot_record(robot: Robot) -> Any:
    return np.array([_robot_values(robot)], ROBOT)


@lru_cache(maxsize=64)
def rules_record(rules: Rules) -> Any:
    return np.array([tuple(getattr(rules, field.name) for field in fields(rules))], RULES)


def seeded_robot(stream: int) -> Any:
    """A robot's record with nothing but its random stream, ready for `restart`."""
    robot = np.zeros(1, ROBOT)
    robot["stream"] = stream
    return robot
