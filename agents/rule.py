"""A learning rule: three small functions over one record, the agent's `mind`.

    choose(mind, inputs) -> action
    blind_update(mind, inputs, action, bumped, reward)      after each step
    reinforce(mind, run)                                    after each run

`inputs` is the observation followed by a constant 1. `mind` has the rule's parameters, the arrays
and numbers that `Parameters.state` declares, and the fields of `Mind`. While learning, `choose` may
return GIVE_UP to end the run as one that did not arrive.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from agents.parameters import Parameters
from gridrobot_env.compiled import normal as normal
from gridrobot_env.compiled import uniform as uniform
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import is_jitable, jitable

LEARNING, SAMPLED, GREEDY = range(3)
GIVE_UP = -1

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Integers = NDArray[np.int64]


class Mind:
    """The fields that every mind has. A rule's own subclass lets mypy check its functions."""

    inputs: Vector
    actions: int
    steps: int  # of the run so far
    total: float  # its reward so far
    clock: int  # the steps of the whole life
    # When it is SAMPLED or GREEDY, the agent is frozen: `choose` must change nothing it learned.
    mode: int
    stream: int  # the random state, for `uniform(mind)` and `normal(mind)`
    # The last `len(places)` inputs before the constant are one-hot, and `place` is the one that is
    # on. The first `visits` of `places` are those that were on in this run.
    place: int
    places: Integers
    visits: int


class Run(NamedTuple):
    """What `reinforce` is told about a finished run."""

    total: float  # the return
    cost: float  # the steps that the return stands for; where it tells none, minus the return
    failed: bool  # `is_success` was false, or the rule gave up
    shortest: int  # a hint: the shortest path; 0 where the return tells no steps
    truncated: bool = False  # a limit cut it. `mind.inputs` then holds its last observation.


@dataclasses.dataclass(frozen=True)
class Rule:
    """The three functions, and the parameters that they read.

    Attributes:
        jit: have Numba compile the functions, with bounds checks. Otherwise they run as Python.
        initialise: `initialise(mind, rng)` gives a new mind its first values, where they are not
            zero. It is plain Python, and `rng` is a NumPy generator made from the agent's seed.
        built_in: it is one of this package's rules, unchanged, so its name alone tells it.
    """

    name: str
    parameters: type[Parameters]
    choose: Callable[..., int]
    blind_update: Callable[..., None]
    reinforce: Callable[..., None]
    jit: bool = False
    initialise: Callable[..., None] | None = None
    built_in: bool = dataclasses.field(default=False, init=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.parameters, type) and issubclass(self.parameters, Parameters)):
            raise InputError(
                f"parameters must be a subclass of Parameters, not {self.parameters!r}"
            )
        for name in ("choose", "blind_update", "reinforce", "initialise"):
            if not callable(part := getattr(self, name)) and (part or name != "initialise"):
                raise InputError(f"{name} must be a function, not {part!r}")

    @property
    def functions(self) -> tuple[Callable[..., Any], ...]:
        return self.choose, self.blind_update, self.reinforce

    @property
    def compiles(self) -> bool:
        """This package's own functions compile without being asked to."""
        return self.jit or all(map(is_jitable, self.functions))

    def replace(self, **parts: Any) -> Self:
        """This rule with other parts. New functions are plain NumPy, unless `jit=True`."""
        known = [field.name for field in dataclasses.fields(self) if field.init]
        for name in parts.keys() - known:
            raise InputError(f"a rule has {', '.join(known)}, but no {name}")
        return dataclasses.replace(self, **parts)


def built_in(rule: Rule) -> Rule:
    """Declare a rule to be one of this package's. No rule that is made from it inherits that."""
    object.__setattr__(rule, "built_in", True)
    return rule


@jitable
def no_update(mind: Mind, inputs: Vector, action: int, bumped: bool, reward: float) -> None:
    """The blind update of a rule that has none."""


@jitable
def no_reinforcement(mind: Mind, run: Run) -> None:
    """The reinforcement of a rule that has none."""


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
    if mind.mode != GREEDY:
        for action in range(len(potentials)):
            left -= potentials[action] / total
            if left < 0:
                best = action
                break
    for action in range(len(potentials)):
        potentials[action] /= total
    return best
