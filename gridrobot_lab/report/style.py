"""One look for all figures, without touching matplotlib's global state."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D

from gridrobot_lab.report.fonts import FAMILY

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
BLUE, RED, GREEN, _, ORANGE, SKY, BLACK = COLOURS
_MARKERS = (("o", 4), ("s", 3.8), ("^", 4.5), ("D", 3.5), ("v", 4.5), ("*", 6.5), ("x", 5))
_DASHES = ("-", "--", "-.", ":")
STYLES = len(_MARKERS) * len(_DASHES)  # that differ without their colours
LINES_IN_PANEL = len(COLOURS)
# From dark blue through grey to light yellow, so that a sign shows in greyscale too.
SIGNED = "cividis"
WIDTH = 7.0  # inches: a journal's full page
DPI = 200
SMALL, TITLE = 7.5, 8.5  # points
LINE_HEIGHT = 0.15  # inches

Style = dict[str, Any]
MARK: Style = {"color": "0.45", "linewidth": 0.8, "linestyle": ":"}  # a pass mark or a limit


def plain(text: object) -> str:
    """A user's text for matplotlib, which would take `$a$` for mathematics."""
    return str(text).replace("$", r"\$")


@cache
def _ems(character: str) -> float:
    font = get_font(findfont(FAMILY))
    if not font.get_char_index(ord(character)):
        return 1.2
    font.set_size(72, 72)
    # Hinting widens small letters a little.
    return 1.04 * float(font.load_char(ord(character)).linearHoriAdvance) / 65536 / 72


def width_of(text: str, size: float = SMALL) -> float:
    """In inches, of its longest line."""
    return max(sum(map(_ems, line)) for line in text.split("\n")) * size / 72


def wrapped(text: object, inches: float, size: float = SMALL) -> str:
    """`plain` text in lines that fit. Nothing is left out."""
    lines = []
    for rest in str(text).split("\n"):
        while (fits := _fitting(rest, inches * 72 / size)) < len(rest):
            cut = max(rest.rfind(" ", 0, fits + 1), rest.rfind("-", 0, fits)) + 1 or fits
            lines.append(rest[:cut].rstrip())
            rest = rest[cut:]
        lines.append(rest)
    return plain("\n".join(lines))


def _fitting(text: str, ems: float) -> int:
    return max(1, int((np.cumsum([_ems(each) for each in text]) <= ems).sum()))


def height_of(texts: Iterable[str]) -> float:
    return LINE_HEIGHT * max((text.count("\n") + 1 for text in texts if text), default=0)


def line(index: int) -> Style:
    """The colour, dashes and marker of the series with this index."""
    marker, size = _MARKERS[index % len(_MARKERS)]
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": marker,
        "markersize": size,
    }


def spaced(number: int, count: int) -> Style:
    """A few markers on a dense line, staggered so that `count` equal lines all show."""
    return {"markevery": (0.3 * (number + 0.5) / count, 0.3)}


def middle_half(axes: Axes, along: Any, lives: Any, look: Style) -> None:
    """The median of the rows of `lives`, in a band that holds the middle half of them."""
    low, middle, high = np.percentile(lives, (25, 50, 75), axis=0)
    axes.fill_between(along, low, high, color=look["color"], alpha=0.2, linewidth=0)
    axes.plot(along, middle, **look)


