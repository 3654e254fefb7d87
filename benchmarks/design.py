"""The search that gives the defaults of `hebbian-adaptive` or `hebbian-memory`, by CMA-ES.

    python benchmarks/design.py AGENT [ablate]

Every generation meets other seeds and boards. With `ablate`, it prints instead what the defaults
lose without each term of the rule. It needs the extra `research`.
"""

import math
import sys

import numpy as np
from design_loss import Values, losses
from timing import heading, row

from agents import HebbianStochasticAgent
from gridrobot_env.support.checks import require
from gridrobot_lab.experiment.workers import Workers

POPULATION, GENERATIONS, FIRST_SPREAD, ABLATION_DRAWS = 40, 24, 0.08, 30
# Where the search starts: round values from wider, exploratory searches on the same kinds of task.
START: dict[str, Values] = {
    "hebbian-adaptive": {
        **{"recency": 0.84, "constant": 0.33, "feedback": 0.35, "persistence": 6.1, "horizon": 75},
        **{"reach_rate": 0.005, "crowding": 1.2, "fatigue": 0.25, "bump_rate": 2, "trust": 0.9},
        **{"a2": 0.65, "mean_rate": 0.08, "spread_rate": 0.04, "clip": 1.8, "punishment": 0.95},
        **{"length_power": 0.57, "size_decay": 0.12, "size_floor": 0.045, "consolidation": 0.6},
        **{"growth": 1.2, "grown": 1.9, "forgetting": 0.01, "drift": 2.6, "patience": 5},
    },
    "hebbian-memory": {
        **{"place_input": 6.1, "cue_input": 9.5, "place_fatigue": 0.52, "entry_fatigue": 0.6},
        **{"place_kept": 0.3, "place_leak": 0.11, "reversal": 5.3, "persistence": 4},
        **{"recency": 0.91, "constant": 0.8, "crowding": 8, "fatigue": 0.018, "bump_rate": 0.5},
        **{"a2": 0.77, "mean_rate": 0.02, "spread_rate": 0.05, "clip": 9, "length_power": 0.8},
        **{"size_floor": 0.025, "forgetting": 0.16, "patience": 3.4},
    },
}
# For each term, the value that switches it off.
TERMS = dict.fromkeys(("constant", "feedback", "persistence", "fatigue", "bump_rate", "trust"), 0.0)
TERMS |= dict.fromkeys(("consolidation", "punishment", "length_power", "size_decay"), 0.0)
TERMS |= dict.fromkeys(("growth", "forgetting", "drift", "cue_input", "place_fatigue"), 0.0)
TERMS |= dict.fromkeys(("entry_fatigue", "place_kept", "place_leak", "reversal"), 0.0)
TERMS |= {"reach_rate": 0, "recency": 1, "clip": 1e6, "crowding": 1e6}


def search(pool: Workers, agent: str) -> Values:
    """It works on logarithms, and for a share on the logarithm of its odds."""
    fields = HebbianStochasticAgent.rule_named(agent).parameters.model_json_schema()["properties"]

    def moved(name: str, shift: float) -> float:
        start = START[agent][name]
        value = start * math.exp(shift)
        return float(
            f"{value / (1 - start + value) if fields[name]['maximum'] == 1 else value:.3g}"
        )

    def values_at(point: np.ndarray) -> Values:
        return {name: moved(name, shift) for name, shift in zip(START[agent], point, strict=True)}

    options = {"popsize": POPULATION, "seed": 1, "CMA_diagonal": True, "verbose": -9}
    origin, means = np.zeros(len(START[agent])), []
    strategy = require("cma", "research").CMAEvolutionStrategy(origin, FIRST_SPREAD, options)
    for generation in range(GENERATIONS):
        points = strategy.ask()
        jobs = [(agent, values_at(point), generation) for point in points]
        found = [sum(parts.values()) for parts in pool.results(losses, jobs, "Candidates")]
        strategy.tell(points, found)
        means.append(strategy.mean.copy())
        print(f"generation {generation + 1}: median loss {np.median(found):.2f}", flush=True)
    return values_at(np.mean(means[GENERATIONS // 2 :], axis=0))  # as the loss is noisy


def ablate(pool: Workers, agent: str) -> None:
    """On seeds that the search did not meet."""

    def measure(values: Values) -> tuple[list[str], np.ndarray]:
        jobs = [(agent, values, GENERATIONS + draw) for draw in range(ABLATION_DRAWS)]
        found = pool.results(losses, jobs, "Draws")
        return list(found[0]), np.array([list(parts.values()) for parts in found])

    defaults, (names, whole) = HebbianStochasticAgent.rule_named(agent).parameters(), measure({})
    heading("Without", "Added loss", "Its standard error", "Most harmed", "By")
    for term, off in TERMS.items():
        if getattr(defaults, term, off) != off:
            added = measure({term: off})[1] - whole
            total, parts = added.sum(axis=1), added.mean(axis=0)
            error = total.std(ddof=1) / math.sqrt(ABLATION_DRAWS)
            worst = names[parts.argmax()], f"{parts.max():.2f}"
            row(f"`{term}`", f"{total.mean():.2f}", f"{error:.2f}", *worst)
    print(f"\nThe defaults' loss: {whole.sum(axis=1).mean():.2f}")


if __name__ == "__main__":
    if sys.argv[1:2] not in ([name] for name in START) or sys.argv[2:] not in ([], ["ablate"]):
        sys.exit(__doc__)
    with Workers() as workers:
        if sys.argv[2:]:
            ablate(workers, sys.argv[1])
        else:
            print(search(workers, sys.argv[1]))
