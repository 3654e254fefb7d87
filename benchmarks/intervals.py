"""How often the intervals hold the truth, and how often an agent is found to differ from itself.

The truth is that of 1,000 real lives of each agent, from which the smaller samples are drawn.
"""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import heading, row

import gridrobot_lab
from gridrobot_lab.results import statistics

AGENTS = ["hebbian", "hebbian-adaptive", "reinforce"]
SIZES = (5, 10, 20, 100)
DRAWS, PAIRS = 1000, 4000


def coverage(estimate: Callable[..., Any], truth: float, lives: np.ndarray, size: int) -> float:
    found = [estimate(sample) for sample in RNG.choice(lives, (DRAWS, size))]
    if np.isnan(found[0].low):
        return np.nan
    return float(np.mean([each.low - 1e-9 <= truth <= each.high + 1e-9 for each in found]))


def span(values: list[float]) -> str:
    return "no interval" if np.isnan(values).any() else f"{min(values):.1%} to {max(values):.1%}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = gridrobot_lab.run(AGENTS, lives=1000, seed=2, out=folder, report=False)
        variants = results.experiment.variants
        scores, passed = ([results.array(v, key) for v in variants] for key in ("score", "passed"))
    shares = [each for table in passed for each in (*table.T, table.all(1), table.mean(1))]
    by_test, overall = [t for table in scores for t in table.T], [s.mean(axis=1) for s in scores]
    heading("Lives", "Shares", "Medians", "Mean score", "A test's mean", "Differs from itself")
    for size in SIZES:
        pairs = [RNG.choice(lives, (PAIRS, 2, size)) for lives in overall]
        row(
            size,
            span([coverage(statistics.share, x.mean(), x, size) for x in shares]),
            span([coverage(statistics.median, np.median(x), x, size) for x in by_test]),
            span([coverage(statistics.mean, x.mean(), x, size) for x in overall]),
            span([coverage(statistics.mean, x.mean(), x, size) for x in by_test]),
            span([np.mean([statistics.p_value(*two) <= 0.05 for two in each]) for each in pairs]),
        )


if __name__ == "__main__":
    RNG = np.random.default_rng(0)
    main()
