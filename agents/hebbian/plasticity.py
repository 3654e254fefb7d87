"""The plasticity that `hebbian-adaptive` and `hebbian-memory` share.

The numbers in brackets are those of the equations in docs/hebbian.md. Each synapse has a lasting
weight W, and a habituation H and a trace T that last for one run. The columns of all three are the
observation, the constant, the last move, and then any cells that a rule adds.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from agents.hebbian.paper import Signs
from agents.parameters import Positive, Rate, Share, State, carried, learned, scratch
from agents.rule import LEARNING, Integers, Matrix, Run, Vector
from agents.runtime.network import CodedLayer, Layer, recode
from agents.runtime.stack import StackOption
from gridrobot_env.senses import Senses
from gridrobot_env.support.jit import jitable

ROUNDING = 1e-10  # two returns count as equal if they differ by a smaller share


def initialise(net: Net, rng: np.random.Generator) -> None:
    net.arousal = 1.0


@jitable
def sense(net: Net, inputs: Vector) -> int:
    """(1) List the active inputs. Returns the last move, or -1."""
    recode(net, inputs)
    net.sensed = net.count - 1
    if not net.known_size:
        _scale(net, inputs)
    last = net.working[0] - 1
    if not 0 <= last < len(net.potentials):
        return -1
    if net.feedback:
        turn_on(net, len(inputs) + last, net.feedback)
    return int(last)


@jitable
def _scale(net: Net, inputs: Vector) -> None:
    """An input of unknown size counts relative to the largest that it has been."""
    for entry in range(net.sensed):
        index = net.active[entry]
        if net.mode == LEARNING:
            net.peaks[index] = max(net.peaks[index], abs(inputs[index]))
        if net.peaks[index] > 0:
            net.activity[entry] /= net.peaks[index]


@jitable
def turn_on(net: Net, column: int, activity: float) -> None:
    net.active[net.count], net.activity[net.count] = column, activity
    net.count += 1


@jitable
def excite(net: Net) -> None:
    """(2) Set the motor neurons' potentials. A frozen agent has no habituation."""
    learning, sensed, energy = net.mode == LEARNING, net.sensed, 0.0
    for action in range(len(net.potentials)):
        net.potentials[action] = 0
    for entry in range(net.count):
        column, activity = net.active[entry], net.activity[entry]
        energy += activity**2 if entry < sensed else 0.0
        for action in range(len(net.potentials)):
            tired = net.habituation[action, column] if learning else 0.0
            net.potentials[action] += (net.weights[action, column] + tired) * activity
    net.energy = energy


