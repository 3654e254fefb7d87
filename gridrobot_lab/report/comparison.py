"""The report of an experiment, for any number of agents."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gridrobot_env.support.checks import InputError
from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import (
    choices,
    curves,
    lives,
    numbers,
    recorded,
    summary,
    sweeps,
    task,
    trials,
    words,
)
from gridrobot_lab.report.dots import Panel, dots
from gridrobot_lab.report.heat import Heat, heat_maps
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.scales import Scale, Standing, by_test, directions, written
from gridrobot_lab.report.series import Series
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.report.style import STYLES
from gridrobot_lab.results.tables import Tables

if TYPE_CHECKING:
    from gridrobot_lab.experiment.workers import Workers

# Of more variants than these, the best are shown.
_UNFOLDED = 8
_MOST_PICTURED = 12
_MOST_TABLED = 100
_MOST_LIVES = 200  # that are drawn one by one


def write_report(results: Tables, pool: "Workers | None" = None) -> Path:
    experiment = results.experiment
    if not results.finished:
        raise InputError(f"{results.folder} holds no finished life")
    page = Page(task.title(experiment), results.folder)
    series = Series(results.finished, results.ranking)
    pictured = lives.typical_lives(results, _pictured(results))
    page.films = lives.films(pictured[0]) if pictured else []
    page.task, page.finding = task.task(experiment), summary.finding(results)
    for caveat in summary.caveats(results):
        page.warning(caveat)
    sweeps.add(page, results, series)
    _ranking(page, results, series)
    sweeps.add_others(page, results, series)
    trials.add(page, results, _pictured(results), series)
    choices.add(page, results, _pictured(results))
    recorded.add(page, results, _pictured(results))
    _curves(page, results, series)

    page.heading("Scores by test", folded=True)
    tabled = _best(page, results, _MOST_TABLED)
    for table in numbers.scores_by_test(results, tabled):
        page.table(*table)
    page.heading("Other measures", folded=True)
    page.table(*numbers.other_measures(results, _best(page, results, _MOST_TABLED)))
    curriculum = experiment.curricula[0]
    if len(curriculum.stretches) < len(curriculum.tests) and curriculum.is_alike:
        page.heading("Forgetting", folded=True)
        _forgetting(page, results, _best(page, results, _MOST_PICTURED))
    lives.add(page, results, pictured, series)
    page.heading("The tests and the agents", folded=True)
    page.table(*numbers.tests(experiment))
    page.table(*numbers.setup(experiment, _best(page, results, _MOST_TABLED)))
    page.text("In the folder, summary.csv has every life's scores, and experiment.json all else.")

    page.words = words.of_experiment(curriculum)
    page.versions = experiment.versions or experiment.to_document()["versions"]
    if experiment.command:
        page.commands["It was made by:"] = experiment.command
    config = shlex.quote(str(results.folder / "experiment.json"))
    page.commands["This gives the same lives, in a new folder:"] = (
        f"gridrobot run --config {config}"
    )
    return page.write(pool)


def _pictured(results: Tables) -> list[Variant]:
    """The best variants, but each agent's best before any agent's second."""
    firsts = {variant.label: variant.name for variant in reversed(results.ranking)}
    return sorted(results.ranking, key=lambda v: firsts[v.label] != v.name)[:_MOST_PICTURED]


def _best(page: Page, results: Tables, most: int) -> list[Variant]:
    if len(results.ranking) > most:
        page.text(f"These are the best {most} of {len(results.ranking):,}.")
    return results.ranking[:most]


def _ranking(page: Page, results: Tables, series: Series) -> None:
    experiment, are_several = results.experiment, bool(results.ranking[1:])
    if are_several:
        page.heading("Ranking")
    if experiment.has_mean:
        header, rows, caption = numbers.ranking(results)
        page.table(header, rows[:_UNFOLDED], caption)
        if rest := rows[_UNFOLDED:]:
            page.table(header, rest, caption, f"The other {len(rest):,}")
    if experiment.has_mean and are_several:
        page.table(*numbers.comparisons(results), "Each against the best, in detail")
        if results.ranking[2:]:
            page.table(*numbers.every_pair(results, False), "Every pair")
        if not experiment.swept:
            _dots(page, results, series, [Standing.overall(results)], "ranking")
    if not experiment.curricula[0].is_alike:
        if experiment.has_mean:
            page.heading("Test by test")
        page.table(*numbers.winners(results))
        if are_several:
            page.table(*numbers.every_pair(results, True), "Every pair, on each test")
            _dots(page, results, series, by_test(results), "ranking-by-test")


def _dots(
    page: Page, results: Tables, series: Series, standings: Sequence[Standing], name: str
) -> None:
    shown, panels = _best(page, results, STYLES), []
    for test, title, scale, _, means in standings:
        found = [(row, means[v.name], series.look(v)) for row, v in enumerate(shown)]
        lives = [
            (results.life_scores(v) if test is None else results.test_scores(v)[:, test])[
                :_MOST_LIVES
            ]
            for v in shown
        ]
        panels.append(Panel(title, scale.name, found, scale.mark, scale, lives))
    direction = directions(each.scale for each in standings)
    if not standings[1:]:
        direction = standings[0].scale.direction("left of", "right of")
    is_part = any(len(results.test_scores(variant)) > _MOST_LIVES for variant in shown)
    caption = "The mean scores, with any 95% intervals. Each faint dot is a life"
    caption += f", of the first {_MOST_LIVES}" * is_part + f". {direction}"
    names = [variant.name for variant in shown]
    page.figures([part for some in chunks(panels, 3) for part in dots(names, some)], name, caption)


def _curves(page: Page, results: Tables, series: Series) -> None:
    best = {variant.name for variant in results.ranking[:STYLES]}
    drawn = [variant for variant in results.finished if variant.name in best]
    for unit, drawings in curves.learning_curves(results, drawn, series).items():
        name, caption = "learning-curves", curves.caption(results.experiment.curricula[0])
        if unit == "steps":
            page.heading("Learning curves", folded=bool(results.experiment.swept))
        else:
            page.heading("Learning curves against time", folded=True)
            name += "-seconds"
            caption += " All steps of a test are taken to be equally fast."
        _best(page, results, STYLES)
        page.figures(drawings, name, caption)


def _forgetting(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    shown = probed(len(results.experiment.tests))
    scale = Scale.of(results.experiment.curricula[0].tests[0])
    names, maps = [results.experiment.tests[test] for test in shown], []
    for variant in variants:
        scores = np.median(results.array(variant, "forgetting")[:, shown], axis=0)
        texts = [[_brief(value, scale) for value in row] for row in scores]
        maps.append(Heat(variant.name, scores, texts, np.eye(len(shown), dtype=bool)))
    page.figures(
        heat_maps(maps, names, names, ("on the task of", "after the test"), scale),
        "forgetting",
        "After each test, the agent is tried with learning off on the task of every test. Each "
        f"number is the median over lives of that {scale.name}; the darker, the worse. Left of the "
        "frames is what it keeps, and right of them what carries over to tasks it has not met.",
    )


def _brief(score: float, scale: Scale) -> str:
    return f"{score:.{int(score < 9.95)}f}" if scale.is_positive and score > 0 else written(score)
