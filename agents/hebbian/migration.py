"""Opening agents that were saved under the earlier forms of the two adaptive rules.

Such an agent keeps its weights, its frozen choices and the parameters that still exist. It goes on
learning by today's rule.
"""

from typing import Any

import numpy as np

from gridrobot_env.senses import Senses
from gridrobot_env.world import DIRECTIONS

Header = dict[str, Any]
Arrays = dict[str, Any]

# The parameters of format 1 that meant there what they mean now.
_KEPT_OF_FORMAT_1 = ("on_success", "on_failure", "stack", "stack_runs", "stack_depth", "use_bumped")
_KEPT_OF_FORMAT_1_POLICY = ("silent_free", "recency", "constant", "persistence")
# The parameters of GridRobot 0.2 whose terms are gone.
_REMOVED = {"use_success", "horizon", "reach_rate", "crowding", "spread_rate", "clip", "grown"}
_REMOVED |= {"trust", "drift", "patience"}


def adaptive(header: Header, arrays: Arrays) -> None:
    if header["format"] == 1:
        _from_format_1(header, arrays)
    elif "reach" in arrays:
        # The persistence was multiplied by the reach squared, and cut among more than 4 actions.
        arousal = arrays["reach"] ** 2 * 3 / max(len(arrays["weights"]) - 1, 3)
        _from_release_2(header, arrays, arousal)


def memory(header: Header, arrays: Arrays, layer: tuple[str, ...]) -> None:
    if "reach" in arrays:
        _from_release_2(header, arrays, 1.0)
        # Its place cells were learned by the sum of its moves, whatever it sensed.
        header["parameters"]["use_place"] = False
        for name in () if arrays["has_map"] else layer:  # they had no effect
            header["parameters"].pop(name, None)
        arrays |= {"has_walls": arrays["has_map"], "place_at": np.array(0), "grid": np.zeros(2)}


def _from_release_2(header: Header, arrays: Arrays, arousal: float) -> None:
    header["parameters"] = {k: v for k, v in header["parameters"].items() if k not in _REMOVED}
    is_past = np.zeros(len(arrays["peaks"]))
    if (senses := Senses.from_document(header.get("senses"))) is not None:
        is_past[: senses.size] = senses.ages > 0
    elif (arrays["gains"][:-1] == 1).all():  # its inputs have no ages
        header["parameters"]["recency"] = 1.0
    arrays |= {"is_past": is_past, "arousal": np.array(arousal)}
    if not arrays["experienced"]:  # it came from format 1, and has finished no run since
        arrays["runs"] = np.array(0)


def _from_format_1(header: Header, arrays: Arrays) -> None:
    """Its policy is today's at full arousal, with peaks of 1 and no weights from the last move."""
    old = header["parameters"]
    header["parameters"] = {k: old[k] for k in (*_KEPT_OF_FORMAT_1, *_KEPT_OF_FORMAT_1_POLICY)}
    actions, inputs = arrays["weights"].shape
    is_past = np.zeros(inputs)
    if arrays["shifts"].any() or (arrays["gains"][:-1] != 1).any():
        is_past[len(DIRECTIONS) : -1] = 1  # only the history of walls was ever recoded
    else:
        header["parameters"] |= {"silent_free": False, "recency": 1.0}
    for name in arrays.keys() & {"weights", "entry_values"}:
        arrays[name] = np.pad(arrays[name], ((0, 0), (0, actions)))
    numbers = {"usual": 0, "spread": 0, "runs": 0, "known_size": 0, "arousal": 1}
    arrays |= {name: np.array(value) for name, value in numbers.items()}
    arrays |= {"peaks": np.ones(inputs), "sizes": np.zeros(inputs + actions), "is_past": is_past}
