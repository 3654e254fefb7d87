"""The two adaptive rules against a slow twin, written from the manual's equations."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import DIRECTIONS, uniform


class Adaptive:
    """It reads observations, rewards, `bumped` and `is_success`, and nothing else."""

    def __init__(self, agent):
        self.p, self.random = agent.parameters, SimpleNamespace(stream=int(agent.mind["stream"]))
        self.senses, (self.observed, self.actions) = agent.senses, agent.sizes
        self.weights, self.sizes = np.zeros(agent.weights.shape), np.zeros(agent.weights.shape[1])
        self.peaks = np.zeros(self.observed)
        self.runs = self.spread = self.frustration = self.reach = 0
        self.usual = self.worst = None
        self.begin()

    def begin(self):
        self.habituation, self.trace = np.zeros((2, *self.weights.shape))
        self.last, self.used, self.bumped = np.zeros(self.actions), [], False
        self.steps = self.total = self.energy = 0

    def inputs(self, seen):
        if self.senses:
            sensed = (seen > 0) * self.p.recency**self.senses.ages
        else:
            self.peaks = np.maximum(self.peaks, np.abs(seen))
            sensed = seen / np.where(self.peaks, self.peaks, 1)
        return np.concatenate([sensed, [self.p.constant], self.p.feedback * self.last])

    def bonus(self):
        return self.p.persistence * self.reach**2 * self.last * (not self.bumped)

    def choose(self, x):
        potentials = (self.weights + self.habituation) @ x + self.bonus()
        chances = np.exp(potentials - potentials.max())
        chances /= chances.sum()
        return np.searchsorted(np.cumsum(chances), uniform(self.random), "right"), chances

    def update(self, x, winner, chances, bumped):
        p, sensed = self.p, x * (np.arange(len(x)) < self.observed)
        bumped, energy = bumped and p.use_bumped, sensed @ sensed
        blame = bumped * p.bump_rate * (1 - p.trust * chances[winner])
        self.weights[winner] -= blame * sensed**5 / (1 + energy / p.crowding)
        self.habituation[winner] -= p.fatigue * sensed / (1 + energy / p.crowding)
        self.last, self.bumped = np.eye(self.actions)[winner], bumped
        self.trace += np.outer(self.last - chances, x)
        self.used += [column for column in np.flatnonzero(x) if column not in self.used]
        self.steps, self.energy = self.steps + 1, self.energy + energy

    def reinforce(self, failed):
        p, total, used = self.p, self.total, self.used
        if not self.runs:
            self.usual = self.worst = total
        self.runs += 1
        gain = total - self.usual
        self.usual += max(p.mean_rate, 1 / self.runs) * gain
        self.spread += max(p.spread_rate, 1 / self.runs) * (abs(gain) - self.spread)
        advantage = gain and np.clip(gain / (self.spread + 1e-9 * abs(self.usual)), -p.clip, p.clip)
        advantage *= p.punishment if gain < 0 else 1
        in_vain, self.worst = failed or total <= self.worst, min(self.worst, total)
        self.frustration += 0.05 * (in_vain - self.frustration)
        futility = in_vain * p.on_failure * self.frustration**p.patience
        reached = min(self.energy / p.horizon, 1)
        self.reach += max(p.reach_rate, 1 / self.runs) * (reached - self.reach)
        self.reach = 1 if failed else self.reach

        weights, trace = self.weights[:, used], self.trace[:, used]
        credit = advantage / self.steps**p.length_power * trace
        self.sizes[used] = (1 - p.size_decay) * self.sizes[used] + (credit**2).sum(axis=0)
        change = p.a2 * credit / np.sqrt(self.sizes[used] + p.size_floor)
        change *= 1 + p.growth * np.minimum(np.abs(weights).mean(axis=0), p.grown)
        change /= 1 + self.energy / self.steps / p.crowding
        change *= p.on_success if advantage > 0 else p.on_failure
        if failed:
            change += p.consolidation * self.habituation[:, used]
        elif jolt := p.drift * self.reach**2 * futility:
            draws = [[uniform(self.random) for _ in range(self.actions)] for _ in used]
            change += jolt * (2 * np.transpose(draws) - 1)
        self.weights[:, used] = (1 - p.forgetting * futility) * weights + change

    def learn(self, env, steps):
        seen = env.reset()[0]
        for _ in range(steps):
            if isinstance(env.observation_space, gym.spaces.Discrete):
                seen = np.eye(self.observed)[seen]
            x = self.inputs(seen.astype(float))
            winner, chances = self.choose(x)
            seen, reward, terminated, truncated, info = env.step(winner)
            self.update(x, winner, chances, info.get("bumped", False))
            self.total += reward
            if terminated or truncated:
                self.reinforce(self.p.use_success and not info.get("is_success", True))
                self.begin()
                seen = env.reset()[0]
        return self.weights


class Memory(Adaptive):
    def begin(self):
        super().begin()
        self.offset, self.mark, self.arrival = np.zeros(2, int), None, None

    def inputs(self, seen):
        p, parts = self.p, self.senses.split(seen)
        cues, places = np.zeros((3, 2, 2, 2, 2)), np.zeros(p.map_side**2)
        self.walls = (parts["walls"][0] > 0).astype(int)
        if "marks" in parts and parts["marks"][0].any():
            self.mark = np.flatnonzero(parts["marks"][0])[-1]  # noise can show several
        if self.mark is not None:
            cues[self.mark, *self.walls] = p.cue_input
        places[self.offset @ (p.map_side, 1) % len(places)] = p.place_input
        self.here = places.argmax() - len(places)
        return np.concatenate([super().inputs(seen), cues.ravel(), places])

    def bonus(self):
        if self.arrival is None:
            return 0
        return np.roll([self.p.persistence, 0, -self.p.reversal, 0], self.arrival)

    def update(self, x, winner, chances, bumped):
        p = self.p
        self.habituation[winner, self.here] -= p.place_fatigue / p.place_input
        if self.arrival is not None:
            self.habituation[(self.arrival + 2) % 4, self.here] -= p.entry_fatigue / p.place_input
        self.trace[:, self.here] = 0
        super().update(x, winner, chances, bumped)
        stopped = bumped if p.use_bumped else self.walls[winner]
        self.arrival = None if stopped else winner
        self.offset += (0, 0) if stopped else DIRECTIONS[winner]

    def reinforce(self, failed):
        places = [c for c in self.used if c >= len(self.sizes) - self.p.map_side**2]
        self.habituation[:, places] *= self.p.place_kept
        self.weights[:, places] *= 1 - self.p.place_leak / self.steps
        super().reinforce(failed)


def robot(board="alternatives", **settings):
    return lambda: GridRobotEnv(board, max_steps=60, slip=0.05, sensor_noise=0.02, **settings)


# Every term has a weight here, whatever the defaults.
VIVID = {"punishment": 0.7, "feedback": 0.4, "size_decay": 0.1, "growth": 0.4, "grown": 1.0}
VIVID |= {
    "forgetting": 0.2,
    "drift": 1.5,
    "patience": 1.0,
    "reach_rate": 0.2,
    "trust": 0.5,
    "on_success": 0.9,
    "on_failure": 0.8,
}
MARKED = robot("t-maze:length=3", senses=["walls", "marks"], history=2)
CASES = {
    "defaults": (Adaptive, robot(), {}),
    "every term": (Adaptive, robot(), VIVID),
    "no hints": (Adaptive, robot(), VIVID | {"use_bumped": False, "use_success": False}),
    "measurements": (Adaptive, lambda: gym.make("CartPole-v1"), VIVID),
    "one-hot": (Adaptive, lambda: gym.make("FrozenLake-v1"), VIVID | {"horizon": 10.0}),
    "places": (Memory, robot(), {}),
    "cues": (Memory, MARKED, VIVID),
    "places by the sensed walls": (Memory, robot(), VIVID | {"use_bumped": False}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_agrees_with_its_twin(case, seed):
    kind, make, values = CASES[case]
    envs = make(), make()
    for env in envs:
        env.reset(seed=seed)
    agent = make_agent(f"hebbian-{kind.__name__.lower()}", envs[0], seed, **values)
    expected = kind(agent).learn(envs[1], 700)
    assert np.abs(expected).max() > 0.1
    np.testing.assert_allclose(agent.learn(700).weights, expected, atol=1e-6)
