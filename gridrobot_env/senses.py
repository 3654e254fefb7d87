"""The senses: which input is what, and the one function that turns a robot into its inputs."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gridrobot_env.world import (
    ACTIONS,
    BITS,
    FIRST_PLANE,
    LAYOUTS,
    MARKS,
    PLANES,
    Robot,
    Rules,
    Terrain,
    before,
    scramble,
)

# In the order in which they stand in an observation.
NAMES = ("walls", "marks", "move", "window", "fields", "place", "cell")
LOCATING = ("fields", "place", "cell")  # they span a grid, and have no history
NOISY = ("walls", "marks", "window")
PLANE_NAMES = ("wall", "hole", "goal")
MAX_RADIUS = 32
MAX_INPUTS = 250_000

# A row of inputs for each code; for the walls, of two steps at once.
_WALLS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.int8) * np.int8(2) - np.int8(1)
_MARKS, _MOVES = (np.eye(n + 1, n, -1, np.int8) for n in (len(MARKS), len(ACTIONS)))

_FAINTEST = 1e-18  # the product of two fainter numbers would be subnormal in float32, and slow


class Inputs(Protocol):
    """An observation that is being written: a `bytearray` in Python, an array when compiled."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


Out = TypeVar("Out", bound=Inputs)
# `copy(out, at, table, first)` copies as many inputs as it was made for.
Copy = Callable[[Out, int, bytes, int], None]
Observe = Callable[[Out, Terrain, Rules, Robot], int]
Observation = int | NDArray[np.float32] | NDArray[np.int8]
Meaning = str | tuple[str, int, int] | tuple[int, ...]


class Input(NamedTuple):
    sense: str
    age: int  # in steps
    what: Meaning  # a side, a mark, an action, a (plane, down, right) or a (row, col)


class Block(NamedTuple):
    """Where a sense lies in the observation: `ages` rows of `width` inputs, the newest first."""

    first: int
    ages: int
    width: int

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + self.ages * self.width)


@lru_cache(maxsize=4)
def _box(size: int, dtype: str) -> spaces.Box:
    """Checking its bounds takes as long as a thousand compiled steps, so it is done once."""
    return spaces.Box(-1, 1, (size,), np.dtype(dtype).type)


@dataclass(frozen=True)
class Senses:
    """What an environment's observations hold. `cell` counts as the inputs of `place`."""

    names: tuple[str, ...]
    history: int
    radius: int = 0
    grid: tuple[int, int] = (0, 0)
    field_width: float = 0.0

    @cached_property
    def blocks(self) -> dict[str, Block]:
        kept = {"walls": 4, "marks": len(MARKS), "move": len(ACTIONS)}
        kept["window"] = len(PLANE_NAMES) * (2 * self.radius + 1) ** 2
        blocks, first = {}, 0
        for name in self.names:
            shape = (self.history, kept[name]) if name in kept else (1, self.grid[0] * self.grid[1])
            blocks[name] = Block(first, *shape)
            first = blocks[name].span.stop
        return blocks

    @property
    def cells(self) -> int:
        """How many inputs at the end are one-hot."""
        return self.grid[0] * self.grid[1] if self.names[-1] in ("place", "cell") else 0

    @property
    def locates(self) -> bool:
        """Whether a sense tells the robot's cell."""
        return self.names[-1] in LOCATING

    @property
    def remembers(self) -> bool:
        """Whether a sense has a history."""
        return self.names[0] not in LOCATING

    @cached_property
    def bell(self) -> NDArray[np.float32]:
        """The Gaussian of `fields` along one axis, for distances from `-max(grid)` to `max(grid)`.

        A field's input is its value for the rows times its value for the columns.
        """
        distances = np.arange(-max(self.grid), max(self.grid) + 1)
        values = np.exp(-0.5 * (distances / self.field_width) ** 2)
        return np.where(values < _FAINTEST, 0, values).astype(np.float32)

    @property
    def size(self) -> int:
        return int(self.blocks[self.names[-1]].span.stop)

    @property
    def is_discrete(self) -> bool:
        return self.names == ("cell",)

    def matches(self, other: "Senses") -> bool:
        """Whether each input means the same in both."""
        return self is other or self._meaning == other._meaning

    @property
    def _meaning(self) -> tuple[Any, ...]:
        blocks = {"place" if name == "cell" else name: at for name, at in self.blocks.items()}
        return self.grid, self.field_width, blocks

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of an environment with these senses."""
        sizes = {"radius": self.radius or 2, "grid": self.grid if self.locates else None}
        width = {"field_width": self.field_width} if self.field_width else {}
        return {"senses": self.names, "history": self.history, **sizes, **width}

    def to_document(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_document(cls, given: dict[str, Any] | None) -> "Senses | None":
        if given is None:
            return None
        tuples: dict[str, Any] = {key: tuple(given[key]) for key in ("names", "grid")}
        return cls(**given | tuples)

    def space(self, dtype: str) -> spaces.Space[Any]:
        if self.is_discrete:
            return spaces.Discrete(self.cells)
        box = copy.copy(_box(self.size, dtype))
        box.low, box.high = box.low.copy(), box.high.copy()
        return box

    @property
    def inputs(self) -> list[Input]:
        """What each input is."""
        reach = range(-self.radius, self.radius + 1)
        meanings: dict[str, Sequence[Meaning]] = {"walls": ACTIONS, "marks": MARKS, "move": ACTIONS}
        meanings["window"] = list(product(PLANE_NAMES, reach, reach))
        return [
            Input(name, age, what)
            for name, block in self.blocks.items()
            for age in range(block.ages)
            for what in meanings.get(name) or np.ndindex(self.grid)
        ]

    @cached_property
    def ages(self) -> NDArray[np.int64]:
        """Each input's age."""
        return np.concatenate([np.arange(b.ages).repeat(b.width) for b in self.blocks.values()])

    @cached_property
    def off(self) -> NDArray[np.float64]:
        """Each input's value when it senses nothing. When it does, it is 1."""
        values = np.zeros(self.size)
        if "walls" in self.blocks:
            values[self.blocks["walls"].span] = -1
        return values

    def split(self, observation: Observation) -> dict[str, NDArray[np.generic]]:
        """An observation by sense, each with a row for each age."""
        values = np.asarray(
            np.arange(self.cells) == observation if self.is_discrete else observation
        )
        return {n: values[b.span].reshape(b.ages, b.width) for n, b in self.blocks.items()}


