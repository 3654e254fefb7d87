"""`hebbian-adaptive` on other people's tasks, with its one set of defaults.

    python benchmarks/outside.py [TASK...]

It needs the extra `research`, and takes some minutes. A figure is the mean return of the last runs.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from timing import heading, row

from agents import make_agent

Env = gym.Env[Any, Any]
SEEDS = range(10)


class Bsuite(Env):
    """A bsuite task with flat observations. Its settings are bsuite's, but for the seed."""

    def __init__(self, name: str, seed: int) -> None:
        import bsuite

        settings = dict(import_module("bsuite.sweep").SETTINGS[name])
        if not name.startswith(("bandit/", "deep_sea/", "discounting_chain/")):
            settings["seed"] = seed
        self.inner = bsuite.load(name.partition("/")[0], settings)
        size = int(np.prod(self.inner.observation_spec().shape))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (size,))
        self.action_space = gym.spaces.Discrete(self.inner.action_spec().num_values)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        return self.inner.reset().observation.ravel(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        now = self.inner.step(action)
        return now.observation.ravel(), float(now.reward), now.last(), False, {}


def gymnasium(name: str, seed: int, **arguments: Any) -> Env:
    env = gym.make(name, **arguments)
    if isinstance(env.observation_space, gym.spaces.Tuple):
        env = wrappers.FlattenObservation(env)
    env.reset(seed=seed)
    return env


def minigrid(name: str, seed: int) -> Env:
    """Two inputs for each cell in view: is it a wall, and is it the goal?"""
    env = gymnasium(f"minigrid:{name}", seed, agent_view_size=5)
    return wrappers.TransformObservation(
        env, lambda seen: np.ravel(seen["image"][..., :1] == [2, 8]), gym.spaces.MultiBinary(50)
    )


class Task(NamedTuple):
    make: Callable[[str, int], Env]
    steps: int
    last: int


TUNED_ON = {
    "bandit/0": Task(Bsuite, 3000, 300),
    "catch/0": Task(Bsuite, 45_000, 300),
    "umbrella_length/9": Task(Bsuite, 50_000, 300),
    "FrozenLake-v1": Task(gymnasium, 100_000, 300),
    "CliffWalking-v1": Task(partial(gymnasium, max_episode_steps=200), 30_000, 20),
    "CartPole-v1": Task(gymnasium, 60_000, 20),
    "MountainCar-v0": Task(gymnasium, 60_000, 20),
    "MiniGrid-Empty-Random-6x6-v0": Task(minigrid, 30_000, 30),
}
HELD_OUT = {
    "bandit_noise/8": Task(Bsuite, 10_000, 1000),
    "catch_noise/4": Task(Bsuite, 45_000, 300),
    "catch_scale/0": Task(Bsuite, 45_000, 300),
    "discounting_chain/0": Task(Bsuite, 50_000, 50),
    "memory_len/4": Task(Bsuite, 30_000, 300),
    "deep_sea/0": Task(Bsuite, 50_000, 300),
    "Acrobot-v1": Task(gymnasium, 60_000, 20),
    "Blackjack-v1": Task(gymnasium, 30_000, 3000),
    "FrozenLake8x8-v1": Task(gymnasium, 200_000, 300),
    "Taxi-v4": Task(gymnasium, 200_000, 100),
    "MiniGrid-Empty-8x8-v0": Task(minigrid, 50_000, 30),
}


def last_returns(name: str, task: Task, seed: int, agent: str = "hebbian-adaptive") -> float:
    env = wrappers.RecordEpisodeStatistics(task.make(name, seed), buffer_length=task.last)
    make_agent(agent, env, seed).learn(task.steps)
    return float(np.mean(env.return_queue))


def main(wanted: list[str]) -> None:
    for title, tasks in (("Tuned on", TUNED_ON), ("Not tuned on", HELD_OUT)):
        heading(title, "Steps", "Last runs", "Median seed", "Worst", "Best")
        for name, task in tasks.items():
            if name in wanted or not wanted:
                found = [last_returns(name, task, seed) for seed in SEEDS]
                figures = (f"{pick(found):.3g}" for pick in (np.median, min, max))
                row(f"`{name}`", f"{task.steps:,}", f"{task.last:,}", *figures)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - TUNED_ON.keys() - HELD_OUT.keys():
        sys.exit(f"unknown task {unknown.pop()}; choose from {', '.join(TUNED_ON | HELD_OUT)}")
    main(sys.argv[1:])
