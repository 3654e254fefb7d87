"""Stable-Baselines3's algorithms behind the common agent interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from agents.baselines import deep_parameters
from agents.mind import check_sizes, sizes_of, streams_of
from agents.storage import Place, reading_agent, stored, write_agent
from agents.training import Env, budget, is_bare
from gridrobot_env.checks import require
from gridrobot_env.single import GridRobotEnv


class _Streams:
    """SB3 draws from two global generators. Inside `use`, they are this object's own."""

    def __init__(self, torch: Any, seed: int) -> None:
        self._torch = torch
        self._states = (
            np.random.RandomState(seed % 2**32).get_state(),
            torch.Generator().manual_seed(seed).get_state(),
        )

    def _swap(self) -> None:
        own = self._states
        self._states = (np.random.get_state(), self._torch.get_rng_state())
        np.random.set_state(own[0])
        self._torch.set_rng_state(own[1])

    @contextmanager
    def use(self) -> Iterator[None]:
        """Also keeps to one thread: such small networks gain nothing from more."""
        threads = self._torch.get_num_threads()
        self._torch.set_num_threads(1)
        self._swap()
        try:
            yield
        finally:
            self._swap()
            self._torch.set_num_threads(threads)


class _Spaces(gym.Env[Any, Any]):
    """Stands in for the environment of an agent that was loaded without one."""

    def __init__(self, observed: int, actions: int) -> None:
        self.observation_space = gym.spaces.Box(-1, 1, (observed,), np.int8)
        self.action_space = gym.spaces.Discrete(actions)


