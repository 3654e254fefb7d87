"""Each compiled baseline against a slow, obvious twin, written from its description."""

import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import normal, uniform

BOARD = ".....\n.###.\n..S.H\n"
LIMIT, STEPS = 25, 1500


def make(history=5, board=BOARD, limit=LIMIT):
    env = GridRobotEnv(board, history, limit, slip=0.05)
    env.reset(seed=0)
    return env


class Twin:
    def __init__(self, agent):
        self.p, self.random = agent.parameters, SimpleNamespace(stream=int(agent.mind["stream"]))

    def live(self, env):
        seen, self.steps = env.reset()[0], 0
        for _ in range(STEPS):
            seen, reward, terminated, truncated, info = env.step(self.choose(seen))
            self.steps += 1
            self.reward = reward
            if terminated or truncated:
                self.end(reward, not info["is_success"], seen if truncated else None)
                seen, self.steps = env.reset()[0], 0
        return self

    def draw(self, potentials):
        chances = np.exp(potentials - potentials.max())
        self.chances = chances / chances.sum()
        return int(np.searchsorted(np.cumsum(self.chances), uniform(self.random), "right"))

    def coded(self, seen):
        return np.append(seen * np.repeat(self.p.recency ** np.arange(5), 4), self.p.constant)


class Reinforce(Twin):
    weights = gradient = spread_out = np.zeros((4, 21))
    runs = baseline = variance = 0

    def choose(self, seen):
        action, x = self.draw(self.weights @ self.coded(seen)), self.coded(seen)
        p, logs = self.chances, np.log(self.chances)
        self.gradient = self.gradient + np.outer(np.eye(4)[action] - p, x)
        self.spread_out = self.spread_out + np.outer(-p * (logs - p @ logs), x)
        return action

    def end(self, total, failed, last):
        p, self.runs = self.p, self.runs + 1
        rate = max(p.baseline_rate, 1 / self.runs)
        advantage = (total - self.baseline) * (self.runs > 1)
        self.baseline += rate * (total - self.baseline)
        self.variance += rate * (advantage**2 - self.variance)
        advantage /= math.sqrt(self.variance) + p.least_spread
        change = advantage * self.gradient + p.entropy * self.spread_out
        self.weights = self.weights + p.learning_rate / self.steps**p.length_power * change
        self.gradient = self.spread_out = 0 * change


class HillClimbing(Twin):
    weights = candidate = np.zeros((4, 21))
    totals, best = (), -math.inf

    def choose(self, seen):
        return self.draw(self.candidate @ self.coded(seen))

    def end(self, total, failed, last):
        p, self.totals = self.p, (*self.totals, total)
        if len(self.totals) == p.trials:
            result, self.totals = sum(self.totals) / p.trials, ()
            if result >= self.best:
                self.best, self.weights = result, self.candidate
            self.best += p.fading * (result - self.best)
            noise = [
                normal(self.random) if uniform(self.random) < p.share else 0 for _ in range(84)
            ]
            self.candidate = (1 - p.decay) * self.weights + p.step_size * np.reshape(noise, (4, 21))


@pytest.mark.parametrize(
    ("name", "twin"), [("reinforce", Reinforce), ("hill-climbing", HillClimbing)]
)
def test_a_network(name, twin):
    agent = make_agent(name, make(), 1)
    expected = twin(agent).live(make()).weights
    assert expected.any()
    np.testing.assert_allclose(agent.learn(STEPS).weights, expected, atol=1e-8)


class SituationMemory(Twin):
    runs = usual = 0

    def __init__(self, agent):
        super().__init__(agent)
        self.table, self.chain = {}, set()

    def choose(self, seen):
        key = tuple(seen)
        if key not in self.table:
            fits = (
                values
                for newest in range(len(key) - 4, 0, -4)
                for other, values in reversed(self.table.items())
                if other[:newest] == key[:newest]
            )
            self.table[key] = next(fits, np.zeros(4)).copy()
        action = self.draw(np.where(seen[:4] > 0, -1e30, self.table[key]))
        self.chain.add((key, action))
        return action

    def end(self, total, failed, last):
        p, cost, self.runs = self.p, LIMIT * (1 - total), self.runs + 1
        self.usual += max(p.mean_rate, 1 / self.runs) * (cost - self.usual)
        result = p.rate * (p.ambition * self.usual - cost) / max(cost, self.usual)
        for key, action in self.chain:
            self.table[key][action] = (1 - p.fading * failed) * self.table[key][action] + result
        self.chain.clear()


