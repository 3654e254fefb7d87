"""A hash table from observations to rows, for the two agents that remember situations."""

from typing import Annotated, ClassVar

from pydantic import Field

from agents.base import RuleAgent
from agents.parameters import Parameters, State
from agents.rule import Mind, Vector
from agents.training import Env
from gridrobot_env.jit import jitable
from gridrobot_env.world import BITS

_PROBES = 16


@jitable
def key_of(inputs: Vector) -> int:
    """The observation's signs as a positive integer, with the newest in the highest bits."""
    key = 1
    for index in range(len(inputs) - 1):
        key = 2 * key + (inputs[index] > 0)
    return key


@jitable
def hashed(key: int) -> int:
    return ((key * 0x278DDE6E5FD29F05) & BITS) >> 30


@jitable
def slot_of(mind: Mind, key: int) -> int:
    """The row that has this key, or else the one that it should take: an empty one if possible."""
    first = hashed(key)
    for probe in range(_PROBES):
        slot = (first + probe) % len(mind.keys)
        if mind.keys[slot] == key or mind.keys[slot] == 0:
            return slot
    return first % len(mind.keys)


class TableParameters(Parameters):
    capacity: Annotated[int, Field(ge=16, le=2**22)] = Field(
        2**13, description="situations held; in a crowded table a new one replaces an old one"
    )

    def state(self, inputs: int, actions: int) -> State:
        return {
            "keys": ("i8", (self.capacity,)),
            "values": ("f8", (self.capacity, actions)),
            "potentials": ("f8", (actions,)),
        }


class TableAgent(RuleAgent):
    """An agent with a row of values for each observation, told apart by its signs."""

    GRID_ONLY: ClassVar = True

    def check_env(self, env: Env) -> None:
        super().check_env(env)
        if len(self.mind["inputs"]) > 62:
            raise ValueError(f"{self.rule.name} takes at most 61 inputs")
