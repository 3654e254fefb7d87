"""A teacher who trains a pupil on random patterns in a compiled loop, and records its error."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.perceptron import bits, rule
from agents.perceptron.pupil import MAX_INPUTS, Perceptron, frozen_answers
from agents.perceptron.theory import disagreement
from agents.rule import Vector
from agents.runtime.streams import streams_of
from gridrobot_env.support.checks import InputError, one_of, real, whole
from gridrobot_env.support.jit import kernel
from gridrobot_env.world import BITS, draw

MAX_PERIOD = 10_000
MAX_PERIODS = 10**9
MAX_TESTS = 10**6
MAX_DRAWN = 10**8
RECORDS_PER_DOUBLING = 6
_INPUTS_AT_ONCE = 10**9  # a fraction of a second, after which Ctrl-C is heard

_SOURCE = np.dtype([(name, "i8") for name in ("stream", "inputs", "flips")])


class Curve(NamedTuple):
    """A pupil's state before a lesson, and then at log-spaced periods."""

    periods: NDArray[np.int64]  # Q, counted over the pupil's whole life
    error: NDArray[np.float64]  # from the overlap: exact for large N, and free of sampling noise
    test_error: NDArray[np.float64]  # on test patterns, equation 5; NaN if there are none
    overlap: NDArray[np.float64]  # P, equation 5
    length: NDArray[np.float64]  # |C|


def _train(
    minds: Any,
    weights: Vector,
    trace: Vector,
    sources: Any,
    teacher: Vector,
    pattern: bits.Pattern,
    period: int,
    periods: int,
) -> None:
    mind, source = minds[0], sources[0]
    for _ in range(periods):
        agreement = 0.0
        for _ in range(period):
            bits.draw_pattern(source, source.inputs, pattern)
            right = rule.sign(bits.signed_sum(teacher, pattern))
            if source.flips and draw(source) < source.flips:
                right = -right
            activity = rule.choose(mind, weights, pattern)
            rule.blind_update(mind, weights, trace, pattern, activity)
            agreement += right * rule.sign(activity)
        rule.reinforce(mind, weights, trace, (period - agreement) / (2 * period))  # equation 2


def _test(weights: Vector, sources: Any, teacher: Vector, pattern: bits.Pattern, tests: int) -> int:
    source, wrong = sources[0], 0
    for _ in range(tests):
        bits.draw_pattern(source, source.inputs, pattern)
        right = rule.sign(bits.signed_sum(teacher, pattern))
        wrong += rule.sign(bits.signed_sum(weights, pattern)) != right
    return wrong


def _draw(sources: Any, patterns: Any) -> None:
    for index in range(len(patterns)):
        bits.draw_pattern(sources[0], sources[0].inputs, patterns[index])


_train_all, _test_all, _draw_all = kernel(_train), kernel(_test), kernel(_draw)


def log_spaced(periods: int) -> list[int]:
    """0, then whole numbers up to `periods` in equal ratios, with its half and its quarter."""
    steps = range(RECORDS_PER_DOUBLING * periods.bit_length())
    return sorted({0} | {round(periods / 2 ** (step / RECORDS_PER_DOUBLING)) for step in steps})


