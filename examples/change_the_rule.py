"""Change the paper's rule: reinforce by the sign of success alone, in plain NumPy."""

from typing import Any

import gymnasium as gym
import numpy as np

from agents import HebbianStochasticAgent
from agents.hebbian import PAPER, success
from agents.rule import Run


def reinforce(net: Any, run: Run) -> None:
    net.weights += 0.05 * np.sign(success(net, run)) * net.trace
    net.trace[:] = 0


# With jit=True as well, Numba compiles the new function into the fast loop.
for name, rule in {"paper": PAPER, "sign only": PAPER.replace(reinforce=reinforce)}.items():
    env = gym.make("gridrobot_env:GridRobot-v0", board="bar")
    log = env.get_wrapper_attr("start_log")()
    HebbianStochasticAgent(env, seed=0, rule=rule).learn(10_000)
    runs, _ = log.drain()
    print(f"{name}: the last runs took {runs['steps'][-30:].mean():.1f} steps")
