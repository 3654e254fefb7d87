"""Scoring one test from its runs as they come, in memory that does not grow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula.curriculum import PASS_MARK, Test
from gridrobot_env.runlog import RUN, Runs
from gridrobot_env.support.jit import jitable, kernel
from gridrobot_env.world import step_limit
from gridrobot_lab.experiment.measures import CURVE_POINTS, WINDOW

_TALLY = np.dtype(
    [
        ("curve", "f8", CURVE_POINTS),
        ("window", "f8", WINDOW),
        ("moving", "f8"),
        ("none", "f8"),  # the score while there is no run
        *((name, "i8") for name in ("budget", "runs", "points", "reached")),
    ]
)
_NO_RUNS = np.zeros(0, RUN)


class Scores(NamedTuple):
    curve: NDArray[np.float64]  # the score after each fortieth of the budget
    reached: int  # steps until a full window first passed, or else the budget
    runs: int

    @property
    def score(self) -> float:
        return float(self.curve[-1])

    @property
    def passed(self) -> bool:
        return self.runs >= WINDOW and self.score <= PASS_MARK


@jitable
def _detour(run: Any) -> Any:
    """Of one run, or of each in an array. A run that did not arrive counts as its limit."""
    return (run["limit"] + run["arrived"] * (run["steps"] - run["limit"])) / run["shortest"]


def detours(runs: Runs) -> NDArray[np.float64]:
    return np.asarray(_detour(runs))


@jitable
def _draw_curve(tally: Any, before: int) -> None:
    """Fill in the points that lie before this step."""
    while tally.points < CURVE_POINTS and tally.budget * (tally.points + 1) < before * CURVE_POINTS:
        total = 0.0
        for index in range(max(0, tally.runs - WINDOW), tally.runs):
            total += tally.window[index % WINDOW]
        # Rounded, so that a mean of exactly 1.5 passes.
        mean = np.rint(total / min(tally.runs, WINDOW) * 1e10) / 1e10 if tally.runs else tally.none
        tally.curve[tally.points] = mean
        tally.points += 1


@kernel
def _count(tallies: Any, runs: Any, last: bool) -> None:
    tally = tallies[0]
    for run in runs:
        _draw_curve(tally, run.end)
        slot, detour = tally.runs % WINDOW, _detour(run)
        tally.moving += detour - tally.window[slot]
        tally.window[slot] = detour
        tally.runs += 1
        if tally.runs >= WINDOW and tally.moving / WINDOW <= PASS_MARK + 1e-9:
            tally.reached = min(tally.reached, run.end)
    if last:
        _draw_curve(tally, tally.budget + 1)


class Scorer:
    def __init__(self, test: Test) -> None:
        self._test, self._late = test, _NO_RUNS
        self._tally = np.zeros(1, _TALLY)
        self._tally["budget"] = self._tally["reached"] = test.steps
        self._tally["none"] = test.failing_detour

    def add(self, runs: Runs) -> Runs:
        """Count the runs that ended within the budget, and return those."""
        if len(runs) and runs[-1]["end"] > self._test.steps:
            inside = runs["end"] <= self._test.steps
            # Only the first late run of each of at most 8 environments can have begun in time.
            self._late = np.concatenate([self._late, runs[~inside]], dtype=RUN)[:1000]
            runs = runs[inside]
        _count(self._tally, runs, False)
        return runs

    def finish(self, under_way: Runs, environments: int) -> tuple[Scores, Runs]:
        """The scores, and the runs that the budget cut but that count.

        Those have outlasted a run's default limit, and count at their steps so far. Otherwise an
        agent that is stuck for good would keep the score of its last finished runs.
        """
        cut, test = _NO_RUNS, self._test
        if test.settings.max_steps:
            runs = np.concatenate([self._late, under_way], dtype=RUN)
            past = -((test.steps - runs["end"]) // environments)
            so_far = np.minimum(runs["steps"], runs["steps"] + runs["waited"] - np.maximum(past, 0))
            counts = so_far > step_limit(0, test.task.farthest)
            cut = runs[counts]
            cut["steps"] = cut["limit"] = so_far[counts]
            cut["arrived"], cut["end"] = False, test.steps
        _count(self._tally, cut, True)
        tally = self._tally[0]
        return Scores(tally["curve"], int(tally["reached"]), int(tally["runs"])), cut


def frozen_scores(runs: Runs) -> Scores:
    """Of a test without learning: the mean over all its runs."""
    return Scores(np.full(CURVE_POINTS, round(float(detours(runs).mean()), 10)), 0, len(runs))
