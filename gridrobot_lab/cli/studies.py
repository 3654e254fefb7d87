"""The `study` commands. Each checks one source's claims and writes a report."""

from typing import Annotated

import typer
from typer import Option

from gridrobot_lab.cli import options

app = typer.Typer(
    help="Check a paper's claims, and report on them.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def robot(
    lives: Annotated[int, Option(help="For each agent and condition.")] = 1000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
) -> None:
    """The four features of the robot, and its literal readings."""
    from gridrobot_lab.studies.robot import study

    print(f"Report:  {study(lives, seed, workers, cluster, out)}")


@app.command()
def perceptron(
    lives: Annotated[int, Option(help="Seeds for each cell of a table or map.")] = 20,
    table_only: Annotated[
        bool, Option("--table-only", help="Make only Table 1 and exponents.csv.")
    ] = False,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
) -> None:
    """The 2-Hebb perceptron: Table 1, Figures 1 to 4, and theory."""
    from gridrobot_lab.studies.perceptron import study

    print(f"Report:  {study(lives, seed, workers, cluster, out, table_only)}")


@app.command()
def search(
    lives: Annotated[int, Option(help="Ladders, and lives on each other task.")] = 20,
    scale: Annotated[float, Option(help="Multiplies all budgets; 0.01 is a quick look.")] = 1.0,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: options.Out = None,
) -> None:
    """Levin search, the success-story stack and the self-modifying policy."""
    from gridrobot_lab.studies.search import study

    print(f"Report:  {study(lives, seed, workers, cluster, out, scale)}")
