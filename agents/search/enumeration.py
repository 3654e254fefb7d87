"""The probabilities of programs, and the order in which Levin search tries them.

Row `a` of the matrix holds three distributions for address `a`, side by side: over the nine
instructions, over a jump's times, and over its targets. A phase goes depth first through the tree
of programs, likelier instructions first, and so needs to keep only the present program.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.parameters import Slot, learned
from agents.rule import Integers, Matrix, Mind, Vector
from agents.search.programs import FOR_EVER, JUMP, arguments, codes_at
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import jitable

TIMES = JUMP + 1
TARGETS = TIMES + FOR_EVER
# Once adaptation has ruled out nearly all programs, phases are short and T would overflow.
LAST_PHASE = 2.0**900
LONGEST_ALLOWANCE = 2**62


class Enumeration(Mind):
    c: float
    matrix: Matrix
    ranked_codes: Integers  # each address's codes, likeliest first
    ranked_chances: Matrix
    phase: float  # T
    trial: Integers
    trial_length: int
    trial_ranks: Integers
    shares: Vector  # P·T/c of the trial's beginnings, the empty one first
    allowance: int


def matrix_shape(length: int) -> tuple[int, int]:
    return length, TARGETS + length - 1


def enumeration_state(length: int) -> dict[str, Slot]:
    ranks = (length, codes_at(length - 1))
    return {
        "matrix": learned(*matrix_shape(length)),
        "ranked_codes": learned(*ranks, dtype=int),
        "ranked_chances": learned(*ranks),
        "phase": learned(),
        **dict.fromkeys(("trial", "trial_ranks"), learned(length, dtype=int)),
        **dict.fromkeys(("trial_length", "allowance"), learned(dtype=int)),
        "shares": learned(length + 1),
    }


def uniform_matrix(length: int) -> NDArray[np.float64]:
    matrix = np.zeros(matrix_shape(length))
    matrix[0, :JUMP] = 1 / JUMP  # nothing to jump back to
    matrix[1:, :TIMES] = 1 / TIMES
    matrix[:, TIMES:TARGETS] = 1 / FOR_EVER
    for address in range(1, length):
        matrix[address, TARGETS : TARGETS + address] = 1 / address
    return matrix


@jitable
def chance(row: Any, code: int) -> float:
    if code < JUMP:
        return float(row[code])
    target, times = arguments(code)
    return float(row[JUMP] * row[TIMES + times - 1] * row[TARGETS + target])


@jitable
def favour(row: Any, code: int, gamma: float) -> None:
    """The entries that `code` uses gain γ·(1 − M), and their rivals shrink by 1 − γ."""
    for column in range(TIMES if code < JUMP else len(row)):
        row[column] *= 1 - gamma
    row[min(code, JUMP)] += gamma
    if code >= JUMP:
        target, times = arguments(code)
        row[TIMES + times - 1] += gamma
        row[TARGETS + target] += gamma


@jitable
def start_search(mind: Enumeration) -> None:
    """Rank the codes by the matrix as it is now, and take the first phase's first program."""
    for address in range(len(mind.matrix)):
        codes, chances = mind.ranked_codes[address], mind.ranked_chances[address]
        for code in range(codes_at(address)):
            new, place = chance(mind.matrix[address], code), code
            while place and chances[place - 1] < new:
                codes[place], chances[place] = codes[place - 1], chances[place - 1]
                place -= 1
            codes[place], chances[place] = code, new
    mind.phase = 0.0
    _start_phase(mind)


@jitable
def _start_phase(mind: Enumeration) -> None:
    """Double T, starting from 1, until there is a program to try."""
    while True:
        mind.phase = min(max(1.0, 2 * mind.phase), LAST_PHASE)
        mind.shares[0] = mind.phase / mind.c
        if _place(mind, 0, 0):
            return
        if mind.phase == LAST_PHASE:
            raise InputError("the matrix gives no instruction a chance at address 0")


@jitable
def next_trial(mind: Enumeration) -> None:
    """Go on to the phase's next program, or after its last to the next phase."""
    length = mind.trial_length
    if length < len(mind.trial) and _place(mind, length, 0):
        return
    for address in range(length - 1, -1, -1):
        rank = mind.trial_ranks[address] + 1
        if rank < codes_at(address) and _place(mind, address, rank):
            return
    _start_phase(mind)


@jitable
def _place(mind: Enumeration, address: int, rank: int) -> bool:
    """End the trial program with the code of this rank, unless its share is under one step."""
    share = mind.shares[address] * mind.ranked_chances[address, rank]
    if share < 1:
        return False
    mind.trial[address], mind.trial_ranks[address] = mind.ranked_codes[address, rank], rank
    mind.trial_length, mind.shares[address + 1] = address + 1, share
    mind.allowance = int(min(share, LONGEST_ALLOWANCE))
    return True
