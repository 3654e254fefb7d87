"""An agent of your own. From this folder: gridrobot run own_agent:Habit hebbian"""

from typing import Any

import numpy as np


class Habit:
    """Prefers, for each set of neighbouring walls, the moves that were part of better runs."""

    def __init__(self, env: Any, seed: int | None = None, rate: float = 2.0) -> None:
        self.env, self.rate, self.usual = env, rate, 0.0
        self.liking = np.zeros((16, 4))
        self.learning, self.predicting = np.random.default_rng(seed).spawn(2)

    def set_env(self, env: Any) -> None:
        self.env = env

    def act(self, seen: Any, noise: Any) -> tuple[Any, Any]:
        walls = (np.asarray(seen)[..., :4] > 0) @ [1, 2, 4, 8]
        return walls, np.argmax(self.liking[walls] + noise, axis=-1)

    def learn(self, total_timesteps: int) -> None:
        seen, used = self.env.reset()[0], np.zeros((16, 4))
        for noise in self.learning.gumbel(size=(total_timesteps, 4)):
            walls, action = self.act(seen, noise)
            used[walls, action] += 1
            seen, reward, terminated, truncated, _ = self.env.step(action)
            if terminated or truncated:
                self.liking += self.rate * (reward - self.usual) * used / used.max()
                self.usual += 0.1 * (reward - self.usual)
                seen, used = self.env.reset()[0], 0 * used

    def predict(self, seen: Any, deterministic: bool = False, **_: Any) -> tuple[Any, None]:
        noise = self.predicting.gumbel(size=(*np.shape(seen)[:-1], 4))
        return self.act(seen, 0 if deterministic else noise)[1], None
