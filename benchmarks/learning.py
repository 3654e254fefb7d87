"""How fast the agents learn and predict, on one core. Needs the extra `baselines`."""

from typing import Any

import gymnasium as gym
import numpy as np
from timing import SPEEDS, Work, compare, frozen_lake, heading, stepping

import curricula
from agents import make_agent
from agents.registry import AGENTS


def lives(name: str, count: int, wrap: Any = lambda env: env) -> Work:
    """Whole lives on `six-tests`, so that early, unsettled learning counts too."""
    curriculum = curricula.load("six-tests")

    def work() -> int:
        for seed in range(count):
            agent = make_agent(name, wrap(curriculum.tests[0].make_env()), seed)
            for test in curriculum.tests:
                agent.set_env(wrap(test.make_env()))
                agent.learn(test.steps)
        return count * curriculum.steps

    return work


def predicting(agent: Any, calls: int) -> Work:
    seen = np.ones(20, np.int8)

    def work() -> int:
        for _ in range(calls):
            agent.predict(seen)
        return calls

    return work


def main() -> None:
    heading(*SPEEDS)
    for name in (name for name, entry in AGENTS.items() if entry.compiled):
        target = "150" if name == "hebbian" else ""
        compare(f"`{name}` learns", lives(name, 20), "FrozenLake8x8-v1", frozen_lake(), target)
    adaptive, ppo = lives("hebbian-adaptive", 100), lives("ppo", 1)
    compare("`hebbian-adaptive` learns", adaptive, "tuned `ppo`", ppo, "4000", rounds=3)
    wrapped = stepping(gym.Wrapper(gym.make("GridRobot-v0")), 100_000)
    learning = lives("hebbian", 1, gym.Wrapper)
    compare("`hebbian` learns through a wrapper", learning, "its bare steps", wrapped, "0.33")
    env = gym.make("GridRobot-v0")
    ours, theirs = make_agent("hebbian", env), make_agent("ppo", env).model
    compare("`predict`", predicting(ours, 20_000), "SB3's PPO", predicting(theirs, 500), "10")


if __name__ == "__main__":
    main()
