"""The agent `self-modifying`: the machine, with an instruction for each action and one to sense."""

import numpy as np
from numpy.typing import NDArray

from agents.base import RuleAgent
from agents.parameters import State
from agents.rule import GREEDY, Mind, Rule, Run, Vector, uniform
from agents.search.machine import (
    POINTER,
    TASK,
    MachineParameters,
    arities,
    chances_of,
    count_payoff,
    describe_policy,
    execute,
    make_uniform,
    store,
)
from agents.search.stack import Checkpoint, check_stack, elapse, survivors
from gridrobot_env.checks import whole
from gridrobot_env.jit import jitable

SENSE, ACT = TASK, TASK + 1
_ARITIES = arities(2, 0)
# Instructions in a row without an action, after which one is drawn: thinking must end.
LONGEST_THOUGHT = 1000
# With more, the chances would start too near their floor for any to be raised.
MOST_ACTIONS = 100


@jitable
def choose(mind: Mind, inputs: Vector) -> int:
    """Execute instructions until one of them is an action."""
    if not 0 <= mind.working[POINTER] < len(mind.policy):  # a state given to `predict`
        mind.working[POINTER] = 0
    for _ in range(LONGEST_THOUGHT):
        code, register, sensor = execute(mind, _ARITIES)
        if code >= ACT:
            return code - ACT
        if code == SENSE:
            store(mind, register, int(inputs[sensor % len(inputs)] > 0))
    return 0 if mind.mode == GREEDY else int(uniform(mind) * mind.actions)


@jitable
def collect(mind: Mind, inputs: Vector, action: int, bumped: bool, reward: float) -> None:
    elapse(mind, 0, reward)


@jitable
def end_run(mind: Mind, run: Run) -> None:
    count_payoff(mind)


class SelfModifyingParameters(MachineParameters):
    def state(self, inputs: int, actions: int) -> State:
        return self.machine_state(1 + whole("the number of actions", actions, 1, MOST_ACTIONS))


class SelfModifyingAgent(RuleAgent):
    """A policy whose own instructions change it, under the success-story stack."""

    RULE = Rule("self-modifying", SelfModifyingParameters, choose, collect, end_run)

    def prepare(self) -> None:
        make_uniform(self.mind["policy"])

    @property
    def policy(self) -> NDArray[np.float64]:
        """A copy of the probabilities: a row for each cell, a column for each instruction."""
        return chances_of(self.mind["policy"])

    @property
    def survivors(self) -> list[Checkpoint]:
        return survivors(self.mind)

    def describe(self) -> str:
        actions = [f"act-{action}" for action in range(self.sizes[1])]
        return describe_policy(self.mind, ["sense", *actions])

    def check_loaded(self) -> None:
        check_stack(self.mind)
