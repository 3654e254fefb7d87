"""The four features: each a measure of one life, and a section of the report."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

import curricula
from curricula import Curriculum, Test
from gridrobot_env.boards.board import Board
from gridrobot_env.runlog import Trail
from gridrobot_lab.experiment.life import Stage
from gridrobot_lab.experiment.measures import WINDOW
from gridrobot_lab.report.page import Page
from gridrobot_lab.studies.robot.trials import AGENTS, SIX, Trials, above, lower

_LATE = 100
_NO_BLIND_UPDATE: dict[str, dict[str, Any]] = {
    "hebbian": {"a1": 0},
    "hebbian-adaptive": {"bump_rate": 0, "fatigue": 0, "doubt": 0},
    "situation-memory": {"recognise_walls": False},
}


def _verdict(claims: dict[str, str]) -> str:
    return "; ".join(f"{claim}: {shown}" for claim, shown in claims.items())


def late_paths(trails: list[Trail]) -> list[float]:
    """The distinct paths, the commonest one's share, and the mean runs in a lapse from it."""
    counts = Counter(trails)
    usual, times = counts.most_common(1)[0]
    lapses = [len(list(runs)) for away, runs in groupby(trails, usual.__ne__) if away]
    return [len(counts), times / len(trails), float(np.mean(lapses)) if lapses else np.nan]


def _stability(stages: Iterator[Stage]) -> list[float]:
    *_, last = stages
    return [*late_paths(last.trails[-_LATE:]), last.scores.passed]


def _shortcut(stages: Iterator[Stage]) -> list[float]:
    """Whether the long way was learned and, if so, whether later runs beat its shortest."""
    before, after = stages
    if not before.scores.passed:
        return [0, np.nan]
    return [1, np.median(after.runs["steps"][-WINDOW:]) < before.test.board.shortest]


def flexible_stability(page: Page, trials: Trials) -> None:
    names = ["distinct paths", "share of the commonest", "runs in a lapse", "passes"]
    names += ["learns the long way", "then finds the shortcut"]
    rows = []
    for agent in AGENTS:
        late = trials.measure(agent, _stability, Curriculum("three", SIX.tests[:3]), paths=True)
        values = np.hstack([late, trials.measure(agent, _shortcut, curricula.load("shortcut"))])
        shares = (False, False, False, True, True, True)
        found = [trials.mean(agent, *each) for each in zip(names, values.T, shares, strict=True)]
        distinct, _, _, passes, _, finds = found
        claims = {"fluctuates": above(distinct, 2), "keeps a solution": above(passes, 0.5)}
        claims["finds a better one"] = above(finds, 0.5)
        formats = (".1f", ".0%", ".1f", ".0%", ".0%", ".0%")
        rows.append([agent, *map(format, found, formats), _verdict(claims)])
    page.heading("Flexible stability")
    page.table(
        ["agent", *names, "verdict"],
        rows,
        f"The last {_LATE} runs on stagger; a lapse is a stretch of runs off the commonest path. "
        "Then the shortcut maze. A yes needs two paths or more, or most lives. The margin of "
        "hebbian falls when the shortcut opens, which tells it that there is one.",
    )


def _steps_to_pass(stages: Iterator[Stage]) -> list[int]:
    return [stage.scores.reached for stage in stages]


def development(page: Page, trials: Trials) -> None:
    rows, later = [], SIX.tests[1:]
    for agent in AGENTS:
        after = trials.measure(agent, _steps_to_pass)[:, 1:]
        alone = np.hstack(
            [trials.measure(agent, _steps_to_pass, Curriculum("", (t,))) for t in later]
        )
        taught, fresh = (
            [
                trials.mean(agent, f"steps to pass {t.name}, {way}", values[:, i])
                for i, t in enumerate(later)
            ]
            for way, values in (("after earlier tests", after), ("from scratch", alone))
        )
        faster = list(zip(later, lower(list(zip(after.T, alone.T, strict=True))), strict=True))
        helped, hindered = (
            ", ".join(test.name for test, found in faster if found == word) or "none"
            for word in ("yes", "no")
        )
        verdict = f"helps on: {helped}; hinders on: {hindered}"
        rows.append([agent, "after earlier tests", *(f"{e:,.0f}" for e in taught), verdict])
        rows.append(["", "from scratch", *(f"{e:,.0f}" for e in fresh), ""])
    page.heading("Development")
    page.table(
        ["agent", "", *(test.name for test in later), "verdict"],
        rows,
        "Steps until a test's score first passes, or its budget if it never does.",
    )


