"""How an agent shows itself, as text and in a notebook."""

from typing import Any

from agents.parameters import Parameters


class Shown:
    """For an agent with `env` and `num_timesteps`."""

    env: Any

    def _shown(self) -> tuple[str, Any]:
        """Its title, and the object whose parameters, or else plain attributes, are listed."""
        return type(self).__name__, self

    def __repr__(self: Any) -> str:
        return f"<{self._shown()[0]}, after {self.num_timesteps:,} steps>"

    def _repr_html_(self) -> str:
        from gridrobot_env.render.cards import card

        title, own = repr(self).strip("<>"), self._shown()[1]
        lines = [] if self.env is None else [f"It learns on {self.env.unwrapped!r}"]
        if isinstance(typed := getattr(own, "parameters", None), Parameters):
            fields = type(typed).model_fields
            rows = [(name, value, fields[name].description or "") for name, value in typed]
            return card(title, lines, ("parameter", "value", "meaning"), rows)
        values = [
            (name, value)
            for name, value in getattr(own, "__dict__", {}).items()
            if isinstance(value, int | float | str) and not name.startswith("_")
        ]
        return card(title, lines, ("attribute", "value"), values)
