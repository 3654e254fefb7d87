"""The paper's Figures 1 to 4, redrawn from our lives, and its claims about the rules in them."""

import numpy as np

from gridrobot_lab.report.style import BLACK, GREEN, RED, SMALL, Style, grid, line
from gridrobot_lab.report.verdicts import NO, over_cases
from gridrobot_lab.studies.perceptron import curves
from gridrobot_lab.studies.perceptron.curves import BY_PERIOD, LABELLED, THEORY, median_curve
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import LEARNED, shown
from gridrobot_lab.studies.perceptron.plan import LONG_PERIODS, START_SIZE, Condition
from gridrobot_lab.studies.perceptron.table import FIXED_TOLERANCE, TUNED_TOLERANCE
from gridrobot_lab.studies.study import PAPER

_ONE_LIFE: dict[str, Style] = {
    "e, by overlap": curves.PLAIN,
    "e, tested": curves.PLAIN | {"marker": "o", "markersize": 2.5, "linestyle": ""},
    "1 − P": {"color": GREEN, "linestyle": "-."},
    "other lives": curves.FAINT,
}


def figure_1(lessons: Lessons) -> None:
    plan, stalled = lessons.plan, {"color": "0.3", "linestyle": ":"}
    titles = ("Perceptron rule, a₁ = 0", "2-Hebb, a₁/a₂ = 0.2", "Tuned by equation 7")
    key = curves.period_key(BY_PERIOD) | {"stalled": stalled, "theory": THEORY}
    figure, (unblind, fixed, tuned) = grid(titles, 2.0, key, left=0.6)
    for cell in plan.unblind:
        median_curve(unblind, lessons[cell], BY_PERIOD[cell.period])
    with_fixed_rates = {period: lessons[plan.cell(200, period)] for period in LONG_PERIODS}
    for period, lives in with_fixed_rates.items():
        for rows, dashes in ((lives.passed, "-"), (~lives.passed, ":")):
            if rows.any():
                median_curve(fixed, lives, BY_PERIOD[period] | {"linestyle": dashes}, rows)
        if lives.expected is not None:
            curves.plot(fixed, lives.condition, lives.expected, THEORY)
    ours = plan.tuned(200)
    for cell, name, dashes in ((ours, "our reading", "-"), (plan.printed[ours], "printed", ":")):
        median_curve(tuned, lessons[cell], BY_PERIOD[15] | {"linestyle": dashes})
        end = cell.periods, lessons[cell].final_error
        tuned.annotate(name, end, (-2, -11), textcoords="offset points", ha="right", size=SMALL)
    curves.error_axes([unblind, fixed, tuned], ours)
    caption = (
        "The paper's Figure 1. N = 200: the median error over lives, in a band that holds half of "
        "them. In the middle, the lives that converged are drawn apart from those that did not; "
        f"they are {', '.join(lives.count for lives in with_fixed_rates.values())}."
    )
    lessons.heading("The paper's Figures 1 to 4")
    lessons.figure(figure, "figure-1", caption)

    printed = plan.printed.values()
    lessons.claim(
        "Rates tuned by equation 7, as printed, converge",
        PAPER,
        lessons.at_full_length(over_cases((lessons[c].most_converge for c in printed), "cells")),
        f"{lessons.total(printed)} lives converge. With e read as the coarse-grained z, "
        f"{lessons.total(plan.printed)} do.",
    )
    lives = lessons[next(cell for cell in plan.unblind if cell.period == 2)]
    verdict, lowest = lives.most_converge, np.median(lives.error.min(axis=1))
    if verdict == NO and lowest < LEARNED:
        verdict = verdict.because("The error falls at first, but it climbs back.")
    lessons.claim(
        "L = 2 may converge even with a1 = 0",
        PAPER,
        lessons.at_full_length(verdict),
        f"{lives.count} lives converge at N = {lives.condition.inputs}. The median error falls to "
        f"{lowest:.3f} and ends at {lives.final_error:.3f}. A larger start puts off the relapse: "
        f"from σ = 1, {lessons[plan.map[1.0, 2, 0.0]].count} lives in the map of convergence still "
        "count.",
    )


