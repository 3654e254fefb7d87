"""A rule with its mind: what it holds, how it acts when frozen, and how it follows a recording."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numpy.typing import ArrayLike, NDArray

from agents.parameters import CARRIED, Interface, Parameters
from agents.protocol import FrozenRuns
from agents.rule import GREEDY, LEARNING, SAMPLED, Integers, Matrix, Rule, Vector
from agents.runtime.base import BaseAgent, chances_from, checked_mask
from agents.runtime.calls import NO_ACTION, POSITION
from agents.runtime.compilation import mentions, why_not_compiled
from agents.runtime.cycle import DRAWS_OTHERWISE
from agents.runtime.loops import Loops, loops_for
from agents.runtime.recording import BLOCKS, Recording
from agents.runtime.spaces import check_observation, flattened
from agents.runtime.state import Layout, layout_of
from agents.runtime.streams import Streams, streams_for_rule
from gridrobot_env.compiled import robot_record, rules_record
from gridrobot_env.observations import observing
from gridrobot_env.runlog import ROW, RUN, Runs
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.records import with_attributes
from gridrobot_env.world import Robot

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)
_INPUTS_AT_ONCE = 1 << 20


class Policy(BaseAgent):
    """The part of a `RuleAgent` that needs no environment."""

    _parameters: Parameters

    def _create(self, rule: Rule, parameters: Parameters, interface: Interface) -> None:
        self._rule, self._parameters, self._one_hot = rule, parameters, interface.one_hot
        self._interface = interface
        self._new_mind()
        self._connect(interface)

    def _layout_for(self, parameters: Parameters) -> Layout:
        reads_counts = not self._rule.built_in and mentions(self._rule.choose, {"steps", "total"})
        return layout_of(parameters, *self.sizes, self._one_hot, reads_counts)

    def _new_mind(self) -> None:
        self._layout = self._layout_for(self._parameters)
        minds = self._layout.new_mind()
        self._minds = minds if self._rule.compiles else with_attributes(minds)
        self._mind = self._minds[0]
        self._known_loops: Loops | None = None

    def _connect(self, interface: Interface) -> None:
        self._interface = interface
        self._mind["discrete"] = interface.first_number is not None
        self._mind["first_number"] = interface.first_number or 0

    def _seed_globals(self, seed: int) -> None:
        """Compiled code has a `np.random` of its own, which no call from Python seeds."""
        self._learning, self._predicting = (
            streams_for_rule(True, seed + each) if self._rule.jit else None for each in range(2)
        )

    @property
    def _loops(self) -> Loops:
        """What a user's compiled rule reads may have changed since the last call."""
        if self._known_loops is None or self._rule.jit:
            lesioned = bool(self._mind["lesion_count"])
            self._known_loops = loops_for(self._rule, self._layout, lesioned)
        return self._known_loops

    @property
    def rule(self) -> Rule:
        return self._rule

    @property
    def mind(self) -> Any:
        """The record that the rule works on, such as `agent.mind["trace"]`."""
        return self._mind

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of inputs, without the constant, and of actions."""
        return self._interface.sizes

    @property
    def parameters(self) -> Any:
        return self._parameters

    @property
    def num_timesteps(self) -> int:
        return int(self._mind["clock"])

    @property
    def weights(self) -> Matrix:
        """A live view. Usually a row for each action, a column for each input and the constant."""
        if "weights" not in self._layout.blank.dtype.names:
            raise AttributeError(f"the rule {self._rule.name} has no weights")
        weights: Matrix = self._mind["weights"]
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
            raise InputError(f"the rule {self._rule.name} has no matrix of weights to lesion")
        mind = self._mind
        mask = checked_mask(synapses, mind[self._layout.synapses[0]].shape)
        for name in self._layout.synapses:
            mind[name][mask] = 0
        if lasting:
            entries = np.argwhere(mask | self.lesioned)
            mind["lesions"][: len(entries)], mind["lesion_count"] = entries, len(entries)
            self._known_loops = None

    @property
    def lesioned(self) -> NDArray[np.bool_]:
        """A mask of the weights that stay zero."""
        mask = np.zeros(self.weights.shape, bool)
        mask[tuple(self._mind["lesions"][: self._mind["lesion_count"]].T)] = True
        return mask

    @contextmanager
    def _calling_the_rule(self, streams: Streams | None) -> Iterator[None]:
        try:
            with streams.use() if streams else nullcontext():
                yield
        except (NumbaError, UnsupportedBytecodeError) as error:
            if self._rule.built_in:
                raise
            advice = "; without jit=True it runs as Python" * self._rule.jit
            cause = why_not_compiled(self._rule, self._mind, error)
            raise InputError(f"Numba cannot compile this rule{advice}.\n{cause}") from None

    def _rows(self, observation: Any) -> tuple[Matrix, tuple[int, ...]]:
        """A row for each observation, and the shape of the batch, which is () for a single one."""
        interface = self._interface
        if interface.needs_flattening:
            observation = flattened(interface.observation_space, observation)
        elif type(observation) is tuple:
            check_observation(interface.observation_space, observation)
        given, width = np.asarray(observation, _FLOAT, "C"), interface.observed
        if interface.first_number is not None:
            given, width = given[..., None], 1
        if (shape := given.shape) == (width,):
            return given[None], ()
        if shape[1:] != (width,):
            raise InputError(
                f"an observation has {width} values, and a batch is a row for each; "
                f"this one has the shape {np.shape(observation)}"
            )
        return given, shape[:1]

    def _states(self, count: int, state: Any) -> tuple[Any, Any]:
        """A copy of what `count` runs carry: as records, and as the view that `predict` gives."""
        layout = self._layout
        records, names = np.zeros(count, layout.carried), layout.groups[CARRIED]
        if not names:
            return records, None
        states = records[names[0]] if len(names) == 1 else records
        try:
            if state is not None:
                np.copyto(states, state, casting="same_kind")
        except (ValueError, TypeError):
            raise InputError(
                "state must be what predict returned for a batch of this size"
            ) from None
        return records, states

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = False,
    ) -> tuple[Integers, Any]:
        """The action for one observation or for a batch, and what the rule carries. Never learns.

        The state has a row for each observation: the rule's one carried array, a record of several,
        or None if it has none.
        """
        rows, shape = self._rows(observation)
        (records, states), actions = self._states(len(rows), state), np.empty(len(rows), _INT)
        if not (states is None or state is None or episode_start is None):
            records[np.asarray(episode_start, bool).reshape(-1)] = 0
        mode = GREEDY if deterministic else SAMPLED
        if self._rule.built_in:
            self._predict(mode, rows, records, actions)
        else:
            with self._calling_the_rule(self._predicting), self._frozen():
                self._predict(mode, rows, records, actions)
        if first := self._interface.first_action:
            actions += first
        return actions.reshape(shape), states

    def _predict(self, mode: int, rows: Matrix, records: Any, actions: Integers) -> None:
        try:
            self._loops.calls.predict(self._minds, mode, rows, records, actions)
        except BaseException:
            mind = self._mind
            if mind["mode"] != LEARNING:
                mind["stream"], mind["side_stream"] = mind["side_stream"], mind["stream"]
                mind["mode"] = LEARNING
            raise

    @contextmanager
    def _frozen(self) -> Iterator[None]:
        """Whatever happens inside, the run that is being learned goes on afterwards."""
        mind = self._mind
        kept = {name: mind[name].copy() for name in ("stream", *self._layout.groups[CARRIED])}
        try:
            yield
        finally:
            for name, value in (kept | {"mode": LEARNING}).items():
                mind[name] = value

    def frozen_runs(self, requests: Sequence[FrozenRuns]) -> Runs:
        """The runs of all requests, back to back, on the compiled loop."""
        rows, robots = np.empty(sum(each.runs for each in requests), ROW), robot_record(Robot())
        plain = all(each.task.rules.is_plain for each in requests)
        evaluate, first = self._loops.on_board(requests[0].task.senses, plain).evaluate, 0
        minds, jit = self._minds, self._rule.jit
        with self._calling_the_rule(None), self._frozen():
            for task, runs, seed, greedy in requests:
                world = task.arrays, rules_record(task.rules), robots
                own = rows[first : (first := first + runs)]
                with streams_for_rule(True, seed).use() if jit else nullcontext():
                    evaluate(minds, *world, seed, GREEDY if greedy else SAMPLED, own)
        return rows.view(RUN)

    def chances(self, observation: Any, state: Any = None) -> Matrix:
        """The chance of each action that `predict` would sample from, given the same `state`.

        A batch gets a row for each observation. The agent stays as it was.
        """
        if self._overrides("predict", Policy):
            raise InputError("the agent has no chances, as its own predict replaces the rule's")
        rows, shape = self._rows(observation)
        found = self._log_chances(rows, self._states(len(rows), state)[0])
        return chances_from(found).reshape(*shape, self.sizes[1])

    def _log_chances(self, rows: Matrix, records: Any) -> Matrix:
        if reason := self._rule.why_no_chances:
            raise InputError(f"{self._rule.name} has no chances: {reason}")
        found = np.empty((len(rows), self.sizes[1]))
        minds = self._minds.view(np.uint8).copy().view(self._minds.dtype)
        # Forcing each action in turn finds out a user's rule that overrides only some draws.
        tried = range(1 if self._rule.built_in else self.sizes[1])
        streams = None if self._rule.built_in else streams_for_rule(self._rule.jit, 0)
        untouched = streams and streams.fingerprint()
        with self._calling_the_rule(streams):
            log_chances = self._loops.calls.log_chances
            for action in tried:
                earlier = found.copy()
                log_chances(minds, rows, records.copy(), action, found)
                if action and not np.array_equal(found, earlier, equal_nan=True):
                    raise InputError(DRAWS_OTHERWISE)  # such as from a generator of its own
        if streams and streams.fingerprint() != untouched:
            raise InputError(DRAWS_OTHERWISE)
        return found

    def _replay(self, observations: Any, positions: Any, blocked: ArrayLike | None) -> Matrix:
        rows, count = self._rows(observations)[0], self.sizes[1]
        shape, actions = (len(rows), count), positions["action"]
        mask = np.zeros(shape, bool) if blocked is None else np.ascontiguousarray(blocked, bool)
        if positions.dtype != POSITION or positions.shape != shape[:1] or mask.shape != shape:
            raise InputError("a recording needs a POSITION and a mask for each observation")
        if ((actions < NO_ACTION) | (actions >= count)).any():
            raise InputError(f"a recorded action must be from 0 to {count - 1}")
        if mask[np.arange(len(rows)), actions][actions != NO_ACTION].any():
            raise InputError("a recorded action is among the blocked ones")
        if not np.isfinite(positions["reward"]).all():
            raise InputError("a recorded reward is not finite")
        found = np.full(shape, np.nan)
        self._log_chances(rows[:1], self._states(1, None)[0])  # refuses a rule that has none
        with self._forcing():
            given = positions if self._rule.compiles else with_attributes(positions)
            self._loops.calls.replay(self._minds, rows, given, mask, found)
        return found

    @contextmanager
    def _forcing(self) -> Iterator[None]:
        try:
            with self._calling_the_rule(self._learning):
                yield
        finally:
            self._mind["draw_forced"], self._mind["draw_blocked"] = False, 0

    def _follow_compiled(self, recording: Recording, found: Matrix) -> None:
        task, moves = recording.task, recording.moves
        follow: Any = self._loops.on_board(task.senses, recording.rules.is_plain).follow
        with self._forcing():
            follow(
                self._minds,
                task.arrays,
                recording.rules_record,
                robot_record(Robot()),
                moves,
                found,
            )

    def _follow_stepwise(self, recording: Recording, found: Matrix) -> None:
        robot, observe, pay = Robot(), observing(recording.task), recording.rules.reward
        walk, size = recording.walk(robot), max(1, _INPUTS_AT_ONCE // self.sizes[0])
        for first in range(0, len(found), size):
            seen, positions = [], []
            for here in islice(walk, size):
                seen.append(observe(robot))
                truncated = here.action == NO_ACTION and not robot.terminated
                outcome = here.reward, here.bumped, not robot.arrived, truncated
                positions.append((here.action, pay, robot.limit, robot.shortest, *outcome))
            rows = slice(first, first + size)
            blocked = BLOCKS[recording.moves["blocked"][rows]]
            replayed = self._replay(np.array(seen), np.array(positions, POSITION), blocked)
            chosen = recording.moves["action"][rows] != NO_ACTION
            found[rows][chosen] = replayed[chosen]

    def steer(self, blocked: int, bonus: Vector, action: int = NO_ACTION) -> None:
        """Make the next draw of `learn` give `action`, or else the best by log chance plus bonus.

        `blocked` has a bit for each action to leave out. This is for running fitted agents, and is
        not part of the public interface. Once steered, an agent must be steered before each step.
        """
        mind = self._mind
        mind["draw_blocked"], mind["draw_bonus"] = BLOCKS[blocked], bonus
        mind["draw_forced"], mind["draw_action"] = True, action

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_mind", "_known_loops", "_layout")
        state = {name: value for name, value in vars(self).items() if name not in derived}
        return state | {"_minds": self._minds.view(np.uint8).tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._new_mind()
        self._minds.view(np.uint8)[:] = np.frombuffer(state["_minds"], np.uint8)
