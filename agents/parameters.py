"""An agent's parameters, with the ranges that tuning searches, and the state that they imply."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gridrobot_env.support.checks import InputError

Rate = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(ge=1e-9, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]

LEARNED, CARRIED, SCRATCH = "learned", "carried", "scratch"


class Slot(NamedTuple):
    """A number or an array in a rule's state."""

    group: str
    shape: tuple[int, ...]
    dtype: Any


def learned(*shape: int, dtype: Any = float) -> Slot:
    """Lasts for life, and is saved."""
    return Slot(LEARNED, shape, dtype)


def carried(*shape: int, dtype: Any = float) -> Slot:
    """A memory within a run: zero at each run's start, and the state that `predict` passes on."""
    return Slot(CARRIED, shape, dtype)


def scratch(*shape: int, dtype: Any = float) -> Slot:
    """Neither saved nor passed on, such as a trace. Zeroed when an unfinished run is dropped."""
    return Slot(SCRATCH, shape, dtype)


# A slot may also be a NumPy type code, alone or with a shape. It is then learned, unless it is
# called `working`, which is carried.
State = Mapping[str, Slot | str | tuple[str, tuple[int, ...]]]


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
    # The arrays of `state`, all of one shape, in which a lesion silences a synapse.
    synapses: ClassVar[tuple[str, ...]] = ("weights",)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError(explain(error, cls.model_fields)) from None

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

    def supervisor(self, own: Mapping[str, Slot]) -> tuple[Callable[..., None], State] | None:
        """A function to call after the rule's `reinforce`, with the state that it adds."""
        return None

    def check_env(self, env: Any) -> None:
        """Raise `InputError` if the rule cannot learn on `env` with these values."""

    def fit_to(self, mind: Any, senses: Any) -> None:
        """Set what follows from these values and from the first environment's `Senses`, if any."""

    def check_loaded(self, mind: Any) -> None:
        """Raise `InputError` if a loaded index is out of range: compiled code checks no bounds."""

    @classmethod
    def migrate(cls, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Bring the contents of a file in an older `header["format"]` up to date, in place."""

    def hints(self) -> list[str]:
        """What the agent is told besides observations and rewards."""
        return []
