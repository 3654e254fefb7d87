"""Frozen runs: how an agent does without learning, and without disturbing its life."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from agents.base import RuleAgent
from curricula import Curriculum, Test
from gridrobot_env.fleet import FINISHED, Fleet
from gridrobot_env.world import step_limit

RUNS = 10
MOST_PROBED = 12


def probed(count: int) -> list[int]:
    """The tests that are measured for forgetting and shown in figures: all, or an even sample."""
    if count <= MOST_PROBED:
        return list(range(count))
    return [index * (count - 1) // (MOST_PROBED - 1) for index in range(MOST_PROBED)]


class Examiner:
    """Gives an agent frozen runs on a curriculum's boards."""

    def __init__(self, curriculum: Curriculum) -> None:
        self.tests = curriculum.tests
        self.probed = probed(len(self.tests))
        self._envs = [test.make_env() for test in self.tests]
        self._runs = [_affordable(test) for test in self.tests]

    def detours(self, agent: Any, tests: Sequence[int], greedy: bool, seed: int) -> list[float]:
        """The mean detour on each of these tests' boards."""
        plain = isinstance(agent, RuleAgent) and type(agent).predict is RuleAgent.predict
        if plain and agent.is_compiled:
            return [
                agent.frozen_detour(self._envs[i], self._runs[i], greedy, seed + i) for i in tests
            ]
        return _through_predict(
            agent, [(self.tests[i], self._runs[i]) for i in tests], greedy, seed
        )


def _affordable(test: Test) -> int:
    """Fewer runs where ten failures would cost more than a tenth of the test's budget."""
    limit = step_limit(test.settings.max_steps or 0, test.board.shortest)
    return max(1, min(RUNS, test.steps // (10 * limit)))


def _through_predict(
    agent: Any, exams: list[tuple[Test, int]], greedy: bool, seed: int
) -> list[float]:
    """All runs on all boards go side by side, as a call of `predict` costs more than its batch."""
    fleets = [Fleet(runs, test.board, **asdict(test.settings)) for test, runs in exams]
    seen = [fleet.reset(range(seed, seed + fleet.count))[0] for fleet in fleets]
    detours = [np.zeros(fleet.count) for fleet in fleets]
    edges = np.cumsum([0, *(fleet.count for fleet in fleets)])
    state, starting = None, np.ones(edges[-1], bool)
    while not all(each.all() for each in detours):
        actions, state = agent.predict(
            np.concatenate(seen), state=state, episode_start=starting, deterministic=greedy
        )
        if np.shape(actions) != starting.shape:
            raise ValueError("predict must give an action for each row of a batch of observations")
        starting = np.zeros_like(starting)
        for index, (fleet, found) in enumerate(zip(fleets, detours, strict=True)):
            if not found.all():
                seen[index], _, flags, *_ = fleet.step(
                    actions[edges[index] : edges[index + 1]], True
                )
                first = flags[FINISHED] & (found == 0)
                found[first] = (fleet.robots["steps"] / fleet.robots["shortest"])[first]
    return [float(each.mean()) for each in detours]
