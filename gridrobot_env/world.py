"""The world's rules, as plain integer functions.

The single environment calls them as Python, on the dataclasses below. Compiled code calls the
same functions on NumPy records with the same fields (see `records`).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

ACTIONS = ("forth", "right", "back", "left")
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1))

# A cell is one byte. Bit `action` is set if that move is blocked.
SIDES, GOAL, WALL = 15, 16, 32
# A move is one byte too: the direction taken, plus this flag.
BUMP = 4
# Tables, as a look-up is the cheapest operation in Python and needs no branch when compiled.
_MOVES = tuple(action + BUMP * (code >> action & 1) for code in range(16) for action in range(4))
_DOWN, _RIGHT = zip(*DIRECTIONS, *[(0, 0)] * 4, strict=True)
_BUMPED = (0, 0, 0, 0, 1, 1, 1, 1)

# Row `code` is the four inputs that a wall code stands for.
SITUATIONS = np.array([[1 if c >> a & 1 else -1 for a in range(4)] for c in range(16)], np.int8)

# Sums and products are cut to 62 bits, where Python's integers and Numba's int64 agree.
BITS = (1 << 62) - 1
SLIP_RANGE = 1 << 29
NOISE_RANGE = 1 << 31


@dataclass(frozen=True, slots=True)
class Rules:
    """An environment's arguments, in the form that `advance` uses."""

    kept_history: int  # a mask of all situations but the oldest
    max_steps: int  # 0: by the board's shortest path
    dense: bool
    move_rewards: tuple[float, ...]  # for each of the 8 moves
    random: bool
    slip: int  # out of SLIP_RANGE
    misreadings: tuple[int, ...]  # cumulative chances of the 16 error patterns, of NOISE_RANGE


@dataclass(slots=True)
class Robot:
    """All that changes while an environment runs."""

    stream: int = 0
    earlier: int = 0  # steps of all runs before this one
    runs: int = 0  # runs started
    layout: int = 0
    offset: int = 0
    width: int = 1
    shortest: int = 0
    limit: int = 0
    row: int = 0
    col: int = 0
    walls: int = 0  # the true wall code here
    history: int = 0  # wall codes as sensed, the newest in the lowest four bits
    steps: int = 0
    bumps: int = 0
    move: int = 0
    arrived: bool = False
    ended: bool = True


def draw(owner: Any) -> int:
    """The next 62 random bits of `owner.stream`: a counter, hashed in the manner of SplitMix."""
    bits = (int(owner.stream) + 0x278DDE6E5FD29F05) & BITS
    owner.stream = bits
    bits = ((bits ^ bits >> 30) * 0x3F58476D1CE4E5B9) & BITS
    bits = ((bits ^ bits >> 27) * 0x14D049BB133111EB) & BITS
    return bits ^ bits >> 31


def misread(rules: Rules, bits: int) -> int:
    """Which of the four sensors read wrong, given random bits."""
    chance = bits >> 31
    pattern = 0
    while chance >= rules.misreadings[pattern]:
        pattern += 1
    return pattern


def step_limit(max_steps: int, shortest: int) -> int:
    return max_steps if max_steps else max(100, 6 * shortest)


def offset_of(action: int, width: int) -> int:
    """How far a move shifts the flat index of the robot's cell."""
    return _DOWN[action] * width + _RIGHT[action]


def restart(cells: Any, layouts: Any, rules: Rules, robot: Robot) -> None:
    """Draw a layout and put the robot on its start."""
    bits = 0
    robot.layout = draw(robot) % len(layouts) if len(layouts) > 1 else 0
    layout = layouts[robot.layout]
    robot.offset, robot.width, robot.shortest = layout[0], layout[2], layout[4]
    robot.row, robot.col = divmod(layout[3], robot.width)
    robot.walls = cells[robot.offset + layout[3]] & SIDES
    robot.limit = step_limit(rules.max_steps, robot.shortest)
    if rules.random:
        bits = draw(robot)
    robot.history = robot.walls ^ misread(rules, bits)
    robot.earlier += robot.steps
    robot.steps = robot.bumps = 0
    robot.arrived = robot.ended = False
    robot.runs += 1


def advance(cells: Any, rules: Rules, robot: Robot, action: int) -> float:
    """Make one move, sense, and return the reward."""
    wrong = 0
    if rules.random:
        bits = draw(robot)
        if (bits >> 2 & SLIP_RANGE - 1) < rules.slip:
            action = bits & 3
        wrong = misread(rules, bits)
    robot.move = move = _MOVES[4 * robot.walls + action]
    robot.row = row = robot.row + _DOWN[move]
    robot.col = col = robot.col + _RIGHT[move]
    here = cells[robot.offset + row * robot.width + col]
    robot.walls = walls = here & SIDES
    robot.history = (robot.history & rules.kept_history) * 16 + (walls ^ wrong if wrong else walls)
    robot.bumps += _BUMPED[move]
    robot.steps = steps = robot.steps + 1
    reward = rules.move_rewards[move]
    if rules.dense:
        reward -= 1 / robot.limit
    if here >= GOAL:  # the robot is never on a wall
        robot.arrived = robot.ended = True
        if not rules.dense:
            reward += 1 - steps / robot.limit
    elif steps >= robot.limit:
        robot.ended = True
    return reward


def log_row(robot: Robot) -> tuple[int, int, int, int, int, int, int]:
    """A run's row in the log, in the order of `runlog.RUN`."""
    arrived = 1 if robot.arrived else 0
    end = robot.earlier + robot.steps
    return robot.steps, robot.bumps, arrived, robot.shortest, robot.limit, robot.layout, end
