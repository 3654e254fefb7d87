"""The mean score against swept parameters: lines for each, and a heat map for two."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import style
from gridrobot_lab.report.axes import score_axis
from gridrobot_lab.report.dots import Dot
from gridrobot_lab.report.heat import Heat, heat_maps
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.scales import Scale, Standing, standings, written
from gridrobot_lab.report.series import Series, name_without, parameter, values_of
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.report.style import LINES_IN_PANEL, STYLES, Style
from gridrobot_lab.results.statistics import Estimate
from gridrobot_lab.results.tables import Tables

_MOST_MAPS = 6
_MOST_TICKS = 30


class Sweep(NamedTuple):
    """A panel of lines along the values of one parameter. A dot's row is its value's index."""

    title: str
    label: str
    values: Sequence[str]
    lines: Mapping[str, Sequence[Dot]]


def _labels(standing: Standing) -> tuple[str, str]:
    """What a caption calls the score, and the end of its figure's name."""
    if standing.test is None:
        return f"mean {standing.scale.name}", ""
    return f"mean {standing.scale.name} on {standing.title}", f"-test-{standing.test + 1}"


def _keys(results: Tables, series: Series) -> list[str]:
    """The swept parameters, the main one first."""
    keys = [k for k in results.experiment.swept if any(k in v.swept for v in results.finished)]
    return sorted(keys, key=lambda key: key != series.key)


def add(page: Page, results: Tables, series: Series) -> None:
    if keys := _keys(results, series):
        page.heading("The sweep")
        for standing in standings(results):
            _add_lines(page, results, series, standing, keys[0])
            for other in keys[1:]:
                _add_map(page, results, standing, keys[0], other)


def add_others(page: Page, results: Tables, series: Series) -> None:
    for key in _keys(results, series)[1:]:
        page.heading(f"The sweep along {key}", folded=True)
        for standing in standings(results):
            _add_lines(page, results, series, standing, key)


def _add_lines(page: Page, results: Tables, series: Series, standing: Standing, key: str) -> None:
    values, means, scale = values_of(results.finished, key), standing.means, standing.scale
    score, ending = _labels(standing)
    members: dict[str, list[Variant]] = defaultdict(list)
    for variant in (variant for variant in results.finished if key in variant.swept):
        members[name_without(variant, key)].append(variant)
    unswept = [variant for variant in standing.ranking if not variant.swept][:LINES_IN_PANEL]
    levels = {variant.name: means[variant.name].value for variant in unswept}
    caption = (
        f"The {score} against {key}, with its values set at equal distances. "
        f"{scale.direction()} Any bars are 95% intervals."
    )
    best = sorted(
        members, key=lambda name: min(scale.loss(means[v.name].value) for v in members[name])
    )
    if len(best) > (most := STYLES - len(levels)):
        caption += f" Of {len(best):,} lines, the {most} that do best are shown."

    def dot(name: str, variant: Variant) -> Dot:
        look = series.look(variant) if series.key is None else series.named(name)
        return values.index(str(variant.swept[key])), means[variant.name], look

    lines = {n: [dot(n, v) for v in own] for n, own in members.items() if n in best[:most]}
    # A single line is grey, and its points have the colours of their learning curves.
    grey = {"color": "0.45", "linestyle": "-"}
    looks = {name: grey if series.key is None else series.named(name) for name in lines}
    looks |= {name: series.named(name) for name in levels}
    number = results.experiment.swept.index(key) + 1
    groups = chunks(lines.items(), LINES_IN_PANEL)
    panels = [Sweep("", parameter(key), values, dict(some)) for some in groups]
    drawing = partial(along, panels, looks, scale, tuple(levels.items()))
    page.figure(drawing, f"sweep-{number}{ending}", caption)


def along(
    panels: Sequence[Sweep],
    looks: Mapping[str, Style],
    scale: Scale,
    levels: Sequence[tuple[str, float]] = (),
    across: int = 2,
) -> Figure:
    """Mean scores with their intervals. `levels` are those of agents that are not swept."""
    most = max(len(panel.values) for panel in panels)
    stride = math.ceil(most / _MOST_TICKS)
    ticks = [[style.wrapped(value, 1.3) for value in panel.values[::stride]] for panel in panels]
    every = [tick for own in ticks for tick in own]
    widest, room = max(map(style.width_of, every)), min(4.2, 5.8 / min(across, len(panels)))
    is_upright = (widest + 0.05) * math.ceil(most / stride) > room
    below = 0.3 + (widest if is_upright else style.height_of(every))
    figure, grid = style.grid([p.title for p in panels], 2.3, looks, across=across, below=below)
    ends = [end for p in panels for dots in p.lines.values() for dot in dots for end in dot[1]]
    for axes, (_, label, values, lines), own in zip(grid, panels, ticks, strict=True):
        for index, name in enumerate(lines):
            shift = 0.035 * (index - (len(lines) - 1) / 2)  # so that bars do not hide each other
            dots = sorted(lines[name], key=lambda dot: dot[0])
            places, scores = [dot[0] + shift for dot in dots], [dot[1].value for dot in dots]
            bare: Style = looks[name] | {"marker": ""}
            axes.plot(places, scores, linewidth=1.1, **bare)
            for x, (_, (score, low, high), look) in zip(places, dots, strict=True):
                axes.plot([x, x], [low, high], color=look["color"], linewidth=1)
                axes.plot(x, score, **look)
        span = np.linspace(-0.3, len(values) - 0.7, 20)
        for index, (name, level) in enumerate(levels):
            look = looks[name] | style.spaced(index, len(levels))
            axes.plot(span, np.full(len(span), level), linewidth=0.9, **look)
        score_axis(axes, scale, [*ends, *(level for _, level in levels)])
        axes.set_xticks(range(0, len(values), stride), own, rotation=90 * is_upright)
        axes.set(xlabel=style.plain(label), xlim=span[[0, -1]])
    for axes in grid[::across]:
        axes.set_ylabel(f"mean {scale.name}")
    return figure


def _add_map(page: Page, results: Tables, standing: Standing, across: str, down: str) -> None:
    means, (score, ending) = standing.means, _labels(standing)
    variants = [v for v in standing.ranking if {across, down} <= v.swept.keys()]
    if not variants:
        return
    rows, columns = (values_of(results.finished, key) for key in (down, across))
    found: dict[str, Any] = defaultdict(lambda: np.full((len(rows), len(columns), 3), np.nan))
    for variant in variants:
        cell = rows.index(str(variant.swept[down])), columns.index(str(variant.swept[across]))
        found[name_without(variant, across, down)][cell] = means[variant.name]
    maps = []
    for name, cells in list(found.items())[:_MOST_MAPS]:
        scores = cells[..., 0]
        texts = [[written(Estimate(*cell)).replace(" [", "\n[") for cell in row] for row in cells]
        maps.append(
            Heat(name, scores, texts, (losses := standing.scale.loss(scores)) == np.nanmin(losses))
        )
    caption = (
        f"The {score} by {down} and {across}, with any 95% interval beneath it. The "
        "darker, the worse; the best is framed."
    )
    if len(found) > len(maps):
        caption += f" Of {len(found):,} such maps, the {len(maps)} that do best are shown."
    drawings = heat_maps(maps, rows, columns, (parameter(across), parameter(down)), standing.scale)
    page.figures(drawings, f"sweep-map-{results.experiment.swept.index(down) + 1}{ending}", caption)
