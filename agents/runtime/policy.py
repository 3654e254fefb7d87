"""A rule with its mind: what it holds, and how it acts when frozen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numpy.typing import ArrayLike, NDArray

from agents.parameters import CARRIED, Parameters
from agents.rule import GREEDY, LEARNING, SAMPLED, Rule
from agents.runtime.compilation import why_not_compiled
from agents.runtime.interface import (
    Interface,
    check_observation,
)
from agents.runtime.loops import Loops, loops_for
from agents.runtime.state import carried_words, layout_of
from gridrobot_env.compiled import robot_record, rules_record
from gridrobot_env.runlog import ROW, RUN, Runs
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.records import with_attributes
from gridrobot_env.task import Task
from gridrobot_env.world import Robot

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)


class Policy:
    """The part of a `RuleAgent` that needs no environment."""

    def __init__(self, rule: Rule, parameters: Parameters, interface: Interface) -> None:
        self.rule, self._parameters, self._interface = rule, parameters, interface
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

    def __getstate__(self) -> dict[str, Any]:
        state = {
            k: v for k, v in vars(self).items() if k not in ("mind", "_known_loops", "_layout")
        }
        return state | {"_minds": self._minds.view(np.uint8).tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._new_mind()
        self._minds.view(np.uint8)[:] = np.frombuffer(state["_minds"], np.uint8)


def _pass_on(state: Any, states: NDArray[Any]) -> None:
    try:
        np.copyto(states, state, casting="same_kind")
    except (ValueError, TypeError):
        raise InputError("state must be what predict returned for a batch of this size") from None
