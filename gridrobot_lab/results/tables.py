"""Tidy tables over lives, with the intervals that the report prints."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from gridrobot_lab.experiment.measures import CURVE_POINTS
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.results import statistics
from gridrobot_lab.results.reader import Reader
from gridrobot_lab.results.statistics import LEVEL, LIVES_FOR_A_VERDICT, Estimate


def _columns(name: str, estimates: list[Estimate]) -> dict[str, list[float]]:
    names = (name, f"{name}_low", f"{name}_high")
    return dict(zip(names, map(list, zip(*estimates, strict=True)), strict=True))


class Tables(Reader):
    """An interval that there are too few lives for is null."""

    def refresh(self) -> None:
        super().refresh()
        for name in ("scores", "overall", "comparisons", "ranking"):
            vars(self).pop(name, None)

    @property
    def finished(self) -> list[Variant]:
        """The variants that have any finished life."""
        return [variant for variant in self.experiment.variants if self.batches(variant)]

    @cached_property
    def ranking(self) -> list[Variant]:
        """Those variants by their mean score, the best first."""
        return sorted(self.finished, key=lambda variant: self.array(variant, "score").mean())

    def _table(
        self, of: Callable[[Variant], dict[str, Any]], variants: list[Variant]
    ) -> pl.DataFrame:
        parts = [self.labelled(variant, pl.DataFrame(of(variant))) for variant in variants]
        if not parts:
            return pl.DataFrame()
        first = ("agent", "variant")
        return pl.concat(parts).select(*first, pl.exclude(first)).fill_nan(None)

    @cached_property
    def scores(self) -> pl.DataFrame:
        """A row for each variant and test: the median and mean score, and the share that passed."""

        def of(variant: Variant) -> dict[str, Any]:
            scores, passed = (self.array(variant, key).T for key in ("score", "passed"))
            parts = {
                "median": list(map(statistics.median, scores)),
                "mean": list(map(statistics.mean, scores)),
                "passed": list(map(statistics.share, passed)),
            }
            columns = {
                k: v for name, each in parts.items() for k, v in _columns(name, each).items()
            }
            values = {name: columns.pop(name) for name in parts}
            return {"test": self.test_names(variant), "lives": scores.shape[1], **values, **columns}

        return self._table(of, self.finished)

    @cached_property
    def overall(self) -> pl.DataFrame:
        """A row for each variant, the best first: its mean score, and how much it passed."""

        def of(variant: Variant) -> dict[str, Any]:
            scores, passed = (self.array(variant, key) for key in ("score", "passed"))
            return {
                "lives": [len(scores)],
                **_columns("mean", [statistics.mean(scores.mean(axis=1))]),
                **_columns("passed", [statistics.share(passed.mean(axis=1))]),
                **_columns("passed_all", [statistics.share(passed.all(axis=1))]),
                "thin": [float(self.array(variant, "few_runs").mean())],
            }

        return self._table(of, self.ranking)

    @property
    def curves(self) -> pl.DataFrame:
        """A row for each variant, test and fortieth of its budget: the score so far, over lives.

        `step` counts from the test's start, and `life_step` from the life's.
        """

        def of(variant: Variant) -> dict[str, Any]:
            budgets = np.array([t.steps for t in self.experiment.curriculum_of(variant).tests])
            steps = budgets[:, None] * np.arange(1, CURVE_POINTS + 1) // CURVE_POINTS
            curves = self.array(variant, "curve")
            ordered = np.sort(curves.reshape(len(curves), -1), axis=0).astype(float)
            quartiles = np.percentile(ordered, (50, 25, 75), axis=0)
            return {
                "test": np.repeat(self.test_names(variant), CURVE_POINTS),
                "step": steps.ravel(),
                "life_step": (steps + (budgets.cumsum() - budgets)[:, None]).ravel(),
                "lives": len(curves),
                "median": quartiles[0],
                **dict(
                    zip(
                        ("median_low", "median_high"),
                        statistics.median_bounds(ordered),
                        strict=True,
                    )
                ),
                "lower_quartile": quartiles[1],
                "upper_quartile": quartiles[2],
                "mean": ordered.mean(axis=0),
            }

        return self._table(of, self.finished)

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """A row for each variant but the best, against the best.

        `difference` is by how much its mean score is worse, and `improvement` the chance that a
        life of the best beats one of its own on a test. `p_value` is from a permutation test of the
        difference, corrected for all pairs of variants, as the best was picked from all.
        """
        if len(self.ranking) < 2:
            return pl.DataFrame()
        best, *others = self.ranking
        scores = {variant.name: self.array(variant, "score") for variant in self.ranking}
        means = {name: each.mean(axis=1) for name, each in scores.items()}
        tests = [partial(statistics.p_value, means[best.name], means[v.name]) for v in others]
        pairs = len(self.ranking) * len(others) // 2
        found = dict(zip((v.name for v in others), statistics.corrected(tests, pairs), strict=True))

        def of(variant: Variant) -> dict[str, Any]:
            own, p = means[variant.name], found[variant.name]
            verdict = "worse" if p <= LEVEL else "no clear difference"
            if min(len(own), len(means[best.name])) < LIVES_FOR_A_VERDICT:
                verdict = "too few lives"
            chance = statistics.improvement(scores[best.name], scores[variant.name])
            return {
                "against": [best.name],
                "difference": [own.mean() - means[best.name].mean()],
                **_columns("improvement", [chance]),
                "p_value": [p],
                "verdict": [verdict],
            }

        return self._table(of, others)
