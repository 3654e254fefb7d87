"""The arguments that all three environments share: checked once, and turned into rules."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from gridrobot_env.boards.grid import MAX_SIDE, Cell
from gridrobot_env.senses import MAX_RADIUS, NAMES, NOISY
from gridrobot_env.support.checks import InputError, one_of, real, whole
from gridrobot_env.world import NOISE_RANGE, SLIP_RANGE, Rules

REWARDS = ("delayed", "dense", "sparse")
# These decide the observation space, so they are fixed for an environment's or an agent's life.
SPACE_SETTINGS = ("history", "dtype", "senses", "radius", "grid")


@dataclass(frozen=True)
class Settings:
    """The arguments of `GridRobotEnv`, but for the board and the render mode."""

    history: int = 5
    max_steps: int | None = None
    reward: str = "delayed"
    bump_penalty: float = 0.0
    sensor_noise: float = 0.0
    slip: float = 0.0
    dtype: str = "float32"
    senses: tuple[str, ...] = ("walls",)
    radius: int = 2
    grid: Cell | None = None
    start: Cell | str | None = None
    reward_delay: int = 0
    reward_noise: float = 0.0
    reward_chance: float = 1.0

    def __post_init__(self) -> None:
        limit, grid = self.max_steps, self.grid
        plain = {
            "history": whole("history", self.history, 1, 15),
            "max_steps": None if limit is None else whole("max_steps", limit, 1, 10**9),
            "reward": one_of("reward", self.reward, REWARDS),
            "bump_penalty": real("bump_penalty", self.bump_penalty, 0, 1e6),
            "sensor_noise": real("sensor_noise", self.sensor_noise, 0, 1),
            "slip": real("slip", self.slip, 0, 1),
            "dtype": _dtype(self.dtype),
            "senses": _senses(self.senses),
            "radius": whole("radius", self.radius, 1, MAX_RADIUS),
            "grid": None if grid is None else _pair("grid", grid, 1, "(rows, cols)"),
            "start": checked_start(self.start),
            "reward_delay": whole("reward_delay", self.reward_delay, 0, 10**6),
            "reward_noise": real("reward_noise", self.reward_noise, 0, 1e6),
            "reward_chance": real("reward_chance", self.reward_chance, 0, 1),
        }
        vars(self).update(plain)
        self._refuse_the_idle()

    def _refuse_the_idle(self) -> None:
        senses = set(self.senses)
        for name, has_effect, needs in (
            ("radius", "window" in senses, "the sense window"),
            ("grid", self.locates, "the sense place or cell"),
            ("sensor_noise", senses.intersection(NOISY), f"one of the senses {', '.join(NOISY)}"),
            ("dtype", "cell" not in senses, "another sense than cell, which is a number"),
            ("reward_chance", self.reward != "dense", "a reward on arrival, which dense lacks"),
        ):
            if not has_effect and getattr(self, name) != getattr(Settings, name):
                raise InputError(f"{name}={getattr(self, name)!r} needs {needs}")

    @property
    def locates(self) -> bool:
        """Whether a sense tells the robot's cell."""
        return self.senses[-1] in ("place", "cell")

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS}

    @cached_property
    def rules(self) -> Rules:
        noise = self.sensor_noise
        chances = (noise**n * (1 - noise) ** (4 - n) for n in map(int.bit_count, range(15)))
        return Rules(
            kept_history=16 ** (self.history - 1) - 1,
            random=bool(noise or self.slip),
            extended=bool(self.reward_delay or {"marks", "move", "window"} & set(self.senses)),
            dense=self.reward == "dense",
            reward=REWARDS.index(self.reward),
            max_steps=self.max_steps or 0,
            history=self.history,
            slip=round(self.slip * SLIP_RANGE),
            sensor_noise=round(noise * NOISE_RANGE),
            reward_delay=self.reward_delay,
            reward_noise=self.reward_noise,
            reward_chance=self.reward_chance,
            move_rewards=((0.0,) * 4 + (0.0 - self.bump_penalty,) * 4) * 4,
            misreadings=(*(round(c * NOISE_RANGE) for c in accumulate(chances)), NOISE_RANGE),
        )


SETTINGS = tuple(field.name for field in fields(Settings))


def _dtype(given: Any) -> str:
    name = np.dtype(given).name if isinstance(given, type | np.dtype) else given
    return str(one_of("dtype", name, ("float32", "int8")))


def _senses(given: Any) -> tuple[str, ...]:
    names = given.replace(",", " ").replace("+", " ").split() if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set | frozenset) or not names:
        raise InputError(f"senses is a name or a list, from {', '.join(NAMES)}; not {given!r}")
    chosen = {one_of("sense", name, NAMES) for name in names}
    if "cell" in chosen and len(chosen) > 1:
        raise InputError("the sense cell is a number, and stands alone: with others, use place")
    return tuple(name for name in NAMES if name in chosen)


def _pair(name: str, given: Any, low: int, form: str) -> Cell:
    if isinstance(given, str) and given.replace(",", "", 1).replace(" ", "").isdecimal():
        given = [int(part) for part in given.replace(",", " ").split()]
    if not isinstance(given, list | tuple | np.ndarray) or np.size(np.array(given, object)) != 2:
        raise InputError(f"{name} must be {form}, not {given!r}")
    first, second = (whole(f"each half of {name}", half, low, MAX_SIDE) for half in given)
    return first, second


def checked_start(given: Any) -> Cell | str | None:
    if given is None or (isinstance(given, str) and given == "any"):
        return given
    return _pair("start", given, 0, '(row, col) or "any"')
