"""The four features: each a measure of one life, and a section of the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

import curricula
from curricula import Curriculum, Test
from curricula.test import WINDOW
from gridrobot_env.boards.board import Board
from gridrobot_env.runlog import Trail
from gridrobot_lab.experiment.life import Stage
from gridrobot_lab.report.dots import Dot, Panel, dots, pair
from gridrobot_lab.report.phrases import counted
from gridrobot_lab.report.style import Style, line
from gridrobot_lab.report.verdicts import NO, YES, Verdict, above, all_of, over_cases
from gridrobot_lab.studies.robot.trials import AGENTS, COUNT, ONE_SCORE, SHARE, SIX, Finding, Trials
from gridrobot_lab.studies.study import NUMBERS, OURS

_LATE = 100
_FEW_PATHS = 2
_SOURCE = "The paper's claim for situation-memory; the measure and the other agents are ours."
_HOLLOW = {"markerfacecolor": "white"}
_NO_BLIND_UPDATE: dict[str, dict[str, Any]] = {
    "hebbian": {"a1": 0},
    "hebbian-adaptive": {"bump_rate": 0, "fatigue": 0},
    "situation-memory": {"recognise_walls": False},
}


def _mostly(found: Finding) -> Verdict:
    return above(found.estimate, 0.5, ".0%")


def _pair(index: int, row: int, both: Sequence[Finding]) -> list[Dot]:
    """A filled dot, and a hollow one for its control."""
    return pair(row, [each.estimate for each in both], (line(index), line(index) | _HOLLOW))


def _pair_key(first: str, second: str) -> dict[str, Style]:
    black = line(0) | {"color": "black"}
    return {f"filled: {first}": black, f"hollow: {second}": black | _HOLLOW}


def late_paths(trails: list[Trail]) -> list[float]:
    """The distinct paths, the commonest one's share, and the mean runs in a lapse from it."""
    counts = Counter(trails)
    usual, times = counts.most_common(1)[0]
    lapses = [len(list(runs)) for away, runs in groupby(trails, usual.__ne__) if away]
    return [len(counts), times / len(trails), float(np.mean(lapses)) if lapses else np.nan]


def _stability(stages: Iterator[Stage]) -> list[float]:
    *_, last = stages
    return [*late_paths(last.trails[-_LATE:]), last.scores.passed is True]


def _shortcut(stages: Iterator[Stage]) -> list[float]:
    """Whether the long way was learned and, if so, whether later runs beat its shortest."""
    before, after = stages
    if not before.scores.passed:
        return [0, np.nan]
    return [1, np.median(after.runs["steps"][-WINDOW:]) < before.test.task.board.shortest]


def flexible_stability(trials: Trials) -> None:
    kinds = dict.fromkeys(("distinct paths", "share of the commonest", "runs in a lapse"), COUNT)
    kinds["share of the commonest"] = COUNT._replace(spec=".0%")
    shares = ("passes", "learns the long way", "then finds the shortcut", "keeps varying")
    kinds, shortcut = kinds | dict.fromkeys(shares, SHARE), curricula.load("shortcut")
    for agent in AGENTS:
        late = trials.measure(agent, _stability, Curriculum("three", SIX.tests[:3]), paths=True)
        found = trials.measure(agent, _shortcut, shortcut)
        trials.note(agent, kinds, [*late, *found, late[0] > _FEW_PATHS])
    claims = {
        "keeps varying": (
            "its paths keep varying",
            f"Lives with over {_FEW_PATHS} paths in {_LATE} late runs",
        ),
        "passes": ("it keeps a solution", "Lives that pass the board stagger"),
        "then finds the shortcut": (
            f"it finds a better one within {shortcut.tests[-1].steps:,} steps",
            "Lives that take a new shortcut",
        ),
    }
    panels = []
    for name, (_, title) in claims.items():
        shown = [(i, trials.found[name][agent].estimate, line(i)) for i, agent in enumerate(AGENTS)]
        panels.append(Panel(title, "", shown, 0.5, "share"))
    learned, lapsing = (
        ", ".join(f"{agent} {len(trials.found[name][agent].values):,}" for agent in AGENTS)
        for name in ("then finds the shortcut", "runs in a lapse")
    )
    trials.heading("Flexible stability")
    trials.figures(
        dots(AGENTS, panels),
        "flexible-stability",
        f"{trials.about_dots} Right of the dotted line, the claim holds. The shortcut counts "
        f"only the lives that had learned the long way: {learned}.",
    )
    for name, (claim, title) in claims.items():
        verdicts = {agent: _mostly(own) for agent, own in trials.found[name].items()}
        evidence = f"{title}: {trials.by_agent(name)}. A yes needs more than 50%."
        trials.claim(f"Flexible stability: {claim}", _SOURCE, verdicts, evidence)
    trials.table(
        ["agent", *kinds],
        [[agent, *trials.of(agent, kinds)] for agent in AGENTS],
        f"The last {_LATE} runs on stagger; a lapse is a stretch of runs off the commonest path, "
        f"and counts only the lives that have one: {lapsing}. Then the shortcut maze. The margin "
        "of hebbian falls when the shortcut opens, which tells it that there is one.",
        NUMBERS,
    )


