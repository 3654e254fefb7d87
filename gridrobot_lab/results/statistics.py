"""Statistics over lives, with 95% intervals that are exact wherever there is such a one."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

LEVEL = 0.05
# Scores are skewed, so with fewer lives an approximate interval is too narrow to print.
LIVES_FOR_A_MEAN = 20
LIVES_FOR_A_MEDIAN = 5  # whose whole range holds the true median in 94% of draws
LIVES_FOR_A_VERDICT = 5
_RESAMPLES = 1000
_MOST_SHUFFLES = 200_000
_VALUES_AT_ONCE = 1_000_000


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` is the value with its interval, if it has one."""
        if np.isnan(self.value):
            return "–"
        if np.isnan(self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def share(values: ArrayLike) -> Estimate:
    """Clopper and Pearson's interval, from a truth value for each life.

    A life may also have a share of its own, such as of its tests. The interval is then that for
    lives which pass all or nothing, which is the widest case.
    """
    given = np.asarray(values, float)
    if not (count := len(given)):
        return Estimate(math.nan)
    hits = float(given.sum())
    low = special.betaincinv(hits, count - hits + 1, LEVEL / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, count - hits, 1 - LEVEL / 2) if hits < count else 1.0
    return Estimate(hits / count, float(low), float(high))


def median_bounds(ordered: NDArray[Any]) -> tuple[Any, Any]:
    """The two order statistics that hold the true median between them, along the first axis."""
    count = len(ordered)
    if count < LIVES_FOR_A_MEDIAN:
        return ordered[0] * math.nan, ordered[0] * math.nan
    beyond = special.bdtr(np.arange(count // 2), count, 0.5)
    outer = max(0, int((beyond <= LEVEL / 2).sum()) - 1)
    return ordered[outer], ordered[-1 - outer]


def median(values: ArrayLike) -> Estimate:
    ordered = np.sort(np.asarray(values, float))
    if not len(ordered):
        return Estimate(math.nan)
    return Estimate(float(np.median(ordered)), *map(float, median_bounds(ordered)))


def mean(values: ArrayLike) -> Estimate:
    """An approximate interval: Student's, widened on the side of the skew as Hall (1992) does."""
    given = np.asarray(values, float)
    if (count := len(given)) < LIVES_FOR_A_MEAN:
        return Estimate(float(given.mean()) if count else math.nan)
    centre, spread = float(given.mean()), float(given.std(ddof=1))
    if not spread > 1e-12 * abs(centre):
        return Estimate(centre, centre, centre)
    skew = float((((given - centre) / spread) ** 3).mean()) / math.sqrt(count)
    quantiles = special.stdtrit(count - 1, 1 - LEVEL / 2) * np.array([1, -1])
    bent = 3 * (np.cbrt(1 + skew * (quantiles - skew / 6)) - 1) / skew if abs(skew) > 1e-6 else []
    ends = centre - np.array([*quantiles, *bent]) * spread / math.sqrt(count)
    # No mean lies below the least value that a life can have, for which the least seen stands.
    return Estimate(centre, float(max(ends.min(), given.min())), float(ends.max()))


def interquartile_mean(scores: NDArray[Any]) -> Estimate:
    """The mean of the middle half of all scores, given by life and test. Lives are resampled."""

    def middle(drawn: NDArray[Any]) -> Any:
        pooled = np.sort(drawn.reshape(*drawn.shape[:-2], -1))
        quarter = pooled.shape[-1] // 4
        return pooled[..., quarter : pooled.shape[-1] - quarter].mean(axis=-1)

    if len(scores) < LIVES_FOR_A_MEAN:
        return Estimate(float(middle(scores)))
    rng, at_once = np.random.default_rng(0), max(1, _VALUES_AT_ONCE // scores.size)
    counts = np.diff([*range(0, _RESAMPLES, at_once), _RESAMPLES])
    found = [middle(scores[rng.integers(len(scores), size=(n, len(scores)))]) for n in counts]
    low, high = np.quantile(np.concatenate(found), [LEVEL / 2, 1 - LEVEL / 2])
    return Estimate(float(middle(scores)), float(low), float(high))


def improvement(ours: NDArray[Any], theirs: NDArray[Any]) -> Estimate:
    """The chance that a life of ours scores better than one of theirs, on a random test.

    Both are given by life and test. Lower is better, and a tie counts half. The interval is
    DeLong's, which is approximate.
    """

    def beaten(lives: NDArray[Any], by: NDArray[Any]) -> NDArray[Any]:
        pairs = list(zip(np.sort(by, axis=0).T, lives.T, strict=True))
        below = [np.searchsorted(b, a, side) for b, a in pairs for side in ("left", "right")]
        return np.asarray(np.mean(below, axis=0) / len(by))

    wins, losses = 1 - beaten(ours, theirs), beaten(theirs, ours)
    value = float(wins.mean())
    if min(len(ours), len(theirs)) < LIVES_FOR_A_MEAN:
        return Estimate(value)
    reach = 1.96 * math.sqrt(wins.var(ddof=1) / len(wins) + losses.var(ddof=1) / len(losses))
    return Estimate(value, max(0.0, value - reach), min(1.0, value + reach))


def p_value(first: ArrayLike, second: ArrayLike, smallest: float = LEVEL) -> float:
    """A two-sided permutation test of the difference of two means, from a number for each life.

    It shuffles until the value is plain, or is known to be well below `smallest`.
    """
    own, other = np.asarray(first, float), np.asarray(second, float)
    pooled, rng = np.concatenate([own, other]), np.random.default_rng(0)
    pooled -= pooled.mean()
    observed, tolerance = pooled[: len(own)].sum(), 1e-9 * np.abs(pooled).sum()
    beyond, shuffles, most = np.zeros(2), 0, min(_MOST_SHUFFLES, round(20 / smallest))
    while shuffles < most and (beyond.min() < 100 or not shuffles):
        count = max(1, min(most - shuffles, max(400, shuffles), _VALUES_AT_ONCE // len(pooled)))
        sums = rng.permuted(np.tile(pooled, (count, 1)), axis=1)[:, : len(own)].sum(axis=1)
        beyond += (sums <= observed + tolerance).sum(), (sums >= observed - tolerance).sum()
        shuffles += count
    return min(1.0, 2 * (float(beyond.min()) + 1) / (shuffles + 1))


def corrected(tests: Sequence[Callable[[float], float]], family: int | None = None) -> list[float]:
    """Holm's p-values. Each test is given the least value that could matter.

    `family` is the number of comparisons that these were picked from, if they were.
    """
    size = family or len(tests)
    raw = np.array([test(LEVEL / size) for test in tests])
    order = np.argsort(raw, kind="stable")
    raw[order] = np.minimum(1, np.maximum.accumulate(raw[order] * (size - np.arange(len(raw)))))
    return list(raw.tolist())
