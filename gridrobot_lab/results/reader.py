"""Reading a results folder. Nothing here loads Numba, or runs any code that the folder keeps."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from curricula.measures import Measure
from gridrobot_env.support.checks import InputError, naming
from gridrobot_env.support.files import Place, expanded, replacing
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.outcome import BOARD_COLUMNS, RECORDED, RUNS
from gridrobot_lab.experiment.typical import TypicalLife
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.results.store import Batch, Damaged, batches_in, reading

_SUMMARY = ["score", "passed", "steps", "seconds", "runs", "few_runs", "steps_to_pass", "area"]
_SUMMARY += ["frozen_sampled", "frozen_greedy"]
_LATER = ("spent", "runs_to_pass")  # which older folders lack
_ROWS_AT_ONCE = 5000
_RUN_COLUMNS = {name: pl.col(name) for name in RUNS} | {
    "arrived": pl.col("arrived").fill_null(False).cast(pl.Int32),
    # Format 1 has no limits, so a failed run counts as the default one there.
    "limit": pl.col("limit").fill_null(pl.max_horizontal("steps", 100, 6 * pl.col("shortest"))),
}


def best_first(scores: ArrayLike, higher_is_better: bool) -> NDArray[Any]:
    """The order of these scores. Equal ones keep theirs."""
    return np.argsort(np.multiply(scores, -1 if higher_is_better else 1), kind="stable")


def read_experiment(path: Path) -> Experiment:
    """From a results folder, or from its `experiment.json`."""
    path = path if path.suffix == ".json" and path.is_file() else path / "experiment.json"
    try:
        with naming(path):
            return Experiment.from_document(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} is missing, so this is no whole results folder") from None
    except (json.JSONDecodeError, UnicodeDecodeError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!r})") from None


def guarded(table: pl.DataFrame) -> pl.DataFrame:
    """With a mark before each text and heading that a spreadsheet would take for a formula."""

    def as_text(texts: pl.Expr) -> pl.Expr:
        return texts.str.replace(r"^(\s*[=+\-@])", "'${1}")

    header = pl.select(as_text(pl.lit(pl.Series(table.columns)))).to_series()
    safe = table.with_columns(as_text(pl.col(pl.String)))
    return safe.rename(dict(zip(table.columns, header, strict=True)))


class Reader:
    """An experiment's folder. Each file is checked when it is read."""

    def __init__(self, folder: Place, experiment: Experiment | None = None) -> None:
        self.folder = expanded(folder)
        self.experiment = experiment or read_experiment(self.folder)
        self.refresh()

    def refresh(self) -> None:
        """Look again which lives there are."""
        self._batches = batches_in(self.folder)
        self._last: tuple[Any, pl.DataFrame | None] = None, None

    def batches(self, variant: Variant) -> list[Batch]:
        found = self._batches.get(variant.slug, [])
        if found and not (self.folder / "lives").is_dir():
            raise Damaged(self.folder / "lives", "missing")
        return [batch for batch in found if batch.is_finished]

    def check(self) -> None:
        """Raise `ValueError`, naming the file, if any of a finished life is missing or damaged."""
        for variant in self.experiment.variants:
            for batch in self.batches(variant):
                batch.check()

    def measures(self, variant: Variant, heavy: Sequence[str] = ()) -> pl.DataFrame | None:
        """A row for each life and test. `heavy` adds `curve` or `forgetting`."""
        if self._last[0] != (key := (variant.slug, *heavy)):
            unwanted = {"curve", "forgetting"}.difference(heavy)
            parts = [b.read(b.names("lives")[0]).drop(unwanted) for b in self.batches(variant)]
            table = pl.concat(parts, how="diagonal").sort("life", "stage") if parts else None
            self._last = key, table
        return self._last[1]

    def lives_done(self, variant: Variant) -> set[int]:
        table = self.measures(variant)
        return set() if table is None else set(table["life"].to_list())

    def array(self, variant: Variant, column: str) -> NDArray[Any]:
        """A column of `summary`, or `curve` or `forgetting`, by finished life and by test.

        What is empty in `summary` is NaN here.
        """
        table = self.measures(variant, [column] * (column in ("curve", "forgetting")))
        tests = len(self.experiment.tests)
        if table is None or column not in table:  # an older folder lacks some
            return np.full((0 if table is None else len(table) // tests, tests), np.nan)
        found = table[column]
        values = (found.cast(float) if found.has_nulls() else found).to_numpy()
        return values.reshape(-1, tests, *values.shape[1:])

    @property
    def higher_is_better(self) -> bool:
        """The direction of `life_scores`, which the overall ranking and its verdicts follow."""
        return self.experiment.curricula[0].higher_is_better

    def life_scores(self, variant: Variant) -> NDArray[Any]:
        """Each finished life's mean score, on the tests' scales if they have those.

        It is NaN where the tests' scores are unlike and have no scales.
        """
        scores = self.array(variant, "score")
        if not self.experiment.has_mean:
            return np.full(len(scores), np.nan)
        return np.asarray(self.experiment.curriculum_of(variant).counted(scores).mean(axis=1))

    def median_life(self, variant: Variant) -> int | None:
        """The life in the middle by its mean score, or else by its mean rank; of two, the worse."""
        lives, scores = sorted(self.lives_done(variant)), self.life_scores(variant)
        order = best_first(scores, self.higher_is_better)
        if not self.experiment.has_mean:
            signs = [test.measure.sign for test in self.experiment.curriculum_of(variant).tests]
            ranks = pl.DataFrame(self.array(variant, "score") * signs).select(pl.all().rank())
            order = best_first(ranks.to_numpy().mean(axis=1), False)
        return lives[order[len(order) // 2]] if lives else None

    def last_began(self, variant: Variant) -> dict[int, int]:
        """In the median life, the step at which the last run began, by the tests off a board."""
        life = sorted(self.lives_done(variant)).index(self.median_life(variant) or 0)
        steps = enumerate(self.array(variant, "last_began")[life])
        return {index: int(step) for index, step in steps if not np.isnan(step)}

    def typical_files(self, variant: Variant) -> Batch:
        return Batch(self.folder, variant.slug)

    def typical(self, variant: Variant) -> TypicalLife | None:
        """The median life's paths and weights, if it has been replayed."""
        files, name = self.typical_files(variant), f"pictured/{variant.slug}.json"
        if not (files.sums or (self.folder / name).exists()):
            return None
        for other in files.sums.keys() - {name}:
            files.content(other)
        content = files.content(name)
        with reading(self.folder / name):
            return TypicalLife.from_json(content)

    def labelled(self, variant: Variant, table: pl.DataFrame) -> pl.DataFrame:
        """A table of one variant, between the columns that tell which that is."""
        experiment = self.experiment
        swept = {
            k: _column_type([v.swept.get(k) for v in experiment.variants]) for k in experiment.swept
        }
        return table.select(
            pl.lit(variant.label).alias("agent"),
            pl.all(),
            pl.lit(variant.setting).alias("variant"),
            *(_swept_value(variant.swept.get(k), kind).alias(k) for k, kind in swept.items()),
        )

    def test_names(self, variant: Variant) -> list[str]:
        return [test.name for test in self.experiment.curriculum_of(variant).tests]

    def _summaries(self) -> Iterator[pl.DataFrame]:
        for variant in self.experiment.variants:
            if (table := self.measures(variant)) is not None:
                tests = pl.Series("test", self.test_names(variant)).gather(table["stage"])
                own = self.labelled(variant, table.select("life", tests, *_SUMMARY))
                later = (table.get_column(n, default=None) for n in _LATER)
                yield own.with_columns(
                    *(pl.lit(c, pl.Int64).alias(n) for n, c in zip(_LATER, later, strict=True)),
                    act_only=variant.acts_only,
                )

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each life and test, as in `summary.csv`."""
        parts = list(self._summaries())
        return pl.concat(parts) if parts else pl.DataFrame()

    def _scan(self, table: str, schema: dict[str, Any], batches: Sequence[Batch]) -> pl.LazyFrame:
        for batch in batches:
            batch.check(table)
        if not (files := [self.folder / name for batch in batches for name in batch.names(table)]):
            return pl.LazyFrame(schema=schema)
        return pl.scan_parquet(files, glob=False, schema=schema, missing_columns="insert")

    def _all_batches(self) -> list[Batch]:
        return [batch for variant in self.experiment.variants for batch in self.batches(variant)]

    @property
    def runs(self) -> pl.LazyFrame:
        """A row for each run. Lazy, as there may be many millions: filter, then `collect`."""
        return self._runs(self._all_batches())

    def _runs(self, batches: Sequence[Batch]) -> pl.LazyFrame:
        tests = [test for each in dict.fromkeys(self.experiment.curricula) for test in each.tests]
        names: dict[Measure, list[str]] = defaultdict(list)
        for test in tests:
            names[test.measure].append(test.name)
        scores = [measure.of(_RUN_COLUMNS).cast(float) for measure in names]
        if scores[1:]:
            chosen = (pl.col("test").cast(pl.String).is_in(own) for own in names.values())
            scores = [pl.when(c).then(score) for c, score in zip(chosen, scores, strict=True)]
        runs = self._scan("runs", RUNS, batches).with_columns(score=pl.coalesce(scores))
        if any(test.board for test in tests):
            return runs
        return runs.drop(BOARD_COLUMNS).rename({"arrived": "success"})

    def runs_by(self, variant: Variant) -> pl.LazyFrame:
        """The runs of all of one variant's lives."""
        return self._runs(self.batches(variant))

    @property
    def recorded(self) -> pl.LazyFrame:
        """A row for each recorded value of each life. Lazy, as `runs` is."""
        return self._scan("recorded", RECORDED, self._all_batches())

    def runs_of(self, variant: Variant, life: int) -> pl.LazyFrame:
        """One life's runs, in order."""
        holding = (
            b for b in self.batches(variant)[::-1] if life in b.read(b.names("lives")[0])["life"]
        )
        return self._runs([next(holding)]).filter(life=life)

    def write_summary(self) -> None:
        with replacing(self.folder / "summary.csv") as draft, draft.open("wb") as file:
            for number, safe in enumerate(map(guarded, self._summaries())):
                file.write(safe.clear().write_csv().encode() if number == 0 else b"")
                for rows in safe.iter_slices(_ROWS_AT_ONCE):
                    file.write(rows.write_csv(include_header=False).encode())

    def write_moves(self) -> None:
        """`moves.csv`, if moves were recorded: a file of behaviour with a subject for each life."""
        parts = [
            (variant, batch, name)
            for variant in self.experiment.variants
            for batch in self.batches(variant)
            for name in batch.names("moves")
        ]
        if not parts:
            return
        with replacing(self.folder / "moves.csv") as draft, draft.open("wb") as file:
            for number, (variant, batch, name) in enumerate(parts):
                subject = pl.lit(f"{variant.name} ") + pl.col("life").cast(pl.String)
                own = subject.alias("subject"), pl.col("test").cast(pl.String)
                rows = guarded(batch.read(name).select(*own, pl.exclude("life", "test")))
                file.write(rows.write_csv(include_header=not number).encode())


def _column_type(values: list[Any]) -> Any:
    """Numbers stay numbers; anything mixed or nested becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pl.Boolean
    return pl.Int64 if kinds == {int} else pl.Float64 if kinds <= {int, float} else pl.String


def _swept_value(value: Any, kind: Any) -> pl.Expr:
    return pl.lit(str(value) if kind == pl.String and value is not None else value, kind)
