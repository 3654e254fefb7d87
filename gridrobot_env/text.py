"""The board text format: `#` wall, `.` free, `S` start, `G` goal, `;` comment, `---` or else."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.board import MAX_SIDE, Board, check_set

MAX_CHARACTERS = 80_000_000
MAX_LINES = 500_000
LEGEND = "# wall, . free, S start, G goal"
_LETTERS = "#.SGsg"

Rows = list[tuple[int, str]]  # line number and cells


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines, without the spaces around them. Lazily, so that a huge text fails early."""
    if len(text) > MAX_CHARACTERS or max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise ValueError(f"past the limit of {MAX_CHARACTERS:,} characters or {MAX_LINES:,} lines")
    for number, line in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        yield number, line[1].strip()


def grid_of(rows: Rows) -> NDArray[np.uint8]:
    """The rows' ASCII characters as an array, if they are equally long."""
    width = Counter(len(row) for _, row in rows).most_common(1)[0][0]
    for number, row in rows:
        if len(row) != width:
            raise ValueError(f"line {number} has {len(row)} cells where the others have {width}")
    return np.frombuffer("".join(row for _, row in rows).encode(), np.uint8).reshape(-1, width)


def first_unknown(row: str, letters: str) -> int:
    """The index of the first character that is not among `letters`, or -1."""
    if row.isascii() and not row.encode().translate(None, letters.encode()):
        return -1
    return len(row) - len(row.lstrip(letters))


def _check_row(number: int, row: str) -> None:
    if len(row) > MAX_SIDE:
        raise ValueError(f"line {number} has {len(row):,} cells, past the limit of {MAX_SIDE:,}")
    index = first_unknown(row, _LETTERS)
    if index < 0:
        return
    if first_unknown("".join(row.split()), _LETTERS) < 0:
        raise ValueError(
            f"a space inside line {number} could be a cell or a separator; a free cell is ."
        )
    if re.search(r"[a-fh-rt-z]{2}|\w\s+\w", row):
        raise ValueError(f"line {number} is not a row of cells ({LEGEND}); a comment starts with ;")
    raise ValueError(
        f"{row[index]!r} in line {number}, column {index + 1} is unknown; known are {LEGEND}"
    )


def _blocks(text: str) -> Iterator[Rows]:
    """The rows of each alternative."""
    rows: Rows = []
    gap = 0
    for number, line in numbered_lines(text):
        if len(line) >= 3 and not line.strip("-"):
            if rows:
                yield rows
            rows, gap = [], 0
        elif not line:
            gap = gap or (number if rows else 0)
        elif not line.startswith(";"):
            _check_row(number, line)
            if gap:
                raise ValueError(
                    f"line {gap} is blank inside a board: remove it, or write --- between "
                    "alternatives"
                )
            if len(rows) == MAX_SIDE:
                raise ValueError(f"line {number} is past the limit of {MAX_SIDE:,} rows")
            rows.append((number, line.upper()))
    if rows:
        yield rows


def _board(rows: Rows, name_lines: bool) -> Board:
    grid = grid_of(rows)
    where = f"the board at line {rows[0][0]}: " if name_lines else ""
    starts = (
        (index, found.start())
        for index, (_, row) in enumerate(rows)
        for found in re.finditer("S", row)
    )
    start, second = next(starts, None), next(starts, None)
    if start is None:
        raise ValueError(f"{where}there is no S to mark the start")
    if second is not None:
        places = (f"line {rows[row][0]}, column {col + 1}" for row, col in (start, second))
        raise ValueError(f"there are two starts, at {' and '.join(places)}; keep one S")
    goals = grid == ord("G")
    try:
        return Board(grid == ord("#"), start, goals if goals.any() else None)
    except ValueError as error:
        raise ValueError(f"{where}{error} (S is in line {rows[start[0]][0]})") from None


def parse(text: str, source: str) -> Board:
    """The board in `text`. Every fault is a `ValueError` that names `source`."""
    try:
        blocks, cells = [], 0
        for rows in _blocks(text.removeprefix("\ufeff")):
            blocks.append(rows)
            cells += len(rows) * len(rows[0][1])
            check_set(len(blocks), cells)
        if not blocks:
            raise ValueError("it holds no board")
        return Board.any_of(_board(rows, len(blocks) > 1) for rows in blocks)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def characters(board: Board) -> NDArray[np.uint8]:
    """The first layout as an array of characters, with G only where the text needs it."""
    walls, goals = board.walls, board.goals
    grid = np.where(walls, np.uint8(ord("#")), np.uint8(ord(".")))
    if goals[1:].any() or (goals[0] == walls[0]).any():
        grid[goals] = ord("G")
    grid[board.start] = ord("S")
    return grid


def lines_of(grid: NDArray[np.uint8]) -> str:
    return "".join(row.tobytes().decode() + "\n" for row in grid)


def write(board: Board) -> str:
    return "---\n".join(lines_of(characters(each)) for each in board.alternatives)
