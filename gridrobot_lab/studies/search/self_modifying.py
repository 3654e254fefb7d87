"""The self-modifying policy: reward against time, and the modifications that survived."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from agents.registry import make_agent
from agents.runtime.stack import Checkpoint
from agents.search.writing import PERIOD, WritingTask
from curricula import Test
from curricula.test import WINDOW
from gridrobot_env.single import GridRobotEnv
from gridrobot_lab.report.style import BLACK, BLUE, RED, SKY, Style, fit_log, grid, short
from gridrobot_lab.studies.search.bounds import Measured
from gridrobot_lab.studies.search.searches import Searches
from gridrobot_lab.studies.study import PAPER_OUR_MARK

_PAYOFFS = 10**6
_PIECES = 50
_LATE = 0.1  # the share of a life that counts as its end
_STYLES: dict[str, Style] = {
    "typical life": {"color": BLUE, "linewidth": 1.6},
    "other lives": {"color": SKY, "linewidth": 0.6, "alpha": 0.6},
    "unmodified policy": {"color": BLACK, "linestyle": "--", "linewidth": 1.2},
    "surviving change": {"color": RED, "marker": "|", "linestyle": "none"},
}
_MEDIAN, _OTHERS, _OFF, _SURVIVOR = _STYLES.values()


class History(NamedTuple):
    """A self-modifying policy's life. `measure` is the payoff, or the steps of a run."""

    ends: list[Checkpoint]  # of the life's pieces
    measure: list[float]  # its mean in each piece
    early: float
    late: float
    survivors: list[Checkpoint]
    description: str
    late_time: float = math.nan  # the machine's time steps for a run
    early_cut: bool = False  # some of those runs met their limit, so their mean is too low
    late_cut: bool = False
    is_too_short: bool = False  # to have all its early runs before its end, and a run in that end


def _pieces(total: int, first: int) -> list[int]:
    """Lengths that grow evenly on a logarithmic axis, and then the life's end as one piece."""
    before_end = max(1, round(total * (1 - _LATE)))
    edges = np.geomspace(min(first, before_end), before_end, _PIECES).round()
    return [int(length) for length in np.diff(np.unique([0, *edges, total]))]


def _now(mind: Any) -> Checkpoint:
    return Checkpoint(int(mind["time"]), float(mind["earned"]))


