"""Compiling a user's functions, so that they never keep the old value of something they read.

Numba freezes globals, modules' attributes and closures. So `snapshot` gives a key that changes with
any of those, and `compile_afresh` reuses no compiled helper.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted

from agents.rule import Rule, Run
from gridrobot_env.support.checks import InputError
from gridrobot_env.support.jit import is_jitable

# Numba has its own versions of their functions.
_KNOWN_TO_NUMBA = ("builtins", "cmath", "math", "numba", "numpy", "operator", "random")
# Only compiled code calls a user's functions, and a wrapper takes time to compile.
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that it may read, in its inner functions too."""
    inner = (name for each in code.co_consts if inspect.iscode(each) for name in _names(each))
    return tuple(dict.fromkeys((*code.co_names, *inner)))


def _read_from(namespace: dict[str, Any], code: CodeType) -> Iterator[tuple[str, Any]]:
    return ((name, namespace[name]) for name in _names(code) if name in namespace)


def _to_compile(value: Any) -> FunctionType | None:
    """The Python function behind `value`, if it is one that Numba does not know yet."""
    function = value.py_func if is_jitted(value) else value
    if not isinstance(function, FunctionType) or is_jitable(function):
        return None
    if hasattr(value, "py_func") or not _is_known(function.__globals__.get("__name__", "")):
        return function
    return None


def _is_known(module: str) -> bool:
    return module.partition(".")[0] in _KNOWN_TO_NUMBA


def snapshot(value: Any, reader: CodeType | None = None, within: tuple[Any, ...] = ()) -> Any:
    """A key that is equal for two functions if Numba would compile them alike."""
    if any(value is outer for outer in within):
        return None
    within = (*within, value)
    if (function := _to_compile(value)) is not None:
        code, cells = function.__code__, [cell.cell_contents for cell in function.__closure__ or ()]
        read = (*_read_from(function.__globals__, code), *cells, function.__defaults__)
        return code, snapshot(read, code, within)
    if isinstance(value, ModuleType) and reader is not None and not _is_known(value.__name__):
        return snapshot(tuple(_read_from(vars(value), reader)), reader, within)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *(snapshot(each, reader, within) for each in value)
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, int | float | complex | str | np.generic | None):
        return repr(value)
    return value if isinstance(value, FunctionType) else id(value)


def mentions(function: object, names: set[str], within: tuple[object, ...] = ()) -> bool:
    """Whether a user's function, or a helper of theirs that it calls, has one of these names."""
    own = _to_compile(function)
    if own is None or own in within:
        return False
    code, cells = own.__code__, [cell.cell_contents for cell in own.__closure__ or ()]
    if names.intersection(code.co_names) or names.intersection(map(str, code.co_consts)):
        return True
    helpers = (*_read_from(own.__globals__, code), *cells)
    return any(mentions(helper, names, (*within, own)) for helper in helpers)


def compile_afresh(function: Callable[..., Any]) -> Any:
    """With bounds checks, so that a slip raises instead of corrupting memory."""
    if not (is_jitable(function) or _to_compile(function)):
        raise InputError(f"jit=True needs plain functions, not {function!r}")
    return _compiled(function, None, {})


def why_not_compiled(rule: Rule, mind: Any, error: Exception) -> str:
    """Numba's complaint about the first function that fails alone, without the loops round it."""
    record = numba.typeof(mind)
    inputs, run = record.typeof("inputs"), numba.typeof(Run(0.0, 0.0, False, 0))
    step = (inputs, numba.int64, numba.boolean, numba.float64)
    functions: tuple[Callable[..., Any], ...] = rule.functions
    for function, rest in zip(functions, ((inputs,), step, (run,)), strict=True):
        try:
            if not is_jitable(function):
                compile_afresh(function).compile((record, *rest))
        except (NumbaError, UnsupportedBytecodeError) as own:
            error = own
            break
    text = re.sub(r"Record\(\w+\[type=.*?;(True|False)\)", "mind", str(error))
    return re.sub(r"Failed in nopython mode pipeline.*\n", "", text)


def _compiled(value: Any, reader: CodeType | None, done: dict[Any, Any]) -> Any:
    if isinstance(value, ModuleType) and reader is not None and not _is_known(value.__name__):
        if (value, reader) not in done:
            done[value, reader] = copy = ModuleType(value.__name__)
            read = _read_from(vars(value), reader)
            vars(copy).update({name: _compiled(each, reader, done) for name, each in read})
        return done[value, reader]
    if (function := _to_compile(value)) is None:
        return value
    if function not in done:
        code, names = function.__code__, dict(function.__globals__)
        if code.co_flags & inspect.CO_VARKEYWORDS:
            raise InputError(
                f"Numba cannot compile {function.__name__}, which takes **keywords, as a decorator "
                "may have made it: name its arguments, or leave out jit=True"
            )
        cells = tuple(CellType() for _ in function.__closure__ or ())
        twin = FunctionType(code, names, code.co_name, function.__defaults__, cells)
        done[function] = numba.njit(twin, boundscheck=True, **_NO_WRAPPERS)
        for name, each in _read_from(function.__globals__, code):
            names[name] = _compiled(each, code, done)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = _compiled(original.cell_contents, code, done)
    return done[function]
