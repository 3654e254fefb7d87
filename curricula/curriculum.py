"""A curriculum: tests in order, each a board, a budget and the environment's settings."""

from collections import Counter
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from gridrobot_env.board import Board
from gridrobot_env.catalogue import make_board
from gridrobot_env.checks import one_of, whole
from gridrobot_env.files import naming
from gridrobot_env.settings import Settings
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.world import step_limit

MAX_TESTS = 10_000
MAX_BUDGET = 10**10
PASS_MARK = 1.5
SETTINGS = tuple(each.name for each in fields(Settings))


@dataclass(frozen=True)
class Test:
    """One stage. `steps` is its budget of environment steps."""

    __test__ = False  # for pytest

    name: str
    board: Board
    steps: int = 20_000
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()):
            raise ValueError(f"name must be one line of text, not {self.name!r}")
        object.__setattr__(self, "board", make_board(self.board))
        whole("steps", self.steps, 1, MAX_BUDGET)
        longest = max(layout.shortest for layout in self.board.layouts)
        if self.settings.max_steps and self.settings.max_steps <= PASS_MARK * longest:
            raise ValueError(
                f"max_steps of {self.settings.max_steps} would let a failed run pass: the shortest "
                f"path is {longest}, so it must be above {PASS_MARK * longest:g}"
            )

    def make_env(self, render_mode: str | None = None) -> GridRobotEnv:
        return GridRobotEnv(self.board, render_mode=render_mode, **self._arguments)

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        return asdict(self.settings)

    @cached_property
    def failing_detour(self) -> float:
        """The mean detour of runs that do not arrive."""
        shortest = [layout.shortest for layout in self.board.layouts]
        limit = self.settings.max_steps or 0
        return sum(step_limit(limit, each) / each for each in shortest) / len(shortest)


@dataclass(frozen=True)
class Curriculum:
    name: str
    tests: tuple[Test, ...]
    about: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tests", tuple(self.tests))
        whole("the number of tests", len(self.tests), 1, MAX_TESTS)
        name, uses = Counter(test.name for test in self.tests).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"test {name!r}: name is used {uses} times; test names are unique")
        history = self.tests[0].settings.history
        for test in self.tests:
            if test.settings.history != history:
                raise ValueError(
                    f"test {test.name!r}: history is {test.settings.history}, but {history} in the "
                    "first test; an agent keeps its inputs for life"
                )

    @property
    def steps(self) -> int:
        """The budget of a whole life."""
        return sum(test.steps for test in self.tests)

    def changed(self, steps: int | None = None, **settings: Any) -> "Curriculum":
        """This curriculum with another budget, board or other settings in every test."""
        for key in settings:
            one_of("environment argument", key, ("board", *SETTINGS))
        if steps is None and not settings:
            return self
        board = make_board(settings.pop("board")) if "board" in settings else None
        tests = []
        for test in self.tests:
            with naming(f"test {test.name!r}"):
                budget = test.steps if steps is None else steps
                changed = replace(test.settings, **settings)
                tests.append(Test(test.name, board or test.board, budget, changed))
        return replace(self, tests=tuple(tests))
