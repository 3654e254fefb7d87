"""Two agents that do not learn: the floor, and what a hand-made reflex achieves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from agents.parameters import Parameters, State, carried
from agents.rule import (
    Integers,
    Mind,
    Rule,
    Vector,
    built_in,
    no_reinforcement,
    no_update,
    uniform,
)
from agents.runtime.agent import RuleAgent
from agents.runtime.interface import check_senses_walls
from gridrobot_env.support.jit import jitable


@jitable
def choose_at_random(mind: Mind, inputs: Vector) -> int:
    return int(uniform(mind) * mind.actions)


class RandomAgent(RuleAgent):
    RULE = built_in(Rule("random", Parameters, choose_at_random, no_update, no_reinforcement))


@jitable
def follow_wall(mind: Follower, inputs: Vector) -> int:
    """Pledge's method: go forth; at a wall, keep a hand on it until the turns add up to none."""
    away = 1 if mind.left_hand else -1
    turns = mind.working[0]  # quarter turns away from the wall, since last heading forth freely
    if turns:
        turns -= 1
    for _ in range(4):
        if inputs[turns * away & 3] < 0:
            break
        turns += 1
    mind.working[0] = turns
    return int(turns * away & 3)


class WallFollowerParameters(Parameters):
    left_hand: bool = Field(True, description="keep the wall on the left, not on the right")

    def state(self, inputs: int, actions: int) -> State:
        return {"working": carried(1, dtype=int)}

    def check_env(self, env: Any) -> None:
        check_senses_walls("wall-follower", env)

    def hints(self) -> list[str]:
        return ["what the sensors mean", "that the goal lies forth"]


class WallFollowerAgent(RuleAgent):
    RULE = built_in(
        Rule("wall-follower", WallFollowerParameters, follow_wall, no_update, no_reinforcement)
    )


if TYPE_CHECKING:

    class Follower(Mind, WallFollowerParameters):
        working: Integers
