"""A Hebbian rule that needs no margin, and is not told when the test changes.

Each weight changes only through its own two neurons and signals common to all. A motor neuron
knows whether it won, and what chance it had.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from agents.hebbian.paper import Signs
from agents.parameters import Range, Rate, Share, State, carried, learned, scratch
from agents.rule import Integers, Matrix, Rule, Run, Vector, built_in, softmax_winner
from agents.runtime.network import CodedLayer, Layer, associate, excite
from agents.runtime.stack import StackOption
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.jit import jitable


@jitable
def choose(net: Net, inputs: Vector) -> int:
    """As in the paper, but the last winner's threshold is still lowered: moves tend to go on."""
    excite(net, net.weights, inputs)
    if 0 < net.working[0] <= len(net.weights):
        net.potentials[net.working[0] - 1] += net.persistence
    winner = softmax_winner(net, net.potentials, 1.0)
    net.working[0] = winner + 1
    return winner


@jitable
def blind_update(net: Net, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    """Habituation: a move weakens its link to the walls in view, most of all if it bumps.

    So a robot that is stuck or circling tries something else within the same run.
    """
    chances, bumped = net.potentials, bumped and net.use_bumped
    weakening = net.bump_rate if bumped else net.fatigue + net.doubt * (1 - chances[winner])
    for action in range(len(chances)):
        won = 1.0 if action == winner else 0.0
        change = -weakening * (won - net.blind_centre * chances[action])
        associate(net, net.weights[action], change, net.count - 1)  # the constant is spared
        associate(net, net.trace[action], won - net.trace_centre * chances[action], net.count)
    if bumped:
        net.working[0] = 0


@jitable
def reinforce(net: Net, run: Run) -> None:
    """The margin is the running mean. A better run is strengthened; a failure fades all weights."""
    if not net.experienced:
        net.usual, net.experienced = run.cost, True
    gain = net.usual - run.cost
    net.spread += net.spread_rate * (abs(gain) - net.spread)
    signal = 0.0
    if gain > 0:
        signal = net.on_success * net.a2 / net.steps * gain / (net.spread + 1e-3 * abs(net.usual))
    net.usual -= net.mean_rate * gain
    kept = (1 - net.leak) * (max(1 - net.on_failure * net.forgetting, 0) if run.failed else 1)
    for action in range(len(net.weights)):
        for index in range(len(net.inputs)):
            net.weights[action, index] *= kept
            if signal:
                trace = net.trace[action, index]
                net.weights[action, index] += signal * trace / (1 + net.saturation * abs(trace))
            net.trace[action, index] = 0


class AdaptiveParameters(CodedLayer, StackOption, Signs):
    silent_free: bool = Field(True, description="a free cell is an input of 0, not of -1")
    recency: Share = Field(0.79, description="an input's strength, against one a step newer")
    constant: Rate = Field(0.35, description="the constant input")
    persistence: Rate = Field(4.6, description="added to the last winner, unless it bumped")
    bump_rate: Rate = Field(1.15, description="blind weakening of a move that bumps")
    fatigue: Rate = Field(0.006, description="blind weakening of any other move")
    doubt: Rate = Field(0.17, description="more of that, times the chance of another move")
    blind_centre: Share = Field(0.27, description="share of its chance taken off an activity")
    trace_centre: Share = Field(0.989, description="the same in the trace; below 1, habits grow")
    a2: Rate = Field(25.8, description="rate of the reinforcement")
    saturation: Rate = Field(0.535, description="a trace counts for at most 1 / saturation")
    mean_rate: Share = Field(0.15, description="rate of the running mean of steps")
    spread_rate: float = Field(0.41, ge=1e-6, le=1, description="rate of their running spread")
    forgetting: Share = Field(0.024, description="share of all weights lost in a failed run")
    leak: Share = Field(0.0002, description="share lost in any run, which bounds them")
    use_bumped: bool = Field(True, description="false ignores bumps, as a control")

    # The values that the rule was designed with. Tuning looks within 5% of them.
    first_trial: ClassVar = {
        "constant": 0.35,
        "persistence": 4.6,
        "bump_rate": 1.15,
        "fatigue": 0.006,
        "doubt": 0.17,
        "blind_centre": 0.27,
        "a2": 25.8,
        "saturation": 0.535,
        "mean_rate": 0.15,
        "spread_rate": 0.41,
        "forgetting": 0.024,
    }
    search_space: ClassVar = {k: Range(0.95 * v, 1.05 * v) for k, v in first_trial.items()}

    @classmethod
    def defaults_for(cls, env: Any) -> dict[str, Any]:
        """Habituation and persistence suit inputs that are on or off, and harm measurements."""
        if env.observation_space.dtype.kind != "f" or isinstance(env.unwrapped, GridRobotEnv):
            return {}
        off = dict.fromkeys(("persistence", "fatigue", "doubt"), 0.0)
        return {**off, "trace_centre": 1.0, "a2": 45.0, "constant": 0.1}

    def state(self, inputs: int, actions: int) -> State:
        numbers = {"usual": learned(), "spread": learned(), "experienced": learned(dtype=bool)}
        memory = {"trace": scratch(actions, inputs), "working": carried(1, dtype=int)}
        return {**super().state(inputs, actions), **memory, **numbers}

    def hints(self) -> list[str]:
        return ["bumped"] if self.use_bumped else []


ADAPTIVE = built_in(Rule("hebbian-adaptive", AdaptiveParameters, choose, blind_update, reinforce))


if TYPE_CHECKING:

    class Net(Layer, AdaptiveParameters):
        trace: Matrix
        working: Integers
        usual: float
        spread: float
        experienced: bool
