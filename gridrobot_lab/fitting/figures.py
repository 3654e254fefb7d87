"""The figures of a fit's report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from curricula import Curriculum
from gridrobot_lab.fitting.fits import Fits
from gridrobot_lab.fitting.free_running import Run
from gridrobot_lab.report import style
from gridrobot_lab.report.dots import Panel, dots
from gridrobot_lab.report.gallery import Tile, gallery
from gridrobot_lab.report.paths import picture
from gridrobot_lab.report.phrases import counted
from gridrobot_lab.report.saving import Drawing
from gridrobot_lab.report.style import Style
from gridrobot_lab.results.statistics import Estimate, median

SUBJECTS_LOOK: Style = {"color": "black", "linewidth": 2.2}
PATHS = 3
_MOST_POINTS = 40
_UNIT = "gain over the baseline (nats a choice)"


def look(fits: Fits, agent: str) -> Style:
    return style.line(fits.agents.index(agent))


def _gains(fits: Fits, agent: str) -> np.ndarray:
    return fits.losses(fits.baseline) - fits.losses(agent)


def gains(fits: Fits, agents: Sequence[str]) -> list[Drawing]:
    found = [_gains(fits, agent) for agent in agents]
    marks = [(row, median(found[row]), look(fits, agent)) for row, agent in enumerate(agents)]
    return dots(agents, [Panel("", _UNIT, marks, mark=0, lives=found)])


def subjects(fits: Fits, agents: Sequence[str], most: int) -> list[Drawing]:
    marks = [
        (row, Estimate(float(gain)), look(fits, agent))
        for agent in agents
        for row, gain in enumerate(_gains(fits, agent)[:most])
    ]
    key = {agent: look(fits, agent) for agent in agents}
    return dots(fits.subjects[:most], [Panel("", _UNIT, marks, mark=0)], key)


def curves(lines: Mapping[str, tuple[Style, Sequence[Run]]], by_test: bool) -> Drawing:
    """Means by a run's number within its test, and if `by_test` also by test."""
    series = {
        name: np.array([(r.number + 1, r.stage + 1, len(r.cells) - 1, r.arrived) for r in runs])
        for name, (_, runs) in lines.items()
    }
    return partial(_curves, series, {name: look for name, (look, _) in lines.items()}, by_test)


def _curves(series: Mapping[str, np.ndarray], key: Mapping[str, Style], by_test: bool) -> Figure:
    titles = ["Steps of a run", "Runs that arrive"] * (1 + by_test)
    figure, grid = style.grid(titles, 1.6, key, across=2, left=0.58, gap=0.6)
    for number, axes in enumerate(grid):
        along, measure = divmod(number, 2)
        for index, (name, runs) in enumerate(series.items()):
            places = runs[:, along]
            stride = -(-places.max() // _MOST_POINTS)
            bins = np.unique((places - 1) // stride, return_inverse=True)[1]
            counts = np.bincount(bins)
            x, y = (np.bincount(bins, each) / counts for each in (places, runs[:, 2 + measure]))
            markers = style.spaced(index, len(series)) if len(x) > 12 else {}
            plain: Style = {"linewidth": 1.1, "marker": "." * (len(x) < 2)}
            axes.plot(x, y, **plain | key[name], **markers)
        axes.set_xlabel("the test's number" if along else "the run's number in its test")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set_ylim(0, 1.03 if measure else 1.05 * axes.get_ylim()[1])
        axes.yaxis.set_major_formatter(PercentFormatter(1) if measure else style.short)
    return figure


def paths(columns: Mapping[str, Sequence[Run]], curriculum: Curriculum) -> list[Drawing]:
    """A row each for the first, the middle and the last runs, which lie on one layout."""
    runs = next(iter(columns.values()))
    alike = defaultdict(list)
    for index, run in enumerate(runs):
        alike[run.stage, run.start.layout].append(index)
    rows = {}
    for index in (0, len(runs) // 2, len(runs) - 1):
        own = alike[runs[index].stage, runs[index].start.layout]
        first = max(0, min(own.index(index), len(own) - PATHS))
        rows[tuple(own[first : first + PATHS])] = runs[index]
    tiles: list[Tile] = []
    for indices, run in rows.items():
        test = curriculum.tests[run.stage]
        numbers = ", ".join(str(runs[index].number + 1) for index in indices)
        for name, made in columns.items():
            cells = [made[index].cells for index in indices]
            steps = counted(sum(map(len, cells)) - len(cells), "step")
            title = f"{name}\n{test.name}, run{'s' * (len(cells) > 1)} {numbers}\n{steps} in all"
            tiles.append((title, partial(picture, test.task.board, cells, layout=run.start.layout)))
    return gallery(tiles, len(columns))
