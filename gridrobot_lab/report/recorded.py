"""Recorded state, such as the weights: its mean over lives, through a life."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from curricula import Curriculum
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import style
from gridrobot_lab.report.page import Page
from gridrobot_lab.results.tables import Tables

_MOST_MOMENTS = 200
_MOST_ENTRIES = 1000
_LINES = 5


def means(results: Tables, variant: Variant, name: str) -> tuple[Any, list[str], Any]:
    """The steps, the entries' names, and the means by entry and step.

    Both are thinned to a bounded number, and the files are streamed.
    """
    own = results.recorded.filter(agent=variant.label, variant=variant.setting, name=name)
    sizes = own.select(pl.col("row", "column").max() + 1).collect(engine="streaming")
    rows, columns = sizes.row(0)
    curriculum = results.experiment.curriculum_of(variant)
    entry = pl.col("row") * columns + pl.col("column")
    step, at = pl.col("step"), pl.col("life_step")
    own = own.filter(entry % -(-rows * columns // _MOST_ENTRIES) == 0)
    if _counts_runs(curriculum):  # lives then take different steps, and share only these moments
        order = pl.Enum([test.name for test in curriculum.tests])
        at = pl.col("test").cast(pl.String).cast(order).to_physical() + (step > 0)
        own = own.filter((step == 0) | (step == step.max().over("life", "test")))
    else:
        every = variant.record_every or 1
        stride = every * -(-max(curriculum.steps, 1) // (every * _MOST_MOMENTS))
        own = own.filter((step % stride == 0) | (at == curriculum.steps))
    # Where two tests meet there are two records, and a lesion may lie between them.
    moment = 2 * at.cast(pl.Int64) + (step == 0)
    grouped = own.group_by(moment.alias("moment"), entry.alias("entry"))
    table = grouped.agg(pl.col("value").cast(pl.Float64).mean()).collect(engine="streaming")
    (entries, row), (moments, column) = (
        np.unique(table[key].to_numpy(), return_inverse=True) for key in ("entry", "moment")
    )
    values = np.full((len(entries), len(moments)), np.nan)
    values[row, column] = table["value"]
    names = [
        str([*divmod(e, columns)] if min(rows, columns) > 1 else [e]) for e in entries.tolist()
    ]
    return moments // 2, names, values


def _counts_runs(curriculum: Curriculum) -> bool:
    return any(test.learn and test.runs for test in curriculum.tests)


def add(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    recording = [variant for variant in variants if variant.record]
    for number, variant in enumerate(recording):
        if not number:
            page.heading("Recorded state")
            if len(recording) < (count := sum(bool(v.record) for v in results.finished)):
                page.text(f"Of {count:,} agents and settings, {len(recording)} are shown.")
        curriculum = results.experiment.curriculum_of(variant)
        unit = "tests" if _counts_runs(curriculum) else "steps"
        ends = np.cumsum([1 if unit == "tests" else test.steps for test in curriculum.tests])
        for name in variant.record:
            steps, entries, values = means(results, variant, name)
            caption = f"The {name} of {variant.name}: the mean over lives, through a life."
            if len(entries) > _LINES:
                caption += (
                    f" Left: the {_LINES} entries that change most, by their index. Right: all "
                    f"entries, or an even sample of {_MOST_ENTRIES:,}, in the order of their index."
                )
            if between := ends[:-1].tolist() if len(ends) <= 12 else []:
                caption += " Thin upright lines part the tests."
            drawing = partial(_draw, name, steps, entries, values, between, unit)
            page.figure(drawing, f"{variant.slug}-recorded-{name}", caption)


def _draw(
    name: str, steps: Any, entries: list[str], values: Any, between: list[int], unit: str
) -> Figure:
    values = np.where(np.isfinite(values), values, np.nan)
    chosen = sorted(np.argsort(-np.ptp(np.nan_to_num(values), axis=1), kind="stable")[:_LINES])
    # Grey, as colours stand for agents.
    looks: list[Any] = [style.line(i) | {"color": f"0.{1 + i % 2 * 4}"} for i in range(len(chosen))]
    key = {entries[entry]: look for entry, look in zip(chosen, looks, strict=True)}
    titles = ["Those that change most", "All"] if len(entries) > _LINES else [name]
    figure, grid = style.grid(titles, 2.1, key if entries[1:] else None, left=0.65, gap=0.75)
    for index, (entry, look) in enumerate(zip(chosen, looks, strict=True)):
        sparse = style.spaced(index, len(looks)) if len(steps) > 12 else {}
        grid[0].plot(steps, values[entry], linewidth=1, **look, **sparse)
    grid[0].set_ylabel(style.plain(f"mean {name}"))
    for axes in grid[1:]:
        reach = float(np.abs(np.nan_to_num(values)).max()) or 1.0
        edges = np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:] + 0.01])
        scale: dict[str, Any] = {"cmap": style.SIGNED, "vmin": -reach, "vmax": reach}
        image = axes.pcolormesh(edges, range(len(values) + 1), values, rasterized=True, **scale)
        ticks = np.linspace(0, len(values) - 1, 5).astype(int)
        axes.set_yticks(ticks + 0.5, [entries[tick] for tick in ticks])
        axes.invert_yaxis()
        style.colour_key(axes, image)
    for axes in grid:
        for step in between:
            axes.axvline(step, color="0.6", linewidth=0.5)
        axes.set(xlabel=f"{unit} into the life", xlim=(0, max(1, steps[-1])))
        axes.locator_params("x", nbins=4, integer=True)
        axes.xaxis.set_major_formatter(style.short)
    return figure
