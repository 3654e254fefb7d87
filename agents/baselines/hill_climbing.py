"""Hill climbing on the same 84 weights: try a random change, and keep it if it is no worse."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from agents.parameters import Positive, Range, Rate, Share, State, learned
from agents.rule import (
    LEARNING,
    Matrix,
    Rule,
    Run,
    Vector,
    built_in,
    no_update,
    normal,
    softmax_winner,
    uniform,
)
from agents.runtime.agent import RuleAgent
from agents.runtime.coding import SEARCH_SPACE
from agents.runtime.network import CodedLayer, Layer, excite
from gridrobot_env.support.jit import jitable


@jitable
def choose(net: Net, inputs: Vector) -> int:
    excite(net, net.candidate if net.mode == LEARNING else net.weights, inputs)
    return softmax_winner(net, net.potentials, 1.0)


@jitable
def select(net: Net, run: Run) -> None:
    net.tried += 1
    net.earned += run.total
    if net.tried < net.trials:
        return
    result = net.earned / net.tried
    better = result >= net.best or not net.measured
    # The record fades towards recent results: it may have been luck, or on another board.
    net.best = result if better else net.best + net.fading * (result - net.best)
    net.tried, net.earned, net.measured = 0, 0.0, True
    for action in range(len(net.weights)):
        for index in range(len(net.inputs)):
            if better:
                net.weights[action, index] = net.candidate[action, index]
            change = net.step_size * normal(net) if uniform(net) < net.share else 0.0
            net.candidate[action, index] = (1 - net.decay) * net.weights[action, index] + change


class HillClimbingParameters(CodedLayer):
    constant: Rate = 0.406
    recency: Share = 0.874
    silent_free: bool = False
    step_size: Positive = Field(0.67, description="standard deviation of a weight's change")
    share: Share = Field(0.0379, description="share of the weights that a candidate changes")
    trials: int = Field(4, ge=1, le=10**6, description="runs that a candidate gets")
    fading: Share = Field(0.0523, description="how fast the record gives way to worse results")
    decay: Share = Field(0.0328, description="how much a candidate shrinks all weights")

    synapses = ("weights", "candidate")
    search_space: ClassVar = SEARCH_SPACE | {
        "constant": Range(0.1, 0.6),
        "step_size": Range(0.4, 2.5, log=True),
        "share": Range(0.01, 0.1, log=True),
        "trials": [1, 2, 4],
        "fading": Range(0.01, 0.1, log=True),
        "decay": Range(0.01, 0.1, log=True),
    }
    first_trial: ClassVar = {
        "silent_free": False,
        "recency": 0.94,
        "constant": 0.415,
        "step_size": 1.05,
        "share": 0.0272,
        "trials": 4,
        "fading": 0.0478,
        "decay": 0.0536,
    }

    def state(self, inputs: int, actions: int) -> State:
        return {
            **super().state(inputs, actions),
            "candidate": learned(actions, inputs),
            "best": learned(),
            "earned": learned(),
            "tried": learned(dtype=int),
            "measured": learned(dtype=bool),
        }


class HillClimbingAgent(RuleAgent):
    RULE = built_in(Rule("hill-climbing", HillClimbingParameters, choose, no_update, select))


if TYPE_CHECKING:

    class Net(Layer, HillClimbingParameters):
        candidate: Matrix
        best: float
        earned: float
        tried: int
        measured: bool
