"""Titled pictures of boards in rows, without the cost of axes."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.transforms import Bbox, TransformedBbox

from gridrobot_lab.report import style
from gridrobot_lab.report.style import DPI, SMALL, WIDTH

_GAP = 0.12  # inches
_HIGHEST = 2.0

# A title, and what draws the picture so that it fits a width and a height in pixels.
Tile = tuple[str, Callable[[int, int], Any]]


def gallery(tiles: Sequence[Tile], across: int, zoom: float = 1) -> Figure:
    """With `zoom`, pictures are drawn small and enlarged, which enlarges the text in them."""
    across = min(across, len(tiles))
    width = (WIDTH - _GAP) / max(across, 3) - _GAP
    room = int(width * DPI / zoom), int(_HIGHEST * DPI / zoom)
    figure, top, placed = Figure(dpi=DPI), 0.0, []
    for first in range(0, len(tiles), across):
        titles = [style.wrapped(title, width) for title, _ in tiles[first : first + across]]
        pictures = [draw(*room) for _, draw in tiles[first : first + across]]
        scales = [zoom * min(1, room[0] / p.shape[1], room[1] / len(p)) / DPI for p in pictures]
        top += round(0.9 * style.height_of(titles) + _GAP, 2)
        placed += [
            (top, *each) for each in zip(range(across), titles, pictures, scales, strict=False)
        ]
        top += max(len(picture) * scale for picture, scale in zip(pictures, scales, strict=True))
    height = round(top + _GAP, 2)
    figure.set_size_inches(round(across * (width + _GAP) + _GAP, 2), height)
    inches = figure.dpi_scale_trans
    for top, column, title, picture, scale in placed:
        middle, y = _GAP + column * (width + _GAP) + width / 2, height - top
        figure.text(middle, y + 0.03, title, size=SMALL, ha="center", va="bottom", transform=inches)
        high, wide = (side * scale for side in picture.shape[:2])
        box = Bbox.from_bounds(round((middle - wide / 2) * DPI) / DPI, y - high, wide, high)
        smoothing = "none" if scale == 1 / DPI else "antialiased"
        image = BboxImage(TransformedBbox(box, inches), interpolation=smoothing, data=picture)
        figure.add_artist(image)
    return figure
