"""Whole commands: wall time and peak memory. Needs the extra `baselines`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import psutil
from learning import lives
from timing import heading, rates, row

import curricula
from agents import make_agent
from curricula import Curriculum
from gridrobot_env import Board, make_board
from gridrobot_lab import Results
from gridrobot_lab.experiment.job import live_all
from gridrobot_lab.experiment.variants import variants_of

LIFE = curricula.load("six-tests").steps


def seconds(*arguments: str, repeats: int = 5) -> float:
    found = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=SCRATCH, capture_output=True, check=True)
        found.append(time.perf_counter() - began)
    return statistics.median(found)


def command(words: str, repeats: int = 3) -> float:
    return seconds("-m", "gridrobot_lab", *words.split(), repeats=repeats)


def megabytes(words: str) -> float:
    """The peak of the resident memory of a command and its workers together."""
    arguments = [sys.executable, "-m", "gridrobot_lab", *words.split()]
    process = psutil.Popen(arguments, cwd=SCRATCH, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.Error:
            continue
        time.sleep(0.02)
    return peak / 1e6


def ratio(name: str, ours: float, beside: str, other: float, unit: str) -> None:
    row(name, f"{ours:.3g} {unit}", beside, f"{other:.3g} {unit}", f"{ours / other:.2f}")


def starting() -> None:
    gymnasium = seconds("-c", "import gymnasium", repeats=15)
    ours = seconds("-c", "import gridrobot_env", repeats=15)
    ratio("`import gridrobot_env`", ours, "`import gymnasium`", gymnasium, "s")
    ratio("`gridrobot --help`", command("--help", 15), "the same", gymnasium, "s")


def running() -> None:
    command("run --lives 10", 1)  # compiles
    (bare,) = rates(lives("hebbian", 50))
    for workers in (1, 2):
        took = command(f"run --lives 1000 --no-report --workers {workers}")
        name = f"`run --lives 1000 --no-report --workers {workers}`, a core"
        ratio(name, 1000 * LIFE / took / workers / 1e6, "`learn`", bare / 1e6, "M/s")


def scaling() -> None:
    one, two = (command(f"run --lives 5000 --no-report --workers {n}", 1) for n in (1, 2))
    ratio("5,000 lives, one worker", one, "two", two, "s")


def reporting() -> None:
    ratio("`run`", command("run"), "`run --no-report`", command("run --no-report"), "s")


def first_time() -> None:
    """With nothing in Numba's cache, and then again."""
    for words in ("run", "run hebbian q-learning sarsa reinforce"):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=SCRATCH)):
            ratio(f"`{words}`, the first time", command(words, 1), "warm", command(words), "s")


def own_rule() -> None:
    """The example's sweep, with its start and its compilation."""
    examples = Path(__file__).resolve().parents[1] / "examples"
    words = f"run --config {examples / 'trace_and_delay.toml'} --no-report --workers 1 --out sweep"
    took = command(words, 1)
    results = Results(SCRATCH / "sweep")
    envs = [met.tests[0].make_env() for met in results.experiment.curricula]
    steps, bare = results.summary["steps"], 0.0
    for variant, env in zip(results.experiment.variants, envs, strict=True):
        agent = make_agent(variant.agent, env, 0, **variant.parameters).learn(1)
        began = time.perf_counter()
        agent.learn(steps[0])
        bare += (time.perf_counter() - began) * variant.lives
    rate = steps.sum() / 1e6
    ratio("the trace's sweep, whole", rate / took, "bare `learn`", rate / bare, "M/s")


def memory() -> None:
    few, many = (megabytes(f"run --lives {n} --no-report --out {n}") for n in (500, 5000))
    ratio("memory, 5,000 lives", many, "500", few, "MB")
    few, many = megabytes("report 500"), megabytes("report 5000")
    ratio("memory, their report", many, "500", few, "MB")
    short, long = (
        megabytes(f"run --board bar --lives 1 --steps {10**n} --no-report") for n in (7, 9)
    )
    ratio("memory, a test of 10⁹ steps", long, "10⁷", short, "MB")
    size = (SCRATCH / "5000/report.html").stat().st_size / 1e6
    row("its page", f"{size:.2f} MB", "", "", "")


def overhead() -> None:
    ((variant, curriculum),) = variants_of("ppo", curricula.load("six-tests"))

    def in_lab() -> int:
        return len(live_all(variant, curriculum, 0, None, [0]).lives)

    def bare() -> int:
        model = variant.make(curriculum.tests[0].make_env(), 0).model
        for test in curriculum.tests:
            model.env.env_method("set_board", test.board)
            model.learn(test.steps)
        return 1

    import torch

    torch.set_num_threads(1)
    lab, plain = rates(in_lab, bare, rounds=1)
    ratio("a life of `ppo` in the lab", 1 / lab, "SB3's `learn`", 1 / plain, "s")


def other_environment() -> None:
    """Lives with their scoring, frozen runs and tables, against as many calls of `learn`."""
    ((variant, curriculum),) = variants_of("hebbian-adaptive", Curriculum.on_env("CartPole-v1"))

    def bare() -> int:
        for seed in range(5):
            make_agent("hebbian-adaptive", gym.make("CartPole-v1"), seed).learn(curriculum.steps)
        return 5

    lab, plain = rates(lambda: len(live_all(variant, curriculum, 0, None, [*range(5)]).lives), bare)
    ratio("lives on CartPole in the lab", lab, "`learn`", plain, "a second")


def plain_search(board: Board) -> float:
    """Seconds for a breadth-first search in plain Python."""
    walls, (rows, cols), goals = board.walls.tolist(), board.shape, board.goals
    began, queue = time.perf_counter(), deque([board.start])
    while queue:
        r, c = queue.popleft()
        for y, x in ((r - 1, c), (r, c + 1), (r + 1, c), (r, c - 1)):
            if 0 <= y < rows and 0 <= x < cols and not walls[y][x]:
                walls[y][x] = True
                queue.append((y, x))
    assert all(walls[y][x] for y, x in zip(*goals.nonzero(), strict=True))
    return time.perf_counter() - began


def loading() -> None:
    maze = make_board("maze:rows=4096:cols=4096")
    (file := SCRATCH / "maze.txt").write_text(maze.to_text())
    (rate,) = rates(lambda: len(Board.load(file).layouts), rounds=3)
    search = plain_search(maze)
    ratio("loading a 4,096 × 4,096 maze", 1 / rate, "Python's search", search, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        SCRATCH = Path(folder)
        heading("What", "Measured", "Beside", "Measured", "Ratio")
        parts = starting, running, scaling, reporting, first_time, own_rule, memory, overhead
        for part in (*parts, other_environment, loading):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
