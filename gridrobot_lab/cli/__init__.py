"""The `gridrobot` command. Its subcommands import what they need only when they run."""

import atexit
import gc
import os
import sys

import typer

from gridrobot_lab.cli import experiments, looking, studies

app = typer.Typer(
    help="Learning from delayed reward on a grid: run, compare and watch agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (experiments.run, experiments.report, experiments.tune):
    app.command()(command)
app.command("list")(looking.list_all)
for viewer in (looking.show, looking.watch, looking.play):
    app.command()(viewer)
app.add_typer(studies.app, name="study")


def main() -> None:
    """A user's mistake gets one line and status 2; a fault of the machine, one line and 1."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads slow the start
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # a last collection of Numba's objects only slows the exit
    try:
        status = app(standalone_mode=False)
    except (ValueError, ImportError, OSError) as error:
        _stop(str(error), 1 if isinstance(error, OSError) else 2)
    except typer.Abort:
        status = 130
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base
            raise
        if "Usage:" in error.format_message():
            print(error.format_message())
            sys.exit(0)
        _stop(error.format_message(), 2)
    if status == 130:
        _stop("interrupted; with --out set to its folder, the same command resumes", status)
    sys.exit(status)


def _stop(message: str, status: int) -> None:
    print(f"gridrobot: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(status)
