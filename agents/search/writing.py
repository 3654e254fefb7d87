"""The writing task: 30 variables, each of which should hold its own index.

Every 1,000 of the machine's time steps, the number of right variables is paid, and all are set to
zero. Thinking uses up the time, so this is no Gymnasium environment, where only acting does.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.parameters import State, learned
from agents.runtime.stack import Checkpoint, elapse, survivors
from agents.runtime.state import layout_of
from agents.runtime.streams import streams_of
from agents.search.machine import (
    TASK,
    MachineParameters,
    arities,
    count_payoff,
    describe_policy,
    execute,
    fetch,
    make_uniform,
    store,
)
from gridrobot_env.support.checks import whole
from gridrobot_env.support.jit import kernel

VARIABLES = 30
PERIOD = 1000
WRITE, READ = TASK, TASK + 1
_ARITIES = arities(2, 2)
_CHUNK = 1000  # payoffs between returns to Python, which lets Ctrl-C through


def _work(minds: Any, payoffs: Any) -> None:
    mind = minds[0]
    variables = mind.variables
    for number in range(len(payoffs)):
        mind.due += PERIOD
        while mind.time < mind.due:
            code, register, address = execute(mind, _ARITIES)
            index = fetch(mind, address)
            if code >= TASK and 0 <= index < VARIABLES:
                if code == WRITE:
                    variables[index] = fetch(mind, register)
                else:
                    store(mind, register, variables[index])
        payoff = 0
        for index in range(VARIABLES):
            payoff += variables[index] == index
            variables[index] = 0
        payoffs[number] = payoff
        elapse(mind, 0, payoff)
        count_payoff(mind)


@cache
def _compiled(mind: np.dtype[Any]) -> Any:
    return kernel(_work, str(mind))


class WritingParameters(MachineParameters):
    def state(self, inputs: int, actions: int) -> State:
        return self.machine_state(2) | {
            "variables": learned(VARIABLES, dtype=int),
            "due": learned(dtype=int),
        }


class WritingTask:
    """One life of the self-modifying policy on the task. It takes `self-modifying`'s parameters."""

    def __init__(self, seed: int | None = None, **parameters: Any) -> None:
        self.parameters = WritingParameters.checked(parameters)
        self._minds = layout_of(self.parameters, 1, 1).new_mind()
        (self.mind["stream"],) = streams_of(seed, 1)
        make_uniform(self.mind["policy"])

    @property
    def mind(self) -> Any:
        return self._minds[0]

    def run(self, payoffs: int) -> NDArray[np.uint8]:
        """Live on for this many payoffs, and return them."""
        paid = np.empty(whole("payoffs", payoffs, 0, 10**9), np.uint8)
        for first in range(0, len(paid), _CHUNK):
            _compiled(self.mind.dtype)(self._minds, paid[first : first + _CHUNK])
        return paid

    @property
    def survivors(self) -> list[Checkpoint]:
        return survivors(self.mind)

    def describe(self) -> str:
        return describe_policy(self.mind, ["write", "read"])
