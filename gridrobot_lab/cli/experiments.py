"""The commands `run`, `report` and `tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import gridrobot_lab
from gridrobot_lab.cli import options

if TYPE_CHECKING:
    from gridrobot_lab.opening import Results

_TESTS_IN_TABLE = 6


def run(
    agents: Annotated[
        list[str] | None,
        Argument(help="Names from `list`, module:Class or LABEL=AGENT. [default: hebbian]"),
    ] = None,
    curriculum: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="A name from `list`, or TOML. [default: six-tests]"),
    ] = None,
    board: Annotated[str | None, Option(help=f"One test on it. {options.BOARD_HELP}")] = None,
    lives: Annotated[
        int | None, Option(help="For each agent. [default: 200 if all are compiled, else 10]")
    ] = None,
    steps: options.Steps = None,
    seed: Annotated[
        int | None, Option(help="With a life's number, it fixes that life. [default: 0]")
    ] = None,
    values: options.Values = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="AGENT.PARAM=V1,V2", help="Run each of the values.")
    ] = None,
    params: Annotated[Path | None, Option(metavar="FILE", help="As `tune` writes it.")] = None,
    wrapper: Annotated[
        list[str] | None, Option(metavar="module:Class", help="Wraps the environment.")
    ] = None,
    record: Annotated[
        list[str] | None, Option(metavar="NAME", help="Record this part of the agents' state.")
    ] = None,
    record_every: Annotated[int | None, Option(metavar="STEPS", help="[default: 1000]")] = None,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="TOML with these options, or an experiment.json to rerun."),
    ] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
    report: Annotated[bool | None, Option(help="Write report.html and its figures.")] = None,
) -> None:
    """Take agents through a curriculum, and report on them."""
    sweeps = options.assignments("--sweep", sweep)
    results = gridrobot_lab.run(
        agents or None,
        curriculum,
        board=board,
        lives=lives,
        steps=steps,
        seed=seed,
        set=options.values_of(values) or None,
        sweep={key: options.list_of(text) for key, text in sweeps.items()} or None,
        params=params,
        wrapper=wrapper or None,
        record=record or None,
        record_every=record_every,
        config=config,
        workers=workers,
        cluster=cluster,
        out=out,
        report=report,
    )
    _print_scores(results)
    print(f"Results: {results.folder}")
    if report is not False and (page := results.folder / "report.html").exists():
        print(f"Report:  {page}")
    if results.failures:
        raise Exit(1)


def _print_scores(results: "Results") -> None:
    import numpy as np
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from gridrobot_lab.experiment.measures import WINDOW

    tests = results.experiment.tests[:_TESTS_IN_TABLE]
    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, caption_justify="left")
    table.caption = "Median score by test (1 is perfect, 1.5 passes), then over all tests."
    table.add_column("agent", overflow="fold")
    for name in ("lives", *tests, "mean", "pass all"):
        table.add_column(Text(name), justify="right", overflow="fold")
    flagged = False
    for variant in results.experiment.variants:
        if len(scores := results.array(variant, "score")):
            thin = list(results.array(variant, "few_runs").sum(axis=0) > 0)
            medians = (
                f"{median:.2f}{'*' * int(flag)}"
                for median, flag in zip(np.median(scores, axis=0)[: len(tests)], thin, strict=False)
            )
            overall = (
                f"{scores.mean():.2f}{'*' * int(any(thin))}",
                f"{results.array(variant, 'passed').all(1).mean():.1%}",
            )
            flagged |= any(thin)
            table.add_row(Text(variant.name), str(len(scores)), *medians, *overall)
    if flagged:
        table.caption += f"\n* Thin: some lives had fewer than {WINDOW} runs, and so cannot pass."
    if table.row_count:
        console = Console()
        console.width = console.width if console.is_terminal else 160
        console.print(table)


def report(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write a results folder's report again. Trains nothing."""
    from gridrobot_lab.results.folder import claim

    results = gridrobot_lab.Results(folder)
    with claim(folder, "experiment.json"):
        print(f"Report:  {results.report()}")


def tune(
    agent: Annotated[str, Argument(help="A name from `list`, or module:Class.")],
    curriculum: options.Curriculum = "generated",
    trials: Annotated[int, Option(help="Settings to try.")] = 40,
    lives: Annotated[int, Option(help="In a trial, each on a curriculum of its own.")] = 8,
    repeats: Annotated[int, Option(help="Times that each of these is lived, to cut noise.")] = 1,
    values: options.Values = None,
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
        set=options.values_of(values),
        steps=steps,
        workers=workers,
        out=out,
    )
    print(tuned.file.read_text(encoding="utf-8"))
    print(f"Parameters: {tuned.file}")
