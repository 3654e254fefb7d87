"""Compiled copies of outside tasks, on which `design.py` can afford millions of lives' steps.

A task is `step(state, seen, action, time) -> (reward, terminated)`. It writes the observation into
`seen`, which arrives zeroed. At time 0 it resets, and ignores the action. `design_check.py` holds
each copy against the real task, and no published return comes from a copy.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from agents.hebbian.adaptive import ADAPTIVE
from agents.hebbian.plasticity import initialise
from agents.rule import Vector
from agents.runtime.calls import NO_ACTION
from agents.runtime.loops import loops_for
from agents.runtime.state import layout_of
from gridrobot_env.support.records import with_attributes
from gridrobot_env.world import SPARSE

Outcome = tuple[float, bool]
Joints = tuple[float, float, float, float]


@njit
def bandit(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    seen[0] = 1
    return action / 10, True


@njit
def catch(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if not time:
        state[0], state[1], action = np.random.randint(5), 2, 1
    state[1] = min(max(state[1] + action - 1, 0), 4)
    seen[5 * time + int(state[0])] = seen[45 + int(state[1])] = 1
    return (time == 9) * (1.0 if state[0] == state[1] else -1.0), time == 9


@njit
def umbrella(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if not time:
        state[0], state[1] = np.random.randint(2), np.random.randint(2)
    elif time == 1:
        state[1] = action
    seen[0], seen[1], seen[2] = state[0], state[1], 1 - time / 10
    bits = np.random.randint(1 << 20)
    for index in range(20):
        seen[3 + index] = bits >> index & 1
    paid = state[0] == state[1] if time == 10 else np.random.randint(2) == 1
    return 1.0 if paid else -1.0, time == 10


@njit
def _walk(state: Vector, seen: Vector, side: int, rows: int, cols: int) -> int:
    """Move up, right, down or left, or for any other side stay."""
    state[0] = min(max(state[0] + (side == 2) - (side == 0), 0), rows - 1)
    state[1] = min(max(state[1] + (side == 1) - (side == 3), 0), cols - 1)
    cell = int(state[0] * cols + state[1])
    seen[cell] = 1
    return cell


@njit
def lake(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if not time:
        state[:] = 0
    cell = _walk(state, seen, (np.random.randint(3) + 2 - action) % 4 if time else -1, 4, 4)
    return 1.0 * (cell == 15), cell in (5, 7, 11, 12, 15)


@njit
def cliff(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if not time:
        state[0], state[1] = 3, 0
    cell = _walk(state, seen, action if time else -1, 4, 12)
    if fell := 36 < cell < 47:
        state[1], seen[cell], seen[36] = 0, 0, 1
    return -100.0 if fell else -1.0, cell == 47


@njit
def pole(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if time:
        sine, cosine = math.sin(state[2]), math.cos(state[2])
        push = (20 * action - 10 + 0.05 * state[3] ** 2 * sine) / 1.1
        turn = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
        for index, speed in enumerate(
            (state[1], push - 0.05 * turn * cosine / 1.1, state[3], turn)
        ):
            state[index] += 0.02 * speed
    else:
        state[:] = np.random.uniform(-0.05, 0.05, 4)
    seen[:] = state
    return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > math.radians(12)


@njit
def _swing(at: Joints, torque: float) -> Joints:
    """How fast an acrobot's two angles and their speeds change."""
    first, second, speed, other = at
    sine, cosine, pull = math.sin(second), math.cos(second), 4.9 * math.sin(first + second)
    whole, shared = 3.5 + cosine, 1.25 + cosine / 2
    force = 14.7 * math.sin(first) + pull - (other / 2 + speed) * other * sine
    turn = (torque + shared / whole * force - speed**2 * sine / 2 - pull) / (
        1.25 - shared**2 / whole
    )
    return speed, other, -(shared * turn + force) / whole, turn


@njit
def _ahead(at: Joints, rate: Joints, time: float) -> Joints:
    a, b, c, d = rate
    return at[0] + time * a, at[1] + time * b, at[2] + time * c, at[3] + time * d


@njit
def acrobot(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if time:
        start = end = state[0], state[1], state[2], state[3]
        rate = 0.0, 0.0, 0.0, 0.0
        for lead, weight in ((0.0, 1), (0.1, 2), (0.1, 2), (0.2, 1)):  # Runge-Kutta, over 0.2 s
            rate = _swing(_ahead(start, rate, lead), action - 1.0)
            end = _ahead(end, rate, weight * 0.2 / 6)
        state[0], state[1] = end[0], end[1]
        state[2] = min(max(end[2], -4 * math.pi), 4 * math.pi)
        state[3] = min(max(end[3], -9 * math.pi), 9 * math.pi)
    else:
        state[:] = np.random.uniform(-0.1, 0.1, 4)
    for joint in range(2):
        seen[2 * joint], seen[2 * joint + 1] = math.cos(state[joint]), math.sin(state[joint])
        seen[4 + joint] = state[2 + joint]
    high = seen[1] * seen[3] - seen[0] * (1 + seen[2]) > 1
    return high - 1.0, high


class Copy(NamedTuple):
    step: Callable[..., Outcome]
    observed: int
    actions: int
    limit: int  # the steps after which a run is truncated


COPIES = {
    "bandit/0": Copy(bandit, 1, 11, 1),
    "catch/0": Copy(catch, 50, 3, 9),
    "umbrella_length/9": Copy(umbrella, 23, 2, 10),
    "CliffWalking-v1": Copy(cliff, 48, 4, 200),
    "CartPole-v1": Copy(pole, 4, 2, 500),
    "Acrobot-v1": Copy(acrobot, 6, 3, 500),
    "FrozenLake-v1": Copy(lake, 16, 4, 100),
}


@njit
def _live(
    step: Any, act: Any, update: Any, finish: Any, minds: Any, seen: Vector, life: Any
) -> Vector:
    steps, limit, seed = life
    np.random.seed(seed)
    state, returns, runs = np.zeros(4), np.zeros(steps), 0
    while minds[0].clock < steps:
        seen[:] = 0
        step(state, seen, 0, 0)
        time, terminated = 0, False
        while not terminated and time < limit:
            action, time = act(minds, seen, NO_ACTION, False, 0.0), time + 1
            seen[:] = 0
            reward, terminated = step(state, seen, action, time)
            returns[runs] += reward
            update(minds, action, False, reward)
        finish(minds, seen, False, not terminated, SPARSE, 0, 0)
        runs += 1
    return returns[:runs]


def returns_on(name: str, values: dict[str, float], steps: int, seed: int) -> Vector:
    """The returns of one life of `hebbian-adaptive` on a copy."""
    task = COPIES[name]
    parameters = ADAPTIVE.parameters.checked(values)
    layout = layout_of(parameters, task.observed, task.actions)
    minds, loops = layout.new_mind(), loops_for(ADAPTIVE, layout, False).calls
    parameters.fit_to(minds[0], None)
    rng = np.random.default_rng(seed)
    minds["stream"] = rng.integers(2**62)
    initialise(with_attributes(minds)[0], rng)
    calls = loops.act, loops.update, loops.finish
    seen = np.zeros(task.observed)
    return _live(task.step, *calls, minds, seen, (steps, task.limit, seed))
