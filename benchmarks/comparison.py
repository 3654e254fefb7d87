"""The manual's comparisons of agents. Needs the extra `baselines` and some hours of one core.

    python benchmarks/comparison.py FOLDER [WORKERS] [PART...]

The same folder resumes. Seeds 1 to 10 of `generated` and 1 to 100 of `varied` were not tuned on.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from timing import heading, row

import gridrobot_lab
from gridrobot_lab.results.statistics import estimate
from gridrobot_lab.tuning import FIRST_SEED

COMPILED = ["hebbian-adaptive", "hebbian", "reinforce", "hill-climbing", "situation-memory"]
COMPILED += ["q-learning", "wall-follower", "random"]
UNTUNED = ["a2c", "dqn", "recurrent-ppo"]
ADAPTIVE_CONTROLS = ({"use_bumped": False}, {"persistence": 0})
# PPO's defaults were tuned for another network and reward, so each control gets a grid.
PPO_CONTROLS = (
    [{"env.bump_penalty": penalty} for penalty in (0.003, 0.01, 0.03)],
    [
        {"layers": 0, "learning_rate": rate, "weight_decay": decay}
        for rate in (0.01, 0.03, 0.1, 0.3)
        for decay in (0.01, 0.05, 0.25)
    ],
)
COLUMNS = {
    "Mean score": ("score", lambda values: values.mean(axis=1), ".3f"),
    "Tests passed": ("passed", lambda values: values.mean(axis=1), ".1%"),
    "Lives passing all": ("passed", lambda values: values.all(axis=1), ".1%"),
    "Steps to pass": ("steps_to_pass", lambda values: values.sum(axis=1), ",.0f"),
}


def labelled(agent: str, values: Any) -> str:
    return ", ".join([agent, *(f"{key}={value}" for key, value in dict(values).items())])


def measure(
    agent: str, names: list[str], lives: int, values: Any = (), **options: Any
) -> dict[str, list[Any]]:
    """For each column, a number for each life; or, with several curricula, for each of those."""
    label = labelled(agent, values)
    found: dict[str, list[Any]] = {column: [] for column in COLUMNS}
    for name in names:
        out = FOLDER / f"{label} {name} {options.get('steps', '')}".strip().replace(":", "-")
        results = gridrobot_lab.run(
            agent, name, lives=lives, params={agent: dict(values)}, out=out, **OPTIONS, **options
        )
        if results.failures:
            sys.exit(str(results.failures))
        for column, (key, of_life, _) in COLUMNS.items():
            each = of_life(results.array(results.experiment.variants[0], key))
            found[column] += [np.mean(each)] if len(names) > 1 else list(each)
    return found


def report(agent: str, names: list[str], lives: int, values: Any = (), **options: Any) -> None:
    found = measure(agent, names, lives, values, **options)
    cells = (format(estimate(found[column]), spec) for column, (*_, spec) in COLUMNS.items())
    row(labelled(agent, values), f"{lives * len(names):,}", *cells)


def six_tests() -> None:
    for agent in COMPILED:
        report(agent, ["six-tests"], 1000)
    report("ppo", ["six-tests"], 20)


def untuned() -> None:
    for agent in UNTUNED:
        report(agent, ["six-tests"], 4)


def short_budget() -> None:
    for agent in COMPILED[:3]:
        report(agent, ["six-tests"], 1000, steps=5000)
    report("ppo", ["six-tests"], 20, steps=5000)


def generated() -> None:
    names = [f"generated:{seed}" for seed in range(1, 11)]
    for agent in COMPILED[:3]:
        report(agent, names, 100)
    report("ppo", names, 2)


def varied() -> None:
    for agent in COMPILED[:3]:
        report(agent, [f"varied:{seed}" for seed in range(1, 101)], 10)


def hard_tests() -> None:
    for agent in COMPILED:
        report(agent, ["hard-tests"], 1000)
    report("ppo", ["hard-tests"], 10)


def stack() -> None:
    for agent in COMPILED[:2]:
        for runs in (10, 100):
            report(agent, ["six-tests"], 1000, {"stack": True, "stack_runs": runs})


def controls() -> None:
    for values in ADAPTIVE_CONTROLS:
        report("hebbian-adaptive", ["six-tests"], 1000, values)
    tuning = [f"generated:{FIRST_SEED + number}" for number in range(4)]
    for grid in PPO_CONTROLS:
        best = min(grid, key=lambda values: sum(measure("ppo", tuning, 1, values)["Mean score"]))
        report("ppo", ["six-tests"], 20, best)


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1] if sys.argv[1:] else "results/comparison")
    OPTIONS = {"workers": int(sys.argv[2]) if sys.argv[2:] else None, "report": False, "seed": 1}
    for part in (six_tests, short_budget, generated, varied, hard_tests, controls, stack, untuned):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            print(f"\n## {part.__name__}")
            heading("Agent", "Lives", *COLUMNS)
            part()