def grid(
    titles: Sequence[str],
    height: float = 1.35,
    key: Mapping[str, Style] | None = None,
    *,
    across: int = 3,
    left: float = 0.52,
    gap: float = 0.42,
    below: float = 0.42,
    widest: float = 4.2,
) -> tuple[Figure, list[Axes]]:
    """Titled panels over a key, at a journal's width. All lengths are in inches.

    They are placed by arithmetic, which takes a third of the time of a layout engine.
    """
    across = min(across, len(titles))
    down = math.ceil(len(titles) / across)
    width = min(widest, (WIDTH - left - 0.2 - gap * (across - 1)) / across)
    full = left + across * width + gap * (across - 1) + 0.2
    titles = [wrapped(title, width + 0.2, TITLE) for title in titles]
    above = height_of(titles) + 0.1
    figure = Figure((full, down * (above + height + below)), DPI)
    if key:
        _legend(figure, key)
    top, cells = figure.get_figheight(), []
    for number, title in enumerate(titles):
        row, column = divmod(number, across)
        x, y = left + column * (width + gap), top - (row + 1) * (above + height) - row * below
        axes = figure.add_axes((x / full, y / top, width / full, height / top))
        axes.set_title(title, fontsize=TITLE, y=1, pad=4)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=SMALL, length=2.5, pad=2)
        axes.xaxis.set_label_coords(0.5, (0.21 - below) / height)
        axes.yaxis.set_label_coords((0.17 - left) / width, 0.5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set_fontsize(SMALL + 0.5)
        cells.append(axes)
    return figure, cells


def panels(
    count: int, across: int = 3, size: tuple[float, float] = (3.4, 2.5), **shared: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels of `size` inches in rows of `across`, which make room for any labels."""
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure((size[0] * across + 0.4, size[1] * down + 0.4), DPI, layout="constrained")
    cells = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for axes in cells:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8.5)
    for axes in cells[count:]:
        axes.remove()
    return figure, cells[:count]


def _legend(figure: Figure, key: Mapping[str, Style]) -> None:
    """A key beneath the panels, for which the figure grows."""
    names, handles = list(key), [Line2D([], [], **look) for look in key.values()]
    size, room = SMALL + 0.5, figure.get_figwidth() - 0.1
    handle = 5.3 * size / 72
    labels = [wrapped(name, room - handle, size) for name in names]
    across = max(1, int(room / (handle + max(width_of(label, size) for label in labels))))
    rows = math.ceil(len(names) / across)
    figure.set_figheight(figure.get_figheight() + rows * (height_of(labels) + 0.03) + 0.08)
    figure.legend(
        handles,
        labels,
        loc="lower center",
        ncols=math.ceil(len(names) / rows),
        frameon=False,
        fontsize=size,
        handlelength=3,
        columnspacing=1.5,
        borderaxespad=0.2,
    )


def log_axis(axis: Any, ticks: Iterable[float]) -> None:
    """Make an axis logarithmic, with only these ticks."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.minorticks_off()
    axis.set_ticks(chosen := list(ticks), map(short, chosen))


def fit_log(*shared: Any, ends: tuple[float, float] | None = None, ticks: int = 6) -> None:
    """Make these axes logarithmic and alike: between `ends`, or else around all that they show."""
    low = min(axis.get_minpos() for axis in shared)
    high = max(axis.get_data_interval()[1] for axis in shared)
    room = max(1.15, math.sqrt(3 * low / high))  # A narrower axis might hold no round number.
    low, high = ends or (low / room, high * room)
    for axis in shared:
        log_axis(axis, round_numbers(low, high, ticks))
        axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})


def round_numbers(low: float, high: float, most: int = 6) -> list[float]:
    """Ticks for a logarithmic axis."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 1.5, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
        ticks = [t for p in powers for step in steps if low <= (t := step * 10.0**p) <= high]
        if len(ticks) <= most:
            break
    return ticks[:: max(1, math.ceil(len(ticks) / most))]


def short(number: float, _: Any = None) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:g}{letter}"
    return f"{round(number, 12):g}"


def show_picture(axes: Axes, image: Any) -> None:
    axes.imshow(image, interpolation="antialiased")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def colour_key(axes: Axes, image: Any) -> None:
    """Beside a panel of a `grid`, which gives up the room."""
    figure: Any = axes.figure
    box, inch = axes.get_position(), 1 / figure.get_figwidth()
    axes.set_position((box.x0, box.y0, box.width - 0.55 * inch, box.height))
    bar = figure.add_axes((box.x1 - 0.47 * inch, box.y0, 0.1 * inch, box.height))
    top = round_numbers(image.get_clim()[1] / 3, image.get_clim()[1])[-1]
    figure.colorbar(image, bar).set_ticks((-top, 0, top), labels=[short(-top), "0", short(top)])
    bar.tick_params(labelsize=SMALL, length=2.5, pad=2)
