"""The arguments that all three environments share: checked once, and turned into rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from gymnasium import spaces

from gridrobot_env.checks import one_of, real, whole
from gridrobot_env.world import NOISE_RANGE, SLIP_RANGE, Rules

RENDER_MODES = ["human", "rgb_array", "ansi"]


@dataclass(frozen=True)
class Settings:
    """The arguments of `GridRobotEnv`, but for the board and the render mode."""

    history: int = 5
    max_steps: int | None = None
    reward: str = "delayed"
    bump_penalty: float = 0.0
    sensor_noise: float = 0.0
    slip: float = 0.0

    def __post_init__(self) -> None:
        whole("history", self.history, 1, 15)
        if self.max_steps is not None:
            whole("max_steps", self.max_steps, 1, 10**9)
        one_of("reward", self.reward, ("delayed", "dense"))
        real("bump_penalty", self.bump_penalty, 0, 1e6)
        real("sensor_noise", self.sensor_noise, 0, 1)
        real("slip", self.slip, 0, 1)

    @cached_property
    def rules(self) -> Rules:
        noise = float(self.sensor_noise)
        chances = (noise**n * (1 - noise) ** (4 - n) for n in map(int.bit_count, range(15)))
        return Rules(
            kept_history=16 ** (int(self.history) - 1) - 1,
            max_steps=int(self.max_steps or 0),
            dense=self.reward == "dense",
            move_rewards=(0.0,) * 4 + (0.0 - float(self.bump_penalty),) * 4,
            random=bool(noise or self.slip),
            slip=round(self.slip * SLIP_RANGE),
            misreadings=(*(round(c * NOISE_RANGE) for c in accumulate(chances)), NOISE_RANGE),
        )

    def calm(self) -> "Settings":
        return replace(self, sensor_noise=0.0, slip=0.0)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(-1, 1, (4 * int(self.history),), np.int8)


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)
