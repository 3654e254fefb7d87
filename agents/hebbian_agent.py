"""`HebbianStochasticAgent`: one layer of weights that learns from one number per run."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.base import RuleAgent
from agents.hebbian import PAPER
from agents.rule import Rule
from agents.training import Env
from gridrobot_env.checks import one_of
from gridrobot_env.single import GridRobotEnv


class NetworkAgent(RuleAgent):
    """An agent whose policy is one layer of weights."""

    @property
    def weights(self) -> NDArray[np.float64]:
        """A row for each action, a column for each input and the constant. A live view."""
        weights: NDArray[np.float64] = self.mind["weights"]
        return weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        given = np.asarray(values, np.float64)
        if given.shape != self.weights.shape or not np.isfinite(given).all():
            raise ValueError(f"weights must be finite numbers of the shape {self.weights.shape}")
        self.weights[:] = given


class HebbianStochasticAgent(NetworkAgent):
    """The paper's robot: it draws its moves, associates blindly, and is reinforced once a run.

    `rule` is `"hebbian"` (the paper's, with `a1`, `a2`, `margin` and `noise`), `"hebbian-adaptive"`
    (which needs no margin), or one of `RULES` with some functions replaced.
    """

    RULE = PAPER
    RULES: ClassVar = {rule.name: rule for rule in (PAPER,)}

    @classmethod
    def rule_named(cls, rule: Rule | str | None) -> Rule:
        if isinstance(rule, str):
            return cls.RULES[one_of("rule", rule, cls.RULES)]
        return super().rule_named(rule)

    def check_env(self, env: Env) -> None:
        margin = getattr(self.parameters, "margin", 1)
        if isinstance(env.unwrapped, GridRobotEnv):
            if margin is not None and margin <= 0:
                raise ValueError(f"on GridRobot, margin is a number of steps, not {margin}")
        elif margin is None:
            raise ValueError(
                "outside GridRobot, give margin=: the return that counts as neither good nor bad"
            )
