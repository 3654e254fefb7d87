"""Figures against the run's number, for experiments that count trials."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from curricula import Test
from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import numbers, style
from gridrobot_lab.report.axes import score_axis
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.scales import Scale, written
from gridrobot_lab.report.series import Series
from gridrobot_lab.report.splitting import chunks, paged
from gridrobot_lab.report.style import LINES_IN_PANEL, SMALL, Style
from gridrobot_lab.results.tables import Tables

_MOST_POINTS = 600  # of a line
_MOST_TESTS = 40  # side by side in one panel
_MOST_TABLED = 8  # runs
_HEIGHT = 1.9  # inches


class Strip(NamedTuple):
    """A wide panel with tests side by side, each as long as its runs.

    A line has a table of `test`, `run` and `mean`, and for a band the two quartiles.
    """

    title: str
    scale: Scale
    lengths: Mapping[str, int]
    lines: Mapping[str, pl.DataFrame]


def add(page: Page, results: Tables, variants: Sequence[Variant], series: Series) -> None:
    curriculum, names = results.experiment.curricula[0], results.experiment.tests
    counted = [index for index, test in enumerate(curriculum.tests) if test.learn and test.runs]
    if not counted:
        return
    page.heading("Run by run")
    if len(variants) < len(results.ranking):
        page.text(f"Of {len(results.ranking):,} agents and settings, {len(variants)} are shown.")
    groups = [[counted[i]] for i in probed(len(counted))]
    if curriculum.is_alike:
        groups = chunks(counted, _MOST_TESTS)[:3]
    budgets = {index: curriculum.tests[index].runs or 0 for index in counted}
    stride = -(-max(sum(map(budgets.__getitem__, each)) for each in groups) // _MOST_POINTS)
    tables = {}
    for variant in variants:
        own = dict(zip(results.test_names(variant), names, strict=True))
        table = results.by_run_of(variant, range(0, max(budgets.values()), stride))
        tables[variant.name] = table.with_columns(pl.col("test").replace(own))
    strips, key = [], {series.name(variant): series.look(variant) for variant in variants}
    for title, members in series.groups(variants).items():
        for some in chunks(members, LINES_IN_PANEL):
            lines = {series.name(variant): tables[variant.name] for variant in some}
            for tests in groups:
                lengths = {names[index]: budgets[index] for index in tests}
                strips.append(Strip(title, Scale.of(curriculum.tests[tests[0]]), lengths, lines))
    scale, *others = dict.fromkeys(strip.scale for strip in strips)
    caption = "Each run's own score, as the mean over lives"
    caption += f", for one run in {stride}." if stride > 1 else "."
    caption += " A band holds the middle half of the lives." * (not scale.is_share)
    caption += f" {scale.direction()}" * (not others)
    page.figures(drawings(strips, key), "by-run", caption)
    if (
        curriculum.is_alike
        and len(sizes := set(budgets.values())) == 1
        and max(sizes) <= _MOST_TABLED
    ):
        page.table(*_by_number(tables, [names[index] for index in counted], scale))
    for table_ in numbers.runs_to_pass(results, variants):
        page.table(*table_)


def _by_number(tables: Mapping[str, pl.DataFrame], tests: list[str], scale: Scale) -> numbers.Table:
    rows = []
    for name, table in tables.items():
        own = table.filter(pl.col("test").is_in(tests)).group_by("run").agg(pl.col("mean").mean())
        rows.append([name, *map(written, own.sort("run")["mean"])])
    header = ["agent", *(f"run {number}" for number in range(1, len(rows[0])))]
    return numbers.Table(header, rows, f"The mean {scale.name} of each run, over lives and tests.")


def drawings(strips: Sequence[Strip], key: Mapping[str, Style]) -> list[Any]:
    return [partial(_draw, some, key) for some in paged(strips, _HEIGHT + 0.85, margin=0.8)]


def _draw(strips: Sequence[Strip], key: Mapping[str, Style]) -> Figure:
    titles = [f"{strip.title}\n" if strip.title else " " for strip in strips]
    used = {name: key[name] for strip in strips for name in strip.lines}
    figure, grid = style.grid(titles, _HEIGHT, used, across=1, left=0.62, widest=style.WIDTH)
    for axes, (_, scale, lengths, lines) in zip(grid, strips, strict=True):
        total, first, shown = sum(lengths.values()), 1, []
        for number, (test, length) in enumerate(lengths.items()):
            for index, (name, table) in enumerate(lines.items()):
                own = table.filter(pl.col("test") == test, pl.col("run") < length)
                along, look = own["run"].to_numpy() + first, key[name]
                sparse = style.spaced(index, len(lines)) if total > 60 and len(own) > 1 else {}
                axes.plot(along, own["mean"], linewidth=1.1, **look, **sparse)
                shown.append(own["mean"].to_numpy())
                if "lower_quartile" in own and not scale.is_share:
                    band = own["lower_quartile"].to_numpy(), own["upper_quartile"].to_numpy()
                    axes.fill_between(along, *band, color=look["color"], alpha=0.14, linewidth=0)
                    shown += band
            if number:
                axes.axvline(first - 0.5, color="0.6", linewidth=0.5)
            if style.width_of(test) < 6 * length / total:
                at, above = first + (length - 1) / 2, axes.get_xaxis_transform()
                name = style.plain(test)
                axes.text(at, 1.01, name, size=SMALL, ha="center", va="bottom", transform=above)
            first += length
        score_axis(axes, scale, np.concatenate(shown))
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlim=(0.5, total + 0.5), xlabel="run", ylabel=scale.name)
    return figure


def sampled(runs: pl.LazyFrame) -> pl.DataFrame:
    """An even sample of one life's runs in each test."""
    stride = pl.col("run").max().over("test") // _MOST_POINTS + 1
    own = runs.select(pl.col("test").cast(pl.String), "run", "score")
    return own.filter(pl.col("run") % stride == 0).collect()


def one_life(runs: pl.DataFrame, tests: Sequence[Test], colour: str) -> Figure:
    names = [test.name for test in tests]
    figure, grid = style.grid(names, 1.2 if tests[2:] else 1.8, left=0.58, gap=0.62)
    for test, axes in zip(tests, grid, strict=True):
        own = runs.filter(test=test.name)
        axes.plot(own["run"] + 1, own["score"], ".", color=colour, markersize=2.5)
        score_axis(axes, Scale.of(test), own["score"] if len(own) else [1])
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(style.short)
        axes.set(xlabel="run", ylabel=test.measure.name)
    return figure