def side_taken(trail: Trail, board: Board) -> int:
    """-1 or 1, as a path first strays two columns left or right of its start; else 0."""
    cells = trail.cells(board)
    return next((d // 2 for _, col in cells if abs(d := col - cells[0][1]) == 2), 0)


def _alternatives(stages: Iterator[Stage]) -> list[float]:
    *_, last = stages
    late, shares = last.trails[-WINDOW:], []
    for layout, open_side in enumerate((1, -1)):
        sides = [side_taken(trail, last.test.board) for trail in late if trail.layout == layout]
        shares.append(sides.count(open_side) / len(sides) if sides else np.nan)
    return [last.scores.score, *shares]


def _without_cue(board: Board) -> Board:
    """Keeps only the long wall's row."""
    walls = board.walls
    walls[walls.sum(axis=1) < walls.sum(axis=1).max()] = False
    return Board(walls, board.start)


def alternatives_handling(page: Page, trials: Trials) -> None:
    last = SIX.tests[-1]
    bare = Test(last.name, Board.any_of(map(_without_cue, last.board.alternatives)), last.steps)
    names = ["score", "goes right where right is open", "goes left where left is open"]
    rows = []
    for agent in AGENTS:
        found, scores = {}, []
        for way, test in (("with the cue", last), ("without", bare)):
            curriculum = Curriculum(way, (*SIX.tests[:-1], test))
            values = trials.measure(agent, _alternatives, curriculum, paths=True).T
            found[way] = [
                trials.mean(agent, f"{n}, {way}", v, share=n != "score")
                for n, v in zip(names, values, strict=True)
            ]
            scores.append(values[0])
        weaker = min(found["with the cue"][1:], key=lambda side: side.low)
        claims = {"the cue helps": lower([(scores[0], scores[1])])[0]}
        claims["it takes both sides"] = above(weaker, 0.5)
        for number, (way, estimates) in enumerate(found.items()):
            cells = map(format, estimates, (".2f", ".0%", ".0%"))
            rows.append(["" if number else agent, way, *cells, "" if number else _verdict(claims)])
    page.heading("Alternatives handling")
    page.table(
        ["agent", "", *names, "verdict"],
        rows,
        f"The last {WINDOW} runs on alternatives, and on the same boards without the short wall. "
        "A run's side is the one to which it first strays two columns.",
    )


def success_and_failure(page: Page, trials: Trials) -> None:
    names = ["whole rule", "only positive", "only negative", "no reinforcement", "no blind update"]
    rows = []
    for agent in AGENTS:
        changes = [{}, {"on_failure": 0}, {"on_success": 0}, {"on_failure": 0, "on_success": 0}]
        lives = [
            trials.measure(agent, **c).mean(axis=1) for c in (*changes, _NO_BLIND_UPDATE[agent])
        ]
        found = [trials.mean(agent, f"score, {n}", v) for n, v in zip(names, lives, strict=True)]
        whole, positive, negative, _, no_blind = lives
        parts = ("success contributes", "failure contributes", "the blind update contributes")
        verdicts = lower([(whole, other) for other in (negative, positive, no_blind)])
        claims = dict(zip(parts, verdicts, strict=True))
        rows.append([agent, *(f"{each:.2f}" for each in found), _verdict(claims)])
    page.heading("Learning from success and failure")
    page.table(
        ["agent", *names, "verdict"],
        rows,
        "The mean score with a part of the rule off, and nothing tuned again. For hebbian-adaptive "
        "the negative part is its forgetting after a failure. For situation-memory, recognising "
        "blocked moves stands in for the blind update.",
    )


SECTIONS = (flexible_stability, development, alternatives_handling, success_and_failure)
