"""A three-factor rule: what fired together leaves a fading trace, which reward makes lasting."""

from typing import Any

from agents import Rule, RuleAgent
from agents.parameters import Parameters, Positive, Rate, State, learned, scratch
from agents.rule import Run, Vector, softmax_winner
from agents.runtime.vectors import add_scaled, dot


class Settings(Parameters):
    tau: Positive = 30.0  # the trace's time constant, in steps
    rate: Rate = 0.05

    def state(self, inputs: int, actions: int) -> State:
        layer = {"weights": learned(actions, inputs), "trace": scratch(actions, inputs)}
        return {**layer, "chances": scratch(actions), "usual": learned()}


def choose(net: Any, inputs: Vector) -> int:
    for action in range(net.actions):
        net.chances[action] = dot(net.weights[action], inputs)
    return softmax_winner(net, net.chances, 1.0)  # which leaves the chances there


def associate(net: Any, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    for action in range(net.actions):
        add_scaled(net.trace[action], -min(1, 1 / net.tau), net.trace[action])
        add_scaled(net.trace[action], (action == winner) - net.chances[action], inputs)


def reinforce(net: Any, run: Run) -> None:
    net.weights += net.rate * (run.total - net.usual) * net.trace
    net.usual += 0.1 * (run.total - net.usual)
    net.trace[:] = 0


class ThreeFactor(RuleAgent):
    RULE = Rule("three-factor", Settings, choose, associate, reinforce, jit=True)
