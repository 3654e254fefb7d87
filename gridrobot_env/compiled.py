"""The world for compiled code: its functions, its dataclasses as records, and the senses.

Each record is an array of one: Numba takes that several times faster than a bare record.
"""

from collections import namedtuple
from collections.abc import Callable
from dataclasses import astuple
from functools import cache, lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gridrobot_env import world
from gridrobot_env.senses import Observe, Senses, observer
from gridrobot_env.support.jit import compiled_as, jitable, register_module
from gridrobot_env.support.records import dtype_of
from gridrobot_env.world import Robot, Rules, draw, log_row, normal, robot_values, uniform

__all__ = ["compiled_observer", "draw", "normal", "robot_record", "rules_record", "uniform"]

register_module(world, unsigned=[world.scramble])

ROBOT, RULES = dtype_of(Robot), dtype_of(Rules)


def robot_record(robot: Robot) -> Any:
    return np.array([robot_values(robot)], ROBOT)


@lru_cache(maxsize=64)
def rules_record(rules: Rules) -> Any:
    return np.array([astuple(rules)], RULES)


_Fixed: Any = namedtuple("_Fixed", RULES.names or ())  # type: ignore[misc]


@cache
def rules_reader(plain: bool) -> Callable[[Any], Any]:
    """The function that reads a record of rules into registers, where no store can change them.

    If they are `plain`, neither random nor extended, that is a constant, and those parts drop out.
    """

    @jitable
    def read(r: Any) -> Any:
        flags = r.kept_history, not plain and r.random, not plain and r.extended, r.dense
        rewards = r.reward_delay, r.reward_noise, r.reward_chance, r.move_rewards
        limits = r.reward, r.max_steps, r.history, r.slip, r.sensor_noise
        tables: Any = (r.misreadings,)
        return _Fixed(*(flags + limits + rewards + tables))

    return read


@jitable
def write_row(row: Any, rules: Rules, robot: Robot) -> None:
    """Fill a record of the type `runlog.ROW`."""
    values = log_row(rules, robot)
    row.steps, row.bumps, row.arrived, row.shortest, row.limit, row.layout = values[:6]
    row.end, row["return"], row.start, row.waited, row.origin = values[6:]


def _copy(out: Any, at: int, table: Any, first: int, width: int) -> None:
    out[at : at + width] = table[first : first + width]


@intrinsic(prefer_literal=True)
def _copy_lanes(typing: Any, out: Any, at: Any, table: Any, first: Any, width: Any) -> Any:
    """One vector load and store. A loop stays scalar, as the two arrays might overlap."""
    if not isinstance(width, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes(index: int) -> Any:
            kind = signature.args[index]
            data = context.make_array(kind)(context, builder, values[index]).data
            vector = ir.VectorType(context.get_data_type(kind.dtype), width.literal_value)
            return builder.bitcast(builder.gep(data, [values[index + 1]]), vector.as_pointer())

        target, row = lanes(0), builder.load(lanes(2), align=1)
        if out.dtype != table.dtype:
            row = builder.sitofp(row, target.type.pointee)
        builder.store(row, target, align=1)

    return types.none(out, types.intp, table, types.intp, width), build


@compiled_as(_copy)
def _compiled_copy(out: Any, at: int, table: Any, first: int, width: int) -> Callable[..., None]:
    def in_lanes(out: Any, at: int, table: Any, first: int, width: int) -> None:
        _copy_lanes(out, at, table, first, width)

    return in_lanes


@cache
def compiled_observer(senses: Senses, dtype: str) -> Observe:
    """It writes to a contiguous array of this type."""
    return jitable(observer(senses, _copy, lambda rows: rows.astype(dtype)))
