"""The commands `run`, `report` and `tune`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import gridrobot_lab
from gridrobot_lab.cli import options

if TYPE_CHECKING:
    from gridrobot_lab.results import Results

_TESTS_IN_TABLE = 6


def run(
    agents: Annotated[
        list[str] | None,
        Argument(help="Names from `list`, module:Class or LABEL=AGENT. [default: hebbian]"),
    ] = None,
    curriculum: options.Curriculum = "six-tests",
    lives: Annotated[
        int | None, Option(help="For each agent. [default: 200 if all are compiled, else 10]")
    ] = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    values: options.Values = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="AGENT.PARAM=V1,V2", help="Run each of the values.")
    ] = None,
    params: Annotated[Path | None, Option(metavar="FILE", help="As `tune` writes it.")] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
    report: Annotated[bool, Option(help="Write report.html and its figures.")] = True,
) -> None:
    """Take agents through a curriculum, and report on them."""
    sweeps = options.assignments("--sweep", sweep)
    results = gridrobot_lab.run(
        agents or "hebbian",
        curriculum,
        lives=lives,
        steps=steps,
        seed=seed,
        set=options.values_of(values),
        sweep={key: list(map(options.value_of, text.split(","))) for key, text in sweeps.items()},
        params=params,
        workers=workers,
        cluster=cluster,
        out=out,
        report=report,
    )
    _print_scores(results)
    print(f"Results: {results.folder}")
    if report and (page := results.folder / "report.html").exists():
        print(f"Report:  {page}")
    for name, causes in results.failures.items():
        life = min(causes)
        print(
            f"gridrobot: {name} failed in {len(causes)} of its lives; "
            f"in life {life}: {causes[life]}",
            file=sys.stderr,
        )
    if results.failures:
        raise Exit(1)


def _print_scores(results: "Results") -> None:
    import numpy as np
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    tests = results.experiment.tests[:_TESTS_IN_TABLE]
    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, caption_justify="left")
    table.caption = "Median score by test (1 is perfect, 1.5 passes), then over all tests."
    table.add_column("agent", overflow="fold")
    for name in ("lives", *tests, "mean", "pass all"):
        table.add_column(Text(name), justify="right", overflow="fold")
    for variant in results.experiment.variants:
        if len(scores := results.array(variant, "score")):
            medians = (f"{median:.2f}" for median in np.median(scores[:, : len(tests)], axis=0))
            overall = (
                f"{scores.mean():.2f}",
                f"{results.array(variant, 'passed').all(1).mean():.1%}",
            )
            table.add_row(Text(variant.name), str(len(scores)), *medians, *overall)
    if table.row_count:
        console = Console()
        console.width = console.width if console.is_terminal else 160
        console.print(table)


def report(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write a results folder's report again. Trains nothing."""
    from gridrobot_lab.folder import claim

    results = gridrobot_lab.Results(folder)
    with claim(folder, "experiment.json"):
        print(f"Report:  {results.report()}")


def tune(
    agent: Annotated[str, Argument(help="A name from `list`, or module:Class.")],
    curriculum: options.Curriculum = "generated",
    trials: Annotated[int, Option(help="Settings to try.")] = 40,
    lives: Annotated[int, Option(help="In a trial, each on a curriculum of its own.")] = 8,
    repeats: Annotated[int, Option(help="Times that each of these is lived, to cut noise.")] = 1,
    steps: options.Steps = None,
    workers: options.Workers = None,
    out: options.Out = None,
) -> None:
    """Search an agent's parameters, for `run --params`."""
    tuned = gridrobot_lab.tune(
        agent,
        curriculum,
        trials=trials,
        lives=lives,
        repeats=repeats,
        steps=steps,
        workers=workers,
        out=out,
    )
    print(tuned.file.read_text(encoding="utf-8"))
    print(f"Parameters: {tuned.file}")
