"""The adaptive rule as a general learner, through `env.step`, with its defaults."""

import statistics

import gymnasium as gym
from gymnasium.wrappers import RecordEpisodeStatistics

from agents import HebbianStochasticAgent

for name, steps in (("CartPole-v1", 60_000), ("FrozenLake-v1", 100_000)):
    env = RecordEpisodeStatistics(gym.make(name), buffer_length=steps)
    HebbianStochasticAgent(env, seed=0, rule="hebbian-adaptive").learn(steps)
    returns = list(env.return_queue)
    first, last = statistics.fmean(returns[:30]), statistics.fmean(returns[-30:])
    print(f"{name}: mean return {first:.2f} in the first 30 runs, and {last:.2f} in the last 30")
