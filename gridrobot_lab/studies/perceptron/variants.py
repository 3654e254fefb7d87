"""Whether thresholds, noise or a smooth response change the picture."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridrobot_lab.report.style import SMALL, Style, grid, line, spaced
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, Verdict, all_of, over_cases
from gridrobot_lab.studies.perceptron import curves
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import OUTCOME, Lives
from gridrobot_lab.studies.perceptron.table import TUNED_TOLERANCE
from gridrobot_lab.studies.study import NUMBERS, PAPER_OUR_MARK

Pairs = dict[str, tuple[Lives, Lives]]  # by the change: with the blind update, and without


def section(lessons: Lessons) -> None:
    plain, changes = lessons.plan.variants["none"], lessons.plan.variants.items()
    pairs = {name: (lessons[c], lessons[replace(c, ratio=0.0)]) for name, c in changes}
    same = {name: _same(lessons[plain].exponent().value, *pair) for name, pair in pairs.items()}
    lessons.heading("Thresholds, noise, smooth response")
    lessons.text(
        "The teacher's threshold is in standard deviations of its potential, and the pupil learns "
        "its own. The teacher's noise is the chance that it marks an answer wrongly. Noise on the "
        "potential h, and the softness in the response h/√(h² + softness²), are in the units of h, "
        f"whose standard deviation is {plain.start_size * plain.inputs**0.5:g} at the start."
    )
    lessons.table(
        ["Change", *OUTCOME, "Converged with a1 = 0", "Same picture"],
        [[n, *lives.outcome, unblind.count, same[n]] for n, (lives, unblind) in pairs.items()],
        f"{plain.label}, Q = {plain.periods:,}. The picture is the same if most lives converge, "
        f"with p within {TUNED_TOLERANCE} of the plain rule's, and most fail with a1 = 0.",
        NUMBERS,
    )
    caption = (
        "The median error of the lives with the commoner fate; the keys tell how many those are, "
        "with and without the blind update. With a1 = 0, a soft response can shrink the weights to "
        "zero."
    )
    lessons.figure(_figure(pairs), "variants", caption)
    del same["none"]
    kept, changed, unclear = (
        ", ".join(n for n in same if same[n] == k) or "none" for k in (YES, NO, UNDECIDED)
    )
    lessons.claim(
        "Thresholds, noise and a smooth response leave the picture unchanged",
        PAPER_OUR_MARK,
        lessons.at_full_length(over_cases(same.values(), "changes")),
        f"Within {plain.periods:,} periods. Unchanged: {kept}. Changed: {changed}. "
        f"Undecided: {unclear}.",
    )


def _same(plain: float, lives: Lives, unblind: Lives) -> Verdict:
    """Most lives converge with about the plain rule's exponent, and most fail with a1 = 0."""
    near = lives.near(plain, TUNED_TOLERANCE)
    if np.isnan(plain):
        near = UNDECIDED.because("No life of the plain rule converged.")
    return all_of([near, lives.most_converge, unblind.most_fail])


def _majority(axes: Axes, lives: Lives, look: Style) -> int:
    """Draw the median of the lives with the commoner fate, and return their number.

    That of all lives might be like none.
    """
    rows = lives.passed == (lives.passed.mean() > 0.5)
    curves.plot(axes, lives.condition, np.median(lives.error[rows], axis=0), look)
    return int(rows.sum())


def _figure(pairs: Pairs) -> Figure:
    """A panel for each kind of change, which has a mild and a strong form."""
    plain, *changed = pairs
    titles = [name.rpartition(" ")[0].capitalize() for name in changed[::2]]
    key = {"a₁/a₂ = 0.2": {"color": "black"}, "a₁ = 0": {"color": "black", "linestyle": ":"}}
    figure, panels = grid(titles, 1.8, key, across=2, left=0.6)
    for axes, mild, strong in zip(panels, changed[::2], changed[1::2], strict=True):
        for number, name in enumerate((plain, mild, strong)):
            look = line((6, 0, 1)[number]) | spaced(number, 3)
            lives = _majority(axes, pairs[name][0], look | {"linestyle": "-"})
            unblind = _majority(axes, pairs[name][1], look | {"linestyle": ":"})
            axes.lines[-2].set_label(f"{name.rpartition(' ')[2]} ({lives}, {unblind} lives)")
        axes.legend(frameon=False, fontsize=SMALL, loc="lower left")
    curves.error_axes(panels, pairs[plain][0].condition)
    panels[2].set_ylabel("error e")
    return figure
