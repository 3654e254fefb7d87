"""Running each condition's lives, and keeping their curves in `curves/PART.parquet`."""

import io
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import polars as pl

from agents.perceptron import Curve
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import write
from gridrobot_lab.report.verdicts import UNDECIDED, Verdict
from gridrobot_lab.studies.perceptron.lives import Lives
from gridrobot_lab.studies.perceptron.plan import PERIODS, Condition, Plan
from gridrobot_lab.studies.study import Study

_MEASURED = Curve._fields[1:]


class Lessons(Study):
    """`lessons[condition]` has its `Lives`. Its part is run first, if the folder lacks that."""

    def __init__(self, plan: Plan, lives: int, seed: int, table_only: bool = False) -> None:
        super().__init__("perceptron", "The 2-Hebb perceptron", lives, seed, periods=plan.periods)
        sequences = np.random.SeedSequence(seed).spawn(lives)
        self.seeds = [int(each.generate_state(1, np.uint64)[0]) for each in sequences]
        self.plan, self.parts, self.table_only = plan, plan.parts, table_only
        self.found: dict[Condition, Lives] = {}

    def __getitem__(self, condition: Condition) -> Lives:
        if condition not in self.found:
            part = next(name for name, own in self.parts.items() if condition in own)
            rows, start = self._rows(part), 0
            for each in self.parts[part]:
                block = rows.slice(start, self.lives * len(each.records))
                columns = block.select("error", "test_error", "overlap")
                curves = (column.to_numpy().reshape(self.lives, -1) for column in columns)
                self.found[each], start = Lives(each, *curves), start + len(block)
        return self.found[condition]

    def _rows(self, part: str) -> pl.DataFrame:
        """A row for each condition, life and record, in that order."""
        path, conditions = self.folder / "curves" / f"{part}.parquet", self.parts[part]
        settings = pl.DataFrame(
            [asdict(each) | {"at": each.records.tolist()} for each in conditions],
            schema_overrides={"tuning": pl.String},
        )
        numbers = pl.DataFrame({"life": range(self.lives)})
        keys = settings.join(numbers, how="cross", maintain_order="left_right").explode("at")
        if not path.exists():
            curves = [c for own in self.live([each.live for each in conditions], part) for c in own]
            columns = {m: np.concatenate([getattr(c, m) for c in curves]) for m in _MEASURED}
            keys.hstack(pl.DataFrame(columns)).write_parquet(content := io.BytesIO())
            write(path, content.getvalue())
        try:
            rows = pl.read_parquet(path.read_bytes(), columns=[*keys.columns, *_MEASURED])
            if rows.select(keys.columns).equals(keys):
                return rows
        except pl.exceptions.PolarsError:
            pass
        raise InputError(f"{path} is damaged or holds other conditions: delete it to run it again")

    def total(self, conditions: Iterable[Condition]) -> str:
        """How many of all their lives converge."""
        flags = np.concatenate([self[each].passed for each in conditions])
        return f"{flags.sum()} of {len(flags)}"

    def at_full_length(self, verdict: Verdict, or_longer: bool = True) -> Verdict:
        """Undecided in its place, unless the lessons were as long as the paper's."""
        if (periods := self.plan.periods) == PERIODS or (or_longer and periods > PERIODS):
            return verdict
        reason = f"The claim is for lessons of {PERIODS:,} periods, and these had {periods:,}."
        return UNDECIDED.because(reason)
