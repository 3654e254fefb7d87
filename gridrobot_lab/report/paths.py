"""Figures of the pictured lives: their paths, their runs and their weights."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from curricula import Test
from gridrobot_env.boards.board import Board
from gridrobot_env.render.figures import draw_paths
from gridrobot_env.runlog import Trail
from gridrobot_env.senses import Senses
from gridrobot_env.world import ACTIONS, BUMP
from gridrobot_lab.experiment.typical import TypicalLife
from gridrobot_lab.report.style import COLOURS, legend, panels, plain, show_picture

_VARIANTS = 3


def _grid(tests: Sequence[Test], across: int) -> tuple[Figure, list[Axes]]:
    aspect = max(test.board.shape[0] / test.board.shape[1] for test in tests)
    width = 10 / max(across, 3)
    size = (width, width * min(max(aspect, 0.2), 1) + 0.25)
    figure, grid = panels(len(tests) * across, across, size)
    for test, axes in zip(tests, grid[::across], strict=True):
        axes.set_ylabel(plain(test.name, 18), fontsize=10, fontweight="bold")
    return figure, grid


def _draw(axes: Axes, board: Board, trails: Sequence[Trail], title: str) -> None:
    """The commonest paths; side by side, those on the first two alternatives that occur."""
    layouts = sorted({trail.layout for trail in trails})[:2] or [0]
    images: list[Any] = []
    for layout in layouts:
        common = Counter(t for t in trails if t.layout == layout).most_common(_VARIANTS)
        images.append(draw_paths(board, [trail for trail, _ in common], layout=layout))
    height = max(len(image) for image in images)
    if len(images) > 1:
        images = [
            np.pad(image, ((0, height - len(image)), (6, 6), (0, 0)), constant_values=255)
            for image in images
        ]
    show_picture(axes, np.hstack(images))
    axes.set_title(title if trails else "no finished run", fontsize=8.5, pad=3)


def _one(name: str, trails: Sequence[Trail]) -> str:
    moves = trails[0].moves if trails else b""
    bumps = sum(move >= BUMP for move in moves)
    return f"{name}: {len(moves)} steps, {bumps} bump{'s' * (bumps != 1)}"


def _many(name: str, trails: Sequence[Trail]) -> str:
    lengths = [len(trail.moves) for trail in trails] or [0]
    span = f"{min(lengths)}" + (f"–{max(lengths)}" if max(lengths) > min(lengths) else "")
    count = len(set(trails))
    return f"{name}: {span} steps, {count} path{'s' * (count != 1)}"


def trajectories(pictured: TypicalLife, tests: Sequence[Test]) -> Figure:
    """The paper's Figure 6. The two commonest alternatives of a test get a row each."""
    rows = []
    for test in tests:
        paths = pictured.paths[test.name]
        layouts = [layout for layout, _ in Counter(t.layout for t in paths.late).most_common(2)]
        rows += [(test, paths, layout) for layout in sorted(layouts) or [0]]
    figure, grid = _grid([test for test, *_ in rows], 3)
    for row, (test, paths, layout) in enumerate(rows):
        first, early, late = grid[3 * row : 3 * row + 3]
        again = int(row > 0 and rows[row - 1][0] is test)
        for axes, runs in ((first, paths.first), (early, paths.early)):
            chosen = [run for run in runs if run[1].layout == layout] or runs[again:]
            trails = [trail for _, trail in chosen[:1]]
            _draw(
                axes, test.board, trails, _one(f"run {chosen[0][0] + 1}" if chosen else "", trails)
            )
        trails = [trail for trail in paths.late if trail.layout == layout]
        _draw(late, test.board, trails, _many(f"{len(trails)} late runs", trails))
    return figure


def side_by_side(lives: Sequence[tuple[str, TypicalLife, Sequence[Test]]]) -> Figure:
    """Each agent's late paths, a column an agent."""
    figure, grid = _grid(lives[0][2], len(lives))
    for column, (name, pictured, tests) in enumerate(lives):
        for row, (test, axes) in enumerate(zip(tests, grid[column :: len(lives)], strict=True)):
            late = pictured.paths[test.name].late
            head = "" if row else plain(name, 30) + "\n"
            _draw(axes, test.board, late, head + _many("", late)[2:])
    return figure


def steps_and_bumps(runs: pl.LazyFrame, tests: Sequence[Test]) -> Figure:
    """The paper's Figure 7, with runs on a logarithmic axis, as the first ones matter most."""
    figure, grid = panels(len(tests))
    styles: list[dict[str, Any]] = [
        {"color": COLOURS[0], "linewidth": 1},
        {"color": COLOURS[1], "linewidth": 1.2, "linestyle": ":"},
        {"color": "0.55", "linewidth": 0.8, "linestyle": "--"},
    ]
    # Runs that are evenly spaced on that axis: 1,000 for each factor of ten.
    numbers = np.unique(np.geomspace(1, 10**9, 9000).astype(np.int32) - 1)
    shown = runs.filter(pl.col("run").is_in(numbers.tolist())).collect(engine="streaming")
    for test, axes in zip(tests, grid, strict=True):
        own = shown.filter(test=test.name)
        for column, style in zip(("steps", "bumps", "shortest"), styles, strict=True):
            axes.plot(own["run"] + 1, own[column], drawstyle="steps-mid", **style)
        axes.set(
            xscale="log", xlabel="run", ylim=(0, None), xlim=(1, None) if len(own) else (1, 10)
        )
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set_title(plain(test.name), fontsize=10)
    legend(figure, ["steps", "bumps", "shortest path"], styles)
    return figure


def weights(layer: Sequence[Sequence[float]], senses: Senses) -> Figure:
    """With a row for each move, less each input's mean, which has no effect on the choice."""
    values = np.array(layer)
    figure, (axes,) = panels(1, size=(9.6, 2.1))
    if by_move := len(values) == len(ACTIONS):
        values -= values.mean(axis=0)
        axes.set_yticks(range(len(ACTIONS)), ACTIONS)
    reach = float(np.abs(values).max()) or 1.0
    image = axes.imshow(values, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    axes.set(xlabel="column", ylabel="move" if by_move else "row")
    if values.shape[1] == senses.size + 1:
        _name_inputs(axes, senses)
    figure.colorbar(image, ax=axes, pad=0.01, label="weight")
    return figure


def _name_inputs(axes: Axes, senses: Senses) -> None:
    rows = [
        (block.first + age * block.width, block.width, f"{name}\n{f'−{age}' if age else 'now'}")
        for name, block in senses.blocks.items()
        for age in range(block.ages)
    ]
    for first, width, _ in rows:
        axes.axvline(first + width - 0.5, color="black", linewidth=0.8)
    named = [row for row in rows if row[1] > senses.size / 24]
    above = axes.secondary_xaxis("top")
    above.set_xticks([first + (width - 1) / 2 for first, width, _ in named], [n for *_, n in named])
    above.tick_params(length=0, labelsize=8)
    if senses.size <= 80:
        arrows = dict(zip(ACTIONS, "↑→↓←", strict=True))
        labels = [
            arrows.get(i.what, i.what) if isinstance(i.what, str) else "" for i in senses.inputs
        ]
        axes.set_xticks(range(senses.size + 1), [*labels, "1"])
    axes.set_xlabel("input")
