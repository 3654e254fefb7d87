"""MovingAI's `.map` and `.scen` formats. Here `G` is ground and `S` swamp: both are free."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.board import Cell, check_size
from gridrobot_env.text import Rows, first_unknown, grid_of, numbered_lines

_FREE, _BLOCKED = ".GS", "@OTW"
_IS_WALL = np.array([chr(code) in _BLOCKED for code in range(256)])


def parse_map(text: str) -> NDArray[np.bool_]:
    """The walls of a map."""
    lines = ((number, line) for number, line in numbered_lines(text) if line)
    header: dict[str, int] = {}
    for number, line in lines:
        key, *values = line.lower().split(maxsplit=2)
        if key == "map":
            break
        if key in ("height", "width") and len(values) == 1 and values[0].isdecimal():
            header[key] = int(values[0])
        elif key != "type":
            raise ValueError(f"line {number} is not one of: type T, height N, width N, map")
    if not (header.get("height") and header.get("width")):
        raise ValueError("a map starts with the lines 'height N', 'width N' and 'map'")
    height, width = header["height"], header["width"]
    check_size(height, width)

    rows: Rows = []
    for number, line in lines:
        if len(rows) == height:
            raise ValueError(f"line {number} is past the header's height of {height}")
        if len(line) != width:
            raise ValueError(f"line {number} has {len(line)} cells, but the header says {width}")
        if (index := first_unknown(line, _FREE + _BLOCKED)) >= 0:
            raise ValueError(
                f"{line[index]!r} in line {number}, column {index + 1} is unknown; "
                f"in a map, {' '.join(_FREE)} are free and {' '.join(_BLOCKED)} are blocked"
            )
        rows.append((number, line))
    if len(rows) < height:
        raise ValueError(f"there are {len(rows)} rows, but the header says {height}")
    return _IS_WALL[grid_of(rows)]


def parse_scenario(text: str, row: int, shape: tuple[int, ...]) -> tuple[Cell, Cell]:
    """The start and goal in a scenario file's row, counted from 0, for a map of this shape."""
    problems = (
        (number, line)
        for number, line in numbered_lines(text)
        if line and not line.lower().startswith("version")
    )
    for number, line in islice(problems, row, None):
        # Counted from the end, as the map's name may hold spaces.
        fields = line.rsplit(maxsplit=7)[1:-1]
        if len(fields) != 6 or not all(field.isdecimal() for field in fields):
            raise ValueError(
                f"line {number} is not: bucket, map, width, height, start x, y, goal x, y, length"
            )
        width, height, start_x, start_y, goal_x, goal_y = map(int, fields)
        if (height, width) != shape:
            raise ValueError(
                f"line {number} is for a map of {height} x {width}, not {shape[0]} x {shape[1]}"
            )
        return (start_y, start_x), (goal_y, goal_x)
    raise ValueError(f"there is no row {row} (rows count from 0)")
