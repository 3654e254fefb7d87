"""A table of action values and its traces: what `q-learning`, `sarsa` and `dyna-q` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from agents.baselines.choice import TDParameters, best_of, draw_by_values
from agents.baselines.table import Table, TableParameters, key_of, slot_of
from agents.parameters import Share, State, scratch
from agents.rule import LEARNING, Integers, Run, Vector
from gridrobot_env.support.jit import jitable

UNKNOWN = -1
_TRACE = 128  # steps that credit can reach back
_FADED = 0.01


@jitable
def row_of(mind: Valuer, inputs: Vector) -> int:
    """The observation's row. While learning a new observation gets one; else it is UNKNOWN."""
    key = key_of(mind, inputs)
    row = slot_of(mind, key)
    if mind.keys[row] != key:
        if mind.mode != LEARNING:
            return UNKNOWN
        mind.keys[row] = key
        for action in range(len(mind.chances)):
            mind.values[row, action] = mind.initial
    return row


@jitable
def draw_in(mind: Valuer, row: int) -> int:
    for action in range(len(mind.chances)):
        mind.chances[action] = mind.initial if row == UNKNOWN else mind.values[row, action]
    return draw_by_values(mind)


@jitable
def worth(mind: Valuer, row: int) -> float:
    """The value of the best move in the present situation, whose row this is."""
    return mind.values[row, best_of(mind.values[row], mind.draw_blocked)]


@jitable
def leave_trace(mind: Tracer, row: int, action: int, cut: bool) -> None:
    """Set this move's trace to 1. With `cut`, and at a run's start, all others fall to 0."""
    pair, entry = row * len(mind.chances) + action, mind.steps % _TRACE
    if mind.pairs[mind.entries[row, action]] == pair:  # only its latest visit counts
        mind.traces[mind.entries[row, action]] = 0
    mind.pairs[entry], mind.traces[entry], mind.entries[row, action] = pair, 1, entry
    mind.traced = 1 if cut or not mind.steps else min(mind.traced + 1, _TRACE)


@jitable
def back_up(mind: Tracer, future: float) -> None:
    """Q += α (R + γ `future` − Q of the last move) × trace, and the traces fade by γλ."""
    values, fading = mind.values.flat, mind.gamma * mind.trace_decay
    last = values[mind.pairs[(mind.steps - 1) % _TRACE]]
    change = mind.learning_rate * (mind.reward + mind.gamma * future - last)
    for step in range(mind.steps - mind.traced, mind.steps):
        values[mind.pairs[step % _TRACE]] += mind.traces[step % _TRACE] * change
        mind.traces[step % _TRACE] *= fading
    while mind.traced and mind.traces[(mind.steps - mind.traced) % _TRACE] < _FADED:
        mind.traced -= 1


@jitable
def back_up_the_end(mind: Tracer, run: Run) -> None:
    """A run that was only cut off is worth its best next move."""
    back_up(mind, worth(mind, row_of(mind, mind.inputs)) if run.truncated else 0.0)


class ValueParameters(TDParameters, TableParameters):
    pass


class TraceParameters(ValueParameters):
    trace_decay: Share = Field(0.0, description="λ")

    def state(self, inputs: int, actions: int) -> State:
        return {
            **super().state(inputs, actions),
            # A ring of the last moves, each a flat index into `values`, with their traces.
            "pairs": scratch(_TRACE, dtype="u4"),
            "traces": scratch(_TRACE),
            "entries": scratch(self.capacity, actions, dtype="u1"),  # each move's place in it
            "traced": scratch(dtype=int),
        }


if TYPE_CHECKING:
    from agents.baselines.choice import Chooser

    class Valuer(Table, Chooser):
        pass

    class Tracer(Valuer, TraceParameters):
        pairs: Integers
        traces: Vector
        entries: Integers
        traced: int
