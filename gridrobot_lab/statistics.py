"""Statistics over lives, with 95% percentile bootstrap intervals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

RESAMPLES = 1000
# With fewer lives, percentile intervals are too narrow to conclude from.
ENOUGH_LIVES = 10
_VALUES_AT_ONCE = 1_000_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` is the value with its interval, if it has one."""
        if np.isnan(self.value):
            return "–"
        if np.isnan(self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def _bootstrap(samples: list[Any], statistic: Callable[..., Any], width: int = 1) -> Estimate:
    value = float(statistic(*samples, axis=-1))
    if min(map(len, samples)) < 2:
        return Estimate(value, np.nan, np.nan)
    low, high = stats.bootstrap(
        samples,
        statistic,
        n_resamples=RESAMPLES,
        batch=max(1, _VALUES_AT_ONCE // (width * sum(map(len, samples)))),
        vectorized=True,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(value, float(low), float(high))


def estimate(values: ArrayLike, statistic: Callable[..., Any] = np.mean) -> Estimate:
    """A statistic of one number for each life. It must take `axis`, as NumPy's do."""
    return _bootstrap([np.asarray(values, float)], statistic)


def interquartile_mean(scores: NDArray[Any]) -> Estimate:
    """The mean of the middle half of all scores, given by life and test. Lives are resampled."""

    def statistic(lives: NDArray[Any], axis: int) -> Any:
        pooled = np.sort(scores[lives.astype(int)].reshape(*lives.shape[:-1], -1))
        quarter = pooled.shape[-1] // 4
        return pooled[..., quarter : pooled.shape[-1] - quarter].mean(axis=-1)

    return _bootstrap([np.arange(len(scores))], statistic, scores.shape[1])


def improvement(ours: NDArray[Any], theirs: NDArray[Any]) -> Estimate:
    """The chance that a life of ours scores better than one of theirs, on a random test.

    Both are given by life and test. Lower is better, and a tie counts half.
    """
    order = theirs.argsort(axis=0)
    ranked = np.take_along_axis(theirs, order, axis=0)
    bounds = [
        np.stack([np.searchsorted(b, a, side) for a, b in zip(ours.T, ranked.T, strict=True)], 1)
        for side in ("left", "right")
    ]

    def one(mine: NDArray[Any], others: NDArray[Any]) -> float:
        drawn = np.bincount(others, minlength=len(theirs))[order]
        below = np.concatenate([np.zeros_like(drawn[:1]), drawn.cumsum(axis=0)])
        lost = sum(np.take_along_axis(below, bound[mine], axis=0).mean() for bound in bounds) / 2
        return float(1 - lost / len(others))

    def statistic(mine: NDArray[Any], others: NDArray[Any], axis: int) -> Any:
        return np.vectorize(one, signature="(m),(n)->()")(mine.astype(int), others.astype(int))

    return _bootstrap([np.arange(len(ours)), np.arange(len(theirs))], statistic)
