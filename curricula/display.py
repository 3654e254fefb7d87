"""How a curriculum and its tests are told: in words, and in a notebook."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gridrobot_env.render.cards import card
from gridrobot_env.settings import Settings

HEADER = ("test", "board", "budget", "special conditions")
_MOST_SHOWN = 12
_PIXELS = 150


def pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def described(test: Any, untold: Collection[str] = ()) -> tuple[str, str, str, str]:
    """A test under `HEADER`, without the settings named in `untold`."""
    own = test.settings.arguments.items()
    settings = {k: v for k, v in own if v != getattr(Settings, k) and k not in untold}
    if "senses" in settings:
        settings["senses"] = "+".join(settings["senses"])
    parts = [pairs(settings)]
    if test.set:
        parts.append(f"from here on, the agent has {pairs(dict(test.set))}")
    if test.lesion:
        which = {k: v for k, v in asdict(test.lesion).items() if isinstance(v, tuple)}
        among = ", ".join(f"{key} {' '.join(map(str, values))}" for key, values in which.items())
        parts.append(
            f"lesion: {test.lesion.share:.0%} of the weights{f' of {among}' * bool(among)} are "
            f"zeroed {'for good' if test.lesion.lasting else 'once'}"
        )
    budget = f"{test.steps:,} steps" if test.learn else f"{test.runs:,} frozen runs"
    return test.name, test.board.describe(), budget, "; ".join(filter(None, parts)) or "none"


def curriculum_html(name: str, about: str, tests: Sequence[Any]) -> str:
    from gridrobot_env.render.figures import draw_paths

    rows = [
        (
            draw_paths(test.board, cell_size=max(1, _PIXELS // max(test.board.shape)))._repr_png_(),
            *described(test),
        )
        for test in tests[:_MOST_SHOWN]
    ]
    more = f"The first {len(rows)} of {len(tests):,} tests:" * (len(rows) < len(tests))
    return card(name, (about, more), ("", *HEADER), rows)