class Teacher:
    """A perceptron with fixed random weights T, and a source of random patterns.

    Args:
        inputs: the length of a pattern, N.
        seed: fixes the weights and the patterns. It may be the pupil's: their draws differ.
        threshold: in standard deviations of the teacher's potential, as T has length 1.
        noise: the chance that, while teaching, it takes the wrong answer for the right one.
        distribution: of the weights, "normal" or "uniform".
    """

    def __init__(
        self,
        inputs: int,
        seed: int | None = None,
        threshold: float = 0.0,
        noise: float = 0.0,
        distribution: str = "normal",
    ) -> None:
        self._inputs = inputs = whole("inputs", inputs, 1, MAX_INPUTS)
        flips = int(real("the teacher's noise", noise, 0, 0.5) * BITS)
        start, *streams = streams_of(seed, 5)[2:]
        self._lessons, self._tests = (np.array([(s, inputs, flips)], _SOURCE) for s in streams)
        self._weights, self._pattern = bits.new_vector(inputs), bits.new_pattern(inputs)
        rng = np.random.default_rng(start)
        normal = one_of("distribution", distribution, ("normal", "uniform")) == "normal"
        drawn = rng.normal(size=inputs) if normal else rng.uniform(-1, 1, inputs)
        self._weights[:inputs] = drawn / _length(drawn)
        self._weights[inputs] = -real("the teacher's threshold", threshold, -5, 5)

    @property
    def inputs(self) -> int:
        return self._inputs

    @property
    def weights(self) -> NDArray[np.float64]:
        return self._weights[: self.inputs].copy()

    @property
    def threshold(self) -> float:
        return 0.0 - float(self._weights[self.inputs])

    def patterns(self, count: int) -> NDArray[np.int64]:
        """The next training patterns, a row each: those that `teach` would use without noise."""
        rows = whole("count", count, 0, MAX_DRAWN // self.inputs)
        packed = np.zeros((rows, len(self._pattern)), np.uint8)
        _draw_all(self._lessons, packed)
        return bits.unpack(packed, self.inputs)

    def predict(self, patterns: ArrayLike) -> NDArray[np.int64]:
        """The right answers."""
        return frozen_answers(self._weights, patterns, self.inputs)

    def teach(self, pupil: Perceptron, period: int, periods: int, tests: int = 10_000) -> Curve:
        """Train the pupil. A second call goes on where the first stopped.

        Args:
            period: patterns between two reinforcements, L.
            periods: reinforcements, Q.
            tests: new test patterns for each record, M. Testing never changes learning.
        """
        period = whole("period", period, 1, MAX_PERIOD)
        periods = whole("periods", periods, 1, MAX_PERIODS)
        tests = whole("tests", tests, 0, MAX_TESTS)
        if not isinstance(pupil, Perceptron):
            raise InputError(f"the pupil must be a Perceptron, not {pupil!r}")
        if pupil.inputs != self.inputs:
            raise InputError(f"the pupil has {pupil.inputs} inputs, the teacher {self.inputs}")
        if pupil.answered:
            raise InputError("the pupil is in the middle of a period: call reinforce first")

        lesson = (*pupil.state, self._lessons, self._weights, self._pattern, period)
        at_once = _INPUTS_AT_ONCE // (period * max(self.inputs, 100))
        before, records = pupil.periods, []
        for mark in log_spaced(periods):
            while (left := before + mark - pupil.periods) > 0:
                _train_all(*lesson, min(left, at_once))
            records.append(self._record(pupil, tests))
        return Curve(*map(np.array, zip(*records, strict=True)))

    def _record(self, pupil: Perceptron, tests: int) -> tuple[int, float, float, float, float]:
        length = _length(pupil.weights)
        if not math.isfinite(length):
            raise InputError("the pupil's weights are not finite")
        scale = length or 1e-100  # a pupil without weights answers by its threshold alone
        overlap = float((pupil.weights * self._weights[: self.inputs]).sum()) / scale
        overlap = min(max(overlap, -1.0), 1.0)
        error = disagreement(overlap, self.threshold, pupil.threshold / scale)
        exam = (pupil.state[1], self._tests, self._weights, self._pattern)
        at_once = _INPUTS_AT_ONCE // self.inputs
        wrong = sum(_test_all(*exam, min(left, at_once)) for left in range(tests, 0, -at_once))
        return pupil.periods, error, wrong / tests if tests else math.nan, overlap, length


def _length(vector: Vector) -> float:
    """Without BLAS, whose rounding depends on the processor, or squares, which can underflow."""
    return math.hypot(*vector.tolist())
