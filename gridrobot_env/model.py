"""The world as a Markov decision process on the robot's true cell, and its optimum."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.support.checks import InputError, real
from gridrobot_env.task import Task
from gridrobot_env.world import BITS, CELLS, GOAL, WALL, Robot, advance, begin_at

MAX_STATES = 100_000

Outcome = tuple[float, int, float, bool]
Transitions = dict[int, dict[int, list[Outcome]]]


class Optimum(NamedTuple):
    """By state, which is `layout * rows * cols + row * cols + col`."""

    values: NDArray[np.float64]
    policy: NDArray[np.int64]
    action_values: NDArray[np.float64]


def _moves(task: Task) -> tuple[Any, Any, Any]:
    """By state and direction, as `advance` makes them: the next state, the reward, and the end.

    A goal, a hole or a wall leads to itself, pays nothing and ends the run.
    """
    if task.settings.reward == "delayed":
        raise InputError(
            'the reward "delayed" depends on time, so it has no such model: '
            'make the environment with reward="sparse" or reward="dense"'
        )
    rows, cols = task.grid
    if (count := len(task.board.layouts) * rows * cols) > MAX_STATES:
        raise InputError(f"a model is limited to {MAX_STATES:,} cells, and this has {count:,}")
    certain = replace(task.rules, random=False, reward_delay=0, reward_noise=0, reward_chance=1)
    following = np.arange(count).repeat(4).reshape(count, 4)
    rewards, ends = np.zeros((count, 4)), np.ones((count, 4), bool)
    robot, cells = Robot(), task.terrain[CELLS]
    for number, layout in enumerate(task.board.layouts):
        for cell in range(layout.rows * layout.cols):
            if cells[layout.offset + cell] & (GOAL | WALL):
                continue
            state = (number * rows + cell // layout.cols) * cols + cell % layout.cols
            for way in range(4):
                begin_at(task.terrain, certain, robot, number, cell, BITS)
                reward = advance(cells, certain, robot, way)
                paid = task.rules.reward_chance if robot.arrived else 1
                following[state, way] = (number * rows + robot.row) * cols + robot.col
                rewards[state, way], ends[state, way] = paid * reward, robot.terminated
    return following, rewards, ends


def _chances(task: Task) -> NDArray[np.float64]:
    """By action and direction."""
    return task.settings.slip / 4 + (1 - task.settings.slip) * np.eye(4)


def transitions(task: Task) -> Transitions:
    if task.transitions is None:
        chances, table = _chances(task).tolist(), {}
        for state, parts in enumerate(zip(*(each.tolist() for each in _moves(task)), strict=True)):
            results = list(zip(*parts, strict=True))
            table[state] = {action: _merged(chances[action], results) for action in range(4)}
        task.transitions = table
    found: Transitions = task.transitions
    return found


def _merged(chances: list[float], results: list[Any]) -> list[Outcome]:
    totals: Any = Counter()
    for chance, result in zip(chances, results, strict=True):
        if chance:
            totals[result] += chance
    return [(chance if len(totals) > 1 else 1.0, a, b, c) for (a, b, c), chance in totals.items()]


def value_iteration(env: Any, discount: float = 0.99) -> Optimum:
    """The optimal values and policy of `env.unwrapped.P`, with no limit on a run.

    Of equally good actions, the policy takes one that leads towards a goal. With a discount of 1,
    cells from which no goal can be reached have the value NaN.
    """
    task = unwrapped_task(env, "value_iteration")
    discount = real("discount", discount, 0, 1)
    following, rewards, ends = _moves(task)
    by_layout = np.full((len(task.board.layouts), *task.grid), np.inf)
    for layout, each in zip(by_layout, task.board.alternatives, strict=True):
        layout[: each.shape[0], : each.shape[1]] = np.where(
            each.distances < 0, np.inf, each.distances
        )
    distances = by_layout.ravel()
    on_floor = ~(ends & (following == np.arange(len(ends))[:, None])).all(axis=1)
    cut_off = on_floor & np.isinf(distances) & (discount == 1)
    values, chances = np.zeros(len(ends)), _chances(task).T
    going_on = discount * (~ends & ~cut_off[:, None])
    while True:
        action_values = (rewards + going_on * values[following]) @ chances
        before, values = values, np.maximum.reduce(list(action_values.T))
        if (np.abs(values - before) <= 1e-13 * np.abs(values)).all():
            break
    best = action_values >= (values - 1e-11 * np.abs(values))[:, None]
    policy = np.where(best, np.minimum(distances[following], 1e18), np.inf).argmin(axis=1)
    values[cut_off] = action_values[cut_off] = np.nan
    return Optimum(values, policy, action_values)


def unwrapped_task(env: Any, caller: str) -> Task:
    """The task of a single environment that no wrapper changes."""
    if getattr(env, "unwrapped", None) is not env and hasattr(env, "env"):
        raise InputError(
            f"{caller} cannot see what {type(env).__name__} changes: give it env.unwrapped"
        )
    if not isinstance(task := getattr(env, "task", None), Task):
        raise InputError(f"{caller} needs a GridRobot environment, not {env!r}")
    return task
