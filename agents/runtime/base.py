"""What all kinds of agent share: the members of `Agent` that most of them have alike."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.parameters import Parameters
from agents.protocol import Abilities, Agent, Env, FrozenPolicy, Space, Transition
from agents.runtime.spaces import batched
from gridrobot_env.support.checks import InputError


class BaseAgent(Agent):
    """Assigning to a parameter, as in `agent.a2 = 0`, takes effect or raises."""

    _env: Env | None = None
    _parameters: Parameters | None = None

    if not TYPE_CHECKING:  # a type checker that saw these two would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            return self._look_up(name)

        def __setattr__(self, name: str, value: Any) -> None:
            if name.startswith("_") or hasattr(type(self), name):
                object.__setattr__(self, name, value)
            else:
                self._assign(name, value)

    def _look_up(self, name: str) -> Any:
        if self._parameters is not None and name in vars(self._parameters):
            return getattr(self._parameters, name)
        return object.__getattribute__(self, name)

    def _assign(self, name: str, value: Any) -> None:
        """A user's subclass may keep attributes of its own."""
        is_parameter = self._parameters is not None and name in vars(self._parameters)
        if is_parameter or type(self).__module__.startswith("agents."):
            self.set_parameters(**{name: value})
            vars(self).pop(name, None)
        else:
            vars(self)[name] = value

    @property
    def _subject(self) -> Any:
        """The object that has the agent's own attributes."""
        return self

    @property
    def _title(self) -> str:
        return type(self._subject).__name__

    @property
    def env(self) -> Env | None:
        return self._env

    @env.setter
    def env(self, env: Env) -> None:
        self.set_env(env)

    def get_env(self) -> Env | None:
        return self._env

    def _needed_env(self) -> Env:
        if self._env is None:
            raise InputError("the agent has no environment: call set_env, or load it with env=")
        return self._env

    def _overrides(self, method: str, owner: type) -> bool:
        """Whether a user has replaced a method of `owner`, which a short cut would then bypass."""
        return method in vars(self) or getattr(type(self), method) is not getattr(owner, method)

    @property
    def abilities(self) -> Abilities:
        """The manual lets any user's class add these members, a subclass of ours too."""
        own = self._subject
        weights = getattr(own, "weights", None)
        return Abilities(
            overshoot=getattr(own, "overshoot", 0),
            weights=weights if isinstance(weights, np.ndarray) and weights.ndim == 2 else None,
            save=getattr(own, "save", None),
            describe=getattr(own, "describe", None),
            over_board=getattr(own, "over_board", None),
        )

    def expect(self, steps: int, runs: int | None = None) -> None:
        """Announce the whole budget in this environment. Most agents learn alike under any."""

    def frozen_policy(self, space: Space, count: int, greedy: bool) -> FrozenPolicy:
        return Predicting(self, space, count, greedy)

    def lesion(self, synapses: ArrayLike, lasting: bool = False) -> None:
        """Zero the weights under a boolean mask."""
        if (weights := self.abilities.weights) is None:
            raise InputError(f"{self._title} has no matrix called weights")
        if lasting:
            raise InputError(f"for a lasting one, {self._title} needs lesion(mask, lasting)")
        weights[checked_mask(synapses, weights.shape)] = 0

    def read_state(self, name: str) -> NDArray[Any]:
        """A copy of the numbers in a field of its mind, or in an attribute."""
        own = self._subject
        mind: Any = getattr(own, "mind", None)
        fields = (mind.dtype.names or ()) if isinstance(mind, np.void) else ()
        if name not in fields and not hasattr(own, name):
            known = f"; its mind has {', '.join(fields)}" if fields else ""
            raise InputError(f"the agent has no {name}{known}")
        value = np.array(mind[name] if name in fields else getattr(own, name))
        if value.dtype.kind not in "biuf" or not value.size:
            raise InputError(f"{name} must be a number or an array of numbers")
        return value

    def __repr__(self) -> str:
        return f"<{self._title}, after {self.num_timesteps:,} steps>"

    def _repr_html_(self) -> str:
        from gridrobot_env.render.cards import card

        title, own = repr(self).strip("<>"), self._subject
        lines = [] if self._env is None else [f"It learns on {self._env.unwrapped!r}"]
        if isinstance(typed := getattr(own, "parameters", None), Parameters):
            fields = type(typed).model_fields
            rows = [(name, value, fields[name].description or "") for name, value in typed]
            return card(title, lines, ("parameter", "value", "meaning"), rows)
        values = [
            (name, value)
            for name, value in getattr(own, "__dict__", {}).items()
            if isinstance(value, int | float | str) and not name.startswith("_")
        ]
        return card(title, lines, ("attribute", "value"), values)


def checked_mask(synapses: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask = np.asarray(synapses)
    if mask.dtype != bool or mask.shape != shape:
        raise InputError(f"the synapses must be a boolean mask of the shape {shape}")
    return mask


def chances_from(log_chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """A chance too small for a float becomes the smallest one, so only the impossible is 0."""
    chances = np.maximum(np.exp(log_chances), np.finfo(np.float64).tiny)
    return np.where(np.isneginf(log_chances), 0.0, chances)


class Predicting:
    """Frozen runs through `predict`. A run that has ended keeps its row, as the state has one."""

    def __init__(self, agent: Agent, space: Space, count: int, greedy: bool) -> None:
        self._agent, self._space, self._greedy = agent, space, greedy
        self._seen: list[Any] = [None] * count
        self._state, self._starting = None, np.ones(count, bool)

    def act(self, observations: Mapping[int, Any]) -> Mapping[int, Any]:
        for run, observation in observations.items():
            self._seen[run] = observation
        given, self._state = self._agent.predict(
            batched(self._space, self._seen),
            state=self._state,
            episode_start=self._starting,
            deterministic=self._greedy,
        )
        actions = np.asarray(given)
        if actions.shape[:1] != self._starting.shape:
            raise InputError("predict must give an action for each row of a batch of observations")
        self._starting = np.zeros(len(actions), bool)
        each = actions.tolist() if actions.ndim == 1 else actions
        return {run: each[run] for run in observations}

    def observe(self, transitions: Mapping[int, Transition]) -> None:
        """`predict` is told nothing but observations."""
