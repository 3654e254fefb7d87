"""A life: one agent with one seed, taken through all tests in order."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula import Curriculum, Test
from gridrobot_env.runlog import Trail
from gridrobot_lab.scoring import Scores, score, within_budget
from gridrobot_lab.variants import Variant


class Stage(NamedTuple):
    """A life at the end of one test."""

    agent: Any
    test: Test
    runs: NDArray[np.void]
    trails: list[Trail]
    scores: Scores
    seconds: float
    exam_seed: int


def live(
    variant: Variant, curriculum: Curriculum, seed: int, life: int, paths: bool = False
) -> Iterator[Stage]:
    """Yield a life's stages. They depend on nothing but these arguments."""
    seeds = np.random.SeedSequence([seed, life]).generate_state(1 + 2 * len(curriculum.tests))
    agent_seed, *others = (seeds >> 1).tolist()
    agent = None
    for test, env_seed, exam_seed in zip(curriculum.tests, others[::2], others[1::2], strict=True):
        env = test.make_env()
        env.reset(seed=env_seed)
        log = env.start_log(paths)
        if agent is None:
            agent = variant.make(env, agent_seed)
        else:
            agent.set_env(env)
        began = perf_counter()
        agent.learn(test.steps)
        seconds = perf_counter() - began
        runs, trails = log.drain()
        if not (len(runs) or env.steps_taken or variant.is_deep):
            raise ValueError("learn made no step on the environment that it was given")
        runs = within_budget(runs, test)
        yield Stage(agent, test, runs, trails[: len(runs)], score(runs, test), seconds, exam_seed)


def warm_up(variant: Variant, curriculum: Curriculum) -> None:
    """Load or compile a rule's loop, so that no life's `seconds` include that."""
    if variant.is_quick or hasattr(variant.kind, "RULE"):
        variant.make(curriculum.tests[0].make_env(), 0).learn(1)
