"""Agents by name. Importing this loads none of them."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gridrobot_env.support.checks import InputError

if TYPE_CHECKING:
    from agents.parameters import Parameters
    from gridrobot_env.support.files import Place


class Entry(NamedTuple):
    target: str  # module:Class, below `agents`
    about: str
    tuning: str = "untuned"
    rule: bool = False  # whether the name is one of the class's several rules
    compiled: bool = True


AGENTS = {
    "hebbian": Entry(
        "hebbian.agent:HebbianStochasticAgent",
        "the paper's rule, with a preset margin",
        "set by hand on six-tests",
    ),
    "hebbian-adaptive": Entry(
        "hebbian.agent:HebbianStochasticAgent",
        "a local rule that sets its own margin",
        "designed and tuned on generated boards and on outside tasks",
        rule=True,
    ),
    "hebbian-memory": Entry(
        "hebbian.agent:HebbianStochasticAgent",
        "the same plasticity, with place cells and cue cells",
        "designed and tuned on generated boards",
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
    "ppo": Entry("baselines.deep:PPOAgent", "Stable-Baselines3's PPO", "tuned", compiled=False),
    "a2c": Entry("baselines.deep:A2CAgent", "Stable-Baselines3's A2C", "tuned", compiled=False),
    "dqn": Entry("baselines.deep:DQNAgent", "Stable-Baselines3's DQN", "tuned", compiled=False),
    "recurrent-ppo": Entry(
        "baselines.deep:RecurrentPPOAgent",
        "sb3-contrib's PPO with an LSTM",
        "tuned",
        compiled=False,
    ),
}


def agent_class(name: str) -> Any:
    """The class of a built-in agent, or a user's `module:Class` or `path/file.py:Class`."""
    if name in AGENTS:
        module, _, attribute = f"agents.{AGENTS[name].target}".partition(":")
        return getattr(import_module(module), attribute)
    module, colon, attribute = name.rpartition(":")
    if not (colon and module):
        raise InputError(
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
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error


def parameters_class(name: str, kind: Any) -> "type[Parameters] | None":
    """The typed parameters of the agent `name`, whose class is `kind`, if it has any."""
    if hasattr(kind, "rule_named"):
        found: type[Parameters] = kind.rule_named(name if name in AGENTS else None).parameters
        return found
    return getattr(kind, "PARAMETERS", None)


def make_agent(name: str | type, env: Any, seed: int | None = None, **parameters: Any) -> Any:
    """A new agent, by a name from `gridrobot list`, as `module:Class`, or from its class.

    A class with `act` and `observe` gets `learn`, `set_env` and `predict`.
    """
    if isinstance(name, str) and name in AGENTS and AGENTS[name].rule:
        parameters["rule"] = name
    kind = agent_class(name) if isinstance(name, str) else name
    return as_agent(kind(env, seed=seed, **parameters), env, seed)


def as_agent(agent: Any, env: Any, seed: int | None = None) -> Any:
    """`agent` itself, unless it has only `act` and `observe`."""
    from agents.online import OnlineAgent, acts_and_observes

    return OnlineAgent(agent, env, seed) if acts_and_observes(agent) else agent


def load_agent(path: "Place", env: Any = None) -> Any:
    """Any built-in agent, from the file that its `save` wrote."""
    from agents.runtime.storage import reading_agent

    with reading_agent(path) as (header, _):
        if (name := header["agent"]) not in AGENTS:
            raise InputError(f"{name!r} is no built-in agent: open it with its own class's load")
    return agent_class(name).load(path, env=env)
