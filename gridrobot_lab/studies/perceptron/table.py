"""The paper's Table 1: our exponents, `exponents.csv`, and why some cells differ."""

import numpy as np
import polars as pl

from agents.perceptron import theory
from gridrobot_env.support.files import write
from gridrobot_lab.report.dots import Panel, dots, pair
from gridrobot_lab.report.style import ORANGE, SMALL, grid, line
from gridrobot_lab.report.verdicts import YES, over_cases
from gridrobot_lab.results.statistics import Estimate
from gridrobot_lab.studies.perceptron import curves
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import LEARNED, OUTCOME, RELAPSE, shown
from gridrobot_lab.studies.perceptron.plan import START_SIZE, TESTS, WINDOW, Condition
from gridrobot_lab.studies.study import NUMBERS, PAPER_OUR_MARK

FIXED_TOLERANCE, TUNED_TOLERANCE = 0.07, 0.1
_HEADER = ("Paper", "Ours", "Median matches", "Converged", "By test patterns", "Large-N theory")


def exponents(lessons: Lessons) -> None:
    plan, key = lessons.plan, {"paper": line(1) | {"color": ORANGE}, "ours": line(0)}
    names: list[str] = []
    marks = []
    for cell, (p, error) in plan.table.items():
        for each in filter(None, (cell, None if lessons.table_only else plan.uniform.get(cell))):
            both = Estimate(p, p - error, p + error), lessons[each].exponent()
            marks += pair(len(names), both, list(key.values()))
            names.append(f"{plan.name(each)} ({lessons[each].passed.sum()})")
    lessons.heading("Table 1")
    lessons.figures(
        dots(names, [Panel("", "exponent p", marks)], key),
        "table-1",
        "The exponents. Ours are medians with 95% intervals, and rest on the lives that "
        "converged, whose number is in brackets. The paper's have the errors that it gives.",
    )
    _claims(lessons)
    lessons.text(
        "The paper gives neither the start weights nor the fit window, so these two were "
        "calibrated against its table, on other seeds: normal start weights with "
        f"σ = {START_SIZE}, and a least-squares line through log e and log Q over the last "
        f"{WINDOW:.0%} of the periods. Nothing is fitted per cell. Fixed rates are a1 = 0.01/N and "
        "a2 = 0.05/N, and the teacher's weights are normal."
    )
    lessons.text(
        f"A life has converged if its error is below {LEARNED} all through that window, and ends "
        f"at most {RELAPSE:g} times its lowest value. Only those lives get an exponent. The error "
        "is arccos(P)/π, with P the overlap of pupil and teacher. The paper's measure, on "
        f"{TESTS:,} test patterns, is beside it."
    )
    lessons.table(
        ["Cell", *_HEADER],
        [[plan.name(cell), *_row(lessons, cell)] for cell in plan.table],
        f"The exponent p at Q = {plan.periods:,}: medians of the lives that converged, with 95% "
        f"intervals. A match is within {FIXED_TOLERANCE}, or {TUNED_TOLERANCE} if tuned; a verdict "
        "asks that of the whole interval. Theory starts from the median start of the lives that "
        "converged.",
        NUMBERS,
    )
    rows = [
        {
            "inputs": cell.inputs,
            "period": cell.period,
            "tuned": bool(cell.tuning),
            "periods": cell.periods,
            "exponent": round(lessons[cell].exponent().value, 4),
            "converged": lessons[cell].passed.mean(),
        }
        for cell in plan.table
    ]
    write(lessons.folder / "exponents.csv", pl.DataFrame(rows).fill_nan(None).write_csv().encode())


def _tolerance(cell: Condition) -> float:
    return TUNED_TOLERANCE if cell.tuning else FIXED_TOLERANCE


def matches(lessons: Lessons, cell: Condition) -> bool:
    gap = abs(lessons[cell].exponent().value - lessons.plan.table[cell].exponent)
    return gap <= _tolerance(cell)


def _row(lessons: Lessons, cell: Condition) -> list[object]:
    lives = lessons[cell]
    return [
        lessons.plan.table[cell],
        shown(lives.exponent()),
        "yes" if matches(lessons, cell) else "no",
        lives.count,
        shown(lives.exponent(tested=True)),
        "" if lives.expected is None else shown(float(lives.fit(lives.expected)[0])),
    ]


def _claims(lessons: Lessons) -> None:
    table = lessons.plan.table
    groups = {
        "fixed rates, N ≥ 100": [c for c in table if not c.tuning and c.inputs >= 100],
        "fixed rates, N = 50": [c for c in table if not c.tuning and c.inputs == 50],
        "tuned rates, N ≤ 100": [c for c in table if c.tuning and c.inputs <= 100],
        "tuned rates, N ≥ 200": [c for c in table if c.tuning and c.inputs >= 200],
    }
    for name, cells in groups.items():
        tolerance = _tolerance(cells[0])
        cases = {cell: lessons[cell].near(table[cell].exponent, tolerance) for cell in cells}
        others = "".join(
            f" {lessons.plan.name(c)}: {lessons[c].exponent_in_words}, against "
            f"{table[c].exponent:.2f}."
            for c in cells
            if cases[c] != YES
        )
        lessons.claim(
            f"The exponents are those of the paper's Table 1: {name}",
            PAPER_OUR_MARK,
            lessons.at_full_length(over_cases(cases.values(), "cells"), or_longer=False),
            f"{sum(matches(lessons, cell) for cell in cells)} of {len(cells)} medians lie within "
            f"{tolerance} of the paper's; a yes asks that of their intervals.{others}",
        )


