"""Taking a robot along recorded positions: to fill in the moves, and to find the impossible."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.rule import NO_ACTION
from agents.runtime.recording import Move, Moves, begin, replay_rules, take
from gridrobot_env.boards import walks
from gridrobot_env.compiled import robot_record, rules_record
from gridrobot_env.support.jit import jitable, kernel
from gridrobot_env.task import Task
from gridrobot_env.world import (
    ACTIONS,
    BUMP,
    CELLS,
    FARTHEST,
    HOLE,
    LAYOUTS,
    OFFSET,
    WALL,
    WIDTH,
    Robot,
    Rules,
    Terrain,
)

# What is found at a row. The first five are no faults, and three of them tell how a run ends.
SOUND, ARRIVED, FELL, WAITING, OTHER_PAY = range(5)
NO_LAYOUT, NEW_LAYOUT, OFF_BOARD, IN_WALL, JUMP, STAY, AFTER_END, PAST_LIMIT = range(5, 13)
LACKS_ACTION, WRONG_ACTION, LAST_ACTION, LACKS_REWARD, LAST_REWARD = range(13, 18)
FIRST_FAULT = NO_LAYOUT
_ROUNDING = 0.006  # of a reward that was saved with two decimals


def _trace(
    terrain: Terrain,
    all_rules: Sequence[Rules],
    robots: Sequence[Robot],
    heights: Any,
    distances: Any,
    slips: int,
    has_actions: bool,
    pays_at_random: bool,
    moves: Sequence[Move],
    rows: Any,
    found: Any,
) -> None:
    """`slips` has a bit for each `action ^ way` that can occur. A run is left at its fault."""
    rules, robot, is_sound = all_rules[0], robots[0], True
    for index in range(len(rows)):
        row = rows[index]
        here = moves[row]
        if not (here.first or is_sound):
            continue
        finding = _cell_fault(terrain, heights, here)
        if here.first and not finding:
            layout = terrain[LAYOUTS][here.layout]
            shortest = distances[layout[OFFSET] + here.row * layout[WIDTH] + here.col]
            here.shortest = shortest if shortest > 0 else layout[FARTHEST]
            begin(terrain, rules, robot, here)
            cell = terrain[CELLS][robot.offset + robot.start]
            robot.terminated = robot.ended = shortest == 0 or cell & HOLE == HOLE
        elif not finding:
            last = moves[row - 1]
            finding = _step_fault(robot, last, here)
            if not finding:
                fault = _choose_way(robot, last, here, slips, has_actions)
                if not fault:
                    last.blocked = 0 if has_actions else robot.walls
                    paid = take(terrain, rules, robot, last)
                    last.bumped = robot.move & BUMP != 0
                    fault = _pay(last, paid, pays_at_random and robot.ended)
                found[row - 1] = fault
        if not finding and (row + 1 == len(moves) or moves[row + 1].first):
            finding = _ending(robot, here)
            here.blocked = 0 if has_actions or robot.terminated else robot.walls
        found[row] = finding
        is_sound = finding < FIRST_FAULT and (here.first or found[row - 1] < FIRST_FAULT)


@jitable
def _cell_fault(terrain: Terrain, heights: Any, here: Move) -> int:
    if here.layout >= len(heights):
        return NO_LAYOUT
    layout = terrain[LAYOUTS][here.layout]
    if not (0 <= here.row < heights[here.layout] and 0 <= here.col < layout[WIDTH]):
        return OFF_BOARD
    cell = terrain[CELLS][layout[OFFSET] + here.row * layout[WIDTH] + here.col]
    return IN_WALL if cell & HOLE == WALL else SOUND


@jitable
def _step_fault(robot: Robot, last: Move, here: Move) -> int:
    if here.layout != last.layout:
        return NEW_LAYOUT
    if robot.ended:
        return AFTER_END if robot.terminated else PAST_LIMIT
    return JUMP if abs(here.row - last.row) + abs(here.col - last.col) > 1 else SOUND


@jitable
def _choose_way(robot: Robot, last: Move, here: Move, slips: int, has_actions: bool) -> int:
    """Set `last.way`, and without actions `last.action` too."""
    down, right = here.row - last.row, here.col - last.col
    way = 1 + down if down else 2 - right if right else NO_ACTION
    if not has_actions:
        last.action = last.way = way
        return STAY if way == NO_ACTION else SOUND
    if last.action == NO_ACTION:
        return LACKS_ACTION
    for slip in range(4):
        last.way = last.action ^ slip
        is_bump = way == NO_ACTION and robot.walls >> last.way & 1 == 1
        if slips >> slip & 1 and (last.way == way or is_bump):
            return SOUND
    return WRONG_ACTION


@jitable
def _pay(last: Move, paid: float, is_random: bool) -> int:
    if math.isnan(last.reward):
        last.reward = paid
        return LACKS_REWARD if is_random else SOUND
    return OTHER_PAY if not is_random and abs(last.reward - paid) > _ROUNDING else SOUND


@jitable
def _ending(robot: Robot, here: Move) -> int:
    if here.action != NO_ACTION:
        return LAST_ACTION
    if abs(here.reward) > 0:
        return LAST_REWARD
    here.reward = 0
    if robot.arrived or robot.waiting:
        return ARRIVED if robot.arrived else WAITING
    return FELL if robot.terminated else SOUND


_compiled = kernel(_trace)


def trace(
    task: Task, has_actions: bool, moves: Moves, rows: NDArray[Any], found: NDArray[np.uint8]
) -> None:
    """Complete these rows of `moves`, which are whole runs on `task`, and note what is `found`."""
    rules, board = task.rules, task.board
    cells = np.frombuffer(board.cells, np.uint8)
    grids = (
        cells[at : at + down * across].reshape(down, -1) for at, down, across, *_ in board.layouts
    )
    distances = np.concatenate([walks.distances(grid).ravel() for grid in grids])
    heights = np.array([layout.rows for layout in board.layouts])
    slips = 0b0001 if not rules.slip else 0b1011 if rules.slips_sideways else 0b1111
    chances = (rules.hole_chance, *rules.goal_chances[: len(board.goal_names)])
    is_random = bool(rules.reward_noise) or any(0 < chance < 1 for chance in chances)
    world = task.arrays, rules_record(replay_rules(task)), robot_record(Robot())
    run: Any = _compiled
    run(*world, heights, distances, slips, has_actions, is_random, moves, rows, found)


def cause(fault: int, task: Task, moves: Moves, row: int) -> str:
    """In words, what `trace` found at a row."""
    here, layouts = moves[row], task.board.layouts
    before, cell, after = (
        (int(each["row"]), int(each["col"]))
        for each in moves[[max(row - 1, 0), row, min(row + 1, len(moves) - 1)]]
    )
    if fault == NO_LAYOUT:
        return f"layout is {here['layout']}, but the board's are 0 to {len(layouts) - 1}"
    _, rows, cols, *_ = layouts[here["layout"]]
    from_there = "belongs to the move from a position, so a run's last row has none"
    return {
        NEW_LAYOUT: "the layout changes within a run",
        OFF_BOARD: f"{cell} is off the board, whose cells are (0, 0) to {rows - 1, cols - 1}",
        IN_WALL: f"{cell} is in a wall",
        JUMP: f"a jump from {before} to {cell}: a move goes one cell up, down, left or right",
        STAY: f"the next row stays on {cell}, which tells no move: drop it, or give each action",
        AFTER_END: f"a step after the goal or hole that ended the run, from {before} to {cell}",
        PAST_LIMIT: "the run is longer than the board's limit of steps: raise env.max_steps",
        LACKS_ACTION: "action is empty, but the run goes on",
        WRONG_ACTION: f"the action {here['action']} ({ACTIONS[here['action']]}) does not lead "
        f"from {cell} to {after}" + "; if moves can slip, set env.slip" * (not task.rules.slip),
        LAST_ACTION: f"the run ends on {cell} with an action: an action {from_there}",
        LACKS_REWARD: "the pay of this move is random, so the file must give its reward",
        LAST_REWARD: f"the run ends on {cell} with a reward: a reward {from_there}",
    }[fault]
