"""A life: one agent with one seed, taken through all tests in order."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from agents.runtime.rollout import rollout
from agents.runtime.streams import GlobalStreams
from curricula import Curriculum, Test
from gridrobot_env.runlog import RUN, RunLog, Runs, Trail, row_of
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, naming
from gridrobot_lab.experiment.evaluation import Exam, frozen_runs
from gridrobot_lab.experiment.intervening import intervene, part_of
from gridrobot_lab.experiment.measures import WINDOW
from gridrobot_lab.experiment.scoring import Scorer, Scores, frozen_scores
from gridrobot_lab.experiment.variants import Variant


class Stage(NamedTuple):
    """A life at the end of one test. `runs` and `trails` are empty if a listener took them."""

    agent: Any
    test: Test
    runs: Runs
    trails: list[Trail]
    scores: Scores
    seconds: float
    spent: int  # steps
    exam_seed: int


class Listener:
    """Takes a life's runs as they come, so that they need not all be held."""

    room = 1 << 15  # runs that may gather before it is told

    def hear(self, stage: int, runs: Runs, trails: list[Trail], log: RunLog) -> None:
        """`log.paths` may be switched, to say whether the next runs' trails are wanted."""

    def record(self, stage: int, step: int, name: str, values: Any) -> None:
        pass


class _Collector(Listener):
    def __init__(self) -> None:
        self.runs: list[Runs] = [np.zeros(0, RUN)]
        self.trails: list[Trail] = []

    def hear(self, stage: int, runs: Runs, trails: list[Trail], log: RunLog) -> None:
        self.runs.append(runs)
        self.trails += trails


def global_generators(variant: Variant, seed: int) -> Callable[[], AbstractContextManager[Any]]:
    """A user's code may draw from them, and must then be repeatable too."""
    return GlobalStreams(seed).use if variant.has_users_code else nullcontext


def live(
    variant: Variant,
    curriculum: Curriculum,
    seed: int,
    life: int,
    paths: bool = False,
    listener: Listener | None = None,
) -> Iterator[Stage]:
    """Yield a life's stages. They depend on nothing but these arguments."""
    seeds = np.random.SeedSequence([seed, life]).generate_state(1 + 2 * len(curriculum.tests))
    agent_seed, *others = (seeds >> 1).tolist()
    agent, seeded = None, global_generators(variant, agent_seed + 2**31)
    for index, test in enumerate(curriculum.tests):
        env_seed, exam_seed = others[2 * index : 2 * index + 2]
        collector = _Collector()
        sitting = _Sitting(variant, test, index, listener or collector, paths)
        with seeded():
            env = variant.wrap(sitting.env)
            env.reset(seed=env_seed)
            if variant.has_users_code:
                env.action_space.seed(env_seed + 2**31)
            if agent is None:
                agent = variant.make(env, agent_seed)
            else:
                agent.set_env(env)
            intervene(agent, variant, test, env_seed)
            scores = sitting.learn(agent) if test.learn else sitting.run_frozen(agent, env_seed)
        runs = np.concatenate(collector.runs, dtype=RUN) if listener is None else collector.runs[0]
        spent = sitting.env.steps_taken
        yield Stage(agent, test, runs, collector.trails, scores, sitting.seconds, spent, exam_seed)


