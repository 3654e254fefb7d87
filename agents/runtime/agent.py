"""The agent around a rule: SB3's methods, for any three functions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numpy.typing import ArrayLike, NDArray

from agents.parameters import CARRIED, LEARNED, SCRATCH, Parameters
from agents.rule import GREEDY, LEARNING, SAMPLED, Rule
from agents.runtime.compilation import why_not_compiled
from agents.runtime.interface import (
    Env,
    Interface,
    budget,
    check_fits,
    check_observation,
    fingerprint,
    interface_of,
    is_bare,
    is_unseeded,
    senses_of,
)
from agents.runtime.loops import Loops, loops_for
from agents.runtime.state import carried_words, layout_of
from agents.runtime.storage import loader, reading_agent, stored, write_agent
from agents.runtime.streams import streams_of
from agents.runtime.training import Callback, train_compiled, train_stepwise
from gridrobot_env.compiled import robot_record, rules_record
from gridrobot_env.runlog import ROW, RUN, Runs
from gridrobot_env.senses import Senses
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, whole
from gridrobot_env.support.files import Place
from gridrobot_env.support.records import with_attributes
from gridrobot_env.task import Task
from gridrobot_env.world import Robot

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)


class RuleAgent:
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
        self.rule, self._parameters, self._interface = rule, parameters, interface
        self.env: Env | None = None
        self._observation: Any = None
        self._left_at: Any = None
        self._new_mind()
        self._connect(interface)

    def _new_mind(self) -> None:
        self._layout = layout_of(self._parameters, *self.sizes, self._interface.one_hot)
        minds = self._layout.new_mind()
        self._minds = minds if self.rule.compiles else with_attributes(minds)
        self.mind: Any = self._minds[0]
        self._known_loops: Loops | None = None

    def _connect(self, other: Interface) -> None:
        self._interface = other._replace(one_hot=self._interface.one_hot)
        self.mind["discrete"] = other.first_number is not None
        self.mind["first_number"] = other.first_number or 0

    @property
    def _loops(self) -> Loops:
        """What a user's compiled rule reads may have changed since the last call."""
        if self._known_loops is None or self.rule.jit:
            self._known_loops = loops_for(self.rule, self._layout, bool(self.mind["lesion_count"]))
        return self._known_loops

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of inputs, without the constant, and of actions."""
        return self._interface.sizes

    @property
    def parameters(self) -> Any:
        return self._parameters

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
    def weights(self) -> NDArray[np.float64]:
        """A live view. Usually a row for each action, a column for each input and the constant."""
        if "weights" not in self._layout.blank.dtype.names:
            raise AttributeError(f"the rule {self.rule.name} has no weights")
        weights: NDArray[np.float64] = self.mind["weights"]
        return weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        given = np.asarray(values, np.float64)
        if given.shape != self.weights.shape or not np.isfinite(given).all():
            raise InputError(f"weights must be finite numbers of the shape {self.weights.shape}")
        self.weights[:] = given

    def lesion(self, synapses: ArrayLike, lasting: bool = False) -> None:
        """Zero the weights under a boolean mask: once, or with `lasting` for good."""
        if not self._layout.synapses:
            raise InputError(f"the rule {self.rule.name} has no matrix of weights to lesion")
        mask, shape = np.asarray(synapses), self.mind[self._layout.synapses[0]].shape
        if mask.dtype != bool or mask.shape != shape:
            raise InputError(f"the synapses must be a boolean mask of the shape {shape}")
        for name in self._layout.synapses:
            self.mind[name][mask] = 0
        if lasting:
            entries = np.argwhere(mask | self.lesioned)
            self.mind["lesions"][: len(entries)], self.mind["lesion_count"] = entries, len(entries)
            self._known_loops = None

    @property
    def lesioned(self) -> NDArray[np.bool_]:
        """A mask of the weights that stay zero."""
        mask = np.zeros(self.weights.shape, bool)
        mask[tuple(self.mind["lesions"][: self.mind["lesion_count"]].T)] = True
        return mask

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

    @contextmanager
    def _calling_the_rule(self) -> Iterator[None]:
        try:
            yield
        except (NumbaError, UnsupportedBytecodeError) as error:
            if self.rule.built_in:
                raise
            advice = "; without jit=True it runs as Python" * self.rule.jit
            cause = why_not_compiled(self.rule, self.mind, error)
            raise InputError(f"Numba cannot compile this rule{advice}.\n{cause}") from None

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

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.int64], Any]:
        """The action for one observation or for a batch, and what the rule carries. Never learns.

        The state has a row for each observation: the rule's one carried array, a record of several,
        or None if it has none.
        """
        if type(observation) is tuple:
            check_observation(observation)
        given, interface = np.asarray(observation, _FLOAT, "C"), self._interface
        if interface.first_number is not None:
            given = given[..., None]
        width = interface.observed if interface.first_number is None else 1
        if not 1 <= given.ndim <= 2 or given.shape[-1] != width:
            raise InputError(
                f"an observation has {width} values, and a batch is a row for each; "
                f"this one has the shape {np.shape(observation)}"
            )
        batch, carried = given.reshape(-1, width), self._layout.carried
        words = np.zeros((len(batch), carried.itemsize >> 3), _INT)
        actions, states = np.empty(len(batch), _INT), None
        if carried.itemsize:
            names = self._layout.groups[CARRIED]
            states = words.view(carried)[:, 0]
            states = states[names[0]] if len(names) == 1 else states
            if state is not None:
                _pass_on(state, states)
                if episode_start is not None:
                    words[np.asarray(episode_start, bool).reshape(-1)] = 0
        mode = GREEDY if deterministic else SAMPLED
        if self.rule.built_in:
            self._predict(mode, batch, words, actions)
        else:
            with self._calling_the_rule(), self._frozen():
                self._predict(mode, batch, words, actions)
        if interface.first_action:
            actions += interface.first_action
        return actions.reshape(given.shape[:-1]), states

    def _predict(self, mode: int, batch: Any, words: Any, actions: Any) -> None:
        try:
            self._loops.predict(self._minds, mode, batch, words, actions)
        except BaseException:
            mind = self.mind
            if mind["mode"] != LEARNING:
                mind["stream"], mind["side_stream"] = mind["side_stream"], mind["stream"]
                mind["mode"] = LEARNING
            raise

    @contextmanager
    def _frozen(self) -> Iterator[None]:
        """Whatever happens inside, the run that is being learned goes on afterwards."""
        mind = self.mind
        stream, kept = mind["stream"], (words := carried_words(mind)).copy()
        try:
            yield
        finally:
            mind["stream"], words[:], mind["mode"] = stream, kept, LEARNING

    def frozen_runs(self, exams: Sequence[tuple[Task, int, int, bool]]) -> Runs:
        """Frozen runs on the compiled loop, for each task, number of runs, seed and greediness."""
        rows, robots = np.empty(sum(exam[1] for exam in exams), ROW), robot_record(Robot())
        plain = all(exam[0].rules.is_plain for exam in exams)
        evaluate, first = self._loops.in_world(exams[0][0].senses, plain)[1], 0
        with self._calling_the_rule(), self._frozen():
            for task, runs, seed, greedy in exams:
                world = task.arrays, rules_record(task.rules), robots
                own = rows[first : (first := first + runs)]
                evaluate(self._minds, *world, seed, GREEDY if greedy else SAMPLED, own)
        return rows.view(RUN)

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

    def __getstate__(self) -> dict[str, Any]:
        state = {
            k: v for k, v in vars(self).items() if k not in ("mind", "_known_loops", "_layout")
        }
        return state | {"_minds": self._minds.view(np.uint8).tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._new_mind()
        self._minds.view(np.uint8)[:] = np.frombuffer(state["_minds"], np.uint8)

    def _repr_html_(self) -> str:
        from agents.runtime.display import agent_html

        return agent_html(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.rule.name}, after {self.num_timesteps:,} steps>"


def _pass_on(state: Any, states: NDArray[Any]) -> None:
    try:
        np.copyto(states, state, casting="same_kind")
    except (ValueError, TypeError):
        raise InputError("state must be what predict returned for a batch of this size") from None
