"""Timing contenders side by side."""

import platform
import statistics
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

# A contender does some work each time it is called, and says how many units that was.
Work = Callable[[], int]
# Processor time, which other programs on the machine disturb least.
CLOCK = time.process_time
SPEEDS = ("What", "A second", "Beside", "A second", "Ratio")


def rates(*contenders: Work, rounds: int = 5) -> list[float]:
    """Median units a second. The contenders take turns, so that all meet the same machine."""
    found: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for work, own in zip(contenders, found, strict=True):
            began = CLOCK()
            own.append(work() / (CLOCK() - began))
    return [statistics.median(own[1:]) for own in found]


def peak_bytes(function: Callable[..., Any], *arguments: Any) -> int:
    """The most that Python, NumPy and Numba hold at once for this call."""
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def stepping(env: gym.Env[Any, Any], steps: int, render: bool = False) -> Work:
    """Random actions on a single environment, with its resets."""
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if render:
                env.render()
            if terminated or truncated:
                env.reset()
        return steps

    return work


def batch_stepping(envs: Any, steps: int, choices: int = 4) -> Work:
    """Random actions on a Gymnasium or SB3 vector environment."""
    envs.reset()
    batches = list(np.random.default_rng(0).integers(choices, size=(steps, envs.num_envs)))

    def work() -> int:
        for actions in batches:
            envs.step(actions)
        return int(steps * envs.num_envs)

    return work


def frozen_lake() -> Work:
    return stepping(gym.make("FrozenLake8x8-v1"), 20_000)


def heading(*columns: str) -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    print(f"\n{names[0] if names else platform.processor()}, Python {platform.python_version()}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def compare(name: str, ours: Work, peer_name: str, peer: Work, rounds: int = 5) -> None:
    own, other = rates(ours, peer, rounds=rounds)
    row(name, f"{own:,.0f}", peer_name, f"{other:,.0f}", f"{own / other:.2f}")
