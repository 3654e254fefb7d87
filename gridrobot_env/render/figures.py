"""Still pictures of paths on a board, fit for print."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from gridrobot_env.boards import drawing
from gridrobot_env.boards.board import Board
from gridrobot_env.boards.catalogue import BoardLike, make_board
from gridrobot_env.boards.drawing import Point, pygame
from gridrobot_env.boards.grid import Cell
from gridrobot_env.render import paint
from gridrobot_env.render.paint import Picture
from gridrobot_env.runlog import Trail
from gridrobot_env.support.checks import InputError, whole
from gridrobot_env.support.files import Place
from gridrobot_env.world import BUMP, DIRECTIONS

_LANES = (0, 1, -1, 2, -2)
_EARLY, _LATE = (120, 200, 240), (10, 40, 130)
_PALETTE = (drawing.BLUE, (230, 150, 0), (0, 150, 110), (190, 100, 160), (86, 180, 233))

Bumps = Counter[tuple[Cell, int | None]]


def draw_paths(
    board: BoardLike,
    paths: Iterable[Sequence[Cell] | Trail] = (),
    file: Place | None = None,
    *,
    cell_size: int = 32,
    layout: int | None = None,
    counts: Sequence[int] | None = None,
) -> Picture:
    """Draw paths on a board and return the RGB image. Needs no display.

    One path darkens from its start to its end; several get a colour each. Each pass along a way has
    a lane of its own, so revisits stay apart. A red mark is a bump, with the most that any one
    path has there.

    Args:
        board: anything that `board=` takes.
        paths: each a list of `(row, col)`, such as the positions in `info` (a repeated cell is a
            bump), or a `Trail` from the environment or its log.
        file: where to save the picture as well.
        cell_size: pixels for a cell; less on large boards, so that the picture fits 2,048.
        layout: which alternative to draw. By default that of the first `Trail`, or the first.
        counts: how often each path was taken. The rarer, the thinner it is drawn.
    """
    whole_board, paths = make_board(board), list(paths)
    layouts = {path.layout for path in paths if isinstance(path, Trail)}
    if layout is not None:
        layouts.add(whole("layout", layout, 0, len(whole_board.layouts) - 1))
    if len(layouts) > 1:
        raise InputError("the paths lie on different alternatives: draw a picture for each")
    shown = whole_board.alternative(layouts.pop() if layouts else 0)
    scale, shrink = drawing.oversampled(shown.shape, cell_size)

    if counts is not None and (len(counts) != len(paths) or min(counts, default=1) <= 0):
        raise InputError("counts needs a positive number for each path")
    bumps: Bumps = Counter()
    ways = []
    for path in paths:
        ways.append(_cells(shown, path, own := Bumps()))
        bumps |= own
    surface = drawing.background(shown, scale, [cells[0] for cells in ways if cells] or None)
    used: dict[frozenset[Cell], Counter[int]] = defaultdict(Counter)
    for number, cells in enumerate(ways):
        colour = _PALETTE[number % len(_PALETTE)]
        boldness = 1.0 if counts is None else 0.3 + 0.7 * counts[number] / max(counts)
        colours = (_EARLY, _LATE) if len(paths) == 1 else (colour, colour)
        _stroke(surface, _in_lanes(cells, used, scale), colours, scale * boldness)
    for (cell, direction), count in bumps.items():
        paint.mark_bump(surface, cell, direction, scale, count)
    return paint.finish(surface, shrink, file)


def _cells(board: Board, path: Sequence[Cell] | Trail, bumps: Bumps) -> list[Cell]:
    """The cells that a path goes through. Its bumps are added to `bumps`."""
    if isinstance(path, Trail):
        cells = replace(path, layout=0).cells(board)
        sides: list[int | None] = [move - BUMP for move in path.moves]
    else:
        cells = [(int(row), int(col)) for row, col in path]
        sides = [_only_wall(board, cell) for cell in cells]
    walls = board.walls
    for row, col in cells:
        if not (0 <= row < walls.shape[0] and 0 <= col < walls.shape[1]) or walls[row, col]:
            raise InputError(f"a path goes through ({row}, {col}), which is no free cell")
    moved = cells[:1]
    for (before, cell), side in zip(pairwise(cells), sides, strict=False):
        if cell == before:
            bumps[cell, side] += 1
        else:
            moved.append(cell)
    return moved


def _in_lanes(
    cells: list[Cell], used: dict[frozenset[Cell], Counter[int]], scale: float
) -> list[Point]:
    """Points along a path. Each straight stretch takes the lane least used on its edges."""
    points = [drawing.centre(cell, scale) for cell in cells[:1]]
    was_upright = None
    for (down, right), group in groupby(pairwise(cells), lambda e: np.subtract(*e).tolist()):
        edges = list(group)
        counts = [used[frozenset(edge)] for edge in edges]
        lane = min(_LANES, key=lambda lane: sum(count[lane] for count in counts))
        for count in counts:
            count[lane] += 1
        upright = abs(down) > abs(right)
        shift = (lane * scale * 0.14, 0) if upright else (0, lane * scale * 0.14)
        along = [
            np.add(drawing.centre(cell, scale), shift)
            for cell in (edges[0][0], *(e[1] for e in edges))
        ]
        corner = (along[0][0], points[-1][1]) if upright else (points[-1][0], along[0][1])
        if was_upright in (upright, None):  # a turn back, or the start: step across to the lane
            points.append(corner)
        else:
            points[-1] = corner
        points += [(x, y) for x, y in along[1:]]
        was_upright = upright
    return [point for point, _ in groupby(points)]


def _only_wall(board: Board, cell: Cell) -> int | None:
    index = cell[0] * board.shape[1] + cell[1]
    code = board.cells[index] if 0 <= index < len(board.cells) else 0
    sides = [action for action in range(len(DIRECTIONS)) if code >> action & 1]
    return sides[0] if len(sides) == 1 else None


def _stroke(
    surface: pygame.Surface, points: list[Point], colours: tuple[drawing.Colour, ...], scale: float
) -> None:
    half = max(1.0, scale * 0.056)
    first = colour = pygame.Color(colours[0])
    for number, (start, end) in enumerate(pairwise(map(pygame.Vector2, points)), 1):
        colour = first.lerp(colours[1], number / (len(points) - 1))
        side = (end - start).normalize().rotate(90) * half
        pygame.draw.polygon(surface, colour, (start + side, end + side, end - side, start - side))
        pygame.draw.circle(surface, colour, end, half)
    if points:
        pygame.draw.circle(surface, colour, points[-1], half * 3.4)
