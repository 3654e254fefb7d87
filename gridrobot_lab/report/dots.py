"""Estimates as dots with their intervals, a row for each."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gridrobot_lab.report import style
from gridrobot_lab.report.axes import fit
from gridrobot_lab.report.saving import Drawing
from gridrobot_lab.report.scales import Scale
from gridrobot_lab.report.splitting import paged
from gridrobot_lab.report.style import Style
from gridrobot_lab.results.statistics import Estimate

Dot = tuple[float, Estimate, Style]  # the row, which a fraction shifts


class Panel(NamedTuple):
    title: str
    unit: str
    dots: Sequence[Dot]
    mark: float | None = None  # what a claim sets them against
    scale: str | Scale = "linear"  # or "log", "share", or that of a score
    lives: Sequence[Any] = ()  # for each dot, the values that lie behind it


def pair(row: int, estimates: Sequence[Estimate], looks: Sequence[Style]) -> list[Dot]:
    """Two dots in one row, the first above the second."""
    return list(zip((row - 0.14, row + 0.14), estimates, looks, strict=True))


def dots(
    rows: Sequence[str], panels: Sequence[Panel], key: Mapping[str, Style] | None = None
) -> list[Drawing]:
    """As many figures as the rows need, all on the same scales."""
    labels = [style.wrapped(row, 2.6 if len(panels) == 1 else 1.6) for row in rows]
    height = style.height_of(labels) + 0.09
    parts = paged(range(len(rows)), height, margin=1)
    return [partial(_draw, labels, part, height, panels, key) for part in parts]


def _draw(
    labels: Sequence[str],
    rows: Sequence[int],
    height: float,
    panels: Sequence[Panel],
    key: Mapping[str, Style] | None,
) -> Figure:
    figure, grid = style.grid(
        [panel.title for panel in panels],
        len(rows) * height + 0.1,
        key and {name: look | {"linestyle": ""} for name, look in key.items()},
        across=len(panels),
        left=max(map(style.width_of, labels)) + 0.15,
        gap=0.35,
    )
    for axes, panel in zip(grid, panels, strict=True):
        for row, (value, low, high), look in (dot for dot in panel.dots if round(dot[0]) in rows):
            axes.plot([low, high], [row, row], color=look["color"], linewidth=1.2, clip_on=False)
            axes.plot(value, row, clip_on=False, **look)
        for (row, _, look), lives in zip(panel.dots, panel.lives, strict=False):
            if round(row) in rows:
                spread = row + 0.2 * np.sin(2.4 * np.arange(len(lives)))
                axes.scatter(lives, spread, 5, look["color"], alpha=0.35, linewidths=0)
        if panel.mark is not None:
            axes.axvline(panel.mark, **style.MARK)
        values = np.array([v for _, found, _ in panel.dots for v in found] + [panel.mark], float)
        if isinstance(panel.scale, Scale):
            shown = np.concatenate([values, *panel.lives])
            fit(axes.xaxis, panel.scale, shown, 8 if len(grid) == 1 else 4)
        elif panel.scale == "share":
            axes.set(xlim=(-0.04, 1.04), xticks=(0, 0.5, 1))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif panel.scale == "log" and len(positive := values[values > 0]):
            low, high = positive.min() / 1.15, positive.max() * 1.15
            style.log_axis(axes.xaxis, style.round_numbers(low, high, 8 if len(grid) == 1 else 4))
            axes.set_xlim(low, high)
        else:
            axes.locator_params("x", nbins=6 if len(grid) == 1 else 4)
            axes.xaxis.set_major_formatter(style.short)
        axes.set_yticks(rows, [labels[row] if axes is grid[0] else "" for row in rows])
        axes.set(xlabel=panel.unit, ylim=(rows[-1] + 0.6, rows[0] - 0.6))
        axes.grid(axis="y", color="#ececee", linewidth=0.6)
    return figure
