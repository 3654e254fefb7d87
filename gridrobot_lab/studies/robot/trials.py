"""Living many lives under one condition, and measuring each."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import curricula
from curricula import Curriculum
from gridrobot_lab.life import Stage, live
from gridrobot_lab.statistics import Estimate, estimate
from gridrobot_lab.variants import Variant, variants_of
from gridrobot_lab.workers import Workers

AGENTS = ("hebbian", "hebbian-adaptive", "situation-memory")
SIX = curricula.load("six-tests")
_LIVES_IN_JOB = 50

Measure = Callable[[Iterator[Stage]], Any]


def scores(stages: Iterator[Stage]) -> list[float]:
    return [stage.scores.score for stage in stages]


def _measure_lives(
    measure: Measure, variant: Variant, curriculum: Curriculum, seed: int, lives: range, paths: bool
) -> list[Any]:
    return [measure(live(variant, curriculum, seed, life, paths)) for life in lives]


class Trials:
    """Runs conditions on the workers, and notes each estimate for `measures.csv`."""

    def __init__(self, pool: Workers, lives: int, seed: int) -> None:
        self.pool, self.lives, self.seed = pool, lives, seed
        self.noted: list[dict[str, Any]] = []

    def measure(
        self,
        agent: str,
        measure: Measure = scores,
        curriculum: Curriculum = SIX,
        paths: bool = False,
        **parameters: Any,
    ) -> NDArray[np.float64]:
        """A row for each life."""
        (variant,) = variants_of(agent, self.lives, {agent: parameters}, {}, {})
        jobs = [
            (
                measure,
                variant,
                curriculum,
                self.seed,
                range(self.lives)[i : i + _LIVES_IN_JOB],
                paths,
            )
            for i in range(0, self.lives, _LIVES_IN_JOB)
        ]
        return np.concatenate(self.pool.results(_measure_lives, jobs, f"Lives of {agent}"))

    def mean(self, agent: str, name: str, values: NDArray[Any]) -> Estimate:
        """Lives where a measure is not defined (NaN) are left out."""
        defined = values[~np.isnan(values)]
        found = estimate(defined) if len(defined) else Estimate(np.nan, np.nan, np.nan)
        self.noted.append(
            {"agent": agent, "measure": name, **found._asdict(), "lives": len(defined)}
        )
        return found
