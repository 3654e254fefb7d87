"""The board text format: rows of letters, `;` before a comment, `---` between alternatives."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.boards.grid import FREE, Grid, check_set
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

_PAC_MAN = letters_of({"wall": "%", "free": " ", "start": "P", "goal": "."})
_LETTER_OF = np.zeros(256, np.uint8)
_LETTER_OF[list(BOARD_TEXT.values())] = [ord(letter.upper()) for letter in BOARD_TEXT]


def parse(text: str, given: Letters) -> list[Grid]:
    """A grid for each alternative."""
    blocks, cells = [], 0
    for rows in _blocks(text.removeprefix("\ufeff"), given):
        blocks.append(rows)
        cells += len(rows) * len(rows[-1].cells)
        check_set(len(blocks), cells)
    if not blocks:
        raise InputError("it holds no board")
    return [_grid(rows, given) for rows in blocks]


def _blocks(text: str, given: Letters) -> Iterator[list[Row]]:
    rows: list[Row] = []
    gap = 0
    for number, line in numbered_lines(text):
        cells = line.strip()
        if len(cells) >= 3 and not cells.strip("-") and "-" not in given:
            if rows:
                yield rows
            rows, gap = [], 0
        elif not (line if " " in given else cells):
            gap = gap or (number if rows and not size_in(rows[-1].cells) else 0)
        elif not cells.startswith(";") or ";" in given:
            if gap:
                raise InputError(
                    f"line {gap} is blank inside a board: remove it, or write --- between "
                    "alternatives"
                )
            indent = len(line) - len(line.lstrip())
            add_row(rows, Row(number, line) if " " in given else Row(number, cells, indent))
    if rows:
        yield rows


def _grid(rows: list[Row], given: Letters) -> Grid:
    if len(rows) > 1 and (size := size_in(rows[0].cells)):
        shape = [len(rows) - 1, max(len(row.cells) for row in rows[1:])]
        if size == sorted(shape):
            rows = rows[1:]
        elif not size_in(rows[1].cells):
            raise InputError(
                f"line {rows[0].line} looks like a size, but the board is {shape[0]} x {shape[1]}"
            )
    if " " in given:  # editors trim the spaces at a row's end
        width = max(len(row.cells) for row in rows)
        rows = [row._replace(cells=row.cells.ljust(width)) for row in rows]
    return grid_of(rows, _letters_for(rows), given)


def _letters_for(rows: list[Row]) -> Letters:
    """Two well-known formats can be told by their letters alone."""

    def has(letter: str) -> bool:
        return any(letter in row.cells for row in rows)

    if not rows[0].cells.strip("%") and has("P") and not has("S"):
        return _PAC_MAN
    frozen = not any(row.cells.upper().strip("SFHG") for row in rows) and (has("G") or has("g"))
    return BOARD_TEXT | {"F": FREE, "f": FREE} if frozen else BOARD_TEXT


def characters(kinds: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return _LETTER_OF[kinds]


def lines_of(grid: NDArray[np.uint8]) -> str:
    return "".join(row.tobytes().decode() + "\n" for row in grid)
