"""`GridRobot-v0` as a native Gymnasium vector environment."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gridrobot_env import fleet
from gridrobot_env.checks import one_of
from gridrobot_env.fleet import Fleet, Mask
from gridrobot_env.settings import RENDER_MODES
from gridrobot_env.viewer import FPS

Info = dict[str, Any]


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode):
        return given
    modes = {name: mode for mode in AutoresetMode for name in (mode.value, mode.name.lower())}
    return modes[one_of("autoreset_mode", given, modes)]


def _restart_info(positions: Any, placed: Mask, shortest: Any, restarted: Mask) -> Info:
    return {
        "position": positions,
        "_position": placed,
        "shortest": shortest,
        "_shortest": restarted,
    }


class GridRobotVectorEnv(VectorEnv[Any, Any, Any]):
    """Many GridRobots in one compiled loop, with the results of `SyncVectorEnv` over single ones.

    It takes the arguments of `GridRobotEnv`, `max_episode_steps`, and `autoreset_mode`:
    `"NextStep"`, `"SameStep"` or `"Disabled"`, or Gymnasium's enum. `info["position"]` is an
    `(n, 2)` array.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.fleet = Fleet(num_envs, **arguments)
        self.num_envs, self.render_mode = self.fleet.count, self.fleet.render_mode
        self.autoreset_mode = _mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self.fleet.settings.observation_space()
        self.single_action_space = spaces.Discrete(4)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.start_log, self.set_board = self.fleet.start_log, self.fleet.set_board
        self._next_step = self.autoreset_mode is AutoresetMode.NEXT_STEP
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        count = self.num_envs
        seeds: Any = seed
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
            seeds = range(int(seed), int(seed) + count)
        elif seed is not None and len(seeds := list(seeds)) != count:
            raise ValueError(f"a list of seeds must have {count}, not {len(seeds)}")
        mask = np.array((options or {}).get("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {count} booleans, not {mask.dtype} {mask.shape}")
        observations, positions, shortest = self.fleet.reset(seeds, mask)
        if self.render_mode == "human":
            self.render()
        return observations, _restart_info(positions, mask.copy(), shortest, mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        seen, rewards, flags, positions, shortest, happened = self.fleet.step(
            actions, self._next_step
        )
        terminated, truncated = flags[fleet.TERMINATED], flags[fleet.TRUNCATED]
        info = {"position": positions, "_position": flags[fleet.EVERY]}
        if happened & fleet.SOME_MOVED:
            info["bumped"], info["_bumped"] = flags[fleet.BUMPED], flags[fleet.MOVED]
        if happened & fleet.SOME_RESTARTED:
            info["shortest"], info["_shortest"] = shortest, flags[fleet.RESTARTED]
        if happened & fleet.SOME_FINISHED:
            info["is_success"], info["_is_success"] = flags[fleet.SUCCESS], flags[fleet.FINISHED]
        if self._same_step and happened & fleet.SOME_DONE:
            seen, info = self._restart_now(terminated | truncated, seen, info)
        if self.render_mode == "human":
            self.render()
        return seen, rewards, terminated, truncated, info

    def _restart_now(self, done: Mask, last: Any, last_info: Info) -> tuple[Any, Info]:
        observations, positions, shortest = self.fleet.restart(done)
        info = _restart_info(positions, last_info["_position"], shortest, done)
        if not done.all():
            info["bumped"], info["_bumped"] = last_info["bumped"] & ~done, ~done
        final_obs = np.full(self.num_envs, None, object)
        final_obs[done] = np.fromiter(last[done], object)
        last_info |= {"_position": done.copy(), "_bumped": done.copy()}
        info |= {"final_obs": final_obs, "_final_obs": done.copy()}
        info |= {"final_info": last_info, "_final_info": done.copy()}
        return observations, info

    def render(self) -> Any:
        return self.fleet.render(self.metadata["render_fps"])

    def close_extras(self, **kwargs: Any) -> None:
        self.fleet.viewer.close()
