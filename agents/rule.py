"""A learning rule: three small functions over one record, the agent's `mind`.

    choose(mind, inputs) -> action
    blind_update(mind, inputs, action, bumped, reward)      after each step
    reinforce(mind, run)                                    after each run

`inputs` is the observation followed by a constant 1. `mind` has the rule's parameters, the arrays
and numbers that `Parameters.state` declares, and these:

    steps, total    the steps and the reward of the run so far
    clock           the steps of the whole life
    mode            LEARNING, or SAMPLED or GREEDY when frozen: `choose` must then change nothing
                    that learning keeps
    stream          the random state, for `uniform`

A policy with a memory declares an int64 array `working`. It is zero at each run's start, and is
what `predict` passes on as its state. While learning, `choose` may return GIVE_UP to end the run as
one that did not arrive.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from agents.parameters import Parameters
from gridrobot_env.jit import jitable
from gridrobot_env.world import draw

LEARNING, SAMPLED, GREEDY = range(3)
GIVE_UP = -1

Mind = Any  # a NumPy record
Vector = Any  # a one-dimensional float64 array


class Run(NamedTuple):
    """What `reinforce` is told about a finished run."""

    total: float  # the return
    cost: float  # on GridRobot, the steps that the return stands for; elsewhere, minus the return
    failed: bool  # `is_success` was false, or the rule gave up
    shortest: int  # a hint: the board's shortest path; 0 on other environments


@dataclasses.dataclass(frozen=True)
class Rule:
    """The three functions, and the parameters that they read."""

    name: str
    parameters: type[Parameters]
    choose: Callable[..., int]
    blind_update: Callable[..., None]
    reinforce: Callable[..., None]
    jit: bool = False

    @property
    def functions(self) -> tuple[Callable[..., Any], ...]:
        return self.choose, self.blind_update, self.reinforce

    @property
    def built_in(self) -> bool:
        return all(map(is_built_in, self.functions))

    def replace(self, **parts: Any) -> Self:
        """This rule with other functions, in plain NumPy. With `jit=True`, Numba compiles them."""
        for name, part in parts.items():
            if name not in ("choose", "blind_update", "reinforce", "parameters", "jit"):
                raise ValueError(f"a rule has choose, blind_update and reinforce, but no {name}")
            if name != "jit" and not callable(part):
                raise ValueError(f"{name} must be a function, not {part!r}")
        return dataclasses.replace(self, **parts)


def is_built_in(function: Callable[..., Any]) -> bool:
    return getattr(function, "__module__", "").startswith("agents.")


@jitable
def no_update(mind: Mind, inputs: Vector, action: int, bumped: bool, reward: float) -> None:
    """The blind update of a rule that has none."""


@jitable
def no_reinforcement(mind: Mind, run: Run) -> None:
    """The reinforcement of a rule that has none."""


@jitable
def uniform(mind: Mind) -> float:
    """A random number in [0, 1) from the agent's own stream."""
    return (draw(mind) >> 9) * 2.0**-53


@jitable
def normal(mind: Mind) -> float:
    """A standard normal number, by the Box-Muller method."""
    radius = math.sqrt(-2 * math.log(1 - uniform(mind)))
    return radius * math.cos(2 * math.pi * uniform(mind))


@jitable
def softmax_winner(mind: Mind, potentials: Vector, noise: float) -> int:
    """Draw from softmax(potentials / noise), or when greedy take the first of the highest.

    The chances replace the potentials.
    """
    best = 0
    for action in range(1, len(potentials)):
        if potentials[action] > potentials[best]:
            best = action
    top, total = potentials[best], 0.0
    for action in range(len(potentials)):
        gap = potentials[action] - top
        # Below e^-37 a chance is lost in rounding. A practised agent skips most exponentials.
        chance = 1.0 if gap == 0 else math.exp(gap / noise) if gap > -37 * noise else 0.0
        potentials[action] = chance
        total += chance
    left = uniform(mind)
    if total == 1:
        return best
    for action in range(len(potentials)):
        potentials[action] /= total
    if mind.mode != GREEDY:
        for action in range(len(potentials)):
            left -= potentials[action]
            if left < 0:
                return action
    return best
