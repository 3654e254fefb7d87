"""What the study sets out to show, beside the published figures, and whether it did."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrobot_lab.report.verdicts import NO, YES, Claim, above, all_of, below
from gridrobot_lab.results.statistics import Estimate, median, share
from gridrobot_lab.studies.search.lives import (
    DEFAULT_GAMMA,
    GAMMAS,
    PLAIN,
    PUBLISHED_GAMMA,
    Findings,
    Ladders,
    Method,
)


class Check(NamedTuple):
    claim: str
    published: str
    ours: str
    verdict: str
    figure: str

    def given(self, lives: int) -> Claim:
        evidence = f"Ours: {self.ours}. Published: {self.published}."
        return Claim(self.claim, self.verdict, evidence, self.figure).given(lives)

    def document(self, lives: int) -> dict[str, Any]:
        """Its entry in `claims.json`."""
        verdict = self.given(lives).verdict
        return self._asdict() | {"verdict": verdict, "holds": verdict == YES}


def speed_up(ladders: Ladders, method: Method) -> Estimate:
    """Plain search's steps on the last task over this method's, as the median of the ladders."""
    return median(ladders.steps(PLAIN)[:, -1] / ladders.steps(method)[:, -1])


def solved_after_the_turn(ladders: Ladders, method: Method) -> NDArray[np.bool_]:
    """Which of the tasks that follow the misleading ones were solved."""
    return ladders.solved(method)[:, [not name.startswith("mirrored") for name in ladders.names]]


def judge(found: Findings) -> list[Check]:
    return [
        _labyrinth(found),
        *(_adaptation(found.ladder, gamma) for gamma in (DEFAULT_GAMMA, PUBLISHED_GAMMA)),
        _rescue(found.misleading),
        _writing(found),
        _dyna(found),
    ]


def _labyrinth(found: Findings) -> Check:
    trail, arrived = found.way_out.trail, found.rivals["q-learning"]
    stuck = below(share(np.array(arrived) > 0), 0.5)
    ours = "no program within the budget"
    if trail:
        ours = f"a path of {len(trail.moves)} steps, after {found.way_out.steps:,} of search"
    return Check(
        "Levin search solves the large maze, and Q-learning with as many steps does not",
        "the shortest path, 127 steps; Q-learning failed",
        f"{ours}; Q-learning arrived in {np.count_nonzero(arrived)} of {len(arrived)} lives",
        all_of([YES if math.isfinite(found.way_out.steps) else NO, stuck]),
        "labyrinth",
    )


def _adaptation(ladders: Ladders, gamma: float) -> Check:
    gain = speed_up(ladders, Method(gamma))
    return Check(
        f"On a ladder's last task, adaptation with γ = {gamma} needs 20 times fewer steps",
        "20 to 45 times (second hand)",
        f"{gain:.1f} times",
        above(gain, 20),
        "gamma",
    )


def _rescue(ladders: Ladders) -> Check:
    alone, guarded = (solved_after_the_turn(ladders, Method(GAMMAS[-1], s)) for s in (False, True))
    gains = guarded.sum(axis=1) - alone.sum(axis=1)
    return Check(
        f"After misleading tasks at γ = {GAMMAS[-1]}, the stack solves what adaptation does not",
        "with the stack all tasks at every γ; without it only at small γ",
        f"{guarded.sum()} of {guarded.size} tasks with the stack, {alone.sum()} without; it solves "
        f"more on {(gains > 0).sum()} of {len(gains)} ladders, and fewer on {(gains < 0).sum()}",
        above(share(gains[gains != 0] > 0), 0.5),  # the sign test
        "gamma",
    )


def _writing(found: Findings) -> Check:
    on, off = (np.array([life.late for life in found.writing[each]]) for each in (True, False))
    gain = median(on / off)
    return Check(
        "Self-modification raises the writing task's payoff 10 times",
        "17 times, from 1.41 to 23.7",
        f"{gain:.1f} times, from {np.median(off):.2f} to {np.median(on):.1f}",
        above(gain, 10),
        "writing",
    )


def _dyna(found: Findings) -> Check:
    early, late = np.array([(life.early, life.late) for life in found.dyna[True]]).T
    on, off = (np.median([life.late_time for life in found.dyna[each]]) for each in (True, False))
    gain = median(early / late)
    return Check(
        "On the Dyna maze, late runs are 10 times shorter than early ones",
        "from 12,637 of the machine's time steps to 79.7",
        f"{gain:.1f} times, from {np.median(early):,.0f} moves to {np.median(late):,.0f}; "
        f"in time steps, from {off:,.0f} without self-modification to {on:,.0f}",
        above(gain, 10),
        "dyna",
    )
