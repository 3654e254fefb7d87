"""A curriculum: tests in order, each a board, a budget and the environment's settings."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from curricula.display import curriculum_html
from curricula.intervention import Lesion, changes_of
from gridrobot_env.boards.board import Board
from gridrobot_env.boards.catalogue import BoardLike, make_board, name_of
from gridrobot_env.boards.grid import Cell
from gridrobot_env.settings import SETTINGS, SPACE_SETTINGS, Settings
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, flag, naming, one_of, whole
from gridrobot_env.task import Task

MAX_TESTS = 10_000
MAX_BUDGET = 10**10
MAX_RUNS = 10**6
BUDGET = 20_000
PASS_MARK = 1.5
OPTIONS = ("learn", "runs", "set", "lesion")  # of a test, besides its board, budget and settings
_FROZEN_RUNS = 100


@dataclass(frozen=True)
class Test:
    """One stage.

    Attributes:
        steps: its budget of environment steps.
        learn: if false, the agent only makes `runs` frozen runs, and `steps` is 0.
        set: values that the agent's parameters take from here on, by `PARAM` or `AGENT.PARAM`.
        lesion: synapses that are zeroed first.
    """

    __test__ = False  # for pytest

    name: str
    board: Board
    steps: int = BUDGET
    settings: Settings = field(default_factory=Settings)
    learn: bool = True
    runs: int | None = None
    set: tuple[tuple[str, Any], ...] = ()
    lesion: Lesion | None = None
    # What `place` and `cell` span, unless the settings say: the curriculum's largest board.
    span: Cell | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()):
            raise InputError(f"name must be one line of text, not {self.name!r}")
        lesion = None if self.lesion is None else Lesion.of(self.lesion)
        vars(self).update(board=make_board(self.board), set=changes_of(self.set), lesion=lesion)
        if flag("learn", self.learn):
            vars(self)["steps"] = whole("steps", self.steps, 1, MAX_BUDGET)
            if self.runs is not None:
                raise InputError("runs is for a test with learn = false; others have steps")
        else:
            runs = _FROZEN_RUNS if self.runs is None else self.runs
            vars(self).update(steps=0, runs=whole("runs", runs, 1, MAX_RUNS))
        self._check_limit()

    def _check_limit(self) -> None:
        limit, longest = self.settings.max_steps, self.task.farthest
        if limit and limit <= PASS_MARK * longest:
            raise InputError(
                f"max_steps of {limit} would let a failed run pass: the shortest "
                f"path is {longest}, so it must be above {PASS_MARK * longest:g}"
            )
        if limit and limit < 6 * longest and any(b.holes.any() for b in self.board.alternatives):
            raise InputError(
                f"max_steps of {limit} would let chance pass: with holes it must be at least "
                f"6 times the shortest path, so {6 * longest}"
            )

    @cached_property
    def task(self) -> Task:
        settings = self.settings
        if settings.locates and settings.grid is None:
            settings = replace(settings, grid=self.span)
        return Task.of(self.board, settings)

    def _repr_html_(self) -> str:
        return curriculum_html(self.name, "", [self])

    def make_env(self, render_mode: str | None = None) -> GridRobotEnv:
        return GridRobotEnv.on(self.task, render_mode)

    @cached_property
    def failing_detour(self) -> float:
        """The mean detour of runs that do not arrive."""
        task = self.task
        means = [(task.limit(i) / starts[:, 1]).mean() for i, starts in enumerate(task.starts)]
        return float(sum(means) / len(means))


@dataclass(frozen=True)
class Curriculum:
    name: str
    tests: tuple[Test, ...]
    about: str = ""

    def __post_init__(self) -> None:
        tests = tuple(self.tests)
        whole("the number of tests", len(tests), 1, MAX_TESTS)
        name, uses = Counter(test.name for test in tests).most_common(1)[0]
        if uses > 1:
            raise InputError(f"test {name!r}: name is used {uses} times; test names are unique")
        for test in tests:
            for key in SPACE_SETTINGS:
                if (own := getattr(test.settings, key)) != (
                    first := getattr(tests[0].settings, key)
                ):
                    raise InputError(
                        f"test {test.name!r}: {key} is {own}, but {first} in the first test; "
                        "an agent keeps its inputs for life"
                    )
        if tests[0].settings.locates:
            rows, cols = map(max, zip(*(test.board.span for test in tests), strict=True))
            tests = tuple(replace(test, span=(rows, cols)) for test in tests)
        vars(self)["tests"] = tests

    @classmethod
    def on(cls, board: BoardLike) -> "Curriculum":
        """One test, named for its board."""
        return cls(name_of(board), (Test(name_of(board), make_board(board)),))

    @property
    def steps(self) -> int:
        """The budget of a whole life."""
        return sum(test.steps for test in self.tests)

    def _repr_html_(self) -> str:
        return curriculum_html(self.name, self.about, self.tests)

    def changed(self, steps: int | None = None, **settings: Any) -> "Curriculum":
        """This curriculum with another budget, board or other settings in every test."""
        for key in settings:
            one_of("environment argument", key, ("board", *SETTINGS))
        if steps is None and not settings:
            return self
        given = settings.pop("board", None)
        tests, board = [], None if given is None else make_board(given)
        for number, test in enumerate(self.tests, 1):
            with naming(f"test {test.name!r}"):
                parts: dict[str, Any] = {"settings": replace(test.settings, **settings)}
                if board is not None:
                    name = name_of(given) + f" {number}" * (len(self.tests) > 1)
                    parts |= {"board": board, "name": name, "span": None}
                tests.append(replace(test, steps=test.steps if steps is None else steps, **parts))
        return replace(self, tests=tuple(tests))
