"""What live frames and figures share: colours, the board's background and the marks on it."""

import os
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.board import Board, Cell
from gridrobot_env.world import DIRECTIONS

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame as pygame

Image = NDArray[np.uint8]
Colour = tuple[int, int, int]
Point = tuple[float, float]

PAPER = (255, 255, 255)
FLOOR = (250, 250, 247)
LINES = (226, 227, 224)
STONE = (58, 64, 76)
MEADOW = (192, 228, 200)
INK = (33, 37, 45)
BLUE = (0, 104, 178)
RED = (213, 62, 20)


def surface_of(image: Image) -> pygame.Surface:
    """A surface that draws straight into `image`."""
    return pygame.image.frombuffer(image.data, (image.shape[1], image.shape[0]), "RGB")


@lru_cache(maxsize=512)
def label(text: str, size: int, colour: Colour = INK) -> pygame.Surface:
    pygame.font.init()
    return pygame.font.Font(None, size).render(text, True, colour)


def fitting_scale(rows: int, cols: int, largest_cell: int, largest_side: int) -> float:
    """Pixels for a cell: a whole number, unless the board has to shrink below that."""
    scale = min(largest_cell, largest_side / max(rows, cols))
    return int(scale) if scale >= 1 else scale


def background(board: Board, scale: float) -> pygame.Surface:
    """Floor, walls, goals and the start of the board's first layout."""
    rows, cols = board.shape
    kinds = board.walls + np.uint8(2) * board.goals
    cells = surface_of(np.array([FLOOR, STONE, MEADOW], np.uint8).take(kinds, axis=0))
    size = (max(1, round(cols * scale)), max(1, round(rows * scale)))
    picture = (pygame.transform.scale if scale >= 1 else pygame.transform.smoothscale)(cells, size)
    if scale >= 8:
        thickness = max(1, round(scale / 32))
        for at in range(0, max(size), int(scale)):
            for line in ((at, 0, thickness, size[1]), (0, at, size[0], thickness)):
                picture.fill(LINES, line, pygame.BLEND_RGB_MIN)
    elif board.goals.sum() <= 16:  # too small to see as cells
        for row, col in np.argwhere(board.goals):
            pygame.draw.circle(picture, (0, 158, 96), centre((row, col), scale), 6)
    pygame.draw.rect(picture, STONE, picture.get_rect(), max(1, round(scale / 24)))
    radius = max(4, 0.36 * scale)
    pygame.draw.circle(picture, INK, centre(board.start, scale), radius, max(1, round(scale / 16)))
    return picture


def centre(cell: Cell, scale: float) -> Point:
    return (cell[1] + 0.5) * scale, (cell[0] + 0.5) * scale


def mark_bump(
    surface: pygame.Surface, cell: Cell, direction: int | None, scale: float, count: int = 1
) -> None:
    """A cross on the side that was hit (in the middle, if unknown), or a disc with the count."""
    down, right = (0, 0) if direction is None else DIRECTIONS[direction]
    x, y = centre(cell, scale)
    radius = max(2, (0.38 if count > 1 else 0.22) * scale)
    width, height = surface.get_size()
    x = min(max(x + right * scale / 2, radius), width - radius)
    y = min(max(y + down * scale / 2, radius), height - radius)
    pygame.draw.circle(surface, RED, (x, y), radius)
    if scale < 12:
        return
    if count > 1:
        text = label(str(count), round(scale * (0.8 if count < 100 else 0.56)), PAPER)
        surface.blit(text, text.get_rect(center=(x, y + scale / 40)))
    else:
        arm = radius / 2
        for tilt in (arm, -arm):
            ends = (x - arm, y - tilt), (x + arm, y + tilt)
            pygame.draw.line(surface, PAPER, *ends, max(1, round(scale / 16)))
