"""One condition's lives, and what is read from their curves, by the same rules for all."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gridrobot_lab.report.verdicts import Verdict, above, below, within
from gridrobot_lab.results.statistics import Estimate, median, share
from gridrobot_lab.studies.perceptron.plan import WINDOW, Condition, Floats

LEARNED = 0.25  # half the error of guessing
RELAPSE = 2.0  # times a life's lowest error
OUTCOME = ("Exponent", "Converged", "Median final error")

Flags = NDArray[np.bool_]


def shown(exponent: Estimate | float) -> str:
    is_missing = math.isnan(exponent.value if isinstance(exponent, Estimate) else exponent)
    return "none" if is_missing else f"{exponent:.2f}".replace("-0.00", "0.00")


@dataclass(frozen=True, eq=False)
class Lives:
    """Each array has a row for each life, and a column for each record."""

    condition: Condition
    error: Floats
    test_error: Floats
    overlap: Floats

    def in_window(self, window: float = WINDOW) -> Flags:
        return self.condition.records >= max(1, math.floor(self.condition.periods * (1 - window)))

    def fit(self, errors: Floats, window: float = WINDOW) -> tuple[Floats, Floats]:
        """Equation 6 by least squares on the logarithms: p and const for each row of `errors`."""
        kept = self.in_window(window)
        x, y = np.log(self.condition.records[kept]), np.log(errors[..., kept])
        slope = (y * (x - x.mean())).sum(axis=-1) / ((x - x.mean()) ** 2).sum()
        return -slope, np.exp(y.mean(axis=-1) - slope * x.mean())

    def converges(self, errors: Floats) -> Flags:
        """For each row: the error is low all through the fit window, and has not climbed back."""
        low = errors[..., self.in_window()].max(axis=-1) < LEARNED
        return np.asarray(low & (errors[..., -1] <= RELAPSE * errors.min(axis=-1)))

    @cached_property
    def passed(self) -> Flags:
        return self.converges(self.error)

    @property
    def unfinished(self) -> Flags:
        """Those that have not converged, but may only be slow: theory has their error fall on."""
        return ~self.passed & (self.condition.ratio > self.condition.critical_ratio)

    @property
    def count(self) -> str:
        return f"{self.passed.sum()} of {len(self.passed)}"

    @property
    def final_error(self) -> float:
        return float(np.median(self.error[:, -1]))

    def exponent(self, window: float = WINDOW, tested: bool = False) -> Estimate:
        """The median p of those that converged. NaN, which fails every comparison, if none did."""
        errors = self.error
        if tested:  # a test without a mistake counts as half a mistake, which has a logarithm
            errors = np.maximum(self.test_error, 0.5 / self.condition.tests)
        return median(self.fit(errors[self.passed], window)[0])

    @property
    def outcome(self) -> tuple[str, str, str]:
        """The cells of a table, under `OUTCOME`."""
        return shown(self.exponent()), self.count, f"{self.final_error:.3f}"

    @property
    def exponent_in_words(self) -> str:
        told = f"{shown(self.exponent())} ({self.count} lives)"
        return told if self.passed.any() else "none, as no life converges"

    @cached_property
    def expected(self) -> Floats | None:
        """The large-N error from the median start of those that converged, if that converges."""
        if self.condition.tuning or not self.passed.any():
            return None
        errors = self.condition.predicted(start=float(np.median(self.error[self.passed, 0])))
        return errors if self.converges(errors) else None

    @property
    def most_converge(self) -> Verdict:
        return above(share(self.passed), 0.5, ".0%")

    @property
    def most_fail(self) -> Verdict:
        return below(share(self.passed), 0.5, ".0%")

    def near(self, target: float, tolerance: float) -> Verdict:
        """Whether the exponent's interval lies so near the target."""
        if not self.passed.any():
            return self.most_converge.because("No life converged, so there is no exponent.")
        return within(self.exponent(), target, tolerance)
