"""Learning on an environment: compiled on a bare GridRobot, through `env.step` on any other."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from agents.loops import Loops
from agents.rule import GIVE_UP
from gridrobot_env.checks import whole
from gridrobot_env.records import robot_record, rules_record
from gridrobot_env.runlog import COLUMNS
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.world import Robot

Env = gym.Env[Any, Any]
Callback = Callable[[dict[str, Any], dict[str, Any]], Any]

# Steps between returns to Python, which bounds the buffers and lets Ctrl-C through.
_CHUNK = 1 << 16


def budget(total_timesteps: Any) -> int:
    """SB3's users write 1e5."""
    if isinstance(total_timesteps, float) and total_timesteps % 1 == 0:
        total_timesteps = int(total_timesteps)
    return whole("total_timesteps", total_timesteps, 0, 10**15)


def is_bare(env: Env) -> bool:
    """Whether compiled code may stand in for `env` without bypassing anything of the user's."""
    unpatched = "step" not in vars(env) and "reset" not in vars(env)
    return type(env) is GridRobotEnv and env.render_mode != "human" and unpatched


def fingerprint(env: Env) -> Any:
    """Something that changes when `env` is stepped or reset."""
    core = env.unwrapped
    if isinstance(core, GridRobotEnv):
        return core.robot.runs, core.steps_taken, core.robot.ended
    elapsed = env.has_wrapper_attr("_elapsed_steps") and env.get_wrapper_attr("_elapsed_steps")
    return elapsed, repr(core.np_random.bit_generator.state)


def train_compiled(loops: Loops, minds: Any, env: GridRobotEnv, steps: int) -> None:
    """Go on with the environment's current run, and leave it as `env.step` would have."""
    robot, rules = robot_record(env.robot), rules_record(env.rules)
    buffer = np.empty(min(steps, _CHUNK), np.uint8)
    rows = np.empty((len(buffer) + 1, len(COLUMNS)), np.int64)
    for first in range(0, steps, _CHUNK):
        moves = buffer[: steps - first]
        runs = loops.train(minds, (*env.board.tables, rules, robot), moves, rows)
        env.robot = Robot(*robot.item(0))
        env.moves += moves.data
        if env.log is not None and runs:
            env.log.add(rows[:runs], env.moves)
        del env.moves[: len(env.moves) - env.robot.steps]


def train_stepwise(
    loops: Loops, minds: Any, env: Env, steps: int, observation: Any, callback: Callback | None
) -> Any:
    """Go on from `observation`, and return the last one."""
    act, step = loops.act, env.step
    first = int(getattr(env.action_space, "start", 0))
    action, bumped, reward = -1, False, 0.0
    for left in range(steps - 1, -1, -1):
        # One call learns from the last step and chooses the next: calls are what this loop costs.
        while (action := act(minds, observation, action, bumped, reward)) == GIVE_UP:
            observation = _next_run(loops, minds, env, failed=True)
        observation, given, terminated, truncated, info = step(action + first)
        bumped, reward = bool(info.get("bumped")), float(given)
        if not math.isfinite(reward):
            raise ValueError(f"the environment gave the reward {reward}")
        if terminated or truncated or callback or not left:
            loops.update(minds, action, bumped, reward)
            verdict = None if callback is None else callback(dict(locals()), {})
            action = -1
            if terminated or truncated:
                observation = _next_run(loops, minds, env, failed=not info.get("is_success", True))
            if verdict is False or verdict is np.False_:
                break
    return observation


def _next_run(loops: Loops, minds: Any, env: Env, failed: bool) -> Any:
    core = env.unwrapped
    if isinstance(core, GridRobotEnv):
        loops.finish(minds, failed, core.robot.limit, core.robot.shortest, core.rules.dense)
    else:
        loops.finish(minds, failed, 0, 0, False)
    return env.reset()[0]
