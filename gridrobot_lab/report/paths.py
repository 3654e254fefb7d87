"""Figures of the typical lives: their paths, their runs and what they learned."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from curricula import Test
from gridrobot_env.boards.board import Board
from gridrobot_env.render.figures import draw_paths
from gridrobot_env.render.maps import draw_map
from gridrobot_env.runlog import Trail
from gridrobot_env.senses import Senses
from gridrobot_env.world import ACTIONS, BUMP
from gridrobot_lab.experiment.typical import TypicalLife
from gridrobot_lab.report import style
from gridrobot_lab.report.gallery import Tile, gallery
from gridrobot_lab.report.phrases import counted
from gridrobot_lab.report.saving import Drawing
from gridrobot_lab.report.style import SMALL, Style

COMMONEST = 3
_MOST_COLUMNS = 400  # of weights; more would be too thin to see
_LARGEST_CELL = 64  # pixels


def _cell_size(board: Board, layout: int, width: int, height: int) -> int:
    rows, cols = board.alternative(layout).shape
    return max(1, min(_LARGEST_CELL, width // cols, height // rows))


def picture(
    board: Board,
    paths: Sequence[Any],
    width: int,
    height: int,
    layout: int | None = None,
    counts: Sequence[int] | None = None,
) -> Any:
    """For a gallery's tile. Paths that are no trails need their `layout`."""
    layout = (paths[0].layout if paths else 0) if layout is None else layout
    size = _cell_size(board, layout, width, height)
    return draw_paths(board, paths, cell_size=size, layout=layout, counts=counts)


def _one(test: Test, runs: Sequence[tuple[int, Trail]]) -> Tile:
    title = f"{test.name}\nno finished run"
    for number, trail in runs[:1]:
        bumps = counted(sum(move >= BUMP for move in trail.moves), "bump")
        title = f"{test.name}, run {number + 1}\n{counted(len(trail.moves), 'step')}, {bumps}"
    return title, partial(picture, test.task.board, [trail for _, trail in runs[:1]])


def _many(head: str, test: Test, trails: Sequence[Trail]) -> Tile:
    """The commonest of these paths, which lie on one layout."""
    common, title = dict(Counter(trails).most_common(COMMONEST)), f"{head}\nno finished run"
    if trails:
        ends = sorted({end(len(trail.moves) for trail in trails) for end in (min, max)})
        times = ", ".join(f"{count}×" for count in common.values())
        title = f"{head}, {counted(len(trails), 'late run' if test.learn else 'frozen run')}\n"
        title += f"{'–'.join(map(str, ends))} steps; drawn: {times}"
    return title, partial(picture, test.task.board, list(common), counts=list(common.values()))


def _layouts(trails: Sequence[Trail]) -> list[int]:
    """The two commonest."""
    return sorted(n for n, _ in Counter(trail.layout for trail in trails).most_common(2)) or [0]


def trajectories(pictured: TypicalLife, tests: Sequence[Test]) -> list[Drawing]:
    """The paper's Figure 6. The two commonest alternatives of a test get a row each."""
    tiles = []
    for test in tests:
        paths = pictured.paths[test.name]
        for again, layout in enumerate(_layouts(paths.late)):
            for runs in (paths.first, paths.early):
                own = [run for run in runs if run[1].layout == layout]
                tiles.append(_one(test, own or runs[again:] or runs))
            tiles.append(_many(test.name, test, [t for t in paths.late if t.layout == layout]))
    return gallery(tiles, 3, tests)


def side_by_side(lives: Sequence[tuple[str, TypicalLife, Sequence[Test]]]) -> list[Drawing]:
    """Each agent's late paths, a column an agent. Of alternatives, the first that it met."""
    tiles = []
    for row in range(len(lives[0][2])):
        for name, pictured, tests in lives:
            late = pictured.paths[tests[row].name].late
            layout = min((trail.layout for trail in late), default=0)
            head = f"{name}\n{tests[row].name}"
            tiles.append(_many(head, tests[row], [t for t in late if t.layout == layout]))
    return gallery(tiles, len(lives), [test for *_, tests in lives for test in tests])


def _map(board: Board, values: Any, width: int, height: int) -> Any:
    size, given = _cell_size(board, 0, width, height - 30), np.array(values, float)
    rows, cols = board.shape
    given = given[:rows, :cols]
    arrows = given if size >= 4 else None
    return draw_map(board, np.fmax.reduce(given, axis=-1), policy=arrows, cell_size=size)


def maps(found: dict[str, Any], tests: Sequence[Test]) -> list[Drawing]:
    shown = [test for test in tests if test.name in found]
    return gallery(
        [(t.name, partial(_map, t.task.board, found[t.name])) for t in shown], 3, zoom=1.4
    )


