"""The plasticity that `hebbian-adaptive` and `hebbian-memory` share.

A synapse changes only through its own two neurons, its own variables and signals common to all.
A motor neuron knows whether it won, and what chance it had. Each synapse has a lasting weight, a
habituation that lasts for one run, and a trace. The columns of all three are the observation, the
constant, the last move, and then any cells that a rule adds.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from agents.hebbian.paper import Signs
from agents.parameters import Positive, Rate, Share, State, carried, learned, scratch
from agents.rule import LEARNING, Integers, Matrix, Run, Vector, uniform
from agents.runtime.network import CodedLayer, Layer, recode
from agents.runtime.stack import StackOption
from gridrobot_env.support.jit import jitable

Signed = Annotated[float, Field(ge=-1e6, le=1e6)]

_FRUSTRATION_RATE = 0.05
_ROUNDING = 1e-9  # of the usual return: a smaller spread is not noise of the task's


@jitable
def sense(net: Net, inputs: Vector) -> int:
    """List the active inputs. Returns the last move, or -1."""
    recode(net, inputs)
    net.sensed = net.count - 1
    if not net.known_size:
        _scale(net, inputs)
    last = net.working[0] - 1
    if not 0 <= last < len(net.potentials):
        return -1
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
    """Set the motor neurons' potentials. A frozen agent has no habituation."""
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
    """The winner habituates to what was sensed, most of all on a bump. All keep a trace.

    So a robot that is stuck or circling tries something else within the same run.
    """
    bumped, sensed, used = bumped and net.use_bumped, net.sensed, net.used_count
    weakening, net.stopped = net.bump_rate if bumped else net.fatigue, bumped
    weakening *= net.crowding / (net.crowding + net.energy)
    if bumped:
        for entry in range(sensed):
            lasting = net.bump_kept * weakening * net.activity[entry]
            net.weights[winner, net.active[entry]] -= lasting
        weakening *= 1 - net.bump_kept
    shortfalls = net.potentials  # they held the chances, and now hold chance - won
    shortfalls[winner] -= 1
    for entry in range(net.count):
        column, activity = net.active[entry], net.activity[entry]
        net.habituation[winner, column] -= weakening * activity if entry < sensed else 0.0
        for action in range(len(shortfalls)):
            net.trace[action, column] -= shortfalls[action] * activity
        net.used[used] = column
        used += 1 - net.is_used[column]
        net.is_used[column] = 1
    net.used_count = used
    net.run_energy += net.energy


@jitable
def appraise(net: Net, total: float, failed: bool) -> tuple[float, float]:
    """The two signals common to all: how much better than usual the run was, and how futile.

    Neither depends on the reward's unit or on its zero.
    """
    if not net.experienced:
        net.usual, net.worst, net.experienced = total, total, True
    net.runs += 1
    gain = total - net.usual
    net.usual += max(net.mean_rate, 1 / net.runs) * gain
    net.spread += max(net.spread_rate, 1 / net.runs) * (abs(gain) - net.spread)
    unit = net.spread + _ROUNDING * abs(net.usual)
    advantage = min(max(gain / unit, -net.clip), net.clip) if unit else 0.0
    advantage *= net.punishment if advantage < 0 else 1.0
    advantage += 0.0 if failed else net.optimism

    in_vain = failed or total <= net.worst
    net.worst = min(net.worst, total)
    net.frustration += _FRUSTRATION_RATE * (in_vain - net.frustration)
    futility = net.on_failure * net.frustration**net.patience if in_vain else 0.0
    return advantage / net.steps**net.length_power, futility


@jitable
def reinforce(net: Net, run: Run) -> None:
    """One signal moves all the run's traces into the weights. Futile runs unsettle them."""
    failed = run.failed and net.use_success
    signal, futility = appraise(net, run.total, failed)
    net.reach += (min(net.run_energy / net.horizon, 1.0) - net.reach) / net.runs
    net.reach = 1.0 if failed else net.reach
    rate = net.a2 * net.crowding / (net.crowding + net.run_energy / net.steps)
    rate *= net.on_success if signal > 0 else net.on_failure
    kept = max(1 - net.forgetting * futility, 0.0)
    consolidated = net.consolidation if failed else 0.0
    jolt = 0.0 if failed else net.drift * net.reach * futility

    for entry in range(net.used_count):
        column, size = net.used[entry], 0.0
        for action in range(len(net.potentials)):
            trace = net.trace[action, column]
            net.trace[action, column] = credit = signal * trace / (1 + net.saturation * abs(trace))
            size += credit**2
        net.sizes[column] = (1 - net.size_decay) * net.sizes[column] + size
    for entry in range(net.used_count):
        column = net.used[entry]
        # A rare, clear success makes a large change, and steady noise makes small ones.
        step = rate / math.sqrt(net.sizes[column] + net.size_floor)
        for action in range(len(net.potentials)):
            weight = net.weights[action, column]
            # Strong synapses change most, so inputs that tell nothing stay weak.
            change = net.trace[action, column] * (1 + net.growth * min(abs(weight), net.grown))
            lasting = kept * weight + consolidated * net.habituation[action, column]
            net.weights[action, column] = lasting + step * change
            net.trace[action, column] = net.habituation[action, column] = 0
        net.is_used[column] = 0
    for entry in range(net.used_count if jolt else 0):
        for action in range(len(net.potentials)):
            net.weights[action, net.used[entry]] += jolt * (2 * uniform(net) - 1)
    net.used_count, net.run_energy = 0, 0.0


