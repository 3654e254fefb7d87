"""What the study runs, and the paper's figures to compare with."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.perceptron import Curve, Perceptron, Teacher, theory
from agents.perceptron.simulation import log_spaced

# These two were calibrated against Table 1, on other seeds. They are the same in every cell.
START_SIZE = 0.3
WINDOW = 0.75  # the last share of the periods, to which a power law is fitted

PERIODS = 400_000
A2 = 0.05  # over N, as in the paper's Figures 2 and 3
TESTS = 10_000

RATIOS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5, 1.0)
LONG_PERIODS = (5, 10, 15)
MAP_PERIODS = (1, 2, *LONG_PERIODS)
START_SIZES = (0.1, START_SIZE, 1.0)

Floats = NDArray[np.float64]

_critical_ratio = cache(theory.critical_ratio)


@dataclass(frozen=True)
class Condition:
    """A teacher, a pupil and a lesson. Its lives differ only in their seeds."""

    inputs: int
    period: int
    periods: int
    ratio: float = 0.2  # a1/a2, if the rates are fixed
    tuning: str | None = None  # the reading of equation 7
    start_size: float = START_SIZE
    distribution: str = "normal"
    threshold: float = 0.0
    teacher_noise: float = 0.0
    noise: float = 0.0
    softness: float = 0.0
    tests: int = 0

    @property
    def a2(self) -> float:
        return A2 / self.inputs

    @property
    def label(self) -> str:
        return f"N = {self.inputs:,}, L = {self.period}" + ", tuned" * bool(self.tuning)

    @property
    def records(self) -> NDArray[np.int64]:
        """The periods after which a life is measured."""
        return np.array(log_spaced(self.periods))

    @property
    def times(self) -> Floats:
        """The theory's α at those."""
        return self.records * self.period / self.inputs

    @property
    def start_length(self) -> float:
        return theory.start_length(self.inputs, self.start_size, self.a2)

    @property
    def critical_ratio(self) -> float:
        return _critical_ratio(self.period, self.start_length)

    @property
    def stalls(self) -> bool:
        """By theory, whose critical ratio cannot be told from 0 below 0.001."""
        return max(self.ratio, 1e-3) < self.critical_ratio

    def predicted(self, times: Floats | None = None, start: float = 0.5) -> Floats:
        """The error by the large-N equations, by default at each record. Nothing is fitted."""
        times = self.times if times is None else times
        return theory.large_n(times, self.ratio, self.period, self.start_length, start)[0]

    def teacher(self, seed: int) -> Teacher:
        return Teacher(self.inputs, seed, self.threshold, self.teacher_noise, self.distribution)

    def live(self, seed: int) -> Curve:
        fixed = {"a1": self.ratio * self.a2, "a2": self.a2}
        pupil = Perceptron(
            self.inputs,
            seed,
            start_size=self.start_size,
            threshold=bool(self.threshold),
            noise=self.noise,
            softness=self.softness,
            **({"tuned": True, "reading": self.tuning} if self.tuning else fixed),
        )
        return self.teacher(seed).teach(pupil, self.period, self.periods, self.tests)


class Published(NamedTuple):
    exponent: float
    error: float

    def __str__(self) -> str:
        return f"{self.exponent:.2f} ± {self.error:.2f}"


# By N and L. The tuned cells have L = 15, and go by N and the multiple of 400,000 periods.
_FIXED = {
    (50, 5): (0.42, 0.04),
    (50, 10): (0.23, 0.01),
    (50, 15): (0.14, 0.01),
    (100, 5): (0.43, 0.03),
    (100, 10): (0.27, 0.01),
    (100, 15): (0.18, 0.02),
    (200, 5): (0.52, 0.04),
    (200, 10): (0.30, 0.02),
    (200, 15): (0.19, 0.01),
    (300, 15): (0.18, 0.01),
}
_TUNED = {
    (50, 1): (0.84, 0.02),
    (100, 1): (0.80, 0.03),
    (200, 1): (0.65, 0.05),
    (300, 1): (0.60, 0.05),
    (100, 2): (0.93, 0.04),
}

_VARIANTS = {
    "threshold": ("threshold", (0.1, 0.5)),
    "noise": ("noise on the potential", (0.1, 1.0)),
    "teacher_noise": ("teacher's noise", (0.02, 0.1)),
    "softness": ("softness", (0.1, 1.0)),
}


class Plan:
    """The study's conditions, for a Table 1 of this many periods."""

    def __init__(self, periods: int = PERIODS) -> None:
        self.periods = periods
        self.table = {self.cell(*key): Published(*value) for key, value in _FIXED.items()}
        for (inputs, times), value in _TUNED.items():
            self.table[self.tuned(inputs, times)] = Published(*value)
        self.printed = {c: replace(c, tuning="printed", tests=0) for c in self.table if c.tuning}

        # Controls for the cells that differ from the paper's, by the cell.
        small = [cell for cell in self.table if cell.inputs == 50 and not cell.tuning]
        self.uniform = {c: replace(c, distribution="uniform", tests=0) for c in small}
        large = [cell for cell in self.table if cell.inputs >= 200 and cell.tuning]
        self.larger_start = {c: replace(c, start_size=0.5, tests=0) for c in large}
        self.long = Condition(50, 5, 10 * periods)

        self.unblind = [Condition(200, period, periods, ratio=0.0) for period in MAP_PERIODS]
        self.perceptron_rule = Condition(200, 1, periods, ratio=0.0, start_size=0.0)
        self.hebb_rule = replace(self.perceptron_rule, ratio=0.5)

        plain = Condition(100, 10, periods // 2)
        self.variants = {"none": plain} | {
            f"{name} {value:g}": replace(plain, **{field: value})  # type: ignore[arg-type]
            for field, (name, values) in _VARIANTS.items()
            for value in values
        }
        self.map_patterns = shown = 2 * periods
        self.map = {
            (size, period, ratio): Condition(100, period, shown // period, ratio, start_size=size)
            for size in START_SIZES
            for period in MAP_PERIODS
            for ratio in RATIOS
        }
        # A short start, so that by α = 1,000 learning has settled or stalled.
        self.large = [
            Condition(1000, period, 5 * periods // (2 * period), ratio, start_size=0.015)
            for ratio, period in ((0.0, 1), (0.2, 5), (0.35, 15), (0.1, 10))
        ]

    def cell(self, inputs: int, period: int) -> Condition:
        return Condition(inputs, period, self.periods, tests=TESTS)

    def tuned(self, inputs: int, times: int = 1) -> Condition:
        return Condition(inputs, 15, times * self.periods, tuning="coarse", tests=TESTS)

    def name(self, cell: Condition) -> str:
        length = f", Q = {cell.periods:,}" if cell.periods != self.periods else ""
        return cell.label + length + ", uniform teacher" * (cell.distribution == "uniform")

    @property
    def parts(self) -> dict[str, list[Condition]]:
        """The conditions, in the parts that are run and stored together."""
        variants = list(self.variants.values())
        return {
            "table": list(self.table),
            "printed": list(self.printed.values()),
            "controls": [*self.uniform.values(), *self.larger_start.values(), self.long],
            "rules": [*self.unblind, self.perceptron_rule, self.hebb_rule],
            "variants": variants + [replace(variant, ratio=0.0) for variant in variants],
            "map": list(self.map.values()),
            "large-n": self.large,
        }