class DeepAgent:
    """An SB3 algorithm, which is `model`. A bare GridRobot becomes `n_envs` native copies.

    The copies write to its run log. `learn` ends with a whole rollout, as in SB3.
    """

    NAME: ClassVar[str]
    ALGORITHM: ClassVar[tuple[str, str, str]]  # module, class and policy
    PARAMETERS: ClassVar[type[deep_parameters.DeepParameters]]

    def __init__(self, env: Env, seed: int | None = None, **values: Any) -> None:
        self.parameters = self.PARAMETERS.checked(values)
        self.sizes = sizes_of(env)
        if not (is_bare(env) or isinstance(env, _Spaces)):
            self.parameters = self.parameters.on_one_environment()
        module, name, policy = self.ALGORITHM
        algorithm = getattr(require(module, "baselines"), name)
        torch = require("torch", "baselines")
        own, side, self._env_seed = streams_of(seed, 3)
        self._learning, self._predicting = _Streams(torch, own), _Streams(torch, side)
        network = {
            "net_arch": [self.parameters.width] * self.parameters.layers,
            "activation_fn": getattr(torch.nn, self.parameters.activation),
        }
        if self.parameters.silent_free or self.parameters.recency != 1:
            from agents.baselines.deep_coding import CodedInputs

            gains, shifts = self.parameters.coding(env, self.sizes[0])
            network["features_extractor_class"] = CodedInputs
            network["features_extractor_kwargs"] = {"gains": gains, "shifts": shifts}
        if decay := self.parameters.weight_decay:
            options = {"weight_decay": decay, "eps": 1e-5}
            network |= {"optimizer_class": torch.optim.AdamW, "optimizer_kwargs": options}
        arguments = self.parameters.algorithm_arguments()
        self.num_timesteps = 0
        with self._learning.use():
            self.model = algorithm(
                policy, self._vector(env), policy_kwargs=network, device="cpu", **arguments
            )
        self.model.action_space.seed(own)
        self.env, self._fresh = env, True

    def _vector(self, env: Env) -> Any:
        from stable_baselines3.common.vec_env import DummyVecEnv

        from gridrobot_env.sb3 import copies_of

        seed = (self._env_seed + self.num_timesteps) % 2**32
        if isinstance(env, GridRobotEnv) and is_bare(env):
            return copies_of(env, self.parameters.n_envs, seed)
        if isinstance(env, _Spaces):
            return DummyVecEnv([lambda: _Spaces(*self.sizes)] * self.parameters.n_envs)
        if self.parameters.n_envs > 1:
            raise ValueError("only a bare GridRobot can be copied: make this agent with n_envs=1")
        envs = DummyVecEnv([lambda: env])
        envs.seed(seed)
        return envs

    def get_env(self) -> Env:
        return self.env

    def set_env(self, env: Env) -> None:
        check_sizes(self.sizes, env)
        self.model.observation_space = env.observation_space
        self.model.set_env(self._vector(env))
        if getattr(self.model, "replay_buffer", None) is not None:
            self.model.replay_buffer.reset()
        self.env, self._fresh = env, True

    def learn(
        self, total_timesteps: int, callback: Any = None, reset_num_timesteps: bool = False
    ) -> Self:
        """On a new environment, schedules start again; on the same one, the runs go on."""
        steps = budget(total_timesteps)
        if isinstance(self.env, _Spaces):
            raise ValueError("the agent has no environment: call set_env, or load it with env=")
        self._fresh |= reset_num_timesteps
        before = 0 if self._fresh else self.model.num_timesteps
        with self._learning.use():
            self.model.learn(steps, callback, reset_num_timesteps=self._fresh)
        self.num_timesteps += self.model.num_timesteps - before
        self._fresh = False
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        space = self.model.action_space
        own, self.model.action_space = space, _SideSpace(space)
        try:
            with self._predicting.use():
                result = self.model.predict(observation, state, episode_start, deterministic)
        finally:
            self.model.action_space = own
        return result[0], result[1]

    def save(self, path: Place) -> None:
        """The networks and the optimiser's moments, as arrays. A replay buffer is not kept."""
        policy = self.model.policy
        arrays = {f"policy/{name}": value.numpy() for name, value in policy.state_dict().items()}
        for index, moments in policy.optimizer.state_dict()["state"].items():
            arrays |= {f"optimiser/{index}/{key}": value.numpy() for key, value in moments.items()}
        header = {
            "agent": self.NAME,
            "parameters": self.parameters.model_dump(),
            "sizes": self.sizes,
            "steps": self.num_timesteps,
            "exploration_rate": getattr(self.model, "exploration_rate", 0.0),
        }
        write_agent(path, header, arrays)

    @classmethod
    def load(cls, path: Place, env: Env | None = None) -> Self:
        torch = require("torch", "baselines")
        with reading_agent(path) as (header, arrays):
            if header["agent"] != cls.NAME:
                raise ValueError(f"it holds a {header['agent']} agent, not {cls.NAME}")
            if env is not None:
                check_sizes(tuple(header["sizes"]), env)
            agent = cls(env or _Spaces(*header["sizes"]), 0, **header["parameters"])
            agent.num_timesteps = header["steps"]
            agent.model.exploration_rate = header["exploration_rate"]
            policy = agent.model.policy
            for name, value in policy.state_dict().items():
                value.copy_(torch.from_numpy(stored(arrays, f"policy/{name}", value.shape)))
            optimiser = policy.optimizer.state_dict()
            for kind, index, key in (n.split("/") for n in arrays if n.count("/") == 2):
                moment = torch.from_numpy(arrays[f"{kind}/{index}/{key}"])
                optimiser["state"].setdefault(int(index), {})[key] = moment
            policy.optimizer.load_state_dict(optimiser)
        return agent


class _SideSpace:
    """DQN explores by sampling its action space, whose generator `predict` must leave alone."""

    def __init__(self, space: Any) -> None:
        self._space = space

    def sample(self) -> int:
        return int(self._space.start + np.random.randint(self._space.n))


class PPOAgent(DeepAgent):
    NAME, PARAMETERS = "ppo", deep_parameters.PPOParameters
    ALGORITHM = ("stable_baselines3", "PPO", "MlpPolicy")


class A2CAgent(DeepAgent):
    NAME, PARAMETERS = "a2c", deep_parameters.A2CParameters
    ALGORITHM = ("stable_baselines3", "A2C", "MlpPolicy")


class DQNAgent(DeepAgent):
    NAME, PARAMETERS = "dqn", deep_parameters.DQNParameters
    ALGORITHM = ("stable_baselines3", "DQN", "MlpPolicy")


class RecurrentPPOAgent(DeepAgent):
    NAME, PARAMETERS = "recurrent-ppo", deep_parameters.RecurrentPPOParameters
    ALGORITHM = ("sb3_contrib", "RecurrentPPO", "MlpLstmPolicy")
