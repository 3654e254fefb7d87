"""Levin search as a rule, and its adaptive form (Wiering and Schmidhuber, 1996).

Each trial of a program is a run in the environment.
"""

from typing import ClassVar

from pydantic import Field

from agents.parameters import Parameters, Range, State
from agents.rule import GIVE_UP, GREEDY, LEARNING, Mind, Rule, Run, Vector, no_update, uniform
from agents.search.enumeration import (
    LONGEST_ALLOWANCE,
    enumeration_state,
    favour,
    matrix_shape,
    next_trial,
    start_search,
)
from agents.search.programs import ADDRESS, EXECUTED, HEADING, JUMP, TAKEN, TIME, WALKING, next_move
from agents.search.stack import MAX_CAPACITY, begin, elapse, evaluate, remember, stack_state
from gridrobot_env.jit import jitable


@jitable
def choose(mind: Mind, inputs: Vector) -> int:
    """The next move of the program on trial, or else of the one that was found."""
    state = mind.working
    if mind.mode != LEARNING:
        return _frozen_move(mind, inputs)
    if mind.searching:
        return next_move(mind.trial, mind.trial_length, state, inputs, mind.allowance)
    return next_move(mind.found, mind.found_length, state, inputs, LONGEST_ALLOWANCE)


@jitable
def _frozen_move(mind: Mind, inputs: Vector) -> int:
    """A frozen run cannot give up: with no program, or past its end, the robot walks at random."""
    state, move = mind.working, GIVE_UP
    # The state comes from the caller of `predict`, and may be another program's.
    if 0 <= state[ADDRESS] < mind.found_length:
        state[HEADING] &= 3
        state[WALKING] = state[WALKING] != 0 and mind.found[state[ADDRESS]] < JUMP
        move = next_move(mind.found, mind.found_length, state, inputs, LONGEST_ALLOWANCE)
    if move != GIVE_UP:
        return move
    return 0 if mind.mode == GREEDY else int(uniform(mind) * mind.actions)


@jitable
def search(mind: Mind, run: Run) -> None:
    """The reinforcement of plain search."""
    if _judge(mind, run):
        next_trial(mind)


@jitable
def search_and_adapt(mind: Mind, run: Run) -> None:
    """The stack's time is that of searching, and its reward 1 for each program found.

    The matrix has no part in what a found program goes on to earn.
    """
    if mind.searching:
        elapse(mind, mind.working[TIME], 0.0 if run.failed else 1.0)
        if not run.failed:
            _adapt(mind)
    if not _judge(mind, run):
        return
    if mind.stack and mind.search_steps >= mind.patience and evaluate(mind, mind.matrix):
        start_search(mind)
    else:
        next_trial(mind)


@jitable
def _judge(mind: Mind, run: Run) -> bool:
    """Keep a program that arrived, and drop one that no longer does. True after a failed trial."""
    mind.instructions += mind.working[EXECUTED]
    if not mind.searching:
        mind.failures = mind.failures + 1 if run.failed else 0
        if mind.failures > mind.retries:
            search_anew(mind)
        return False
    mind.search_steps += mind.steps
    mind.trials += 1
    if not run.failed:
        for address in range(mind.trial_length):
            mind.found[address] = mind.trial[address]
        mind.found_length, mind.searching, mind.failures = mind.trial_length, False, 0
        mind.solved += 1
    return run.failed


@jitable
def search_anew(mind: Mind) -> None:
    mind.searching, mind.search_steps, mind.trials = True, 0, 0
    start_search(mind)


@jitable
def _adapt(mind: Mind) -> None:
    """One modification process: make the program on trial likelier."""
    if mind.stack and not begin(mind, mind.matrix, mind.trial_length):
        return
    for address in range(mind.trial_length):
        if mind.stack:
            remember(mind, mind.matrix, address)
        favour(mind.matrix[address], mind.trial[address], mind.gamma)


class LevinParameters(Parameters):
    c: float = Field(0.02, ge=1e-6, le=1e6, description="a program runs for P·T/c steps at most")
    max_length: int = Field(12, ge=1, le=64, description="the most instructions in a program")
    retries: int = Field(
        2, ge=0, le=10**6, description="failed runs in a row that a found program is forgiven"
    )

    def state(self, inputs: int, actions: int) -> State:
        counts = ("found_length", "failures", "solved", "search_steps", "trials", "instructions")
        return {
            **enumeration_state(self.max_length),
            **dict.fromkeys((*counts, "board"), "i8"),
            "searching": "?",
            "found": ("i8", (self.max_length,)),
            "working": ("i8", (TAKEN + self.max_length,)),
        }

    def hints(self) -> list[str]:
        return ["what the sensors mean", "when the board changes", "may end a run early"]


class AdaptiveLevinParameters(LevinParameters):
    gamma: float = Field(0.3, ge=0, lt=1, description="γ: how far a success moves the matrix")
    stack: bool = Field(False, description="undo adaptations that did not speed up the search")
    patience: int = Field(
        10**6, ge=0, le=10**15, description="steps after which the stack judges a search failed"
    )
    capacity: int = Field(1000, ge=1, le=MAX_CAPACITY, description="rows that the stack holds")

    search_space: ClassVar = {"gamma": Range(0.01, 0.95, log=True), "stack": [False, True]}

    def state(self, inputs: int, actions: int) -> State:
        shape = matrix_shape(self.max_length)
        return super().state(inputs, actions) | stack_state(self.capacity * self.stack, shape)


LEVIN = Rule("levin", LevinParameters, choose, no_update, search)
ADAPTIVE = Rule("adaptive-levin", AdaptiveLevinParameters, choose, no_update, search_and_adapt)
