"""Heat maps of scores: over two swept parameters, and of what is forgotten."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from gridrobot_lab.report import style

_MOST_WRITTEN = 400  # cells of a panel


class Heat(NamedTuple):
    title: str
    scores: Any  # by row and column
    texts: Sequence[Sequence[str]]
    framed: Any  # a mask


def heat_maps(
    maps: Sequence[Heat], rows: Sequence[str], columns: Sequence[str], labels: tuple[str, str]
) -> Figure:
    """The darker, the worse. `labels` name the columns and the rows."""
    texts = [text for each in maps for row in each.texts for text in row]
    row_names = [style.wrapped(name, 1.2) for name in rows]
    left = max(map(style.width_of, row_names)) + 0.35
    wanted = max(0.32, max(map(style.width_of, texts)) + 0.12)
    cell = min(wanted, (style.WIDTH - left - 0.2) / len(columns))
    size = style.SMALL * min(1, cell / wanted)
    names = [style.wrapped(name, 1.2) for name in columns]
    is_upright = max(map(style.width_of, names)) > cell - 0.04
    figure, grid = style.grid(
        [each.title for each in maps],
        len(rows) * max(0.26, style.height_of([*texts, *row_names]) + 0.06),
        across=max(1, int(style.WIDTH / (left + 0.2 + cell * len(columns)))),
        left=left,
        gap=left + 0.15,
        below=0.32 + (max(map(style.width_of, names)) if is_upright else style.height_of(names)),
        widest=max(cell * len(columns), 1.5),
    )
    norm = LogNorm(1, max(2, *(np.nanmax(each.scores) for each in maps)), clip=True)
    for axes, each in zip(grid, maps, strict=True):
        edges = (np.arange(len(ticks) + 1) - 0.5 for ticks in (columns, rows))
        axes.pcolormesh(*edges, each.scores, cmap=colormaps["YlOrBr"], norm=norm)
        darkness = norm(np.nan_to_num(each.scores, nan=1))
        for row, column in np.ndindex(darkness.shape) if darkness.size <= _MOST_WRITTEN else ():
            colour = "white" if darkness[row, column] > 0.62 else "black"
            text = each.texts[row][column]
            axes.text(column, row, text, ha="center", va="center", size=size, color=colour)
            if each.framed[row, column]:
                x, y = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) * 0.47
                axes.plot(column + x, row + y, color=colour, linewidth=0.9)
        axes.set_xticks(range(len(columns)), names, rotation=90 * is_upright)
        axes.set_yticks(range(len(rows)), row_names)
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
        axes.set(xlabel=style.plain(labels[0]), ylabel=style.plain(labels[1]))
    return figure
