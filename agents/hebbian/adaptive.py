"""A Hebbian rule that needs no margin, and is not told when the test changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from agents.hebbian.plasticity import Plasticity, blind_update, excite, reinforce, sense
from agents.parameters import Range
from agents.rule import LEARNING, Rule, Vector, built_in, softmax_winner
from gridrobot_env.support.jit import jitable

if TYPE_CHECKING:
    from agents.hebbian.plasticity import Net

# The parameters that mean in format 1 what they mean now.
_UNCHANGED = ("on_success", "on_failure", "stack", "stack_runs", "stack_depth", "use_bumped")
_UNCHANGED_POLICY = ("silent_free", "recency", "constant", "persistence")
_RIVALS = 3


@jitable
def _brevity(actions: int) -> float:
    """Among many actions, each must be given up sooner if all are to be tried within a run."""
    return _RIVALS / max(actions - 1, _RIVALS)


@jitable
def choose(net: Net, inputs: Vector) -> int:
    """As in the paper, but moves tend to go on: the more so, the longer the runs are."""
    last = sense(net, inputs)
    excite(net)
    if last >= 0 and not (net.stopped and net.mode == LEARNING):  # frozen, it feels no bump
        net.potentials[last] += net.persistence * net.reach**2 * _brevity(len(net.potentials))
    winner = softmax_winner(net, net.potentials, 1.0)
    net.working[0] = winner + 1
    return winner


class AdaptiveParameters(Plasticity):
    search_space: ClassVar = {
        "a2": Range(0.2, 2, log=True),
        "persistence": Range(2, 9),
        "fatigue": Range(0.05, 0.8, log=True),
        "bump_rate": Range(0.4, 6, log=True),
        "recency": Range(0.6, 1),
    }
    first_trial: ClassVar = {name: Plasticity.model_fields[name].default for name in search_space}

    @classmethod
    def migrate(cls, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Format 1 had another plasticity. Its policy is ours at full reach, with peaks of 1."""
        if header["format"] > 1:
            return
        old = header["parameters"]
        header["parameters"] = {name: old[name] for name in (*_UNCHANGED, *_UNCHANGED_POLICY)}
        if not arrays["shifts"].any() and (arrays["gains"][:-1] == 1).all():  # nothing was recoded
            header["parameters"] |= {"silent_free": False, "recency": 1.0}
        actions, inputs = arrays["weights"].shape
        header["parameters"]["persistence"] /= _brevity(actions)
        for name in arrays.keys() & {"weights", "entry_values"}:
            arrays[name] = np.pad(arrays[name], ((0, 0), (0, actions)))
        fresh = ("usual", "spread", "worst", "frustration", "experienced", "known_size")
        # Not its first run, which would set the reach at once.
        numbers = {**dict.fromkeys(fresh, 0), "reach": 1, "runs": 1000}
        arrays |= {name: np.array(value) for name, value in numbers.items()}
        arrays |= {"peaks": np.ones(inputs), "sizes": np.zeros(inputs + actions)}


ADAPTIVE = built_in(Rule("hebbian-adaptive", AdaptiveParameters, choose, blind_update, reinforce))
