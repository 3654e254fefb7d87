"""Instructions a second on one core, against FrozenLake8x8-v1's steps, and the memory of a search.

python benchmarks/search.py
"""

import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import gymnasium as gym
import numpy as np

from agents import make_agent
from agents.search.writing import WritingTask
from gridrobot_env import GridRobotEnv

ROUNDS = 7
TARGET = 200
# No program within reach solves it, so all the time goes into searching.
HARD_MAZE = "maze:rows=39:cols=39"

Work = Callable[[], int]  # does a piece of work, and returns how many units that was


def frozen_lake() -> Work:
    env = gym.make("FrozenLake8x8-v1")
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(4, size=40_000).tolist()

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work


def counted(mind: Any, advance: Callable[[], Any]) -> Work:
    """Only whole instructions count: not their arguments, and a walk as one whatever its steps."""

    def work() -> int:
        before = int(mind["instructions"])
        advance()
        return int(mind["instructions"]) - before

    return work


def learning(name: str, board: str, steps: int) -> Work:
    agent = make_agent(name, GridRobotEnv(board), seed=0)
    return counted(agent.mind, lambda: agent.learn(steps))


def rate(work: Work) -> float:
    began = time.process_time()
    return work() / (time.process_time() - began)


def speeds() -> None:
    task = WritingTask(seed=0)
    works = {
        "FrozenLake8x8-v1 (steps)": frozen_lake(),
        "levin": learning("levin", HARD_MAZE, 10**7),
        "adaptive-levin": learning("adaptive-levin", HARD_MAZE, 10**7),
        "self-modifying, dyna": learning("self-modifying", "dyna", 2 * 10**6),
        "self-modifying, writing": counted(task.mind, lambda: task.run(30_000)),
    }
    # Taking turns spreads a passing load over all. The first round compiles.
    rounds = [[rate(work) for work in works.values()] for _ in range(1 + ROUNDS)][1:]
    print(f"{'':26}{'a second':>12}{'× FrozenLake':>14}   (target: {TARGET})")
    for index, name in enumerate(works):
        ratio = median(each[index] / each[0] for each in rounds)
        print(f"{name:26}{median(each[index] for each in rounds):12,.0f}{ratio:14,.0f}")


def memory() -> None:
    print(f"\n{'max_length':>10}{'programs tried':>16}{'agent, bytes':>14}{'peak in learn':>15}")
    for length, steps in ((6, 10**5), (12, 10**5), (24, 10**5), (12, 10**6), (12, 10**8)):
        agent = make_agent("levin", GridRobotEnv(HARD_MAZE), seed=0, max_length=length).learn(1)
        tracemalloc.start()
        agent.learn(steps)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{length:10}{agent.mind['trials']:16,}{agent.mind.nbytes:14,}{peak:15,}")


if __name__ == "__main__":
    speeds()
    memory()
