"""Whole commands, warm: wall time and peak memory. Needs the extra `baselines`."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import psutil
from learning import lives
from timing import heading, rates, row

import curricula
from gridrobot_env import Board, make_board
from gridrobot_lab.experiment.job import live_batch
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


def ratio(name: str, ours: float, beside: str, other: float, unit: str, target: str) -> None:
    row(name, f"{ours:.3g} {unit}", beside, f"{other:.3g} {unit}", f"{ours / other:.2f}", target)


def starting() -> None:
    gymnasium = seconds("-c", "import gymnasium", repeats=15)
    ours = seconds("-c", "import gridrobot_env", repeats=15)
    ratio("`import gridrobot_env`", ours, "`import gymnasium`", gymnasium, "s", "under 1.2")
    ratio("`gridrobot --help`", command("--help", 15), "the same", gymnasium, "s", "under 2")


def running() -> None:
    command("run --lives 10", 1)  # compiles
    (bare,) = rates(lives("hebbian", 50))
    for workers in (1, 2):
        took = command(f"run --lives 1000 --no-report --workers {workers}")
        name = f"`run --lives 1000 --no-report --workers {workers}`, a core"
        ratio(name, 1000 * LIFE / took / workers / 1e6, "`learn`", bare / 1e6, "M/s", "0.5")


def scaling() -> None:
    for agent, count in (("hebbian", 10_000), ("ppo", 16)):
        one, two = (
            command(f"run {agent} --lives {count} --no-report --workers {n}", 1) for n in (1, 2)
        )
        ratio(f"{count:,} lives of `{agent}`, one worker", one, "two", two, "s", "1.8")


def memory() -> None:
    few, many = (megabytes(f"run --lives {n} --no-report --out {n}") for n in (1000, 10_000))
    ratio("memory, 10,000 lives", many, "1,000", few, "MB", "under 1.5")
    few, many = megabytes("report 1000"), megabytes("report 10000")
    ratio("memory, their report", many, "1,000", few, "MB", "bounded")
    size = (SCRATCH / "10000/report.html").stat().st_size / 1e6
    row("its page", f"{size:.2f} MB", "", "", "", "under 5 MB")


def overhead() -> None:
    (variant,) = variants_of("ppo", 1, {}, {}, {})
    curriculum = curricula.load("six-tests")

    def in_lab() -> int:
        return len(live_batch(variant, curriculum, 0, [0]).lives)

    def bare() -> int:
        model = variant.make(curriculum.tests[0].make_env(), 0).model
        for test in curriculum.tests:
            model.env.env_method("set_board", test.board)
            model.learn(test.steps)
        return 1

    import torch

    torch.set_num_threads(1)
    lab, plain = rates(in_lab, bare, rounds=3)
    ratio("a life of `ppo` in the lab", 1 / lab, "SB3's `learn`", 1 / plain, "s", "under 1.05")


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
    ratio("loading a 4,096 × 4,096 maze", 1 / rate, "Python's search", search, "s", "under 0.2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        SCRATCH = Path(folder)
        heading("What", "Measured", "Beside", "Measured", "Ratio", "Target")
        for part in (starting, running, scaling, memory, overhead, loading):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
