"""Learners, all with the methods that users of Stable-Baselines3 know."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.base import RuleAgent as RuleAgent
    from agents.hebbian_agent import HebbianStochasticAgent as HebbianStochasticAgent
    from agents.perceptron import Perceptron as Perceptron
    from agents.registry import load_agent as load_agent
    from agents.registry import make_agent as make_agent
    from agents.rule import Rule as Rule

_HOMES = {
    "HebbianStochasticAgent": "hebbian_agent",
    "Perceptron": "perceptron",
    "Rule": "rule",
    "RuleAgent": "base",
    "load_agent": "registry",
    "make_agent": "registry",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that listing the agents does not load Numba."""
    if name in _HOMES:
        return getattr(import_module(f"agents.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
