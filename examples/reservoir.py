"""A fixed random network holds the past, and a Hebbian readout learns what to do with it."""

from typing import Any

import numpy as np

from agents import Rule, RuleAgent
from agents.parameters import Parameters, Rate, State, carried, learned
from agents.rule import Run, Vector, no_update, softmax_winner


class Settings(Parameters):
    units: int = 60
    rate: Rate = 0.1

    def state(self, inputs: int, actions: int) -> State:
        n = self.units
        pool = {"wiring": learned(n, n + inputs), "echo": carried(n)}
        return pool | {"weights": learned(actions, n), "trace": carried(actions, n)}


def wire(net: Any, rng: np.random.Generator) -> None:
    net.wiring = rng.normal(0, 1.2 / np.sqrt(net.units), net.wiring.shape)


def choose(net: Any, inputs: Vector) -> int:
    net.echo[:] = np.tanh(net.wiring @ np.concatenate((net.echo, inputs)))
    chances = net.weights @ net.echo
    winner = softmax_winner(net, chances, 1.0)
    net.trace += np.outer((np.arange(net.actions) == winner) - chances, net.echo)
    return winner


def reinforce(net: Any, run: Run) -> None:
    net.weights += net.rate * (run.total - 0.5) * net.trace


class Reservoir(RuleAgent):
    RULE = Rule("reservoir", Settings, choose, no_update, reinforce, jit=True, initialise=wire)
