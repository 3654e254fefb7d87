"""Reaching into an agent during its life: a test's interventions, and recording its state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricula import Test
from gridrobot_env.support.checks import InputError
from gridrobot_lab.experiment.variants import Variant


def intervene(agent: Any, variant: Variant, test: Test, seed: int) -> None:
    """Change the parameters and make the lesion that a test asks for."""
    values = {
        key.rpartition(".")[2]: value
        for key, value in test.set
        if key.rpartition(".")[0] in ("", variant.label, variant.agent)
    }
    if values and hasattr(agent, "set_parameters"):
        agent.set_parameters(**values)
    else:
        own = getattr(agent, "agent", agent) if variant.is_online else agent
        for name, value in values.items():
            if not hasattr(own, name):
                raise InputError(f"set: {variant.label} has no attribute {name} that could change")
            setattr(own, name, value)
    if test.lesion is None:
        return
    if not isinstance(weights := getattr(agent, "weights", None), np.ndarray) or weights.ndim != 2:
        raise InputError(f"lesion: {variant.label} has no matrix called weights")
    mask = test.lesion.mask(weights.shape, test.task.senses, np.random.default_rng([seed, 1]))
    if hasattr(agent, "lesion"):
        agent.lesion(mask, test.lesion.lasting)
    elif test.lesion.lasting:
        raise InputError(f"lesion: for a lasting one, {variant.label} needs lesion(mask, lasting)")
    else:
        weights[mask] = 0


def part_of(agent: Any, name: str) -> NDArray[np.float32]:
    """A copy of a field of a rule's mind, or of an attribute, with rows and columns."""
    fields = agent.mind.dtype.names if hasattr(agent, "mind") else ()
    if name not in fields and not hasattr(agent, name):
        known = f"; its mind has {', '.join(fields)}" if fields else ""
        raise InputError(f"record: the agent has no {name}{known}")
    value = np.asarray(agent.mind[name] if name in fields else getattr(agent, name))
    if value.dtype.kind not in "biuf" or not value.size:
        raise InputError(f"record: {name} must be a number or an array of numbers")
    return value.astype(np.float32).reshape(len(value) if value.ndim > 1 else 1, -1)