class Chooser(Twin):
    def choice(self, values):
        p = self.p
        if p.temperature:
            best = np.exp((values - values.max()) / p.temperature)
        else:
            best = values == values.max()
        self.chances = p.epsilon / 4 + (1 - p.epsilon) * best / best.sum()
        return int(np.searchsorted(np.cumsum(self.chances), uniform(self.random), "right"))


class Watkins(Chooser):
    def __init__(self, agent):
        super().__init__(agent)
        self.table, self.traces = defaultdict(lambda: np.full(4, self.p.initial)), {}

    def back_up(self, future):
        key, action = self.last
        error = self.reward + self.p.gamma * future - self.table[key][action]
        for (key, action), trace in self.traces.items():
            self.table[key][action] += self.p.learning_rate * error * trace
        faded = {pair: t * self.p.gamma * self.p.trace_decay for pair, t in self.traces.items()}
        self.traces = {pair: trace for pair, trace in faded.items() if trace >= 0.01}

    def choose(self, seen):
        values = self.table[key := tuple(seen)]
        if self.steps:
            self.back_up(values.max())
        action = self.choice(values)
        if values[action] < values.max():
            self.traces = {}
        self.last, self.traces[key, action] = (key, action), 1
        return action

    def end(self, total, failed, last):
        self.back_up(0 if last is None else self.table[tuple(last)].max())
        self.traces = {}


class Sarsa(Watkins):
    def choose(self, seen):
        action = self.choice(values := self.table[key := tuple(seen)])
        if self.steps:
            self.back_up(values[action])
        self.last, self.traces[key, action] = (key, action), 1
        return action


class Dyna(Chooser):
    time = 0

    def __init__(self, agent):
        super().__init__(agent)
        self.table, self.model = defaultdict(lambda: np.full(4, self.p.initial)), {}

    def update(self, key, action, reward, following):
        target = reward + self.p.gamma * (self.table[following].max() if following else 0)
        self.table[key][action] += self.p.learning_rate * (target - self.table[key][action])

    def learn(self, following):
        (key, action), self.time = self.last, self.time + 1
        self.update(key, action, self.reward, following)
        self.model.setdefault(key, {})[action] = self.reward, following, self.time

    def any_of(self, options):
        return list(options)[int(uniform(self.random) * len(options))]

    def plan(self):
        for _ in range(self.p.planning_steps):
            key = self.any_of(self.model)
            action = self.any_of(range(4) if self.p.bonus else self.model[key])
            reward, following, time = self.model[key].get(action, (0, key, 0))
            self.update(key, action, reward + self.p.bonus * math.sqrt(self.time - time), following)

    def choose(self, seen):
        if self.steps:
            self.learn(tuple(seen))
        self.last = tuple(seen), self.choice(self.table[tuple(seen)])
        if self.steps:
            self.plan()
        return self.last[1]

    def end(self, total, failed, last):
        self.learn(None if last is None else tuple(last))
        self.plan()


class ActorCritic(Chooser):
    weights = trace = np.zeros((4, 21))
    critic = critic_trace = np.zeros(21)

    def coded(self, seen):
        return super().coded((seen + 1) / 2 if self.p.silent_free else seen)

    def value(self, seen):
        return self.p.initial + self.critic @ self.coded(seen)

    def learn(self, future):
        error = self.reward + self.p.gamma * future - self.value(self.last)
        self.critic = self.critic + self.p.learning_rate * error * self.critic_trace
        self.weights = self.weights + self.p.actor_rate * error * self.trace

    def choose(self, seen):
        if self.steps:
            self.learn(self.value(seen))
        p, x, self.last = self.p, self.coded(seen), seen
        action = self.choice(preferences := self.weights @ x)
        kept, x = p.gamma * p.trace_decay * bool(self.steps), x / (x @ x)
        self.critic_trace = kept * self.critic_trace + x
        self.trace = kept * self.trace + np.outer(np.eye(4)[action] - self.chances, x)
        self.weights = self.weights - p.decay * np.outer(preferences, x)
        return action

    def end(self, total, failed, last):
        self.learn(0 if last is None else self.value(last))


