"""The two adaptive Hebbian rules on boards and seeds that they were not tuned on.

    python benchmarks/hebbian_boards.py [FOLDER]

FOLDER holds the three MovingAI maps that `MAPS` names. Without it, they are left out.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from lives import lives_of
from timing import heading, row

import curricula
from curricula import Curriculum
from gridrobot_env import Board
from gridrobot_lab.results.statistics import share

SEED = 7
# For each, the free cell nearest to the top left corner. All start at the bottom right.
MAPS = {"maze-32-32-2": (1, 1), "room-32-32-4": (0, 3), "random-32-32-10": (0, 0)}
ONLY_NOW: dict[str, Any] = {"senses": ["walls", "marks"], "history": 1}


def on(board: Any, steps: int, **settings: Any) -> Curriculum:
    return Curriculum.on(board).changed(steps, **settings)


def mazes(count: int, side: int = 21, steps: int = 100_000, **settings: Any) -> list[Curriculum]:
    spec = {"generator": "maze", "rows": side, "cols": side}
    return [on(spec | {"seed": seed}, steps, **settings) for seed in range(count)]


def report(agent: str, name: str, each: list[Curriculum]) -> None:
    scores, passed, steps = lives_of(agent, each, SEED)
    cells = f"{share(passed.mean(axis=1)):.1%}", f"{passed.all(axis=1).mean():.1%}"
    typical = f"{scores.mean():.3f}", f"{np.median(steps.sum(axis=1)):,.0f}"
    row(name, f"{each[0].tests[0].steps:,}", f"{len(each):,}", *cells, *typical)


def title(agent: str) -> None:
    columns = ("Tests passed", "Lives passing all", "Mean score", "Median steps to pass")
    heading(f"`{agent}`", "Steps a test", "Lives", *columns)


def adaptive(agent: str = "hebbian-adaptive") -> None:
    six = curricula.load("six-tests")
    title(agent)
    report(agent, "`six-tests`", [six] * 500)
    report(agent, "`six-tests`", [six.changed(5000)] * 1000)
    for name, value in (("reward_noise", 0.3), ("reward_chance", 0.5), ("reward_delay", 50)):
        changed: dict[str, Any] = {name: value}
        report(agent, f"with `{name}={value}`", [six.changed(**changed)] * 200)
    noisy = six.changed(sensor_noise=0.05, slip=0.1)
    report(agent, "with `sensor_noise=0.05`, `slip=0.1`", [noisy] * 200)
    report(agent, "`hard-tests`", [curricula.load("hard-tests")] * 500)
    varied = [curricula.load("varied", seed) for seed in range(1, 101)]
    report(agent, "`varied:1` to `varied:100`", varied * 10)
    report(agent, "21 × 21 mazes", mazes(50))
    pools = [curricula.load("generalisation", seed) for seed in range(1, 11)]
    trained, unseen = lives_of(agent, pools * 5, SEED).scores.mean(axis=0)
    print(f"\n`generalisation`, 50 lives: {trained:.3f} in training, {unseen:.3f} frozen on unseen")


def memory(folder: Path | None, agent: str = "hebbian-memory") -> None:
    title(agent)
    report(agent, "`six-tests`", [curricula.load("six-tests")] * 200)
    report(agent, "`hard-tests`", [curricula.load("hard-tests")] * 500)
    report(agent, "21 × 21 mazes", mazes(500))
    report(agent, "21 × 21 mazes, `bump_penalty=0.001`", mazes(100, bump_penalty=0.001))
    report(agent, "`labyrinth`", [on("labyrinth", 300_000)] * 60)
    for name, goal in MAPS.items() if folder else ():
        board = Board.load(Path(str(folder), f"{name}.map"), start=(31, 31), goal=goal)
        report(agent, f"`{name}`", [on(board, 300_000)] * 60)
    tee = on("t-maze:length=50", 100_000, **ONLY_NOW)
    report(agent, "`t-maze:length=50`, with `marks` and `history=1`", [tee] * 100)
    for sense in ("walls+place", "cell"):
        told = f"21 × 21 mazes, with `{sense}`"
        report(agent, f'{told} and `start="any"`', mazes(100, senses=sense, start="any"))
        report(agent, f"{told} and `slip=0.1`", mazes(100, senses=sense, slip=0.1))
    report(agent, "`water-maze`, with `cell`", [on("water-maze", 20_000, senses="cell")] * 100)
    for slip in (0.01, 0.1):
        report(agent, f"21 × 21 mazes, `slip={slip}`", mazes(50, slip=slip))
    report(agent, '21 × 21 mazes, `start="any"`', mazes(50, start="any"))
    for side in (63, 127):
        report(agent, f"{side} × {side} mazes", mazes(30, side, 1_000_000))


if __name__ == "__main__":
    adaptive()
    memory(Path(sys.argv[1]) if sys.argv[1:] else None)
