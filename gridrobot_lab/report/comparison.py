"""The report of an experiment, for any number of agents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from curricula.curriculum import PASS_MARK
from gridrobot_env.support.checks import InputError
from gridrobot_lab.experiment.measures import FROZEN_RUNS, WINDOW, probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import curves, paths
from gridrobot_lab.report.page import Page
from gridrobot_lab.results import statistics
from gridrobot_lab.results.statistics import LIVES_FOR_A_MEAN, mean, median, share
from gridrobot_lab.results.tables import Tables

_MOST_DRAWN = 28  # series that colours and dashes can tell apart
_MOST_PICTURED = 12
_SIDE_BY_SIDE = 4


def write_report(results: Tables) -> Path:
    experiment = results.experiment
    lives = {variant.name: len(results.lives_done(variant)) for variant in experiment.variants}
    variants = [variant for variant in experiment.variants if lives[variant.name]]
    if not variants:
        raise InputError(f"{results.folder} holds no finished life")
    labels = list({variant.label: None for variant in variants})
    who = ", ".join(labels) if len(labels) <= 4 else f"{len(labels)} agents"
    page = Page(f"{who} on {experiment.curricula[0].name}", results.folder)
    page.text(
        f"A test's score is the mean detour (steps ÷ shortest path) of its last {WINDOW} training "
        f"runs: 1 is perfect, and {PASS_MARK} or less passes. Brackets hold 95% intervals "
        "over lives: exact for shares and medians, and approximate for means."
    )
    _caveats(page, results, lives)
    _scores(page, results, variants)
    if len(variants) > 1:
        _improvement(page, results, variants)
    _curves(page, results, variants)
    _lives(page, results, variants)
    _setup(page, results)
    return page.write()


def _caveats(page: Page, results: Tables, lives: dict[str, int]) -> None:
    variants, tests = results.experiment.variants, len(results.experiment.tests)
    findings = {
        "Lives are missing, as they failed or the run was interrupted": [
            f"{v.name} ({lives[v.name]} of {v.lives})" for v in variants if lives[v.name] < v.lives
        ],
        f"Too few lives for a mean's interval ({LIVES_FOR_A_MEAN})": [
            f"{name} ({count})" for name, count in lives.items() if count < LIVES_FOR_A_MEAN
        ],
        f"Some tests had fewer than {WINDOW} finished runs, so they cannot pass": [
            v.name for v in variants if results.array(v, "few_runs").any()
        ],
    }
    for finding, names in findings.items():
        if names:
            page.warning(f"{finding}: {', '.join(names)}.")
    if len(probed(tests)) < tests:
        page.warning(f"Tables and figures by test show {len(probed(tests))} of the {tests} tests.")


def _scores(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    shown = probed(len(results.experiment.tests))
    header = ["agent", *(results.experiment.tests[test] for test in shown)]
    overall, medians, passes, costs = [], [], [], []
    for variant in variants:
        scores, passed = (results.array(variant, key) for key in ("score", "passed"))
        overall.append(
            [
                variant.name,
                f"{len(scores):,}",
                f"{mean(scores.mean(axis=1)):.2f}",
                f"{statistics.interquartile_mean(scores):.2f}",
                f"{share(passed.mean(axis=1)):.1%}",
                f"{share(passed.all(axis=1)):.1%}",
                "; ".join(variant.hints) or "none",
            ]
        )
        medians.append([variant.name, *(f"{median(scores[:, t]):.2f}" for t in shown)])
        passes.append([variant.name, *(f"{share(passed[:, t]):.0%}" for t in shown)])
        means = ("frozen_sampled", "frozen_greedy", "area")
        costs.append(
            [
                variant.name,
                *(f"{mean(results.array(variant, key).mean(axis=1)):.2f}" for key in means),
                f"{mean(results.array(variant, 'steps_to_pass').sum(axis=1)):,.0f}",
                f"{np.median(results.array(variant, 'seconds').sum(axis=1)):.3g}",
            ]
        )
    page.heading("Scores")
    columns = ["lives", "mean score", "interquartile mean", "tests passed", "lives passing all"]
    page.table(
        ["agent", *columns, "hints"],
        overall,
        "Over all tests. A hint is what an agent is told besides observations and rewards.",
    )
    page.table(header, medians, "The median score on each test.")
    page.table(header, passes, "The share of lives that pass each test.")
    page.table(
        ["agent", "frozen, sampled", "frozen, greedy", "area", "steps to pass", "seconds a life"],
        costs,
        "Training runs charge an agent for exploring. Frozen: the mean detour of up to "
        f"{FROZEN_RUNS} runs after each test, with moves sampled or greedy (a greedy policy "
        "can loop where cells look alike). Area: the mean of the learning curve. "
        "Steps to pass: until the "
        "score first passes, or the budget if it never does, summed over tests. Seconds measure "
        "the implementation, not the rule.",
    )


def _improvement(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    rows = [
        [variant.name, f"{row['difference']:.2f}", f"{row['improvement']:.2f}", row["verdict"]]
        for variant, row in zip(results.ranking[1:], results.comparisons.to_dicts(), strict=True)
    ]
    page.table(
        ["agent", "mean score worse by", "probability of improvement", "verdict"],
        rows,
        f"Each against the best, {results.ranking[0].name}. The probability is that a life of the "
        "best scores better on a test drawn at random. Verdicts come from a permutation test of "
        "the mean score, corrected for all pairs of agents.",
    )


def _curves(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    page.heading("Learning curves")
    drawn = variants[:_MOST_DRAWN]
    if len(drawn) < len(variants):
        page.warning(f"The curves show the first {len(drawn)} of {len(variants)} variants.")
    by_steps, by_seconds = curves.learning_curves(results, drawn)
    caption = "The score so far: the median life and the middle half. The dotted line passes."
    page.figure(by_steps, "learning-curves", caption)
    caption = "The same against time, taking all steps of a test to be equally fast."
    page.figure(by_seconds, "learning-curves-seconds", caption)
    for number, key in enumerate(results.experiment.swept, 1):
        if any(key in variant.swept for variant in variants):
            caption = f"The mean score over all tests against {key}, with 95% intervals."
            page.figure(curves.sweep(results, variants, key), f"sweep-{number}", caption)
    if len(results.experiment.tests) > 1:
        page.heading("Forgetting")
        caption = (
            "After each test, the frozen agent's sampled runs on every test's board: the median "
            "life's detour. Below the diagonal is what it keeps, and above it what carries forward."
        )
        page.figure(curves.forgetting(results, variants[:_MOST_PICTURED]), "forgetting", caption)


def _lives(page: Page, results: Tables, variants: Sequence[Variant]) -> None:
    experiment = results.experiment
    lives = []
    for variant in variants[:_MOST_PICTURED]:
        if (pictured := results.typical(variant)) is not None:
            tests = experiment.curricula[experiment.variants.index(variant)].tests
            lives.append((variant, pictured, [tests[index] for index in probed(len(tests))]))
    if len(lives) > 1:
        page.heading("Paths side by side")
        for first in range(0, len(lives), _SIDE_BY_SIDE):
            group = [
                (v.name, life, tests) for v, life, tests in lives[first : first + _SIDE_BY_SIDE]
            ]
            caption = f"The commonest paths in the last {WINDOW} runs of each agent's median life."
            name = f"side-by-side-{first // _SIDE_BY_SIDE + 1}"
            page.figure(paths.side_by_side(group), name, caption)
    for variant, pictured, shown in lives:
        page.heading(f"A life of {variant.name}")
        page.text(f"Life {pictured.life}: the median by mean score, so a typical one.")
        page.figure(
            paths.trajectories(pictured, shown),
            f"{variant.slug}-trajectories",
            "First, early and late runs (the paper's Figure 6). The ring is the start, and green "
            "the goal. A single path darkens as it goes; of several, the commonest is blue, then "
            "orange and green. Red marks are bumps, with their number if more than one.",
        )
        page.figure(
            paths.steps_and_bumps(results.runs_of(variant, pictured.life), shown),
            f"{variant.slug}-steps-and-bumps",
            "Steps and bumps in each run (the paper's Figure 7).",
        )
        if pictured.weights is not None:
            caption = "The weights at the end, less each input's mean. Red favours a move."
            page.figure(
                paths.weights(pictured.weights, shown[-1].task.senses),
                f"{variant.slug}-weights",
                caption,
            )
        if pictured.description:
            page.code(pictured.description)


def _setup(page: Page, results: Tables) -> None:
    experiment = results.experiment
    page.heading("Setup")
    rows = []
    for variant in experiment.variants:
        values = variant.parameters | {f"env.{key}": value for key, value in variant.env.items()}
        listed = ", ".join(f"{key}={value}" for key, value in values.items())
        rows.append([variant.name, variant.agent, variant.tuning, listed])
    page.table(
        ["label", "agent", "parameters are", "values"],
        rows,
        f"Seed {experiment.seed}; {experiment.curricula[0].steps:,} steps a life. experiment.json "
        "has the boards and the package versions, and summary.csv every life's scores.",
    )
