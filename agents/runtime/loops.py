"""Building a rule's loops, once for each rule and shape of mind.

The rules of this package are compiled and cached on disk, a user's with `jit=True` are compiled
afresh, and round a user's plain NumPy functions the loops stay Python.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, cast

import numba

from agents.parameters import CARRIED
from agents.rule import Rule, no_reinforcement, no_update
from agents.runtime import carrying, steps
from agents.runtime.board_loops import BoardLoops, board_loops
from agents.runtime.calls import Calls, calls_of
from agents.runtime.compilation import compile_afresh, snapshot
from agents.runtime.cycle import Compiler, F, Parts, cycle_of
from agents.runtime.state import Layout
from gridrobot_env.senses import Senses
from gridrobot_env.support.jit import interpreted, is_jitable, jitable, kernel

_MOST_KEPT = 128

Function = Callable[..., Any]


class Loops(NamedTuple):
    calls: Calls
    on_board: Callable[[Senses, bool], BoardLoops]


class _Python:
    def inner(self, function: F) -> F:
        return function

    def outer(self, function: F, variant: str = "") -> F:
        return function


class _Afresh:
    def inner(self, function: F) -> F:
        return cast(F, jitable(cast(Function, function)))

    def outer(self, function: F, variant: str = "") -> F:
        if numba.config.DISABLE_JIT:
            return cast(F, interpreted(cast(Function, function)))
        return cast(F, numba.njit(function, nogil=True, no_cfunc_wrapper=True))


class _Cached(_Afresh):
    def __init__(self, functions: tuple[Function, ...], shape: str) -> None:
        self._calls = functions
        self._name = f"{[(f.__module__, f.__qualname__) for f in functions]} {shape}"

    def outer(self, function: F, variant: str = "") -> F:
        return cast(F, kernel(cast(Function, function), self._name + variant, self._calls))


_kept: dict[object, Loops] = {}


def loops_for(rule: Rule, layout: Layout, lesioned: bool) -> Loops:
    """Only an agent with a lasting lesion gets loops that see to it."""
    synapses = layout.synapses * lesioned
    functions = (*rule.functions, layout.supervisor or no_reinforcement)
    frozen = snapshot(functions) if rule.jit else functions
    key = (frozen, rule.jit, layout.blank.dtype, synapses, layout.groups[CARRIED])
    if key not in _kept:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[key] = _new_loops(functions, rule.jit, layout, synapses)
    return _kept[key]


def _new_loops(
    functions: tuple[Function, ...], jit: bool, layout: Layout, synapses: tuple[str, ...]
) -> Loops:
    ours: list[Function] = [
        steps.silencer(synapses),
        steps.observe,
        steps.count_step,
        steps.close_run,
        *carrying.functions_for(layout.carried, layout.groups[CARRIED]),
    ]
    shape = f"{layout.blank.dtype} {synapses} {layout.groups[CARRIED]}"
    parts = [*functions, *ours]
    compiler: Compiler
    if all(map(is_jitable, functions)):
        compiler = _Cached(functions, shape)
    elif jit:
        compiler, parts = _Afresh(), [*map(compile_afresh, functions), *ours]
    else:
        # These are quicker than a call into Numba.
        idle = (steps.no_lesions, *carrying.NOTHING, no_reinforcement, no_update)
        compiler = _Python()
        parts = [kernel(f, shape) if is_jitable(f) and f not in idle else f for f in parts]
    cycle = cycle_of(Parts(*parts), compiler)
    return Loops(calls_of(cycle, compiler), cache(partial(board_loops, cycle, compiler)))
