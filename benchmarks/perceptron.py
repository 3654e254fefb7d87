"""The compiled teacher-pupil simulation against a plain NumPy loop, and its memory against Q.

Run: python benchmarks/perceptron.py
"""

import statistics
import sys
import time
import tracemalloc
from resource import RUSAGE_SELF, getrusage

import numpy as np

from agents.perceptron import Perceptron, Teacher

INPUTS, PERIOD, ROUNDS = 100, 15, 9


def numpy_loop(periods: int) -> None:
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


def compiled_loop(periods: int) -> None:
    Teacher(INPUTS, seed=0).teach(Perceptron(INPUTS, seed=0), PERIOD, periods, tests=0)


def speed() -> None:
    """The two take turns, so that a change in the machine's load reaches both."""
    loops = {numpy_loop: 5_000, compiled_loop: 400_000}
    rates: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for found, (loop, periods) in zip(rates, loops.items(), strict=True):
            start = time.process_time()
            loop(periods)
            found.append(periods * PERIOD / (time.process_time() - start))
    ratios = [ours / plain for plain, ours in zip(*rates, strict=True)]
    print(f"N = {INPUTS}, L = {PERIOD}, one core, median of {ROUNDS} rounds")
    for name, found in zip(("NumPy loop", "compiled"), rates, strict=True):
        print(f"{name:<12}{statistics.median(found):>14,.0f} patterns/s")
    print(f"ratio {statistics.median(ratios):.0f} (from {min(ratios):.0f} to {max(ratios):.0f})")


def memory() -> None:
    print(f"{'periods Q':>12}{'peak allocated':>18}{'peak of process':>18}")
    for periods in (10**3, 10**4, 10**5, 10**6, 10**7):
        tracemalloc.start()
        compiled_loop(periods)
        allocated = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        process = getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{periods:>12,}{allocated / 1e3:>15.0f} kB{process / 1e6:>15.1f} MB")


if __name__ == "__main__":
    compiled_loop(10)  # compile, or load from the cache
    speed()
    print()
    memory()
