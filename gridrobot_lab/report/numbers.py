"""The tables of an experiment's report, as text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from curricula.display import HEADER, described, pairs
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.limits import FROZEN_RUNS, probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report.phrases import p_value
from gridrobot_lab.report.scales import Scale, Standing, by_test, estimate_in, written
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.results.significance import WORSE
from gridrobot_lab.results.statistics import interquartile_mean, mean_over_tests, median
from gridrobot_lab.results.tables import Tables

_MOST_PAIRS = 120
_TESTS_ACROSS = 6


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str


def verdict_in(row: Mapping[str, Any]) -> str:
    return ": ".join(filter(None, (row["verdict"], row["doubt"])))


def _name(row: dict[str, Any]) -> str:
    return f"{row['agent']} ({row['variant']})" if row["variant"] else str(row["agent"])


def ranking(results: Tables) -> Table:
    experiment, overall = results.experiment, results.overall.to_dicts()
    if not experiment.has_mean:
        return winners(results)
    scale, is_one = Scale.of_mean(experiment), len(experiment.tests) == 1
    shares = {"passed": "tests passed", "passed_all": "lives that pass all"}
    if is_one or overall[0]["passed"] is None:
        shares = {} if overall[0]["passed"] is None else {"passed": "lives that pass"}
    header = ["agent", "lives", f"mean {scale.name}", *["median"] * is_one, *shares.values()]
    rows = [
        [
            variant.name,
            f"{row['lives']:,}",
            written(estimate_in(row, "mean")),
            *([written(median(results.life_scores(variant)))] if is_one else []),
            *(f"{estimate_in(row, column):.1%}" for column in shares),
        ]
        for variant, row in zip(results.ranking, overall, strict=True)
    ]
    caption = "The numbers are over all tests. " * (not is_one) + "Brackets hold 95% intervals."
    caption += " The mean of a single test has none." * is_one
    if rows[1:]:
        header += ["behind the best by", "verdict"]
        rows[0] += ["", f"{scale.best} mean"]
        for cells, row in zip(rows[1:], results.comparisons.to_dicts(), strict=True):
            cells += [written(row["difference"]), verdict_in(row)]
        caption = f"The best comes first. {caption} Each verdict is against the first row."
    return Table(header, rows, caption)


def winners(results: Tables) -> Table:
    """A row for each test: who leads there, and whether clearly."""

    def row(standing: Standing) -> list[str]:
        (first, *others), scale = standing.ranking, standing.scale
        cells = [standing.title, scale.name, first.name, written(standing.means[first.name])]
        if not others:
            return cells
        verdicts = results.compared(standing.test, against_best=True)["verdict"]
        unclear = [verdict for verdict in verdicts if verdict != WORSE]
        second = others[0].name
        return [*cells, second, written(standing.means[second]), [*unclear, "clearly best"][0]]

    rows = list(map(row, by_test(results)))
    header = ["test", "score", "best", "its mean", "next", "its mean", "verdict"][: len(rows[0])]
    return Table(header, rows, "Each test by itself, in its own units.")


def comparisons(results: Tables) -> Table:
    rows = [
        [
            _name(row),
            written(row["difference"]),
            f"{estimate_in(row, 'improvement'):.2f}",
            p_value(row["p_value"]),
            verdict_in(row),
        ]
        for row in results.comparisons.to_dicts()
    ]
    return Table(
        ["agent", "mean score worse by", "probability of improvement", "p-value", "verdict"],
        rows,
        f"Each against {results.ranking[0].name}. The probability is that a life of that one "
        "scores better on a test drawn at random. The p-value is from Welch's test of the mean "
        "scores, corrected for all pairs. Mann–Whitney's test of the lives' ranks must confirm it.",
    )


def every_pair(results: Tables, test_by_test: bool) -> Table:
    name = "pairs_by_test" if test_by_test else "pairs"
    table = results.pairs_by_test if test_by_test else results.pairs
    rows = [
        [
            *[row.get("test")] * test_by_test,
            *(_name(row), row["other"], written(row["difference"])),
            *(p_value(row["p_value"]), verdict_in(row)),
        ]
        for row in table.head(_MOST_PAIRS).to_dicts()
    ]
    caption = "Each agent against each one that is ranked above it. The p-values are corrected for "
    caption += f"all pairs{' within a test' * test_by_test}."
    if len(rows) < len(table):
        caption += f" These are the first {len(rows)} of {len(table):,}; Results.{name} has all."
    header = ["agent", "against", "mean score worse by", "p-value", "verdict"]
    return Table(["test"] * test_by_test + header, rows, caption)


def scores_by_test(results: Tables, variants: Sequence[Variant]) -> Iterator[Table]:
    names, tests = results.experiment.tests, results.experiment.curricula[0].tests
    first_rows = {
        variant.name: index * len(names) for index, variant in enumerate(results.finished)
    }
    marked = [test for test in probed(len(names)) if tests[test].mark is not None]
    for column, shown, caption in (
        ("median", probed(len(names)), "The median score over lives."),
        ("mean", probed(len(names)), "The mean score. No interval holds for a single test's."),
        ("passed", marked, "The share of lives that pass."),
    ):
        for some in chunks(shown, _TESTS_ACROSS):
            rows = []
            for variant in variants:
                own = results.scores[[first_rows[variant.name] + test for test in some]].to_dicts()
                found = (estimate_in(row, column) for row in own)
                cells = (f"{each:.0%}" if column == "passed" else written(each) for each in found)
                rows.append([variant.name, *cells])
            yield Table(["agent", *(names[test] for test in some)], rows, caption)


def runs_to_pass(results: Tables, variants: Sequence[Variant]) -> Iterator[Table]:
    names, tests = results.experiment.tests, results.experiment.curricula[0].tests
    shown = [i for i in probed(len(names)) if tests[i].learn and tests[i].mark is not None]

    def cell(counts: Any) -> str:
        value, *ends = (
            "never" if np.isinf(each) else f"{each:,.10g}"
            for each in median(np.nan_to_num(counts, nan=np.inf))
            if not np.isnan(each)
        )
        return f"{value} [{', '.join(ends)}]" if ends else value

    for some in chunks(shown, _TESTS_ACROSS):
        counts = (
            (v.name, results.array(v, "runs_to_pass")[:, some].astype(float)) for v in variants
        )
        yield Table(
            ["agent", *(names[test] for test in some)],
            [[name, *map(cell, own.T)] for name, own in counts],
            "The median number of runs until the score first passes, the runs of its window "
            "included. Never means not within the test's budget.",
        )


def other_measures(results: Tables, variants: Sequence[Variant]) -> Table:
    """Over all tests, or for each where there is no mean."""
    experiment, rows = results.experiment, []
    has_marks = all(test.mark is not None for test in experiment.curricula[0].tests)
    groups: dict[str, Any] = {"": slice(None)}
    if not experiment.has_mean:
        groups = {f", {experiment.tests[i]}": [i] for i in probed(len(experiment.tests))}
    for variant, (where, some) in product(variants, groups.items()):
        curriculum = experiment.curriculum_of(variant)
        scores, sampled, greedy, area = (
            curriculum.counted(results.array(variant, column))[:, some]
            for column in ("score", "frozen_sampled", "frozen_greedy", "area")
        )
        count = scores.shape[1]
        steps, seconds = (
            results.array(variant, c)[:, some].sum(1) for c in ("steps_to_pass", "seconds")
        )
        rows.append(
            [
                variant.name + where,
                written(interquartile_mean(scores)),
                written(sampled.mean()) + " (act only)" * variant.acts_only,
                written(greedy.mean()),
                written(mean_over_tests(area.mean(axis=1), count)),
                *([f"{mean_over_tests(steps, count):,.0f}"] if has_marks else []),
                f"{np.median(seconds):.3g}",
            ]
        )
    header = ["agent", "interquartile mean", "frozen, sampled", "frozen, greedy", "area"]
    caption = (
        "Interquartile mean: the mean of the middle half of all scores. Frozen: the mean score of "
        f"up to {FROZEN_RUNS} runs after each test with learning off; a dash means that the agent "
        "has no greedy way to act. "
    )
    if any(variant.acts_only for variant in variants):
        caption += "Act only: it has no freeze(), so those runs did not call its observe. "
    caption += "Area: the mean height of the learning curve, which rewards quick learning. "
    if has_marks:
        caption += (
            "Steps to pass: until the score first passes, summed over tests; a test that is never "
            "passed counts as its budget, which makes this a lower bound. "
        )
    caption += "Seconds measure the implementation, not the rule."
    return Table([*header, *["steps to pass"] * has_marks, "seconds a life"], rows, caption)


def tests(experiment: Experiment) -> Table:
    varied = {key.removeprefix("env.") for key in experiment.swept if key.startswith("env.")}
    shown = (each.tests[i] for each in experiment.curricula for i in probed(len(each.tests)))
    rows = [list(row) for row in dict.fromkeys(described(t, varied) for t in dict.fromkeys(shown))]
    for row in (row for row in rows if row[0] in experiment.about):
        row[1] += f". {experiment.about[row[0]]}"
    return Table(HEADER, rows, "The tests, in the order in which a life takes them.")


def setup(experiment: Experiment, variants: Sequence[Variant]) -> Table:
    rows = [
        [
            variant.name,
            variant.agent + "".join(f", under {name}" for name in variant.wrappers),
            "; ".join(variant.hints) or "none",
            variant.tuning,
            pairs(variant.parameters | {f"env.{k}": value for k, value in variant.env.items()}),
        ]
        for variant in variants
    ]
    return Table(
        ["label", "agent", "hints", "parameters are", "values"],
        rows,
        f"The seed is {experiment.seed}. A hint is what an agent is told besides what it senses "
        "and its reward. The command gridrobot list AGENT explains each value.",
    )
