"""What is compared: agents with their labels, parameters and swept values."""

import hashlib
import inspect
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from agents.online import acts_and_observes
from agents.registry import AGENTS, agent_class, make_agent, parameters_class
from curricula import Curriculum
from gridrobot_env.support.checks import InputError, check_installed, naming, one_of, whole
from gridrobot_lab.experiment.user_code import source_hash

MAX_LIVES = 10**6
MAX_VARIANTS = 1000
_NOTHING: Mapping[str, Any] = {}

AgentLike = str | type
Agents = AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Variant:
    """One agent with one set of values."""

    label: str
    agent: str  # a built-in name, or module:Class
    lives: int
    parameters: dict[str, Any] = field(default_factory=dict)
    env: dict[str, Any] = field(default_factory=dict)
    swept: dict[str, Any] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    tuning: str = ""
    source: str = ""  # a hash of the syntax tree of a user's code
    wrappers: list[str] = field(default_factory=list)  # the innermost first
    record: list[str] = field(default_factory=list)
    record_every: int | None = None
    # What the names of a user's class and of the wrappers stand for.
    objects: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def kind(self) -> Any:
        return self.objects.get(self.agent)

    @property
    def has_users_code(self) -> bool:
        return bool(self.objects)

    @property
    def setting(self) -> str:
        """The swept values, as text."""
        return ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in self.swept.items())

    @property
    def name(self) -> str:
        return f"{self.label} ({self.setting})" if self.swept else self.label

    @property
    def slug(self) -> str:
        """A file name that no other variant has, on any file system."""
        if self.name in AGENTS:
            return self.name
        readable = re.sub(r"[^A-Za-z0-9]+", "-", self.name).strip("-")[:40] or "agent"
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    @property
    def is_rule(self) -> bool:
        """Whether making it runs none of a user's own constructor, and is quick."""
        return AGENTS[self.agent].compiled if self.kind is None else _is_plain_rule(self.kind)

    @property
    def is_compiled(self) -> bool:
        """Whether it learns on the compiled loop, so that a life takes milliseconds."""
        compiles = self.is_rule and (self.kind is None or self.kind.RULE.compiles)
        return compiles and not self.wrappers

    @property
    def is_online(self) -> bool:
        return acts_and_observes(self.kind)

    def wrap(self, env: Any) -> Any:
        for name in self.wrappers:
            inner, env = env, self.objects[name](env)
            if getattr(env, "unwrapped", None) is not inner.unwrapped:
                raise InputError(f"the wrapper {name} must return a wrapper round its argument")
        return env

    def make(self, env: Any, seed: int) -> Any:
        return make_agent(self.kind or self.agent, env, seed, **self.parameters)


def _is_plain_rule(kind: Any) -> bool:
    from agents.runtime.agent import RuleAgent

    return issubclass(kind, RuleAgent) and kind.__init__ is RuleAgent.__init__


def labelled(agents: Agents) -> dict[str, AgentLike]:
    """`AGENT` and `LABEL=AGENT` by their labels."""
    if isinstance(agents, Mapping):
        pairs = list(agents.items())
    else:
        pairs = []
        for agent in [agents] if isinstance(agents, str | type) else agents:
            label, _, name = agent.rpartition("=") if isinstance(agent, str) else ("", "", agent)
            pairs.append((label or getattr(name, "__name__", str(name)), name))
    labels = [label for label, _ in pairs]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"{label!r} appears twice: tell them apart as LABEL=AGENT")
        if label == "env" or not (label.strip() and label.isprintable()):
            raise InputError(f"{label!r} cannot be a label")
    whole("the number of agents", len(pairs), 1, MAX_VARIANTS)
    return dict(pairs)


def _targets(key: str, agents: Mapping[str, AgentLike]) -> tuple[list[str], str]:
    """The labels that `OWNER.PARAM` reaches, and the name that it has among their values."""
    owner, _, parameter = key.rpartition(".")
    if owner == "env":
        return list(agents), key
    labels = [owner] if owner in agents else [k for k, agent in agents.items() if agent == owner]
    if not labels:
        raise InputError(
            f"{key}: it must be one of {', '.join([*agents, 'env'])}, a dot and a name"
        )
    return labels, parameter


