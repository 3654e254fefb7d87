"""Step 4,096 robots at once, on a pool of generated boards."""

import gymnasium as gym
import numpy as np

pool = {"generator": "scatter", "density": 0.2, "pool": 100}
envs = gym.make_vec("gridrobot_env:GridRobot-v0", num_envs=4096, board=pool)
envs.reset(seed=0)
rng = np.random.default_rng(0)
arrived = failed = 0
for _ in range(500):
    _, _, terminated, truncated, _ = envs.step(rng.integers(4, size=envs.num_envs))
    arrived += terminated.sum()
    failed += truncated.sum()
print(f"A random walk arrives in {arrived / (arrived + failed):.0%} of {arrived + failed:,} runs")
