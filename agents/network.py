"""One layer of weights: what the agents that have it share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from agents.base import RuleAgent
from agents.coding import Coding
from agents.parameters import Rate, State
from agents.rule import Mind, Vector
from agents.training import Env
from gridrobot_env.jit import jitable


class CodedLayer(Coding):
    """The parameters of a layer whose inputs are recoded, and are then mostly silent."""

    constant: Rate = Field(1.0, description="the constant input")

    def state(self, inputs: int, actions: int) -> State:
        vectors = dict.fromkeys(("gains", "shifts", "activity"), ("f8", (inputs,)))
        layer: State = {"weights": ("f8", (actions, inputs)), "potentials": ("f8", (actions,))}
        return {**layer, **vectors, "active": ("u4", (inputs,)), "count": "u4"}


@jitable
def excite(net: Mind, weights: Any, inputs: Vector) -> None:
    """Set the motor neurons' potentials, and list the inputs that are not silent.

    The first `count` of `active` are their indices, and of `activity` their values. The constant
    input comes last.
    """
    count = 0
    for action in range(len(weights)):
        net.potentials[action] = 0
    for index in range(len(inputs)):
        value = net.gains[index] * inputs[index] + net.shifts[index]
        if value != 0 or index == len(inputs) - 1:
            net.active[count], net.activity[count] = index, value
            count += 1
            for action in range(len(weights)):
                net.potentials[action] += weights[action, index] * value
    net.count = count


@jitable
def associate(net: Mind, row: Vector, rate: float, count: int) -> None:
    """`row += rate * inputs`, over the first `count` active inputs."""
    for entry in range(count):
        row[net.active[entry]] += rate * net.activity[entry]


class NetworkAgent(RuleAgent):
    """An agent whose policy is one layer of weights."""

    def set_env(self, env: Env) -> None:
        super().set_env(env)
        if isinstance(self.parameters, CodedLayer) and not self.mind["gains"].any():
            gains, shifts = self.parameters.coding(env, self.sizes[0])
            self.mind["gains"] = [*gains, self.parameters.constant]
            self.mind["shifts"] = [*shifts, 0]

    @property
    def weights(self) -> NDArray[np.float64]:
        """A row for each action, a column for each input and the constant. A live view."""
        weights: NDArray[np.float64] = self.mind["weights"]
        return weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        given = np.asarray(values, np.float64)
        if given.shape != self.weights.shape or not np.isfinite(given).all():
            raise ValueError(f"weights must be finite numbers of the shape {self.weights.shape}")
        self.weights[:] = given
