"""The search that gives the defaults of `hebbian-adaptive` or `hebbian-memory`.

    python benchmarks/design.py AGENT search [LOG]
    python benchmarks/design.py AGENT ablate

It is an evolution strategy with steps that shrink, and each generation meets other seeds and
boards. Every rate per run starts at 0.01, every other share at 0.5, and every other number at 1.
Given a LOG file, it goes on where it was stopped. `ablate` prints what the defaults lose without
each term.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
from design_loss import Values, losses
from timing import heading, row

from agents import HebbianStochasticAgent
from agents.hebbian.plasticity import Plasticity

PAIRS, FIRST_STEP, LAST_STEP = 12, 0.7, 0.2
# The loss is noisy. So in a second stage the mean goes only a share of the way to the better
# candidates, and the result is its average over the last generations.
LATER_GENERATIONS, LATER_STEP, LATER_SHARE, AVERAGED = 240, 0.3, 0.4, 140
RATES_PER_RUN = {"mean_rate", "size_decay", "forgetting", "calming", "place_leak"}
ABLATION_DRAWS, ROUND = 160, 4  # each part of the loss has its turn in a round of draws
# For each term, the value that switches it off, where that is not 0.
NEUTRAL: Values = {"punishment": 1, "size_floor": 1e-9, "place_input": 1}
NEUTRAL["strict_limit"] = False
# The search gives these values, but they gain nothing, so the defaults are neutral. The ablation
# switches them on.
DROPPED: Values = {"place_kept": 1.48, "place_leak": 0.00672}
CONTROLS = {"on_success", "on_failure"}
GENERATIONS = {"hebbian-adaptive": 260, "hebbian-memory": 90}
# The terms that a rule does without: `recency` is 1, and the others are 0.
UNUSED = {
    "hebbian-adaptive": ("recency", "feedback", "forgetting"),
    "hebbian-memory": ("feedback", "growth", "punishment", "calming"),
}


def terms_of(agent: str) -> dict[str, bool]:
    """The numbers to search, and for each whether it is a share."""
    fields = HebbianStochasticAgent.rule_named(agent).parameters.model_json_schema()["properties"]
    return {
        name: field["maximum"] == 1
        for name, field in fields.items()
        if field["type"] == "number" and name not in (*CONTROLS, *UNUSED[agent])
    }


def search(agent: str, log: Path | None) -> Values:
    """It works on logarithms, and for a share on the logarithm of its odds."""
    terms = terms_of(agent)

    def values_at(point: np.ndarray) -> Values:
        odds = zip(terms.items(), np.exp(point), strict=True)
        return {name: float(f"{x / (1 + x) if share else x:.3g}") for (name, share), x in odds}

    rng, means = np.random.default_rng(1), []
    mean = np.array([math.log(1 / 99) * (name in RATES_PER_RUN) for name in terms])
    shares = np.log(PAIRS + 0.5) - np.log(np.arange(1, PAIRS + 1))  # of the better half, by rank
    done = list(map(json.loads, log.read_text().splitlines())) if log and log.exists() else []
    first = np.geomspace(FIRST_STEP, LAST_STEP, GENERATIONS[agent])
    for generation, step in enumerate([*first, *[LATER_STEP] * LATER_GENERATIONS]):
        later = generation >= len(first)
        shifts = step * rng.standard_normal((PAIRS, len(terms)))
        points = mean + np.concatenate([shifts, -shifts])
        if generation == len(done):
            found = (losses(agent, values_at(p), generation, later) for p in points)
            done.append([sum(parts.values()) for parts in found])
            if log:
                log.write_text("".join(f"{json.dumps(each)}\n" for each in done))
        better = np.average(points[np.argsort(done[generation])[:PAIRS]], 0, shares)
        mean = mean + LATER_SHARE * (better - mean) if later else better
        means.append(mean)
        if (generation + 1) % 10 == 0:
            loss = np.median(done[generation - 9 : generation + 1])
            print(f"{generation + 1}: loss {loss:.2f} near {values_at(mean)}", flush=True)
    return values_at(np.mean(means[-AVERAGED:], axis=0))


def ablate(agent: str) -> None:
    """On seeds and boards that the search did not meet. Of `hebbian-memory`, its own terms."""

    def measure(values: Values) -> tuple[list[str], np.ndarray]:
        first = GENERATIONS[agent] + LATER_GENERATIONS
        found = [losses(agent, values, first + draw, True) for draw in range(ABLATION_DRAWS)]
        table = np.array([list(parts.values()) for parts in found])
        return list(found[0]), table.reshape(-1, ROUND, table.shape[1]).mean(axis=1)

    defaults, (names, whole) = HebbianStochasticAgent.rule_named(agent).parameters(), measure({})
    heading("Term", "Default", "Changed to", "Added loss", "Most harmed")
    terms = list(terms_of(agent))
    if agent == "hebbian-memory":
        terms = [term for term in terms if term not in Plasticity.model_fields] + ["strict_limit"]
    for term in terms:
        off = (NEUTRAL | DROPPED).get(term, 0)
        added = measure({term: off})[1] - whole
        total, worst = added.sum(axis=1), names[added.mean(axis=0).argmax()]
        error = total.std(ddof=1) / math.sqrt(len(total))
        row(f"`{term}`", getattr(defaults, term), off, f"{total.mean():.2f} ± {error:.2f}", worst)
    print(f"\nThe defaults' loss: {whole.sum(axis=1).mean():.2f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name, "search", *file] if name in GENERATIONS and len(file) <= 1:
            print(search(name, Path(file[0]) if file else None))
        case [name, "ablate"] if name in GENERATIONS:
            ablate(name)
        case _:
            sys.exit(__doc__)
