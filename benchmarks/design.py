"""The search for the defaults of `hebbian-adaptive` or `hebbian-memory`, by CMA-ES.

    python benchmarks/design.py AGENT GENERATIONS

It starts from the present defaults, and prints its own with the loss of both. Every generation
meets new seeds and newly generated boards, none of which any published figure uses. With 0
generations, it prints instead the loss with each term of the rule switched off. It needs the
extra `research`.
"""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import design_tasks as copies
import numpy as np
from design_tasks import Copy
from hebbian_boards import ONLY_NOW, on
from lives import lives_of
from timing import heading, row

import curricula
from agents import HebbianStochasticAgent
from curricula import Curriculum, Test
from gridrobot_env import Board, make_board
from gridrobot_lab.tuning import FIRST_SEED

Values = dict[str, float]

POPULATION, FIRST_SPREAD, DRAWS = 24, 0.15, 100
TERMS = ("feedback", "persistence", "fatigue", "bump_rate", "bump_kept", "consolidation")
TERMS += ("punishment", "length_power", "saturation", "growth", "forgetting", "drift")
MEMORY_TERMS = ("cue_input", "place_fatigue", "entry_fatigue", "replacement", "reversal")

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


# For each part of the loss: what a seed draws, the lives, and the weights of failing and detours.
Part = tuple[Callable[[int], Curriculum], int, float, float]
BOARDS: dict[str, dict[str, Part]] = {
    "hebbian-adaptive": {
        "easy": (lambda s: course(EASY, s, 6000), 4, 8, 10),
        "varied": (lambda s: curricula.load("varied", s).changed(15_000), 2, 8, 6),
        "hard": (lambda s: course(HARD, s, 20_000), 2, 3, 1),
        "noisy": (lambda s: course(EASY, s, 20_000, sensor_noise=0.05, slip=0.1), 2, 3, 2),
        "pool": (lambda s: curricula.load("generalisation", s - s % 10), 1, 0, 4),
    },
    "hebbian-memory": {
        "easy": (lambda s: course(EASY, s, 8000), 2, 1.5, 1.5),
        "hard": (lambda s: course(HARD, s, 15_000), 4, 4, 4),
        "maze": (lambda s: on(square("maze", 21, s), 30_000), 3, 1, 1),
        "large": (lambda s: on(square("maze", 35, s), 150_000), 1, 0.5, 0.5),
        "rooms": (lambda s: on(square("rooms", 33, s), 150_000), 2, 1, 1),
        "wide": (lambda s: on(wide_maze(s), 150_000), 3, 1.5, 1.5),
        "t-maze": (lambda s: on(f"t-maze:length={55 + s % 6}", 60_000, **ONLY_NOW), 3, 1, 1),
    },
}
# For each outside task: the lives, the best return, a fair one, and the weight.
OUTSIDE = {
    "bandit": (Copy(copies.bandit, 1, 11, 3000, 300), 10, 1, 0.97, 0.7),
    "noisy bandit": (Copy(copies.bandit, 1, 11, 5000, 300, 0.5), 3, 1, 0.9, 0.15),
    "catch": (Copy(copies.catch, 50, 3, 45_000, 300), 1, 1, 0.96, 0.5),
    "noisy catch": (Copy(copies.catch, 50, 3, 45_000, 300, 1.0), 1, 1, 0.8, 0.15),
    "umbrella": (Copy(copies.umbrella, 23, 2, 50_000, 300, 3.0), 3, 1, 0.8, 1),
    "lake": (Copy(copies.lake, 16, 4, 100_000, 300), 3, 0.72, 0.62, 1),
    "cliff": (Copy(copies.cliff, 48, 4, 30_000, 20), 5, -13, -14, 0.6),
    "pole": (Copy(copies.pole, 4, 2, 60_000, 20), 3, 500, 475, 0.6),
    "car": (Copy(copies.car, 2, 3, 60_000, 20), 2, -110, -150, 0.6),
}


@cache
def drawn(agent: str, part: str, number: int) -> Curriculum:
    return BOARDS[agent][part][0](FIRST_SEED + number % DRAWS)


def losses(agent: str, values: Values, draw: int, repeats: int = 1) -> Values:
    found, seed = {}, FIRST_SEED + 100 * draw
    for name, (_, lives, failing, detours) in BOARDS[agent].items():
        each = [drawn(agent, name, (17 * draw + i) % DRAWS) for i in range(lives * repeats)]
        scores, _, steps = lives_of(agent, each, seed, values)
        near_failing = 1 / (1 + np.exp((1.45 - scores) / 0.06))
        found[name] = failing * near_failing.mean() + detours * np.log(scores).mean()
        if agent == "hebbian-memory":
            found[name] += 0.7 * failing * steps.mean() / each[0].tests[0].steps
    for name, (task, lives, best, fair, weight) in OUTSIDE.items():
        if agent == "hebbian-adaptive":
            returns = [copies.last_returns(task, values, seed + i) for i in range(lives * repeats)]
            short = np.maximum(best - np.array(returns), 0) / (best - fair)
            found[name] = weight * (np.minimum(short, 2) / 2 + 0.15 * np.log1p(short)).mean()
    return found


def compare(agent: str, changes: dict[str, Values]) -> None:
    """On draws that the search did not meet."""
    for number, (label, values) in enumerate(({"the defaults": {}} | changes).items()):
        parts = losses(agent, values, 0, repeats=4)
        if not number:
            heading("Values", "Loss", *parts)
        row(label, *(f"{each:.2f}" for each in (sum(parts.values()), *parts.values())))


def search(agent: str, generations: int) -> Values:
    """Each value is multiplied by a factor, so one that is 0 stays 0."""
    import cma

    typed = HebbianStochasticAgent.rule_named(agent).parameters
    fields, fixed = typed.model_json_schema()["properties"], ("on_success", "on_failure")
    free = {k: f for k, f in fields.items() if f["type"] == "number" and k not in fixed}

    def values_at(point: Any) -> Values:
        return {
            name: min(float(f"{field['default'] * math.exp(shift):.3g}"), field["maximum"])
            for (name, field), shift in zip(free.items(), point, strict=True)
        }

    options = {"popsize": POPULATION, "seed": 1, "CMA_diagonal": True, "verbose": -9}
    strategy, means = cma.CMAEvolutionStrategy(np.zeros(len(free)), FIRST_SPREAD, options), []
    for generation in range(1, generations + 1):
        points = strategy.ask()
        found = [sum(losses(agent, values_at(point), generation).values()) for point in points]
        strategy.tell(points, found)
        means.append(strategy.mean.copy())
        print(f"generation {generation}: median loss {np.median(found):.2f}", flush=True)
    return values_at(np.mean(means[2 * len(means) // 3 :], axis=0))  # the loss is noisy


def main(agent: str, generations: int) -> None:
    if generations:
        print(best := search(agent, generations))
        return compare(agent, {"the search's": best})
    defaults = HebbianStochasticAgent.rule_named(agent).parameters()
    used = [name for name in (*TERMS, *MEMORY_TERMS) if getattr(defaults, name, 0)]
    compare(agent, {f"`{name}=0`": {name: 0} for name in used})


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in BOARDS or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]))
