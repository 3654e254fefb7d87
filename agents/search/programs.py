"""The language that Levin search writes its programs in: running one, and printing it.

A program is a row of codes. Codes 0 to 7 are the walks, "step forward until ..., then turn ...".
Each higher code is a jump back to an earlier address, with a number of times.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from agents.rule import GIVE_UP, Vector
from gridrobot_env.support.jit import jitable

# Sides as quarter turns to the right of the heading.
AHEAD, RIGHT, LEFT = 0, 1, 3
# The side whose opening ends a walk (AHEAD: only a wall ends it), and the turn that follows.
WALKS = (
    *((AHEAD, turn) for turn in (LEFT, RIGHT)),
    *((side, turn) for side in (LEFT, RIGHT) for turn in (LEFT, RIGHT, AHEAD)),
)
JUMP = len(WALKS)
FOR_EVER = 6  # the highest number of times
_WALKS = np.array(WALKS)

# A running program's state. From TAKEN on, how often the jump at each address has been taken.
ADDRESS, HEADING, WALKING, TIME, EXECUTED, TAKEN = range(6)


@jitable
def jump(target: int, times: int) -> int:
    """The code of a jump."""
    return JUMP + FOR_EVER * target + times - 1


@jitable
def arguments(code: int) -> tuple[int, int]:
    """A jump's target and its number of times."""
    return (code - JUMP) // FOR_EVER, (code - JUMP) % FOR_EVER + 1


@jitable
def codes_at(address: int) -> int:
    """How many codes can stand at an address: the walks, and the jumps to earlier ones."""
    return jump(address, 1)


@jitable
def next_move(program: Any, length: int, state: Any, inputs: Vector, allowance: int) -> int:
    """Run up to the next move. GIVE_UP if the program ends, or has used its allowance of time.

    A step and a jump take one unit of time each. A walk makes at least one step, be it a bump, and
    a wall ahead ends any walk. As jumps only go back, every loop holds a walk, so this returns.
    """
    heading = state[HEADING]
    if state[WALKING]:
        side, turn = _WALKS[program[state[ADDRESS]], 0], _WALKS[program[state[ADDRESS]], 1]
        if inputs[heading] > 0 or (side != AHEAD and inputs[heading + side & 3] < 0):
            state[HEADING] = heading = heading + turn & 3
            state[ADDRESS] += 1
            state[WALKING] = 0
    while state[ADDRESS] < length and state[TIME] < allowance:
        address = state[ADDRESS]
        state[TIME] += 1
        state[EXECUTED] += 1 - state[WALKING]
        if program[address] < JUMP:
            state[WALKING] = 1
            return int(heading)
        target, times = arguments(program[address])
        if times == FOR_EVER or state[TAKEN + address] < times:
            state[TAKEN + address] += 1
            state[ADDRESS] = target
        else:
            state[TAKEN + address] = 0
            state[ADDRESS] += 1
    return GIVE_UP


def listing(program: Iterable[int]) -> str:
    """A program in words, a line for each instruction."""
    return "\n".join(f"{address}: {_in_words(code)}" for address, code in enumerate(program))


def _in_words(code: int) -> str:
    if code >= JUMP:
        target, times = arguments(code)
        count = {1: "once", FOR_EVER: "for ever"}.get(times, f"{times} times")
        return f"jump to {target}, {count}"
    side, turn = WALKS[code]
    names = {LEFT: "left", RIGHT: "right"}
    until = "blocked" if side == AHEAD else f"the {names[side]} is free"
    return f"forward until {until}" + ("" if turn == AHEAD else f", turn {names[turn]}")
