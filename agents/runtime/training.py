"""Learning on an environment: compiled on a bare GridRobot, through `env.step` on any other."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.rule import GIVE_UP
from agents.runtime.interface import Env, stops
from agents.runtime.loops import Loops
from gridrobot_env.compiled import robot_record, rules_record
from gridrobot_env.runlog import ROW
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError
from gridrobot_env.world import SPARSE, Robot

Callback = Callable[[dict[str, Any], dict[str, Any]], Any]

# Steps between returns to Python, which bounds the buffers and lets Ctrl-C through.
_CHUNK = 1 << 15
_BYTES_IN_CHUNK = 1 << 30  # as if each step went over the whole mind


def train_compiled(loops: Loops, minds: Any, env: GridRobotEnv, steps: int) -> None:
    """Go on with the environment's current run, and leave it as `env.step` would have."""
    robots, rules, terrain = robot_record(env.robot), rules_record(env.rules), env.task.arrays
    train = loops.in_world(env.senses, env.rules.is_plain)[0]
    chunk = max(1 << 10, min(_CHUNK, _BYTES_IN_CHUNK // minds.nbytes))
    buffer = np.empty(min(steps, chunk), np.uint8)
    rows = np.empty(len(buffer) + 1, ROW)
    for first in range(0, steps, chunk):
        moves = buffer[: steps - first]
        runs = train(minds, terrain, rules, robots, moves, rows)
        env.robot = robot = Robot(*robots.item(0))
        env.moves += moves.data
        try:
            if runs and env.logs:
                env.logs.add(rows[:runs].view(np.uint8).data, env.moves)
        finally:
            del env.moves[: len(env.moves) - robot.steps - robot.waited]


def train_stepwise(
    loops: Loops, minds: Any, env: Env, steps: int, observation: Any, callback: Callback | None
) -> Any:
    """Go on from `observation`, and return the last one."""
    act, step, array = loops.act, env.step, np.ndarray
    first = int(getattr(env.action_space, "start", 0))
    flat = not minds[0]["discrete"]
    action, bumped, reward = -1, False, 0.0
    for left in range(steps - 1, -1, -1):
        # One call learns from the last step and chooses the next: calls are what this loop costs.
        seen = observation if flat and type(observation) is array else _flat(observation)
        while (action := act(minds, seen, action, bumped, reward)) == GIVE_UP:
            seen = _flat(observation := _next_run(loops, minds, env, seen, True, False))
        observation, given, terminated, truncated, info = step(action + first)
        bumped, reward = bool(info.get("bumped")), float(given)
        if not math.isfinite(reward):
            raise InputError(f"the environment gave the reward {reward}")
        if terminated or truncated or callback or not left:
            loops.update(minds, action, bumped, reward)
            verdict = callback and callback({**locals(), "action": action + first}, {})
            action = -1
            if terminated or truncated:
                failed, cut = not info.get("is_success", True), not terminated
                observation = _next_run(loops, minds, env, _flat(observation), failed, cut)
            if stops(verdict):
                break
    return observation


def _flat(observation: Any) -> Any:
    return np.array(observation, ndmin=1, copy=None)


def _next_run(loops: Loops, minds: Any, env: Env, last: Any, failed: bool, cut: bool) -> Any:
    core, pay = env.unwrapped, (SPARSE, 0, 0)
    if isinstance(core, GridRobotEnv):
        pay = core.rules.reward, core.robot.limit, core.robot.shortest
    loops.finish(minds, last, failed, cut, *pay)
    return env.reset()[0]
