"""A board as a spreadsheet saves it: 1 is a wall, 0 is free, and letters are as in board text."""

import csv
import re

from gridrobot_env.boards.grid import MAX_SIDE, Grid
from gridrobot_env.boards.legend import (
    BOARD_TEXT,
    Letters,
    Row,
    add_row,
    grid_of,
    letters_of,
    numbered_lines,
    size_in,
)
from gridrobot_env.support.checks import InputError

SUFFIXES = (".csv", ".tsv")
_LETTERS = letters_of({"wall": "1", "free": "0"}) | BOARD_TEXT


def parse(text: str, given: Letters) -> Grid:
    """An empty cell is a space. Empty rows and columns around the board are no part of it."""
    separator = max(",;\t ", key=lambda each: (each in text and each != " ", text.count(each)))
    rows: list[Row] = []
    size = None
    empty: list[Row] = []  # rows of empty cells since the last that had any
    for number, line in numbered_lines(text):
        if line.count(separator) > 4 * MAX_SIDE:
            raise InputError(f"line {number} is past the limit of {MAX_SIDE:,} cells")
        header = size_in(line.replace(separator, " "))
        if not line.strip(" ") or line.lower().startswith("sep="):
            continue
        if header and header[1] > 1 and not (rows or size):
            size = header
        elif cells := _cells(number, line, separator).rstrip():
            if empty and " " not in given:
                raise InputError(f"line {empty[0].line} is blank inside the board: remove it")
            for row in (*empty, Row(number, cells)):
                add_row(rows, row)
            empty = []
        elif rows:
            empty.append(Row(number, ""))
    if not rows:
        raise InputError("it holds no board")
    indent = min(len(row.cells) - len(row.cells.lstrip()) for row in rows if row.cells)
    width = max(len(row.cells) for row in rows) if " " in given else 0
    rows = [Row(row.line, row.cells.ljust(width)[indent:], indent) for row in rows]
    grid = grid_of(rows, _LETTERS, given)
    if size and size != sorted(grid.kinds.shape):
        raise InputError(f"its first line looks like a size, but the board is {grid.kinds.shape}")
    return grid


def _cells(number: int, line: str, separator: str) -> str:
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"line {number}: {error}") from None
    if set(map(len, fields)) == {1}:
        return "".join(fields)
    cells = [re.sub(r"^(\d)([.,]0+)?([eE]\+0+)?$", r"\1", field.strip()) or " " for field in fields]
    for column, cell in enumerate(cells, 1):
        if len(cell) > 1:
            raise InputError(
                f"{cell[:20]!r} in line {number}, column {column} is no cell: each holds one "
                "letter or digit, and the table has no title or header"
            )
    return "".join(cells)
