"""Hill climbing on the same 84 weights: try a random change, and keep it if it is no worse."""

from typing import ClassVar

from pydantic import Field

from agents.hebbian_agent import NetworkAgent
from agents.parameters import Parameters, Positive, Range, Share, State
from agents.rule import (
    LEARNING,
    Mind,
    Rule,
    Run,
    Vector,
    no_update,
    normal,
    softmax_winner,
    uniform,
)
from agents.vectors import dot
from gridrobot_env.jit import jitable


@jitable
def choose(net: Mind, inputs: Vector) -> int:
    weights = net.candidate if net.mode == LEARNING else net.weights
    for action in range(len(weights)):
        net.potentials[action] = dot(weights[action], inputs)
    return softmax_winner(net, net.potentials, 1.0)


@jitable
def select(net: Mind, run: Run) -> None:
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


class HillClimbingParameters(Parameters):
    step_size: Positive = Field(0.5, description="standard deviation of a weight's change")
    share: Share = Field(0.3, description="share of the weights that a candidate changes")
    trials: int = Field(1, ge=1, le=10**6, description="runs that a candidate gets")
    fading: Share = Field(0.02, description="how fast the record gives way to worse results")
    decay: Share = Field(0.005, description="how much a candidate shrinks all weights")

    search_space: ClassVar = {
        "step_size": Range(0.05, 5, log=True),
        "share": Range(0.02, 1, log=True),
        "trials": [1, 2, 4],
        "fading": Range(0.002, 0.5, log=True),
        "decay": Range(1e-4, 0.1, log=True),
    }
    first_trial: ClassVar = {
        "step_size": 0.5,
        "share": 0.3,
        "trials": 1,
        "fading": 0.02,
        "decay": 0.005,
    }

    def state(self, inputs: int, actions: int) -> State:
        layers = dict.fromkeys(("weights", "candidate"), ("f8", (actions, inputs)))
        numbers = {"best": "f8", "earned": "f8", "tried": "i8", "measured": "?"}
        return {**layers, "potentials": ("f8", (actions,)), **numbers}


class HillClimbingAgent(NetworkAgent):
    RULE = Rule("hill-climbing", HillClimbingParameters, choose, no_update, select)
