"""The adaptive rule's plasticity behind a fixed layer of place cells and cue cells.

One place cell is on at a time. It stands for the true cell, given the sense `place` or `cell`, and
otherwise, given `walls`, for the sum of the robot's moves since the run's start. The last mark that
it stood on, together with the walls round it now, turns on one cue cell.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from agents.hebbian import migration, plasticity
from agents.hebbian.plasticity import Plasticity, excite, initialise, sense, turn_on
from agents.parameters import Positive, Range, Rate, Share, State, carried, learned, scratch
from agents.rule import Integers, Rule, Run, Vector, built_in, softmax_winner
from agents.runtime.storage import check_range
from gridrobot_env.senses import Senses
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import jitable
from gridrobot_env.world import DIRECTIONS, MARKS

_SIDES, _MARKS = len(DIRECTIONS), len(MARKS)
_CUE_CELLS = _MARKS << _SIDES
# Where `working` holds the position on the map, the last mark, and the last move unless it
# bumped. The last two are stored plus 1, so that 0 is none.
_POSITION, _MARK, _HEADING = 1, 2, 3
# The parameters that act only through the layer.
_LAYER = (
    "place_input",
    "cue_input",
    "place_fatigue",
    "entry_fatigue",
    "wall_fatigue",
    "place_kept",
    "place_leak",
    "reversal",
    "strict_limit",
)


@jitable
def choose(net: Net, inputs: Vector) -> int:
    """Moves tend to go on, and hardly ever go straight back."""
    sense(net, inputs)
    net.arrival = net.working[_HEADING] - 1 if 0 < net.working[_HEADING] <= len(net.weights) else -1
    if net.has_walls:
        _turn_on_cue(net, inputs)
    if net.has_map:
        _turn_on_place(net)
    excite(net)
    if net.arrival >= 0:
        net.potentials[net.arrival] += net.persistence * net.arousal
        if net.has_map:
            net.potentials[net.arrival ^ 2] -= net.reversal * net.arousal
    winner = softmax_winner(net, net.potentials, 1.0)
    net.working[0] = winner + 1
    # A frozen agent is told of no bump, so it goes by the wall that it senses.
    net.working[_HEADING] = 0 if net.has_walls and inputs[winner] > 0 else winner + 1
    return winner


@jitable
def _turn_on_cue(net: Net, inputs: Vector) -> None:
    """None is on until there has been a mark."""
    for mark in range(_MARKS if net.has_marks else 0):
        if inputs[net.marks_at + mark] > 0:
            net.working[_MARK] = mark + 1
    if 0 < net.working[_MARK] <= _MARKS:
        cell = net.working[_MARK] - 1
        for side in range(_SIDES):
            cell = 2 * cell + (inputs[side] > 0)
        turn_on(net, _first_place(net) - _CUE_CELLS + cell, net.cue_input)


@jitable
def _turn_on_place(net: Net) -> None:
    """The place cell is the last of the active inputs."""
    if net.arrival >= 0:
        along = 1 if net.arrival & 1 else -net.map_side
        net.working[_POSITION] += -along if net.arrival & 2 else along
    rows, cols, cell, strongest = net.grid[0], net.grid[1], -1, -math.inf
    for entry in range(net.sensed if cols else 0):  # a wrapper may have turned on several
        index = int(net.active[entry]) - net.place_at
        if 0 <= index < rows * cols and net.activity[entry] > strongest:
            cell, strongest = index, net.activity[entry]
    if cell >= 0:
        true = cell // cols * net.map_side + cell % cols
        if true != net.working[_POSITION]:  # it bumped or slipped, and so has no heading
            net.working[_POSITION], net.arrival = true, -1
    place = net.working[_POSITION] % (len(net.sizes) - _first_place(net))  # the map wraps round
    turn_on(net, _first_place(net) + place, net.place_input)


@jitable
def _first_place(net: Net) -> int:
    return len(net.inputs) + len(net.potentials) + _CUE_CELLS


@jitable
def blind_update(net: Net, inputs: Vector, winner: int, bumped: bool, reward: float) -> None:
    """A place habituates to the ways in and out that were taken, as in a depth-first search."""
    if net.has_map:
        here = net.active[net.count - 1]
        net.habituation[winner, here] -= net.place_fatigue / net.place_input
        if net.arrival >= 0:
            net.habituation[net.arrival ^ 2, here] -= net.entry_fatigue / net.place_input
        for action in range(len(net.potentials)):
            # Otherwise the blocked moves would come to look like the untried ones.
            if net.has_walls and inputs[action] > 0:
                net.habituation[action, here] -= net.wall_fatigue / net.place_input
            net.trace[action, here] = 0  # only the last way out counts, so a loop earns nothing
    if net.use_bumped:
        net.working[_HEADING] = 0 if bumped else winner + 1
    plasticity.blind_update(net, inputs, winner, bumped, reward)


@jitable
def reinforce(net: Net, run: Run) -> None:
    """What lasts of a stuck run's habituation sends the next run to other places.

    The places that a run used may also leak. In a long run each leaks less, as there are more
    places at which to go wrong.
    """
    for entry in range(net.used_count):
        column = net.used[entry]
        if column >= _first_place(net):
            for action in range(len(net.potentials)):
                net.habituation[action, column] *= net.place_kept
                net.weights[action, column] *= 1 - net.place_leak / net.steps
    plasticity.end_run(net, run, net.has_map and net.strict_limit)


class MemoryParameters(Plasticity):
    map_side: int = Field(64, ge=2, le=1024, description="the place cells form a square this wide")
    use_place: bool = Field(True, description="false sums its moves even where it senses its place")
    strict_limit: bool = Field(True, description="on a board, every truncated run is stuck")
    place_input: Positive = Field(1.74, description="the activity of a place cell")
    cue_input: Rate = Field(11.1, description="the activity of a cue cell")
    place_fatigue: Rate = Field(
        0.784, description="potential lost by a move just made from a place"
    )
    entry_fatigue: Rate = Field(0.865, description="potential lost by the way back out of a place")
    wall_fatigue: Rate = Field(0.637, description="potential lost there by a move towards a wall")
    place_kept: Rate = Field(1.0, description="multiplies the consolidation of those three")
    place_leak: Share = Field(0.0, description="a used place's loss, times the run's steps")
    reversal: Rate = Field(3.73, description="at full arousal, taken off the move straight back")
    forgetting: Share = 0.0107
    persistence: Rate = 3.01
    recency: Share = 0.0893
    constant: Rate = 0.53
    feedback: Rate = 0.0
    fatigue: Rate = 0.0138
    bump_rate: Rate = 0.485
    consolidation: Share = 0.166
    a2: Rate = 1.71
    mean_rate: Share = 0.0121
    punishment: Rate = 0.0
    length_power: Share = 0.0849
    size_decay: Share = 0.00193
    size_floor: Positive = 0.257
    growth: Rate = 0.0
    calming: Share = 0.0

    need_senses: ClassVar = Plasticity.need_senses + _LAYER
    search_space: ClassVar = {
        "a2": Range(0.4, 5, log=True),
        "persistence": Range(1, 7),
        "place_input": Range(1, 10, log=True),
        "place_fatigue": Range(0.1, 3, log=True),
        "entry_fatigue": Range(0.1, 3, log=True),
    }

    def cells(self) -> tuple[int, int]:
        return _CUE_CELLS + self.map_side**2, 2

    def state(self, inputs: int, actions: int) -> State:
        return {
            **super().state(inputs, actions),
            **dict.fromkeys(("has_map", "has_walls", "has_marks"), learned(dtype=bool)),
            **dict.fromkeys(("marks_at", "place_at"), learned(dtype=int)),
            "grid": learned(2, dtype=int),
            "arrival": scratch(dtype=int),
            "working": carried(4, dtype=int),
        }

    def fit_to(self, mind: Any, senses: Senses | None) -> None:
        super().fit_to(mind, senses)
        blocks = senses.blocks if senses and mind["actions"] == _SIDES else {}
        place = (blocks.get("place") or blocks.get("cell")) if self.use_place else None
        mind["has_walls"], mind["has_marks"] = "walls" in blocks, "marks" in blocks
        mind["has_map"] = "walls" in blocks or place is not None
        mind["place_at"], mind["grid"] = (place.first, senses.grid) if senses and place else (0, 0)
        mind["marks_at"] = blocks["marks"].first if "marks" in blocks else 0
        for name in () if mind["has_map"] else _LAYER:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise InputError(f"{name} needs GridRobot's sense walls, place or cell")

    def hints(self) -> list[str]:
        return [*super().hints(), "what its moves and senses mean, so which moves a wall blocks"]

    def check_loaded(self, mind: Any) -> None:
        super().check_loaded(mind)
        observed = len(mind["inputs"]) - 1
        check_range(mind, "has_map", 0, mind["actions"] == _SIDES)
        check_range(mind, "has_walls", 0, observed >= _SIDES == mind["actions"])
        check_range(mind, "grid", 0, observed)
        check_range(mind, "marks_at", 0, observed - _MARKS if mind["has_marks"] else 0)

    @classmethod
    def migrate(cls, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        migration.memory(header, arrays, _LAYER)


MEMORY = built_in(
    Rule("hebbian-memory", MemoryParameters, choose, blind_update, reinforce, initialise=initialise)
)


if TYPE_CHECKING:

    class Net(plasticity.Net, MemoryParameters):
        has_map: bool
        has_walls: bool
        has_marks: bool
        place_at: int  # the first input of the sense `place` or `cell`
        grid: Integers  # its rows and columns, or zeros if the robot sums its moves
        marks_at: int  # the first input of the sense `marks`
        arrival: int  # the move that brought the robot here, or -1
