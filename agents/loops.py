"""The loops that call a rule, built once for each rule and shape of mind.

`train` and `judge` run the world too, and exist only compiled. The others serve the Python loop
and `predict`; around a user's plain NumPy functions they stay Python.
All take an array of one mind.
"""

import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numba
import numpy as np

from agents.rule import GIVE_UP, LEARNING, Mind, Rule, Run, Vector, is_built_in
from gridrobot_env.jit import jitable, kernel
from gridrobot_env.world import BUMP, SITUATIONS, advance, draw, log_row, restart

_INPUTS = SITUATIONS.astype(np.float64)


class Loops(NamedTuple):
    train: Callable[..., int]
    judge: Callable[..., float]
    act: Callable[..., int]
    update: Callable[..., None]
    finish: Callable[..., None]
    predict: Callable[..., None]


@jitable
def _sense(inputs: Vector, history: int) -> None:
    for age in range(len(inputs) // 4):
        row = _INPUTS[history >> 4 * age & 15]
        for side in range(4):
            inputs[4 * age + side] = row[side]


@jitable
def _observe(inputs: Vector, observation: Any) -> None:
    if len(observation) != len(inputs) - 1:
        raise ValueError("an observation does not have the length that its space declares")
    for index in range(len(observation)):
        if not math.isfinite(observation[index]):
            raise ValueError("an observation holds a value that is not finite")
        inputs[index] = observation[index]


@jitable
def _checked(mind: Mind, action: int) -> int:
    if not (0 <= action < mind.actions or (action == GIVE_UP and mind.mode == LEARNING)):
        raise ValueError("the rule's choose returned an action outside the action space")
    return action


@jitable
def _copy(target: Any, source: Any) -> None:
    for index in range(len(source)):
        target[index] = source[index]


def _build(functions: list[Any], inline: Any, export: Any) -> Loops:
    choose, blind_update, reinforce = functions

    @inline
    def after_step(mind: Mind, action: int, bumped: bool, reward: float) -> None:
        mind.steps += 1
        mind.clock += 1
        mind.total += reward
        blind_update(mind, mind.inputs, action, bumped, reward)

    @inline
    def after_run(mind: Mind, failed: bool, limit: int, shortest: int, dense: bool) -> None:
        """`limit` and `shortest` are 0 outside GridRobot."""
        cost = limit * ((0 if dense else 1) - mind.total) if limit else -mind.total
        reinforce(mind, Run(mind.total, cost, failed, shortest))
        mind.steps, mind.total = 0, 0.0
        _clear(mind.working)

    def train(minds: Any, world: Any, moves: Any, rows: Any) -> int:
        """Learn for `len(moves)` steps, logging them and the runs. Returns the number of runs."""
        mind, cells, layouts, rules, robot = minds[0], world[0], world[1], world[2][0], world[3][0]
        step = runs = 0
        while step < len(moves):
            _sense(mind.inputs, robot.history)
            action = _checked(mind, choose(mind, mind.inputs))
            if action != GIVE_UP:
                reward = advance(cells, rules, robot, action)
                moves[step] = robot.move
                step += 1
                after_step(mind, action, robot.move >= BUMP, reward)
            if action == GIVE_UP or robot.ended:
                if robot.steps:
                    _copy(rows[runs], log_row(robot))
                    runs += 1
                after_run(mind, not robot.arrived, robot.limit, robot.shortest, rules.dense)
                restart(cells, layouts, rules, robot)
        return runs

    def judge(minds: Any, world: Any, mode: int, runs: int, kept: Any) -> float:
        """The mean detour of frozen runs, whose randomness all comes from the robot's stream."""
        mind, cells, layouts, rules, robot = minds[0], world[0], world[1], world[2][0], world[3][0]
        stream, mind.stream, mind.mode = mind.stream, draw(robot), mode
        _copy(kept, mind.working)
        detours = 0.0
        for _ in range(runs):
            restart(cells, layouts, rules, robot)
            _clear(mind.working)
            while not robot.ended:
                _sense(mind.inputs, robot.history)
                advance(cells, rules, robot, _checked(mind, choose(mind, mind.inputs)))
            detours += robot.steps / robot.shortest
        _copy(mind.working, kept)
        mind.stream, mind.mode = stream, LEARNING
        return detours / runs

    def act(minds: Any, observation: Any, action: int, bumped: bool, reward: float) -> int:
        """Learn from the last step, unless `action` is negative, and choose the next."""
        mind = minds[0]
        if action >= 0:
            after_step(mind, action, bumped, reward)
        _observe(mind.inputs, observation)
        return _checked(mind, choose(mind, mind.inputs))

    def update(minds: Any, action: int, bumped: bool, reward: float) -> None:
        after_step(minds[0], action, bumped, reward)

    def finish(minds: Any, failed: bool, limit: int, shortest: int, dense: bool) -> None:
        after_run(minds[0], failed, limit, shortest, dense)

    def predict(minds: Any, mode: int, observations: Any, states: Any, actions: Any) -> None:
        mind = minds[0]
        mind.stream, mind.side_stream, mind.mode = mind.side_stream, mind.stream, mode
        for row in range(len(actions)):
            _observe(mind.inputs, observations[row])
            _swap(mind.working, states[row])
            actions[row] = _checked(mind, choose(mind, mind.inputs))
            _swap(mind.working, states[row])
        mind.stream, mind.side_stream, mind.mode = mind.side_stream, mind.stream, LEARNING

    return Loops(*map(export, (train, judge, act, update, finish, predict)))


@jitable
def _clear(values: Any) -> None:
    for index in range(len(values)):
        values[index] = 0


@jitable
def _swap(left: Any, right: Any) -> None:
    for index in range(len(left)):
        left[index], right[index] = right[index], left[index]


def loops_for(rule: Rule, mind: np.dtype[Any]) -> Loops:
    """Numba freezes the globals that a function reads, so other values mean other loops."""
    own = [inspect.unwrap(f) for f in rule.functions if rule.jit and not is_built_in(f)]
    return _loops_for(rule, mind, repr([inspect.getclosurevars(f)[:2] for f in own]))


@lru_cache(maxsize=128)
def _loops_for(rule: Rule, mind: np.dtype[Any], frozen: str) -> Loops:
    if rule.built_in:
        variant = f"{[f.__module__ + f.__qualname__ for f in rule.functions]} {mind}"
        return _build(list(rule.functions), jitable, lambda f: kernel(f, variant))
    if rule.jit:
        return _build(list(map(compilable, rule.functions)), jitable, numba.njit)
    functions = [kernel(f, str(mind)) if is_built_in(f) else f for f in rule.functions]
    return _build(functions, lambda f: f, lambda f: f)


def compilable(function: Any) -> Any:
    """A user's function gets bounds checks, so that a slip raises instead of corrupting memory."""
    if is_built_in(function):
        return function
    return numba.njit(getattr(function, "py_func", function), boundscheck=True)