def _steps_to_pass(stages: Iterator[Stage]) -> list[int]:
    return [stage.scores.steps_to_pass or 0 for stage in stages]


def steps_in_words(steps: NDArray[Any], test: Test) -> str:
    """The mean steps to pass, which is only a bound if any life's budget ran out."""
    if spent := int((steps >= test.steps).sum()):
        return f"at least {steps.mean():,.0f} ({counted(spent, 'life', 'lives')} ran out)"
    return f"{steps.mean():,.0f}"


def development(trials: Trials) -> None:
    rows, later, panels, verdicts, evidence = [], SIX.tests[1:], [], {}, []
    ways = ("after earlier tests", "from scratch")
    pairs = [[f"steps to pass {test.name}, {way}" for way in ways] for test in later]
    for index, agent in enumerate(AGENTS):
        after = trials.measure(agent, _steps_to_pass)[1:]
        alone = [trials.measure(agent, _steps_to_pass, Curriculum("", (t,)))[0] for t in later]
        shown = []
        for row, names in enumerate(pairs):
            trials.note(agent, dict.fromkeys(names, COUNT), (after[row], alone[row]))
            shown += _pair(index, row, trials.of(agent, names))
        panels.append(Panel(agent, "steps to pass", shown, scale="log"))
        faster = trials.lower(agent, pairs)
        verdicts[agent] = over_cases(faster, "boards")
        evidence.append(f"{agent} {faster.count(YES)} and {faster.count(NO)}")
        rows.append([agent, ways[0], *map(steps_in_words, after, later)])
        rows.append([agent, ways[1], *map(steps_in_words, alone, later)])
        rows.append([agent, "faster after them", *faster])
    trials.heading("Development")
    caption = (
        "The mean steps until a test's score first passes. A life that never passes counts as its "
        "budget, which makes the mean a lower bound."
    )
    tests = [test.name for test in later]
    figure = dots(tests, panels, _pair_key("after the earlier tests", "from scratch"))
    trials.figures(figure, "development", f"{caption} {trials.about_dots}")
    trials.claim(
        "Development: easier boards speed up the learning of each later one",
        _SOURCE,
        verdicts,
        f"Of {len(later)} boards, those learned clearly faster and clearly slower than from "
        f"scratch: {'; '.join(evidence)}.",
    )
    trials.table(["agent", "condition", *tests], rows, caption, NUMBERS)


