"""An agent that is only `act` and `observe`."""

from collections import defaultdict

import numpy as np
import pytest

from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_lab import evaluate


class Student:
    def __init__(self, env, seed=None):
        self.env, self.rng = env, np.random.default_rng(seed)
        self.values, self.steps = defaultdict(lambda: np.zeros(4)), []

    def act(self, cell):
        return int(np.argmax(self.values[cell] + 0.01 * self.rng.gumbel(size=4)))

    def observe(self, cell, action, reward, following, terminated, truncated):
        self.steps.append((cell, action, reward, following, terminated, truncated))
        future = 0 if terminated else 0.9 * self.values[following].max()
        self.values[cell][action] += 0.5 * (reward + future - self.values[cell][action])


def make():
    return GridRobotEnv("S.#\n...\n#.G", senses="cell", reward="sparse", max_steps=12)


def test_it_sees_what_a_hand_written_loop_shows_it_and_frozen_runs_change_nothing():
    env, by_hand = make(), Student(make(), 3)
    seen = env.reset()[0]
    for _ in range(500):
        following, *outcome, _ = env.step(action := by_hand.act(seen))
        by_hand.observe(seen, action, outcome[0], following, *outcome[1:])
        seen = env.reset()[0] if any(outcome[1:]) else following
    agent = make_agent(Student, make(), 3).learn(7)
    assert evaluate(agent, agent.env, 20)["steps"].n_unique() > 1  # each copy draws anew
    assert agent.learn(493).steps == by_hand.steps
    assert evaluate(by_hand, make(), 20)["arrived"].all()


def test_the_run_that_a_budget_ends_is_observed_as_truncated():
    agent = make_agent(Student, make(), 0)
    agent.expect(3)
    assert [step[-1] for step in agent.learn(2).learn(1).steps] == [False, False, True]
    with pytest.raises(ValueError, match="no greedy policy"):
        agent.predict(0, deterministic=True)
