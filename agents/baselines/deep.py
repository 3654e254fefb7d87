"""Stable-Baselines3's algorithms behind the common agent interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from agents.baselines import deep_parameters
from agents.runtime.display import Shown
from agents.runtime.interface import (
    Env,
    budget,
    check_fits,
    check_observation,
    interface_of,
    is_bare,
    senses_of,
    stops,
)
from agents.runtime.storage import loader, reading_agent, stored, write_agent
from agents.runtime.streams import GlobalStreams, streams_of
from gridrobot_env.senses import Senses
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, require, whole
from gridrobot_env.support.files import Place


class _Spaces(gym.Env[Any, Any]):
    """Stands in for the environment of an agent that was loaded without one."""

    def __init__(self, observed: int, actions: int, discrete: bool) -> None:
        box = gym.spaces.Box(-np.inf, np.inf, (observed,), np.float32)
        self.observation_space = gym.spaces.Discrete(observed) if discrete else box
        self.action_space = gym.spaces.Discrete(actions)


class DeepAgent(Shown):
    """An SB3 algorithm, which is `model`. A bare GridRobot becomes `n_envs` native copies.

    The copies follow its board and settings, and write to its run log. `learn` ends with a whole
    rollout, as in SB3.
    """

    NAME: ClassVar[str]
    TAKES_PARAMETERS: ClassVar = True
    ALGORITHM: ClassVar[tuple[str, str]]  # module and class
    PARAMETERS: ClassVar[type[deep_parameters.DeepParameters]]

    def __init__(self, env: Env, seed: int | None = None, **values: Any) -> None:
        self._start(env, seed, values)
        self._coding = self.parameters.coding(self.senses, self.sizes[0])
        self._build(env)

    def _start(self, env: Env, seed: int | None, values: dict[str, Any]) -> None:
        self.parameters, self._interface = self.PARAMETERS.checked(values), interface_of(env)
        self._seed, side, self._env_seed = streams_of(seed, 3)
        self._learning, self._predicting = GlobalStreams(self._seed), GlobalStreams(side)
        self.senses = senses_of(env, self._env_seed)
        self.num_timesteps = 0

    @property
    def sizes(self) -> tuple[int, int]:
        return self._interface.sizes

    @property
    def overshoot(self) -> int:
        """The most steps by which `learn` can pass its budget."""
        return int(self.parameters.n_envs * getattr(self.parameters, self.parameters.rollout))

    @contextmanager
    def _drawing_from(self, streams: GlobalStreams) -> Iterator[None]:
        """Also keeps to one thread: such small networks gain nothing from more."""
        torch = require("torch", "baselines")
        with streams.use():
            threads = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(threads)

    def _policy(self) -> Any:
        return "MlpPolicy"

    def _build(self, env: Env) -> None:
        """A new model, whose buffers suit this environment."""
        if not (is_bare(env) or isinstance(env, _Spaces)):
            self.parameters = self.parameters.on_one_environment()
        algorithm = getattr(require(self.ALGORITHM[0], "baselines"), self.ALGORITHM[1])
        torch = require("torch", "baselines")
        from stable_baselines3.common.logger import Logger

        from agents.baselines.deep_coding import CodedInputs

        network = {
            "net_arch": [self.parameters.width] * self.parameters.layers,
            "activation_fn": getattr(torch.nn, self.parameters.activation),
            **self.parameters.policy_arguments(),
        }
        if self.parameters.silent_free or self.parameters.recency != 1:
            network["features_extractor_class"] = CodedInputs
            network["features_extractor_kwargs"] = {"coding": self._coding}
        if decay := self.parameters.weight_decay:
            options = {"weight_decay": decay, "eps": 1e-5}
            network |= {"optimizer_class": torch.optim.AdamW, "optimizer_kwargs": options}
        policy, arguments = self._policy(), self.parameters.algorithm_arguments()
        with self._drawing_from(self._learning):
            self.model = algorithm(
                policy, self._vector(env), policy_kwargs=network, device="cpu", **arguments
            )
        self.model.action_space.seed(self._seed)
        self.model.set_logger(Logger(None, []))  # SB3's own makes a folder at each call of learn

    def _vector(self, env: Env) -> Any:
        from stable_baselines3.common.vec_env import DummyVecEnv

        from gridrobot_env.sb3 import copies_of

        self.env, self._fresh, self._copies = env, True, None
        seed = (self._env_seed + self.num_timesteps) % 2**32
        if isinstance(env, GridRobotEnv) and is_bare(env):
            self._copies = copies_of(env, self.parameters.n_envs, seed)
            return self._copies
        if isinstance(env, _Spaces):
            spaces = *self.sizes, self._interface.first_number is not None
            return DummyVecEnv([lambda: _Spaces(*spaces)] * self.parameters.n_envs)
        envs = DummyVecEnv([lambda: env])
        envs.seed(seed)
        return envs

    def get_env(self) -> Env:
        return self.env

    def set_env(self, env: Env) -> None:
        """Go on in another environment. With other spaces, the networks move to a new `model`."""
        self._interface, old = check_fits(self._interface, env, self.senses), self.model
        spaces = env.observation_space, env.action_space
        if spaces == (old.observation_space, old.action_space) and (
            is_bare(env) or old.n_envs == 1
        ):
            old.set_env(self._vector(env))
            if getattr(old, "replay_buffer", None) is not None:
                old.replay_buffer.reset()
        else:
            self._build(env)
            self.model.set_parameters(old.get_parameters(), device="cpu")
            self.model.exploration_rate = getattr(old, "exploration_rate", 0.0)

    def _follow(self, env: Env) -> None:
        """Take up what has changed on the environment since its copies were made."""
        if self._copies is None or not isinstance(env, GridRobotEnv):
            return
        batch = self._copies.batch
        if batch.task is not env.task or env.copies is not batch or not is_bare(env):
            self.set_env(env)
        elif env.logs.paths and batch.moves is None:
            batch.robots["ended"] = True  # these runs' paths were not kept, so they are dropped
            batch.keep_moves()
            self.model.set_env(self._copies)

    def learn(
        self, total_timesteps: int, callback: Any = None, reset_num_timesteps: bool = False
    ) -> Self:
        """On a new environment or board, schedules start again; otherwise the runs go on."""
        steps = budget(total_timesteps)
        if isinstance(self.env, _Spaces):
            raise InputError("the agent has no environment: call set_env, or load it with env=")
        self._follow(self.env)
        self._fresh |= reset_num_timesteps
        model, before = self.model, 0 if self._fresh else self.model.num_timesteps
        schedule = getattr(model, "exploration_schedule", None)
        if schedule is not None and not self._fresh:
            # SB3 stretches it over the new total, which would raise ε again.
            reached = model.exploration_rate
            model.exploration_schedule = lambda progress: min(schedule(progress), reached)
        try:
            with self._drawing_from(self._learning):
                model.learn(steps, _going_on(callback), reset_num_timesteps=self._fresh)
        finally:
            if schedule is not None:
                model.exploration_schedule = schedule
        earlier = 0 if reset_num_timesteps else self.num_timesteps
        self.num_timesteps = earlier + model.num_timesteps - before
        self._fresh &= not model.num_timesteps
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        check_observation(observation)
        space = self.model.action_space
        own, self.model.action_space = space, _SideSpace(space)
        try:
            with self._drawing_from(self._predicting):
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
            "discrete": self._interface.first_number is not None,
            "senses": self.senses and self.senses.to_document(),
            "steps": self.num_timesteps,
            "exploration_rate": getattr(self.model, "exploration_rate", 0.0),
        }
        write_agent(path, header, arrays)

    @loader
    def load(cls: Any, path: Place, env: Env | None = None) -> Any:
        torch = require("torch", "baselines")
        with reading_agent(path) as (header, arrays):
            if header["agent"] != cls.NAME:
                raise InputError(f"it holds a {header['agent']} agent, not {cls.NAME}")
            cls.PARAMETERS.migrate(header, {})
            observed, actions = (whole("a size", size, 1, 10**6) for size in header["sizes"])
            spaces = _Spaces(observed, actions, header.get("discrete", False))
            agent = cls.__new__(cls)
            agent._start(spaces, 0, header["parameters"])
            agent._coding = np.ones(observed), np.zeros(observed)  # the file has the real one
            agent._build(spaces)
            agent.senses = Senses.from_document(header.get("senses"))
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
        if env is not None:
            agent.set_env(env)
        return agent


def _going_on(callback: Any) -> Any:
    """SB3 stops when a function returns None."""
    return (lambda *seen: not stops(callback(*seen))) if callable(callback) else callback


class _SideSpace:
    """DQN explores by sampling its action space, whose generator `predict` must leave alone."""

    def __init__(self, space: Any) -> None:
        self._space = space

    def sample(self) -> int:
        return int(self._space.start + np.random.randint(self._space.n))


class PPOAgent(DeepAgent):
    NAME, PARAMETERS = "ppo", deep_parameters.PPOParameters
    ALGORITHM = ("stable_baselines3", "PPO")


class A2CAgent(DeepAgent):
    NAME, PARAMETERS = "a2c", deep_parameters.A2CParameters
    ALGORITHM = ("stable_baselines3", "A2C")


class DQNAgent(DeepAgent):
    NAME, PARAMETERS = "dqn", deep_parameters.DQNParameters
    ALGORITHM = ("stable_baselines3", "DQN")


class RecurrentPPOAgent(DeepAgent):
    NAME, PARAMETERS = "recurrent-ppo", deep_parameters.RecurrentPPOParameters
    ALGORITHM = ("sb3_contrib", "RecurrentPPO")

    def _policy(self) -> Any:
        from agents.baselines.deep_lstm import WholeSequencePolicy

        return WholeSequencePolicy
