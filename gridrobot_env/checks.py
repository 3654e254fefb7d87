"""Checks of users' arguments, with errors that name the argument and the remedy."""

from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(map(str, choices))}")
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
