"""Compiling with Numba, with a disk cache that cannot serve stale code.

Numba checks only the file of the cached function itself. So each kernel's name gets a digest of
every source file that it could include: an edit anywhere gives a new cache entry.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from gridrobot_env import world

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting in the loops, and no allocation either.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINED: dict[str, Any] = {"forceinline": True, "error_model": "numpy"}


def jitable(function: F) -> F:
    """Keep a function plain Python, and let compiled code call it too."""
    register_jitable(**_INLINED)(function)
    return function


@cache
def _sources(package: str) -> bytes:
    folder = Path(sys.modules[package].__path__[0])
    return b"".join(file.read_bytes() for file in sorted(folder.rglob("*.py")))


@cache
def _digest(package: str) -> str:
    return hashlib.sha256(_sources("gridrobot_env") + _sources(package)).hexdigest()


def kernel(function: F, variant: str = "") -> F:
    """Compile one of this project's functions, cached on disk. It cannot allocate arrays.

    `variant` tells apart closures of one function, and signatures that workers may compile at the
    same time: Numba's cache index is not safe against two writers with different signatures.
    """
    source = cast(FunctionType, function)
    named = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
    key = _digest(source.__module__.partition(".")[0]) + variant
    named.__qualname__ = f"{source.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    try:
        return cast(F, numba.njit(named, cache=True, **_OPTIONS))
    except RuntimeError:  # neither the package nor the user's cache folder is writable
        return cast(F, numba.njit(named, **_OPTIONS))


def _register_world() -> None:
    """Python indexes a tuple fastest, but Numba would branch on it: give it arrays instead."""
    names = {k: np.array(v) if isinstance(v, tuple) else v for k, v in vars(world).items()}
    for function in vars(world).values():
        if isinstance(function, FunctionType) and function.__module__ == world.__name__:
            twin = FunctionType(function.__code__, names)
            register = overload(function, jit_options=_INLINED, strict=False)
            register((lambda compiled: lambda *arguments: compiled)(twin))


_register_world()
