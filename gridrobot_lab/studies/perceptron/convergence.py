"""Where learning converges, and whether the paper's coarse-grained map or our theory tells that."""

import numpy as np

from agents.perceptron import theory
from gridrobot_lab.report import verdicts
from gridrobot_lab.report.heat import Heat, heat_maps
from gridrobot_lab.report.scales import Scale
from gridrobot_lab.report.style import BLUE, RED, Style, fit_log, grid
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, Verdict, above, certain
from gridrobot_lab.results.statistics import Estimate, median
from gridrobot_lab.studies.perceptron import curves, plan
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import Lives
from gridrobot_lab.studies.perceptron.plan import MAP_PERIODS, RATIOS, START_SIZE, Condition, Floats
from gridrobot_lab.studies.study import OURS, PAPER, PAPER_OUR_MARK

_MOSTLY = 0.9  # the share of outcomes that a theory must predict


def convergence_map(lessons: Lessons) -> None:
    cell = lessons.plan.cell(100, 15)
    lessons.heading("Where it converges")
    lessons.text(
        "Below a critical a1/a2, the weights shrink to nearly nothing before the pupil has learned "
        "enough, and it stalls. Far above, they grow so fast that learning is slow. For "
        f"{cell.label} and σ = {START_SIZE}, the large-N equations put the critical ratio at "
        f"{cell.critical_ratio:.3f}. The paper's {cell.ratio} is so near it that chance decides: "
        f"{lessons[cell].count} lives converge."
    )
    maps = [_heat(lessons, size) for size in plan.START_SIZES]
    rows, columns = ([f"{value:g}" for value in each] for each in (MAP_PERIODS, RATIOS))
    lessons.figures(
        heat_maps(maps, rows, columns, ("a₁/a₂", "period L"), Scale("error", False)),
        "convergence-map",
        f"N = 100 and a2 = 0.05/N, after {lessons.plan.map_patterns:,} patterns. A cell has the "
        "share of lives that converged, and beneath it their median final error, which gives its "
        "shade. In the framed cells, the large-N equations stall in an endless lesson, so a low "
        "error may yet climb back. In the others, 0% means slow learning.",
    )


def _heat(lessons: Lessons, size: float) -> Heat:
    cells = [[lessons[lessons.plan.map[size, period, r]] for r in RATIOS] for period in MAP_PERIODS]
    return Heat(
        f"Start size σ = {size:g}",
        [[lives.final_error for lives in row] for row in cells],
        [[f"{each.passed.mean():.0%}\n{each.final_error:.3f}" for each in row] for row in cells],
        [[each.condition.stalls for each in row] for row in cells],
    )


def blind_update_needed(lessons: Lessons) -> None:
    both = (*lessons.plan.unblind, *lessons.plan.map.values())
    cells = [cell for cell in both if cell.ratio == 0 and cell.period >= 5]
    lessons.claim(
        "No convergence for a1 = 0 when L ≥ 5: the blind update is needed",
        PAPER,
        lessons.at_full_length(certain(*(not lessons[cell].passed.any() for cell in cells))),
        f"{lessons.total(cells)} lives converge, over all start sizes, in lessons of "
        f"{lessons.plan.map_patterns:,} patterns or more.",
    )


def never_converge(lives: Lives) -> Verdict:
    if lives.most_fail == YES and lives.unfinished.any():
        return UNDECIDED.because("At large ratios the lesson ended while they were still learning.")
    return lives.most_fail


def narrow_ratios(lessons: Lessons) -> None:
    cases, ranges = [], []
    for period in plan.LONG_PERIODS:
        cells = {ratio: lessons[lessons.plan.map[START_SIZE, period, ratio]] for ratio in RATIOS}
        works = verdicts.any_of(cells[ratio].most_converge for ratio in (0.2, 0.25))
        outside = (never_converge(cells[ratio]) for ratio in RATIOS if not 0.15 <= ratio <= 0.3)
        cases.append(verdicts.all_of([works, *outside]))
        working = (f"{ratio:g}" for ratio in RATIOS if cells[ratio].passed.mean() >= 0.5)
        ranges.append(f"L = {period}: {', '.join(working) or 'none'}")
    lessons.claim(
        "For L ≥ 5, only a1/a2 of about 0.2–0.25 converges",
        PAPER_OUR_MARK,
        lessons.at_full_length(verdicts.over_cases(cases, "values of L")),
        f"Ratios at which at least half the lives converge from σ = {START_SIZE}, within "
        f"{lessons.plan.map_patterns:,} patterns: {'; '.join(ranges)}. A yes allows 0.15 to 0.3.",
    )


