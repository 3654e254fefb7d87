"""Any class with `act` and `observe` as a whole agent: the loop, and frozen runs on copies."""

import copy
import io
import pickle
import random
from types import FunctionType, ModuleType
from typing import Any, Self

import gymnasium as gym
import numpy as np

from agents.runtime.display import Shown
from agents.runtime.interface import (
    Env,
    budget,
    check_observation,
    fingerprint,
    is_unseeded,
)
from agents.runtime.streams import GlobalStreams, streams_of
from gridrobot_env.support.checks import InputError

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def acts_and_observes(kind: Any) -> bool:
    """A class with `learn` runs its own loop."""
    return hasattr(kind, "act") and hasattr(kind, "observe") and not hasattr(kind, "learn")


class OnlineAgent(Shown):
    """Gives `learn`, `set_env` and `predict` to `agent`, whose other attributes show through.

    Args:
        agent: has `act(observation)`, and `observe(observation, action, reward, next_observation,
            terminated, truncated)`. If it has `set_env(env)`, that is called for a new environment.
        env: the one that it learns on.
        seed: fixes its frozen runs, and the environment's randomness if that was never seeded.
    """

    has_greedy_policy = False

    def __init__(self, agent: Any, env: Env, seed: int | None = None) -> None:
        self.agent, self.env, self.num_timesteps = agent, env, 0
        self._env_seed, side = streams_of(seed, 2)
        self._seeds, self._predicting = np.random.default_rng(side), GlobalStreams(side)
        self._observation = self._left_at = None
        self._ends_at: int | None = None
        self._copier: _Copier | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "agent":
            raise AttributeError(name)
        return getattr(self.agent, name)

    def _shown(self) -> tuple[str, Any]:
        return type(self.agent).__name__, self.agent

    def get_env(self) -> Env:
        return self.env

    def set_env(self, env: Env) -> None:
        if hasattr(self.agent, "set_env") and env is not self.env:
            self.agent.set_env(env)
        self.env, self._left_at = env, None

    def expect(self, steps: int) -> None:
        """The run that is under way after so many more steps is observed as truncated."""
        self._ends_at = self.num_timesteps + steps

    def learn(self, total_timesteps: int) -> Self:
        """Learn for exactly this many steps. A second call goes on where the first stopped."""
        steps, env = budget(total_timesteps), self.env
        if self._left_at is None or self._left_at != fingerprint(env):
            seed = self._env_seed + self.num_timesteps if is_unseeded(env) else None
            self._observation = env.reset(seed=seed)[0]
        self._left_at = self._copier = None
        act, observe, step, seen = self.agent.act, self.agent.observe, env.step, self._observation
        last = -1 if self._ends_at is None else self._ends_at - self.num_timesteps - 1
        for number in range(steps):
            action = act(seen)
            following, reward, terminated, truncated, _ = step(action)
            cut = truncated or (number == last and not terminated)
            observe(seen, action, reward, following, terminated, cut)
            seen = env.reset()[0] if terminated or truncated else following
        self.num_timesteps += steps
        self._observation, self._left_at = seen, fingerprint(env)
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Each run calls `act` on a copy of its own. Those copies are the state."""
        check_observation(observation)
        if deterministic:
            raise InputError("an agent with act and observe has no greedy policy apart from act")
        single = np.shape(observation) == self.env.observation_space.shape
        batch = [observation] if single else observation
        if np.ndim(batch) == 1:  # as the environment gives them
            batch = np.asarray(batch).tolist()
        if state is None or self._copier is None:
            self._copier = _Copier(self.agent)
        starting = np.broadcast_to(state is None or episode_start, len(batch))
        copies = [
            self._copier.make(self._seeds) if new else state[i] for i, new in enumerate(starting)
        ]
        with self._predicting.use():
            actions = np.array([each.act(seen) for each, seen in zip(copies, batch, strict=True)])
        return actions[0] if single else actions, copies


class _Copier:
    """Copies an agent many times, far quicker than `deepcopy`.

    Each copy gets fresh random generators, or all frozen runs would draw the same moves. Classes
    and functions are shared, and so is one copy of any environment.
    """

    def __init__(self, agent: Any) -> None:
        self._shared: dict[int, Any] = {}
        pickler = type("_Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(self._share)})
        try:
            pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(agent)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"frozen runs need a copy of the agent, but {error}") from error
        self._content = buffer.getvalue()

    def _share(self, value: Any) -> int | None:
        if not isinstance(value, (type, FunctionType, ModuleType, gym.Env, *_GENERATORS)):
            return None
        if id(value) not in self._shared:
            self._shared[id(value)] = copy.deepcopy(value) if isinstance(value, gym.Env) else value
        return id(value)

    def make(self, seeds: np.random.Generator) -> Any:
        own = dict(self._shared)
        for key, value in own.items():
            if isinstance(value, _GENERATORS):
                kind: Any = type(value)
                make = np.random.default_rng if kind is np.random.Generator else kind
                own[key] = make(int(seeds.integers(2**32)))
            elif isinstance(value, gym.Env):
                value.action_space.seed(int(seeds.integers(2**32)))
        unpickler = type("_Unpickler", (pickle.Unpickler,), {"persistent_load": own.__getitem__})
        return unpickler(io.BytesIO(self._content)).load()
