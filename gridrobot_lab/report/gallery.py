"""Titled pictures of boards in rows, without the cost of axes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from PIL import Image

from curricula import Test
from gridrobot_lab.report import style
from gridrobot_lab.report.saving import Drawing
from gridrobot_lab.report.splitting import paged
from gridrobot_lab.report.style import DPI, SMALL, WIDTH

_GAP = 0.12  # inches
_HIGHEST = 2.0

# A title, and what draws the picture so that it fits a width and a height in pixels.
Tile = tuple[str, Callable[[int, int], Any]]


class _Pixels(Artist):
    """A picture at the figure's own resolution, which needs none of an image's resampling."""

    def __init__(self, picture: Image.Image, corner: tuple[float, float]) -> None:
        super().__init__()
        self._rows, self._corner = np.asarray(picture.convert("RGBA"))[::-1].copy(), corner

    def draw(self, renderer: Any) -> None:
        context = renderer.new_gc()
        renderer.draw_image(context, *self.get_transform().transform(self._corner), self._rows)
        context.restore()


def _fitted(draw: Callable[[int, int], Any], width: float, zoom: float) -> Image.Image:
    room = width * DPI, _HIGHEST * DPI
    picture = Image.fromarray(draw(int(room[0] / zoom), int(room[1] / zoom)))
    scale = min(zoom, room[0] / picture.width, room[1] / picture.height)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.LANCZOS)


def gallery(
    tiles: Sequence[Tile], across: int, tests: Sequence[Test] = (), zoom: float = 1
) -> list[Drawing]:
    """As many figures as the rows need. Pictures of `tests` with wide boards need less room.

    With `zoom`, pictures are drawn small and enlarged, which enlarges the text in them.
    """
    across = min(across, len(tiles))
    width = (WIDTH - _GAP) / max(across, 3) - _GAP
    layouts = (layout for test in tests for layout in test.task.board.layouts)
    height = max((width * each.rows / each.cols for each in layouts), default=_HIGHEST)
    titled = [(style.wrapped(title, width), draw) for title, draw in tiles]
    rows = [titled[first : first + across] for first in range(0, len(titled), across)]
    parts = paged(rows, _above(titled) + min(height, _HIGHEST), _GAP)
    return [partial(_draw, part, across, width, zoom) for part in parts]


def _above(tiles: Sequence[Tile]) -> float:
    return 0.9 * style.height_of(title for title, _ in tiles) + _GAP


def _draw(part: Sequence[Sequence[Tile]], across: int, width: float, zoom: float) -> Figure:
    rows, top = [], 0.0
    for tiles in part:
        pictures = [_fitted(draw, width, zoom) for _, draw in tiles]
        top += _above(tiles)
        rows.append((top, [title for title, _ in tiles], pictures))
        top += max(picture.height for picture in pictures) / DPI
    figure = Figure((across * (width + _GAP) + _GAP, height := top + _GAP), DPI)
    inches = figure.dpi_scale_trans
    for top, titles, pictures in rows:
        for column, (title, picture) in enumerate(zip(titles, pictures, strict=True)):
            x, y = _GAP + column * (width + _GAP) + width / 2, height - top
            figure.text(x, y + 0.03, title, size=SMALL, ha="center", va="bottom", transform=inches)
            pixels = _Pixels(picture, (x - picture.width / DPI / 2, y - picture.height / DPI))
            pixels.set_transform(inches)
            figure.add_artist(pixels)
    return figure
