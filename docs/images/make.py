"""Draw the manual's pictures: python docs/images/make.py

The others are copies of figures. From `gridrobot study NAME` come perceptron-rules (figure-1),
perceptron-map (convergence-map), and those named robot-FIGURE and search-FIGURE. fitting.png is the
figure `curves` of the command in docs/fitting.md.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import curricula
import gridrobot_lab
from agents import make_agent
from gridrobot_env import GridRobotEnv, draw_map, draw_paths, value_iteration
from gridrobot_env.boards.catalogue import BUILT_IN
from gridrobot_env.render.gif import gif_of, in_palette
from gridrobot_lab.experiment.variants import variants_of
from gridrobot_lab.report.style import panels, show_picture
from gridrobot_lab.watch.show import Show

HERE = Path(__file__).parent
GENERATED = ["scatter:density=0.2", "bars:count=2:arms=2", "zigzag:count=3", "cue:delay=2"]
GENERATED += ["maze", "rooms", "t-maze", "water-maze", "ladder"]


def gallery(boards: list[str], name: str) -> None:
    figure, grid = panels(len(boards), 4, (2.5, 1.6))
    for axes, board in zip(grid, boards, strict=True):
        show_picture(axes, draw_paths(board, cell_size=16))
        axes.set_title(board, fontsize=10)
    figure.savefig(HERE / f"{name}.png", dpi=100)


def animation() -> None:
    """The first runs, some a little later, and some late ones."""
    ((variant, met),) = variants_of("hebbian-adaptive", curricula.Curriculum.on("trap"))
    show, frames = Show(variant, met.tests), []
    for shown, skipped in ((130, 1000), (60, 12_000), (60, 0)):
        for _ in range(shown):
            frames.append(in_palette(show.frame()))
            show.advance(1)
        show.advance(skipped)
    (HERE / "learning.gif").write_bytes(gif_of(frames, 50))


def typical_life() -> None:
    with TemporaryDirectory() as folder:
        gridrobot_lab.run("hebbian", out=folder)
        files = sorted(Path(folder).glob("figures/hebbian-trajectories*.png"), key=lambda f: f.stem)
        whole = np.vstack([Image.open(file) for file in files])
        Image.fromarray(whole).save(HERE / "trajectories.png")


def values() -> None:
    maze = "S..#...\n.#.#.#.\n.#...#G\n...H..."
    best = value_iteration(GridRobotEnv(maze, reward="sparse"), 0.95)
    draw_map(maze, best.values, HERE / "values.png", policy=best.policy, cell_size=48)


def place_cells() -> None:
    env = GridRobotEnv("maze:rows=21:cols=21:seed=3")
    moves = make_agent("hebbian-memory", env, seed=0).learn(100_000).over_board(env)
    draw_map(env.board, moves.sum(axis=2), HERE / "place-cells.png", policy=moves, cell_size=24)


def trace_and_delay() -> None:
    with TemporaryDirectory() as folder:
        gridrobot_lab.run(config=HERE.parents[1] / "examples/trace_and_delay.toml", out=folder)
        shutil.copy(Path(folder, "figures", "sweep-1.png"), HERE / "trace-and-delay.png")


values()
place_cells()
trace_and_delay()
gallery(list(BUILT_IN), "boards")
gallery(GENERATED, "generators")
animation()
typical_life()
