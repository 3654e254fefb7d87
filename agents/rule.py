# mypy: disallow-any-explicit
"""A learning rule: three small functions over one record, the agent's `mind`.

    choose(mind, inputs) -> action
    blind_update(mind, inputs, action, bumped, reward)      after each step
    reinforce(mind, run)                                    after each run

`inputs` is the observation followed by a constant 1. `mind` has the rule's parameters, the arrays
and numbers that `Parameters.state` declares, and the fields of `Mind`. While learning, `choose` may
return GIVE_UP to end the run as one that did not arrive.

A rule that draws its action with `softmax_winner` or `draw_winner` has chances: there the runtime
can read them, leave out blocked moves, and put a recorded action in the place of the drawn one.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from agents.parameters import Parameters
from gridrobot_env.compiled import normal as normal
from gridrobot_env.compiled import uniform as uniform
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import is_jitable, jitable

LEARNING, SAMPLED, GREEDY = range(3)
GIVE_UP = -1
NO_ACTION = -1

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Integers = NDArray[np.int64]


class Mind:
    """The fields that every mind has. A rule's own subclass lets mypy check its functions."""

    inputs: Vector
    actions: int
    steps: int  # of the run so far
    total: float  # its reward so far; 0 while frozen, as `predict` is told none
    clock: int  # the steps of the whole life
    # When it is SAMPLED or GREEDY, the agent is frozen: `choose` must change nothing it learned.
    mode: int
    stream: int  # the random state, for `uniform(mind)` and `normal(mind)`
    # The last `len(places)` inputs before the constant are one-hot, and `place` is the one that is
    # on. The first `visits` of `places` are those that were on in this run.
    place: int
    places: Integers
    visits: int
    # While `draw_forced`, the draw tells the runtime its chances, and gives `draw_action`. If that
    # is NO_ACTION, it gives the action with the highest sum of log chance and bonus.
    draw_forced: bool
    draw_action: int
    draw_blocked: Integers  # for each action, whether it is left out
    draw_log_chances: Vector
    draw_bonus: Vector
    draw_count: int


M = TypeVar("M", bound=Mind)


class Run(NamedTuple):
    """What `reinforce` is told about a finished run."""

    total: float  # the return
    cost: float  # the steps that the return stands for; where it tells none, minus the return
    failed: bool  # `is_success` was false, or the rule gave up
    shortest: int  # a hint: the shortest path; 0 where the return tells no steps
    truncated: bool = False  # a limit cut it. `mind.inputs` then holds its last observation.


@dataclasses.dataclass(frozen=True)
class Rule(Generic[M]):
    """The three functions, and the parameters that they read.

    Attributes:
        jit: have Numba compile the functions, with bounds checks. Otherwise they run as Python.
        initialise: `initialise(mind, rng)` gives a new mind its first values, where they are not
            zero. It is plain Python, and `rng` is a NumPy generator made from the agent's seed.
        built_in: it is one of this package's rules, unchanged, so its name alone tells it.
        why_no_chances: for such a rule that does not draw its action, what it does instead.
    """

    name: str
    parameters: type[Parameters]
    choose: Callable[[M, Vector], int]
    blind_update: Callable[[M, Vector, int, bool, float], None]
    reinforce: Callable[[M, Run], None]
    jit: bool = False
    initialise: Callable[[M, np.random.Generator], None] | None = None
    built_in: bool = dataclasses.field(default=False, init=False)
    why_no_chances: str = dataclasses.field(default="", init=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.parameters, type) and issubclass(self.parameters, Parameters)):
            raise InputError(
                f"parameters must be a subclass of Parameters, not {self.parameters!r}"
            )
        for name in ("choose", "blind_update", "reinforce", "initialise"):
            if not callable(part := getattr(self, name)) and (part or name != "initialise"):
                raise InputError(f"{name} must be a function, not {part!r}")

    @property
    def functions(
        self,
    ) -> tuple[
        Callable[[M, Vector], int],
        Callable[[M, Vector, int, bool, float], None],
        Callable[[M, Run], None],
    ]:
        return self.choose, self.blind_update, self.reinforce

    @property
    def compiles(self) -> bool:
        """This package's own functions compile without being asked to."""
        return self.jit or all(map(is_jitable, self.functions))

    def replace(self, **parts: object) -> Self:
        """This rule with other parts. New functions are plain NumPy, unless `jit=True`."""
        known = [field.name for field in dataclasses.fields(self) if field.init]
        for name in parts.keys() - known:
            raise InputError(f"a rule has {', '.join(known)}, but no {name}")
        return dataclasses.replace(self, **parts)  # type: ignore[arg-type]


