"""The loss that `design.py` lowers, on boards and seeds that no published figure uses."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from design_tasks import returns_on

import curricula
from agents import make_agent
from gridrobot_env import Board, GridRobotEnv, make_board
from gridrobot_env.runlog import RunLog
from gridrobot_env.task import Task

Values = dict[str, float]

FIRST_SEED = 1_000_000  # as in tuning
PASS_MARK, WINDOW = 1.5, 30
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


def course(specs: list[dict[str, Any]]) -> Callable[[int], list[Board]]:
    return lambda seed: [make_board(spec | {"seed": 10 * seed + i}) for i, spec in enumerate(specs)]


def varied(seed: int) -> list[Board]:
    return [test.board for test in curricula.load("varied", seed).tests]


def square(generator: str, side: int) -> Callable[[int], list[Board]]:
    return course([{"generator": generator, "rows": side, "cols": side}])


def wide_maze(seed: int) -> list[Board]:
    """32 × 32, with corridors two cells wide."""
    widths = np.tile([2, 1], 11)[:21]
    walls = square("maze", 21)(seed)[0].walls.repeat(widths, 0).repeat(widths, 1)
    return [Board(walls, (31, 0), (0, 31))]


def t_maze(seed: int) -> list[Board]:
    return [make_board(f"t-maze:length={10 + 9 * (seed % 6)}")]


def t_mazes(seed: int) -> list[Board]:
    return [make_board(f"t-maze:length={length}") for length in range(1 + seed % 2, 7, 2)]


def _failed(margins: Any) -> float:
    """The share below zero, with a soft edge, so that near misses differ from far ones."""
    return float(np.mean(1 - np.tanh(margins / 2)) / 2)


class Boards(NamedTuple):
    """Lives on boards. The loss is the share of tests failed, and a little for each detour."""

    weight: float
    draw: Callable[[int], list[Board]]
    steps: int
    lives: int = 1
    settings: tuple[tuple[str, Any], ...] = ()
    every: int = 1  # it is part of one draw in so many, as it is costly or matters less

    def loss(self, agent: str, values: Values, draw: int) -> float:
        scores = []
        for life in range(draw * self.lives, (draw + 1) * self.lives):
            envs = [GridRobotEnv.on(task) for task in _tasks(self, life)]
            learner = make_agent(agent, envs[0], FIRST_SEED + life, **values)
            for number, env in enumerate(envs):
                env.logs.scorers = log = RunLog()
                env.reset(seed=10 * (FIRST_SEED + life) + number)
                learner.set_env(env)
                learner.learn(self.steps)
                runs = log.drain()[0][-WINDOW:]
                steps = np.where(runs["arrived"], runs["steps"], runs["limit"])
                scores.append((steps / runs["shortest"]).mean())
        return _failed((PASS_MARK - np.array(scores)) / 0.05) + 0.3 * np.log(scores).mean()


@lru_cache(maxsize=2000)
def _tasks(part: Boards, number: int) -> list[Task]:
    boards = part.draw(FIRST_SEED + number)
    return [GridRobotEnv(board, **dict(part.settings)).task for board in boards]


class Outside(NamedTuple):
    """Lives on the copy of an outside task, by the mean return of their last runs."""

    weight: float
    task: str
    steps: int
    last: int
    enough: float  # a life with this return counts as half failed
    doubt: float  # the width of that step
    lives: int = 1
    every: int = 1

    def loss(self, agent: str, values: Values, draw: int) -> float:
        seeds = FIRST_SEED + draw * self.lives + np.arange(self.lives)
        found = [returns_on(self.task, values, self.steps, s)[-self.last :].mean() for s in seeds]
        return _failed((np.array(found) - self.enough) / self.doubt)


def given(**settings: Any) -> tuple[tuple[str, Any], ...]:
    return tuple(settings.items())


easy, hard, maze = course(EASY), course(HARD), square("maze", 21)
PARTS: dict[str, dict[str, Boards | Outside]] = {
    "hebbian-adaptive": {
        "short budget": Boards(8, easy, 5000, 4),
        "noisy pay": Boards(5, easy, 20_000, 1, given(reward_noise=0.3)),
        "rare pay": Boards(3, easy, 20_000, 1, given(reward_chance=0.5), 2),
        "late pay": Boards(3, easy, 20_000, 1, given(reward_delay=50), 2),
        "slip": Boards(1.5, easy, 20_000, 1, given(slip=0.1, sensor_noise=0.05), 2),
        "varied": Boards(9, varied, 20_000, 2),
        "hard": Boards(2, hard, 20_000, every=2),
        "t-mazes": Boards(0.4, t_mazes, 20_000, 1, given(senses="walls+marks", history=6), 2),
        "bandit": Outside(0.3, "bandit/0", 3000, 300, 0.96, 0.02, 2),
        "umbrella": Outside(0.3, "umbrella_length/9", 50_000, 1000, 0.5, 0.2, every=4),
        "cliff": Outside(0.3, "CliffWalking-v1", 30_000, 20, -15.5, 1, every=2),
        "catch": Outside(0.3, "catch/0", 45_000, 300, 0.93, 0.03, every=4),
        "pole": Outside(0.3, "CartPole-v1", 60_000, 20, 450, 30, every=4),
        "acrobot": Outside(0.6, "Acrobot-v1", 60_000, 20, -250, 80, every=2),
        "lake": Outside(0.05, "FrozenLake-v1", 100_000, 300, 0.4, 0.12, every=4),
    },
    "hebbian-memory": {
        "short budget": Boards(1, easy, 8000),
        "hard": Boards(6, hard, 20_000, 2),
        "maze": Boards(2.5, maze, 30_000, 2),
        "priced bumps": Boards(1, maze, 30_000, 1, given(bump_penalty=0.001)),
        "t-maze": Boards(2, t_maze, 10_000, 2, given(senses="walls+marks", history=1)),
        "random starts": Boards(2, maze, 100_000, 1, given(senses="walls+place", start="any")),
        "starts by cell": Boards(0.5, maze, 50_000, 1, given(senses="cell", start="any"), 2),
        "slip": Boards(0.4, maze, 60_000, 1, given(senses="walls+place", slip=0.1), 2),
        "slip by cell": Boards(0.4, maze, 60_000, 1, given(senses="cell", slip=0.1), 2),
        "pool": Boards(0.2, square("water-maze", 11), 20_000, 1, given(senses="cell"), 4),
        "large maze": Boards(1, square("maze", 45), 250_000, every=2),
        "rooms": Boards(0.7, square("rooms", 33), 80_000, every=2),
        "wide maze": Boards(0.7, wide_maze, 200_000, every=2),
    },
}


# The search's second stage, and the ablation, shift weight to what the first stage left weak.
LATER_WEIGHTS: dict[str, Values] = {
    "hebbian-adaptive": {"short budget": 20, "noisy pay": 4, "rare pay": 1.5, "late pay": 1.5}
    | {"varied": 18, "slip": 2, "hard": 4, "catch": 0.8, "pole": 1, "acrobot": 0.8},
    "hebbian-memory": {"short budget": 3, "hard": 13, "maze": 4, "random starts": 3, "slip": 1},
}


def losses(agent: str, values: Values, draw: int, later: bool) -> Values:
    """Each part's loss on the seeds and boards that `draw` picks, or 0 if it is not its turn."""
    weights = LATER_WEIGHTS[agent] if later else {}
    return {
        name: weights.get(name, part.weight) * part.every * part.loss(agent, values, draw)
        if (draw + index) % part.every == 0
        else 0.0
        for index, (name, part) in enumerate(PARTS[agent].items())
    }
