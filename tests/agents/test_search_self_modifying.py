"""The self-modifying policy: a slow twin of the machine, and what it learns."""

from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import curricula
from agents import load_agent, make_agent
from agents.search.machine import INSTRUCTIONS, chances_of, make_uniform
from agents.search.stack import SuccessStoryStack
from agents.search.writing import WritingTask
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import draw
from gridrobot_lab import evaluate

ARITY = INSTRUCTIONS | {"write": 2, "read": 2}
CALCULATIONS = {
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "divide": lambda x, y: x // (y or 1),
    "remainder": lambda x, y: x % (y or 1),
}


class Twin:
    """The writing task on plain probabilities, from the manual's table of instructions."""

    def __init__(self, stream):
        self.random = SimpleNamespace(stream=stream)
        self.stack = SuccessStoryStack(np.full((40, 19), 1 / 19))
        self.pointer, self.registers, self.variables, self.state = 0, [0] * 8, [0] * 30, "idle"

    def value(self, cell, bits):
        point = (bits % 2**15 + 0.5) / 2**15
        return int(np.searchsorted(self.stack.policy[cell % 40].cumsum(), point))

    def execute(self):
        start, bits, r = self.pointer, draw(self.random), self.registers
        code, a, b, c = (self.value(start + n, bits >> 15 * n) for n in range(4))
        name, x, y, cell = list(ARITY)[code], r[a % 8], r[b % 8], (19 * a + b) % 40
        self.pointer = (start + 1 + ARITY[name]) % 40
        self.stack.elapse(1 + ARITY[name])
        jumps = {"stop": 0, "jump": a} | {"jump-if-less" if x < y else "": c}
        self.pointer = (jumps | {"jump-if-equal" if x == y else "": c}).get(name, self.pointer)
        stores = {key: (c, calculate(x, y)) for key, calculate in CALCULATIONS.items()}
        stores |= {"increment": (a, x + 1), "decrement": (a, x - 1), "copy": (b, x), "set": (b, a)}
        stores["read-chance"] = 0, round(100 * self.stack.policy[cell, c])
        if 0 <= y < 30:
            stores["read"] = a, self.variables[y]
            self.variables[y] = x if name == "write" else self.variables[y]
        if name in stores:
            r[stores[name][0] % 8] = max(-10_000, min(stores[name][1], 10_000))
        if name in ("raise-chance", "lower-chance") and self.state != "waiting":
            self.modify(name, cell, c, (1 + self.value(start + 4, draw(self.random))) / 20)
        if name == "end-modification" and self.state == "open":
            self.state = "waiting"

    def modify(self, name, cell, value, f):
        if self.state == "idle" and self.stack.begin():
            self.state = "open"
        p = self.stack.policy[cell, value]
        new = 1 - f * (1 - p) if name == "raise-chance" else f * p
        row = self.stack.policy[cell] * (1 - new) / (1 - p)
        row[value] = new
        if row.min() >= 0.001:
            self.stack.change(cell, row)

    def payoff(self, due):
        while self.stack.now.time < due:
            self.execute()
        paid = sum(value == index for index, value in enumerate(self.variables))
        self.stack.mind.earned += paid
        self.variables = [0] * 30
        if self.state == "waiting":
            self.state = "idle"
            self.stack.evaluate()
        return paid


def test_the_machine_agrees_with_its_twin():
    task = WritingTask(1)
    twin = Twin(int(task.mind["stream"]))
    assert task.run(60).tolist() == [twin.payoff(1000 * n) for n in range(1, 61)]
    assert 0 < len(task.survivors) < task.mind["begun"]
    assert task.survivors == twin.stack.survivors
    np.testing.assert_allclose(chances_of(task.mind["policy"]), twin.stack.policy)


def test_the_writing_task_can_be_split():
    whole, split = WritingTask(0), WritingTask(0)
    assert whole.run(2500).tolist() == [*split.run(1), *split.run(0), *split.run(2499)]


def test_self_modification_multiplies_the_payoff():
    fixed, task = WritingTask(0, self_modification=False), WritingTask(0)
    assert task.run(150_000)[-5000:].mean() > 10 * fixed.run(5000).mean()
    assert not fixed.mind["begun"]
    chances = chances_of(task.mind["policy"])
    assert chances.min() >= 0.001 - 1e-12
    np.testing.assert_allclose(chances.sum(axis=1), 1)

    starts = [(0, 0), *task.survivors]
    slopes = [Fraction(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(starts)]
    assert len(slopes) > 50
    assert all(a < b for a, b in pairwise(slopes))


def test_undoing_a_whole_life_gives_back_the_first_policy():
    task = WritingTask(0)
    task.run(5000)
    first = np.empty_like(task.mind["policy"])
    make_uniform(first)
    assert (task.mind["policy"] != first).any()
    stack = SuccessStoryStack(task.mind["policy"])
    for name in stack.mind.dtype.names:
        stack.mind[name] = task.mind[name]
    stack.elapse(1, -1e12)
    stack.evaluate()
    assert task.mind["policy"].tobytes() == first.tobytes()


def test_late_runs_on_dyna_are_ten_times_shorter_than_those_of_the_first_policy():
    (test,), means = curricula.load("dyna-long").tests, []
    for on, steps in ((False, 10**6), (True, 2 * 10**7)):
        log = (env := test.make_env()).start_log()
        agent = make_agent("self-modifying", env, 0, self_modification=on).learn(steps)
        means.append(log.drain()[0]["steps"][-1000:].mean())
    assert means[0] > 10 * means[1]
    assert "(act-1)" in agent.describe()


def test_a_small_stack_is_never_overfilled():
    agent = make_agent("self-modifying", GridRobotEnv("open"), 0, capacity=3)
    assert max(agent.learn(2000).mind["entries"] for _ in range(50)) == 3


def test_a_policy_that_never_acts_still_returns_and_frozen_runs_change_nothing():
    agent = make_agent("self-modifying", GridRobotEnv(), 0).learn(5000)
    agent.save("before.npz")
    agent.predict(np.ones((50, 20)), np.full((50, 9), 10**6))
    evaluate(agent, agent.env, 3, deterministic=True, seed=0)["detour"].mean()
    agent.save("after.npz")
    before, after = np.load("before.npz"), np.load("after.npz")
    assert [name for name in before if (before[name] != after[name]).any()] == ["side_stream"]
    agent.mind["policy"] = 1  # every cell says stop
    assert agent.learn(20).num_timesteps == 5020


def test_it_runs_on_other_environments():
    agent = make_agent("self-modifying", gym.make("CartPole-v1"), 0).learn(2000)
    assert agent.mind["earned"] == 2000
    assert agent.policy.shape == (40, 20)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="cells"):
        WritingTask(cells=2)
    with pytest.raises(ValueError, match="payoffs"):
        WritingTask().run(-1)
    make_agent("self-modifying", GridRobotEnv(), 0).save("agent.npz")
    np.savez("agent.npz", **dict(np.load("agent.npz")) | {"entries": 10**6})
    with pytest.raises(ValueError, match="damaged: entries"):
        load_agent("agent.npz")