def classic_rules(lessons: Lessons) -> None:
    perceptron, hebb = lessons[lessons.plan.perceptron_rule], lessons[lessons.plan.hebb_rule]
    claimed: Style = {"color": BLACK, "linestyle": ":"}
    cases = (perceptron, 1, "Perceptron rule"), (hebb, 0.5, "Hebb's rule")
    key = {"median over lives, L = 1": line(6) | {"linestyle": "-"}, "claimed slope": claimed}
    figure, both = grid([f"{name}: claimed p = {p}" for _, p, name in cases], 2.0, key, **LABELLED)
    for axes, (lives, p, _) in zip(both, cases, strict=True):
        median_curve(axes, lives, BY_PERIOD[1])
        late = np.array([0.1, 1])
        axes.plot(lives.condition.periods * late, lives.final_error * late**-p, **claimed)
        curves.error_axes([axes], lives.condition)
    caption = (
        "The two classic rules, from zero weights: the median error over all lives, and the slope "
        "that the paper claims."
    )
    lessons.figure(figure, "classic-rules", caption)

    if (verdict := perceptron.near(1, TUNED_TOLERANCE)) == NO and not verdict.reason:
        verdict = verdict.because("Only the curve from zero weights is a power law.")
    started = shown(lessons[lessons.plan.unblind[0]].exponent())
    lessons.claim(
        "L = 1 and a1 = 0, the perceptron rule, has p = 1",
        PAPER,
        lessons.at_full_length(verdict),
        f"From zero weights p = {perceptron.exponent_in_words}; the large-N equations tend to 1/3. "
        f"From σ = {START_SIZE} the same fit gives {started}, but on a curve that is no power law: "
        "it falls while the start weights shrink, and then levels off.",
    )
    lessons.claim(
        "L = 1 and a2 = 2·a1, Hebb's rule, has p = 0.5",
        PAPER,
        lessons.at_full_length(hebb.near(0.5, FIXED_TOLERANCE)),
        f"From zero weights p = {hebb.exponent_in_words}. A yes allows a gap of {FIXED_TOLERANCE}.",
    )


def figures_2_to_4(lessons: Lessons) -> None:
    _one_life(lessons, 2, lessons.plan.cell(200, 10), 0.33)
    _one_life(lessons, 3, lessons.plan.cell(100, 15), 0.168)
    _one_life(lessons, 4, lessons.plan.tuned(100, 2), 0.93)


def _one_life(lessons: Lessons, number: int, cell: Condition, published: float) -> None:
    """Of the lives that converged, or else of all, the one with the median exponent."""
    lives = lessons[cell]
    exponents, constants = lives.fit(lives.error)
    ranked = [life for life in np.argsort(exponents) if lives.passed[life] == lives.passed.any()]
    life = ranked[len(ranked) // 2]
    own = np.array([lives.error[life], lives.test_error[life], 1 - lives.overlap[life]])
    own[own <= 0] = np.nan
    key = _ONE_LIFE if lives.expected is None else _ONE_LIFE | {"theory": THEORY}
    figure, (whole, late) = grid([cell.label, "The fit window"], 2.2, key, **LABELLED)
    curves.plot(whole, cell, lives.error[: curves.MOST_LIVES], curves.FAINT)
    for values, look in zip(own, _ONE_LIFE.values(), strict=False):
        curves.plot(whole, cell, values, look)
    if lives.expected is not None:
        curves.plot(whole, cell, lives.expected, THEORY)
    curves.error_axes([whole], cell)
    whole.set_ylabel("error e, and 1 − P")

    x = np.log10(cell.records[kept := lives.in_window()])
    for values, look in zip(own[:2], _ONE_LIFE.values(), strict=False):
        late.plot(x, np.log10(values[kept]), **look)
    if lives.passed[life]:
        middle = np.log10(constants[life]) - exponents[life] * x.mean()
        digits = len(str(published).partition(".")[2])
        slopes = {"fit": (exponents[life], RED, "--"), "paper's slope": (published, BLACK, ":")}
        for name, (p, colour, dashes) in slopes.items():
            y = middle - p * (x - x.mean())
            late.plot(x, y, dashes, color=colour, label=f"{name}, p = {p:.{digits}f}")
        late.legend(frameon=False, fontsize=SMALL)
    late.set(xlabel="log₁₀ Q", ylabel="log₁₀ e")
    late.locator_params(axis="y", nbins=8, steps=[1, 2, 5, 10])
    caption = (
        f"The paper's Figure {number}. {lessons.plan.name(cell)}: {lives.count} lives converged, "
        f"with p = {shown(lives.exponent())}; the paper has {published}. In colour is the life "
        "with the median exponent."
    )
    lessons.figure(figure, f"figure-{number}", caption)


SECTIONS = (figure_1, classic_rules, figures_2_to_4)