def sampled(runs: pl.LazyFrame) -> pl.DataFrame:
    """Runs that are evenly spaced on a logarithmic axis: 250 for each factor of ten."""
    numbers = np.unique(np.geomspace(1, 10**9, 2250).astype(np.int32) - 1)
    shown = runs.filter(pl.col("run").is_in(numbers.tolist()))
    columns = pl.col("test").cast(pl.String), "run", "steps", "bumps", "shortest"
    return shown.select(*columns).collect(engine="streaming")


def steps_and_bumps(runs: pl.DataFrame, tests: Sequence[str], colour: str) -> Figure:
    """The paper's Figure 7, with runs on a logarithmic axis, as the first ones matter most."""
    key: dict[str, Style] = {
        "steps": {"color": colour, "linewidth": 1},
        "shortest path": {"color": "black", "linewidth": 0.8, "linestyle": "--"},
        "bumps": {"color": "0.75", "linewidth": 6},
    }
    figure, grid = style.grid(tests, 1.2 if tests[2:] else 1.8, key)
    for test, axes in zip(tests, grid, strict=True):
        own = runs.filter(test=test)
        along = own["run"].to_numpy() + 1
        axes.fill_between(along, own["bumps"], step="mid", color="0.75", linewidth=0)
        axes.plot(along, own["steps"], drawstyle="steps-mid", **key["steps"])
        axes.plot(along, own["shortest"], drawstyle="steps-mid", **key["shortest path"])
        last = along.max(initial=10)
        style.log_axis(axes.xaxis, style.round_numbers(1, last, 4))
        axes.set(xlim=(1, last), ylim=(0, 1.05 * own["steps"].to_numpy().max(initial=2)))
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.yaxis.set_major_formatter(style.short)
    for axes in grid[-3:]:
        axes.set_xlabel("run")
    for axes in grid[::3]:
        axes.set_ylabel("in one run")
    return figure


def weights(layer: Sequence[Sequence[float]], senses: Senses | None) -> Figure:
    """With a row for each move, less each input's mean, which has no effect on the choice."""
    values = np.nan_to_num(np.array(layer), posinf=0, neginf=0)
    figure, (axes,) = style.grid([""], 1.1, left=0.65, below=0.68, widest=style.WIDTH)
    if by_move := senses is not None and len(values) == len(ACTIONS):
        values -= values.mean(axis=0)
        axes.set_yticks(range(len(ACTIONS)), ACTIONS)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    label, used = "column", values.any(axis=0)
    if len(used) > _MOST_COLUMNS and used.any() and not used.all():
        values = values[:, used]
        label = f"the {used.sum():,} of {len(used):,} columns that are not 0"
    reach = float(np.abs(values).max()) or 1.0
    edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    scale: dict[str, Any] = {"cmap": style.SIGNED, "vmin": -reach, "vmax": reach}
    image = axes.pcolormesh(*edges, values, rasterized=values.size > 2000, **scale)
    axes.set(xlabel=label, ylabel="move" if by_move else "row", ylim=(len(values) - 0.5, -0.5))
    further = len(used) - (senses.size if senses else 0)  # the constant, and perhaps the last move
    if senses and values.shape[1] == len(used) and further in (1, 1 + len(ACTIONS)):
        _name_inputs(axes, senses, with_move=further > 1)
    style.colour_key(axes, image)
    return figure


def _name_inputs(axes: Axes, senses: Senses, with_move: bool) -> None:
    rows = [
        (block.first + age * block.width, block.width, f"{name}\n{f'{age} ago' if age else 'now'}")
        for name, block in senses.blocks.items()
        for age in range(block.ages)
    ]
    if with_move:
        rows.append((senses.size + 1, len(ACTIONS), "own last\nmove"))
    for first, width, _ in rows:
        axes.axvline(first + width - 0.5, color="white", linewidth=1.5)
    named = [row for row in rows if row[1] > senses.size / 14]
    axes.set_xticks([first + (width - 1) / 2 for first, width, _ in named], [n for *_, n in named])
    axes.tick_params("x", length=0, pad=12)
    if senses.size <= 48:
        arrows = dict(zip(ACTIONS, "↑→↓←", strict=True))
        signs = [
            arrows.get(i.what, i.what) if isinstance(i.what, str) else "" for i in senses.inputs
        ]
        beneath = axes.get_xaxis_transform()
        for column, sign in enumerate([*signs, "1", *(arrows.values() if with_move else ())]):
            axes.text(column, -0.02, sign, size=SMALL, ha="center", va="top", transform=beneath)
    axes.set_xlabel("input")
