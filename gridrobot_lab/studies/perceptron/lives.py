"""Running each condition's lives, and keeping their curves in `curves/PART.parquet`."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from agents.perceptron import Curve
from agents.perceptron.simulation import log_spaced
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import write
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.studies.perceptron.plan import Condition

_MEASURED = Curve._fields[1:]


class Lives(NamedTuple):
    """One condition's curves. After `periods`, each array has a row for each life."""

    condition: Condition
    periods: NDArray[np.int64]
    error: NDArray[np.float64]
    test_error: NDArray[np.float64]
    overlap: NDArray[np.float64]
    length: NDArray[np.float64]


Results = dict[Condition, Lives]


def seed_of(seed: int, life: int) -> int:
    """The same in every condition, so that a control changes one thing only."""
    return int(np.random.SeedSequence(seed, spawn_key=[life]).generate_state(1, np.uint64)[0])


def live(condition: Condition, seed: int) -> Curve:
    pupil, teacher = condition.pupil(seed), condition.teacher(seed)
    return teacher.teach(pupil, condition.period, condition.periods, condition.tests)


def results_of(
    parts: dict[str, list[Condition]], lives: int, seed: int, pool: Workers, folder: Path
) -> Results:
    """Run the parts that the folder lacks, and read them all."""
    found: Results = {}
    for name, conditions in parts.items():
        path = folder / "curves" / f"{name}.parquet"
        keys = _keys(conditions, lives)
        if not path.exists():
            jobs = [(each, seed_of(seed, life)) for each in conditions for life in range(lives)]
            curves = pool.results(live, jobs, name)
            columns = {m: np.concatenate([getattr(c, m) for c in curves]) for m in _MEASURED}
            content = io.BytesIO()
            keys.hstack(pl.DataFrame(columns)).write_parquet(content)
            write(path, content.getvalue())
        rows, start = _read(path, keys), 0
        for condition in conditions:
            periods = np.array(log_spaced(condition.periods))
            block = rows.slice(start, lives * len(periods))
            measured = (block[m].to_numpy().reshape(lives, -1) for m in _MEASURED)
            found[condition] = Lives(condition, periods, *measured)
            start += len(block)
    return found


def _keys(conditions: list[Condition], lives: int) -> pl.DataFrame:
    """A row for each condition, life and record, in that order."""
    settings = pl.DataFrame(
        [asdict(each) | {"at": log_spaced(each.periods)} for each in conditions],
        schema_overrides={"tuning": pl.String},
    )
    numbers = pl.DataFrame({"life": range(lives)})
    return settings.join(numbers, how="cross", maintain_order="left_right").explode("at")


def _read(path: Path, keys: pl.DataFrame) -> pl.DataFrame:
    try:
        rows = pl.read_parquet(path.read_bytes(), columns=[*keys.columns, *_MEASURED])
        if rows.select(keys.columns).equals(keys):
            return rows
    except pl.exceptions.PolarsError:
        pass
    raise InputError(f"{path} is damaged or holds other conditions: delete it to run it again")
