"""Files of behaviour as subjects, each with the runs that it made in each test."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.rule import NO_ACTION
from agents.runtime.recording import MOVE, Moves
from curricula import Curriculum
from gridrobot_env.support.checks import InputError, naming
from gridrobot_env.support.files import Place
from gridrobot_lab.fitting import tracing, values
from gridrobot_lab.fitting.columns import Columns
from gridrobot_lab.fitting.tracing import ARRIVED, FELL, FIRST_FAULT, OTHER_PAY, WAITING

_RUNS_FOR_A_DOUBT = 3
_UPSIDE_DOWN = "rows look counted from the bottom"

Numbers = NDArray[Any]
# How else a file may mean its cells: from its row, its column and the board's height.
_READINGS: dict[str, Callable[[Numbers, Numbers, int], tuple[Numbers, Numbers]]] = {
    "rows and columns look swapped": lambda row, col, _: (col, row),
    "rows and columns look counted from 1": lambda row, col, _: (row - 1, col - 1),
    "rows and columns look swapped and counted from 1": lambda row, col, _: (col - 1, row - 1),
    _UPSIDE_DOWN: lambda row, col, height: (height - 1 - row, col),
}
_CONVENTION = "row counts from 0 at the top, and col from 0 on the left"


class Visit(NamedTuple):
    """A subject's runs in one test, one after the other."""

    stage: int  # the test's index
    rows: slice


class Subject(NamedTuple):
    name: str
    moves: Moves
    visits: list[Visit]

    @property
    def choices(self) -> int:
        return int((self.moves["action"] != NO_ACTION).sum())


def read_behaviour(paths: Sequence[Place], curriculum: Curriculum, is_board: bool) -> list[Subject]:
    """The subjects in the order of their first rows. A run without a move is left out."""
    columns = Columns(paths)
    for name in ("subject", "run"):
        values.check_names(columns, name)
    order = np.argsort(columns["subject"].codes, kind="stable").astype(np.int32)
    owners = columns["subject"].codes[order]
    stages = values.stages(columns, curriculum, is_board)[order]
    given = _Given(columns, order, stages, curriculum)
    moves = given.moves(_changes(owners, stages, columns["run"].codes[order]))
    names = list(map(values.unguarded, columns["subject"].spellings))
    del columns, given, order
    if not (kept := ~moves["first"] | (moves["action"] != NO_ACTION)).all():
        moves, owners, stages = moves[kept], owners[kept], stages[kept]
    if not len(moves):
        raise InputError(f"{paths[0]}: no run has a move, as each has a single row")
    edges = np.searchsorted(owners, np.arange(len(names) + 1)).tolist()
    return [
        Subject(name, moves[first:stop], _visits(stages[first:stop]))
        for name, (first, stop) in zip(names, pairwise(edges), strict=True)
    ]