def variants_of(
    agents: Agents,
    curriculum: Curriculum,
    lives: int = 1,
    *,
    defaults: Mapping[str, Mapping[str, Any]] = _NOTHING,
    values: Mapping[str, Any] = _NOTHING,
    sweeps: Mapping[str, Iterable[Any]] = _NOTHING,
    wrappers: Sequence[str | Callable[..., Any]] = (),
    record: Sequence[str] = (),
    record_every: int | None = None,
) -> list[tuple[Variant, Curriculum]]:
    """All variants, each with the curriculum as it meets it, after its `env` values.

    `defaults` is by agent or label; the others' keys are `OWNER.PARAM`.
    """
    chosen = labelled(agents)
    for owner in defaults:
        if ":" not in owner:
            one_of("agent in the parameters", owner, {**chosen, **AGENTS})
    if defaults and not set(defaults) & {*chosen, *map(str, chosen.values())}:
        raise InputError(f"the parameters are for {', '.join(defaults)}, which this run lacks")
    given = {k: {**defaults.get(str(a), {}), **defaults.get(k, {})} for k, a in chosen.items()}
    for key, value in values.items():
        labels, name = _targets(key, chosen)
        for label in labels:
            given[label][name] = _plain(key, value)
    axes: dict[str, list[list[tuple[str, str, Any]]]] = {label: [] for label in chosen}
    for key, options in sweeps.items():
        labels, name = _targets(key, chosen)
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError(f"{key}: a sweep is a list of values, not {options!r}")
        plain = [_plain(key, option) for option in options]
        if not plain or len(set(map(str, plain))) < len(plain):
            raise InputError(f"{key}: a sweep needs values, each of them once")
        for label in labels:
            axes[label].append([(key, name, option) for option in plain])
    count = sum(math.prod(map(len, each)) for each in axes.values())
    whole("the number of variants", count, 1, MAX_VARIANTS)

    if record_every is not None and not record:
        raise InputError("record_every needs something to record")
    recorded: dict[str, list[str]] = {label: [] for label in chosen}
    for key in dict.fromkeys(record):
        labels, name = _targets(key, chosen) if "." in key else (list(chosen), key)
        for label in labels:
            recorded[label].append(name)
    every = whole("record_every", 1000 if record_every is None else record_every, 1, 10**10)
    named = [
        (name_of(each), agent_class(each) if isinstance(each, str) else each) for each in wrappers
    ]
    if len(dict(named)) != len({id(each) for _, each in named}):
        raise InputError("two wrappers have one name: give each function a name of its own")

    met: dict[str, Curriculum] = {}

    def meeting(env: dict[str, Any]) -> Curriculum:
        if (key := json.dumps(env)) not in met:
            met[key] = curriculum.changed(**env)
        return met[key]

    variants = []
    for label, agent in chosen.items():
        for point in product(*axes[label]):
            merged = {"lives": lives, **given[label], **{name: value for _, name, value in point}}
            with naming(label):
                made = _variant(label, agent, merged, {k: v for k, _, v in point}, meeting)
            objects = made.objects | dict(named)
            variants.append(
                replace(
                    made,
                    wrappers=[name for name, _ in named],
                    record=recorded[label],
                    record_every=every if recorded[label] else None,
                    objects=objects,
                    source=source_hash(objects.values()),
                )
            )
    return [(variant, meeting(variant.env)) for variant in variants]


def _plain(key: str, value: Any) -> Any:
    """The value as `experiment.json` will give it back."""
    try:
        return json.loads(json.dumps(value, default=_plain_part, allow_nan=False))
    except (AttributeError, ValueError):
        raise InputError(f"{key}: {value!r} is not a finite number, text, list or table") from None


def _plain_part(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.to_text() if hasattr(value, "to_text") else value.tolist()


def name_of(given: Any) -> str:
    if isinstance(given, str):
        return given
    return f"{given.__module__}:{getattr(given, '__qualname__', type(given).__name__)}"


def _variant(
    label: str,
    agent: AgentLike,
    values: dict[str, Any],
    swept: Any,
    meeting: Callable[..., Curriculum],
) -> Variant:
    lives = whole("lives", values.pop("lives"), 1, MAX_LIVES)
    env = {key[4:]: values.pop(key) for key in list(values) if key.startswith("env.")}
    kind = agent_class(agent) if isinstance(agent, str) else agent
    name = name_of(agent)
    if not isinstance(kind, type):
        raise InputError(f"an agent is given as a name or a class, not {kind!r}")
    # A user's own constructor decides what it takes.
    maker = next(base for base in kind.__mro__ if "__init__" in vars(base))
    typed = parameters_class(name, kind) if vars(maker).get("TAKES_PARAMETERS") else None
    hints: list[str] = []
    tuning = AGENTS[name].tuning if name in AGENTS else "the user's own"
    if typed is not None:
        defaults = typed.defaults_for(meeting(env).tests[0].make_env())
        parameters = typed.checked(defaults | values)
        if name in AGENTS and parameters != typed.checked(defaults):
            tuning = "changed for this experiment"
        values, hints = parameters.model_dump(mode="json"), parameters.hints()
    if name in AGENTS:
        for module in getattr(kind, "ALGORITHM", ())[:1]:
            check_installed(module, "baselines")
        return Variant(label, name, lives, values, env, swept, hints, tuning)
    _check_interface(kind, values)
    if not typed:
        declared = getattr(kind, "hints", "not declared")
        hints = [declared] if isinstance(declared, str) else list(declared)
    return Variant(label, name, lives, values, env, swept, hints, tuning, objects={name: kind})


def _check_interface(kind: Any, values: Mapping[str, Any]) -> None:
    for method in ("set_env", "learn", "predict"):
        if not (hasattr(kind, method) or acts_and_observes(kind)):
            raise InputError(
                f"an agent needs act and observe, or else set_env, learn and predict: {method} is "
                "missing"
            )
    try:
        inspect.signature(kind).bind(None, seed=0, **values)
    except TypeError as error:
        raise InputError(f"it is made as Class(env, seed=seed, **parameters): {error}") from None
