"""Taking Levin search up ladders of mazes, and what is measured on each rung."""

import math
import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.registry import make_agent
from agents.runtime.rollout import rollout
from agents.search.levin import AdaptiveLevinParameters
from curricula import Curriculum, Test
from curricula.reader import from_document
from gridrobot_env.runlog import Trail
from gridrobot_env.single import GridRobotEnv
from gridrobot_lab.experiment.board_runs import failing_detour
from gridrobot_lab.studies.search.bounds import Bounds, Measured
from gridrobot_lab.studies.search.searches import Searches

DEFAULT_GAMMA = AdaptiveLevinParameters.checked({}).gamma
PUBLISHED_GAMMA = 0.05
GAMMAS = tuple(sorted({0.01, PUBLISHED_GAMMA, 0.1, DEFAULT_GAMMA, 0.5, 0.75, 0.95}))


class Method(NamedTuple):
    """A Levin variant. γ = 0 is plain search."""

    gamma: float = 0.0
    stack: bool = False


PLAIN = Method()
METHODS = (PLAIN, *(Method(gamma, stack) for gamma in GAMMAS for stack in (False, True)))


class Solution(NamedTuple):
    steps: float  # of the search; infinite if the budget did not suffice
    description: str
    trail: Trail | None
    spent: int = 0  # the steps of a search that found nothing


class Ladders(NamedTuple):
    """Each method's searches, by ladder and task."""

    tests: tuple[Test, ...]  # of the first ladder; the others have their names and budget
    solutions: list[dict[Method, list[Solution]]]

    @classmethod
    def climbed(cls, searches: Searches, name: str, budget: int) -> "Ladders":
        (solutions,) = searches.live([partial(_climb_all, name, budget)], name)
        return cls(ladder_of(name, searches.seeds[0]).changed(budget).tests, solutions)

    @property
    def budget(self) -> int:
        return self.tests[0].steps

    def solved(self, method: Method) -> NDArray[np.bool_]:
        return np.isfinite([[task.steps for task in each[method]] for each in self.solutions])

    def solved_after_the_turn(self, method: Method) -> NDArray[np.bool_]:
        """Which of the tasks that follow the misleading ones were solved."""
        return self.solved(method)[:, [not t.name.startswith("mirrored") for t in self.tests]]

    def steps(self, method: Method) -> NDArray[np.float64]:
        """A task that was not solved counts as the budget, and one that needed no search as 1."""
        steps = [[task.steps for task in each[method]] for each in self.solutions]
        return np.clip(np.array(steps, float), 1, self.budget)

    def last_search(self, method: Method) -> Measured:
        """The steps of search on each ladder's last task."""
        last = [each[method][-1] for each in self.solutions]
        steps = [max(1, task.steps if task.trail else task.spent) for task in last]
        return Measured(steps, ~self.solved(method)[:, -1])

    def speed_up(self, method: Method) -> Bounds:
        """Plain search's steps on the last task over this method's, as the ladders' median."""
        return self.last_search(PLAIN).over(self.last_search(method))


def ladder_of(name: str, seed: int) -> Curriculum:
    """A built-in ladder with a route of its own, where `name:seed` redraws only the corridors."""
    document = tomllib.loads((files("curricula") / "builtin" / f"{name}.toml").read_text("utf-8"))
    for test in document["tests"]:
        test["board"]["plan"] = seed
    return from_document(document, Path(), seed)


def _climb_all(name: str, budget: int, seed: int) -> dict[Method, list[Solution]]:
    tests = list(ladder_of(name, seed).changed(budget).tests)
    return {method: climb(tests, method) for method in METHODS}


def climb(tests: list[Test], method: Method) -> list[Solution]:
    """Take one agent through the tasks, leaving each soon after it is solved."""
    new = partial(make_agent, "adaptive-levin", **method._asdict())
    agent = (partial(make_agent, "levin") if method == PLAIN else new)(tests[0].make_env(), 0)
    return [_solve(agent, test) for test in tests]


def _solve(agent: Any, test: Test) -> Solution:
    env, before = GridRobotEnv.on(test.task), int(agent.mind["solved"])
    agent.set_env(env)
    # The first piece is long enough for the agent to drop a program that has stopped working.
    piece = (agent.parameters.retries + 2) * math.ceil(
        failing_detour(test.task) * test.task.board.shortest
    )
    while env.steps_taken < test.steps:
        agent.learn(min(max(piece, env.steps_taken // 8), test.steps - env.steps_taken))
        if not agent.searching and env.steps_taken >= piece:
            steps = agent.search_steps if agent.mind["solved"] > before else 0
            return Solution(steps, agent.describe(), _frozen_trail(agent, test))
    return Solution(math.inf, agent.describe(), None, agent.search_steps * agent.searching)


def _frozen_trail(agent: Any, test: Test) -> Trail:
    rollout(agent, [env := GridRobotEnv.on(test.task)], [0], greedy=True)
    return env.trail
