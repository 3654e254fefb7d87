"""The agent around a rule: SB3's methods, for any three functions."""

from typing import Any, ClassVar, Self

import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import ArrayLike, NDArray

from agents.loops import loops_for
from agents.mind import check_sizes, learned, new_mind, sizes_of, streams_of, with_attributes
from agents.parameters import Parameters
from agents.rule import GREEDY, LEARNING, SAMPLED, Mind, Rule
from agents.storage import Place, reading_agent, stored, write_agent
from agents.training import (
    Callback,
    Env,
    budget,
    fingerprint,
    is_bare,
    train_compiled,
    train_stepwise,
)
from gridrobot_env.checks import whole
from gridrobot_env.records import rules_record, seeded_robot
from gridrobot_env.single import GridRobotEnv


class RuleAgent:
    """An agent that learns by a `Rule`. A subclass names its own in `RULE`.

    Args:
        env: GridRobot, or any environment with flat observations and discrete actions.
        seed: fixes the agent's randomness, and the environment's if that was never seeded.
        rule: replaces the class's rule.
        parameters: the rule's parameters as one object; or give them as keywords.
    """

    RULE: ClassVar[Rule]
    # Whether the rule reads its inputs as GridRobot's walls.
    GRID_ONLY: ClassVar[bool] = False

    def __init__(
        self,
        env: Env,
        seed: int | None = None,
        rule: Rule | str | None = None,
        parameters: Parameters | None = None,
        **values: Any,
    ) -> None:
        chosen = self.rule_named(rule)
        sizes, typed = sizes_of(env), chosen.parameters
        values = {**typed.defaults_for(env), **dict(parameters or ()), **values}
        self._create(chosen, typed.checked(values), sizes, seed)
        self.set_env(env)

    @classmethod
    def rule_named(cls, rule: Rule | str | None) -> Rule:
        if isinstance(rule, Rule):
            return rule
        if rule not in (None, cls.RULE.name):
            raise ValueError(f"{cls.__name__} has the rule {cls.RULE.name!r}, not {rule!r}")
        return cls.RULE

    def _create(
        self, rule: Rule, parameters: Any, sizes: tuple[int, int], seed: int | None
    ) -> None:
        self.rule, self._parameters, self.sizes = rule, parameters, sizes
        self._hold(new_mind(parameters, *sizes))
        self.mind["stream"], self.mind["side_stream"], self._env_seed = streams_of(seed, 3)
        self.env: Env | None = None
        self._first_action = 0
        self._observation: Any = None
        self._left_at: Any = None
        self.prepare()

    def _hold(self, minds: Any) -> None:
        """`mind` is the record that the rule works on: `agent.mind["trace"]`."""
        self._loops = loops_for(self.rule, minds.dtype)
        self._compilable = self.rule.jit or self.rule.built_in
        self._minds = minds if self._compilable else with_attributes(minds)
        self.mind: Mind = self._minds[0]
        self._working = len(self.mind["working"])

    def prepare(self) -> None:
        """Give a new mind its first values, where they are not zero."""

    def check_env(self, env: Env) -> None:
        """Raise `ValueError` if the rule cannot learn on `env`."""
        if self.GRID_ONLY and not (isinstance(env.unwrapped, GridRobotEnv) and self.sizes[1] == 4):
            raise ValueError(f"{self.rule.name} reads GridRobot's sensors, and works only there")

    @property
    def parameters(self) -> Any:
        return self._parameters

    @property
    def num_timesteps(self) -> int:
        return int(self.mind["clock"])

    def get_env(self) -> Env | None:
        return self.env

    def set_env(self, env: Env) -> None:
        """Go on in another environment. The unfinished run is dropped; what was learned stays."""
        check_sizes(self.sizes, env)
        self.check_env(env)
        self.env, self._first_action = env, int(getattr(env.action_space, "start", 0))
        self._drop_run()

    def _drop_run(self) -> None:
        for name in ("steps", "total", "working", *self.parameters.per_run):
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
            reset_num_timesteps: accepted as in SB3; no rule has a schedule to restart.
        """
        steps, env = budget(total_timesteps), self.env
        if not (callback is None or callable(callback)):
            raise ValueError("callback must be a function: SB3's callback objects need its models")
        if env is None:
            raise ValueError("the agent has no environment: call set_env, or load it with env=")
        if self._left_at is None or self._left_at != fingerprint(env):
            self._drop_run()
            unseeded = env.unwrapped._np_random is None
            seed = self._env_seed + self.num_timesteps if unseeded else None
            self._observation = env.reset(seed=seed)[0]
        self._left_at = None  # so that an interrupted run is dropped
        try:
            if callback is None and self.is_compiled and isinstance(env, GridRobotEnv):
                train_compiled(self._loops, self._minds, env, steps)
                self._observation = env.observation()
            else:
                self._observation = train_stepwise(
                    self._loops, self._minds, env, steps, self._observation, callback
                )
        except NumbaError as error:
            if not self.rule.jit:
                raise
            raise ValueError(
                f"Numba cannot compile this rule; without jit=True it runs as Python.\n{error}"
            ) from None
        self._left_at = fingerprint(env)
        if not self.rule.built_in:
            self._check_for_nan()
        return self

    def _check_for_nan(self) -> None:
        for name in learned(self.mind, self.parameters):
            if np.isnan(self.mind[name]).any():
                unset = "".join(
                    f"; {k} is unset, and reads as NaN" for k, v in self.parameters if v is None
                )
                raise ValueError(f"the rule made its {name} NaN{unset}")

    @property
    def is_compiled(self) -> bool:
        """Whether `learn`, without a callback, takes the compiled loop."""
        return self.env is not None and is_bare(self.env) and self._compilable

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.int64], Any]:
        """The action for one observation or for a batch, and the policy's state. Never learns."""
        given = np.asarray(observation, np.float64, order="C")
        if not 1 <= given.ndim <= 2 or given.shape[-1] != self.sizes[0]:
            raise ValueError(
                f"an observation has {self.sizes[0]} values, and a batch is a row for each; "
                f"this one has the shape {given.shape}"
            )
        batch = given.reshape(-1, self.sizes[0])
        shape = (len(batch), self._working)
        states, actions = np.zeros(shape, np.int64), np.empty(len(batch), np.int64)
        if state is not None and shape[1]:
            states[:] = state
            if episode_start is not None:
                states[np.asarray(episode_start, bool).reshape(-1)] = 0
        try:
            self._loops.predict(
                self._minds, GREEDY if deterministic else SAMPLED, batch, states, actions
            )
        except BaseException:
            self._thaw()
            raise
        if self._first_action:
            actions += self._first_action
        return actions.reshape(given.shape[:-1]), states if shape[1] else None

    def _thaw(self) -> None:
        mind = self.mind
        if mind["mode"] != LEARNING:
            mind["stream"], mind["side_stream"] = mind["side_stream"], mind["stream"]
            mind["mode"] = LEARNING

    def frozen_detour(self, env: GridRobotEnv, runs: int, greedy: bool, seed: int) -> float:
        """The mean detour of frozen runs on a bare GridRobot's board. Changes neither of them."""
        world = (*env.board.tables, rules_record(env.rules), seeded_robot(seed))
        kept = np.empty(self._working, np.int64)
        return self._loops.judge(self._minds, world, GREEDY if greedy else SAMPLED, runs, kept)

    def save(self, path: Place) -> None:
        """Write the agent to exactly this path. A file already there survives a failure."""
        header = {
            "agent": self.rule.name,
            "changed_rule": not self.rule.built_in,
            "parameters": self.parameters.model_dump(),
            "sizes": self.sizes,
            "first_action": self._first_action,
            "env_seed": self._env_seed,
        }
        write_agent(path, header, {n: self.mind[n] for n in learned(self.mind, self.parameters)})

    @classmethod
    def load(cls, path: Place, env: Env | None = None, rule: Rule | None = None) -> Self:
        """Read a saved agent. A changed rule is needed again, as `rule` or the class's `RULE`."""
        agent = cls.__new__(cls)
        with reading_agent(path) as (header, arrays):
            if header["changed_rule"] and rule is None:
                rule = cls.RULE
                if rule.built_in:
                    raise ValueError("it was saved with a changed rule: pass that as rule=")
            rule = cls.rule_named(rule or header["agent"])
            observed, actions = (whole("a size", size, 1, 10**6) for size in header["sizes"])
            parameters = rule.parameters.checked(header["parameters"])
            agent._create(rule, parameters, (observed, actions), 0)
            agent._env_seed = whole("env_seed", header["env_seed"], 0, 2**62)
            agent._first_action = int(header["first_action"])
            for name in learned(agent.mind, parameters):
                agent.mind[name] = stored(arrays, name, np.shape(agent.mind[name]))
            agent.check_loaded()
        if env is not None:
            agent.set_env(env)
        return agent

    def check_loaded(self) -> None:
        """Raise `ValueError` if a loaded index is out of range: compiled code checks no bounds."""

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("mind", "_loops")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold(new_mind(self.parameters, *self.sizes))
        self._minds[:] = state["_minds"]
