"""Reading boards from files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridrobot_env import movingai, text
from gridrobot_env.board import Board, Cell
from gridrobot_env.checks import whole

MAX_BYTES = 40_000_000

Place = str | os.PathLike[str]


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` in front of any `ValueError` raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def read_text(path: Place) -> str:
    """A user's UTF-8 file. Every fault is a `ValueError` that names it."""
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise ValueError(f"{path}: the file is past the limit of {MAX_BYTES:,} bytes")
        return Path(path).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ValueError(f"{path}: the file is missing") from None
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None


def load(path: Place, start: Cell | None, goal: Cell | None, scen: Place | None, row: int) -> Board:
    content = read_text(path)
    if not content[:100].lstrip().lower().startswith(("type ", "height ", "width ")):
        if any(given is not None for given in (start, goal, scen)):
            raise ValueError(
                f"{path}: start, goal and scen are for a MovingAI map, which starts with its "
                "type, height and width; board text marks them with S and G"
            )
        return text.parse(content, str(path))

    with naming(path):
        walls = movingai.parse_map(content)
    if scen is not None and start is None and goal is None:
        scenarios = read_text(scen)
        with naming(scen):
            start, goal = movingai.parse_scenario(
                scenarios, whole("row", row, 0, 10**9), walls.shape
            )
    elif scen is not None or start is None or goal is None:
        raise ValueError(f"{path}: a map marks no start or goal: give both, or else a scen file")
    with naming(path):
        return Board(walls, start, goal)
