"""A board's own picture: its colours, its cells and its starts. Importing this loads pygame."""

import io
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.boards.grid import Cell
from gridrobot_env.support.checks import whole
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
PIT = (112, 42, 96)
AMBER = (226, 150, 0)
_GOAL_COLOURS = (
    (150, 200, 244),
    (244, 176, 204),
    (232, 220, 104),
    (196, 180, 236),
    (120, 212, 212),
    (212, 184, 152),
    (132, 208, 160),
)
MARK_WAYS = (3, 1, 0)  # the direction in which each mark points
_MOST_RINGS = 8  # of more starts, each gets a dot


class Drawable(Protocol):
    """What a picture shows of a board. `Board` lies above this module, as it shows itself."""

    @property
    def shape(self) -> Cell: ...
    @property
    def starts(self) -> list[Cell]: ...
    @property
    def walls(self) -> NDArray[np.bool_]: ...
    @property
    def goals(self) -> NDArray[np.bool_]: ...
    @property
    def goal_letters(self) -> str: ...
    @property
    def holes(self) -> NDArray[np.bool_]: ...
    @property
    def marks(self) -> NDArray[np.uint8]: ...


def goal_colour(letter: str) -> Colour:
    """It depends on the letter alone, so a goal looks the same on every board."""
    return MEADOW if letter == "G" else _GOAL_COLOURS[(ord(letter) - ord("A")) % len(_GOAL_COLOURS)]


def encoded(image: Image, kind: str) -> bytes:
    import PIL.Image

    PIL.Image.fromarray(image).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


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


def oversampled(shape: Cell, cell_size: int) -> tuple[float, int]:
    """A figure's scale, and how many times too large that is. Shrinking it later smooths it."""
    fitted = fitting_scale(*shape, whole("cell_size", cell_size, 1, 256), 2048)
    shrink = 3 if fitted >= 8 else 1
    return fitted * shrink, shrink


def background(
    board: Drawable, scale: float, starts: list[Cell] | None = None, floor: Image | None = None
) -> pygame.Surface:
    """The board's first layout, with these starts in place of its own, on this floor."""
    rows, cols = board.shape
    kinds = board.walls + np.uint8(2) * board.goals
    colours = np.array([FLOOR, STONE, MEADOW], np.uint8).take(kinds, axis=0)
    if floor is not None:
        colours[kinds == 0] = floor[kinds == 0]
    letters = board.goal_letters
    if are_lettered := bool(letters.strip("G")):
        colours[board.goals] = list(map(goal_colour, letters))
    colours[board.holes] = FLOOR if scale >= 8 else PIT
    cells = surface_of(colours)
    size = (max(1, round(cols * scale)), max(1, round(rows * scale)))
    picture = (pygame.transform.scale if scale >= 1 else pygame.transform.smoothscale)(cells, size)
    if scale >= 8:
        thickness = max(1, round(scale / 32))
        for at in range(0, max(size), int(scale)):
            for line in ((at, 0, thickness, size[1]), (0, at, size[0], thickness)):
                picture.fill(LINES, line, pygame.BLEND_RGB_MIN)
        for row, col in np.argwhere(board.holes).tolist():
            pygame.draw.circle(picture, PIT, centre((row, col), scale), 0.43 * scale)
        marks = board.marks
        for row, col in np.argwhere(marks).tolist():
            way = MARK_WAYS[marks[row, col] - 1]
            arrowhead(picture, AMBER, centre((row, col), scale), way, 0.4 * scale)
    elif len(letters) <= 16 and not are_lettered:  # too small to see as cells
        for row, col in np.argwhere(board.goals):
            pygame.draw.circle(picture, (0, 158, 96), centre((row, col), scale), 6)
    if are_lettered and (scale >= 8 or len(letters) <= 16):
        for (row, col), letter in zip(np.argwhere(board.goals).tolist(), letters, strict=True):
            _letter(picture, (row, col), letter, scale)
    pygame.draw.rect(picture, STONE, picture.get_rect(), max(1, round(scale / 24)))
    starts = board.starts if starts is None else starts
    if len(starts) <= _MOST_RINGS:
        for start in starts:
            ring(picture, start, scale)
    elif scale >= 8:
        for start in starts:
            pygame.draw.circle(picture, (150, 154, 162), centre(start, scale), 0.09 * scale)
    return picture


def _letter(surface: pygame.Surface, cell: Cell, letter: str, scale: float) -> None:
    """It stands in the cell's corner, where no path hides it, or on a disc if cells are tiny."""
    if scale >= 8:
        text = label(letter, round(max(0.62 * scale, min(scale + 2, 18))))
        corner = cell[1] * scale + max(1, 0.08 * scale), cell[0] * scale + max(1, 0.07 * scale)
        surface.blit(text, corner)
        return
    text, disc = label(letter, 18), pygame.Rect(0, 0, 18, 18)
    disc.center = centre(cell, scale)
    disc.clamp_ip(surface.get_rect())
    pygame.draw.ellipse(surface, goal_colour(letter), disc)
    surface.blit(text, text.get_rect(center=disc.center))


def ring(surface: pygame.Surface, cell: Cell, scale: float) -> None:
    """A start."""
    radius, thickness = max(4, 0.36 * scale), max(1, round(scale / 16))
    pygame.draw.circle(surface, INK, centre(cell, scale), radius, thickness)


def arrowhead(surface: pygame.Surface, colour: Colour, at: Point, way: int, size: float) -> None:
    along = pygame.Vector2(DIRECTIONS[way][::-1]) * size
    tip, base, side = at + along, at - 0.7 * along, along.rotate(90) * 0.85
    pygame.draw.polygon(surface, colour, (tip, base + side, base - side))


def centre(cell: Cell, scale: float) -> Point:
    return (cell[1] + 0.5) * scale, (cell[0] + 0.5) * scale


def shrunk(surface: pygame.Surface, shrink: int) -> Image:
    """A figure that was drawn `shrink` times too large, as an array."""
    surface = pygame.transform.smoothscale_by(surface, 1 / shrink)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))


def side_by_side(boards: Sequence[Drawable]) -> bytes:
    """A PNG of these boards, for a notebook."""
    largest = max(max(board.shape) for board in boards)
    cell_size = max(1, min(32, 900 // (len(boards) * largest)))
    scale, shrink = oversampled((largest, largest), cell_size)
    images = [shrunk(background(board, scale), shrink) for board in boards]
    height = max(map(len, images))
    margins = (((0, height - len(image)), (0, 12), (0, 0)) for image in images)
    padded = [np.pad(i, m, constant_values=255) for i, m in zip(images, margins, strict=True)]
    return encoded(np.hstack(padded)[:, :-12], "PNG")
