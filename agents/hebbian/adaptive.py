"""A Hebbian rule that needs no margin, and is not told when the test changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from agents.hebbian import migration
from agents.hebbian.plasticity import Plasticity, blind_update, excite, initialise, reinforce, sense
from agents.parameters import Range
from agents.rule import LEARNING, Rule, Vector, built_in, softmax_winner
from gridrobot_env.support.jit import jitable

if TYPE_CHECKING:
    from agents.hebbian.plasticity import Net


@jitable
def choose(net: Net, inputs: Vector) -> int:
    """(2) As in the paper, but a move tends to go on until it bumps."""
    last = sense(net, inputs)
    excite(net)
    if last >= 0 and not (net.stopped and net.mode == LEARNING):  # frozen, it feels no bump
        net.potentials[last] += net.persistence * net.arousal
    winner = softmax_winner(net, net.potentials, 1.0)
    net.working[0] = winner + 1
    return winner


class AdaptiveParameters(Plasticity):
    search_space: ClassVar = {
        "a2": Range(0.15, 3, log=True),
        "persistence": Range(2, 9),
        "fatigue": Range(0.05, 0.8, log=True),
        "bump_rate": Range(0.8, 10, log=True),
        "punishment": Range(0.03, 1, log=True),
    }
    first_trial: ClassVar = {name: Plasticity.model_fields[name].default for name in search_space}

    @classmethod
    def migrate(cls, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        migration.adaptive(header, arrays)


ADAPTIVE = built_in(
    Rule(
        "hebbian-adaptive",
        AdaptiveParameters,
        choose,
        blind_update,
        reinforce,
        initialise=initialise,
    )
)
