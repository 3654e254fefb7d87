"""The log of runs that an environment keeps when asked to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.board import Board, Cell
from gridrobot_env.world import BUMP, DIRECTIONS

# `end` is the environment's step on which the run finished.
COLUMNS = ("steps", "bumps", "arrived", "shortest", "limit", "layout", "end")
# A view of a row of int64: `arrived` is the low byte of its column.
RUN = np.dtype([(name, bool if name == "arrived" else np.int64) for name in COLUMNS], align=True)


class Trail(NamedTuple):
    """The path of one run: which of the board's layouts, and a byte for each move."""

    layout: int
    moves: bytes

    def cells(self, board: Board) -> list[Cell]:
        """The start, and the cell after each step. A bump repeats its cell."""
        layout = board.layouts[self.layout]
        cells = [divmod(layout.start, layout.cols)]
        for move in self.moves:
            cells.append(after(cells[-1], move))
        return cells


def after(cell: Cell, move: int) -> Cell:
    if move & BUMP:
        return cell
    return cell[0] + DIRECTIONS[move][0], cell[1] + DIRECTIONS[move][1]


class RunLog:
    """Finished runs, in order. A run that a reset cuts short is one that did not arrive."""

    def __init__(self, paths: bool = False) -> None:
        self.paths = paths
        self._rows = bytearray()
        self._trails: list[Trail] = []

    def add(self, rows: Sequence[Sequence[int]] | NDArray[np.int64], moves: Any) -> None:
        """Log runs. If paths are kept, `moves` starts with their moves, back to back."""
        table = np.asarray(rows, np.int64)
        self._rows += table.data
        if self.paths:
            first, moves = 0, bytes(moves)
            for steps, layout in table.view(RUN)[["steps", "layout"]].ravel().tolist():
                self._trails.append(Trail(layout, moves[first : first + steps]))
                first += steps

    def drain(self) -> tuple[NDArray[np.void], list[Trail]]:
        """Hand over and forget the runs so far (a structured array) and their paths, if kept."""
        drained = np.frombuffer(self._rows, RUN), self._trails
        self._rows, self._trails = bytearray(), []
        return drained