def differences(lessons: Lessons) -> None:
    plan = lessons.plan
    lessons.heading("Cells that differ", folded=True)
    _error_floor(lessons, plan.long)
    lessons.text(
        "Uniform teacher weights have about a third of that floor, and the paper does not say "
        "which it used. With tuned rates, a larger start slows learning, so that the window falls "
        "on an earlier and flatter part of the curve. These controls test both causes. They were "
        "chosen after seeing the differences, and do not enter Table 1."
    )
    controls = [(cell, other, "uniform teacher") for cell, other in plan.uniform.items()]
    controls += [(c, other, f"σ = {other.start_size}") for c, other in plan.larger_start.items()]
    lessons.table(
        ["Cell", "Paper", "Ours", "Control", *OUTCOME],
        [
            [c.label, plan.table[c], shown(lessons[c].exponent()), change, *lessons[other].outcome]
            for c, other, change in controls
        ],
        "Each control changes one thing, on the same seeds.",
    )
    windows = (0.5, WINDOW, 0.9, 0.99)
    lessons.table(
        ["Cell", "Paper", *(f"Last {window:.0%}" for window in windows)],
        [
            [plan.name(cell), published, *(shown(lessons[cell].exponent(w).value) for w in windows)]
            for cell, published in plan.table.items()
        ],
        "The exponent by fit window. For a pure power law, a row would be constant.",
    )


def _error_floor(lessons: Lessons, cell: Condition) -> None:
    lives, predicted, final = lessons[cell], cell.predicted(), lessons[cell].error[:, -1]
    teachers = (cell.teacher(seed).weights for seed in lessons.seeds)
    floors = np.array([theory.error_floor(each, cell.ratio, cell.period) for each in teachers])
    lessons.text(
        "With fixed rates and few inputs, the error has a floor. On ±1 patterns the blind update "
        "pushes the weights slightly sideways, towards the largest ones, by an amount of order 1/N "
        "that depends on the shape of the teacher's weights. The teacher's pull fades with the "
        f"error, until the two balance. At {cell.label}, the median predicted floor is "
        f"{np.median(floors):.4f}. After {cell.periods:,} periods the median error is "
        f"{lives.final_error:.4f}, where the large-N equations have {predicted[-1]:.4f}, and p has "
        f"become {shown(lives.exponent())}."
    )
    titles = f"{cell.label}; Table 1's window is shaded", "Each life's floor"
    key = {"median over lives": curves.PLAIN, "large-N theory": curves.THEORY}
    figure, (lesson, ends) = grid(titles, 2.2, key, **curves.LABELLED)
    curves.plot(lesson, cell, lives.error[: curves.MOST_LIVES], curves.FAINT)
    curves.median_curve(lesson, lives, curves.PLAIN)
    curves.plot(lesson, cell, predicted, curves.THEORY)
    lesson.axvspan(*lessons.plan.periods * np.array([1 - WINDOW, 1]), color="#f0e9d8", zorder=0)
    curves.error_axes([lesson], cell)

    ends.plot(floors, final, "o", markersize=4, **curves.PLAIN)
    reach = 1.1 * max(floors.max(), final.max())
    ends.axline((0, 0), slope=1, label="equal", **curves.FAINT)
    ends.legend(frameon=False, fontsize=SMALL, loc="lower right")
    ends.set(xlim=(0, reach), ylim=(0, reach), xlabel="floor predicted from the teacher's weights")
    ends.set_ylabel(f"error at Q = {cell.periods:,}")
    ends.locator_params(nbins=5)
    caption = (
        "A lesson ten times as long as Table 1's. The floor is predicted to first order in 1/N: "
        f"the lives end at {min(final / floors):.1f} to {max(final / floors):.1f} times their own."
    )
    lessons.figure(figure, "error-floor", caption)


def equation_7(lessons: Lessons) -> None:
    lessons.heading("Equation 7", folded=True)
    lessons.code("a1 = (a/2)·e·(e + a/2)    a2 = a·e    a = 0.1/N")
    lessons.text(
        "As printed, e is a period's share of wrong answers. Then a1/a2 is about e/2, but the "
        "paper's condition 11 needs more than e. We read e as the z of equation 10, twice a "
        "running mean of that share (rate 0.01), which just meets the condition."
    )
    rows = [
        [lessons.plan.name(cell), name, *lessons[each].outcome]
        for cell, printed in lessons.plan.printed.items()
        for name, each in (("ours", cell), ("as printed", printed))
    ]
    lessons.table(["Cell", "Reading", *OUTCOME], rows, "The two readings, on the same seeds.")
