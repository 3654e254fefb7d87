"""Reading a results folder."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from agents.storage import Place, replacing
from gridrobot_lab.experiment import Experiment
from gridrobot_lab.folder import batches
from gridrobot_lab.pictured import Pictured
from gridrobot_lab.variants import Variant

_SUMMARY = ["score", "passed", "steps", "seconds", "runs", "few_runs", "steps_to_pass", "area"]
_SUMMARY += ["frozen_sampled", "frozen_greedy"]
_ROWS_AT_ONCE = 5000


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise ValueError(f"{path} is missing, so this is no whole results folder") from None
    except (json.JSONDecodeError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{path} is damaged ({error!r})") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_experiment(folder: Path) -> Experiment:
    with _reading(path := folder / "experiment.json"):
        return Experiment.from_document(json.loads(path.read_bytes()))


def _as_text(column: pl.Expr) -> pl.Expr:
    """Spreadsheets would take these for formulas."""
    return pl.when(column.str.contains(r"^\s*[=+\-@]")).then("'" + column).otherwise(column)


class Results:
    """An experiment's folder, as data frames.

    Attributes:
        failures: for each variant with failed lives in the call that made this, their causes.
    """

    def __init__(self, folder: Place, experiment: Experiment | None = None) -> None:
        self.folder = Path(folder)
        self.experiment = experiment or read_experiment(self.folder)
        self.failures: dict[str, dict[int, str]] = {}

    def _batches(self, variant: Variant, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for path in batches(self.folder, variant.slug):
            with _reading(path):
                yield pl.read_parquet(io.BytesIO(path.read_bytes()), columns=list(columns))

    def _measures(self, variant: Variant, columns: Sequence[str]) -> pl.DataFrame | None:
        parts = list(self._batches(variant, ("life", "stage", *columns)))
        return pl.concat(parts).sort("life", "stage") if parts else None

    def lives_done(self, variant: Variant) -> set[int]:
        return {life for part in self._batches(variant, ["life"]) for life in part["life"]}

    def array(self, variant: Variant, column: str) -> NDArray[Any]:
        """A column of `summary`, or `curve` or `forgetting`, by finished life and by test."""
        table, tests = self._measures(variant, [column]), len(self.experiment.tests)
        values = np.empty(0) if table is None else table[column].to_numpy()
        return values.reshape(-1, tests, *values.shape[1:])

    def median_life(self, variant: Variant) -> int | None:
        """The life in the middle by mean score; of two, the worse."""
        lives = sorted(self.lives_done(variant))
        order = np.argsort(self.array(variant, "score").mean(axis=1), kind="stable")
        return lives[order[len(order) // 2]] if lives else None

    def pictured(self, variant: Variant) -> Pictured | None:
        with _reading(path := self.folder / "pictured" / f"{variant.slug}.json"):
            return Pictured.from_json(path.read_bytes()) if path.exists() else None

    def _summaries(self) -> Iterator[pl.DataFrame]:
        experiment = self.experiment
        names = pl.Series(experiment.tests)
        swept = {
            key: _column([v.swept.get(key) for v in experiment.variants])
            for key in experiment.swept
        }
        for index, variant in enumerate(experiment.variants):
            if (table := self._measures(variant, _SUMMARY)) is not None:
                yield table.select(
                    pl.lit(variant.label).alias("agent"),
                    "life",
                    names.gather(table["stage"]).alias("test"),
                    *_SUMMARY,
                    pl.lit(variant.setting).alias("variant"),
                    *(
                        pl.lit(values[index], values.dtype).alias(key)
                        for key, values in swept.items()
                    ),
                )

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each life and test, as in `summary.csv`."""
        parts = list(self._summaries())
        return pl.concat(parts) if parts else pl.DataFrame()

    @property
    def runs(self) -> pl.LazyFrame:
        """A row for each run. Lazy, as there may be many millions: filter, then `collect`."""
        files = [file for v in self.experiment.variants for file in batches(self.folder, v.slug)]
        return pl.scan_parquet([self.folder / "runs" / file.name for file in files], glob=False)

    def runs_of(self, variant: Variant, life: int) -> pl.DataFrame:
        files = zip(
            batches(self.folder, variant.slug), self._batches(variant, ["life"]), strict=True
        )
        name = next(file.name for file, part in files if life in part["life"])
        with _reading(path := self.folder / "runs" / name):
            return pl.read_parquet(io.BytesIO(path.read_bytes())).filter(life=life)

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each agent and test: the lives, their median and mean score, the pass rate."""
        score = pl.col("score")
        return self.summary.group_by("agent", "variant", "test", maintain_order=True).agg(
            lives=pl.len(), median=score.median(), mean=score.mean(), passed=pl.col("passed").mean()
        )

    def write_summary(self) -> None:
        with replacing(self.folder / "summary.csv") as draft, draft.open("wb") as file:
            for number, table in enumerate(self._summaries()):
                texts = [name for name, kind in table.schema.items() if kind == pl.String]
                safe = table.with_columns(_as_text(pl.col(name)).alias(name) for name in texts)
                safe.columns = (
                    pl.select(_as_text(pl.lit(pl.Series(safe.columns)))).to_series().to_list()
                )
                file.write(safe.clear().write_csv().encode() if number == 0 else b"")
                for rows in safe.iter_slices(_ROWS_AT_ONCE):
                    file.write(rows.write_csv(include_header=False).encode())

    def report(self) -> Path:
        """Write `report.html` and `figures/`, and return the page's path. Trains nothing."""
        from gridrobot_lab.report.comparison import write_report

        return write_report(self)


def _column(values: list[Any]) -> pl.Series:
    """Numbers stay numbers; anything mixed or nested becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        return pl.Series(values, strict=False)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
