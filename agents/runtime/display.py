"""How an agent shows itself in a notebook."""

from typing import Any

from agents.parameters import Parameters
from gridrobot_env.render.cards import card


def agent_html(agent: Any, own: Any = None) -> str:
    """`own` is the user's object that `agent` stands for, whose plain attributes are shown."""
    lines = [] if agent.env is None else [f"It learns on {agent.env.unwrapped!r}"]
    typed = getattr(agent, "parameters", None)
    if isinstance(typed, Parameters):
        fields = type(typed).model_fields
        rows = [(name, value, fields[name].description or "") for name, value in typed]
        return card(repr(agent).strip("<>"), lines, ("parameter", "value", "meaning"), rows)
    values = [
        (name, value)
        for name, value in getattr(own, "__dict__", {}).items()
        if isinstance(value, int | float | str) and not name.startswith("_")
    ]
    return card(repr(agent).strip("<>"), lines, ("attribute", "value"), values)
