"""Checks of users' arguments, with errors that name the argument and the remedy."""

import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Something that the user gave cannot be used. Any other `ValueError` is a fault in code."""


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` in front of any complaint about input."""
    try:
        yield
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{source}: {error}") from error


def flag(name: str, value: Any) -> bool:
    if type(value).__name__ != "bool":  # NumPy's has this name too
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(map(str, choices))}")
    return value


def check_installed(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise MissingExtra(
            f"{module} is not installed: it comes with the extra '{extra}'. "
            f'In your clone of GridRobot, run: pip install ".[{extra}]"'
        )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    check_installed(module, extra)
    return import_module(module)
