"""A perceptron that learns although it is never told which of its answers were wrong."""

import numpy as np

from agents.perceptron import Perceptron, Teacher, theory

# Your own task: do most of the first 5 of 40 inputs say +1?
rng = np.random.default_rng(0)
exam = rng.choice([-1, 1], (5000, 40))
pupil = Perceptron(40, seed=0)
print("A majority vote, marked ten answers at a time")
for period in range(1, 4001):
    patterns = rng.choice([-1, 1], (10, 40))
    wrong = pupil.answer(patterns) != np.sign(patterns[:, :5].sum(axis=1))
    pupil.reinforce(wrong.mean())
    if period in (1, 500, 1000, 2000, 4000):
        error = np.mean(pupil.predict(exam) != np.sign(exam[:, :5].sum(axis=1)))
        print(f"  after period {period:>5,}: {error:5.1%} wrong")

# The paper's task, in the compiled loop, with and without the blind update.
inputs, length, a2 = 200, 10, 0.05 / 200
print("A random teacher, after 100,000 periods")
for ratio in (0.2, 0.0):
    pupil = Perceptron(inputs, seed=0, a1=ratio * a2, a2=a2, start_size=0.3)
    curve = Teacher(inputs, seed=0).teach(pupil, period=length, periods=100_000)
    times, start = curve.periods * length / inputs, theory.start_length(inputs, 0.3, a2)
    expected, _ = theory.large_n(times, ratio, length, start)
    print(f"  a1/a2 = {ratio}: {curve.test_error[-1]:5.1%} wrong; theory has {expected[-1]:.1%}")
