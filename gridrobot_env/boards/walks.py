"""Walks over every cell of a board: Python on small boards, compiled on large ones."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.world import GOAL, HOLE, WALL

# Below this many cells, Python is done before Numba has been imported.
_COMPILE_FROM = 300_000


@cache
def _compiled(walk: Callable[..., int]) -> Callable[..., int]:
    from gridrobot_env.support.jit import kernel

    return kernel(walk)


def _run(walk: Callable[..., int], cells: NDArray[Any], *arguments: Any) -> int:
    if cells.size >= _COMPILE_FROM:
        return _compiled(walk)(cells, *arguments)
    return walk(*(a.data if isinstance(a, np.ndarray) else a for a in (cells, *arguments)))


def _breadth_first(cells: Any, found: Any, queue: Any, tail: int, width: int) -> int:
    offsets = (-width, 1, width, -1)
    head = 0
    while head < tail:
        cell = queue[head]
        head += 1
        for action in range(4):
            beside = cell + offsets[action]
            if not (cells[cell] >> action & 1 or cells[beside] & WALL) and found[beside] < 0:
                found[beside] = found[cell] + 1
                queue[tail] = beside
                tail += 1
    return tail


def distances(cells: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Each cell's steps to the nearest goal, round walls and holes; -1 where there is no way."""
    flat = cells.flatten()
    goals = np.flatnonzero(flat & HOLE == GOAL)
    found, queue = np.full(flat.size, -1, np.int32), np.empty(flat.size, np.int32)
    found[goals], queue[: len(goals)] = 0, goals
    _run(_breadth_first, flat, found, queue, len(goals), cells.shape[1])
    return found.reshape(cells.shape)


def _depth_first(walls: Any, stack: Any, turns: Any, width: int) -> int:
    stack[0] = width + 1
    walls[width + 1] = 0
    offsets = (-width, 1, width, -1)
    top = carved = 0
    while top >= 0:
        room = stack[top]
        top -= 1
        turn = turns[carved]
        for side in range(4):
            stride = offsets[(turn + side * (1 + (turn >> 1 & 2))) & 3]
            beyond = room + 2 * stride
            inside = 0 < room % width + 2 * (stride if abs(stride) == 1 else 0) < width
            if inside and 0 < beyond < len(walls) and walls[beyond]:
                walls[room + stride] = walls[beyond] = 0
                top += 2
                stack[top] = beyond
                carved += 1
                break
    return carved


def carve_maze(rows: int, cols: int, rng: np.random.RandomState) -> NDArray[np.bool_]:
    """The walls of a perfect maze whose rooms lie at odd rows and columns; both sizes are odd."""
    walls = np.ones(rows * cols, np.uint8)
    rooms = (rows // 2) * (cols // 2)
    _run(_depth_first, walls, np.empty(rooms, np.int32), rng.randint(0, 8, rooms, np.uint8), cols)
    return walls.reshape(rows, cols).astype(bool)
