"""A board: one layout of walls, start and goals, or a set from which each reset draws one."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridrobot_env.checks import whole
from gridrobot_env.walks import shortest_path
from gridrobot_env.world import GOAL, WALL

MAX_SIDE = 4096
MAX_LAYOUTS = 10_000
MAX_CELLS = 4 * MAX_SIDE**2

Cell = tuple[int, int]


class Unsolvable(ValueError):
    """No goal can be reached from the start."""


class Layout(NamedTuple):
    """Where one layout lies in `Board.cells`. `world.restart` relies on the order."""

    offset: int
    rows: int
    cols: int
    start: int
    shortest: int


def check_size(rows: int, cols: int) -> None:
    if max(rows, cols) > MAX_SIDE:
        raise ValueError(
            f"a board of {rows:,} x {cols:,} is past the limit of {MAX_SIDE:,} x {MAX_SIDE:,}"
        )


def check_set(layouts: int, cells: int) -> None:
    if layouts > MAX_LAYOUTS or cells > MAX_CELLS:
        raise ValueError(
            f"a set of boards is limited to {MAX_LAYOUTS:,} boards and {MAX_CELLS:,} cells in all"
        )


def _free_cell(name: str, cell: Any, walls: NDArray[np.bool_]) -> Cell:
    if np.shape(cell) != (2,):
        raise ValueError(f"the {name} must be (row, col), not {cell!r}")
    row = whole(f"the {name}'s row", cell[0], 0, walls.shape[0] - 1)
    col = whole(f"the {name}'s column", cell[1], 0, walls.shape[1] - 1)
    if walls[row, col]:
        raise ValueError(f"the {name} ({row}, {col}) is a wall")
    return row, col


def _goal_mask(goal: ArrayLike | None, walls: NDArray[np.bool_]) -> NDArray[np.bool_]:
    goals = np.zeros(walls.shape, bool)
    if goal is None:
        goals[0] = ~walls[0]
        if not goals[0].any():
            raise Unsolvable("the top row is all wall: mark a goal with G")
    elif (given := np.asarray(goal)).dtype == bool and given.shape == walls.shape:
        goals = given & ~walls
    else:
        for cell in np.atleast_2d(given).tolist():
            goals[_free_cell("goal", cell, walls)] = True
    return goals


class Board:
    """An immutable board. Cells are `(row, col)`, with row 0 on top.

    Args:
        walls: a two-dimensional array, true or 1 where there is a wall.
        start: the robot's first cell.
        goal: one cell, a list of cells or a boolean mask. By default, the top row's free cells.

    For a board with alternatives, `shape`, `start`, `shortest`, `walls` and `goals` describe the
    first one.
    """

    cells: bytes
    layouts: tuple[Layout, ...]

    def __init__(self, walls: ArrayLike, start: Cell, goal: ArrayLike | None = None) -> None:
        given = np.asarray(walls)
        if given.ndim != 2 or given.size == 0:
            raise ValueError(f"walls must be a two-dimensional array, not of shape {given.shape}")
        rows, cols = given.shape
        check_size(rows, cols)
        if given.dtype != bool and not ((given == 0) | (given == 1)).all():
            raise ValueError("walls must hold only 0 (free) and 1 (wall)")
        blocked = given.astype(bool, copy=False)
        row, col = _free_cell("start", start, blocked)
        goals = _goal_mask(goal, blocked)
        if goals[row, col]:
            where = "the goal row (with no G, the top row)" if goal is None else "a goal"
            raise ValueError(f"the start is already on {where}")

        around = np.ones((rows + 2, cols + 2), np.uint8)
        around[1:-1, 1:-1] = blocked
        cells = around[1:-1, 1:-1] * np.uint8(WALL) | goals * np.uint8(GOAL)
        sides = (around[:-2, 1:-1], around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2])
        for action, side in enumerate(sides):
            cells |= side * np.uint8(1 << action)
        shortest = shortest_path(cells, row * cols + col)
        if shortest < 0:
            raise Unsolvable(f"no goal can be reached from the start ({row}, {col})")
        self.cells = cells.tobytes()
        self.layouts = (Layout(0, rows, cols, row * cols + col, shortest),)

    @classmethod
    def _of(cls, cells: bytes, layouts: Iterable[Layout]) -> "Board":
        board = cls.__new__(cls)
        board.cells, board.layouts = cells, tuple(layouts)
        return board

    @classmethod
    def any_of(cls, boards: Iterable["Board"]) -> "Board":
        """A board that is one of `boards`, drawn at each reset."""
        parts: list[bytes] = []
        layouts: list[Layout] = []
        size = 0
        for board in boards:
            layouts += [each._replace(offset=each.offset + size) for each in board.layouts]
            parts.append(board.cells)
            size += len(board.cells)
            check_set(len(layouts), size)
        if not layouts:
            raise ValueError("there is no board")
        return cls._of(b"".join(parts), layouts)

    @staticmethod
    def from_text(text: str) -> "Board":
        """Read the board text format."""
        from gridrobot_env.text import parse

        return parse(text, "board text")

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        start: Cell | None = None,
        goal: Cell | None = None,
        scen: str | os.PathLike[str] | None = None,
        row: int = 0,
    ) -> "Board":
        """Read board text, or a MovingAI `.map` with `start` and `goal` or a `.scen` file's row."""
        from gridrobot_env.files import load

        return load(path, start, goal, scen, row)

    def to_text(self) -> str:
        """The board in the text format, which `from_text` reads back to an equal board."""
        from gridrobot_env.text import write

        return write(self)

    def alternative(self, index: int) -> "Board":
        layout = self.layouts[index]
        cells = self.cells[layout.offset : layout.offset + layout.rows * layout.cols]
        return self._of(cells, [layout._replace(offset=0)])

    @property
    def alternatives(self) -> list["Board"]:
        return [self.alternative(index) for index in range(len(self.layouts))]

    @property
    def shape(self) -> Cell:
        return self.layouts[0].rows, self.layouts[0].cols

    @property
    def start(self) -> Cell:
        return divmod(self.layouts[0].start, self.layouts[0].cols)

    @property
    def shortest(self) -> int:
        return self.layouts[0].shortest

    @property
    def walls(self) -> NDArray[np.bool_]:
        return self._flagged(WALL)

    @property
    def goals(self) -> NDArray[np.bool_]:
        return self._flagged(GOAL)

    def _flagged(self, flag: int) -> NDArray[np.bool_]:
        rows, cols = self.shape
        return (self.tables[0][: rows * cols] & flag).astype(bool).reshape(rows, cols)

    @cached_property
    def tables(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """`cells` and `layouts` as arrays, shared by all compiled code on this board."""
        return np.frombuffer(self.cells, np.uint8), np.array(self.layouts, np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((self.cells, self.layouts))

    def __getstate__(self) -> dict[str, Any]:
        return {"cells": self.cells, "layouts": self.layouts}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Board":
        return self

    def __str__(self) -> str:
        return self.to_text()

    def describe(self) -> str:
        more = f" (the first of {len(self.layouts)} alternatives)" if len(self.layouts) > 1 else ""
        return f"{self.shape[0]} x {self.shape[1]}, shortest path {self.shortest}{more}"

    def __repr__(self) -> str:
        return f"<Board {self.describe()}>"