def _changes(*keys: Numbers) -> NDArray[np.bool_]:
    """Whether a row is the first, or differs from the one before it."""
    changed = np.ones(len(keys[0]), bool)
    changed[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return changed


def _visits(stages: Numbers) -> list[Visit]:
    edges = [*np.flatnonzero(_changes(stages)).tolist(), len(stages)]
    return [Visit(int(stages[first]), slice(first, stop)) for first, stop in pairwise(edges)]


class _Given:
    """The rows as the files give them, in the order of their subjects."""

    def __init__(
        self, columns: Columns, order: Numbers, stages: Numbers, curriculum: Curriculum
    ) -> None:
        self._columns, self._order, self._stages = columns, order, stages
        by_stage = np.argsort(stages, kind="stable").astype(np.int32)
        visits = _visits(stages[by_stage])
        self._tests = curriculum.tests
        self._rows = {visit.stage: by_stage[visit.rows] for visit in visits}
        for stage in self._rows:
            with naming(f"{columns.source}, test {self._tests[stage].name!r}"):
                self._check_test(stage)

    def _check_test(self, stage: int) -> None:
        task = self._tests[stage].task
        if not self._tests[stage].learn:
            raise InputError("it has learn = false, but an agent learns from all recorded runs")
        if task.rules.slip and "action" not in self._columns:
            raise InputError(
                "moves can slip, so the positions do not tell them: add a column action"
            )
        if task.board.layouts[1:] and "layout" not in self._columns:
            raise InputError("the board has alternatives, so each row needs its layout")

    def _unchecked(self, firsts: Numbers) -> Moves:
        moves = np.zeros(len(firsts), MOVE)
        moves["first"], moves["action"], moves["reward"] = firsts, NO_ACTION, np.nan
        readers = dict.fromkeys(("row", "col"), values.coordinate)
        for name in ("row", "col", "layout", "action", "reward"):
            if name in self._columns:
                read = readers.get(name) or getattr(values, name)
                moves[name] = values.decoded(self._columns, name, read, MOVE[name])[self._order]
        return moves

    def _trace(self, moves: Moves) -> NDArray[np.uint8]:
        found = np.zeros(len(moves), np.uint8)
        for stage, rows in self._rows.items():
            tracing.trace(self._tests[stage].task, "action" in self._columns, moves, rows, found)
        return found

    def moves(self, firsts: Numbers) -> Moves:
        """Complete moves, in runs that begin at `firsts`. Raises at a line that cannot be."""
        found = self._trace(moves := self._unchecked(firsts))
        if not firsts.all():
            self._check_single_rows(moves, found)
        self._check_repeats(firsts)
        if (found >= FIRST_FAULT).any():
            self._refuse(found, firsts)
        if not (found == ARRIVED).any():
            self._doubt(found, firsts)
        for stage, rows in self._rows.items():
            if self._tests[stage].task.tells_steps and (found[rows] == OTHER_PAY).any():
                warnings.warn(
                    f"{self._columns.source}: the agents get the file's rewards, which are not "
                    "what the board pays. A rule that tells a run's steps from its return, as "
                    "hebbian does, needs env.reward=sparse for such rewards",
                    RuntimeWarning,
                    stacklevel=5,
                )
                break
        return moves

    def _refuse(self, found: Numbers, firsts: Numbers) -> None:
        faults = np.flatnonzero(found >= FIRST_FAULT)
        row = int(faults[np.argmin(self._order[faults])])
        task = self._tests[self._stages[row]].task
        cause = tracing.cause(found[row], task, self._unchecked(firsts), row)
        others = self._other_readings(firsts)
        reading = min(others, key=lambda name: (others[name][0], -others[name][1]))
        if 2 * others[reading][0] < len(faults):
            cause += f". The {reading}: {_CONVENTION}"
        self._columns.refuse(int(self._order[row]), cause)

    def _check_single_rows(self, moves: Moves, found: Numbers) -> None:
        """A mistyped name parts a row from its run, and a move could be lost without a fault."""
        lasts, columns, order = np.roll(moves["first"], -1), self._columns, self._order
        if not (single := moves["first"] & lasts).any():
            return
        # A run's rows follow each other among those of their subject, or else in the files.
        ways = ("run", "subject", np.arange(len(order))), ("subject", "run", np.argsort(order))
        for name, other, rows in ways:
            pairs = np.flatnonzero(lasts[rows[:-1]] & (single[rows[:-1]] | single[rows[1:]]))
            before, after = rows[pairs], rows[pairs + 1]
            apart = sum(abs(moves[key][before] - moves[key][after]) for key in ("row", "col"))
            if "action" in columns:
                joined = (apart <= 1) & (moves["action"][before] != NO_ACTION)
            else:
                joined = (apart == 1) & ~np.isin(found[before], (ARRIVED, FELL))
            for key in (columns[other].codes[order], self._stages, moves["layout"]):
                joined &= key[before] == key[after]
            for pair in zip(before[joined], after[joined], strict=True):
                row, beside = order[sorted(pair, key=lambda each: not single[each])]
                own, meant = (columns[name].texts[columns[name].codes[n]] for n in (row, beside))
                columns.refuse(
                    int(row),
                    f"the {name} {own!r} makes this row a run by itself, one move from a row of "
                    f"the {name} {meant!r}: correct the name if it is mistyped, or delete the row",
                )

    def _check_repeats(self, firsts: Numbers) -> None:
        columns, starts = self._columns, np.flatnonzero(firsts)
        runs, owners = (columns[name].codes[self._order[starts]] for name in ("run", "subject"))
        alike = np.lexsort(keys := (runs, self._stages[starts], owners))
        if len(again := alike[~_changes(*(key[alike] for key in keys))]):
            run = again[np.argmin(self._order[starts[again]])]
            own, other = (columns["run"].texts[runs[each]] for each in (run, run - 1))
            columns.refuse(
                int(self._order[starts[run]]),
                f"the run {own!r} of this subject comes again after the run {other!r}: correct a "
                "mistyped name, keep a run's rows together, and give each run its own name",
            )

    def _doubt(self, found: Numbers, firsts: Numbers) -> None:
        """All moves are possible, but no run arrives."""
        source, others = self._columns.source, self._other_readings(firsts)
        if (found == WAITING).any():
            raise InputError(
                f"{source}: every run that reaches a goal ends before reward_delay has passed, so "
                "nothing would be paid: add the moves after the goal, or drop the delay"
            )
        for reading, (faults, arrivals) in others.items():
            if not faults and 2 * arrivals >= firsts.sum():
                doubt = f"{source}: no run ends on a goal, and the {reading}: {_CONVENTION}"
                if arrivals >= _RUNS_FOR_A_DOUBT:
                    raise InputError(doubt)
                if reading != _UPSIDE_DOWN:  # which many a short run would be, by chance
                    warnings.warn(doubt, RuntimeWarning, stacklevel=6)
                return

    def _other_readings(self, firsts: Numbers) -> dict[str, tuple[int, int]]:
        """For each, how many runs would have a fault, and how many would arrive."""
        counts = {}
        for name, reading in _READINGS.items():
            moves = self._unchecked(firsts)
            for stage, rows in self._rows.items():
                height = self._tests[stage].task.board.shape[0]
                cells = reading(moves["row"][rows], moves["col"][rows], height)
                moves["row"][rows], moves["col"][rows] = cells
            found = self._trace(moves)
            counts[name] = int((found >= FIRST_FAULT).sum()), int((found == ARRIVED).sum())
            del moves
        return counts
