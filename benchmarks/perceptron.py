"""The compiled teacher-pupil simulation beside a plain NumPy loop, and its memory against Q."""

import numpy as np
from timing import SPEEDS, compare, heading, peak_bytes, row

from agents.perceptron import Perceptron, Teacher

INPUTS, PERIOD = 100, 15


def numpy_loop(periods: int = 5_000) -> int:
    """Equations 3 and 4. Whatever does not depend on the pupil is done once a period."""
    rng = np.random.default_rng(0)
    teacher, weights = rng.normal(size=INPUTS), rng.normal(0, 0.3, INPUTS)
    a1, a2 = 0.01 / INPUTS, 0.05 / INPUTS
    for _ in range(periods):
        patterns = rng.integers(0, 2, (PERIOD, INPUTS)) * 2.0 - 1
        answers = np.empty(PERIOD)
        for index, pattern in enumerate(patterns):
            answers[index] = answer = 1.0 if weights @ pattern >= 0 else -1.0
            weights += a1 * answer * pattern
        error = np.mean(answers != np.sign(patterns @ teacher))
        weights -= a2 * error * (answers @ patterns)
    return periods * PERIOD


def compiled_loop(periods: int = 400_000) -> int:
    Teacher(INPUTS, seed=0).teach(Perceptron(INPUTS, seed=0), PERIOD, periods, tests=0)
    return periods * PERIOD


if __name__ == "__main__":
    heading(*SPEEDS)
    compare(f"patterns, N = {INPUTS}, L = {PERIOD}", compiled_loop, "NumPy loop", numpy_loop)
    heading("Periods", "Peak bytes")
    for periods in (10**3, 10**5, 10**7):
        row(f"{periods:,}", f"{peak_bytes(compiled_loop, periods):,}")
