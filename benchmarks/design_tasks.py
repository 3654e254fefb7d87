"""Compiled copies of outside tasks, on which `design.py` can afford millions of lives' steps.

A task is `step(state, seen, action, time) -> (reward, ended)`. It writes the observation into
`seen`, which arrives zeroed. At time 0 it resets, and ignores the action. No figure that the manual
gives comes from these copies.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from agents.hebbian.adaptive import ADAPTIVE
from agents.rule import Vector
from agents.runtime.loops import loops_for
from agents.runtime.state import layout_of
from gridrobot_env.world import SPARSE

Outcome = tuple[float, bool]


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
    return (time == 10) * (1.0 if state[0] == state[1] else -1.0), time == 10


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
    cell = _walk(state, seen, (action + np.random.randint(3)) % 4 if time else -1, 4, 4)
    return 1.0 * (cell == 15), cell in (5, 7, 11, 12, 15) or time == 100


@njit
def cliff(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if not time:
        state[0], state[1] = 3, 0
    cell = _walk(state, seen, action if time else -1, 4, 12)
    if fell := 36 < cell < 47:
        state[1], seen[cell], seen[36] = 0, 0, 1
    return -100.0 if fell else -1.0, cell == 47 or time == 200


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
    return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > math.radians(12) or time == 500


@njit
def car(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    if time:
        speed = state[1] + 0.001 * (action - 1) - 0.0025 * math.cos(3 * state[0])
        state[1] = min(max(speed, -0.07), 0.07)
        state[0] += state[1]
    if not time or state[0] < -1.2:
        state[0], state[1] = -1.2 if time else np.random.uniform(-0.6, -0.4), 0
    seen[:] = state[:2]
    return -1.0, state[0] >= 0.5 or time == 200


@njit
def room(state: Vector, seen: Vector, action: int, time: int) -> Outcome:
    """Minigrid's empty room: turn left, turn right, go ahead, and four actions that do nothing."""
    if not time:
        state[0], state[1] = divmod(np.random.randint(15), 4)
        state[2], action = np.random.randint(4), -1
    state[2] = (state[2] + (action == 1) - (action == 0)) % 4
    down, right = ((0, 1), (1, 0), (0, -1), (-1, 0))[int(state[2])]
    if action == 2:
        state[0], state[1] = min(max(state[0] + down, 0), 3), min(max(state[1] + right, 0), 3)
    for cell in range(25):
        ahead, aside = cell // 5, cell % 5 - 2
        row, col = state[0] + ahead * down + aside * right, state[1] + ahead * right - aside * down
        seen[2 * cell], seen[2 * cell + 1] = not (0 <= row < 4 and 0 <= col < 4), row == col == 3
    arrived = state[0] == state[1] == 3
    return arrived * (1 - 0.9 * time / 144), arrived or time == 144


class Copy(NamedTuple):
    step: Callable[..., Outcome]
    observed: int
    actions: int
    steps: int
    last: int  # the runs whose mean return counts
    noise: float = 0.0  # of the return that the agent is told


@njit
def _live(
    step: Any, act: Any, update: Any, finish: Any, minds: Any, seen: Vector, life: Any
) -> Vector:
    steps, noise, seed = life
    np.random.seed(seed)
    state, returns, runs = np.zeros(4), np.zeros(steps), 0
    while minds[0].clock < steps:
        seen[:] = 0
        step(state, seen, 0, 0)
        time, ended = 0, False
        while not ended:
            action, time = act(minds, seen, -1, False, 0.0), time + 1
            seen[:] = 0
            reward, ended = step(state, seen, action, time)
            returns[runs] += reward
            update(minds, action, False, reward + (noise * np.random.randn() if ended else 0.0))
        finish(minds, seen, False, False, SPARSE, 0, 0)
        runs += 1
    return returns[:runs]


def last_returns(task: Copy, values: dict[str, float], seed: int) -> float:
    """The mean return of a life's last runs, without the noise."""
    parameters = ADAPTIVE.parameters.checked(values | {"recency": 1})  # these have no history
    layout = layout_of(parameters, task.observed, task.actions)
    minds, loops = layout.new_mind(), loops_for(ADAPTIVE, layout, False)
    parameters.fit_to(minds[0], None)
    minds["stream"] = np.random.default_rng(seed).integers(2**62)
    calls, seen = (loops.act, loops.update, loops.finish), np.zeros(task.observed)
    returns = _live(task.step, *calls, minds, seen, (task.steps, task.noise, seed))
    return float(returns[-task.last :].mean())
