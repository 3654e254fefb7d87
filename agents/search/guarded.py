"""The success-story stack round any rule that learns a layer of `weights`.

All that the rule changes in `stack_runs` runs is one modification process. Time is the
environment's steps, and reward the runs' returns.
"""

from dataclasses import replace
from functools import lru_cache

from pydantic import Field

from agents.loops import compilable
from agents.parameters import Parameters, State
from agents.rule import Mind, Rule, Run, is_built_in
from agents.search.stack import begin, elapse, remember, stack_state
from gridrobot_env.jit import jitable


class StackOption(Parameters):
    stack: bool = Field(False, description="undo changes that did not speed up reward")
    stack_runs: int = Field(10, ge=1, le=10**9, description="runs between the stack's evaluations")
    stack_depth: int = Field(250, ge=1, le=10**4, description="modifications that the stack holds")

    def stack_fields(self, inputs: int, actions: int) -> State:
        if not self.stack:
            return {}
        return {**stack_state(self.stack_depth * actions, (actions, inputs)), "stack_count": "i8"}


@jitable
def _checkpoint(net: Mind, run: Run) -> None:
    """The rule cannot be refused, so on a full stack its changes join the top process."""
    elapse(net, net.steps, run.total)
    net.stack_count += 1
    if net.stack_count % net.stack_runs == 0 and begin(net, net.weights, len(net.weights)):
        for action in range(len(net.weights)):
            remember(net, net.weights, action)


@lru_cache(maxsize=128)
def guarded(rule: Rule) -> Rule:
    """`rule` with the stack. A rule without it is left as it is, and so is not slowed."""
    own = rule.reinforce
    inner = compilable(own) if rule.jit else own

    def reinforce(net: Mind, run: Run) -> None:
        inner(net, run)
        _checkpoint(net, run)

    # The loops go by a function's module in deciding to compile it, and by its name in caching.
    if not is_built_in(own):
        reinforce.__module__ = "user"
        return replace(rule, reinforce=reinforce)
    reinforce.__qualname__ = f"guarded_{own.__module__}_{own.__name__}".replace(".", "_")
    return replace(rule, reinforce=jitable(reinforce))