class Plasticity(CodedLayer, StackOption, Signs):
    """The defaults are those of `hebbian-adaptive`."""

    silent_free: bool = Field(True, description="a free cell is an input of 0, not of -1")
    recency: Share = Field(0.87, description="an input's strength, against one a step newer")
    constant: Rate = Field(0.36, description="the constant input")
    feedback: Rate = Field(0.5, description="the input that tells the last move")
    persistence: Rate = Field(5.6, description="times the reach: the bonus for repeating a move")
    horizon: Positive = Field(165.0, description="a run's summed squared inputs, at full reach")
    crowding: Positive = Field(0.9, description="the summed squared inputs that halve all rates")
    fatigue: Rate = Field(0.131, description="habituation of a move")
    bump_rate: Rate = Field(2.11, description="habituation of a move that bumps")
    bump_kept: Share = Field(0.35, description="share of that which enters the weights at once")
    use_bumped: bool = Field(True, description="false ignores bumps, as a control")
    use_success: bool = Field(True, description="false ignores is_success, as a control")
    consolidation: Share = Field(0.88, description="share of a failed run's habituation that lasts")
    a2: Rate = Field(0.992, description="rate of the reinforcement")
    mean_rate: Share = Field(0.18, description="rate of the running mean of returns")
    spread_rate: Share = Field(0.025, description="rate of their running spread")
    clip: Rate = Field(2.9, description="the most spreads that a run's advantage counts for")
    punishment: Rate = Field(1.0, description="multiplies an advantage below zero")
    optimism: Signed = Field(0.0, description="added to it, unless the run failed")
    length_power: Share = Field(0.6, description="it is divided by the run's steps to this power")
    saturation: Rate = Field(0.35, description="a trace counts for at most 1 / saturation")
    size_decay: Share = Field(0.085, description="decay of an input's sum of squared changes")
    size_floor: Positive = Field(0.02, description="added to that sum, whose root divides a change")
    growth: Rate = Field(
        0.55, description="a change is multiplied by 1 + growth × the weight's size"
    )
    grown: Rate = Field(3.3, description="the size of a weight past which that grows no more")
    forgetting: Share = Field(0.015, description="share of its weights that a futile run loses")
    drift: Rate = Field(2.26, description="the largest random change in a futile run")
    patience: Rate = Field(7.0, description="futility is the share of runs in vain to this power")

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
            **dict.fromkeys(("usual", "spread", "worst", "frustration", "reach"), learned()),
            "runs": learned(dtype=int),
            **dict.fromkeys(("known_size", "experienced"), learned(dtype=bool)),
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

    def fit_to(self, mind: Any, senses: Any) -> None:
        super().fit_to(mind, senses)
        mind["known_size"] = senses is not None and senses.size == len(mind["inputs"]) - 1

    def hints(self) -> list[str]:
        return ["bumped"] * self.use_bumped + ["is_success"] * self.use_success


if TYPE_CHECKING:

    class Net(Layer, Plasticity):
        habituation: Matrix
        trace: Matrix
        sizes: Vector  # for each input, the decaying sum of its synapses' squared changes
        known_size: bool  # all inputs are GridRobot's senses, whose size is known
        peaks: Vector  # the largest magnitude that each input has had
        working: Integers  # the last move, plus 1
        stopped: bool  # the last move that it learned from bumped
        sensed: int  # how many of the active inputs belong to the observation
        energy: float  # the sum of their squares
        run_energy: float  # and its sum over the run
        used: Integers  # the first `used_count` are the columns that were on in this run
        used_count: int
        is_used: Integers
        runs: int
        experienced: bool
        usual: float
        spread: float
        worst: float
        frustration: float  # the running share of runs that failed or earned the worst return
        reach: float  # from 0 where runs are short, to 1 where they are long or fail
