"""The loops that call a rule, built once for each rule and shape of mind.

`train` and `evaluate` run the world too, and exist only compiled. The others serve the Python loop
and `predict`; around a user's plain NumPy functions they stay Python.
All take an array of one mind.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numba

from agents.rule import GIVE_UP, LEARNING, Rule, Run, no_reinforcement, no_update
from agents.runtime.compilation import compile_afresh, snapshot
from agents.runtime.state import Layout, carried_words, word_count
from gridrobot_env.compiled import compiled_observer, draw, rules_reader, write_row
from gridrobot_env.senses import Senses
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import interpreted, is_jitable, jitable, kernel
from gridrobot_env.world import BUMP, CELLS, DENSE, SPARSE, advance, restart

_MOST_IDLE = 10_000  # runs in a row that a rule may give up before their first step
_MOST_KEPT = 128


class Loops(NamedTuple):
    act: Callable[..., int]
    update: Callable[..., None]
    finish: Callable[..., None]
    predict: Callable[..., None]
    # For an environment's senses, and whether its rules are plain: `train` and `evaluate`.
    in_world: Callable[[Senses, bool], tuple[Callable[..., Any], Callable[..., Any]]]


@jitable
def _observe(mind: Any, observation: Any) -> None:
    """Fill `mind.inputs`. A `Discrete` observation comes as an array of one number."""
    inputs, size = mind.inputs, len(mind.inputs) - 1
    if mind.discrete:
        number = observation[0] - mind.first_number
        if not (0 <= number < size and number == int(number)):
            raise InputError("an observation is not one of the numbers that its space declares")
        if len(mind.places):
            inputs[mind.place] = 0
        else:
            _clear(inputs[:size])
        mind.place = int(number)
        inputs[mind.place] = 1
        return
    if len(observation) != size:
        raise InputError("an observation does not have the length that its space declares")
    for index in range(size):
        if not math.isfinite(observation[index]):
            raise InputError("an observation holds a value that is not finite")
    if len(mind.places):
        count = place = 0
        for index in range(size - len(mind.places), size):
            if observation[index]:
                count, place = count + (1 if observation[index] == 1 else 2), index
        if count != 1:
            raise InputError("this agent was made for the sense place, whose inputs are one-hot")
        mind.place = place
    for index in range(size):
        inputs[index] = observation[index]


@jitable
def _count_step(mind: Any, reward: float) -> None:
    mind.steps += 1
    mind.clock += 1
    mind.total += reward
    if len(mind.places):
        cell = mind.place - (len(mind.inputs) - 1 - len(mind.places))
        if not mind.was_visited[cell]:
            mind.was_visited[cell], mind.places[mind.visits] = True, mind.place
            mind.visits += 1


@jitable
def _close_run(mind: Any) -> None:
    mind.idle = 0 if mind.steps else mind.idle + 1
    if mind.idle > _MOST_IDLE:
        mind.idle = 0
        raise InputError("the rule gives up every run before its first step, so no time passes")
    for entry in range(mind.visits):
        mind.was_visited[mind.places[entry] - (len(mind.inputs) - 1 - len(mind.places))] = False
    mind.steps, mind.total, mind.visits = 0, 0.0, 0
    _forget(mind)


@jitable
def _clear(values: Any) -> None:
    for index in range(len(values)):
        values[index] = 0


@jitable
def _forget(mind: Any) -> None:
    words = carried_words(mind)
    for index in range(word_count(mind)):
        words[index] = 0


@jitable
def _swap(mind: Any, state: Any) -> None:
    words = carried_words(mind)
    for index in range(word_count(mind)):
        words[index], state[index] = state[index], words[index]


@jitable
def _no_lesions(mind: Any) -> None:
    pass


@cache
def _silencer(synapses: tuple[str, ...]) -> Callable[[Any], None]:
    """The function that zeroes the lesioned entries of these arrays."""
    if not synapses:
        return _no_lesions
    name, others = synapses[0], _silencer(synapses[1:])

    @jitable
    def silence(mind: Any) -> None:
        for entry in range(mind.lesion_count):
            mind[name][mind.lesions[entry, 0], mind.lesions[entry, 1]] = 0
        others(mind)

    return silence


def _build(parts: list[Any], inline: Any, export: Any) -> Loops:
    choose, blind_update, reinforce, supervise, silence, observe, count_step, close_run = parts

    @inline
    def decide(mind: Any) -> int:
        silence(mind)
        action: int = choose(mind, mind.inputs)
        if not (0 <= action < mind.actions or (action == GIVE_UP and mind.mode == LEARNING)):
            raise InputError("the rule's choose returned an action outside the action space")
        return action

    @inline
    def after_step(mind: Any, action: int, bumped: bool, reward: float) -> None:
        count_step(mind, reward)
        blind_update(mind, mind.inputs, action, bumped, reward)

    @inline
    def after_run(
        mind: Any, failed: bool, truncated: bool, reward: int, limit: int, shortest: int
    ) -> None:
        """Outside GridRobot, `reward` is SPARSE: the return tells no steps."""
        in_steps = reward != SPARSE
        cost = limit * ((0 if reward == DENSE else 1) - mind.total) if in_steps else -mind.total
        run = Run(mind.total, cost, failed, shortest * in_steps, truncated)
        reinforce(mind, run)
        supervise(mind, run)
        close_run(mind)

    def act(minds: Any, observation: Any, action: int, bumped: bool, reward: float) -> int:
        """Learn from the last step, unless `action` is negative, and choose the next."""
        mind = minds[0]
        if action >= 0:
            after_step(mind, action, bumped, reward)
        observe(mind, observation)
        return int(decide(mind))

    def update(minds: Any, action: int, bumped: bool, reward: float) -> None:
        after_step(minds[0], action, bumped, reward)

    def finish(
        minds: Any, last: Any, failed: bool, truncated: bool, reward: int, limit: int, shortest: int
    ) -> None:
        if truncated:
            observe(minds[0], last)
        after_run(minds[0], failed, truncated, reward, limit, shortest)

    def predict(minds: Any, mode: int, observations: Any, states: Any, actions: Any) -> None:
        mind = minds[0]
        mind.stream, mind.side_stream, mind.mode = mind.side_stream, mind.stream, mode
        for row in range(len(actions)):
            observe(mind, observations[row])
            _swap(mind, states[row])
            actions[row] = decide(mind)
            _swap(mind, states[row])
        mind.stream, mind.side_stream, mind.mode = mind.side_stream, mind.stream, LEARNING

    in_world = partial(_build_in_world, decide, after_step, after_run, export)
    act, update, finish, predict = (export(f, "") for f in (act, update, finish, predict))
    return Loops(act, update, finish, predict, cache(in_world))


def _build_in_world(
    decide: Any, after_step: Any, after_run: Any, export: Any, senses: Senses, plain: bool
) -> tuple[Any, Any]:
    observe, first_cell, cells = (
        compiled_observer(senses, "float64"),
        senses.size - senses.cells,
        senses.cells,
    )
    read, variant = rules_reader(plain), f"{senses} {plain}"

    @jitable
    def sense(mind: Any, terrain: Any, rules: Any, robot: Any) -> None:
        if len(mind.places):
            mind.inputs[mind.place] = 0
        elif cells:
            _clear(mind.inputs[first_cell:-1])
        place = observe(mind.inputs, terrain, rules, robot)
        if cells:
            mind.place = place

    def train(minds: Any, terrain: Any, all_rules: Any, robots: Any, moves: Any, rows: Any) -> int:
        """Learn for `len(moves)` steps, logging them and the runs. Returns the number of runs."""
        mind, board, rules, robot = minds[0], terrain[CELLS], read(all_rules[0]), robots[0]
        step = runs = 0
        while step < len(moves):
            sense(mind, terrain, rules, robot)
            action = int(decide(mind))
            if action != GIVE_UP:
                reward = advance(board, rules, robot, action)
                moves[step] = robot.move
                step += 1
                after_step(mind, action, robot.move & BUMP != 0, reward)
            if action == GIVE_UP or robot.ended:
                if robot.steps:
                    write_row(rows[runs], rules, robot)
                    runs += 1
                if truncated := robot.ended and not robot.terminated:
                    sense(mind, terrain, rules, robot)
                failed = not robot.arrived
                after_run(mind, failed, truncated, rules.reward, robot.limit, robot.shortest)
                restart(terrain, rules, robot)
        return runs

    def evaluate(
        minds: Any, terrain: Any, all_rules: Any, robots: Any, seed: int, mode: int, rows: Any
    ) -> None:
        """Frozen runs, one for each row. The caller restores what the mind carried."""
        mind, board, rules, robot = minds[0], terrain[CELLS], read(all_rules[0]), robots[0]
        robot.stream = seed
        mind.stream, mind.mode = draw(robot), mode
        for run in range(len(rows)):
            restart(terrain, rules, robot)
            _forget(mind)
            while not robot.ended:
                sense(mind, terrain, rules, robot)
                advance(board, rules, robot, int(decide(mind)))
            write_row(rows[run], rules, robot)

    return export(train, variant), export(evaluate, variant)


_kept: dict[Any, Loops] = {}


def loops_for(rule: Rule, layout: Layout, lesioned: bool) -> Loops:
    """Only an agent with a lasting lesion gets loops that see to it."""
    synapses = layout.synapses * lesioned
    functions = (*rule.functions, layout.supervisor or no_reinforcement)
    frozen = snapshot(functions) if rule.jit else functions
    key = (frozen, rule.jit, layout.blank.dtype, synapses)
    if key not in _kept:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[key] = _new_loops(functions, rule.jit, layout, synapses)
    return _kept[key]


def _new_loops(
    functions: tuple[Any, ...], jit: bool, layout: Layout, synapses: tuple[str, ...]
) -> Loops:
    helpers = [_silencer(synapses), _observe, _count_step, _close_run]
    shape = f"{layout.blank.dtype} {synapses}"
    if all(map(is_jitable, functions)):
        names = f"{[(f.__module__, f.__qualname__) for f in functions]} {shape}"
        cached = partial(kernel, calls=functions)
        return _build([*functions, *helpers], jitable, lambda f, more: cached(f, names + more))
    if jit:
        export = interpreted if numba.config.DISABLE_JIT else partial(numba.njit, nogil=True)
        return _build([*map(compile_afresh, functions), *helpers], jitable, lambda f, _: export(f))
    every: list[Any] = [*functions, *helpers]
    idle = (_no_lesions, no_reinforcement, no_update)  # quicker as Python than through Numba
    parts = [kernel(f, shape) if is_jitable(f) and f not in idle else f for f in every]
    return _build(parts, lambda f: f, lambda f, _: f)
