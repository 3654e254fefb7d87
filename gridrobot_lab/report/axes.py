"""The axis of a score."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from curricula.measures import DETOUR
from gridrobot_lab.report import style
from gridrobot_lab.report.scales import Scale

_WIDE = 20  # times the smallest size, from which an axis is logarithmic


def score_axis(axes: Axes, scale: Scale, scores: Any) -> None:
    """Fit the vertical axis to these scores and to the pass mark."""
    if scale.mark is not None:
        axes.axhline(scale.mark, **style.MARK)
    fit(axes.yaxis, scale, scores)


def fit(axis: Any, scale: Scale, scores: Any, ticks: int = 6) -> None:
    values = np.append(np.asarray(scores, float), np.nan if scale.mark is None else scale.mark)
    low, high = np.nanmin(values), np.nanmax(values)
    name = axis.axis_name
    if scale.name == DETOUR.name:
        low, high = 1, max(high, 2)
    elif scale.is_share:
        low, high = 0, 1
    if scale.name == DETOUR.name or (scale.is_positive and high > _WIDE * low):
        room = (high / low) ** 0.04
        style.log_axis(axis, style.round_numbers(low, high * room, ticks))
        low, high = low / room, high * room
    elif high < 0 and low < _WIDE * high:  # such as the returns of a few lives that fall and fall
        getattr(axis.axes, f"set_{name}scale")("symlog", linthresh=-high / 2)
        axis.minorticks_off()
        chosen = [-each for each in style.round_numbers(-high / 1.3, -low * 1.3, ticks - 1)]
        axis.set_ticks(chosen, map(style.short, chosen))
        low, high = low * 1.3, high / 1.3
    else:
        room = 0.05 * (high - low) or 0.1 * abs(high) or 0.1
        axis.axes.locator_params(name, nbins=ticks - 1)
        axis.set_major_formatter(style.short)
        low, high = low - room, high + room
    axis.axes.set(**{f"{name}lim": (low, high)})
