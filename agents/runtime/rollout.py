"""Frozen runs of any agent, through its `predict`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.runtime.interface import Env
from gridrobot_env.support.checks import InputError


class Outcome(NamedTuple):
    steps: int
    total: float
    info: dict[str, Any]  # of the last step


def rollout(
    agent: Any, envs: Sequence[Env], seeds: Sequence[int | None], greedy: bool = False
) -> list[Outcome]:
    """One run on each environment, side by side: a call of `predict` costs more than its batch."""
    seen = [env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=True)]
    outcomes = [Outcome(0, 0.0, {})] * len(envs)
    state, starting, running = None, np.ones(len(envs), bool), set(range(len(envs)))
    while running:
        actions, state = agent.predict(
            np.array(seen), state=state, episode_start=starting, deterministic=greedy
        )
        if np.shape(actions) != starting.shape:
            raise InputError("predict must give an action for each row of a batch of observations")
        starting, actions = np.zeros_like(starting), np.asarray(actions).tolist()
        for i in sorted(running):
            seen[i], reward, terminated, truncated, info = envs[i].step(actions[i])
            outcomes[i] = Outcome(outcomes[i].steps + 1, outcomes[i].total + float(reward), info)
            if terminated or truncated:
                running.remove(i)
    return outcomes
