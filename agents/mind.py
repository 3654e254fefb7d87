"""Making the record that holds a rule's parameters and all that it has learned."""

import math
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

from agents.parameters import Parameters, State
from agents.rule import Mind
from gridrobot_env.checks import whole

# Fields that an agent file does not hold, as they follow from its header or last only for a run.
TRANSIENT = ("actions", "mode", "steps", "total", "inputs", "working")


class Record(np.void):  # type: ignore[misc]
    """Fields as attributes, as compiled code sees them. In `np.record`, `trace` is a method."""

    def __getattribute__(self, name: str) -> Any:
        if name in super().__getattribute__("dtype").fields:
            return self[name]
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def sizes_of(env: Any) -> tuple[int, int]:
    """The length of an environment's observations, and its number of actions."""
    if not isinstance(env, gym.Env):
        raise ValueError(f"this agent needs a single Gymnasium environment, not {env!r}")
    seen, actions = env.observation_space, env.action_space
    if not isinstance(actions, gym.spaces.Discrete):
        raise ValueError(f"this agent needs discrete actions, not {actions}")
    if seen.shape is None or len(seen.shape) != 1:
        raise ValueError(
            f"this agent needs flat observations, not {seen}: "
            "wrap the environment in gymnasium.wrappers.FlattenObservation"
        )
    return seen.shape[0], int(actions.n)


def check_sizes(own: tuple[int, ...], env: Any) -> None:
    if (sizes := sizes_of(env)) != own:
        raise ValueError(
            f"this agent has {own[0]} inputs and {own[1]} actions, "
            f"but the environment has {sizes[0]} and {sizes[1]}"
        )


def streams_of(seed: int | None, count: int) -> list[int]:
    """Independent 62-bit seeds."""
    sequence = np.random.SeedSequence(None if seed is None else whole("seed", seed, 0, 2**128))
    return [int(word) >> 2 for word in sequence.generate_state(count, np.uint64)]


@lru_cache(maxsize=256)
def _blank(parameters: Parameters, observed: int, actions: int) -> Any:
    whole("observations times actions", observed * actions, 1, 10**6)
    numbers = {
        name: math.nan if value is None else value
        for name, value in parameters
        if not isinstance(value, str)
    }
    fields: State = {
        "inputs": ("f8", (observed + 1,)),
        "working": ("i8", (0,)),
        **parameters.state(observed + 1, actions),
        **dict.fromkeys(("stream", "side_stream", "clock", "steps", "mode", "actions"), "i8"),
        "total": "f8",
        **{name: np.asarray(value).dtype.str for name, value in numbers.items()},
    }
    blank = np.zeros(1, _dtype(tuple(fields.items())))
    for name, value in numbers.items():
        blank[name] = value
    blank["inputs"][0, -1], blank["actions"] = 1, actions
    return blank


@lru_cache(maxsize=256)
def _dtype(fields: tuple[Any, ...]) -> np.dtype[Any]:
    """One object for equal layouts, which Numba then recognises at once."""
    return np.dtype(list(fields), align=True)


def new_mind(parameters: Parameters, observed: int, actions: int) -> Any:
    """An array of one mind. A parameter that is None reads as NaN; one that is text is left out."""
    blank = _blank(parameters, observed, actions)
    return blank.view(np.uint8).copy().view(blank.dtype)


def with_attributes(minds: Any) -> Any:
    """The same memory, for a rule in Python."""
    return minds.view((Record, minds.dtype))


def learned(mind: Mind, parameters: Parameters) -> list[str]:
    """The fields that make up what the agent has learned."""
    others = (*TRANSIENT, *parameters.per_run, *type(parameters).model_fields)
    return [name for name in mind.dtype.names if name not in others]
