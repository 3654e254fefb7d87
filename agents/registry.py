"""Agents by name. Importing this loads none of them."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from agents.parameters import Parameters
    from agents.storage import Place


class Agent(Protocol):
    """What the lab needs of an agent, which it makes as `Class(env, seed=seed, **parameters)`.

    Optional: `save(path)` and the class method `load(path, env=env)`, so that it can be watched; a
    `search_space` of `Range`s and lists, so that it can be tuned.
    """

    def set_env(self, env: Any) -> Any: ...

    def learn(self, total_timesteps: int) -> Any: ...

    def predict(
        self, observation: Any, state: Any, episode_start: Any, deterministic: bool
    ) -> tuple[Any, Any]: ...


class Entry(NamedTuple):
    target: str  # module:Class, below `agents`
    about: str
    tuning: str = "untuned"
    rule: bool = False  # whether the name is one of the class's several rules

    @property
    def compiled(self) -> bool:
        return not self.target.startswith("baselines.deep:")


AGENTS = {
    "hebbian": Entry(
        "hebbian_agent:HebbianStochasticAgent",
        "the paper's rule, with a preset margin",
        "set by hand on six-tests",
    ),
    "hebbian-adaptive": Entry(
        "hebbian_agent:HebbianStochasticAgent",
        "a local rule that sets its own margin",
        "tuned; its form and ranges were designed on generated boards too",
        rule=True,
    ),
    "levin": Entry("search.levin_agent:LevinAgent", "Levin search for a program"),
    "adaptive-levin": Entry(
        "search.levin_agent:AdaptiveLevinAgent",
        "Levin search that favours earlier solutions",
        "set by hand on ladder",
    ),
    "self-modifying": Entry(
        "search.self_modifying:SelfModifyingAgent",
        "a policy that changes itself, under the stack",
        "set by hand on dyna",
    ),
    "reinforce": Entry(
        "baselines.reinforce:ReinforceAgent", "policy gradient, 84 weights", "tuned"
    ),
    "hill-climbing": Entry(
        "baselines.hill_climbing:HillClimbingAgent", "random search, 84 weights", "tuned"
    ),
    "q-learning": Entry("baselines.q_learning:QLearningAgent", "tabular Q with traces", "tuned"),
    "situation-memory": Entry(
        "baselines.situation_memory:SituationMemoryAgent", "the robot's 1985 predecessor", "tuned"
    ),
    "wall-follower": Entry("baselines.fixed:WallFollowerAgent", "a reflex; does not learn"),
    "random": Entry("baselines.fixed:RandomAgent", "a random walk; does not learn"),
    "ppo": Entry("baselines.deep:PPOAgent", "Stable-Baselines3's PPO", "tuned"),
    "a2c": Entry("baselines.deep:A2CAgent", "Stable-Baselines3's A2C"),
    "dqn": Entry("baselines.deep:DQNAgent", "Stable-Baselines3's DQN"),
    "recurrent-ppo": Entry("baselines.deep:RecurrentPPOAgent", "sb3-contrib's PPO with an LSTM"),
}


def agent_class(name: str) -> Any:
    """The class of a built-in agent, or a user's `module:Class` or `path/file.py:Class`."""
    if name in AGENTS:
        module, _, attribute = f"agents.{AGENTS[name].target}".partition(":")
        return getattr(import_module(module), attribute)
    module, colon, attribute = name.rpartition(":")
    if not (colon and module):
        raise ValueError(
            f"unknown agent {name!r}; choose from {', '.join(AGENTS)}, or give module:Class"
        )
    file = Path(module if module.endswith(".py") else f"{module}.py").resolve()
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        found = import_module(file.stem)
        if file.exists() and Path(getattr(found, "__file__", None) or "").resolve() != file:
            raise ImportError(f"another module is called {file.stem}: rename {file.name}")
        return getattr(found, attribute)
    except Exception as error:
        raise ValueError(f"cannot load {name}: {type(error).__name__}: {error}") from error


def parameters_class(name: str, kind: Any) -> "type[Parameters] | None":
    """The typed parameters of the agent `name`, whose class is `kind`, if it has any."""
    if hasattr(kind, "rule_named"):
        found: type[Parameters] = kind.rule_named(name if name in AGENTS else None).parameters
        return found
    return getattr(kind, "PARAMETERS", None)


def make_agent(name: str, env: Any, seed: int | None = None, **parameters: Any) -> Any:
    """A new agent, by a name from `gridrobot list` or as `module:Class`."""
    if name in AGENTS and AGENTS[name].rule:
        parameters["rule"] = name
    return agent_class(name)(env, seed=seed, **parameters)


def load_agent(path: "Place", env: Any = None) -> Any:
    """Any built-in agent, from the file that its `save` wrote."""
    from agents.storage import reading_agent

    with reading_agent(path) as (header, _):
        if (name := header["agent"]) not in AGENTS:
            raise ValueError(f"{name!r} is no built-in agent: open it with its own class's load")
    return agent_class(name).load(path, env=env)
