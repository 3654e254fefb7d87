"""Agents on other people's tasks, through the lab.

    python benchmarks/outside.py [TASK...] [--agents AGENT...] [--lives N] [--out FOLDER]
    python benchmarks/outside.py --tune [--out FOLDER]

It needs the extras `research`, `baselines` and `tune`, and the same folder resumes. A figure is the
median over lives of the mean return of the last runs, with its 95% interval. `--tune` prints the
values that `actor-critic` and `ppo` get here.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from design_held_out import HELD_OUT
from timing import heading, row

import curricula
import gridrobot_lab
from agents.baselines.actor_critic import ActorCriticParameters
from agents.baselines.deep_parameters import PPOParameters
from agents.parameters import Range
from curricula import Curriculum, Test, factories
from gridrobot_lab.report.scales import estimate_in, written

GYMNASIUM = {test.name: test for test in curricula.load("outside").tests}
AGENTS = ["hebbian-adaptive", "random", "actor-critic", "ppo"]
TRIALS = 20


class Search(NamedTuple):
    """The agents' own search spaces are narrow ones for boards, with short horizons."""

    parameters: Any
    space: dict[str, Any]
    first: tuple[Any, ...]  # the first trial's values, in that order
    fixed: dict[str, Any]


GAMMAS = [0.95, 0.98, 0.99, 0.999]
SEARCHES = {
    "actor-critic": Search(
        ActorCriticParameters,
        {
            "constant": Range(0.1, 1, log=True),
            "learning_rate": Range(0.005, 0.3, log=True),
            "actor_rate": Range(0.01, 2, log=True),
            "gamma": GAMMAS,
            "trace_decay": Range(0.5, 1),
        },
        (0.25, 0.05, 0.2, 0.99, 0.9),
        {"decay": 0.0001},
    ),
    "ppo": Search(
        PPOParameters,
        {
            "learning_rate": Range(5e-4, 1.5e-2, log=True),
            "gamma": GAMMAS,
            "gae_lambda": Range(0.8, 1),
            "ent_coef": Range(1e-3, 0.05, log=True),
            "n_epochs": [4, 8],
        },
        (0.003, 0.99, 0.95, 0.01, 4),
        {"weight_decay": 0.0},
    ),
}
TUNED: dict[str, dict[str, Any]] = {
    "actor-critic": {
        "decay": 0.0001,
        "constant": 0.139,
        "learning_rate": 0.0833,
        "actor_rate": 0.0775,
        "gamma": 0.99,
        "trace_decay": 0.883,
    },
    "ppo": {
        "weight_decay": 0.0,
        "learning_rate": 0.00692,
        "gamma": 0.98,
        "gae_lambda": 0.858,
        "ent_coef": 0.024,
        "n_epochs": 8,
    },
}


def bsuite(task: str, steps: int, window: int, scale: tuple[float, float] | None = None) -> Test:
    options = {"task": task}
    return Test(
        task, None, steps, env=factories.bsuite, options=options, window=window, scale=scale
    )


def minigrid(task: str, steps: int, features: bool) -> Test:
    options = {"task": f"MiniGrid-{task}-v0", "features": features}
    name = f"Minigrid {task}, {'hand-made features' if features else 'image'}"
    return Test(name, None, steps, env=factories.minigrid, options=options)


NAMED = {
    "Blackjack-v1": GYMNASIUM["Blackjack"],
    "Taxi-v4": GYMNASIUM["Taxi"],
    "deep_sea/0": bsuite("deep_sea/0", 50_000, 300),
    "memory_len/4": bsuite("memory_len/4", 30_000, 300),
}
GROUPS = {
    "Tuned on": [
        bsuite("bandit/0", 3000, 300, (0.5, 1)),
        bsuite("catch/0", 45_000, 300, (-0.6, 1)),
        bsuite("umbrella_length/9", 50_000, 300, (0, 1)),
        *(GYMNASIUM[name] for name in ("CliffWalking", "CartPole", "Acrobot", "FrozenLake")),
    ],
    "Held out": [NAMED[name] for name in HELD_OUT],
    "Like a task tuned on": [
        GYMNASIUM["MountainCar"],
        GYMNASIUM["FrozenLake8x8"],
        bsuite("bandit_noise/8", 10_000, 1000),
        bsuite("catch_noise/4", 45_000, 300),
        bsuite("catch_scale/0", 45_000, 300),
        bsuite("discounting_chain/0", 50_000, 50),
        minigrid("Empty-Random-6x6", 30_000, features=True),
        minigrid("Empty-Random-6x6", 30_000, features=False),
    ],
}
TASKS = {test.name: replace(test, fresh=True) for tests in GROUPS.values() for test in tests}


def tune(agent: str, folder: Path) -> dict[str, Any]:
    """Each trial is one life on each of the tasks that the rule was tuned on."""
    parameters, space, first, fixed = SEARCHES[agent]
    parameters.search_space, parameters.first_trial = space, dict(zip(space, first, strict=True))
    tests = Curriculum("tuned on", tuple(TASKS[test.name] for test in GROUPS["Tuned on"]))
    options: dict[str, Any] = {"trials": TRIALS, "lives": 1, "workers": 1}
    options["set"] = {f"{agent}.{name}": value for name, value in fixed.items()}
    return gridrobot_lab.tune(agent, tests, out=folder / "tune" / agent, **options).parameters


def figure(agent: str, test: Test, lives: int, folder: Path) -> str:
    if agent == "random":  # it learns nothing, so the runs that are scored are enough
        test = replace(test, steps=0, runs=test.scored_runs)
    results = gridrobot_lab.run(
        agent,
        Curriculum(test.name, (replace(test, scale=None),)),
        lives=lives,
        params={agent: TUNED.get(agent, {})},
        out=folder / agent / test.name.replace("/", "-"),
        workers=1,
        report=False,
        progress=False,
    )
    return written(estimate_in(results.scores.row(0, named=True), "median"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK")
    parser.add_argument("--agents", nargs="+", default=AGENTS)
    parser.add_argument("--lives", type=int, default=30)
    parser.add_argument("--out", type=Path, default="results/outside")
    parser.add_argument("--tune", action="store_true")
    given = parser.parse_args()
    if unknown := set(given.tasks) - TASKS.keys():
        parser.error(f"unknown task {unknown.pop()}; choose from {'; '.join(TASKS)}")
    if given.tune:
        return print({agent: tune(agent, given.out) for agent in SEARCHES})
    for title, tests in GROUPS.items():
        if chosen := [test for test in tests if test.name in (given.tasks or TASKS)]:
            heading(title, "Steps", "Last runs", *given.agents)
        for test in chosen:
            figures = (figure(agent, test, given.lives, given.out) for agent in given.agents)
            row(test.name, f"{test.steps:,}", f"{test.scored_runs:,}", *figures)


if __name__ == "__main__":
    main()
