"""Compiling with Numba, with a disk cache that cannot serve stale code.

Numba checks only the file of the cached function itself. So a kernel's name gets a digest of its
module and of all that this imports from the project. Entries with an older digest are deleted.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from gridrobot_env.support.inlining import ForInlining
from gridrobot_env.support.records import with_attributes

F = TypeVar("F", bound=Callable[..., Any])

INLINED: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED["pipeline_class"] = ForInlining
# Without Numba's runtime there is no reference counting in the loops, and no allocation either.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_OPTIONS["no_cfunc_wrapper"] = True
_IMPORT = re.compile(
    rb"^from ((?:agents|curricula|gridrobot_env|gridrobot_lab)[\w.]*) import (\([^)]*|.*)", re.M
)
_jitable: set[object] = set()


def jitable(function: F) -> F:
    """Keep one of this project's functions plain Python, and let compiled code call it too."""
    register_jitable(**INLINED)(function)
    _jitable.add(function)
    return function


def compiled_as(function: Callable[..., Any]) -> Callable[[F], F]:
    """Numba's `overload`: the decorated function chooses, by types, what stands for `function`."""
    _jitable.add(function)
    return cast(Callable[[F], F], overload(function, INLINED, strict=False, prefer_literal=True))


def is_jitable(function: object) -> bool:
    return isinstance(function, FunctionType) and function in _jitable


def register_module(module: ModuleType, unsigned: Collection[object] = ()) -> None:
    """Make all functions of a module that does not import Numba callable from compiled code.

    Python indexes a tuple fastest, but Numba would branch on it: it gets arrays instead.

    A signed product that overflows is undefined in compiled code, and LLVM does make use of that.
    So the `unsigned` functions, of one number, compute on uint64.
    """
    names = {k: _table(v) if isinstance(v, tuple) else v for k, v in vars(module).items()}
    wrapping = {k: np.uint64(v) for k, v in names.items() if type(v) is int and v >= 0}
    for function in vars(module).values():
        if isinstance(function, FunctionType) and function.__module__ == module.__name__:
            if function in unsigned:
                twin = _on_uint64(FunctionType(function.__code__, names | wrapping))
            else:
                twin = FunctionType(function.__code__, names)
            register = overload(function, jit_options=INLINED, strict=False)
            register((lambda compiled: lambda *arguments: compiled)(twin))
            _jitable.add(function)


def _table(values: tuple[Any, ...]) -> Any:
    """Unsigned if it can be, as an index from it then needs no test for wrapping around."""
    table = np.array(values)
    small = table.dtype.kind == "i" and table.min() >= 0 and table.max() < 256
    return table.astype(np.uint8) if small else table


def _on_uint64(function: Callable[[Any], Any]) -> Any:
    inner = jitable(function)
    return lambda number: np.int64(inner(np.uint64(number)))


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


@cache
def _digest(roots: frozenset[str]) -> str:
    reached, waiting = set(), list(roots)
    while waiting:
        module = waiting.pop()
        if module in sys.modules and module not in reached and ".render" not in module:
            reached.add(module)
            for home, names in _IMPORT.findall(_source(module)):
                inner = (b"%s.%s" % (home, name) for name in re.findall(rb"\w+", names))
                waiting += map(bytes.decode, (home, *inner))
    return _short(b"".join(map(_source, sorted(reached))))


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


@cache
def _discard_stale(folder: str, family: str, digest: str) -> None:
    for entry in Path(folder).glob(f"*.{family}_*.nb[ci]"):
        if f"{family}_{digest}" not in entry.name:
            with suppress(OSError):
                entry.unlink()


def kernel(function: F, variant: str = "", calls: Iterable[Callable[..., Any]] = ()) -> F:
    """Compile one of this project's functions, cached on disk. It cannot allocate arrays.

    Args:
        function: it takes records as arrays of them.
        variant: tells apart closures of one function, and signatures that workers may compile at
            the same time: Numba's cache index is not safe against two writers.
        calls: functions that it reaches through its closure, not through its module's imports.
    """
    if numba.config.DISABLE_JIT:
        return interpreted(function)
    source = cast(FunctionType, function)
    roots = frozenset(each.__module__ for each in (source, *calls))
    family, digest = f"{source.__name__}_{_short(str(sorted(roots)).encode())}", _digest(roots)
    named = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
    named.__qualname__ = f"{family}_{digest}_{_short(variant.encode())}"
    try:
        compiled = numba.njit(named, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the package nor the user's cache folder is writable
        return cast(F, numba.njit(named, **_OPTIONS))
    _discard_stale(compiled.stats.cache_path, family, digest)
    return cast(F, compiled)


def for_arguments(compiled: F, *arguments: Any) -> F:
    """A kernel for exactly these types. It skips Numba's dispatch, and so checks no argument."""
    if numba.config.DISABLE_JIT:
        return compiled
    return cast(F, cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))


def interpreted(function: F) -> F:
    """What stands in for a kernel under `NUMBA_DISABLE_JIT=1`."""

    def readable(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(readable, value))
        has_fields = isinstance(value, np.ndarray) and value.dtype.names
        return with_attributes(value) if has_fields else value

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return function(*readable(arguments))

    return cast(F, call)
