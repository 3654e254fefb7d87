"""The loss that `design.py` lowers, on boards and seeds that no published figure uses."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import design_tasks as copies
import numpy as np
from design_tasks import Copy
from hebbian_boards import ONLY_NOW, on
from lives import lives_of

import curricula
from curricula import Curriculum, Test
from gridrobot_env import Board, make_board
from gridrobot_lab.tuning import FIRST_SEED

Values = dict[str, float]

DRAWS = 300
WIDE = {"rows": [11, 13], "cols": [25, 35]}
EASY: list[dict[str, Any]] = [
    {"generator": "bars", "count": 0},
    *({"generator": "bars", "length": [4, 7], "count": count} for count in (1, 2)),
    *({"generator": "bars", "length": [4, 7], "arms": arms} for arms in (1, 2)),
    {"generator": "cue", "overlap": [0, 2], "delay": [0, 1]},
]
TRAPS = {"generator": "bars", "arms": 2, **WIDE}
HARD: list[dict[str, Any]] = [
    TRAPS | {"length": [5, 7], "depth": [3, 4]},
    {"generator": "zigzag", "count": 3, "overlap": [0, 2], **WIDE},
    {"generator": "rooms", "rows": [7, 9], "cols": [9, 14]},
    TRAPS | {"rows": [13, 15], "count": 2, "length": [5, 11], "depth": [2, 3]},
    TRAPS | {"length": [5, 9], "depth": [2, 3]},
    {"generator": "cue", "overlap": [1, 3], "delay": [2, 4], **WIDE},
]


def course(specs: list[dict[str, Any]], seed: int, steps: int, **settings: Any) -> Curriculum:
    boards = (make_board(spec | {"seed": 10 * seed + i}) for i, spec in enumerate(specs))
    tests = tuple(Test(str(number), board) for number, board in enumerate(boards))
    return Curriculum("drawn", tests).changed(steps, **settings)


def square(generator: str, side: int, seed: int) -> Board:
    return make_board({"generator": generator, "rows": side, "cols": side, "seed": seed})


def wide_maze(seed: int) -> Board:
    """32 × 32, with corridors two cells wide."""
    widths = np.tile([2, 1], 11)[:21]
    walls = square("maze", 21, seed).walls.repeat(widths, 0).repeat(widths, 1)
    return Board(walls, (31, 0), (0, 31))


class Boards(NamedTuple):
    draw: Callable[[int], Curriculum]
    lives: int
    failing: float  # the weight of the share of tests failed
    detours: float  # of the mean logarithm of the score
    slowness: float = 0  # of the share of the budget that passing takes


class Outside(NamedTuple):
    task: Copy
    lives: int
    enough: float  # a life with this return counts as half failed
    doubt: float  # the width of that step
    failing: float


BOARDS = {
    "hebbian-adaptive": {
        "easy": Boards(lambda s: course(EASY, s, 5000), 10, 14, 8),
        "varied": Boards(lambda s: curricula.load("varied", s), 5, 25, 6),
        "hard": Boards(lambda s: course(HARD, s, 20_000), 1, 1.5, 0.5),
        "noisy": Boards(lambda s: course(EASY, s, 20_000, sensor_noise=0.05, slip=0.1), 2, 5, 1),
        "pool": Boards(lambda s: curricula.load("generalisation", s - s % 10), 1, 0, 7),
    },
    "hebbian-memory": {
        "easy": Boards(lambda s: course(EASY, s, 8000), 2, 2, 2),
        "hard": Boards(lambda s: course(HARD, s, 20_000), 7, 25, 3),
        "maze": Boards(lambda s: on(square("maze", 21, s), 25_000), 8, 8, 1, 2.5),
        "large": Boards(lambda s: on(square("maze", 35, s), 80_000), 1, 0.4, 0.2),
        "rooms": Boards(lambda s: on(square("rooms", 33, s), 80_000), 1, 0.6, 0.3),
        "wide": Boards(lambda s: on(wide_maze(s), 200_000), 1, 1, 0.2),
        "t-maze": Boards(lambda s: on(f"t-maze:length={55 + s % 6}", 20_000, **ONLY_NOW), 2, 1, 1),
    },
}
OUTSIDE = {
    "bandit": Outside(Copy(copies.bandit, 1, 11, 3000, 300), 12, 0.97, 0.01, 1.5),
    "noisy bandit": Outside(Copy(copies.bandit, 1, 11, 5000, 300, 0.5), 3, 0.9, 0.05, 0.3),
    "catch": Outside(Copy(copies.catch, 50, 3, 45_000, 300), 1, 0.96, 0.01, 0.8),
    "noisy catch": Outside(Copy(copies.catch, 50, 3, 45_000, 300, 1.0), 1, 0.8, 0.1, 0.4),
    "umbrella": Outside(Copy(copies.umbrella, 23, 2, 50_000, 300, 3.0), 1, 0.8, 0.1, 0.8),
    "lake": Outside(Copy(copies.lake, 16, 4, 100_000, 300), 5, 0.64, 0.05, 2.5),
    "cliff": Outside(Copy(copies.cliff, 48, 4, 30_000, 20), 3, -14.5, 0.5, 0.8),
    "pole": Outside(Copy(copies.pole, 4, 2, 60_000, 20), 1, 475, 20, 0.7),
    "car": Outside(Copy(copies.car, 2, 3, 60_000, 20), 2, -160, 15, 0.7),
    "room": Outside(Copy(copies.room, 50, 7, 30_000, 30), 1, 0.85, 0.05, 0.4),
}


def _share_below_zero(values: Any) -> float:
    """With a soft edge, so that a search can tell near misses from far ones."""
    return float(np.mean(1 - np.tanh(values / 2)) / 2)


@cache
def _drawn(agent: str, part: str, number: int) -> Curriculum:
    return BOARDS[agent][part].draw(FIRST_SEED + number)


def losses(agent: str, values: Values, draw: int) -> Values:
    """Each part's loss, on the seeds and boards that `draw` picks."""
    found, seed = {}, FIRST_SEED + 100 * draw
    for name, part in BOARDS[agent].items():
        each = [_drawn(agent, name, (part.lives * draw + i) % DRAWS) for i in range(part.lives)]
        scores, _, steps = lives_of(agent, each, seed, values)
        found[name] = part.failing * _share_below_zero((1.48 - scores) / 0.04)
        found[name] += part.detours * np.log(scores).mean()
        found[name] += part.slowness * steps.mean() / each[0].tests[0].steps
    if agent == "hebbian-adaptive":
        for name, (task, lives, enough, doubt, failing) in OUTSIDE.items():
            returns = np.array([copies.last_returns(task, values, seed + i) for i in range(lives)])
            found[name] = failing * _share_below_zero((returns - enough) / doubt)
    return found
