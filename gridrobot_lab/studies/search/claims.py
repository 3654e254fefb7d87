"""What the study sets out to show, beside the published figures, and whether it did."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrobot_lab.report.page import Page
from gridrobot_lab.results.statistics import Estimate, median
from gridrobot_lab.studies.search.lives import (
    DEFAULT_GAMMA,
    GAMMAS,
    PLAIN,
    PUBLISHED_GAMMA,
    Findings,
    Ladders,
    Method,
)


class Claim(NamedTuple):
    claim: str
    published: str
    ours: str
    holds: bool


def speed_up(ladders: Ladders, method: Method) -> Estimate:
    """Plain search's steps on the last task over this method's, as the median of the ladders."""
    return median(ladders.steps(PLAIN)[:, -1] / ladders.steps(method)[:, -1])


def solved_after_the_turn(ladders: Ladders, method: Method) -> NDArray[np.bool_]:
    """Which of the tasks that follow the misleading ones were solved."""
    return ladders.solved(method)[:, [not name.startswith("mirrored") for name in ladders.names]]


def judge(found: Findings) -> list[Claim]:
    return [
        _labyrinth(found),
        *(_adaptation(found.ladder, gamma) for gamma in (DEFAULT_GAMMA, PUBLISHED_GAMMA)),
        _rescue(found.misleading),
        _writing(found),
        _dyna(found),
    ]


def _labyrinth(found: Findings) -> Claim:
    trail, arrived = found.way_out.trail, found.rivals["q-learning"]
    ours = "no program within the budget"
    if trail:
        ours = f"a path of {len(trail.moves)} steps, after {found.way_out.steps:,} of search"
    return Claim(
        "Levin search solves the large maze, and Q-learning with as many steps does not",
        "the shortest path, 127 steps; Q-learning failed",
        f"{ours}; Q-learning arrived in {np.count_nonzero(arrived)} of {len(arrived)} lives",
        math.isfinite(found.way_out.steps) and not any(arrived),
    )


def _adaptation(ladders: Ladders, gamma: float) -> Claim:
    gain = speed_up(ladders, Method(gamma))
    return Claim(
        f"On a ladder's last task, adaptation with γ = {gamma} needs 20 times fewer steps",
        "20 to 45 times (second hand)",
        f"{gain:.1f} times",
        gain.value >= 20,
    )


def _rescue(ladders: Ladders) -> Claim:
    alone, guarded = (solved_after_the_turn(ladders, Method(GAMMAS[-1], s)) for s in (False, True))
    return Claim(
        f"After misleading tasks at γ = {GAMMAS[-1]}, the stack solves what adaptation does not",
        "with the stack all tasks at every γ; without it only at small γ",
        f"{guarded.sum()} of {guarded.size} tasks with the stack, {alone.sum()} without",
        bool(guarded.sum() > alone.sum()),
    )


def _writing(found: Findings) -> Claim:
    on, off = (np.array([life.late for life in found.writing[each]]) for each in (True, False))
    gain = median(on / off)
    return Claim(
        "Self-modification raises the writing task's payoff 10 times",
        "17 times, from 1.41 to 23.7",
        f"{gain:.1f} times, from {np.median(off):.2f} to {np.median(on):.1f}",
        gain.value >= 10,
    )


def _dyna(found: Findings) -> Claim:
    early, late = np.array([(life.early, life.late) for life in found.dyna[True]]).T
    on, off = (np.median([life.late_time for life in found.dyna[each]]) for each in (True, False))
    gain = median(early / late)
    return Claim(
        "On the Dyna maze, late runs are 10 times shorter than early ones",
        "from 12,637 of the machine's time steps to 79.7",
        f"{gain:.1f} times, from {np.median(early):,.0f} moves to {np.median(late):,.0f}; "
        f"in time steps, from {off:,.0f} without self-modification to {on:,.0f}",
        gain.value >= 10,
    )


def add(page: Page, claims: list[Claim]) -> None:
    page.heading("Claims")
    page.table(
        ["claim", "published", "ours", "holds"],
        [(*claim[:-1], "yes" if claim.holds else "no") for claim in claims],
        "Figures over several lives are medians.",
    )
