"""How this study's pictures draw the error against the periods."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from gridrobot_lab.report.style import BLUE, Style, fit_log, line, middle_half, spaced
from gridrobot_lab.studies.perceptron.lives import Lives
from gridrobot_lab.studies.perceptron.plan import MAP_PERIODS, Condition, Floats

# Markers tell the periods apart, as dashes stand for stalling and for theory.
BY_PERIOD: dict[int, Style] = {
    period: line(index) | spaced(number, len(MAP_PERIODS)) | {"linestyle": "-"}
    for number, (period, index) in enumerate(zip(MAP_PERIODS, (6, 3, 0, 2, 1), strict=True))
}
PLAIN: Style = {"color": BLUE}
THEORY: Style = {"color": "black", "linestyle": "--", "linewidth": 1.1}
FAINT: Style = {"color": "#b9bdc4", "linewidth": 0.6}
LABELLED: dict[str, Any] = {"left": 0.6, "gap": 0.75}  # room for each panel's own vertical axis
MOST_LIVES = 100  # that are drawn one by one
_FIRST_SHOWN = 100  # periods; before that, nothing has been learned


def period_key(periods: Iterable[int]) -> dict[str, Style]:
    return {f"L = {period}": BY_PERIOD[period] | {"markevery": None} for period in periods}


def plot(axes: Axes, cell: Condition, errors: Floats, look: Style) -> None:
    """One curve, or one for each row. A logarithmic axis has no place for the first record."""
    axes.plot(cell.records[1:], errors[..., 1:].T, **look)


def median_curve(axes: Axes, lives: Lives, look: Style, rows: Any = slice(None)) -> None:
    middle_half(axes, lives.condition.records[1:], lives.error[rows, 1:], look)


def error_axes(panels: Sequence[Axes], cell: Condition) -> None:
    """Panels that share their axes, once all their lines are drawn."""
    fit_log(*(axes.xaxis for axes in panels), ends=(_FIRST_SHOWN, cell.periods))
    fit_log(*(axes.yaxis for axes in panels))
    for axes in panels:
        axes.set_xlabel("periods Q")
    panels[0].set_ylabel("error e")
