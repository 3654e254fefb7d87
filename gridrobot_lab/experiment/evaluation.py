"""Frozen runs: how an agent does without learning, and without disturbing its life."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agents.online import OnlineAgent, acts_and_observes
from agents.runtime.agent import RuleAgent
from agents.runtime.interface import Env, is_bare
from agents.runtime.rollout import rollout
from curricula import Curriculum, Test
from curricula.curriculum import MAX_RUNS
from gridrobot_env.runlog import RUN, Logs, Runs, row_of
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, flag, whole
from gridrobot_env.task import Task
from gridrobot_env.world import step_limit
from gridrobot_lab.experiment.measures import FROZEN_RUNS, probed
from gridrobot_lab.experiment.scoring import detours

if TYPE_CHECKING:
    import polars as pl

_SIDE_BY_SIDE = 128

Wrap = Callable[[Env], Env]


class Exam(NamedTuple):
    task: Task
    runs: int
    seed: int
    greedy: bool = False


def _takes_compiled_loop(agent: Any) -> bool:
    plain = isinstance(agent, RuleAgent) and type(agent).predict is RuleAgent.predict
    return plain and "predict" not in vars(agent) and agent.rule.compiles


def frozen_runs(agent: Any, exams: Sequence[Exam], wrap: Wrap | None = None) -> Runs:
    """The runs of all exams, back to back."""
    if wrap is None and _takes_compiled_loop(agent):
        return np.asarray(agent.frozen_runs(exams))
    rows = np.empty(sum(exam.runs for exam in exams), RUN)
    each = [(exam, run) for exam in exams for run in range(exam.runs)]
    for greedy in (False, True):
        chosen = [index for index, (exam, _) in enumerate(each) if exam.greedy == greedy]
        for first in range(0, len(chosen), _SIDE_BY_SIDE):
            group = [each[index] for index in chosen[first : first + _SIDE_BY_SIDE]]
            cores = [GridRobotEnv.on(exam.task) for exam, _ in group]
            seeds = [exam.seed * MAX_RUNS + run for exam, run in group]
            rollout(agent, list(map(wrap, cores)) if wrap else cores, seeds, greedy)
            found = b"".join(row_of(core.rules, core.robot) for core in cores)
            rows[chosen[first : first + _SIDE_BY_SIDE]] = np.frombuffer(found, RUN)
    return rows


class Examiner:
    """Gives an agent a few frozen runs on a curriculum's boards, after each of its tests."""

    def __init__(self, curriculum: Curriculum, wrap: Wrap | None) -> None:
        self.probed, self._wrap = probed(len(curriculum.tests)), wrap
        self._exams = [_affordable(test) for test in curriculum.tests]

    def detours(self, agent: Any, index: int, seed: int) -> tuple[float, float, list[float]]:
        """After the test with this index: the mean detour on its board, sampled and greedy, and
        the sampled one on each probed board.
        """
        boards = self.probed if index in self.probed else [index]
        exams = [Exam(*self._exams[board], seed + board) for board in boards]
        if has_greedy := getattr(agent, "has_greedy_policy", True):
            exams.append(Exam(*self._exams[index], seed + index, True))
        found, means = detours(frozen_runs(agent, exams, self._wrap)).tolist(), []
        for exam in exams:
            means.append(sum(found[: exam.runs]) / exam.runs)
            del found[: exam.runs]
        greedy = means.pop() if has_greedy else np.nan
        others = means if boards is self.probed else [np.nan] * len(self.probed)
        return means[boards.index(index)], greedy, others


def _affordable(test: Test) -> tuple[Task, int]:
    """Fewer and shorter runs where ten failures would cost more than a tenth of the budget.

    No run is cut before its default limit, and none waits for a delayed reward.
    """
    settings, share = test.task.settings, test.steps // 10
    limit = settings.max_steps and min(
        settings.max_steps, max(step_limit(0, test.task.farthest), share)
    )
    task = Task.of(test.board, replace(settings, max_steps=limit, reward_delay=0))
    return task, max(
        1, min(FROZEN_RUNS, share // task.longest_limit)
    ) if test.learn else FROZEN_RUNS


def evaluate(
    agent: Any, env: Env, runs: int = 100, *, deterministic: bool = False, seed: int = 0
) -> "pl.DataFrame":
    """A row for each frozen run. Neither the agent's learning nor the environment is disturbed.

    The columns are `run`, `steps` and `return`. On GridRobot there are also `arrived`, `detour`,
    `bumps`, `shortest`, `limit`, `layout` and `start`.

    Args:
        agent: anything with SB3's `predict`, or with `act` and `observe`.
        env: any single environment whose runs end. They are made on a copy.
        runs: how many.
        deterministic: take the likeliest action. Such a policy can loop where cells look alike.
        seed: fixes the environment's draws.
    """
    import polars as pl

    runs, seed = whole("runs", runs, 1, MAX_RUNS), whole("seed", seed, 0, 2**40)
    greedy = flag("deterministic", deterministic)
    if not hasattr(env, "observation_space") or hasattr(env, "num_envs"):
        raise InputError(f"evaluate needs a single Gymnasium environment, not {env!r}")
    if acts_and_observes(agent):
        agent = OnlineAgent(agent, env, seed)
    elif not hasattr(agent, "predict"):
        raise InputError(f"evaluate needs an agent with predict, or act and observe: {agent!r}")
    columns: dict[str, Any] = {"run": np.arange(runs)}
    core, rows = env.unwrapped, None
    if isinstance(agent, RuleAgent):
        agent.check_env(env)
    if isinstance(core, GridRobotEnv) and is_bare(env) and _takes_compiled_loop(agent):
        rows = frozen_runs(agent, [Exam(core.task, runs, seed, greedy)])
        columns |= {"steps": rows["steps"], "return": rows["return"]}
    else:
        own = copy.deepcopy(env, {id(core.logs): Logs()} if isinstance(core, GridRobotEnv) else {})
        inner, outcomes, logged = own.unwrapped, [], bytearray()
        for run in range(runs):
            outcomes += rollout(agent, [own], [seed * MAX_RUNS + run], greedy)
            if isinstance(inner, GridRobotEnv):
                logged += row_of(inner.rules, inner.robot)
        rows = np.frombuffer(logged, RUN) if logged else None
        columns["steps"] = [o.steps for o in outcomes] if rows is None else rows["steps"]
        columns["return"] = [outcome.total for outcome in outcomes]
    if rows is not None:
        columns |= {"arrived": rows["arrived"], "detour": detours(rows)}
        columns |= {name: rows[name] for name in ("bumps", "shortest", "limit", "layout", "start")}
    return pl.DataFrame({name: np.array(values) for name, values in columns.items()})
