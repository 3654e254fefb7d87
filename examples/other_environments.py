"""The adaptive rule as a general learner, through `env.step`. Minigrid is in the extra `peers`."""

import statistics
import sys
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import RecordEpisodeStatistics, TransformObservation

from agents import HebbianStochasticAgent


def cartpole() -> gym.Env[Any, Any]:
    return gym.make("CartPole-v1")


def minigrid() -> gym.Env[Any, Any]:
    """Two inputs for each cell in view: is it a wall, and is it the goal?"""
    env = gym.make("minigrid:MiniGrid-Empty-Random-6x6-v0", agent_view_size=5)
    space = gym.spaces.MultiBinary(50)
    return TransformObservation(env, lambda seen: np.ravel(seen["image"][..., :1] == [2, 8]), space)


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
for make, steps in ((cartpole, 100_000), (minigrid, 30_000)):
    first, last = [], []
    for seed in seeds:
        env = RecordEpisodeStatistics(make(), buffer_length=steps)
        HebbianStochasticAgent(env, seed, rule="hebbian-adaptive").learn(steps)
        returns = list(env.return_queue)
        first.append(statistics.fmean(returns[:10]))
        last.append(statistics.fmean(returns[-30:]))
    print(
        f"{make.__name__}: mean return {statistics.median(first):.2f} in the first 10 runs and "
        f"{statistics.median(last):.2f} in the last 30 (median seed; the worst {min(last):.2f})"
    )