def built_in(rule: Rule[M], why_no_chances: str = "") -> Rule[M]:
    """Declare a rule to be one of this package's. No rule that is made from it inherits that."""
    object.__setattr__(rule, "built_in", True)
    object.__setattr__(rule, "why_no_chances", why_no_chances)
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
    if mind.draw_forced:
        _report_potentials(mind, potentials, noise)
    best = first_highest(potentials)
    top, total = potentials[best], 0.0
    for action in range(len(potentials)):
        gap = potentials[action] - top
        # Below e^-37 a chance is lost in rounding. A practised agent skips most exponentials.
        chance = 1.0 if gap == 0 else math.exp(gap / noise) if gap > -37 * noise else 0.0
        potentials[action] = chance
        total += chance
    point = uniform(mind)
    if total != 1:
        for action in range(len(potentials)):
            potentials[action] /= total
        if mind.mode != GREEDY:
            for action in range(len(potentials)):
                point -= potentials[action]
                if point < 0:
                    best = action
                    break
    return _forced(mind) if mind.draw_forced else best


@jitable
def draw_winner(mind: Mind, chances: Vector) -> int:
    """Draw an action by these chances, or when greedy take the first of the likeliest."""
    total, lowest = 0.0, 0.0
    for action in range(len(chances)):
        total, lowest = total + chances[action], min(lowest, chances[action])
    if not (lowest >= 0 and abs(total - 1) < 1e-6):
        raise InputError("draw_winner needs chances that are not negative, and that add up to 1")
    point = uniform(mind)
    if mind.draw_forced:
        _report_chances(mind, chances)
        return _forced(mind)
    if mind.mode != GREEDY:
        for action in range(len(chances)):
            point -= chances[action]
            if point < 0:
                return action
    return first_highest(chances)  # rounding can also leave a point just past the last chance


@jitable
def first_highest(values: Vector) -> int:
    best = 0
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best = action
    return best


@jitable
def _forced(mind: Mind) -> int:
    if mind.draw_action != NO_ACTION:
        return mind.draw_action
    for action in range(len(mind.draw_bonus)):
        mind.draw_bonus[action] += mind.draw_log_chances[action]
    return first_highest(mind.draw_bonus)


@jitable
def _count_draw(mind: Mind, values: Vector) -> None:
    if len(values) != mind.actions:
        raise InputError("the rule has no chances: it must draw from one value for each action")
    mind.draw_count += 1


@jitable
def _report_potentials(mind: Mind, potentials: Vector, noise: float) -> None:
    """Leave out the blocked actions, and report logarithms, in which no chance rounds to zero."""
    _count_draw(mind, potentials)
    for action in range(mind.actions):
        if mind.draw_blocked[action]:
            potentials[action] = -math.inf
    top, total = potentials[first_highest(potentials)], 0.0
    for action in range(mind.actions):
        gap = 0.0 if potentials[action] == top else potentials[action] - top
        scaled = gap / noise if noise > 0 else 0.0 if gap == 0 else -math.inf
        mind.draw_log_chances[action] = scaled
        total += math.exp(scaled)
    for action in range(mind.actions):
        mind.draw_log_chances[action] -= math.log(total)


@jitable
def _report_chances(mind: Mind, chances: Vector) -> None:
    """Leave out the blocked actions. If they had all the chances, the others share alike."""
    _count_draw(mind, chances)
    total, free = 0.0, 0
    for action in range(mind.actions):
        if not mind.draw_blocked[action]:
            total, free = total + chances[action], free + 1
    for action in range(mind.actions):
        if mind.draw_blocked[action]:
            chances[action] = 0
        elif free < mind.actions:
            chances[action] = chances[action] / total if total else 1 / free
        chance = chances[action]
        mind.draw_log_chances[action] = math.log(chance) if chance > 0 else -math.inf
