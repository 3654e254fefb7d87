"""`HebbianStochasticAgent`: one layer of weights that learns from one number per run."""

from typing import Any, ClassVar

from agents.hebbian import PAPER
from agents.hebbian_adaptive import ADAPTIVE
from agents.loops import loops_for
from agents.network import NetworkAgent
from agents.rule import Rule
from agents.search.guarded import guarded
from agents.search.stack import check_stack
from agents.training import Env
from gridrobot_env.checks import one_of
from gridrobot_env.single import GridRobotEnv


class HebbianStochasticAgent(NetworkAgent):
    """The paper's robot: it draws its moves, associates blindly, and is reinforced once a run.

    `rule` is `"hebbian"` (the paper's, with `a1`, `a2`, `margin` and `noise`), `"hebbian-adaptive"`
    (which needs no margin), or one of `RULES` with some functions replaced. `stack=True` puts any
    of them under the success-story stack.
    """

    RULE = PAPER
    RULES: ClassVar = {rule.name: rule for rule in (PAPER, ADAPTIVE)}

    @classmethod
    def rule_named(cls, rule: Rule | str | None) -> Rule:
        if isinstance(rule, str):
            return cls.RULES[one_of("rule", rule, cls.RULES)]
        return super().rule_named(rule)

    def _hold(self, minds: Any) -> None:
        super()._hold(minds)
        if getattr(self.parameters, "stack", False):
            self._loops = loops_for(guarded(self.rule), minds.dtype)

    def check_loaded(self) -> None:
        super().check_loaded()
        if getattr(self.parameters, "stack", False):
            check_stack(self.mind)

    def check_env(self, env: Env) -> None:
        margin = getattr(self.parameters, "margin", 1)
        if isinstance(env.unwrapped, GridRobotEnv):
            if margin is not None and margin <= 0:
                raise ValueError(f"on GridRobot, margin is a number of steps, not {margin}")
        elif margin is None:
            raise ValueError(
                "outside GridRobot, give margin=: the return that counts as neither good nor bad"
            )
