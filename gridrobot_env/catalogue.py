"""Everything that `board=` takes, turned into a `Board`."""

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from gridrobot_env.board import Board
from gridrobot_env.checks import one_of
from gridrobot_env.files import naming
from gridrobot_env.generators import GENERATORS, generate

_FOLDER = Path(__file__).parent / "boards"
BUILT_IN = tuple(sorted(file.stem for file in _FOLDER.glob("*.txt")))

BoardLike = Board | str | os.PathLike[str] | Mapping[str, Any]

_in_use: WeakValueDictionary[int, Board] = WeakValueDictionary()


def make_board(board: BoardLike, folder: str | os.PathLike[str] = "") -> Board:
    """A `Board` from a built-in name, a path, board text, a generator's spec or a map's spec.

    A generator's spec is `{"generator": "maze", "rows": 21}`, or as text `maze:rows=21`. A map's
    spec holds the arguments of `Board.load`: `{"path": "a.map", "scen": "a.scen"}`, or as text
    `a.map:scen=a.scen`. Paths are relative to `folder`. Equal boards share their tables.
    """
    if isinstance(board, Board):
        return board
    if isinstance(board, str) and board in BUILT_IN:
        return _built_in(board)
    made = _make(board, Path(folder))
    shared = _in_use.setdefault(hash(made), made)
    return shared if shared == made else made


@lru_cache
def _built_in(name: str) -> Board:
    return Board.load(_FOLDER / f"{name}.txt")


def _make(board: object, folder: Path) -> Board:
    if isinstance(board, str):
        if "\n" in board or "\r" in board or re.fullmatch(r"\s*[#.SGsg]*\s*", board):
            return Board.from_text(board)
        board = spec_of(board) or board
    if isinstance(board, Mapping):
        if "path" not in board:
            with naming(f"generator {board.get('generator')!r}"):
                return generate(board)
        for key in board:
            one_of("key", key, ("path", "start", "goal", "scen", "row"))
        paths = {key: folder / str(board[key]) for key in ("path", "scen") if key in board}
        return Board.load(**{**board, **paths})
    if not isinstance(board, str | os.PathLike):
        raise ValueError(
            f"a board is a name, a path, text, a spec or a Board, not {type(board).__name__}; "
            "for an array of walls, use Board(walls, start)"
        )
    if isinstance(board, str) and not os.path.exists(folder / board):
        raise ValueError(
            f"{folder / board}: the file is missing, and it is no built-in board "
            f"({', '.join(BUILT_IN)}) or generator ({', '.join(GENERATORS)})"
        )
    return Board.load(folder / board)


def spec_of(text: str) -> dict[str, Any] | None:
    """The spec that `maze:rows=9-15:seed=3` or `a.map:start=0,1:goal=5,5` stands for, if any."""
    head, *parts = re.split(r":(?=\w+=)", text)
    if head not in GENERATORS and not parts:
        return None
    is_path = head not in GENERATORS and not head.isidentifier()
    spec: dict[str, Any] = {"path" if is_path else "generator": head}
    for part in parts:
        key, _, value = part.partition("=")
        try:
            spec[key] = json.loads(re.sub(r"^([\d.]+)[-,]([\d.]+)$", r"[\1,\2]", value))
        except ValueError:
            spec[key] = value
    return spec