def observer(
    senses: Senses,
    copier: Callable[[int], Copy[Out]],
    table: Callable[[NDArray[np.int8]], bytes],
) -> Observe[Out]:
    """The function that writes a robot's inputs, and returns the index of its place among them.

    Its caller clears the inputs of `place`, and writes those of `fields`, which are no integers.
    `copier(width)` and `table(array)` differ between Python and compiled code, in which all that is
    fixed here becomes a constant.
    """
    firsts = {name: block.first for name, block in senses.blocks.items()}
    walls, marks, move, window = (firsts.get(name, -1) for name in NAMES[:4])
    place = senses.size - senses.cells if senses.cells else -1
    wall_rows, mark_rows, move_rows = (table(rows.ravel()) for rows in (_WALLS, _MARKS, _MOVES))
    ages, side, across = senses.history, 2 * senses.radius + 1, senses.grid[1]
    copy_3, copy_4, copy_8, copy_line = map(copier, (3, 4, 8, side))
    noisy = tuple((b.first, b.width) for n, b in senses.blocks.items() if n in NOISY[1:])
    misreads, noisy = bool(noisy), noisy or ((0, 0),)

    def observe(out: Out, terrain: Terrain, rules: Rules, robot: Robot) -> int:
        if walls >= 0:
            codes = robot.history
            for age in range(0, ages - 1, 2):
                copy_8(out, 4 * age, wall_rows, 8 * (codes >> 4 * age & 255))
            if ages % 2:
                copy_4(out, 4 * ages - 4, wall_rows, 8 * (codes >> 4 * ages - 4 & 15))
        if marks >= 0:
            codes = robot.marks
            for age in range(ages):
                copy_3(out, marks + 3 * age, mark_rows, 3 * (codes >> 2 * age & 3))
        if move >= 0:
            codes = robot.actions
            for age in range(ages):
                copy_4(out, move + 4 * age, move_rows, 4 * (codes >> 3 * age & 7))
        time = robot.steps + robot.waited
        if window >= 0:
            planes, stride = terrain[PLANES], robot.width + side - 1
            base = terrain[LAYOUTS][robot.layout][FIRST_PLANE]
            row, col = int(robot.row), int(robot.col)
            for age in range(ages):
                # The planes begin with zeros, for the ages before the run began.
                first, down = (base + 3 * row * stride + col, stride) if age <= time else (0, 0)
                for plane in range(3):
                    for line in range(side):
                        at = window + ((3 * age + plane) * side + line) * side
                        copy_line(out, at, planes, first + (3 * line + plane) * down)
                row, col = before(row, col, robot.path >> 3 * age & 7)
        if misreads and rules.sensor_noise:
            for first, width in noisy:
                for age in range(min(ages, time + 1)):
                    # By the time of the reading, so that the history keeps its errors.
                    moment = scramble((int(robot.origin) + int(time - age)) & BITS) + first
                    for index in range(width):
                        if scramble((moment + index) & BITS) >> 31 < rules.sensor_noise:
                            at = first + width * age + index
                            out[at] = 1 - out[at]
        if place < 0:
            return -1
        at = place + robot.row * across + robot.col
        out[at] = 1
        return at

    return observe


def _bytes_copier(width: int) -> Copy[bytearray]:
    def copy(out: bytearray, at: int, table: bytes, first: int) -> None:
        out[at : at + width] = table[first : first + width]

    return copy


@cache
def python_observer(senses: Senses) -> Observe[bytearray]:
    return observer(senses, _bytes_copier, np.ndarray.tobytes)
