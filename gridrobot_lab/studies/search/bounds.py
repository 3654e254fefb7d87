"""Medians of measures that are only bounded in the lives whose budget ran out."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridrobot_lab.report.verdicts import UNDECIDED, Verdict, above
from gridrobot_lab.results.statistics import Estimate, median


class Measured(NamedTuple):
    """A value for each life. Where `cut`, a budget ran out, and the true value is larger."""

    values: ArrayLike
    cut: ArrayLike = False

    @property
    def most(self) -> ArrayLike:
        return np.where(self.cut, math.inf, self.values)

    def median(self) -> "Bounds":
        return Bounds(median(self.values), median(self.most))

    def over(self, other: "Measured", unknown: ArrayLike = False) -> "Bounds":
        """The median of the lives' ratios. Nothing at all bounds those that are `unknown`."""
        least = np.where(unknown, 0, np.divide(self.values, other.most))
        most = np.where(unknown, math.inf, np.divide(self.most, other.values))
        return Bounds(median(least), median(most))


class Bounds(NamedTuple):
    """A median, as the least and as the most that it could be."""

    least: Estimate
    most: Estimate

    @property
    def estimate(self) -> Estimate:
        """Its interval holds whatever the lives that were cut short would have given."""
        return Estimate(self.least.value, self.least.low, self.most.high)

    @property
    def is_known(self) -> bool:
        return self.least.value > 0 or self.most.value < math.inf

    def in_words(self, spec: str, interval: bool = True) -> str:
        least, most = self.least.value, self.most.value
        if least == most:
            is_closed = interval and self.least.low > 0 and self.most.high < math.inf
            return format(self.estimate if is_closed else least, spec)
        if most == math.inf:
            return f"at least {least:{spec}}" if self.is_known else "unknown"
        return f"{least:{spec}}–{most:{spec}}" if least > 0 else f"at most {most:{spec}}"

    @property
    def times(self) -> str:
        """A ratio, in words."""
        return f"{self.in_words('.1f')} times" if self.is_known else "no ratio was measured"

    def above(self, mark: float) -> Verdict:
        verdict = above(self.estimate, mark, ".1f")
        is_cut = self.least.low < self.most.low or self.least.high < self.most.high
        if verdict == UNDECIDED and is_cut:
            return UNDECIDED.because("Too many lives met a limit of steps.")
        return verdict
