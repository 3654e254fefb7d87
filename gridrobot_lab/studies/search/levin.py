"""Levin search: the programs found, and the steps that finding them took."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from agents.registry import make_agent
from curricula import Test
from gridrobot_env.render.figures import draw_paths
from gridrobot_env.single import GridRobotEnv
from gridrobot_lab.report import style
from gridrobot_lab.report.film import Film
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, above, all_of, below
from gridrobot_lab.results.statistics import share
from gridrobot_lab.studies.search import ladders
from gridrobot_lab.studies.search.ladders import GAMMAS, PLAIN, Ladders, Method, Solution
from gridrobot_lab.studies.search.searches import Searches
from gridrobot_lab.studies.study import NUMBERS, OURS, PAPER, PAPER_OUR_MARK

# Enough for plain search to climb a whole ladder, which the curriculum's own budget is not.
_LADDER_BUDGET = 10**8
_RIVALS = ("q-learning", "wall-follower")
_SHOWN = (ladders.PUBLISHED_GAMMA, ladders.DEFAULT_GAMMA, GAMMAS[-1])
# Where the two adaptive variants coincide, the ring leaves the dot visible.
_KEY: dict[str, style.Style] = {
    "plain": {"color": style.BLACK, "linestyle": "--", "linewidth": 1.2},
    "adaptive": {"color": style.RED, "marker": "o", "markersize": 3},
    "adaptive with the stack": {"color": style.BLUE, "marker": "o", "fillstyle": "none", "lw": 1.2},
}


def _arrivals(name: str, test: Test, seed: int) -> int:
    env = GridRobotEnv.on(test.task)
    log = env.start_log()
    make_agent(name, env, seed).learn(test.steps)
    return int(log.drain()[0]["arrived"].sum())


def large_maze(searches: Searches) -> None:
    (test,) = searches.curriculum("labyrinth").tests
    (way_out,) = ladders.climb([test], PLAIN)
    rivals = searches.live([partial(_arrivals, name, test) for name in _RIVALS], "Other agents")
    arrived = dict(zip(_RIVALS, np.array(rivals) > 0, strict=True))
    outcome = f". The budget of {test.steps:,} steps ran out before a program was found"
    ours, solved = "no program", UNDECIDED.because("The budget ran out before the search ended.")
    if way_out.trail:
        outcome, solved = ", the program found, and its path", YES
        ours = f"a path of {len(way_out.trail.moves)} steps, after {way_out.steps:,} of search"
    searches.films = _film([test], [way_out])
    searches.heading("A large maze")
    caption = f"The labyrinth ({test.task.board.describe()}){outcome}."
    searches.figure(_programs([test], [way_out], 4.0), "labyrinth", caption)
    searches.table(
        ["agent", "lives", "lives with an arrival"],
        [(name, searches.lives, own.sum()) for name, own in arrived.items()],
        f"Other agents in the labyrinth, each for Levin search's budget of {test.steps:,} steps.",
        "Other agents there",
    )
    if (stuck := below(share(arrived["q-learning"]), 0.5, ".0%")) == UNDECIDED:
        stuck = stuck.because(f"Most lives of Q-learning must fail to arrive. {stuck.reason}")
    searches.claim(
        "Levin search solves the large maze, and Q-learning with the same budget does not",
        PAPER,
        all_of([solved, stuck]),
        f"within {test.steps:,} steps, {ours}; Q-learning arrived in "
        f"{arrived['q-learning'].sum()} of {searches.lives} lives",
        published="the shortest path, 127 steps; Q-learning failed",
    )


def on_ladders(searches: Searches) -> None:
    plain = Ladders.climbed(searches, "ladder", searches.scaled(_LADDER_BUDGET))
    budget = searches.curriculum("misleading").tests[0].steps
    misleading = Ladders.climbed(searches, "misleading", budget)
    searches.heading("Ladders")
    searches.text(
        "Rung k of a ladder is a new maze whose way out is the first k legs of one route, so its "
        "program begins as the previous one did. Each ladder has a route of its own. A misleading "
        "ladder starts with four mazes in which left and right have changed places."
    )
    searches.figure(
        _across_gamma(plain, misleading),
        "gamma",
        "Left: the median search on a ladder's last task; bands hold the middle half of the "
        "ladders. A search that failed is drawn at its budget, the dotted line. Right: the share "
        f"of the tasks after the misleading ones that were solved within {budget:,} steps each.",
    )
    for gamma in (ladders.DEFAULT_GAMMA, ladders.PUBLISHED_GAMMA):
        claim_speed_up(searches, plain, gamma)
    _claim_rescue(searches, misleading)
    searches.figure(
        _by_task({"Ladder": plain, "Misleading": misleading}),
        "tasks",
        "The median search on each task; bands hold the middle half of the ladders. A search that "
        "failed is drawn at its budget, the dotted line. A prime marks a mirrored maze.",
    )
    searches.table(
        ["search", "γ", "last task: steps", "speed-up", "ladder: solved", "misled: solved"],
        [_row(plain, misleading, method) for method in ladders.METHODS],
        f"Medians, and the tasks solved. A search that used up its {plain.budget:,} steps gives "
        "only a bound.",
        NUMBERS,
    )
    first = plain.solutions[0][Method(ladders.DEFAULT_GAMMA)]
    searches.films = searches.films or _film(plain.tests, first)
    searches.heading("The programs of one ladder", folded=True)
    searches.figure(
        _programs(plain.tests, first, 2.6),
        "programs",
        f"The first ladder, with what adaptive search had found at γ = {ladders.DEFAULT_GAMMA}. A "
        "maze without a path was not solved within its budget.",
    )


def claim_speed_up(searches: Searches, found: Ladders, gamma: float) -> None:
    gain = found.speed_up(Method(gamma))
    plain, adaptive = (found.solved(each)[:, -1] for each in (PLAIN, Method(gamma)))
    unsolved = (
        f"; within {found.budget:,} steps, plain search solved the task on {plain.sum()} of "
        f"{len(plain)} ladders, and adaptive search on {adaptive.sum()}"
    )
    searches.claim(
        f"On a ladder's last task, adaptation with γ = {gamma} needs 20 times fewer steps",
        PAPER if gamma == ladders.PUBLISHED_GAMMA else OURS,
        searches.unless_shortened(gain.above(20)),
        gain.times if (plain & adaptive).all() else gain.times + unsolved,
        published=f"20 to 45 times at γ = {ladders.PUBLISHED_GAMMA} (second hand)",
    )


def _claim_rescue(searches: Searches, found: Ladders) -> None:
    alone, guarded = map(found.solved_after_the_turn, _variants(GAMMAS[-1])[1:])
    gains = guarded.sum(axis=1) - alone.sum(axis=1)
    verdict = above(share(gains[gains != 0] > 0), 0.5)  # the sign test
    if verdict == UNDECIDED:
        verdict = verdict.because(
            f"The two differ on {np.count_nonzero(gains)} of the ladders, which is too few, or too "
            "evenly split, to rule out chance."
        )
    searches.claim(
        f"After misleading tasks at γ = {GAMMAS[-1]}, the stack solves within the budget what "
        "adaptation alone does not",
        PAPER_OUR_MARK,
        searches.unless_shortened(verdict, (YES, NO)),  # each rests on tasks whose budget ran out
        f"within {found.budget:,} steps each, {guarded.sum()} of {guarded.size} tasks with the "
        f"stack, {alone.sum()} without; it solves more on {(gains > 0).sum()} of {len(gains)} "
        f"ladders, and fewer on {(gains < 0).sum()}",
        published="with the stack all tasks at every γ; without it only at small γ",
    )


def _film(tests: Sequence[Test], solutions: list[Solution]) -> list[Film]:
    """The way out of the last of these mazes that was solved, if any was."""
    solved = [(test, s.trail) for test, s in zip(tests, solutions, strict=True) if s.trail]
    return [Film.of(test, trail, "a", "the program found") for test, trail in solved[-1:]]


def _row(plain: Ladders, misleading: Ladders, method: Method) -> list[str]:
    solved = plain.solved(method), misleading.solved_after_the_turn(method)
    return [
        list(_KEY)[(method != PLAIN) + method.stack],
        f"{method.gamma}" if method != PLAIN else "",
        plain.last_search(method).median().in_words(",.0f", interval=False),
        plain.speed_up(method).in_words(".1f") if method != PLAIN else "",
        *(f"{each.sum()} of {each.size}" for each in solved),
    ]


def _programs(tests: Sequence[Test], solutions: list[Solution], inches: float) -> Figure:
    """Each maze has its program beneath it, so a row is as high as its longest program needs."""
    across = min(3, len(tests))
    lines = [len(solution.description.splitlines()) for solution in solutions]
    texts = [0.15 * max(lines[first : first + across]) for first in range(0, len(lines), across)]
    heights = [height for text in texts for height in (inches, text)]
    size = inches * across + 0.2, sum(heights) + 0.35 * len(texts)
    figure = Figure(size, style.DPI, layout="constrained")
    cells = figure.subplots(len(heights), across, squeeze=False, height_ratios=heights)
    cases = zip(cells[::2].flat, cells[1::2].flat, tests, solutions, strict=True)
    for maze, text, test, solution in cases:
        style.show_picture(maze, draw_paths(test.task.board, filter(None, [solution.trail])))
        maze.set_title(test.name, fontsize=10, loc="left")
        maze.set_anchor("W")
        text.set_axis_off()
        text.text(0, 1, solution.description, fontsize=8.5, va="top", in_layout=False)
    return figure


def _variants(gamma: float) -> tuple[Method, ...]:
    return PLAIN, Method(gamma), Method(gamma, True)


def _across_gamma(plain: Ladders, misleading: Ladders) -> Figure:
    titles = "A ladder's last task", "After misleading tasks"
    figure, (left, right) = style.grid(titles, 2.0, _KEY, left=0.6, gap=0.7)
    places = range(len(GAMMAS))
    for methods, look in zip(zip(*map(_variants, GAMMAS), strict=True), _KEY.values(), strict=True):
        steps = np.stack([plain.steps(m)[:, -1] for m in methods], 1)
        style.middle_half(left, places, steps, look)
        solved = [100 * misleading.solved_after_the_turn(m).mean() for m in methods]
        right.plot(places, solved, **look)
    left.axhline(plain.budget, **style.MARK)
    style.fit_log(left.yaxis)
    right.set_ylim(-5, 105)
    for axes, unit in ((left, "steps of search"), (right, "tasks solved (%)")):
        axes.set(xticks=places, xticklabels=GAMMAS, xlabel="γ", ylabel=unit)
    return figure


def _by_task(kinds: dict[str, Ladders]) -> Figure:
    titles = [f"{kind}, γ = {gamma}" for kind in kinds for gamma in _SHOWN]
    figure, cells = style.grid(titles, 1.6, _KEY, left=0.6)
    for found, row in zip(kinds.values(), chunks(cells, len(_SHOWN)), strict=True):
        places, names = range(len(found.tests)), [test.name for test in found.tests]
        labels = [n.rpartition("-")[2] + "'" * n.startswith("mirrored") for n in names]
        for axes, gamma in zip(row, _SHOWN, strict=True):
            axes.axhline(found.budget, **style.MARK)
            for method, look in zip(_variants(gamma), _KEY.values(), strict=True):
                style.middle_half(axes, places, found.steps(method), look)
            axes.set(xticks=places, xticklabels=labels, xlabel="rung")
        style.fit_log(*(axes.yaxis for axes in row))
        row[0].set_ylabel("steps of search")
    return figure


SECTIONS = (large_maze, on_ladders)
