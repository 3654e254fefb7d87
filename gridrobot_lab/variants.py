"""What is compared: agents with their labels, parameters and swept values."""

import hashlib
import inspect
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from agents.registry import AGENTS, agent_class, make_agent, parameters_class
from gridrobot_env.checks import check_installed, one_of, whole
from gridrobot_env.files import naming
from gridrobot_lab.user_code import source_hash

MAX_LIVES = 10**6
MAX_VARIANTS = 1000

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
    source: str = ""  # a hash of a user's code
    kind: Any = field(default=None, compare=False)  # a user's class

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
    def is_quick(self) -> bool:
        """Whether it is built in and compiled, so that a life takes milliseconds."""
        return self.agent in AGENTS and AGENTS[self.agent].compiled

    @property
    def is_deep(self) -> bool:
        """Whether it is, or derives from, a Stable-Baselines3 baseline."""
        return hasattr(self.kind, "ALGORITHM") if self.kind else not self.is_quick

    def make(self, env: Any, seed: int) -> Any:
        if self.kind is not None:
            return self.kind(env, seed=seed, **self.parameters)
        return make_agent(self.agent, env, seed, **self.parameters)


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
            raise ValueError(f"{label!r} appears twice: tell them apart as LABEL=AGENT")
        if label == "env" or not (label.strip() and label.isprintable()):
            raise ValueError(f"{label!r} cannot be a label")
    whole("the number of agents", len(pairs), 1, MAX_VARIANTS)
    return dict(pairs)


def _targets(key: str, agents: Mapping[str, AgentLike]) -> tuple[list[str], str]:
    """The labels that `OWNER.PARAM` reaches, and the name that it has among their values."""
    owner, _, parameter = key.rpartition(".")
    if owner == "env":
        return list(agents), key
    labels = [owner] if owner in agents else [k for k, agent in agents.items() if agent == owner]
    if not labels:
        raise ValueError(
            f"{key}: it must be one of {', '.join([*agents, 'env'])}, a dot and a name"
        )
    return labels, parameter


def variants_of(
    agents: Agents,
    lives: int,
    defaults: Mapping[str, Mapping[str, Any]],
    values: Mapping[str, Any],
    sweeps: Mapping[str, Iterable[Any]],
) -> list[Variant]:
    """All variants. `defaults` is by agent or label; the others' keys are `OWNER.PARAM`."""
    chosen = labelled(agents)
    for owner in defaults:
        if ":" not in owner:
            one_of("agent in the parameters", owner, {**chosen, **AGENTS})
    if defaults and not set(defaults) & {*chosen, *map(str, chosen.values())}:
        raise ValueError(f"the parameters are for {', '.join(defaults)}, which this run lacks")
    given = {k: {**defaults.get(str(a), {}), **defaults.get(k, {})} for k, a in chosen.items()}
    for key, value in values.items():
        labels, name = _targets(key, chosen)
        for label in labels:
            given[label][name] = _plain(key, value)
    axes: dict[str, list[list[tuple[str, str, Any]]]] = {label: [] for label in chosen}
    for key, options in sweeps.items():
        labels, name = _targets(key, chosen)
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise ValueError(f"{key}: a sweep is a list of values, not {options!r}")
        plain = [_plain(key, option) for option in options]
        if not plain or len(set(map(str, plain))) < len(plain):
            raise ValueError(f"{key}: a sweep needs values, each of them once")
        for label in labels:
            axes[label].append([(key, name, option) for option in plain])
    count = sum(math.prod(map(len, each)) for each in axes.values())
    whole("the number of variants", count, 1, MAX_VARIANTS)

    variants = []
    for label, agent in chosen.items():
        for point in product(*axes[label]):
            merged = {"lives": lives, **given[label], **{name: value for _, name, value in point}}
            with naming(label):
                variants.append(_variant(label, agent, merged, {k: v for k, _, v in point}))
    return variants


def _plain(key: str, value: Any) -> Any:
    """The value as `experiment.json` will give it back."""
    try:
        return json.loads(json.dumps(value, default=lambda number: number.item(), allow_nan=False))
    except (AttributeError, ValueError):
        raise ValueError(f"{key}: {value!r} is not a finite number, text, list or table") from None


def _variant(label: str, agent: AgentLike, values: dict[str, Any], swept: Any) -> Variant:
    lives = whole("lives", values.pop("lives"), 1, MAX_LIVES)
    env = {key[4:]: values.pop(key) for key in list(values) if key.startswith("env.")}
    kind = agent_class(agent) if isinstance(agent, str) else agent
    name = agent if isinstance(agent, str) else f"{kind.__module__}:{kind.__qualname__}"
    # A user's own constructor decides what it takes.
    inherited = getattr(inspect.getattr_static(kind, "__init__"), "__module__", "").startswith(
        "agents."
    )
    typed = parameters_class(name, kind) if inherited else None
    hints: list[str] = []
    tuning = AGENTS[name].tuning if name in AGENTS else "the user's own"
    if typed is not None:
        parameters = typed.checked(values)
        if name in AGENTS and parameters != typed():
            tuning = "changed for this experiment"
        values, hints = parameters.model_dump(), parameters.hints()
    if name in AGENTS:
        for module in getattr(kind, "ALGORITHM", ())[:1]:
            check_installed(module, "baselines")
        return Variant(label, name, lives, values, env, swept, hints, tuning)
    _check_interface(kind, values)
    if not typed:
        declared = getattr(kind, "hints", "not declared")
        hints = [declared] if isinstance(declared, str) else list(declared)
    return Variant(label, name, lives, values, env, swept, hints, tuning, source_hash(kind), kind)


def _check_interface(kind: Any, values: Mapping[str, Any]) -> None:
    for method in ("set_env", "learn", "predict"):
        if not hasattr(kind, method):
            raise ValueError(f"an agent needs set_env, learn and predict, and {method} is missing")
    try:
        inspect.signature(kind).bind(None, seed=0, **values)
    except TypeError as error:
        raise ValueError(f"it is made as Class(env, seed=seed, **parameters): {error}") from None
