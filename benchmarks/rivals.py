"""`hebbian-memory` on 21 × 21 mazes, beside agents that are told where they are.

    python benchmarks/rivals.py [AGENT...]

Each rival is first tuned by Optuna, on other mazes, for the fewest steps to pass. Trials in the
worse half stop early. It needs the extras `baselines` and `tune`.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
import optuna
from hebbian_boards import SEED, mazes, on
from lives import lives_of
from timing import heading, row

from agents.parameters import Range
from gridrobot_lab.tuning import FIRST_SEED

STEPS = 100_000


class Rival(NamedTuple):
    sense: str
    trials: int
    tuning_mazes: int
    lives: int
    space: dict[str, Range]
    first: dict[str, float]


RIVALS = {
    "q-learning": Rival(
        "cell",
        trials=50,
        tuning_mazes=12,
        lives=100,
        space={
            "learning_rate": Range(0.05, 1),
            "gamma": Range(0.8, 1),
            "trace_decay": Range(0, 1),
            "epsilon": Range(1e-4, 0.1, log=True),
            "initial": Range(1e-4, 2, log=True),
        },
        first={"learning_rate": 1, "gamma": 0.99, "trace_decay": 0.9, "initial": 0.5},
    ),
    "ppo": Rival(
        "place",
        trials=20,
        tuning_mazes=2,
        lives=20,
        space={
            "learning_rate": Range(1e-3, 3e-2, log=True),
            "gamma": Range(0.9, 1),
            "ent_coef": Range(1e-3, 0.2, log=True),
            "weight_decay": Range(1e-3, 1, log=True),
        },
        first={"learning_rate": 0.005, "gamma": 0.98, "ent_coef": 0.02, "weight_decay": 0.01},
    ),
}


def tuned(agent: str, rival: Rival) -> dict[str, Any]:
    spec = {"generator": "maze", "rows": 21, "cols": 21}
    seeds = range(FIRST_SEED, FIRST_SEED + rival.tuning_mazes)
    boards = [on(spec | {"seed": seed}, STEPS, senses=rival.sense) for seed in seeds]

    def objective(trial: optuna.Trial) -> float:
        values = {
            name: float(f"{trial.suggest_float(name, low, high, log=log):.3g}")
            for name, (low, high, log) in rival.space.items()
        }
        trial.set_user_attr("values", values)
        costs = []
        for number, board in enumerate(boards):
            found = lives_of(agent, [board], FIRST_SEED + number, values)
            costs.append(found.steps_to_pass.item() + found.scores.item())  # the score breaks ties
            trial.report(float(np.mean(costs)), number)
            if trial.should_prune():
                raise optuna.TrialPruned
        return float(np.mean(costs))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    pruner = optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=len(boards) // 4)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0), pruner=pruner)
    study.enqueue_trial(rival.first)
    study.optimize(objective, rival.trials)
    return dict(study.best_trial.user_attrs["values"])


def report(agent: str, sense: str, lives: int, values: dict[str, Any]) -> None:
    _, passed, steps = lives_of(agent, mazes(lives, steps=STEPS, senses=sense), SEED, values)
    chosen = ", ".join(f"{name}={value:g}" for name, value in values.items())
    typical = f"{steps.mean():,.0f}", f"{np.median(steps):,.0f}"
    row(f"`{agent}`", f"`{sense}`", lives, f"{passed.mean():.0%}", *typical, chosen)


if __name__ == "__main__":
    heading("Agent", "Sense", "Mazes", "Passed", "Mean steps to pass", "Median", "Tuned values")
    report("hebbian-memory", "walls", 100, {})
    for name in sys.argv[1:] or RIVALS:
        report(name, RIVALS[name].sense, RIVALS[name].lives, tuned(name, RIVALS[name]))