class Successor(Chooser):
    def __init__(self, agent):
        super().__init__(agent)
        self.names, self.size, self.met = {}, self.p.capacity, 0
        self.matrix, self.rewards = np.zeros((self.size, 4, self.size)), np.zeros(self.size)
        self.rewards[0] = self.p.initial

    def number(self, name):
        if name not in self.names:
            number, self.met = 1 + self.met % (self.size - 1), self.met + 1
            self.names = {k: v for k, v in self.names.items() if v != number} | {name: number}
            self.matrix[number] = self.matrix[..., number] = self.rewards[number] = 0
            self.matrix[number, :, 0] = 1
        return self.names[name]

    def learn(self, here, following):
        target = np.eye(1, self.size, here)[0] + self.p.gamma * following
        self.matrix[self.last] += self.p.learning_rate * (target - self.matrix[self.last])
        self.rewards[here] += self.p.reward_rate * (self.reward - self.rewards[here])

    def choose(self, seen):
        here = self.number(tuple(seen))
        action = self.choice(self.matrix[here] @ self.rewards)
        if self.steps:
            self.learn(here, self.matrix[here, action])
        self.last, self.move = (here, action), (tuple(seen), action)
        return action

    def end(self, total, failed, last):
        if last is None:
            self.learn(self.number(self.move), 0)
        else:
            moves = self.matrix[here := self.number(tuple(last))]
            self.learn(here, moves[np.argmax(moves @ self.rewards)])


@pytest.mark.parametrize("values", [{}, {"initial": 0.3, "epsilon": 0.1, "temperature": 0.5}])
def test_the_actor_and_the_critic(values):
    agent = make_agent("actor-critic", make(), 1, **values)
    twin = ActorCritic(agent).live(make())
    assert twin.weights.any()
    np.testing.assert_allclose(agent.learn(STEPS).weights, twin.weights, atol=1e-8)
    np.testing.assert_allclose(agent.mind["critic"], twin.critic, atol=1e-8)


@pytest.mark.parametrize(("history", "is_crowded"), [(1, False), (5, True)])
def test_the_successors(history, is_crowded):
    values = {"capacity": 64, "temperature": 0.2, "initial": 0.3, "learning_rate": 0.4}
    agent = make_agent("successor", make(history), 1, **values)
    twin = Successor(agent).live(make(history))
    assert twin.rewards[1:].any()
    assert (twin.met >= 64) == is_crowded
    np.testing.assert_allclose(agent.learn(STEPS).mind["successors"], twin.matrix, atol=1e-9)
    np.testing.assert_allclose(agent.mind["rewards"][1:], twin.rewards[1:], atol=1e-9)


@pytest.mark.parametrize("history", [1, 2, 4, 5])
@pytest.mark.parametrize(
    ("name", "twin", "values"),
    [
        ("situation-memory", SituationMemory, {"capacity": 2**17}),
        ("q-learning", Watkins, {"epsilon": 1, "learning_rate": 0.5, "trace_decay": 0.7}),
    ],
)
def test_a_table(name, twin, values, history):
    check_table(name, twin, values, history)


@pytest.mark.parametrize(
    ("name", "twin", "values"),
    [
        ("q-learning", Watkins, {"temperature": 0.1, "epsilon": 0, "trace_decay": 0.7}),
        ("sarsa", Sarsa, {"epsilon": 0.3, "trace_decay": 0.7}),
        ("sarsa", Sarsa, {"temperature": 0.1, "epsilon": 0.2, "trace_decay": 0}),
        ("dyna-q", Dyna, {"epsilon": 0.3, "planning_steps": 3}),
        ("dyna-q", Dyna, {"temperature": 0.1, "planning_steps": 2, "bonus": 0.001}),
    ],
)
def test_action_values(name, twin, values):
    check_table(name, twin, values | {"learning_rate": 0.5, "initial": 0.2}, 5)


def test_traces_in_runs_that_are_longer_than_their_ring():
    values = {"epsilon": 1, "gamma": 0.97, "trace_decay": 0.994, "learning_rate": 0.1}
    check_table("sarsa", Sarsa, values, 5, "S" + "." * 30 + "G", 400)


def check_table(name, twin, values, *world):
    agent = make_agent(name, make(*world), 1, **values)
    table = twin(agent).live(make(*world)).table
    keys, found = agent.learn(STEPS).mind["keys"], agent.mind["values"]
    assert np.count_nonzero(keys) == len(table)
    for situation, expected in table.items():
        key = int("1" + "".join("01"[int(value > 0)] for value in situation), 2)
        np.testing.assert_allclose(found[keys == key][0], expected, atol=1e-9)
