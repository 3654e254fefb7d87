"""A worker's job: live some lives, and return their tables as Parquet."""

import io
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from curricula import Curriculum
from gridrobot_env.runlog import RunLog, Runs, Trail
from gridrobot_env.support.checks import InputError
from gridrobot_lab.experiment.evaluation import Examiner
from gridrobot_lab.experiment.life import Listener, Stage, global_generators, live, warm_up
from gridrobot_lab.experiment.measures import MAX_RECORDED, WINDOW
from gridrobot_lab.experiment.outcome import RECORDED, RUNS, Failure, Outcome, Part
from gridrobot_lab.experiment.user_code import own_files, own_folders
from gridrobot_lab.experiment.variants import Variant

_LOGGED = dict.fromkeys(("steps", "bumps", "shortest", "limit", "layout", "start"), np.int32)
_LOGGED_COLUMNS: dict[str, Any] = _LOGGED | {"arrived": np.bool_, "return": np.float64}
_ROWS_IN_PART = 1 << 19


class _Tables(Listener):
    """Gathers runs and recorded values. With a `spool` folder, it writes them as they grow."""

    def __init__(self, variant: Variant, curriculum: Curriculum, spool: Path | None) -> None:
        self._variant, self._spool = variant, spool
        self._tests = pl.Series([test.name for test in curriculum.tests], dtype=pl.Categorical)
        self._offsets = np.cumsum([0, *(test.steps for test in curriculum.tests)])
        self._held: dict[str, list[dict[str, Any]]] = {"runs": [], "recorded": []}
        self._rows = dict.fromkeys(self._held, 0)
        self.parts: dict[str, list[Part]] = defaultdict(list)

    def begin(self, life: int, alone: bool) -> None:
        """Only a life that has the job to itself may be written before it is finished."""
        self._life, self._alone, self._recorded = life, alone, 0
        self._counts: dict[int, int] = defaultdict(int)

    def hear(self, stage: int, runs: Runs, trails: list[Trail], log: RunLog) -> None:
        columns = {name: runs[name].astype(kind) for name, kind in _LOGGED_COLUMNS.items()}
        first = self._counts[stage]
        self._counts[stage] += len(runs)
        self._hold("runs", stage, columns | {"run": np.arange(first, first + len(runs))})

    def record(self, stage: int, step: int, name: str, values: Any) -> None:
        self._recorded += values.size
        if self._recorded * self._variant.lives > MAX_RECORDED:
            raise InputError(f"a recording is limited to {MAX_RECORDED:,} values")
        row, column = np.divmod(np.arange(values.size, dtype=np.int32), values.shape[1])
        same = {"step": step, "life_step": self._offsets[stage] + step}
        same["name"] = self._variant.record.index(name)
        columns = {key: np.full(values.size, value) for key, value in same.items()}
        self._hold(
            "recorded", stage, columns | {"row": row, "column": column, "value": values.ravel()}
        )

    def _hold(self, table: str, stage: int, columns: dict[str, Any]) -> None:
        count = len(next(iter(columns.values())))
        self._held[table].append({"life": self._life, "stage": stage, "count": count, **columns})
        self._rows[table] += count
        if self._alone and self._rows[table] >= _ROWS_IN_PART:
            self.flush(table, self._spool)

    def drop_life(self) -> None:
        for held in self._held.values():
            held[:] = [entry for entry in held if entry["life"] != self._life]
        for part in (part for parts in self.parts.values() for part in parts):
            if isinstance(part, Path):
                part.unlink()
        self.parts.clear()

    def flush(self, table: str, spool: Path | None = None) -> None:
        if not (held := self._held[table]):
            return
        self._held[table], self._rows[table] = [], 0
        life, stage, counts = (
            np.array([e.pop(k) for e in held]) for k in ("life", "stage", "count")
        )
        columns: dict[str, Any] = {key: np.concatenate([e[key] for e in held]) for key in held[0]}
        columns["life"] = life.astype(np.int32).repeat(counts)
        columns["test"] = self._tests.gather(stage.astype(np.uint32).repeat(counts))
        if table == "recorded":
            columns["name"] = pl.Series(self._variant.record).gather(columns["name"])
        labels = {"agent": self._variant.label, "variant": self._variant.setting}
        schema = RUNS if table == "runs" else RECORDED
        content = parquet(
            pl.DataFrame(columns).select(
                (pl.lit(labels[name], kind) if name in labels else pl.col(name).cast(kind)).alias(
                    name
                )
                for name, kind in schema.items()
            )
        )
        if spool is None:
            self.parts[table].append(content)
        else:
            self.parts[table].append(draft := spool / f".{os.urandom(12).hex()}.partial")
            draft.write_bytes(content)


def live_all(
    variant: Variant, curriculum: Curriculum, seed: int, spool: Path | None, lives: list[int]
) -> Outcome:
    warm_up(variant, curriculum)
    examiner = Examiner(curriculum, variant.wrap if variant.wrappers else None)
    tables = _Tables(variant, curriculum, spool)
    rows: list[dict[str, Any]] = []
    finished, failures = [], {}
    for life in lives:
        tables.begin(life, len(lives) == 1)
        try:
            stages = enumerate(live(variant, curriculum, seed, life, listener=tables))
            rows += [_measure(variant, life, index, stage, examiner) for index, stage in stages]
            finished.append(life)
        except (Exception, SystemExit) as error:
            failures[life] = Failure.of(error)
            tables.drop_life()
    if not finished:
        return Outcome([], {}, failures)
    for table in ("runs", "recorded"):
        tables.flush(table)
    arrays = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    arrays |= {key: arrays[key].astype(np.float32) for key in ("curve", "forgetting")}
    measures = pl.DataFrame(arrays).with_columns(pl.col("frozen_greedy").fill_nan(None))
    files = own_files(own_folders(variant.objects.values()))
    return Outcome(finished, {**tables.parts, "lives": [parquet(measures)]}, failures, files)


def _measure(
    variant: Variant, life: int, index: int, stage: Stage, examiner: Examiner
) -> dict[str, Any]:
    with global_generators(variant, stage.exam_seed)():
        sampled, greedy, forgetting = examiner.detours(stage.agent, index, stage.exam_seed)
    scores = stage.scores
    return {
        "life": life,
        "stage": index,
        "score": scores.score,
        "passed": scores.passed,
        "steps": stage.test.steps,
        "spent": stage.spent,
        "seconds": stage.seconds,
        "runs": scores.runs,
        "few_runs": scores.runs < WINDOW,
        "steps_to_pass": scores.reached,
        "area": scores.curve.sum() / len(scores.curve),
        "frozen_sampled": sampled,
        "frozen_greedy": greedy,
        "curve": scores.curve,
        "forgetting": forgetting,
    }


def parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="lz4", statistics=False, row_group_size=1 << 20)
    return buffer.getvalue()
