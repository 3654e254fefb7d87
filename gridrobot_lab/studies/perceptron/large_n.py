"""The simulation beside our equations for large N, and where those lead in the end."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from agents.perceptron import theory
from gridrobot_lab.report.style import fit_log, grid
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, Verdict, certain, over_cases
from gridrobot_lab.studies.perceptron.curves import BY_PERIOD, PLAIN, THEORY, period_key
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import Lives, shown
from gridrobot_lab.studies.perceptron.plan import LONG_PERIODS, Floats
from gridrobot_lab.studies.study import OURS

_WIDEST_BAND = 0.1  # as a share of the error; a wider band would hold a wrong theory too
_EQUATIONS = """\
λ = a1/a2    α = Q·L/N    w = |C|/(a2·N)    ε = arccos(P)/π

D     = λ² − (2λ − 1/L)·ε + (1 − 1/L)·ε²
dε/dα = −sin(πε) / (√(2π)·π·L·w) + D·cot(πε) / (2π·w²)
dw/dα = √(2/π)·[λ − (1 − 1/L)·ε − (1 − cos πε)/(2L)] + D/(2w)"""


class Agreement(NamedTuple):
    """Simulation against theory, at each record from α = 1 on."""

    times: Floats
    mean: Floats
    theory: Floats
    pointwise: Floats  # half the width of the mean's 95% interval
    band: Floats  # the same, for an interval that holds at all records of all curves at once

    def inside(self, half_width: Floats) -> int:
        return int((np.abs(self.mean - self.theory) <= half_width).sum())

    @property
    def verdict(self) -> Verdict:
        if self.inside(self.band) < len(self.times):
            return NO
        if (widest := (self.band / self.theory).max()) > _WIDEST_BAND:
            return UNDECIDED.because(
                f"The band reaches ±{widest:.0%}, and a yes needs it within ±{_WIDEST_BAND:.0%}."
            )
        return YES


def agreements(conditions: list[Lives]) -> list[Agreement]:
    """Student's intervals, with Bonferroni's correction for the band. NaN for a single life."""
    records, found = sum((lives.condition.times >= 1).sum() for lives in conditions), []
    for lives in conditions:
        cell, late = lives.condition, lives.condition.times >= 1
        errors, size = lives.error[:, late], len(lives.error)
        spread = stats.sem(errors) if size > 1 else np.full(errors.shape[1], np.nan)
        widths = (stats.t.isf(tail, size - 1) * spread for tail in (0.025, 0.025 / records))
        found.append(Agreement(cell.times[late], errors.mean(0), cell.predicted()[late], *widths))
    return found


def simulation(lessons: Lessons) -> None:
    cells = lessons.plan.large
    curves = agreements([lessons[cell] for cell in cells])
    key = {
        "mean of the lives": PLAIN,
        "large-N theory": THEORY,
        "95% pointwise": PLAIN | {"linewidth": 8, "alpha": 0.4},
        "95% simultaneous": PLAIN | {"linewidth": 8, "alpha": 0.15},
    }
    titles = [f"a₁/a₂ = {cell.ratio:g}, L = {cell.period}" for cell in cells]
    figure, panels = grid([*titles, *[""] * 4], 1.4, key, across=4, left=0.6)
    for axes in panels[5:]:
        axes.sharey(panels[4])
    for curve, top, bottom in zip(curves, panels[:4], panels[4:], strict=True):
        top.plot(curve.times, curve.mean, linewidth=2, **PLAIN)
        top.plot(curve.times, curve.theory, **THEORY)
        gap = 100 * (curve.mean / curve.theory - 1)
        for width, alpha in ((curve.band, 0.15), (curve.pointwise, 0.3)):
            half = 100 * width / curve.theory
            bottom.fill_between(curve.times, gap - half, gap + half, alpha=alpha, lw=0, **PLAIN)
        bottom.plot(curve.times, gap, **PLAIN)
        bottom.axhline(0, **THEORY)
        bottom.set_xlabel("time α = QL/N")
    fit_log(*(axes.xaxis for axes in panels), ticks=4)
    fit_log(*(axes.yaxis for axes in panels[:4]))
    panels[0].set_ylabel("error e")
    panels[4].set_ylabel("gap to theory, %")
    caption = (
        f"N = 1,000, from ε = 0.5 and w = {cells[0].start_length:.1f}, with nothing fitted. The "
        "simultaneous band holds for all records of all four curves at once (Student's t, with "
        "Bonferroni's correction)."
    )
    lessons.heading("Large N")
    lessons.code(_EQUATIONS)
    lessons.figure(figure, "large-n", caption)

    gaps = np.concatenate([np.abs(each.mean / each.theory - 1) for each in curves])
    evidence = (
        f"Of {len(gaps)} records on {len(curves)} curves, theory lies within the simultaneous 95% "
        f"band at {sum(each.inside(each.band) for each in curves)}, and within the pointwise 95% "
        f"interval at {sum(each.inside(each.pointwise) for each in curves)}. The median gap is "
        f"{np.median(gaps):.1%} of the error, and the largest {gaps.max():.1%}."
    )
    lessons.claim(
        "The simulation follows the large-N equations at N = 1,000",
        OURS,
        lessons.at_full_length(over_cases((curve.verdict for curve in curves), "curves")),
        evidence if lessons.lives > 1 else "One life gives no interval.",
    )


def limit(lessons: Lessons) -> None:
    """No lesson is long enough to show the limit, so the equations are followed on."""
    figure, (axes,) = grid([""], 2.2, period_key(LONG_PERIODS))
    times, limits, late, ours = np.geomspace(1e3, 1e12, 37), [], [], []
    for period in LONG_PERIODS:
        cell, look = lessons.plan.cell(200, period), BY_PERIOD[period]
        limits.append(theory.limit_exponent(cell.ratio, period))
        late.append(float(np.log10(np.divide(*cell.predicted(np.array([1e11, 1e12]))))))
        ours.append(shown(lessons[cell].exponent().value))
        slopes = np.gradient(np.log(cell.predicted(times)), np.log(times))
        axes.plot(np.log10(times), -slopes, **look)
        axes.axhline(limits[-1], color=look["color"], linewidth=0.5)
    axes.set(xlabel="log₁₀ of the time α = QL/N", ylabel="exponent p")
    caption = (
        "The exponent that the large-N equations have at each time, far beyond any simulation. "
        "The thin level lines are the limits claimed."
    )
    lessons.figure(figure, "limit", caption)
    lessons.claim(
        "In the large-N equations, p tends to min(1/2, 1/(2λL)), with λ = a1/a2",
        OURS,
        certain(*np.isclose(late, limits, atol=0.03)),
        f"For L = 5, 10, 15 that is {', '.join(map(shown, limits))}. Integrated to α = 10¹², the "
        f"equations give {', '.join(map(shown, late))}. The simulation at N = 200 and "
        f"Q = {lessons.plan.periods:,} has {', '.join(ours)}.",
    )


SECTIONS = (simulation, limit)
