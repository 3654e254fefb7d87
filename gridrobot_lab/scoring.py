"""Scoring one test from its runs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula.curriculum import PASS_MARK, Test
from gridrobot_env.jit import kernel

WINDOW = 30
CURVE_POINTS = 40


class Scores(NamedTuple):
    curve: NDArray[np.float64]  # the score after each fortieth of the budget
    reached: int  # steps until a full window first passed, or else the budget

    @property
    def score(self) -> float:
        return float(self.curve[-1])


@kernel
def _score(runs: Any, budget: int, none: float, detours: Any, curve: Any) -> int:
    for index in range(len(runs)):
        run = runs[index]
        detours[index] = (run.steps if run.arrived else run.limit) / run.shortest
    reached, moving = budget, 0.0
    for index in range(len(runs)):
        moving += detours[index] - (detours[index - WINDOW] if index >= WINDOW else 0)
        if index + 1 >= WINDOW and moving / WINDOW <= PASS_MARK + 1e-9:
            reached = runs[index].end
            break
    last = 0
    for point in range(len(curve)):
        while last < len(runs) and runs[last].end * len(curve) <= budget * (point + 1):
            last += 1
        total = 0.0
        for index in range(max(0, last - WINDOW), last):
            total += detours[index]
        # Rounded, so that a mean of exactly 1.5 passes.
        curve[point] = np.rint(total / min(last, WINDOW) * 1e10) / 1e10 if last else none
    return reached


def within_budget(runs: NDArray[np.void], test: Test) -> NDArray[np.void]:
    return (
        runs if not len(runs) or runs[-1]["end"] <= test.steps else runs[runs["end"] <= test.steps]
    )


def score(runs: NDArray[np.void], test: Test) -> Scores:
    """The scores of a test's logged runs. With no run, as of one that did not arrive."""
    curve = np.empty(CURVE_POINTS)
    return Scores(curve, _score(runs, test.steps, test.failing_detour, np.empty(len(runs)), curve))
