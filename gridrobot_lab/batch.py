"""A worker's job: live some lives, and return their tables as Parquet."""

import io
import traceback
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from curricula import Curriculum
from curricula.curriculum import PASS_MARK
from gridrobot_lab.frozen import Examiner
from gridrobot_lab.life import live, warm_up
from gridrobot_lab.scoring import WINDOW
from gridrobot_lab.variants import Variant

_RUN_COLUMNS = {"steps": np.int32, "bumps": np.int32, "arrived": np.bool_, "shortest": np.int32}


class Batch(NamedTuple):
    lives: list[int]  # those that finished
    measures: bytes
    runs: bytes
    failures: dict[int, str]


def cause_of(error: BaseException) -> str:
    """An exception and the line that raised it, in one line."""
    frames = traceback.extract_tb(error.__traceback__)
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{where}"


def live_batch(variant: Variant, curriculum: Curriculum, seed: int, lives: list[int]) -> Batch:
    warm_up(variant, curriculum)
    examiner = Examiner(curriculum)
    rows: list[dict[str, Any]] = []
    runs: dict[str, list[Any]] = defaultdict(list)
    finished, failures = [], {}
    for life in lives:
        try:
            measured = list(_measure(variant, curriculum, seed, life, examiner))
        except Exception as error:
            failures[life] = cause_of(error)
            continue
        finished.append(life)
        for row, logged in measured:
            rows.append(row)
            for name, kind in _RUN_COLUMNS.items():
                runs[name].append(logged[name].astype(kind))
    if not finished:
        return Batch([], b"", b"", failures)

    arrays = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    arrays |= {key: arrays[key].astype(np.float32) for key in ("curve", "forgetting")}
    counts = arrays["runs"]
    names = pl.Series([test.name for test in curriculum.tests], dtype=pl.Categorical)
    table = pl.DataFrame(
        {
            "life": np.repeat(arrays["life"].astype(np.int32), counts),
            "test": names.gather(np.repeat(arrays["stage"].astype(np.uint32), counts)),
            "run": np.concatenate([np.arange(count, dtype=np.int32) for count in counts]),
            **{name: np.concatenate(parts) for name, parts in runs.items()},
        }
    ).select(
        pl.lit(variant.label, pl.Categorical).alias("agent"),
        pl.all(),
        pl.lit(variant.setting, pl.Categorical).alias("variant"),
    )
    return Batch(finished, _parquet(pl.DataFrame(arrays)), _parquet(table), failures)


def _measure(
    variant: Variant, curriculum: Curriculum, seed: int, life: int, examiner: Examiner
) -> Any:
    for index, stage in enumerate(live(variant, curriculum, seed, life)):
        boards = examiner.probed if index in examiner.probed else [index]
        sampled = examiner.detours(stage.agent, boards, False, stage.exam_seed)
        row = {
            "life": life,
            "stage": index,
            "score": stage.scores.score,
            "passed": stage.scores.score <= PASS_MARK,
            "steps": stage.test.steps,
            "seconds": stage.seconds,
            "runs": len(stage.runs),
            "few_runs": len(stage.runs) < WINDOW,
            "steps_to_pass": stage.scores.reached,
            "area": stage.scores.curve.sum() / len(stage.scores.curve),
            "frozen_sampled": sampled[boards.index(index)],
            "frozen_greedy": examiner.detours(stage.agent, [index], True, stage.exam_seed)[0],
            "curve": stage.scores.curve,
            "forgetting": sampled if boards is examiner.probed else [np.nan] * len(examiner.probed),
        }
        yield row, stage.runs


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="lz4", statistics=False, row_group_size=1 << 20)
    return buffer.getvalue()
