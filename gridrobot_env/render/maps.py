"""Still pictures of something for each cell: values, visits, or a policy's arrows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridrobot_env.boards import drawing
from gridrobot_env.boards.board import Board
from gridrobot_env.boards.catalogue import BoardLike, make_board
from gridrobot_env.boards.drawing import pygame
from gridrobot_env.boards.grid import Cell
from gridrobot_env.render import paint
from gridrobot_env.render.paint import Picture
from gridrobot_env.runlog import Trail
from gridrobot_env.support.checks import InputError, whole
from gridrobot_env.support.files import Place
from gridrobot_env.world import DIRECTIONS

_SHADES = np.array([(255, 250, 225), (250, 205, 110), (232, 120, 60), (150, 40, 50)])
_KEY = 30  # pixels


def draw_map(
    board: BoardLike,
    values: ArrayLike | None = None,
    file: Place | None = None,
    *,
    policy: ArrayLike | None = None,
    visits: Iterable[Sequence[Cell] | Trail] | None = None,
    cell_size: int = 32,
    layout: int = 0,
) -> Picture:
    """Shade a board's cells, draw arrows on them, or both, and return the RGB image.

    Args:
        board: anything that `board=` takes.
        values: a number for each cell, by row and column or flat as in `P`. NaN is left blank.
        file: where to save the picture as well.
        policy: an action for each cell (-1 for none), or a row of four values, whose best is drawn.
        visits: paths, as for `draw_paths`. In place of values, it shades how often a cell was met.
        cell_size: pixels for a cell; less on large boards, so that the picture fits 2,048.
        layout: which alternative to draw.
    """
    whole_board = make_board(board)
    shown = whole_board.alternative(whole("layout", layout, 0, len(whole_board.layouts) - 1))
    if visits is not None:
        if values is not None:
            raise InputError("give either values or visits: both would shade the cells")
        values = _count_visits(whole_board, layout, visits)
    scale, shrink = drawing.oversampled(shown.shape, cell_size)
    free = ~(shown.walls | shown.goals | shown.holes)

    floor, span, shares = None, None, np.zeros(shown.shape)
    if values is not None:
        numbers = _by_cell("values", values, whole_board, layout)[..., 0]
        if (known := free & np.isfinite(numbers)).any():
            span = numbers[known].min(), numbers[known].max()
            shares = np.where(known, numbers - span[0], 0) / (span[1] - span[0] or 1)
            floor = np.where(known[..., None], _shade(shares), drawing.FLOOR).astype(np.uint8)
    surface = drawing.background(
        shown, scale, floor=floor, starts=[] if len(shown.starts) > 1 else None
    )
    if policy is not None:
        if scale < 4:
            raise InputError("the board is too large for arrows: draw its values")
        actions = _actions(_by_cell("policy", policy, whole_board, layout, 4))
        for row, col in np.argwhere(free & (actions >= 0)).tolist():
            colour = drawing.PAPER if shares[row, col] > 0.7 else drawing.INK
            _arrow(surface, colour, drawing.centre((row, col), scale), actions[row, col], scale)
    return paint.finish(
        surface if span is None else _with_key(surface, *span, shrink), shrink, file
    )


def _count_visits(board: Board, layout: int, paths: Iterable[Any]) -> NDArray[np.float64]:
    counts = np.zeros(board.alternative(layout).shape)
    for path in paths:
        if not isinstance(path, Trail) or path.layout == layout:
            cells = np.reshape(path.cells(board) if isinstance(path, Trail) else path, (-1, 2))
            if ((cells < 0) | (cells >= counts.shape)).any():
                raise InputError("a path leaves the board")
            np.add.at(counts, tuple(cells.T), 1)
    return np.where(counts > 0, counts, np.nan)


def _by_cell(name: str, given: Any, board: Board, layout: int, row: int = 1) -> NDArray[Any]:
    """By row and column, with a last axis of 1 or of `row`."""
    array, shape = np.asarray(given, float), board.alternative(layout).shape
    states = len(board.layouts) * board.span[0] * board.span[1]
    for last in {(), (row,)}:
        if array.shape in ((*shape, *last), (shape[0] * shape[1], *last)):
            return array.reshape(*shape, -1)
        if array.shape == (states, *last):
            return array.reshape(len(board.layouts), *board.span, -1)[
                layout, : shape[0], : shape[1]
            ]
    raise InputError(f"{name} must have an entry for each cell of {shape}, not shape {array.shape}")


def _actions(policy: NDArray[Any]) -> NDArray[np.int64]:
    if policy.shape[-1] > 1:
        return np.where(np.ptp(policy, axis=-1) > 0, policy.argmax(axis=-1), -1)
    if not np.isin(policy, (-1, 0, 1, 2, 3)).all():
        raise InputError("a policy's actions are 0, 1, 2 or 3, and -1 for none")
    return policy[..., 0].astype(np.int64)


def _shade(shares: NDArray[Any]) -> NDArray[np.uint8]:
    stops = np.linspace(0, 1, len(_SHADES))
    return np.stack([np.interp(shares, stops, each) for each in _SHADES.T], -1).astype(np.uint8)


def _arrow(
    surface: pygame.Surface, colour: drawing.Colour, at: drawing.Point, way: int, scale: float
) -> None:
    along = pygame.Vector2(DIRECTIONS[way][::-1]) * scale
    pygame.draw.line(
        surface, colour, at - 0.27 * along, at + 0.1 * along, max(1, round(scale / 16))
    )
    x, y = at + 0.14 * along
    drawing.arrowhead(surface, colour, (x, y), way, 0.16 * scale)


def _with_key(picture: pygame.Surface, low: float, high: float, shrink: int) -> pygame.Surface:
    width, height = max(picture.get_width(), 220 * shrink), picture.get_height()
    surface = pygame.Surface((width, height + _KEY * shrink), depth=24)
    surface.fill(drawing.PAPER)
    surface.blit(picture, picture.get_rect(centerx=width // 2))
    bar = pygame.Rect(0, height + 10 * shrink, 100 * shrink, 12 * shrink)
    bar.centerx = width // 2
    shades = drawing.surface_of(_shade(np.linspace(0, 1, 100)[None]))
    surface.blit(pygame.transform.scale(shades, bar.size), bar)
    left, right = (drawing.label(f" {end:.3g} ", 18 * shrink) for end in (low, high))
    surface.blit(left, left.get_rect(midright=bar.midleft))
    surface.blit(right, right.get_rect(midleft=bar.midright))
    return surface