class _Sitting:
    """One agent's time in one test."""

    def __init__(
        self, variant: Variant, test: Test, index: int, listener: Listener, paths: bool
    ) -> None:
        self.variant, self.test, self.index, self.listener = variant, test, index, listener
        self.env, self.seconds = test.make_env(), 0.0
        self._scorer = Scorer(test)
        self._log = self.env.logs.scorers = RunLog(paths, self._take, listener.room)

    def _take(self, runs: Runs, trails: list[Trail]) -> None:
        began = perf_counter()
        counted = self._scorer.add(runs)
        self.listener.hear(self.index, counted, trails[: len(counted)], self._log)
        self.seconds -= perf_counter() - began

    def _record(self, agent: Any, step: int) -> None:
        for name in self.variant.record:
            self.listener.record(self.index, step, name, part_of(agent, name))

    def learn(self, agent: Any) -> Scores:
        env, budget = self.env, self.test.steps
        if self.variant.is_online:
            agent.expect(budget)
        self._record(agent, 0)
        stride = self.variant.record_every or budget
        for mark in (*range(stride, budget, stride), budget):
            began = perf_counter()
            if (left := mark - env.steps_taken) > 0:
                agent.learn(left)
            self.seconds += perf_counter() - began
            self._record(agent, mark)
        self._check_conduct(agent)
        seconds = self.seconds
        self._take(*self._log.drain())
        scores, cut = self._scorer.finish(*_under_way(env))
        if len(cut):
            self.listener.hear(self.index, cut, [], self._log)
        self.seconds, env.logs.scorers = seconds, None
        return scores

    def _check_conduct(self, agent: Any) -> None:
        """An agent may finish its run or its rollout, or stop where another would not fit."""
        spent, budget = self.env.steps_taken, self.test.steps
        if self.env.changes:
            raise InputError("the agent changed its environment's board, settings or start")
        if not spent:
            raise InputError("learn made no step on the environment that it was given")
        one_run = self.env.max_steps + self.test.settings.reward_delay
        slack = max(min(one_run, budget // 4), budget // 10, getattr(agent, "overshoot", 0))
        if spent < budget - slack:
            raise InputError(f"learn stopped after {spent:,} of its {budget:,} steps")
        if spent > budget + max(slack, one_run * (one_run < budget)):
            raise InputError(
                f"learn took {spent:,} steps of a budget of {budget:,}; an agent that works in "
                "long rollouts declares their length as `overshoot`"
            )

    def run_frozen(self, agent: Any, seed: int) -> Scores:
        exam = Exam(self.test.task, self.test.runs or 0, seed)
        # So that a user's draws here leave those of its later learning as they would have been.
        with global_generators(self.variant, seed)():
            runs = frozen_runs(agent, [exam], self.variant.wrap if self.variant.wrappers else None)
            trails = example_trails(agent, self.variant, self.test, seed) if self._log.paths else []
        self._record(agent, 0)
        self.listener.hear(self.index, runs, trails, self._log)
        return frozen_scores(runs)


def example_trails(agent: Any, variant: Variant, test: Test, seed: int) -> list[Trail]:
    """Some frozen runs for a picture."""
    cores = [test.make_env() for _ in range(min(test.runs or 0, WINDOW))]
    rollout(agent, list(map(variant.wrap, cores)), range(seed, seed + len(cores)))
    return [core.trail for core in cores]


def _under_way(env: GridRobotEnv) -> tuple[Runs, int]:
    """The unfinished runs, and the number of environments that shared the budget."""
    if env.copies is not None:
        return env.copies.rows(env.copies.under_way).view(RUN), env.copies.count
    return np.frombuffer(b"" if env.robot.ended else row_of(env.rules, env.robot), RUN), 1


def rehearse(variant: Variant, curriculum: Curriculum) -> int:
    """Take a rule through all tests without a step, so that a mistake shows before any life.

    Returns how many values a life records.
    """
    agent, seen, recorded = None, set(), 0
    for test in curriculum.tests:
        if (test.settings, test.set, test.lesion) not in seen or test.set:
            seen.add((test.settings, test.set, test.lesion))
            with naming(f"{variant.name}, test {test.name!r}"):
                env = variant.wrap(test.make_env())
                if agent is None:
                    agent = variant.make(env, 0)
                agent.set_env(env)
                intervene(agent, variant, test, 0)
                size = sum(part_of(agent, name).size for name in variant.record)
        recorded += size * (1 - -test.steps // (variant.record_every or test.steps or 1))
    return recorded


def warm_up(variant: Variant, curriculum: Curriculum) -> None:
    """Load or compile a rule's loop, so that no life's `seconds` include that."""
    if variant.is_rule:
        with global_generators(variant, 0)():
            variant.make(variant.wrap(curriculum.tests[0].make_env()), 0).learn(200)
