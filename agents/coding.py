"""How GridRobot's ±1 observations reach a network's input neurons.

Recoding adds no information, but it changes how well a network learns. So every agent with
weights, except the paper's, has the same two parameters for it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from agents.parameters import Parameters, Range, Share
from gridrobot_env.single import GridRobotEnv

SEARCH_SPACE: dict[str, Any] = {"silent_free": [True, False], "recency": Range(0.6, 1)}


class Coding(Parameters):
    silent_free: bool = Field(False, description="a free cell is an input of 0, not of -1")
    recency: Share = Field(1.0, description="an input's strength, against one a step newer")

    def coding(self, env: Any, observed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """An input is `gain * observation + shift`. Other environments' are left as they are."""
        if not isinstance(env.unwrapped, GridRobotEnv):
            return np.ones(observed), np.zeros(observed)
        gains = np.array([self.recency ** (index // 4) for index in range(observed)])
        return (gains / 2, gains / 2) if self.silent_free else (gains, np.zeros(observed))
