"""Keeping a person's play as a file of behaviour."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from gridrobot_env.runlog import Trail
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import expanded, write
from gridrobot_lab.experiment.moves import positions
from gridrobot_lab.results.reader import guarded


def saved(lines: Iterator[str], env: GridRobotEnv, path: Path) -> Iterator[str]:
    """Pass on the lines of a game on `env`, and write all its runs after each, and at its end.

    The subject is the file's name without its suffix.
    """
    if (file := expanded(path)).exists():
        raise InputError(f"{path} exists, and may hold an earlier game: choose another name")
    log, subject = env.start_log(paths=True), pl.lit(file.stem).alias("subject")
    trails: list[Trail] = []

    def save() -> None:
        trails.extend(log.drain()[1])
        moves = positions(env.task, trails).select(subject, pl.all())
        write(file, guarded(moves).write_csv().encode())

    save()  # a place that cannot be written to shows before anyone has played
    try:
        for line in lines:
            save()
            yield line
    finally:
        env.reset()  # this logs the run that was under way
        save()
        if not trails:
            file.unlink()
    yield f"Moves: {path}" if trails else "No move was made, so nothing is saved."
