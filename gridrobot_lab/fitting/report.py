"""A fit's `report.html`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.fitting import figures
from gridrobot_lab.fitting.fits import Fits
from gridrobot_lab.fitting.free_running import MOST_MOVES, Run, first_runs, run_free
from gridrobot_lab.fitting.habits import HABITS, LAPSE
from gridrobot_lab.fitting.problem import Problem
from gridrobot_lab.report.numbers import verdict_in
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.phrases import counted, listed, p_value

_MOST_SUBJECTS, _MOST_RUNNING, _MOST_AGENTS = 60, 24, 6
_CURVES, _PATHS = 3, 2  # agents that are shown running free, besides the baseline

WORDS = {
    "loss": "Minus the natural logarithm of the chance that a model gave to the subject's choice, "
    "on average. Its unit is the nat. A blind guess among four moves loses 1.386.",
    "held out": "The choices are split into two halves: alternate tests, or alternate runs if "
    "there is one test. Each half is scored with the values that were fitted to the other.",
    "gain": "How much less an agent loses than the baseline does.",
    "baseline": "A random walk that is fitted as the agents are, by default with habits.",
    "habits": "Three tendencies that are added to an agent's chances: to go straight on "
    "(habit_straight), not to turn back (habit_onward), and to repeat recent moves from this cell "
    "(habit_repeat). The memory of those moves loses the share habit_leak at each visit.",
    "lapse": "The chance of a move that is made at random, whatever the agent prefers.",
    "running free": "The fitted agent makes its own moves and learns from them, with its habits.",
}


def write_report(fits: Fits, problem: Problem, pool: Workers, progress: bool) -> Path:
    experiment = problem.experiment
    page = Page(
        f"Agents fitted to {listed(Path(file).name for file in problem.files)}", fits.folder
    )
    page.task, page.finding, page.words = _task(fits, problem), fits.finding(), WORDS
    page.versions = experiment.to_document()["versions"]
    if experiment.command:
        page.commands["It was made by:"] = experiment.command
    for caveat in fits.caveats():
        page.warning(caveat)
    learners = [agent for agent in fits.ranking if agent != fits.baseline]
    if fits.subjects:
        _comparison(page, fits, learners)
    _running_free(page, fits, problem, learners, pool, progress)
    _subjects(page, fits, learners[:_MOST_AGENTS])
    _parameters(page, fits, problem)
    return page.write(pool)


def _task(fits: Fits, problem: Problem) -> str:
    subjects, curriculum = problem.subjects, problem.curriculum
    tests = {visit.stage for subject in subjects for visit in subject.visits}
    is_free = any(subject.moves["blocked"].any() for subject in subjects)
    return (
        f"{counted(len(subjects), 'subject')} made "
        f"{counted(sum(subject.choices for subject in subjects), 'choice')} in "
        f"{counted(len(tests), 'test')} of {curriculum.name}. Each agent was taken along a "
        "subject's moves and learned from them, sensing "
        f"{listed(curriculum.tests[min(tests)].settings.senses)}. It was scored by the chance that "
        f"it gave each move, among {'the free moves' if is_free else 'all four'}, "
        f"{'with' if fits.habits else 'without'} habits."
    )


def _comparison(page: Page, fits: Fits, learners: Sequence[str]) -> None:
    page.table(
        *fits.ranked_rows(),
        "The held-out loss and gain, in nats a choice over all subjects' choices, and the number "
        "of subjects for which an agent is the best. A lower loss is better.",
    )
    if not learners:
        return
    page.figures(
        figures.gains(fits, learners),
        "gains",
        "Each small dot is a subject. The large one is their median, with its 95% interval if "
        "there are five or more. To the right of the dotted line, an agent beats the baseline.",
    )
    rows = [
        (r["agent"], r["other"], f"{r['difference']:+.4f}", p_value(r["p_value"]), verdict_in(r))
        for r in fits.pairs.head(100).to_dicts()
    ]
    caption = (
        "The mean over subjects of the difference in loss. The p-value is of a paired t-test, "
        "corrected for the number of pairs. It can be larger than that of the finding, which "
        "counts only the pairs with the baseline. pairs.csv has all of them."
    )
    page.table(("agent", "other", "difference", "p", "verdict"), rows, caption, "Pairs of agents")


def _running_free(
    page: Page, fits: Fits, problem: Problem, learners: Sequence[str], pool: Workers, progress: bool
) -> None:
    models = {model.variant.label: model for model in problem.models}
    moving = [subject for subject in problem.subjects if subject.choices]
    runs = {s.name: first_runs(problem.models[0], s) for s in moving[:_MOST_RUNNING]}
    if not (shown := [subject for subject in moving if runs.get(subject.name)]):
        return
    longest = max(len(run.cells) - 1 for own in runs.values() for run in own)
    agents = [*learners[:_CURVES], fits.baseline]
    jobs = []
    for agent in agents:
        for number, subject in enumerate(shown):
            row = fits.table.filter(agent=agent, subject=subject.name).row(0, named=True)
            jobs.append((models[agent], subject, row, longest, number))
    made = iter(pool.results(run_free, jobs, "Running free", progress))
    free: dict[str, dict[str, list[Run]]] = {a: {s.name: next(made) for s in shown} for a in agents}

    page.heading("The subjects beside the fitted agents running free")
    lines = {"the subjects ": (figures.SUBJECTS_LOOK, [r for own in runs.values() for r in own])}
    for agent in agents:
        pooled = [run for own in free[agent].values() for run in own]
        lines[agent] = figures.look(fits, agent), pooled
    is_whole = len(shown) == len(moving) and all(len(s.moves) <= MOST_MOVES for s in shown)
    part = (
        f" It has the first {_MOST_RUNNING} subjects at most, and their first {MOST_MOVES:,} moves."
    )
    page.figure(
        figures.curves(lines, len({run.stage for own in runs.values() for run in own}) > 2),
        "curves",
        "Means over subjects. An agent that predicts the next choice well may still fail to "
        "behave as the subjects do. Here each makes its own moves, once for each subject, with "
        "that subject's values and starts. A run that the subject did not finish is cut after as "
        "many steps." + part * (not is_whole),
    )
    best = fits.table.filter(pl.col("subject").is_in([s.name for s in shown]), agent=agents[0])
    middle = best.sort(pl.col("log_likelihood") / pl.col("choices"))["subject"][len(best) // 2]
    columns = {f"subject {middle}": runs[middle]}
    columns |= {agent: free[agent][middle] for agent in (*learners[:_PATHS], fits.baseline)}
    page.figures(
        figures.paths(columns, problem.curriculum),
        "paths",
        f"Early, middle and late runs of the subject in the middle by its fit to {agents[0]}, "
        "beside those of its fitted agents. Each run has a colour of its own.",
    )


def _subjects(page: Page, fits: Fits, learners: Sequence[str]) -> None:
    if not fits.subjects:
        return
    page.heading("Each subject")
    more = f" These are the first {_MOST_SUBJECTS}." * (len(fits.subjects) > _MOST_SUBJECTS)
    if learners:
        caption = f"Each agent's held-out gain in each subject.{more}"
        page.figures(figures.subjects(fits, learners, _MOST_SUBJECTS), "subjects", caption)
    agents = [*learners, fits.baseline]
    losses = np.array([fits.losses(agent) for agent in agents]).T[:_MOST_SUBJECTS]
    rows = [
        (subject, *(f"{loss:.3f}" for loss in own))
        for subject, own in zip(fits.subjects, losses, strict=False)
    ]
    page.table(("subject", *agents), rows, f"In nats a choice.{more}", "Each subject's loss")


def _parameters(page: Page, fits: Fits, problem: Problem) -> None:
    page.heading("The parameters")
    page.text("They are those of the fit to all of a subject's choices. fits.csv has each one.")
    models = {model.variant.label: model for model in problem.models}
    for agent in fits.ranking:
        own, model = fits.table.filter(pl.col("choices") > 0, agent=agent), models[agent]
        rows = []
        for name, bounds in {**model.free, **(HABITS if fits.habits else {}), **LAPSE}.items():
            low, middle, high = np.percentile(own[name].to_numpy(), (25, 50, 75))
            count = own["at_bound"].str.split(", ").list.contains(name).sum()
            spans = (f"{one:.3g} to {other:.3g}" for one, other in ((low, high), bounds[:2]))
            rows.append((name, f"{middle:.3g}", *spans, count))
        caption = f"{agent}, over {counted(len(own), 'subject')}."
        if hints := [h for h in model.variant.hints if not model.free.keys() & set(h.split())]:
            caption += f" Besides observations and rewards, it is told: {'; '.join(hints)}."
        if len(unsettled := own.filter(~pl.col("converged"))):
            caption += f" The fit did not converge for {listed(unsettled['subject'])}."
        header = ("parameter", "median", "middle half", "bounds", "at a bound")
        page.table(header, rows, caption, "" if agent == fits.ranking[0] else agent)
