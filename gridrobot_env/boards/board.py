"""A board: one layout of walls, starts and goals, or a set from which each reset draws one."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridrobot_env.boards import files, walks
from gridrobot_env.boards.grid import FREE, START, Cell, Grid, check_set, check_size
from gridrobot_env.boards.legend import letters_of
from gridrobot_env.boards.text import characters, lines_of, parse
from gridrobot_env.support.checks import InputError, naming, whole
from gridrobot_env.support.files import Place
from gridrobot_env.world import GOAL, HOLE, MARK_SHIFT, SIDES, WALL

Kinds = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Starts = NDArray[np.int32]  # a row for each: its cell as `row * cols + col`, and its shortest path
Legend = Mapping[str, str]


class Unsolvable(InputError):
    """No goal can be reached from the start."""


class Layout(NamedTuple):
    """Where one layout lies in `Board.cells`, and its first start."""

    offset: int
    rows: int
    cols: int
    start: int
    shortest: int


def _floor_cell(name: str, cell: Any, kinds: Kinds) -> Cell:
    if not isinstance(cell, list | tuple) or len(cell) != 2:
        raise InputError(f"the {name} must be (row, col), not {cell!r}")
    row = whole(f"the {name}'s row", cell[0], 0, kinds.shape[0] - 1)
    col = whole(f"the {name}'s column", cell[1], 0, kinds.shape[1] - 1)
    if kinds[row, col] & WALL:
        raise InputError(
            f"the {name} ({row}, {col}) is a {'hole' if kinds[row, col] & GOAL else 'wall'}"
        )
    return row, col


def _mask(name: str, cells: Any, kinds: Kinds) -> Mask:
    """From one cell, a list of cells or a mask."""
    given = cells if isinstance(cells, np.ndarray) else np.array(cells, object)
    if given.shape == kinds.shape and isinstance(given.flat[0], bool | np.bool_):
        return given.astype(bool) & (kinds & WALL == 0)
    mask = np.zeros(kinds.shape, bool)
    for cell in given.tolist() if given.ndim == 2 or not given.size else [given.tolist()]:
        mask[_floor_cell(name, cell, kinds)] = True
    return mask


def _top_row(kinds: Kinds) -> Mask:
    goals = np.zeros(kinds.shape, bool)
    goals[0] = kinds[0] <= START
    return goals


class Board:
    """An immutable board. Cells are `(row, col)`, with row 0 on top.

    Args:
        walls: a two-dimensional array, true or 1 where there is a wall.
        start: one cell, a list of cells or a boolean mask. Of several, each reset draws one.
        goal: the same. By default, the top row's free cells.
        holes: the same: cells that end a run as one that did not arrive.

    Where there are several alternatives or starts, the properties describe the first.
    """

    cells: bytes
    layouts: tuple[Layout, ...]
    _starts: tuple[bytes, ...]

    def __init__(
        self,
        walls: ArrayLike,
        start: ArrayLike,
        goal: ArrayLike | None = None,
        holes: ArrayLike | None = None,
    ) -> None:
        given = np.asarray(walls)
        if given.ndim != 2 or given.size == 0:
            raise InputError(f"walls must be a two-dimensional array, not of shape {given.shape}")
        check_size(*given.shape)
        if given.dtype != bool and not ((given == 0) | (given == 1)).all():
            raise InputError("walls must hold only 0 (free) and 1 (wall)")
        kinds = given.astype(bool, copy=False) * np.uint8(WALL)
        if holes is not None:
            kinds[_mask("hole", holes, kinds)] = HOLE
        self._build(kinds, start, goal)

    def _build(self, kinds: Kinds, start: Any, goal: Any) -> None:
        """A start or goal that is given replaces those among the kinds."""
        starts = kinds == START if start is None else _mask("start", start, kinds)
        goals = kinds == GOAL if goal is None else _mask("goal", goal, kinds)
        if not starts.any():
            raise InputError("there is no S to mark the start, and no start=(row, col) is given")
        marked = goal is not None or goals.any()
        if not marked and not (goals := _top_row(kinds)).any():
            raise Unsolvable("the top row is all wall: mark a goal with G")
        if (goals & starts).any():
            where = "a goal" if marked else "the goal row (with no G, the top row)"
            raise InputError(f"the start is already on {where}")

        rows, cols = kinds.shape
        cells = kinds * ((kinds > GOAL) & ~goals & ~starts) | goals * np.uint8(GOAL)
        around = np.ones((rows + 2, cols + 2), np.uint8)
        around[1:-1, 1:-1] = kinds == WALL
        sides = (around[:-2, 1:-1], around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2])
        for action, side in enumerate(sides):
            cells |= side * np.uint8(1 << action)
        found = _starts_at(np.flatnonzero(starts), walks.distances(cells))
        self.cells, self._starts = cells.tobytes(), (found.tobytes(),)
        self.layouts = (Layout(0, rows, cols, *found[0].tolist()),)

    @classmethod
    def _of(cls, cells: bytes, layouts: Iterable[Layout], starts: Iterable[bytes]) -> "Board":
        board = cls.__new__(cls)
        board.cells, board.layouts, board._starts = cells, tuple(layouts), tuple(starts)
        return board

    @classmethod
    def _from_grids(cls, grids: list[Grid], start: Any = None, goal: Any = None) -> "Board":
        boards = [cls.__new__(cls) for _ in grids]
        for board, grid in zip(boards, grids, strict=True):
            with naming(f"the board at line {grid.line}") if len(grids) > 1 else nullcontext():
                board._build(grid.kinds, start, goal)
        return cls.any_of(boards)

    @classmethod
    def any_of(cls, boards: Iterable["Board"]) -> "Board":
        """A board that is one of `boards`, drawn at each reset."""
        parts: list[bytes] = []
        layouts: list[Layout] = []
        starts: list[bytes] = []
        size = 0
        for board in boards:
            layouts += [each._replace(offset=each.offset + size) for each in board.layouts]
            parts.append(board.cells)
            starts += board._starts
            size += len(board.cells)
            check_set(len(layouts), size)
        if not layouts:
            raise InputError("there is no board")
        return cls._of(b"".join(parts), layouts, starts)

    @classmethod
    def from_text(cls, text: str, legend: Legend | None = None) -> "Board":
        """Read the board text format."""
        with naming("board text"):
            return cls._from_grids(parse(text, letters_of(legend)))

    @classmethod
    def load(
        cls,
        path: Place,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        scen: Place | None = None,
        row: int = 0,
        legend: Legend | None = None,
    ) -> "Board":
        """Read board text, a MovingAI map, a CSV file or a picture.

        Args:
            path: its suffix tells a table or a picture, and its header a map.
            start: a cell or several, in place of those that the file marks.
            goal: the same.
            scen: a MovingAI scenario file, which gives both.
            row: of that file, counted from 0.
            legend: more letters for `"wall"`, `"free"`, `"start"`, `"goal"` or `"hole"`.
        """
        grids, is_text = files.read(path, letters_of(legend))
        if scen is not None and start is None and goal is None:
            start, goal = files.read_scenario(scen, row, path, grids[0])
        elif scen is not None or row:
            raise InputError(f"{path}: give start and goal, or else a scen file and its row")
        lacking = {"start": (start, START), "goal": (goal, GOAL)}.items()
        names = [n for n, (cell, kind) in lacking if cell is None and kind not in grids[0].kinds]
        if names and not is_text:
            raise InputError(
                f"{path}: it marks no {' or '.join(names)}: give "
                f"{', '.join(f'{n}=(row, col)' for n in names)}, or "
                f"FILE{''.join(f':{n}=ROW,COL' for n in names)}, or a scen file"
            )
        with naming(path):
            return cls._from_grids(grids, start, goal)

    def to_text(self) -> str:
        """The board in the text format, which `from_text` reads back to an equal board."""
        return self._text

    @cached_property
    def _text(self) -> str:
        return "---\n".join(lines_of(each.characters()) for each in self._alternatives)

    def characters(self) -> NDArray[np.uint8]:
        """The first layout as an array of characters, with G only where the text needs it."""
        kinds, goals = self._first & ~np.uint8(SIDES), self.goals
        kinds[goals] = FREE
        if (goals != _top_row(kinds)).any():
            kinds[goals] = GOAL
        kinds.flat[self.starts_for(None)[0][:, 0]] = START
        return characters(kinds)

    def alternative(self, index: int) -> "Board":
        if len(self.layouts) == 1 and index == 0:
            return self
        layout = self.layouts[index]
        cells = self.cells[layout.offset : layout.offset + layout.rows * layout.cols]
        return self._of(cells, [layout._replace(offset=0)], [self._starts[index]])

    @property
    def alternatives(self) -> list["Board"]:
        return list(self._alternatives)

    @cached_property
    def _alternatives(self) -> tuple["Board", ...]:
        return tuple(map(self.alternative, range(len(self.layouts))))

    def starts_for(self, start: Cell | str | None) -> list[Starts]:
        """Each layout's starts under the environment's argument `start`."""
        if start is None:
            return [np.frombuffer(each, np.int32).reshape(-1, 2) for each in self._starts]
        found = []
        for each in self.alternatives:
            if start == "any":
                cells = np.flatnonzero(each.distances > 0)
            elif each.goals[cell := _floor_cell("start", start, each._first)]:
                raise InputError(f"the start {cell} is already on a goal")
            else:
                cells = np.array([cell[0] * each.shape[1] + cell[1]])
            found.append(_starts_at(cells, each.distances))
        return found

    @property
    def shape(self) -> Cell:
        return self.layouts[0].rows, self.layouts[0].cols

    @cached_property
    def span(self) -> Cell:
        """The most rows and the most columns of any alternative."""
        return max(each.rows for each in self.layouts), max(each.cols for each in self.layouts)

    @property
    def start(self) -> Cell:
        return divmod(self.layouts[0].start, self.layouts[0].cols)

    @property
    def starts(self) -> list[Cell]:
        cells = np.frombuffer(self._starts[0], np.int32)[::2].tolist()
        return [divmod(cell, self.layouts[0].cols) for cell in cells]

    @property
    def shortest(self) -> int:
        return self.layouts[0].shortest

    @property
    def _first(self) -> Kinds:
        return np.ndarray(self.shape, np.uint8, self.cells)

    @property
    def walls(self) -> Mask:
        return np.equal(self._first & HOLE, WALL)

    @property
    def goals(self) -> Mask:
        return np.equal(self._first & HOLE, GOAL)

    @property
    def holes(self) -> Mask:
        return np.equal(self._first & HOLE, HOLE)

    @property
    def marks(self) -> Kinds:
        """0 for none, else 1, 2 or 3 for `<`, `>` or `^`."""
        return self._first >> np.uint8(MARK_SHIFT)

    @cached_property
    def distances(self) -> NDArray[np.int32]:
        """Each cell's shortest path, or -1 where there is none."""
        found = walks.distances(self._first)
        found.flags.writeable = False
        return found

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """A place for tables made from this board, which last as long as it does."""
        return {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((self.cells, self._starts))

    def __getstate__(self) -> dict[str, Any]:
        return {"cells": self.cells, "layouts": self.layouts, "_starts": self._starts}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Board":
        return self

    def __str__(self) -> str:
        return self.to_text()

    def describe(self) -> str:
        lengths = np.frombuffer(self._starts[0], np.int32)[1::2]
        low, high = lengths.min(), lengths.max()
        path = f"{low}" + f" to {high}" * int(high > low)
        path += f" from {len(lengths):,} starts" * (len(lengths) > 1)
        more = f" (the first of {len(self.layouts)} alternatives)" if len(self.layouts) > 1 else ""
        return f"{self.shape[0]} x {self.shape[1]}, shortest path {path}{more}"

    def _repr_png_(self) -> bytes:
        """Drawing lies above boards, so it is reached by name."""
        return bytes(import_module("gridrobot_env.render.display").board_png(self))

    def __repr__(self) -> str:
        return f"<Board {self.describe()}>"


def _starts_at(cells: NDArray[Any], distances: NDArray[np.int32]) -> Starts:
    lengths = distances.ravel()[cells]
    if lengths.min() < 0:
        cell = divmod(int(cells[lengths.argmin()]), distances.shape[1])
        raise Unsolvable(f"no goal can be reached from the start {cell}")
    return np.column_stack([cells, lengths]).astype(np.int32)
