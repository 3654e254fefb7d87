"""Living many lives under one condition, and measuring each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

import curricula
from curricula import Curriculum
from gridrobot_env.support.files import write
from gridrobot_lab.experiment.life import Stage, live
from gridrobot_lab.experiment.variants import Variant, variants_of
from gridrobot_lab.report.film import Film
from gridrobot_lab.report.phrases import p_value
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, Verdict
from gridrobot_lab.results import statistics
from gridrobot_lab.results.significance import BETTER, WORSE, compare
from gridrobot_lab.results.statistics import Estimate
from gridrobot_lab.studies.study import Study

AGENTS = ("hebbian", "hebbian-adaptive", "situation-memory")
SIX = curricula.load("six-tests")
_FILMED = 1  # the test's index
_LIVES_IN_JOB = 50
_SMALL_GAP = 0.05  # Two scores that are this near look the same on the page.

Measure = Callable[[Iterator[Stage]], Any]


class Kind(NamedTuple):
    """How a measure is estimated over lives, and written."""

    statistic: Callable[[NDArray[Any]], Estimate]
    spec: str


SCORE, SHARE = Kind(statistics.mean, ".2f"), Kind(statistics.share, ".0%")
# Rare lives move the mean of a measure of one test too far for any interval to hold.
ONE_SCORE = Kind(partial(statistics.mean_over_tests, tests=1), ".2f")
COUNT = ONE_SCORE._replace(spec=".1f")


class Finding(NamedTuple):
    values: NDArray[Any]  # of the lives in which the measure is defined
    estimate: Estimate
    spec: str

    def __str__(self) -> str:
        return format(self.estimate, self.spec)


def scores(stages: Iterator[Stage]) -> list[float]:
    return [stage.scores.score for stage in stages]


def _measured(
    measure: Measure, variant: Variant, curriculum: Curriculum, seed: int, paths: bool, life: int
) -> Any:
    return measure(live(variant, curriculum, seed, life, paths))


class Trials(Study):
    """`found` has all that was noted, by measure and agent. It becomes `measures.csv`."""

    def __init__(self, lives: int, seed: int) -> None:
        super().__init__("robot", "The robot's four features", lives, seed)
        self.found: dict[str, dict[str, Finding]] = defaultdict(dict)
        self.about_dots = f"Dots are means over {self.counted_lives}, and any bars 95% intervals."

    def measure(
        self,
        agent: str,
        measure: Measure = scores,
        curriculum: Curriculum = SIX,
        paths: bool = False,
        **parameters: Any,
    ) -> NDArray[np.float64]:
        """A row for each number that `measure` gives, and a column for each life."""
        ((variant, _),) = variants_of(agent, curriculum, self.lives, defaults={agent: parameters})
        life = partial(_measured, measure, variant, curriculum, self.seed, paths)
        return np.array(self.live([life], f"Lives of {agent}", _LIVES_IN_JOB)[0], float).T

    def note(self, agent: str, kinds: Mapping[str, Kind], rows: Iterable[NDArray[Any]]) -> None:
        """Each row under its name. Lives where a measure is not defined (NaN) are left out."""
        for (name, (statistic, spec)), row in zip(kinds.items(), rows, strict=True):
            values = row[~np.isnan(row)]
            found = statistic(values) if len(values) else Estimate(np.nan)
            self.found[name][agent] = Finding(values, found, spec)

    def score(
        self, agent: str, condition: str, curriculum: Curriculum = SIX, **parameters: Any
    ) -> NDArray[np.float64]:
        """Note the lives' mean scores as `score, CONDITION`, and return those by test and life."""
        by_test = self.measure(agent, scores, curriculum, **parameters)
        self.note(agent, {f"score, {condition}": SCORE}, [by_test.mean(axis=0)])
        return by_test

    def of(self, agent: str, names: Iterable[str]) -> list[Finding]:
        return [self.found[name][agent] for name in names]

    def by_agent(self, name: str) -> str:
        """A noted measure, such as `hebbian 90%, hebbian-adaptive 99%`."""
        found = self.found[name].items()
        return ", ".join(f"{a} {Estimate(own.estimate.value):{own.spec}}" for a, own in found)

    def lower(self, agent: str, pairs: Iterable[Sequence[str]]) -> list[Verdict]:
        """`lower`, for pairs of noted measures."""
        return lower([[each.values for each in self.of(agent, pair)] for pair in pairs])


def films(trials: Trials) -> None:
    """The first and the last run of the first life, on one of the six tests."""
    ((variant, _),) = variants_of(AGENTS[0], SIX, 1)
    stage = list(live(variant, SIX, trials.seed, 0, paths=True))[_FILMED]
    shown = {"first": stage.trails[0], "last": stage.trails[-1]}
    trials.films = [Film.of(stage.test, trail, when, AGENTS[0]) for when, trail in shown.items()]


def write_measures(trials: Trials) -> None:
    rows = [
        {"agent": agent, "measure": name, **found.estimate._asdict(), "lives": len(found.values)}
        for name, by_agent in trials.found.items()
        for agent, found in by_agent.items()
    ]
    write(trials.folder / "measures.csv", pl.DataFrame(rows).write_csv().encode())


def _judged(row: Mapping[str, Any]) -> Verdict:
    p = f"p-value is {p_value(row['p_value'])}"
    if row["verdict"] == BETTER:
        is_small = abs(row["difference"]) < _SMALL_GAP
        return YES.because(f"The gain is small, but clear: its {p}.") if is_small else YES
    if row["verdict"] == WORSE:
        return NO.because(f"The opposite is clear: its {p}.")
    doubt = f"but {row['doubt']}" if row["doubt"] else "so the difference may be chance"
    return UNDECIDED.because(f"The {p}, {doubt}.")


def lower(pairs: Sequence[Sequence[NDArray[Any]]]) -> list[Verdict]:
    """For each pair of measures, whether the first has the lower mean: yes, no or undecided.

    By the tests of `significance.compare`, corrected for their number.
    """
    samples = [each for pair in pairs for each in pair]
    return list(map(_judged, compare(samples, np.arange(len(samples)).reshape(-1, 2)).to_dicts()))
