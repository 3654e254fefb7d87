"""The Hebbian robot: the paper's rule, and the rules that set their own margin."""

from agents.hebbian.paper import PAPER, HebbianParameters, success

__all__ = ["PAPER", "HebbianParameters", "success"]
