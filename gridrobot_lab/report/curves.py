"""Learning curves: the score so far, over all lives."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from curricula import Curriculum
from gridrobot_lab.experiment.limits import CURVE_POINTS, probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import style
from gridrobot_lab.report.axes import score_axis
from gridrobot_lab.report.saving import Drawing
from gridrobot_lab.report.scales import Scale, directions
from gridrobot_lab.report.series import Series
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.report.style import LINES_IN_PANEL, Style
from gridrobot_lab.results.tables import Tables

_PANELS_IN_FIGURE = 12


class Curve(NamedTuple):
    name: str
    quartiles: Any
    lengths: Mapping[str, float]  # of the test, by unit


class Panel(NamedTuple):
    title: str
    curves: list[Curve]
    scale: Scale
    span: tuple[float, float]  # the scores that its axis must hold
    runs: int | None  # its budget, if that is in runs


def caption(curriculum: Curriculum) -> str:
    learning = [test for test in curriculum.tests if test.learn]
    window, *other_windows = {test.scored_runs for test in learning}
    scale, *others = set(map(Scale.of, learning))
    latest = "runs" if other_windows else f"{window:,} runs" if window > 1 else "run"
    direction = directions(map(Scale.of, learning))
    if others and any(test.mark is not None for test in learning):
        direction += " A dotted line is a pass mark."
    return (
        f"The score so far (the mean over the latest {latest}) through each test. A line is the "
        "median over lives at each point, and its band holds the middle half of them. "
        f"{direction if others else scale.direction()}"
    )


def learning_curves(
    results: Tables, variants: Sequence[Variant], series: Series
) -> dict[str, list[Drawing]]:
    """By unit. Many lines are spread over panels, and many panels over figures."""
    experiment = results.experiment
    tests = experiment.curricula[0].tests
    if not (shown := [index for index in probed(len(tests)) if tests[index].learn]):
        return {}
    curves: dict[tuple[str, int], Curve] = {}
    for variant in variants:
        quartiles = np.percentile(results.array(variant, "curve")[:, shown], (25, 50, 75), axis=0)
        totals = {k: np.median(results.array(variant, k), axis=0) for k in ("steps", "seconds")}
        for number, test in enumerate(shown):
            lengths = {unit: total[test] for unit, total in totals.items()}
            curves[variant.name, test] = Curve(series.name(variant), quartiles[:, number], lengths)

    def title(group: str, test: int) -> str:
        is_told = group and len(shown) == 1
        return group if is_told else ", ".join(filter(None, (experiment.tests[test], group)))

    def span(some: Sequence[int]) -> tuple[float, float]:
        own = [curves[variant.name, test].quartiles for variant in variants for test in some]
        return float(np.min(own)), float(np.max(own))

    is_alike = experiment.curricula[0].is_alike
    spans = (
        dict.fromkeys(shown, span(shown)) if is_alike else {test: span([test]) for test in shown}
    )
    rows = [
        [
            Panel(
                title(group, i),
                [curves[v.name, i] for v in chunk],
                Scale.of(tests[i]),
                spans[i],
                tests[i].runs,
            )
            for i in shown
        ]
        for group, members in series.groups(variants).items()
        for chunk in chunks(members, LINES_IN_PANEL)
    ]
    drawings: dict[str, list[Drawing]] = {"steps": [], "seconds": []}
    for some in chunks(rows, _PANELS_IN_FIGURE // len(shown)):
        panels = [panel for row in some for panel in row]
        key = {curve.name: series.named(curve.name) for panel in panels for curve in panel.curves}
        for unit, found in drawings.items():
            found.append(partial(_draw, panels, key, unit, is_alike))
    return drawings


def _draw(panels: Sequence[Panel], key: Mapping[str, Style], unit: str, is_alike: bool) -> Figure:
    across, height = (2 if len(panels) == 4 else 3), 1.3 if panels[2:] else 2.0
    figure, grid = style.grid(
        [panel.title for panel in panels],
        height,
        key,
        across=across,
        left=0.58,
        gap=0.3 if is_alike else 0.62,
    )
    share = np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS
    for number, (axes, (_, curves, scale, span, runs)) in enumerate(zip(grid, panels, strict=True)):
        lengths = [max(curve.lengths[unit], 1e-6) for curve in curves]
        if runs and unit == "steps":
            lengths = [runs] * len(curves)
        for index, (name, (low, median, high), _) in enumerate(curves):
            look, along = key[name], share * lengths[index]
            along = np.ceil(along - 1e-9) if runs and unit == "steps" else along
            axes.plot(along, median, linewidth=1.2, **look, **style.spaced(index, len(curves)))
            axes.fill_between(along, low, high, color=look["color"], alpha=0.14, linewidth=0)
        score_axis(axes, scale, span)
        first, last = share[0] * min(lengths), max(lengths)
        if unit == "steps":
            axes.set_xticks(ticks := [0, last // 2, last], map(style.short, ticks))
            axes.set_xlim(0, last)
        else:
            style.log_axis(axes.xaxis, style.round_numbers(first, last, 3))
            axes.xaxis.set_major_formatter(EngFormatter(unit="s"))
            axes.set_xlim(first, last)
        if number % across and is_alike:
            axes.set_yticklabels([])
        else:
            axes.set_ylabel(scale.name)
        if number >= len(panels) - across or len({bool(panel.runs) for panel in panels}) > 1:
            counted = "time" if unit == "seconds" else "runs" if runs else "steps"
            axes.set_xlabel(f"{counted} into the test")
    return figure
