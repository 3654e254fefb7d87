"""One look for all figures, without touching matplotlib's global state."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ("-", "--", ":", "-.")


def plain(text: object, longest: int = 48) -> str:
    """A user's text for matplotlib, which would take `$a$` for mathematics."""
    full = str(text)
    return (full if len(full) <= longest else full[: longest - 1] + "…").replace("$", r"\$")


def line(index: int) -> dict[str, Any]:
    """The colour and dashes of the series with this index."""
    dashes = _DASHES[index // len(COLOURS) % len(_DASHES)]
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": dashes}


def panels(
    count: int, across: int = 3, size: tuple[float, float] = (3.4, 2.5), **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels in rows of `across`, each of `size` inches."""
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure((size[0] * across + 0.4, size[1] * down + 0.4), layout="constrained")
    grid = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8.5)
    for axes in grid[count:]:
        axes.remove()
    return figure, grid[:count]


def legend(figure: Figure, names: Sequence[str], styles: Sequence[Any] | None = None) -> None:
    """A key beneath the panels. By default, the nth name has the style `line(n)`."""
    handles = [Line2D([], [], **(styles[i] if styles else line(i))) for i in range(len(names))]
    labels = [plain(name) for name in names]
    across = max(1, int(figure.get_figwidth() / (0.7 + 0.075 * max(map(len, labels)))))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(names) / across))
    figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)


def show_picture(axes: Axes, image: Any) -> None:
    axes.imshow(image, interpolation="antialiased")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
