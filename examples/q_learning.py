"""A student's agent. From this folder:

gridrobot run q_learning:QLearning --board cliff --set env.senses=cell --set env.reward=dense
"""

from typing import Any

import numpy as np


class QLearning:
    def __init__(self, env: Any, seed: int | None = None, rate: float = 0.5) -> None:
        self.values = np.zeros((env.observation_space.n, env.action_space.n))
        self.rate, self.rng = rate, np.random.default_rng(seed)

    def act(self, cell: int) -> int:
        """The best move; a little noise breaks ties. Values of 0 are hopeful enough to explore."""
        return int(np.argmax(self.values[cell] + 1e-6 * self.rng.random(4)))

    def observe(
        self, cell: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        target = reward + (0 if terminated else self.values[after].max())
        self.values[cell, action] += self.rate * (target - self.values[cell, action])