def large_n_predicts(lessons: Lessons) -> None:
    cases = [
        lives.most_converge if lives.converges(lives.condition.predicted()) else lives.most_fail
        for lives in (lessons[cell] for cell in lessons.plan.map.values())
    ]
    right, wrong, unclear = map(cases.count, (YES, NO, UNDECIDED))
    verdict = above(Estimate(*(n / len(cases) for n in (right, right, right + unclear))), _MOSTLY)
    if verdict == UNDECIDED:
        verdict = verdict.because(f"In {unclear} cells, the lives have no clear majority.")
    lessons.claim(
        "The large-N equations predict when learning converges",
        OURS,
        lessons.at_full_length(verdict),
        f"Of the map's {len(cases)} cells, they agree with a clear majority of lives in {right}, "
        f"and disagree with one in {wrong}. A yes needs {_MOSTLY:.0%}.",
    )


def coarse_map(lessons: Lessons) -> None:
    lives = lessons[cell := lessons.plan.cell(100, 15)]
    converges: Style = {"color": BLUE, "linewidth": 0.9}
    fails: Style = {"color": RED, "linewidth": 1.1, "linestyle": ":"}
    titles = f"Equation 9, a₁/a₂ = {cell.ratio:g}", f"Simulation, {cell.label}"
    key = {"converges": converges, "does not": fails, "condition 11 holds below": curves.THEORY}
    figure, (mapped, simulated) = grid(titles, 2.0, key)
    for z in np.linspace(0.05, 1.35, 14):
        path = theory.coarse_map(z, cell.ratio, 1.0, 300, c=0.1)
        mapped.plot(path, **converges if path[-1] < 2 * cell.ratio else fails)
    for errors, passed in zip(lives.error[: curves.MOST_LIVES], lives.passed, strict=False):
        curves.plot(simulated, cell, 2 * errors, converges if passed else fails)
    for axes in (mapped, simulated):
        axes.axhline(2 * cell.ratio, **curves.THEORY)
        axes.set_ylim(0, 1.4)
    mapped.set(xlabel="steps of the map, c·a₂ = 0.1", ylabel="z = 2e")
    simulated.set_xlabel("periods Q")
    fit_log(simulated.xaxis, ends=(10, cell.periods))
    caption = (
        "The paper's map sends every start above the dashed line to z = 1, which is guessing. "
        "The simulated lives start near z = 1."
    )
    lessons.figure(figure, "coarse-map", caption)

    cells = [lessons[cell] for cell in lessons.plan.map.values()]
    foreseen = np.array([_meet_11(each.condition, each.error[:, 0]) for each in cells])
    happened = np.array([each.passed for each in cells])
    right, unfinished = foreseen == happened, np.array([each.unfinished for each in cells])
    # The cells share their seeds, so a seed's share is one draw.
    least, most = (median(each.mean(axis=0)) for each in (right & ~unfinished, right | unfinished))
    lessons.claim(
        "The coarse-grained map, equations 8 to 12, predicts when learning converges",
        PAPER_OUR_MARK,
        lessons.at_full_length(above(least._replace(high=most.high), _MOSTLY, ".0%")),
        f"From their starts it predicts the fate of {right.mean():.0%} of the lives in the map of "
        f"convergence, or of at most {(right | unfinished).mean():.0%} if those that were still "
        f"learning count for it. A yes needs {_MOSTLY:.0%}. It foresees "
        f"{foreseen[happened].sum():,} of the {happened.sum():,} that converge. By equation 9, no "
        "guessing pupil learns with a1/a2 below about 0.5.",
    )
    long = [each for each in cells if each.condition.period >= 5]
    met = [flag for each in long for flag in _meet_11(each.condition, each.error[each.passed, -1])]
    verdict = certain(all(met)) if met else UNDECIDED.because("No life converged.")
    lessons.claim(
        "Convergence requires condition 11, a1/a2 > e, in the end",
        PAPER,
        lessons.at_full_length(verdict),
        f"Of the map's {len(met):,} lives that converge with L ≥ 5, {sum(met):,} end so.",
    )


def _meet_11(cell: Condition, errors: Floats) -> list[bool]:
    return [z < 1 and theory.coarse_falls(z, cell.ratio * cell.a2, cell.a2) for z in 2 * errors]


SECTIONS = (convergence_map, blind_update_needed, narrow_ratios, large_n_predicts, coarse_map)
