"""The robot's rule from section 3 of Stamatescu's "Statistical Features in Learning"."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from agents.parameters import Parameters, Positive, Range, Rate, State
from agents.rule import Mind, Rule, Run, Vector, softmax_winner
from agents.search.guarded import StackOption
from agents.vectors import add_scaled, dot
from gridrobot_env.jit import jitable


@jitable
def choose(net: Mind, inputs: Vector) -> int:
    """The winner takes all, and is drawn by the motor neurons' potentials."""
    for action in range(len(net.weights)):
        net.potentials[action] = dot(net.weights[action], inputs)
    return softmax_winner(net, net.potentials, net.noise)


@jitable
def blind_update(net: Mind, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    """Step 4a: Hebb's rule on the present activity. A bump reverses the winner's state."""
    activity = -1.0 if bumped else 1.0
    add_scaled(net.weights[winner], net.a1 * activity, inputs)
    add_scaled(net.trace[winner], activity if net.signed_trace else 1.0, inputs)
    if net.ising_losers:
        for loser in range(len(net.weights)):
            if loser != winner:
                add_scaled(net.weights[loser], -net.a1, inputs)
                add_scaled(net.trace[loser], -1.0, inputs)


@jitable
def reinforce(net: Mind, run: Run) -> None:
    """Step 4b: one number strengthens or weakens all the run's associations alike."""
    signal = net.a2 * success(net, run)
    signal *= net.on_success if signal > 0 else net.on_failure
    for action in range(len(net.weights)):
        add_scaled(net.weights[action], signal, net.trace[action])
        for index in range(len(net.inputs)):
            net.trace[action, index] = 0


@jitable
def success(net: Mind, run: Run) -> float:
    """By how much a run beat the margin: in steps on GridRobot, elsewhere in scaled return."""
    if not run.shortest:
        return net.scale * (run.total - net.margin)
    return net.scale * ((1.2 * run.shortest if math.isnan(net.margin) else net.margin) - run.cost)


class Signs(Parameters):
    """Switches for learning from success or from failure alone."""

    on_success: Rate = Field(1.0, description="multiplies a positive reinforcement")
    on_failure: Rate = Field(1.0, description="multiplies a negative reinforcement")


class HebbianParameters(StackOption, Signs):
    a1: Rate = Field(0.03, description="rate of the blind update")
    a2: Rate = Field(0.008, description="rate of the reinforcement")
    margin: Annotated[float, Field(ge=-1e9, le=1e9)] | None = Field(
        None, description="steps (elsewhere: return) that count as neither good nor bad"
    )
    noise: Positive = Field(1.0, description="temperature of the winner's draw")
    scale: Positive = Field(1.0, description="multiplies the difference from the margin")
    signed_trace: bool = Field(False, description="the trace takes a bump's reversed sign")
    ising_losers: bool = Field(False, description="losing motor neurons are at -1, not silent")

    per_run = ("trace",)
    search_space: ClassVar = {"a1": Range(1e-4, 0.3, log=True), "a2": Range(1e-6, 0.1, log=True)}

    def state(self, inputs: int, actions: int) -> State:
        layer = ("f8", (actions, inputs))
        own: State = {"weights": layer, "trace": layer, "potentials": ("f8", (actions,))}
        return own | self.stack_fields(inputs, actions)

    def hints(self) -> list[str]:
        source = "from the shortest path" if self.margin is None else "set by hand"
        return [f"a margin {source}", "bumped"]


PAPER = Rule("hebbian", HebbianParameters, choose, blind_update, reinforce)
