"""What the texts in a file of behaviour stand for."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.rule import NO_ACTION
from curricula import Curriculum
from gridrobot_env.boards.goals import number_in
from gridrobot_env.boards.grid import MAX_LAYOUTS, MAX_SIDE
from gridrobot_env.support.checks import InputError
from gridrobot_env.world import ACTIONS
from gridrobot_lab.fitting.columns import Columns, plain
from gridrobot_lab.report.phrases import listed

_EMPTY = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
_ERROR = re.compile(r"#[A-Z/0]+[!?]")  # as a spreadsheet shows one
_WORDS = (ACTIONS, ("up", "right", "down", "left"), ("north", "east", "south", "west"))
_ACTIONS = {word: action for words in _WORDS for action, word in enumerate(words)}
_LARGEST_REWARD = 1e12


def decoded(columns: Columns, name: str, read: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
    """`read` of each row's text. Its complaint gets the first line that has the text."""
    column, values = columns[name], []
    for code, text in enumerate(column.texts):
        try:
            values.append(read(text))
        except InputError as error:
            shown = repr(text[:40]) if text else "empty"
            columns.refuse(column.first_row(code), f"{name} is {shown}, {error}")
    return np.array(values, dtype)[column.codes]


def coordinate(text: str) -> int:
    if (number := number_in(text)) is None or not number.is_integer():
        raise InputError("but must be a whole number")
    if abs(number) > MAX_SIDE:
        raise InputError("which is off the board")
    return int(number)


def layout(text: str) -> int:
    if (number := number_in(text)) not in range(MAX_LAYOUTS):
        raise InputError("but must be the number of one of the board's alternatives, from 0")
    return int(number or 0)


def action(text: str) -> int:
    if (word := text.casefold()) in _EMPTY or (number := number_in(text)) == NO_ACTION:
        return NO_ACTION
    if word not in _ACTIONS and number not in range(4):
        raise InputError("but must be 0 (forth or up), 1 (right), 2 (back or down) or 3 (left)")
    return _ACTIONS[word] if number is None else int(number)


def reward(text: str) -> float:
    if text.casefold() in _EMPTY:
        return math.nan
    if re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", text):
        raise InputError("whose comma may mark decimals or thousands: write a point, or no comma")
    if (number := number_in(text)) is None:
        raise InputError("but must be a plain number such as -1250.5, with no mark for thousands")
    if abs(number) > _LARGEST_REWARD:
        raise InputError(f"but must lie between -{_LARGEST_REWARD:g} and {_LARGEST_REWARD:g}")
    return number


def unguarded(text: str) -> str:
    """Without the mark that keeps a spreadsheet from taking a name for a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", text)


def check_names(columns: Columns, name: str) -> None:
    """Each row needs one, and two such as `a` and `A`, or `1` and `1.0`, may or may not be one."""
    seen: dict[str, str] = {}

    def check(text: str) -> None:
        # A subject's initials may be NA.
        if not text or (name == "run" and (text.casefold() in _EMPTY or _ERROR.fullmatch(text))):
            raise InputError("but every row needs one")
        if (other := seen.setdefault(text.casefold().removesuffix(".0"), text)) != text:
            raise InputError(f"and an earlier one {other!r}: spell them alike, or tell them apart")

    decoded(columns, name, check, bool)


def stages(columns: Columns, curriculum: Curriculum, is_board: bool) -> NDArray[np.int16]:
    """Each row's test, as its index in the curriculum."""
    tests = curriculum.tests
    if "test" not in columns:
        if tests[1:]:
            raise InputError(
                f"{columns.source}: the curriculum has several tests, so it needs a column test"
            )
        return np.zeros(columns.count, np.int16)
    if is_board:
        if columns["test"].texts[1:]:
            columns.refuse(columns["test"].first_row(1), "a second test begins: give a curriculum")
        return np.zeros(columns.count, np.int16)
    exact = {plain(test.name): index for index, test in enumerate(tests)}
    folded: dict[str, list[int]] = {}
    for name, index in exact.items():
        folded.setdefault(name.casefold(), []).append(index)

    def stage(text: str) -> int:
        text = text if text in exact else unguarded(text)
        if len(found := [exact[text]] if text in exact else folded.get(text.casefold(), [])) != 1:
            raise InputError(f"but the curriculum has {listed(exact, 8)}")
        return found[0]

    return decoded(columns, "test", stage, np.int16)
