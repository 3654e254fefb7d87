"""`HebbianStochasticAgent`: one layer of weights that learns from one number per run."""

from typing import ClassVar

from agents.hebbian.adaptive import ADAPTIVE
from agents.hebbian.paper import PAPER
from agents.rule import Rule
from agents.runtime.agent import RuleAgent
from gridrobot_env.support.checks import one_of


class HebbianStochasticAgent(RuleAgent):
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
