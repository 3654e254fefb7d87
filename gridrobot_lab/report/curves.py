"""Figures over all lives: learning curves, sweeps and forgetting."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, ScalarFormatter

from curricula.curriculum import PASS_MARK
from gridrobot_lab.experiment.measures import CURVE_POINTS, probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report.style import legend, line, panels, plain
from gridrobot_lab.results import statistics
from gridrobot_lab.results.tables import Tables


def score_axis(axes: Axes, highest: float) -> None:
    axes.axhline(PASS_MARK, color="0.6", linewidth=0.8, linestyle=":")
    axes.set(yscale="log", ylim=(0.95, max(highest, 2) * 1.08))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_formatter(NullFormatter())
    if highest < 60:
        ticks = [tick for tick in (1, 1.5, 2, 3, 5, 10, 20, 50) if tick <= max(highest, 2)]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])


def learning_curves(results: Tables, variants: Sequence[Variant]) -> tuple[Figure, Figure]:
    """The quartiles of the score through each test, against steps and against seconds."""
    names = results.experiment.tests
    shown = probed(len(names))
    figures = [panels(len(shown), sharey=True) for _ in range(2)]
    share = np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS
    highest = 1.0
    for index, variant in enumerate(variants):
        curves = results.array(variant, "curve")
        spans = [np.median(results.array(variant, key), axis=0) for key in ("steps", "seconds")]
        for panel, test in enumerate(shown):
            low, median, high = np.percentile(curves[:, test], (25, 50, 75), axis=0)
            highest = max(highest, high.max())
            for (_, grid), span in zip(figures, spans, strict=True):
                style, along = line(index), share * span[test]
                grid[panel].plot(along, median, linewidth=1.4, **style)
                grid[panel].fill_between(along, low, high, color=style["color"], alpha=0.16, lw=0)
    for (figure, grid), unit in zip(figures, ("steps", "seconds"), strict=True):
        for panel, (test, axes) in enumerate(zip(shown, grid, strict=True)):
            score_axis(axes, highest)
            axes.set_title(plain(names[test]), fontsize=10)
            axes.set(xlabel=f"{unit} into the test", ylabel="" if panel % 3 else "score")
            if unit == "steps":
                axes.set_xlim(left=0)
                axes.locator_params("x", nbins=5)
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            else:
                axes.set_xscale("log")
        legend(figure, [variant.name for variant in variants])
    return figures[0][0], figures[1][0]


def sweep(results: Tables, variants: Sequence[Variant], key: str) -> Figure:
    """The mean score against one swept parameter; a line for each setting of all else."""
    groups: dict[str, list[Variant]] = defaultdict(list)
    for variant in variants:
        if key in variant.swept:
            rest = [f"{k.rpartition('.')[2]}={v}" for k, v in variant.swept.items() if k != key]
            groups[", ".join([variant.label, *rest])].append(variant)
    values = [variant.swept[key] for group in groups.values() for variant in group]
    numeric = all(type(value) in (int, float) for value in values)
    figure, (axes,) = panels(1, size=(5.8, 3.2))
    for index, group in enumerate(groups.values()):
        if numeric:
            group.sort(key=lambda variant: variant.swept[key])
        along: list[Any] = [v.swept[key] if numeric else plain(v.swept[key], 16) for v in group]
        mean, low, high = np.array(
            [statistics.mean(results.array(v, "score").mean(1)) for v in group]
        ).T
        axes.errorbar(along, mean, np.abs([mean - low, high - mean]), marker="o", **line(index))
    if numeric and min(values) > 0 and max(values) >= 20 * min(values):
        axes.set_xscale("log")
    axes.set(xlabel=plain(key), ylabel="mean score")
    legend(figure, list(groups))
    return figure


def forgetting(results: Tables, variants: Sequence[Variant]) -> Figure:
    """After each test (a row), the frozen agent's median detour on each test's board."""
    shown = probed(len(results.experiment.tests))
    names = [plain(results.experiment.tests[test], 14) for test in shown]
    side = 1.4 + 0.33 * len(shown)
    figure, grid = panels(len(variants), max(1, math.floor(10.4 / side)), (side, side))
    for variant, axes in zip(variants, grid, strict=True):
        matrix = np.median(results.array(variant, "forgetting")[:, shown], axis=0)
        axes.imshow(matrix, cmap="YlOrBr", norm=LogNorm(1, 10, clip=True))
        for (row, column), value in np.ndenumerate(matrix):
            colour, weight = "white" if value > 4.5 else "black", "bold" if row == column else None
            text = f"{value:.1f}" if value < 9.95 else f"{value:.0f}"
            axes.text(column, row, text, ha="center", va="center", size=8, c=colour, weight=weight)
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="on the board of", ylabel="after learning")
        axes.set_title(plain(variant.name, 30), fontsize=10)
    return figure
