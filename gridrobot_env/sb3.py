"""`GridRobot-v0` as a native Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from gymnasium import spaces

from gridrobot_env import fleet
from gridrobot_env.checks import one_of, require
from gridrobot_env.fleet import Fleet
from gridrobot_env.settings import RENDER_MODES
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.viewer import FPS

require("stable_baselines3", "baselines")
from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

Info = dict[str, Any]


def make_vec_env(n_envs: int = 1, seed: int | None = None, **arguments: Any) -> "GridRobotVecEnv":
    """`n_envs` GridRobots for SB3. Takes the environment's arguments and `max_episode_steps`."""
    envs = GridRobotVecEnv(Fleet(n_envs, **arguments))
    if seed is not None:
        envs.seed(seed)
    return envs


def copies_of(env: GridRobotEnv, n_envs: int, seed: int) -> "GridRobotVecEnv":
    """Environments with the board and the settings of `env`, which write to its log."""
    envs = make_vec_env(n_envs, seed, board=env.board, **asdict(env.settings))
    if env.log is not None:
        envs.fleet.start_log(env.log.paths)
        envs.fleet.log = env.log
    return envs


class GridRobotVecEnv(VecEnv):
    """Behaves as SB3's `DummyVecEnv` over monitored single environments, in one compiled loop.

    All robots share a board: change it with `env_method("set_board", board)`, then reset.
    """

    def __init__(self, robots: Fleet) -> None:
        self.fleet = robots
        self.render_mode = robots.render_mode
        super().__init__(robots.count, robots.settings.observation_space(), spaces.Discrete(4))
        self.metadata = {"render_modes": RENDER_MODES}
        self.start_log = robots.start_log
        self._returns = np.zeros(robots.count)
        self._began = time.time()

    def reset(self) -> Any:
        observations, *starts = self.fleet.reset(self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._note_restarts(range(self.num_envs), *starts)
        return observations

    def _note_restarts(self, robots: Sequence[int], positions: Any, shortest: Any) -> None:
        for i in robots:
            position = positions.item(i, 0), positions.item(i, 1)
            self.reset_infos[i] = {"position": position, "shortest": shortest.item(i)}
            self._returns[i] = 0.0
        if self.render_mode == "human":
            self.render()

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[Info]]:
        observations, rewards, flags, positions, _, happened = self.fleet.step(self._actions, False)
        self._returns += rewards
        cells = zip(*positions.T.tolist(), strict=True)
        infos: list[Info] = [
            {"position": cell, "bumped": bumped, "TimeLimit.truncated": False}
            for cell, bumped in zip(cells, flags[fleet.BUMPED].tolist(), strict=True)
        ]
        dones = flags[fleet.TERMINATED] | flags[fleet.TRUNCATED]
        if happened & fleet.SOME_DONE:
            ended = dones.nonzero()[0].tolist()
            steps, seconds = self.fleet.robots["steps"], round(time.time() - self._began, 6)
            for i in ended:
                arrived = bool(flags[fleet.TERMINATED, i])
                infos[i] |= {
                    "is_success": arrived,
                    "TimeLimit.truncated": not arrived,
                    "terminal_observation": observations[i],
                    "episode": {"r": self._returns.item(i), "l": steps.item(i), "t": seconds},
                }
            observations, *starts = self.fleet.restart(dones)
            self._note_restarts(ended, *starts)
        elif self.render_mode == "human":
            self.render()
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Any:
        if self.render_mode != "rgb_array":
            raise ValueError("pictures need make_vec_env(..., render_mode='rgb_array')")
        return list(self.fleet.render(FPS) or ())

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode in ("human", "ansi"):
            return self.fleet.render(FPS)
        return super().render(mode)

    def close(self) -> None:
        self.fleet.viewer.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        owners = [o for o in (self.fleet, self.fleet.settings, self) if hasattr(o, attr_name)]
        return [
            getattr(owners[0] if owners else self, attr_name) for _ in self._get_indices(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if hasattr(self.fleet, attr_name) or hasattr(self.fleet.settings, attr_name):
            raise AttributeError(
                f"{attr_name} is fixed: use env_method('set_board', board) or new environments"
            )
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> list[Any]:
        chosen = list(self._get_indices(indices))
        if one_of("method", method_name, ("set_board", "render")) == "render":
            frames = self.fleet.render(FPS) or [None] * self.num_envs
            return [frames[i] for i in chosen]
        if len(set(chosen)) != self.num_envs:
            raise ValueError("all environments share one board, so set_board takes no indices")
        self.fleet.set_board(*method_args, **method_kwargs)
        # A model that goes on learning steps without a reset.
        self.reset()
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """True for `Monitor`, whose `episode` entry the infos carry."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
