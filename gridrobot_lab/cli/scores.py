"""The table of scores that `run` prints."""

from collections.abc import Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from curricula import Test
from gridrobot_lab.results.tables import Tables

_TESTS_IN_TABLE = 8


def print_scores(results: Tables) -> None:
    experiment, tests = results.experiment, results.experiment.curricula[0].tests
    names = experiment.tests[:_TESTS_IN_TABLE]
    has_marks = any(test.mark is not None for test in tests)
    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False)
    table.add_column("agent", overflow="fold")
    for name in ("lives", *names, *["mean"] * experiment.has_mean, *["pass all"] * has_marks):
        table.add_column(Text(name), justify="right", overflow="fold")
    overall = dict(zip((v.name for v in results.ranking), results.overall.to_dicts(), strict=True))
    for variant in results.finished:
        row, thin = overall[variant.name], results.array(variant, "few_runs").sum(axis=0)
        medians = np.median(results.array(variant, "score"), axis=0)
        cells = [*map(_marked, medians[: len(names)], thin)]
        cells += [_marked(row["mean"], thin.sum())] if experiment.has_mean else []
        cells += [f"{row['passed_all']:.1%}"] if has_marks else []
        table.add_row(Text(variant.name), str(row["lives"]), *cells)
    if not table.row_count:
        return
    notes = [f"Median score by test: {_measures(tests)}."]
    if len(names) < len(tests):
        notes.append(f"Only the first {len(names)} of {len(tests):,} tests have a column here.")
    if experiment.curricula[0].is_scaled:
        notes.append("The mean is over all tests, each counted from 0 to 1 on its scale.")
    elif not experiment.has_mean:
        notes.append("The tests' scores are unlike, so there is no mean until each has a scale.")
    elif tests[1:]:
        notes.append("The mean is over all tests.")
    if has_marks and any(test.mark is None for test in tests):
        notes.append('"Pass all" counts only the tests that have a pass mark.')
    if any(row["thin"] for row in overall.values()):
        notes.append("* Thin: some lives had fewer runs than a score needs, and cannot pass.")
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print(table)
    print(*notes, sep="\n")


def _marked(score: float, thin_lives: int) -> str:
    return f"{score:.{2 if abs(score) < 100 else 0}f}" + "*" * bool(thin_lives)


def _measures(tests: Sequence[Test]) -> str:
    parts = []
    for measure in dict.fromkeys(test.measure for test in tests):
        own = [test for test in tests if test.measure == measure]
        text = f"{measure.name} ({'higher' if measure.higher_is_better else 'lower'} is better"
        if len(marks := {test.mark for test in own}) == 1 and None not in marks:
            text += f"; {marks.pop():g} passes"
        where = f" on {', '.join(test.name for test in own[:_TESTS_IN_TABLE])}"
        parts.append(f"{text}){where * (len(own) < len(tests))}")
    return "; ".join(parts)
