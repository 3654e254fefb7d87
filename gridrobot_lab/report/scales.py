"""How a score is named, written and drawn, whichever way is better."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from curricula import Test
from curricula.measures import DETOUR, STEPS, SUCCESS
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.results.statistics import Estimate
from gridrobot_lab.results.tables import Tables

SCALED, SHARE = "scaled score", "share of runs"


class Scale(NamedTuple):
    name: str
    higher_is_better: bool
    mark: float | None = None

    @classmethod
    def of(cls, test: Test) -> "Scale":
        return cls(test.measure.name, test.measure.higher_is_better, test.mark)

    @classmethod
    def of_mean(cls, experiment: Experiment) -> "Scale":
        curriculum = experiment.curricula[0]
        if curriculum.is_scaled:
            return cls(SCALED, True)
        first, *others = {cls.of(test) for test in curriculum.tests}
        return first._replace(mark=None) if others else first

    @property
    def is_share(self) -> bool:
        return self.name in (SUCCESS.name, SCALED, SHARE)

    @property
    def is_positive(self) -> bool:
        return self.name in (DETOUR.name, STEPS.name)

    @property
    def best(self) -> str:
        return "highest" if self.higher_is_better else "lowest"

    def loss(self, scores: Any) -> Any:
        return -scores if self.higher_is_better else scores

    def direction(self, lower: str = "below", higher: str = "above") -> str:
        """A sentence for a caption."""
        text = f"{'Higher' if self.higher_is_better else 'Lower'} is better"
        side = higher if self.higher_is_better else lower
        return f"{text}{f', and {side} the dotted line passes' * (self.mark is not None)}."


def directions(scales: Iterable[Scale]) -> str:
    """Sentences for the caption of panels that have different scales."""
    ways = {scale.name: scale._replace(mark=None).direction().lower() for scale in scales}
    return " ".join(f"By {name}, {way}" for name, way in ways.items())


DETOURS = Scale(DETOUR.name, DETOUR.higher_is_better, DETOUR.pass_mark)


def digits(scores: Any) -> str:
    """A format that gives about three digits of the largest of these, and at least two decimals of
    a small one.
    """
    sizes = np.abs(np.asarray(scores, float))
    largest = sizes[np.isfinite(sizes)].max(initial=0)
    return ",.0f" if largest >= 100 else ".2g" if 0 < largest < 0.05 else ".2f"


def written(estimate: Estimate | float) -> str:
    found = estimate if isinstance(estimate, Estimate) else Estimate(float(estimate))
    return format(found, digits(found.value))


def estimate_in(row: dict[str, Any], column: str) -> Estimate:
    """From a row of one of the results' tables."""
    values = (row[f"{column}{end}"] for end in ("", "_low", "_high"))
    return Estimate(*(float("nan" if value is None else value) for value in values))


class Standing(NamedTuple):
    """The variants by their mean over all tests, or on the one with the index `test`."""

    test: int | None
    title: str
    scale: Scale
    ranking: list[Variant]
    means: dict[str, Estimate]

    @classmethod
    def overall(cls, results: Tables) -> "Standing":
        rows = zip(results.ranking, results.overall.to_dicts(), strict=True)
        means = {variant.name: estimate_in(row, "mean") for variant, row in rows}
        return cls(None, "", Scale.of_mean(results.experiment), results.ranking, means)

    @classmethod
    def on(cls, results: Tables, test: int) -> "Standing":
        experiment, ranking = results.experiment, results.ranking_on(test)
        means = {v.name: Estimate(float(results.test_scores(v)[:, test].mean())) for v in ranking}
        scale = Scale.of(experiment.curricula[0].tests[test])
        return cls(test, experiment.tests[test], scale, ranking, means)


def by_test(results: Tables) -> list[Standing]:
    return [Standing.on(results, test) for test in probed(len(results.experiment.tests))]


def standings(results: Tables) -> list[Standing]:
    """The one over all tests, or one for each test where there is no mean."""
    return [Standing.overall(results)] if results.experiment.has_mean else by_test(results)