@jitable
def blind_update(net: Net, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    """(3) The winner habituates to what was sensed, and a bump weakens it. All keep a trace."""
    sensed, used, chances = net.sensed, net.used_count, net.potentials  # as the draw left them
    damping = 1 / (1 + net.energy)
    net.stopped = bumped and net.use_bumped
    if net.stopped:
        # A move that it was sure of may only have slipped, so that is blamed less.
        blame = net.bump_rate * damping * (1 - chances[winner])
        for entry in range(sensed):
            if not net.is_past[net.active[entry]]:
                net.weights[winner, net.active[entry]] -= blame * net.activity[entry]
    fatigue = net.fatigue * damping
    for entry in range(net.count):
        column, activity = net.active[entry], net.activity[entry]
        net.habituation[winner, column] -= fatigue * activity if entry < sensed else 0.0
        for action in range(len(chances)):
            net.trace[action, column] += ((action == winner) - chances[action]) * activity
        net.used[used] = column
        used += 1 - net.is_used[column]
        net.is_used[column] = 1
    net.used_count = used
    net.run_energy += net.energy


@jitable
def _surprise(net: Net, total: float) -> float:
    """(4) By how many spreads the run beat the usual return."""
    gain = total - net.usual if net.runs else 0.0
    net.runs += 1
    rate = max(net.mean_rate, 1 / net.runs)
    if abs(gain) <= ROUNDING * (abs(total) + net.spread):
        gain, net.usual = 0.0, total
    net.usual += rate * gain
    net.spread = math.hypot(math.sqrt(1 - rate) * net.spread, math.sqrt(rate) * gain)
    return float(gain / net.spread) if net.spread else 0.0


@jitable
def reinforce(net: Net, run: Run) -> None:
    end_run(net, run, False)


@jitable
def end_run(net: Net, run: Run, strict: bool) -> None:
    """(5) One number moves all the run's traces into the weights.

    A run is stuck if a limit cut it and, unless `strict`, it earned no more than usual. Such a run
    also weakens what it used, leaves some of its habituation, and (6) restores the arousal.
    """
    surprise = _surprise(net, run.total)
    stuck = run.truncated and (strict or surprise <= 0)
    advantage = surprise / net.steps**net.length_power * (net.punishment if surprise < 0 else 1.0)
    damping = 1 / (1 + net.run_energy / net.steps)
    rate = net.a2 * damping * advantage * (net.on_success if advantage > 0 else net.on_failure)
    kept = max(1 - net.forgetting * net.on_failure, 0.0) if stuck else 1.0
    consolidated = net.consolidation if stuck else 0.0
    actions = len(net.potentials)
    for entry in range(net.used_count):
        column, size, strength = net.used[entry], 0.0, 0.0
        for action in range(actions):
            size += net.trace[action, column] ** 2
            strength += abs(net.weights[action, column])
        # A rare, clear success makes a large change, and steady noise makes small ones.
        net.sizes[column] = (1 - net.size_decay) * net.sizes[column] + advantage**2 * size
        step = rate / math.sqrt(net.sizes[column] + net.size_floor)
        # An input with strong synapses changes most, so those that tell nothing stay weak.
        step *= 1 + net.growth * min(strength / actions, 1.0)
        for action in range(actions):
            change = step * net.trace[action, column]
            change += consolidated * net.habituation[action, column]
            net.weights[action, column] = kept * net.weights[action, column] + change
            net.trace[action, column] = net.habituation[action, column] = 0
        net.is_used[column] = 0
    net.used_count, net.run_energy = 0, 0.0
    net.arousal = 1.0 if stuck else (1 - net.calming) * net.arousal


class Plasticity(CodedLayer, StackOption, Signs):
    """The defaults are those of `hebbian-adaptive`."""

    silent_free: bool = Field(True, description="a free cell is an input of 0, not of -1")
    constant: Rate = Field(0.756, description="the constant input")
    feedback: Rate = Field(0.0, description="the input that tells the last move")
    persistence: Rate = Field(5.83, description="at full arousal, the bonus for repeating a move")
    fatigue: Rate = Field(0.187, description="habituation of a move, for the rest of the run")
    bump_rate: Rate = Field(3.51, description="lasting weakening of a move that bumps")
    use_bumped: bool = Field(True, description="false ignores bumps, as a control")
    mean_rate: Share = Field(0.143, description="rate of the returns' running mean and spread")
    punishment: Rate = Field(0.415, description="multiplies an advantage below zero")
    length_power: Share = Field(0.552, description="the run's steps to this power divide it")
    a2: Rate = Field(0.368, description="rate of the reinforcement")
    size_decay: Share = Field(0.113, description="decay of an input's sum of squared changes")
    size_floor: Positive = Field(
        0.00824, description="added to that sum, whose root divides a change"
    )
    growth: Rate = Field(4.91, description="a change is times 1 + growth × its input's strength")
    consolidation: Share = Field(0.527, description="share of a stuck run's habituation that lasts")
    forgetting: Share = Field(0.0, description="share of its used weights that a stuck run loses")
    calming: Share = Field(0.0031, description="share of the arousal lost in any other run")

    synapses: ClassVar = ("weights", "habituation")

    def cells(self) -> tuple[int, int]:
        """How many inputs a rule adds, and how many of those can be on at once."""
        return 0, 0

    def state(self, inputs: int, actions: int) -> State:
        added, on = self.cells()
        columns, active = inputs + actions + added, inputs + 1 + on
        return {
            **super().state(inputs, actions),
            "weights": learned(actions, columns),
            "sizes": learned(columns),
            "peaks": learned(inputs),
            "is_past": learned(inputs, dtype=np.uint8),
            **dict.fromkeys(("usual", "spread", "arousal"), learned()),
            "runs": learned(dtype=int),
            "known_size": learned(dtype=bool),
            "working": carried(1, dtype=int),
            **dict.fromkeys(("habituation", "trace"), scratch(actions, columns)),
            **dict.fromkeys(("energy", "run_energy"), scratch()),
            "stopped": scratch(dtype=bool),
            "activity": scratch(active),
            "active": scratch(active, dtype=np.uint32),
            "used": scratch(columns + 1, dtype=np.uint32),
            "is_used": scratch(columns, dtype=np.uint8),
            **dict.fromkeys(("sensed", "used_count"), scratch(dtype=np.uint32)),
        }

    def fit_to(self, mind: Any, senses: Senses | None) -> None:
        super().fit_to(mind, senses)
        mind["known_size"] = senses is not None and senses.size == len(mind["inputs"]) - 1
        if senses is not None:
            mind["is_past"][: senses.size] = senses.ages > 0

    def hints(self) -> list[str]:
        return ["bumped"] * self.use_bumped


if TYPE_CHECKING:

    class Net(Layer, Plasticity):
        habituation: Matrix
        trace: Matrix
        sizes: Vector  # for each input, the decaying sum of its synapses' squared changes
        known_size: bool  # all inputs are GridRobot's senses, whose size is known
        peaks: Vector  # the largest magnitude that each input has had
        is_past: Integers  # for each input, whether it remembers an earlier step
        working: Integers  # the last move, plus 1
        stopped: bool  # the last move that it learned from bumped
        sensed: int  # how many of the active inputs belong to the observation
        energy: float  # the sum of their squares
        run_energy: float  # and its sum over the run
        used: Integers  # the first `used_count` are the columns that were on in this run
        used_count: int
        is_used: Integers
        runs: int
        usual: float  # the running mean of the returns
        spread: float
        arousal: float  # from 0 to 1; it multiplies the persistence
