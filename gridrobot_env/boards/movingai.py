"""MovingAI's `.map` and `.scen` formats. Here `G` is ground and `S` swamp: both are free."""

from itertools import islice
from pathlib import PureWindowsPath

from gridrobot_env.boards.grid import Cell, Grid, check_size
from gridrobot_env.boards.legend import Letters, Row, grid_of, letters_of, numbered_lines
from gridrobot_env.support.checks import InputError

_LETTERS = letters_of({"free": ".GS", "wall": "@OTW"})


def is_map(text: str) -> bool:
    return text[:100].lstrip().lower().startswith(("type ", "height ", "width "))


def parse_map(text: str, given: Letters) -> Grid:
    lines = ((number, line) for number, line in numbered_lines(text) if line.strip())
    header: dict[str, int] = {}
    for number, line in lines:
        key, *values = line.lower().split(maxsplit=2)
        if key == "map":
            break
        if key in ("height", "width") and len(values) == 1 and values[0].isdecimal():
            header[key] = int(values[0][:20])
        elif key != "type":
            raise InputError(f"line {number} is not one of: type T, height N, width N, map")
    if not (header.get("height") and header.get("width")):
        raise InputError("a map starts with the lines 'height N', 'width N' and 'map'")
    height, width = header["height"], header["width"]
    check_size(height, width)

    rows: list[Row] = []
    for number, line in lines:
        cells = line.strip()
        if len(rows) == height:
            raise InputError(f"line {number} is past the header's height of {height}")
        if len(cells) != width:
            raise InputError(f"line {number} has {len(cells)} cells, but the header says {width}")
        rows.append(Row(number, cells, len(line) - len(line.lstrip())))
    if len(rows) < height:
        raise InputError(f"there are {len(rows)} rows, but the header says {height}")
    return grid_of(rows, _LETTERS, given)


def parse_scenario(text: str, row: int, name: str, shape: tuple[int, ...]) -> tuple[Cell, Cell]:
    """The start and goal in a scenario file's row, counted from 0, for the map of this name."""
    problems = (
        (number, line.strip())
        for number, line in numbered_lines(text)
        if line.strip() and not line.strip().lower().startswith("version")
    )
    for number, line in islice(problems, row, None):
        # Counted from the end, as the map's name may hold spaces.
        head, *fields = line.rsplit(maxsplit=7)[:-1] or [""]
        if len(fields) != 6 or not all(field.isdecimal() for field in fields):
            raise InputError(
                f"line {number} is not: bucket, map, width, height, start x, y, goal x, y, length"
            )
        named = PureWindowsPath(head.split(maxsplit=1)[-1]).name  # it takes both kinds of slash
        if named.lower() != name.lower():
            raise InputError(f"line {number} is for the map {named}, not {name}")
        width, height, start_x, start_y, goal_x, goal_y = map(int, fields)
        if (height, width) != shape:
            raise InputError(
                f"line {number} is for a map of {height} x {width}, not {shape[0]} x {shape[1]}"
            )
        return (start_y, start_x), (goal_y, goal_x)
    raise InputError(f"there is no row {row} (rows count from 0)")
