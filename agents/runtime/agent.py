"""The agent around a rule: SB3's methods, for any three functions."""

from typing import Any, ClassVar, Self

import numpy as np

from agents.parameters import CARRIED, LEARNED, SCRATCH, Parameters
from agents.rule import Rule
from agents.runtime.display import Shown
from agents.runtime.interface import (
    Env,
    Interface,
    budget,
    check_fits,
    fingerprint,
    interface_of,
    is_bare,
    is_unseeded,
    senses_of,
)
from agents.runtime.policy import Policy
from agents.runtime.state import layout_of
from agents.runtime.storage import loader, reading_agent, stored, write_agent
from agents.runtime.streams import streams_of
from agents.runtime.training import Callback, train_compiled, train_stepwise
from gridrobot_env.senses import Senses
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, whole
from gridrobot_env.support.files import Place
from gridrobot_env.support.records import with_attributes


class RuleAgent(Policy, Shown):
    """An agent that learns by a `Rule`. A subclass names its own in `RULE`.

    Args:
        env: any environment with flat or `Discrete` observations, and discrete actions.
        seed: fixes the agent's randomness, and the environment's if that was never seeded.
        rule: replaces the class's rule.
        parameters: the rule's parameters as one object; or give them as keywords.

    Attributes:
        mind: the record that the rule works on, such as `agent.mind["trace"]`.
        senses: what its first inputs are, if it was made on a GridRobot.
    """

    RULE: ClassVar[Rule]
    TAKES_PARAMETERS: ClassVar = True  # this constructor's keywords are the typed parameters

    def __init__(
        self,
        env: Env,
        seed: int | None = None,
        rule: Rule | str | None = None,
        parameters: Parameters | None = None,
        **values: Any,
    ) -> None:
        chosen, interface = self.rule_named(rule), interface_of(env)
        values = {**chosen.parameters.defaults_for(env), **dict(parameters or ()), **values}
        self._create(chosen, chosen.parameters.checked(values), interface)
        streams = streams_of(seed, 4)
        self.mind["stream"], self.mind["side_stream"], self._env_seed = streams[:3]
        self.senses: Senses | None = senses_of(env, self._env_seed)
        self.parameters.fit_to(self.mind, self.senses)
        if chosen.initialise is not None:
            chosen.initialise(with_attributes(self._minds)[0], np.random.default_rng(streams[3]))
        self.set_env(env)

    @classmethod
    def rule_named(cls, rule: Rule | str | None) -> Rule:
        if isinstance(rule, Rule):
            return rule
        if not hasattr(cls, "RULE"):
            raise InputError(f"{cls.__name__} has no RULE: name one in a subclass, or give rule=")
        if rule not in (None, cls.RULE.name):
            raise InputError(f"{cls.__name__} has the rule {cls.RULE.name!r}, not {rule!r}")
        return cls.RULE

    def _create(self, rule: Rule, parameters: Parameters, interface: Interface) -> None:
        super().__init__(rule, parameters, interface)
        self.env: Env | None = None
        self._observation: Any = None
        self._left_at: Any = None

    def set_parameters(self, **values: Any) -> None:
        """Go on with other values, keeping all that was learned."""
        changed = self.rule.parameters.checked(dict(self._parameters) | values)
        layout = layout_of(changed, *self.sizes, self._interface.one_hot)
        if layout.blank.dtype != self._layout.blank.dtype:
            raise InputError(f"{', '.join(values)} would change the shape of the agent's state")
        changed.check_env(env := self._needed_env())
        changed.fit_to(self.mind, self.senses or senses_of(env))
        for name in values.keys() & set(layout.blank.dtype.names):
            self.mind[name] = layout.blank[name][0]
        self._parameters, self._layout = changed, layout

    @property
    def num_timesteps(self) -> int:
        return int(self.mind["clock"])

    def get_env(self) -> Env | None:
        return self.env

    def _needed_env(self) -> Env:
        if self.env is None:
            raise InputError("the agent has no environment: call set_env, or load it with env=")
        return self.env

    def set_env(self, env: Env) -> None:
        """Go on in another environment. The unfinished run is dropped; what was learned stays."""
        self._connect(self.check_env(env))
        self.env = env
        self._drop_run()

    def check_env(self, env: Env) -> Interface:
        """Raise `ValueError` unless the agent can act and learn there."""
        other = check_fits(self._interface, env, self.senses)
        own = self._interface.one_hot
        if own and own != other.one_hot and (is_bare(env) or other.first_number is not None):
            raise InputError(
                f"this agent's last {own} inputs are one-hot, but not the environment's"
            )
        self.parameters.check_env(env)
        return other

    def _drop_run(self) -> None:
        for name in self._layout.groups[CARRIED] + self._layout.groups[SCRATCH]:
            self._minds[name] = 0
        self._left_at = None

    def learn(
        self,
        total_timesteps: int,
        callback: Callback | None = None,
        reset_num_timesteps: bool = False,
    ) -> Self:
        """Learn for exactly this many steps. A second call goes on where the first stopped.

        Args:
            total_timesteps: steps of the environment.
            callback: called after each step as SB3 calls a function, `callback(locals, globals)`.
                `locals` has `action`, `observation`, `reward`, `terminated`, `truncated` and
                `info`. Returning False stops the learning.
            reset_num_timesteps: count `num_timesteps` from zero again, in a new run.
        """
        steps, env = budget(total_timesteps), self._needed_env()
        if not (callback is None or callable(callback)):
            raise InputError("callback must be a function: SB3's callback objects need its models")
        self.parameters.check_env(env)
        if reset_num_timesteps or self._left_at is None or self._left_at != fingerprint(env):
            self._drop_run()
            seed = self._env_seed + self.num_timesteps if is_unseeded(env) else None
            self._observation = env.reset(seed=seed)[0]
        if reset_num_timesteps:
            self.mind["clock"] = 0
        self._left_at = None  # so that an interrupted run is dropped
        with self._calling_the_rule():
            if callback is None and self.is_compiled and isinstance(env, GridRobotEnv):
                train_compiled(self._loops, self._minds, env, steps)
                self._observation = env.observation()
            else:
                self._observation = train_stepwise(
                    self._loops, self._minds, env, steps, self._observation, callback
                )
        self._left_at = fingerprint(env)
        if self.mind["lesion_count"]:
            self.lesion(self.lesioned)
        if not self.rule.built_in:
            self._check_for_nan()
        return self

    def _check_for_nan(self) -> None:
        for name in self._layout.groups[LEARNED]:
            if np.isnan(self.mind[name]).any():
                unset = "".join(
                    f"; {k} is unset, and reads as NaN" for k, v in self.parameters if v is None
                )
                raise InputError(f"the rule made its {name} NaN{unset}")

    @property
    def is_compiled(self) -> bool:
        """Whether `learn`, without a callback, takes the compiled loop."""
        return self.env is not None and is_bare(self.env) and self.rule.compiles

    def save(self, path: Place) -> None:
        """Write the agent to exactly this path. A file already there survives a failure."""
        header = {
            "agent": self.rule.name,
            "changed_rule": not self.rule.built_in,
            "parameters": self.parameters.model_dump(),
            "sizes": self.sizes,
            **{k: getattr(self._interface, k) for k in ("first_action", "first_number", "one_hot")},
            "env_seed": self._env_seed,
            "senses": self.senses and self.senses.to_document(),
        }
        arrays = {name: self.mind[name] for name in self._layout.groups[LEARNED]}
        if self.mind["lesion_count"]:
            arrays["lesions"] = self.lesioned
        write_agent(path, header, arrays)

    @loader
    def load(cls: Any, path: Place, env: Env | None = None, rule: Rule | None = None) -> Any:
        """Read a saved agent. A changed rule is needed again, as `rule` or the class's `RULE`."""
        agent = cls.__new__(cls)
        with reading_agent(path) as (header, found):
            own = getattr(cls, "RULE", None)
            if rule is None and own is not None and not own.built_in:
                rule = own
            if header["changed_rule"] and rule is None:
                raise InputError("it was saved with a changed rule: pass that as rule=")
            rule, arrays = cls.rule_named(rule or header["agent"]), dict(found)
            if rule.name != header["agent"]:
                raise InputError(f"it holds the rule {header['agent']!r}, not {rule.name!r}")
            rule.parameters.migrate(header, arrays)
            observed, actions = (whole("a size", size, 1, 10**6) for size in header["sizes"])
            one_hot = whole("one_hot", header.get("one_hot", 0), 0, observed)
            first = int(header["first_action"]), header.get("first_number")
            parameters = rule.parameters.checked(header["parameters"])
            agent._create(rule, parameters, Interface(observed, actions, *first, one_hot))
            agent._env_seed = whole("env_seed", header["env_seed"], 0, 2**62)
            agent.senses = Senses.from_document(header.get("senses"))
            for name in agent._layout.groups[LEARNED]:
                agent.mind[name] = stored(arrays, name, np.shape(agent.mind[name]))
            if "lesions" in arrays:
                agent.lesion(arrays["lesions"], lasting=True)
            parameters.check_loaded(agent.mind)
        if env is not None:
            agent.set_env(env)
        return agent

    def _shown(self) -> tuple[str, Any]:
        return f"{type(self).__name__} {self.rule.name}", self
