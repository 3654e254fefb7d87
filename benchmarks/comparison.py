"""The manual's comparisons of agents. Needs the extra `baselines` and about an hour of one core.

    python benchmarks/comparison.py FOLDER [WORKERS] [PART...]

The same folder resumes. Seeds 1 to 10 of `generated` and 1 to 100 of `varied` were not tuned on.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from timing import heading, row

import gridrobot_lab
from gridrobot_lab.statistics import estimate

COMPILED = ["hebbian-adaptive", "hebbian", "reinforce", "hill-climbing", "situation-memory"]
COMPILED += ["q-learning", "wall-follower", "random"]
UNTUNED = ["a2c", "dqn", "recurrent-ppo"]
CONTROLS = {
    "no bumped": ("hebbian-adaptive", {"use_bumped": False}),
    "no persistence": ("hebbian-adaptive", {"persistence": 0}),
    "no hidden layer": ("ppo", {"layers": 0}),
    "bump penalty": ("ppo", {"env.bump_penalty": 0.01}),
}
COLUMNS = {
    "Mean score": ("score", lambda values: values.mean(axis=1), ".3f"),
    "Tests passed": ("passed", lambda values: values.mean(axis=1), ".1%"),
    "Lives passing all": ("passed", lambda values: values.all(axis=1), ".1%"),
    "Steps to pass": ("steps_to_pass", lambda values: values.sum(axis=1), ",.0f"),
}


def report(
    label: str, agent: str, names: list[str], lives: int, values: Any = (), **options: Any
) -> None:
    """A row over all these curricula. With several, the intervals are over curricula."""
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
    cells = (format(estimate(found[column]), spec) for column, (*_, spec) in COLUMNS.items())
    row(label, f"{lives * len(names):,}", *cells)


def six_tests() -> None:
    for agent in COMPILED:
        report(agent, agent, ["six-tests"], 1000)
    report("ppo", "ppo", ["six-tests"], 20)


def untuned() -> None:
    for agent in UNTUNED:
        report(agent, agent, ["six-tests"], 4)


def short_budget() -> None:
    for agent in COMPILED[:3]:
        report(agent, agent, ["six-tests"], 1000, steps=5000)
    report("ppo", "ppo", ["six-tests"], 20, steps=5000)


def generated() -> None:
    names = [f"generated:{seed}" for seed in range(1, 11)]
    for agent in COMPILED[:3]:
        report(agent, agent, names, 100)
    report("ppo", "ppo", names, 2)


def varied() -> None:
    for agent in COMPILED[:3]:
        report(agent, agent, [f"varied:{seed}" for seed in range(1, 101)], 10)


def hard_tests() -> None:
    for agent in COMPILED:
        report(agent, agent, ["hard-tests"], 1000)
    report("ppo", "ppo", ["hard-tests"], 10)


def stack() -> None:
    for agent in COMPILED[:2]:
        for name in ("six-tests", "hard-tests"):
            report(f"{agent} with the stack, {name}", agent, [name], 1000, {"stack": True})


def controls() -> None:
    for label, (agent, values) in CONTROLS.items():
        report(f"{agent}, {label}", agent, ["six-tests"], 10 if agent == "ppo" else 1000, values)


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1] if sys.argv[1:] else "results/comparison")
    OPTIONS = {"workers": int(sys.argv[2]) if sys.argv[2:] else None, "report": False, "seed": 1}
    for part in (six_tests, short_budget, generated, varied, hard_tests, controls, stack, untuned):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            print(f"\n## {part.__name__}")
            heading("Agent", "Lives", *COLUMNS)
            part()
