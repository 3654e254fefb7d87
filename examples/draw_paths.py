"""Draw the positions that `info` gives, for three random runs."""

import gymnasium as gym

import gridrobot_env

env = gym.make("GridRobot-v0", board="trap", max_steps=40)
env.action_space.seed(0)
paths = []
for seed in range(3):
    _, info = env.reset(seed=seed)
    paths.append([info["position"]])
    ended = False
    while not ended:
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
        ended = terminated or truncated
        paths[-1].append(info["position"])

gridrobot_env.draw_paths("trap", paths, "paths.png")
print("Wrote paths.png")
