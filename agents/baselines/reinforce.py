"""Williams's REINFORCE on the Hebbian agent's 84 weights, with a baseline and an entropy bonus."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from agents.parameters import Positive, Range, Rate, Share, State, learned, scratch
from agents.rule import Matrix, Rule, Run, Vector, built_in, softmax_winner
from agents.runtime.agent import RuleAgent
from agents.runtime.coding import SEARCH_SPACE
from agents.runtime.network import CodedLayer, Layer, associate, excite
from agents.runtime.vectors import touched, touched_count
from gridrobot_env.support.jit import jitable


@jitable
def choose(net: Net, inputs: Vector) -> int:
    excite(net, net.weights, inputs)
    return softmax_winner(net, net.potentials, 1.0)


@jitable
def accumulate(net: Net, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    """Add up the gradients of the choice's log-chance and of the policy's entropy."""
    chances = net.potentials
    entropy = 0.0
    for action in range(len(chances)):
        if chances[action] > 0:
            entropy -= chances[action] * math.log(chances[action])
    for action in range(len(chances)):
        chance = chances[action]
        associate(net, net.trace[action], (action == winner) - chance, net.count)
        if chance > 0:
            associate(
                net, net.spread_out[action], -chance * (math.log(chance) + entropy), net.count
            )


@jitable
def ascend(net: Net, run: Run) -> None:
    net.runs += 1
    rate = max(net.baseline_rate, 1 / net.runs)
    advantage = run.total - net.baseline if net.runs > 1 else 0.0
    net.baseline += rate * (run.total - net.baseline)
    net.variance += rate * (advantage**2 - net.variance)
    advantage /= math.sqrt(net.variance) + net.least_spread
    step = net.learning_rate / max(net.steps, 1) ** net.length_power
    for action in range(len(net.weights)):
        for entry in range(touched_count(net)):
            index = touched(net, entry)
            gradient = advantage * net.trace[action, index]
            gradient += net.entropy * net.spread_out[action, index]
            net.weights[action, index] += step * gradient
            net.trace[action, index] = net.spread_out[action, index] = 0


class ReinforceParameters(CodedLayer):
    constant: Rate = 0.523
    recency: Share = 0.921
    silent_free: bool = False
    learning_rate: Rate = 0.00975
    baseline_rate: Share = Field(0.122, description="rate of the running mean of returns")
    least_spread: Positive = Field(
        0.00974, description="added to the spread that divides advantages"
    )
    length_power: Share = Field(0.0509, description="0 sums a run's gradients, 1 averages them")
    entropy: Rate = Field(0.0929, description="weight of the entropy bonus")

    search_space: ClassVar = SEARCH_SPACE | {
        "constant": Range(0.4, 0.9),
        "learning_rate": Range(0.008, 0.05, log=True),
        "baseline_rate": Range(0.1, 0.4, log=True),
        "least_spread": Range(0.005, 0.05, log=True),
        "length_power": Range(0, 0.2),
        "entropy": Range(0.025, 0.12, log=True),
    }
    first_trial: ClassVar = {
        "silent_free": False,
        "recency": 1.0,
        "constant": 0.604,
        "learning_rate": 0.0153,
        "baseline_rate": 0.228,
        "least_spread": 0.0135,
        "length_power": 0.048,
        "entropy": 0.0544,
    }

    def state(self, inputs: int, actions: int) -> State:
        numbers = {"baseline": learned(), "variance": learned(), "runs": learned(dtype=int)}
        layers = dict.fromkeys(("trace", "spread_out"), scratch(actions, inputs))
        return {**super().state(inputs, actions), **layers, **numbers}


class ReinforceAgent(RuleAgent):
    RULE = built_in(Rule("reinforce", ReinforceParameters, choose, accumulate, ascend))


if TYPE_CHECKING:

    class Net(Layer, ReinforceParameters):
        trace: Matrix
        spread_out: Matrix
        baseline: float
        variance: float
        runs: int
