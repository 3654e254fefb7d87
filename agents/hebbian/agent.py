"""`HebbianStochasticAgent`: one layer of weights that learns from one number per run."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from agents.hebbian.adaptive import ADAPTIVE
from agents.hebbian.memory import MEMORY, over_board
from agents.hebbian.paper import PAPER
from agents.rule import Rule
from agents.runtime.agent import RuleAgent
from agents.runtime.interface import Env
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError, one_of
from gridrobot_env.support.records import with_attributes


class HebbianStochasticAgent(RuleAgent):
    """The paper's robot: it draws its moves, associates blindly, and is reinforced once a run.

    `rule` is `"hebbian"` (the paper's, with `a1`, `a2`, `margin` and `noise`), `"hebbian-adaptive"`
    (which needs no margin), `"hebbian-memory"` (which adds place cells), or one of `RULES` with
    some functions replaced. `stack=True` puts any of them under the success-story stack.
    """

    RULE = PAPER
    RULES: ClassVar = {rule.name: rule for rule in (PAPER, ADAPTIVE, MEMORY)}

    @classmethod
    def rule_named(cls, rule: Rule | str | None) -> Rule:
        if isinstance(rule, str):
            return cls.RULES[one_of("rule", rule, cls.RULES)]
        return super().rule_named(rule)

    @property
    def over_board(self) -> Callable[[Env], NDArray[np.float64]]:
        """`over_board(env)`: what the place cells add to each move, by row, column and action.

        It is for a run from the first start of the first layout. Only an agent with place cells
        has this method.
        """
        if "has_map" not in self.mind.dtype.names or not self.mind["has_map"]:
            raise AttributeError("only hebbian-memory with the sense walls has place cells to show")
        return self._over_board

    def _over_board(self, env: Env) -> NDArray[np.float64]:
        if not isinstance(core := env.unwrapped, GridRobotEnv):
            raise InputError(f"over_board needs a GridRobot environment, not {core}")
        board = core.board.alternative(0)
        return over_board(with_attributes(self._minds)[0], board.shape, board.start)
