"""The two compiled loops over a batch of robots: one steps them all, one restarts some."""

from functools import cache
from typing import Any

import numpy as np

from gridrobot_env.compiled import compiled_observer, rules_reader
from gridrobot_env.senses import Senses
from gridrobot_env.support.jit import jitable, kernel
from gridrobot_env.world import BUMP, CELLS, Terrain, advance, restart

# The rows of a step's flags.
TERMINATED, TRUNCATED, BUMPED, SUCCESS, EVERY = range(5)
# What a step returns in place of the number of runs that ended.
BAD_ACTION, NEEDS_RESET = -1, -2


@cache
def loops_for(senses: Senses, dtype: str, plain: bool) -> tuple[Any, Any]:
    observe, discrete = compiled_observer(senses, dtype), senses.is_discrete
    read = rules_reader(plain)
    size, dense, across = senses.size, senses.size - senses.cells, senses.grid[1]

    @jitable
    def report(
        terrain: Terrain, rules: Any, robot: Any, i: Any, seen: Any, places: Any, shortest: Any
    ) -> None:
        if discrete:
            seen[i, 0] = robot.row * across + robot.col
        else:
            inputs = seen[i]
            for index in range(dense, size):
                inputs[index] = 0
            observe(inputs, terrain, rules, robot)
        places[i, 0], places[i, 1], shortest[i] = robot.row, robot.col, robot.shortest

    def step_all(
        terrain: Terrain,
        all_rules: Any,
        robots: Any,
        cutoff: int,
        autoreset: bool,
        seen: Any,
        places: Any,
        shortest: Any,
        flags: Any,
        rewards: Any,
        actions: Any,
    ) -> int:
        count = np.uint64(len(robots))  # unsigned indices need no test for wrapping around
        combined = 0
        for i in range(count):
            combined |= actions[i]
        if combined & ~3:
            return BAD_ACTION
        if not autoreset:
            for i in range(count):
                if robots[i].ended:
                    return NEEDS_RESET
        for row in range(len(flags)):
            for i in range(count):
                flags[row, i] = row == EVERY
        cells, rules, done = terrain[CELLS], read(all_rules[0]), 0
        for i in range(count):
            robot = robots[i]
            if robot.ended:
                restart(terrain, rules, robot)
                rewards[i] = 0.0
            else:
                rewards[i] = advance(cells, rules, robot, actions[i] & 3)
                flags[BUMPED, i] = robot.move & BUMP != 0
                cut = robot.steps + robot.waited >= cutoff
                if robot.ended or cut:
                    flags[TERMINATED, i], flags[SUCCESS, i] = robot.terminated, robot.arrived
                    flags[TRUNCATED, i] = cut or not robot.terminated
                    robot.ended = True
                    done += 1
            report(terrain, rules, robot, i, seen, places, shortest)
        return done

    def restart_some(
        terrain: Terrain,
        all_rules: Any,
        robots: Any,
        chosen: Any,
        restarting: bool,
        seen: Any,
        places: Any,
        shortest: Any,
    ) -> None:
        rules = all_rules[0]
        for i in chosen:
            if restarting:
                restart(terrain, rules, robots[i])
            report(terrain, rules, robots[i], i, seen, places, shortest)

    variant = f"{senses} {dtype} {plain}"
    return kernel(step_all, variant), kernel(restart_some, variant)
