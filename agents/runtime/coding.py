"""How GridRobot's observations reach a network's input neurons.

Recoding adds no information, but it changes how well a network learns. So every agent with
weights, except the paper's, has the same two parameters for it.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from agents.parameters import Parameters, Range, Share
from gridrobot_env.senses import Senses
from gridrobot_env.support.checks import InputError

SEARCH_SPACE: dict[str, Any] = {"silent_free": [True, False], "recency": Range(0.6, 1)}

Floats = NDArray[np.float64]


class Coding(Parameters):
    silent_free: bool = Field(False, description="a free cell is an input of 0, not of -1")
    recency: Share = Field(1.0, description="an input's strength, against one a step newer")

    need_senses: ClassVar = tuple(SEARCH_SPACE)  # the parameters that do nothing without them

    def coding(self, senses: Senses | None, observed: int) -> tuple[Floats, Floats]:
        """An input is `gain * observation + shift`. One that is no sense is left as it is."""
        gains, shifts = np.ones(observed), np.zeros(observed)
        if senses is None:
            for name, neutral in (("silent_free", False), ("recency", 1)):
                if getattr(self, name) not in (neutral, type(self).model_fields[name].default):
                    raise InputError(
                        f"{name} recodes GridRobot's senses, and these inputs are none"
                    )
            return gains, shifts
        strengths = np.array([self.recency**age for age in range(senses.history)])[senses.ages]
        off = senses.off * self.silent_free
        gains[: senses.size] = strengths / (1 - off)
        shifts[: senses.size] = np.abs(off) * gains[: senses.size]
        return gains, shifts
