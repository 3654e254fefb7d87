"""Tidy tables over lives, with the intervals that the report prints."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gridrobot_lab.experiment.limits import CURVE_POINTS
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.results import statistics
from gridrobot_lab.results.reader import Reader, best_first
from gridrobot_lab.results.significance import compare
from gridrobot_lab.results.statistics import Estimate


def _columns(name: str, estimates: list[Estimate]) -> dict[str, list[float]]:
    names = (name, f"{name}_low", f"{name}_high")
    return dict(zip(names, map(list, zip(*estimates, strict=True)), strict=True))


def _whole(values: NDArray[Any]) -> pl.Series:
    return pl.Series(values.ravel(), nan_to_null=True).cast(pl.Int64)


def _share(passed: NDArray[Any]) -> Estimate:
    """There is none where no test has a pass mark."""
    return Estimate(np.nan) if np.isnan(passed).any() else statistics.share(passed)


class Tables(Reader):
    """An interval that there are too few lives for, or that would not hold, is null."""

    def refresh(self) -> None:
        super().refresh()
        for name, member in vars(Tables).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    @property
    def finished(self) -> list[Variant]:
        """The variants that have any finished life."""
        return [variant for variant in self.experiment.variants if self.batches(variant)]

    @cached_property
    def _life_scores(self) -> dict[str, NDArray[Any]]:
        return {variant.name: self.life_scores(variant) for variant in self.finished}

    @cached_property
    def ranking(self) -> list[Variant]:
        """Those variants by their mean score, the best first. Without a mean, as given."""
        finished = self.finished
        means = [self._life_scores[variant.name].mean() for variant in finished]
        return [finished[index] for index in best_first(means, self.higher_is_better)]

    @cached_property
    def _test_scores(self) -> dict[str, NDArray[Any]]:
        return {variant.name: self.array(variant, "score") for variant in self.finished}

    def test_scores(self, variant: Variant) -> NDArray[Any]:
        """By finished life and by test."""
        return self._test_scores[variant.name]

    def ranking_on(self, test: int) -> list[Variant]:
        """The variants by their mean score on the test with this index, the best first."""
        finished, measure = self.finished, self.experiment.curricula[0].tests[test].measure
        means = [self._test_scores[variant.name][:, test].mean() for variant in finished]
        return [finished[index] for index in best_first(means, measure.higher_is_better)]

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
        """A row for each variant and test: the median and mean score, and the share that passed.

        The mean's interval is null, as none holds for one test.
        """

        def of(variant: Variant) -> dict[str, Any]:
            scores, passed = (self.array(variant, key).T for key in ("score", "passed"))
            columns = _columns("median", list(map(statistics.median, scores)))
            columns |= _columns("mean", [statistics.mean_over_tests(each, 1) for each in scores])
            columns |= _columns("passed", list(map(_share, passed)))
            values = {name: columns.pop(name) for name in ("median", "mean", "passed")}
            measures = [test.measure.name for test in self.experiment.curriculum_of(variant).tests]
            table = {"test": self.test_names(variant), "lives": scores.shape[1]}
            return {**table, **values, **columns, "measure": measures}

        return self._table(of, self.finished)

    @cached_property
    def overall(self) -> pl.DataFrame:
        """A row for each variant, the best first: its mean score, and how much it passed.

        The shares count the tests that have a pass mark.
        """

        def of(variant: Variant) -> dict[str, Any]:
            scores, passed = self._life_scores[variant.name], self.array(variant, "passed")
            mean = statistics.mean_over_tests(scores, passed.shape[1] * self.experiment.has_mean)
            marked = ~np.isnan(passed[0])
            passed = passed[:, marked] if marked.any() else passed
            return {
                "lives": [len(scores)],
                **_columns("mean", [mean]),
                **_columns("passed", [_share(passed.mean(axis=1))]),
                **_columns("passed_all", [_share(passed.min(axis=1))]),
                "thin": [float(self.array(variant, "few_runs").mean())],
            }

        return self._table(of, self.ranking)

    @property
    def curves(self) -> pl.DataFrame:
        """A row for each variant, test and fortieth of its budget: the score so far, over lives.

        `step` counts from the test's start, and `life_step` from the life's. A budget in runs has
        `run` in their place: the number of runs so far.
        """

        def of(variant: Variant) -> dict[str, Any]:
            tests = self.experiment.curriculum_of(variant).tests
            points = np.arange(1, CURVE_POINTS + 1)
            runs = np.array([(test.learn and test.runs) or np.nan for test in tests])
            budgets = np.where(np.isnan(runs), [test.steps for test in tests], np.nan)
            steps = budgets[:, None] * points // CURVE_POINTS
            curves = self.array(variant, "curve")
            ordered = np.sort(curves.reshape(len(curves), -1), axis=0).astype(float)
            quartiles = np.percentile(ordered, (50, 25, 75), axis=0)
            low, high = statistics.median_bounds(ordered)
            return {
                "test": np.repeat(self.test_names(variant), CURVE_POINTS),
                "step": _whole(steps),
                "life_step": _whole(steps + (budgets.cumsum() - budgets)[:, None]),
                "lives": len(curves),
                "median": quartiles[0],
                "median_low": low,
                "median_high": high,
                "lower_quartile": quartiles[1],
                "upper_quartile": quartiles[2],
                "mean": ordered.mean(axis=0),
                "run": _whole(np.ceil(runs[:, None] * points / CURVE_POINTS)),
            }

        return self._table(of, self.finished)

    @property
    def by_run(self) -> pl.DataFrame:
        """A row for each variant, test and run, counted from 0: that run's score, over lives.

        `lives` is how many made the run. Under a budget in steps that falls off, and the last runs
        are those of the lives with the shortest runs alone.
        """
        return self._table(lambda v: self.by_run_of(v).to_dict(), self.finished)

    def by_run_of(self, variant: Variant, runs: Sequence[int] | None = None) -> pl.DataFrame:
        """One variant's rows of `by_run`, for all runs or for those with these numbers."""
        own = self.runs_by(variant)
        own = own if runs is None else own.filter(pl.col("run").is_in(runs))
        order = pl.Enum(self.test_names(variant))
        grouped = own.group_by(pl.col("test").cast(pl.String).cast(order), "run")
        table = grouped.agg(pl.col("score").sort()).sort("test", "run").collect()
        score, lives = pl.col("score").list, table["score"].list.len().cast(pl.Int64)
        # The order statistics that hold the median, by the number of lives.
        bounds = {n: statistics.median_bounds(np.arange(float(n))) for n in lives.unique()}
        low, high = (
            lives.replace_strict(
                {n: b[end] for n, b in bounds.items()}, return_dtype=pl.Float64
            ).cast(pl.Int64, strict=False)
            for end in (0, 1)
        )

        def quantile(share: float) -> pl.Expr:
            return score.eval(pl.element().quantile(share, "linear")).list.first()

        return table.select(
            pl.col("test").cast(pl.String),
            "run",
            lives=lives,
            median=score.median(),
            median_low=pl.when(low.is_not_null()).then(score.get(pl.lit(low.fill_null(0)))),
            median_high=pl.when(high.is_not_null()).then(score.get(pl.lit(high.fill_null(0)))),
            lower_quartile=quantile(0.25),
            upper_quartile=quantile(0.75),
            mean=score.mean(),
        )

    def compared(self, test: int | None, against_best: bool) -> pl.DataFrame:
        """Pairs by their mean over all tests, or on one. All pairs count in the correction."""
        ranking, higher = self.ranking, self.higher_is_better
        samples = [self._life_scores[variant.name] for variant in ranking]
        if test is not None:
            ranking = self.ranking_on(test)
            higher = self.experiment.curricula[0].tests[test].measure.higher_is_better
            samples = [self._test_scores[variant.name][:, test] for variant in ranking]
        rows = len(ranking) - 1 if against_best else None
        ahead, behind = np.triu_indices(len(ranking), 1)
        found = compare(samples, np.stack([behind, ahead], 1), higher, rows)
        labels = self._table(lambda variant: {"other": [variant.name]}, ranking)
        own = labels[behind[:rows]].with_columns(labels["other"].gather(ahead[:rows]))
        table = pl.DataFrame([*own[:, :3], *found, *own[:, 3:]])
        if against_best:
            chances = self._improvements(ranking, test, higher)
            table = pl.DataFrame([*table[:, :4], *chances, *table[:, 4:]])
            table = table.rename({"other": "against"})
        return (
            table if test is None else table.with_columns(test=pl.lit(self.experiment.tests[test]))
        )

    def _improvements(self, ranking: list[Variant], test: int | None, higher: bool) -> pl.DataFrame:
        def scores(variant: Variant) -> Any:
            own = self._test_scores[variant.name]
            return (
                self.experiment.curriculum_of(variant).counted(own)
                if test is None
                else own[:, [test]]
            )

        best = scores(ranking[0])
        chances = [statistics.improvement(best, scores(other), higher) for other in ranking[1:]]
        return pl.DataFrame(_columns("improvement", chances)).fill_nan(None)

    def _verdicts(self, by_test: bool, against_best: bool) -> pl.DataFrame:
        if len(self.ranking) < 2:
            return pl.DataFrame()
        tests = range(len(self.experiment.tests)) if by_test else [None]
        return pl.concat(self.compared(test, against_best) for test in tests)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """A row for each pair of variants: `agent` and `variant`, against a better ranked `other`.

        `difference` is by how much its mean score is worse. `p_value` is Welch's, corrected for all
        pairs. Where that is small and the verdict is still unclear, `doubt` says why. If the tests
        have no mean, this is `pairs_by_test`.
        """
        return self._verdicts(not self.experiment.has_mean, against_best=False)

    @cached_property
    def pairs_by_test(self) -> pl.DataFrame:
        """`pairs` for each `test` by itself, in its own units, and corrected within it."""
        return self._verdicts(by_test=True, against_best=False)

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """A row for each variant but the best: that of `pairs` which sets it `against` the best.

        `improvement` is the chance that a life of the best beats one of its own on a test.
        """
        return self._verdicts(not self.experiment.has_mean, against_best=True)

    def frozen_warnings(self) -> list[str]:
        """For each agent without `freeze` that mostly fails, frozen, a test it had just passed."""
        found = []
        for variant in (variant for variant in self.finished if variant.acts_only):
            tests = self.experiment.curriculum_of(variant).tests
            passed, frozen = (self.array(variant, key) for key in ("passed", "frozen_sampled"))
            for index, test in enumerate(tests):
                just_passed = passed[:, index] == 1
                fails = test.measure.sign * (frozen[:, index] - (test.mark or 0)) > 0
                if test.learn and 2 * (fails & just_passed).sum() > just_passed.sum():
                    found.append(
                        f"{variant.name} passes {test.name} while it learns, but fails it frozen. "
                        "Its frozen runs call only act, so a memory that observe keeps is lost in "
                        "them: give the class a method freeze() that stops its learning."
                    )
                    break
        return found