def side_taken(trail: Trail, board: Board) -> int:
    """-1 or 1, as a path first strays two columns left or right of its start; else 0."""
    cells = trail.cells(board)
    return next((d // 2 for _, col in cells if abs(d := col - cells[0][1]) == 2), 0)


def _alternatives(stages: Iterator[Stage]) -> list[float]:
    *_, last = stages
    late, shares = last.trails[-WINDOW:], []
    for layout, open_side in enumerate((1, -1)):
        sides = [
            side_taken(trail, last.test.task.board) for trail in late if trail.layout == layout
        ]
        shares.append(sides.count(open_side) / len(sides) if sides else np.nan)
    return [last.scores.score, *shares]


def _without_cue(board: Board) -> Board:
    """Keeps only the long wall's row."""
    walls = board.walls
    walls[walls.sum(axis=1) < walls.sum(axis=1).max()] = False
    return Board(walls, board.start)


def alternatives_handling(trials: Trials) -> None:
    last = SIX.tests[-1]
    bare = Board.any_of(map(_without_cue, last.task.board.alternatives))
    ways = {"with the cue": last, "without": Test(last.name, bare, last.steps)}
    sides = ("goes right where right is open", "goes left where left is open")
    kinds, rows = {"score": ONE_SCORE} | dict.fromkeys(sides, SHARE), []
    for agent, (way, test) in product(AGENTS, ways.items()):
        curriculum = Curriculum(way, (*SIX.tests[:-1], test))
        named = {f"{name}, {way}": kind for name, kind in kinds.items()}
        trials.note(agent, named, trials.measure(agent, _alternatives, curriculum, paths=True))
        rows.append([agent, way, *trials.of(agent, named)])
    panels = []
    for name in kinds:
        both = [f"{name}, {way}" for way in ways]
        shown = [dot for i, a in enumerate(AGENTS) for dot in _pair(i, i, trials.of(a, both))]
        panels.append(Panel(name, "", shown, *(0.5, "share") if name in sides else ()))
    trials.heading("Alternatives handling")
    trials.figures(
        dots(AGENTS, panels, _pair_key(*ways)),
        "alternatives",
        f"The last {WINDOW} runs on the board alternatives, where a short wall tells at which end "
        "a long one is open, and on the same without that cue. A run's side is the one to which "
        f"it first strays two columns. {trials.about_dots}",
    )
    cued, uncued = (f"score, {way}" for way in ways)
    trials.claim(
        "Alternatives handling: it uses a cue that tells which side is open",
        _SOURCE,
        {agent: trials.lower(agent, [(cued, uncued)])[0] for agent in AGENTS},
        f"The score with the cue: {trials.by_agent(cued)}. Without: {trials.by_agent(uncued)}.",
    )
    right, left = (f"{side}, with the cue" for side in sides)
    trials.claim(
        "Alternatives handling: it mostly takes the open side, whichever that is",
        _SOURCE,
        {agent: all_of(map(_mostly, trials.of(agent, (right, left)))) for agent in AGENTS},
        f"Runs that go right where right is open: {trials.by_agent(right)}. "
        f"Left where left is: {trials.by_agent(left)}. A yes needs more than 50% of each.",
    )
    trials.table(["agent", "condition", *kinds], rows, "Means over the lives.", NUMBERS)


def success_and_failure(trials: Trials) -> None:
    ways = ["whole rule", "only positive", "only negative", "no reinforcement", "no blind update"]
    whole, positive, negative, _, unblind = names = [f"score, {way}" for way in ways]
    changes = [{}, {"on_failure": 0}, {"on_success": 0}, {"on_failure": 0, "on_success": 0}]
    panels = []
    for index, agent in enumerate(AGENTS):
        for way, parameters in zip(ways, [*changes, _NO_BLIND_UPDATE[agent]], strict=True):
            trials.score(agent, way, SIX, **parameters)
        shown = [(row, f.estimate, line(index)) for row, f in enumerate(trials.of(agent, names))]
        panels.append(Panel(agent, "mean score", shown, shown[0][1].value, "log"))
    trials.heading("Learning from success and failure")
    trials.figures(
        dots(ways, panels),
        "success-and-failure",
        "The mean score with a part of the rule off, and nothing tuned again; lower is better. "
        f"The dotted line is the whole rule's. {trials.about_dots}",
    )
    parts = ("learning from success", "learning from failure", "the blind update")
    pairs = [(whole, without) for without in (negative, positive, unblind)]
    verdicts = {agent: trials.lower(agent, pairs) for agent in AGENTS}
    for number, (_, without) in enumerate(pairs):
        trials.claim(
            f"Success and failure: {parts[number]} improves the score",
            OURS if without == unblind else _SOURCE,
            {agent: verdicts[agent][number] for agent in AGENTS},
            f"The score with it: {trials.by_agent(whole)}. Without: {trials.by_agent(without)}.",
        )
    trials.table(
        ["agent", *ways],
        [[agent, *trials.of(agent, names)] for agent in AGENTS],
        "For hebbian-adaptive neither sign includes the habituation that a stuck run leaves. For "
        "situation-memory, recognising blocked moves stands in for the blind update.",
        NUMBERS,
    )


SECTIONS = (flexible_stability, development, alternatives_handling, success_and_failure)
