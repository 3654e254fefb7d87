"""An agent's parameters: typed, validated, and with the ranges that tuning searches."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Rate = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(ge=1e-9, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]

# A field of a rule's state: a NumPy type code, with a shape if it is an array.
State = dict[str, str | tuple[str, tuple[int, ...]]]


class Range(NamedTuple):
    """An interval for tuning to search. A list stands for choices."""

    low: float
    high: float
    log: bool = False


def explain(error: ValidationError, known: Any) -> str:
    """The first of pydantic's complaints, in one line."""
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"unknown key {name!r}; choose from {', '.join(known) or 'nothing'}"
    if first["type"] == "missing":
        return f"the key {name!r} is missing"
    message = first["msg"].removeprefix("Value error, ")
    if not name:
        return message
    return f"{name}: {message[0].lower()}{message[1:]}, not {repr(first['input'])[:60]}"


class Parameters(BaseModel):
    """The base of every agent's parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    search_space: ClassVar[dict[str, Range | list[Any]]] = {}
    # Values within that space which tuning tries first: the best of earlier, wider searches.
    first_trial: ClassVar[dict[str, Any]] = {}
    # The fields of `state` that are zeroed when an unfinished run is dropped.
    per_run: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise ValueError(explain(error, cls.model_fields)) from None

    @classmethod
    def described(cls) -> dict[str, str]:
        """Each `name=default` with its description, which a subclass's new default keeps."""
        about = {
            name: field.description
            for base in reversed(cls.__mro__)
            for name, field in getattr(base, "model_fields", {}).items()
            if field.description
        }
        return {f"{name}={f.default}": about.get(name, "") for name, f in cls.model_fields.items()}

    @classmethod
    def defaults_for(cls, env: Any) -> dict[str, Any]:
        """Defaults that differ on this environment from those on GridRobot."""
        return {}

    def state(self, inputs: int, actions: int) -> State:
        """What a rule keeps, given the number of inputs (the constant one included)."""
        return {}

    def hints(self) -> list[str]:
        """What the agent is told besides observations and rewards."""
        return []
