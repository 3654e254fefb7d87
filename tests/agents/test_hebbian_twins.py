"""The two adaptive rules against slow twins, written from the manual's equations alone."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import DIRECTIONS, uniform


class Adaptive:
    """It reads observations, rewards, `bumped` and truncation, and nothing else."""

    def __init__(self, agent):
        self.p, self.random = agent.parameters, SimpleNamespace(stream=int(agent.mind["stream"]))
        self.senses, (self.observed, self.actions) = agent.senses, agent.sizes
        self.W, self.V = np.zeros(agent.weights.shape), np.zeros(agent.weights.shape[1])
        self.peaks = np.zeros(self.observed)
        self.ages = self.senses.ages if self.senses else np.zeros(self.observed)
        self.k, self.m, self.v, self.g = 0, 0, 0, 1
        self.begin()

    def begin(self):
        self.H, self.T = np.zeros((2, *self.W.shape))
        self.used, self.energies = np.zeros(len(self.V), bool), []
        self.y, self.b = np.zeros(self.actions), 0

    def inputs(self, seen):  # (1)
        if self.senses:
            s = (seen > 0) * self.p.recency**self.ages
        else:
            self.peaks = np.maximum(self.peaks, np.abs(seen))
            s = seen / np.where(self.peaks, self.peaks, 1)
        return np.concatenate([s, [self.p.constant], self.p.feedback * self.y])

    def bonus(self):
        return self.p.persistence * (1 - self.b) * self.y

    def choose(self, x):  # (2)
        potentials = (self.W + self.H) @ x + self.g * self.bonus()
        chances = np.exp(potentials - potentials.max())
        chances /= chances.sum()
        return np.searchsorted(np.cumsum(chances), uniform(self.random), "right"), chances

    def update(self, x, winner, chances, bumped):  # (3)
        p, s = self.p, x[: self.observed]
        self.y, self.b, d = np.eye(self.actions)[winner], bumped and p.use_bumped, 1 / (1 + s @ s)
        self.T += np.outer(self.y - chances, x)
        self.H[winner, : len(s)] -= p.fatigue * d * s
        blame = self.b * p.bump_rate * d * (1 - chances[winner])
        self.W[winner, : len(s)] -= blame * s * (self.ages == 0)
        self.used |= x != 0
        self.energies.append(s @ s)

    def judge(self, total, truncated):  # (4)
        self.k += 1
        self.m = total if self.k == 1 else self.m
        delta, r = total - self.m, max(self.p.mean_rate, 1 / self.k)
        if abs(delta) <= 1e-10 * (abs(total) + np.sqrt(self.v)):
            delta, self.m = 0, total
        self.m, self.v = self.m + r * delta, self.v + r * (delta**2 - self.v)
        A = delta and delta / np.sqrt(self.v) / len(self.energies) ** self.p.length_power
        return A * (self.p.punishment if delta < 0 else 1), truncated and delta <= 0

    def reinforce(self, A, stuck):  # (5) and (6)
        p, D = self.p, 1 / (1 + np.mean(self.energies))
        V = (1 - p.size_decay) * self.V + ((A * self.T) ** 2).sum(axis=0)
        self.V = np.where(self.used, V, self.V)
        G = 1 + p.growth * np.minimum(np.abs(self.W).mean(axis=0), 1)
        change = p.a2 * D * G * A * self.T / np.sqrt(self.V + p.size_floor)
        self.W[:, self.used] *= 1 - stuck * p.forgetting * p.on_failure
        self.W += change * (p.on_success if A > 0 else p.on_failure)
        self.W += stuck * p.consolidation * self.H
        self.g = 1 if stuck else (1 - p.calming) * self.g

    def learn(self, env, steps):
        seen, total = env.reset()[0], 0
        for _ in range(steps):
            x = self.inputs(gym.spaces.flatten(env.observation_space, seen).astype(float))
            winner, chances = self.choose(x)
            seen, reward, terminated, truncated, info = env.step(winner)
            self.update(x, winner, chances, info.get("bumped", False))
            total += reward
            if terminated or truncated:
                self.reinforce(*self.judge(total, not terminated))
                self.begin()
                seen, total = env.reset()[0], 0
        return self.W


class Memory(Adaptive):
    def begin(self):
        super().begin()
        self.position, self.mark, self.heading = np.zeros(2, int), None, None

    def inputs(self, seen):
        p, parts = self.p, {name: seen[block.span] for name, block in self.senses.blocks.items()}
        cues, places = np.zeros((3, 2, 2, 2, 2)), np.zeros(p.map_side**2)
        self.walls = (parts.get("walls", np.zeros(4))[:4] > 0).astype(int)
        if "marks" in parts and parts["marks"][:3].any():
            self.mark = np.flatnonzero(parts["marks"][:3])[-1]  # noise can show several
        if self.mark is not None:
            cues[self.mark, *self.walls] = p.cue_input
        if p.use_place and self.senses.cells:
            true = np.array(divmod(seen[-self.senses.cells :].argmax(), self.senses.grid[1]))
            self.heading = self.heading if (true == self.position).all() else None
            self.position = true
        places[self.position @ (p.map_side, 1) % len(places)] = p.place_input
        self.here = places.argmax() - len(places)
        return np.concatenate([super().inputs(seen), cues.ravel(), places])

    def bonus(self):
        if self.heading is None:
            return 0
        return np.roll([self.p.persistence, 0, -self.p.reversal, 0], self.heading)

    def update(self, x, winner, chances, bumped):
        p = self.p
        self.H[winner, self.here] -= p.place_fatigue / p.place_input
        if self.heading is not None:
            self.H[(self.heading + 2) % 4, self.here] -= p.entry_fatigue / p.place_input
        self.H[:, self.here] -= self.walls * p.wall_fatigue / p.place_input
        self.T[:, self.here] = 0
        super().update(x, winner, chances, bumped)
        stopped = bumped if p.use_bumped else self.walls[winner]
        self.heading = None if stopped else winner
        self.position += (0, 0) if stopped else DIRECTIONS[winner]

    def judge(self, total, truncated):
        A, stuck = super().judge(total, truncated)
        return A, truncated if self.p.strict_limit else stuck

    def reinforce(self, A, stuck):
        p = self.p
        places = self.used & (np.arange(len(self.V)) >= len(self.V) - p.map_side**2)
        self.W[:, places] *= 1 - p.place_leak / len(self.energies)
        self.H[:, places] *= p.place_kept
        super().reinforce(A, stuck)


def robot(board="alternatives", **settings):
    return lambda: GridRobotEnv(board, **{"max_steps": 60, "slip": 0.05, **settings})


# Every term has a weight here, whatever the defaults.
VIVID = {"punishment": 0.7, "feedback": 0.4, "size_decay": 0.1, "growth": 0.4, "calming": 0.2}
VIVID |= {"forgetting": 0.1, "on_success": 0.9, "on_failure": 0.8}
NOISY = robot(sensor_noise=0.02)
MARKED = robot("t-maze:length=3", senses=["walls", "marks"], history=2, sensor_noise=0.02)
CASES = {
    "defaults": (Adaptive, NOISY, {}),
    "every term": (Adaptive, NOISY, VIVID | {"recency": 0.8}),
    "no bumps": (Adaptive, NOISY, VIVID | {"use_bumped": False}),
    "noisy pay": (Adaptive, robot(max_steps=25, reward_noise=0.3, reward_chance=0.5), VIVID),
    "measurements": (Adaptive, lambda: gym.make("CartPole-v1", max_episode_steps=25), VIVID),
    "one-hot": (Adaptive, lambda: gym.make("CliffWalking-v1", max_episode_steps=30), VIVID),
    "places": (Memory, NOISY, {}),
    "priced bumps": (Memory, robot(bump_penalty=0.01), {}),
    "a lenient limit": (Memory, robot(bump_penalty=0.01), {"strict_limit": False}),
    "cues": (Memory, MARKED, VIVID | {"place_kept": 2, "place_leak": 0.3}),
    "places by the sensed walls": (Memory, NOISY, VIVID | {"use_bumped": False}),
    "true places": (Memory, robot("dyna", senses="walls+place", start="any"), VIVID),
    "cells alone": (Memory, robot("dyna", senses="cell", slip=0.2), {}),
    "true places unused": (Memory, robot("dyna", senses="walls+place"), {"use_place": False}),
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
