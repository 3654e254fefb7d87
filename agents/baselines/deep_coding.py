"""The input coding, as the first layer of an SB3 policy."""

from typing import Any

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class CodedInputs(BaseFeaturesExtractor):
    def __init__(self, observation_space: Any, coding: tuple[Any, Any]) -> None:
        gains, shifts = coding
        super().__init__(observation_space, len(gains))
        self.register_buffer("gains", torch.tensor(gains, dtype=torch.float32))
        self.register_buffer("shifts", torch.tensor(shifts, dtype=torch.float32))

    def forward(self, observations: Any) -> Any:
        return torch.addcmul(self.shifts, observations.flatten(1), self.gains)
