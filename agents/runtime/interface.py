"""What an agent can know about an environment's observations and actions."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gridrobot_env.senses import Senses
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, whole

Env = gym.Env[Any, Any]


class Interface(NamedTuple):
    observed: int  # inputs; a `Discrete` observation counts as one-hot
    actions: int
    first_action: int = 0
    first_number: int | None = None  # of a `Discrete` observation
    one_hot: int = 0  # how many inputs at the end are known to be one-hot

    @property
    def sizes(self) -> tuple[int, int]:
        return self.observed, self.actions


def interface_of(env: Any) -> Interface:
    if not isinstance(env, gym.Env):
        raise InputError(f"this agent needs a single Gymnasium environment, not {env!r}")
    seen, actions = env.observation_space, env.action_space
    if not isinstance(actions, gym.spaces.Discrete):
        raise InputError(f"this agent needs discrete actions, not {actions}")
    choices = int(actions.n), int(actions.start)
    if isinstance(seen, gym.spaces.Discrete):
        return Interface(int(seen.n), *choices, int(seen.start), int(seen.n))
    if seen.shape is None or len(seen.shape) != 1:
        raise InputError(
            f"this agent needs flat or Discrete observations, not {seen}: "
            "wrap the environment in gymnasium.wrappers.FlattenObservation"
        )
    core, layer = env.unwrapped, env
    while isinstance(layer, gym.Wrapper) and not isinstance(layer, gym.ObservationWrapper):
        layer = layer.env
    plain = seen is core.observation_space
    one_hot = layer.senses.cells if plain and isinstance(layer, GridRobotEnv) else 0
    return Interface(seen.shape[0], *choices, None, one_hot)


def check_fits(own: Interface, env: Any, senses: Senses | None) -> Interface:
    if (other := interface_of(env)).sizes != own.sizes:
        raise InputError(
            f"this agent has {own.observed} inputs and {own.actions} actions, "
            f"but the environment has {other.observed} and {other.actions}"
        )
    core = env.unwrapped
    if senses and isinstance(core, GridRobotEnv) and not senses.matches(core.senses):
        raise InputError(f"this agent was made for {senses.arguments}, not {core.senses.arguments}")
    return other


def senses_of(env: Env, seed: int = 0) -> Senses | None:
    """The senses that an environment's observations begin with, if they do.

    Where a wrapper has made the observation longer, a reset shows whether it only appended.
    """
    core, shape = env.unwrapped, env.observation_space.shape
    if not isinstance(core, GridRobotEnv):
        return None
    if shape == core.observation_space.shape:
        return core.senses
    if core.senses.is_discrete or not shape or shape[0] < core.senses.size:
        return None
    seen = env.reset(seed=seed if is_unseeded(env) else None)[0]
    return core.senses if np.array_equal(seen[: core.senses.size], core.observation()) else None


def check_senses_walls(agent: str, env: Env) -> None:
    """For an agent that reads its first four inputs as the walls round the robot."""
    senses = senses_of(env)
    if senses is None or getattr(env.action_space, "n", 0) != 4:
        raise InputError(f"{agent} reads GridRobot's sensors, and works only there")
    if "walls" not in senses.names:
        raise InputError(f"{agent} needs the sense walls, and cannot use {senses.names[0]}")


def is_unseeded(env: Env) -> bool:
    return env.unwrapped._np_random is None


def is_bare(env: Env) -> bool:
    """Whether compiled code may stand in for `env` without bypassing anything of the user's."""
    unpatched = "step" not in vars(env) and "reset" not in vars(env)
    return type(env) is GridRobotEnv and env.render_mode != "human" and unpatched


def fingerprint(env: Env) -> Any:
    """Something that changes when `env` is stepped or reset."""
    core = env.unwrapped
    if isinstance(core, GridRobotEnv):
        return core.robot.runs, core.steps_taken, core.robot.ended
    elapsed = env.has_wrapper_attr("_elapsed_steps") and env.get_wrapper_attr("_elapsed_steps")
    return elapsed, repr(core.np_random.bit_generator.state)


def budget(total_timesteps: Any) -> int:
    """SB3's users write 1e5."""
    if isinstance(total_timesteps, float) and total_timesteps % 1 == 0:
        total_timesteps = int(total_timesteps)
    return whole("total_timesteps", total_timesteps, 0, 10**15)


def stops(verdict: Any) -> bool:
    """Whether a callback's result ends the learning. None does not."""
    return verdict is not None and not verdict


def check_observation(observation: Any) -> None:
    if type(observation) is tuple and len(observation) > 1 and type(observation[-1]) is dict:
        raise InputError(
            "predict takes an observation, and this is all that reset or step returned: "
            "write observation, info = env.reset()"
        )