def write(self_modification: bool, payoffs: int, seed: int) -> History:
    task = WritingTask(seed, self_modification=self_modification)
    ends, means = [], []
    for length in _pieces(payoffs, 10**5 // PERIOD):
        means.append(float(task.run(length).mean()))
        ends.append(_now(task.mind))
    return History(ends, means, means[0], means[-1], task.survivors, task.describe())


def wander(test: Test, self_modification: bool, steps: int, seed: int) -> History:
    env = GridRobotEnv.on(test.task)
    log = env.start_log()
    agent = make_agent("self-modifying", env, seed, self_modification=self_modification)
    ends, pieces, cut = [Checkpoint(0, 0)], [], []
    for length in _pieces(steps, 10**4):
        agent.learn(length)
        if has_late_runs := len(runs := log.drain()[0]) > 0:
            pieces.append(runs["steps"])
            cut.append(~runs["arrived"].astype(bool))
            ends.append(_now(agent.mind))
    if not pieces:  # not one run finished, so all that is known is that it takes longer
        pieces, cut, ends = [np.array([steps])], [np.array([True])], [*ends, _now(agent.mind)]
    means = [float(runs.mean()) for runs in pieces]
    return History(
        ends[1:],
        means,
        float(np.concatenate(pieces)[:WINDOW].mean()),
        means[-1],
        agent.survivors,
        agent.describe(),
        late_time=(ends[-1].time - ends[-2].time) / len(pieces[-1]),
        early_cut=bool(np.concatenate(cut)[:WINDOW].any()),
        late_cut=bool(cut[-1].any()),
        is_too_short=not has_late_runs or sum(map(len, pieces[:-1])) < WINDOW,
    )


def _with_and_without(searches: Searches, life: Any, length: int) -> list[list[History]]:
    """Lives with self-modification, and without. A policy that cannot change needs no long one."""
    both = partial(life, True, length), partial(life, False, int(length * _LATE))
    return searches.live(both, "Self-modification")


def writing_task(searches: Searches) -> None:
    on, off = _with_and_without(searches, write, searches.scaled(_PAYOFFS))
    searches.heading("The writing task")
    searches.text(
        "Every 1,000 time steps the policy is paid 1 for each of 30 variables that holds its own "
        "index. A life's final payoff is the mean over its last tenth."
    )
    _show(searches, "writing", on, off, "payoff", "linear")
    claim_payoff(searches, [life.late for life in on], [life.late for life in off])


def claim_payoff(searches: Searches, on: list[float], off: list[float]) -> None:
    gain = Measured(on).over(Measured(off))
    searches.claim(
        "Self-modification raises the writing task's payoff 10 times",
        PAPER_OUR_MARK,
        searches.unless_shortened(gain.above(10)),
        f"{gain.times}, from {np.median(off):.2f} to {np.median(on):.2f}, in "
        f"{searches.scaled(_PAYOFFS) * PERIOD:,} time steps",
        published="17 times, from 1.41 to 23.7, in 1,000,000,000 time steps",
    )


def dyna_maze(searches: Searches) -> None:
    (test,) = searches.curriculum("dyna-long").tests
    on, off = _with_and_without(searches, partial(wander, test), test.steps)
    searches.heading("The Dyna maze")
    searches.text(
        f"Early runs are a life's first {WINDOW}, and late runs those of its last tenth. "
        "An arrival pays almost 1. A run that meets its limit of steps is drawn as that long."
    )
    _show(searches, "dyna", on, off, "moves in a run", "log")
    claim_shorter_runs(searches, on, off)


def claim_shorter_runs(searches: Searches, on: list[History], off: list[History]) -> None:
    early = Measured([life.early for life in on], [life.early_cut for life in on])
    late = Measured([life.late for life in on], [life.late_cut for life in on])
    times = (
        Measured([life.late_time for life in each], [life.late_cut for life in each])
        for each in (off, on)
    )
    gain = early.over(late, unknown=[life.is_too_short for life in on])
    first, last, without, with_it = (
        each.median().in_words(",.0f", interval=False) for each in (early, late, *times)
    )
    searches.claim(
        "On the Dyna maze, late runs are 10 times shorter than early ones",
        PAPER_OUR_MARK,
        searches.unless_shortened(gain.above(10)),
        f"{gain.times}, from {first} moves to {last}; in time steps, from {without} without "
        f"self-modification to {with_it}",
        published="from 12,637 of the machine's time steps to 79.7",
    )


def _show(
    searches: Searches, name: str, on: list[History], off: list[History], unit: str, scale: str
) -> None:
    ranked = sorted(on, key=lambda life: life.late)
    middle = ranked[len(ranked) // 2]
    searches.figure(
        _figure(middle, on, off, unit, scale),
        name,
        "Left: all reward so far in the typical life, which ends in the middle of all. Each mark "
        "is the start of a modification that was still in force at the end. Right: every life, "
        f"with the same marks along the foot. The lives end between {ranked[0].late:.1f} and "
        f"{ranked[-1].late:.1f} ({unit}).",
    )
    note = "A value serves as an instruction or an argument."
    searches.code(f"{note}\n\n{middle.description}", "The typical life's final policy")


def _figure(
    middle: History, on: list[History], off: list[History], unit: str, scale: str
) -> Figure:
    figure, (left, right) = grid(["", ""], 2.0, _STYLES, left=0.6, gap=0.7)
    end = middle.ends[-1].time
    starts, earned = np.reshape(middle.survivors, (-1, 2)).T
    rate = np.median([life.ends[-1].reward / life.ends[-1].time for life in off])
    left.plot(*np.transpose(sorted([(0, 0), *middle.ends, *middle.survivors])), **_MEDIAN)
    left.plot((0, end), (0, rate * end), **_OFF)
    left.plot(starts, earned, **_SURVIVOR, markersize=9, markeredgewidth=0.7)
    left.set(xlabel="time steps", ylabel="reward so far")
    for axis in (left.xaxis, left.yaxis):
        axis.set_major_formatter(short)

    for life, look in [*((life, _OTHERS) for life in on), (middle, _MEDIAN)]:
        right.plot([end.time for end in life.ends], life.measure, **look)
    right.axhline(np.median([life.late for life in off]), **_OFF)
    right.set(xlabel="time steps", ylabel=unit, ymargin=0.1)
    fit_log(right.xaxis)
    if scale == "log":
        fit_log(right.yaxis)
    foot = right.get_xaxis_transform()
    right.plot(starts, np.full(len(starts), 0.03), **_SURVIVOR, markeredgewidth=0.7, transform=foot)
    return figure


SECTIONS = (writing_task, dyna_maze)
