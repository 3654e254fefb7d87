"""What live frames and figures add to a board's picture, and how a figure is handed over."""

from pathlib import Path
from typing import Any

import numpy as np

from gridrobot_env.boards.drawing import PAPER, RED, centre, encoded, label, shrunk
from gridrobot_env.boards.drawing import Image as Image
from gridrobot_env.boards.drawing import pygame as pygame
from gridrobot_env.boards.grid import Cell
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import Place, expanded, write
from gridrobot_env.world import DIRECTIONS

_LEGIBLE = 27  # pixels before a figure is shrunk: the radius of a disc that holds a count


class Picture(np.ndarray[Any, np.dtype[np.uint8]]):
    """An RGB image as an array, which a notebook shows as a picture."""

    def _repr_png_(self) -> bytes | None:
        is_image = self.ndim == 3 and self.shape[2] == 3 and self.dtype == np.uint8 and self.size
        return encoded(self, "PNG") if is_image else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from a picture is a plain array."""
        return array[()] if return_scalar else array.view(np.ndarray)


def finish(surface: pygame.Surface, shrink: int, file: Place | None) -> Picture:
    """A figure that was drawn `shrink` times too large, as an array, and saved if asked."""
    import PIL.Image

    picture = shrunk(surface, shrink)
    if file is not None:
        kind = PIL.Image.registered_extensions().get(Path(file).suffix.lower(), "")
        if kind not in PIL.Image.SAVE:
            raise InputError(f"cannot save {file}: its name must tell a picture, such as a .png")
        if not expanded(file).parent.is_dir():
            raise InputError(f"cannot save {file}: there is no folder {Path(file).parent}")
        write(file, encoded(picture, kind))
    return picture.view(Picture)


def mark_bump(
    surface: pygame.Surface, cell: Cell, direction: int | None, scale: float, count: int = 1
) -> None:
    """A cross on the side that was hit (in the middle, if unknown), or a disc with the count."""
    down, right = (0, 0) if direction is None else DIRECTIONS[direction]
    x, y = centre(cell, scale)
    # A count needs a large share of a small cell. In a large one, discs must not hide each other.
    radius = max(2, 0.22 * scale, min(0.38 * scale, _LEGIBLE) * (count > 1))
    width, height = surface.get_size()
    x = min(max(x + right * scale / 2, radius), width - radius)
    y = min(max(y + down * scale / 2, radius), height - radius)
    pygame.draw.circle(surface, RED, (x, y), radius)
    if scale < 12:
        return
    if count > 1:
        text = label(str(count), round(radius * (2.1 if count < 100 else 1.47)), PAPER)
        surface.blit(text, text.get_rect(center=(x, y + radius / 15)))
    else:
        arm = radius / 2
        for tilt in (arm, -arm):
            ends = (x - arm, y - tilt), (x + arm, y + tilt)
            pygame.draw.line(surface, PAPER, *ends, max(1, round(scale / 16)))
