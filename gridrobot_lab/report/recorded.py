"""Recorded state, such as the weights: its mean over lives, through a life."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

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
    every, length = variant.record_every or 1, results.experiment.curriculum_of(variant).steps
    stride = every * -(-max(length, 1) // (every * _MOST_MOMENTS))
    entry, at = pl.col("row") * columns + pl.col("column"), pl.col("life_step")
    table = (
        own.filter(
            (pl.col("step") % stride == 0) | (at == length),
            entry % -(-rows * columns // _MOST_ENTRIES) == 0,
        )
        # Where two tests meet there are two records, and a lesion may lie between them.
        .group_by(at, (pl.col("step") == 0).alias("is_start"), entry.alias("entry"))
        .agg(pl.col("value").cast(pl.Float64).mean())
        .collect(engine="streaming")
        .sort("entry", "life_step", "is_start")
    )
    entries = table["entry"].unique(maintain_order=True).to_list()
    names = [str([*divmod(e, columns)] if min(rows, columns) > 1 else [e]) for e in entries]
    values = table["value"].to_numpy().reshape(len(entries), -1)
    return table["life_step"].to_numpy()[: values.shape[1]], names, values


def add(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    recording = [variant for variant in variants if variant.record]
    for number, variant in enumerate(recording):
        if not number:
            page.heading("Recorded state")
            if len(recording) < (count := sum(bool(v.record) for v in results.finished)):
                page.text(f"Of {count:,} agents and settings, {len(recording)} are shown.")
        ends = np.cumsum([test.steps for test in results.experiment.curriculum_of(variant).tests])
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
            drawing = partial(_draw, name, steps, entries, values, between)
            page.figure(drawing, f"{variant.slug}-recorded-{name}", caption)


def _draw(name: str, steps: Any, entries: list[str], values: Any, between: list[int]) -> Figure:
    values = np.where(np.isfinite(values), values, np.nan)
    chosen = sorted(np.argsort(-np.ptp(np.nan_to_num(values), axis=1), kind="stable")[:_LINES])
    # Grey, as colours stand for agents.
    looks: list[Any] = [style.line(i) | {"color": f"0.{1 + i % 2 * 4}"} for i in range(len(chosen))]
    key = {entries[entry]: look for entry, look in zip(chosen, looks, strict=True)}
    titles = ["Those that change most", "All"] if len(entries) > _LINES else [name]
    figure, grid = style.grid(titles, 2.1, key if entries[1:] else None, left=0.65, gap=0.75)
    for index, (entry, look) in enumerate(zip(chosen, looks, strict=True)):
        grid[0].plot(steps, values[entry], linewidth=1, **look, **style.spaced(index, len(looks)))
    grid[0].set_ylabel(style.plain(f"mean {name}"))
    for axes in grid[1:]:
        reach = float(np.abs(np.nan_to_num(values)).max()) or 1.0
        edges = np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:] + 1])
        scale: dict[str, Any] = {"cmap": style.SIGNED, "vmin": -reach, "vmax": reach}
        image = axes.pcolormesh(edges, range(len(values) + 1), values, rasterized=True, **scale)
        ticks = np.linspace(0, len(values) - 1, 5).astype(int)
        axes.set_yticks(ticks + 0.5, [entries[tick] for tick in ticks])
        axes.invert_yaxis()
        style.colour_key(axes, image)
    for axes in grid:
        for step in between:
            axes.axvline(step, color="0.6", linewidth=0.5)
        axes.set(xlabel="steps into the life", xlim=(0, max(1, steps[-1])))
        axes.locator_params("x", nbins=4)
        axes.xaxis.set_major_formatter(style.short)
    return figure
