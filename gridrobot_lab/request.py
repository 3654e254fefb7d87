"""From what a user asks for, in keywords or in a file, to an experiment."""

import os
import shlex
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import curricula
from agents.registry import AGENTS, agent_class, parameters_class
from curricula import Curriculum
from curricula.reader import from_document
from gridrobot_env.boards.catalogue import located
from gridrobot_env.support.checks import InputError, naming, one_of, whole
from gridrobot_env.support.files import Place, read_text
from gridrobot_lab.experiment import user_code
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.variants import MAX_LIVES, labelled, variants_of

DEFAULT_LIVES = {"compiled": 200, "other": 10}
WHAT = ["agents", "curriculum", "board", "lives", "steps", "seed", "set", "sweep", "params"]
WHAT += ["wrapper", "record", "record_every"]
HOW = ("workers", "cluster", "out", "report", "progress")

Request = dict[str, Any]


def is_quick(request: Request) -> bool:
    """Whether all agents are built in and compiled, so that no life is slow or can crash."""
    agents = labelled(request.get("agents", "hebbian")).values()
    compiled = all(a in AGENTS and AGENTS[str(a)].compiled for a in agents)
    return compiled and not request.get("wrapper")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def experiment_of(request: Request) -> Experiment:
    if "board" in request and "curriculum" in request:
        raise InputError("give either a board or a curriculum; env.board replaces a curriculum's")
    if "board" in request:
        base = Curriculum.on(request["board"])
    else:
        base = curricula.load(request.get("curriculum", "six-tests"))
    agents = request.get("agents", "hebbian")
    pairs = variants_of(
        agents,
        base.changed(request.get("steps")),
        request.get("lives", DEFAULT_LIVES["compiled" if is_quick(request) else "other"]),
        defaults=read_params(request.get("params")),
        values=_by_owner(request.get("set", {}), agents),
        sweeps=_by_owner(request.get("sweep", {}), agents),
        wrappers=_listed(request.get("wrapper")),
        record=_listed(request.get("record")),
        record_every=request.get("record_every"),
    )
    variants, met = map(list, zip(*pairs, strict=True))
    owners = {"", *AGENTS, *(name for v in variants for name in (v.label, v.agent))}
    for test in base.tests:
        for key, _ in test.set:
            if key.rpartition(".")[0] not in owners:
                raise InputError(f"test {test.name!r}: set has {key}, but there is no such agent")
    code = user_code.kept({name: each for v in variants for name, each in v.objects.items()})
    seed = whole("seed", request.get("seed", 0), 0, 2**63)
    return Experiment(variants, met, seed, _command(), code)


def _command() -> str:
    """As it was typed; a script's is `python` and its arguments."""
    first = Path(sys.argv[0] if sys.argv else "")
    if first.name == "gridrobot" or first.parts[-2:] == ("gridrobot_lab", "__main__.py"):
        return shlex.join(["gridrobot", *sys.argv[1:]])
    return shlex.join(["python", first.name, *sys.argv[1:]]) if first.suffix == ".py" else ""


def again(stored: Experiment, objects: Mapping[str, Any], request: Request) -> Experiment:
    """A stored experiment, ready to run, with the objects that its kept code gave."""
    for key in request.keys() & set(WHAT) - {"lives"}:
        raise InputError(f"experiment.json fixes {key}: with it, only lives can be changed")
    variants = []
    for variant in stored.variants:
        names = [variant.agent] * (variant.agent not in AGENTS) + variant.wrappers
        own = {name: objects[name] if name in objects else agent_class(name) for name in names}
        if variant.agent in AGENTS:
            typed = parameters_class(variant.agent, agent_class(variant.agent))
            if typed is None or typed.model_fields.keys() != variant.parameters.keys():
                raise InputError(
                    f"{variant.agent} has changed since GridRobot {stored.versions['gridrobot']}: "
                    "rerun this experiment with that version"
                )
        lives = whole("lives", request.get("lives", variant.lives), 1, MAX_LIVES)
        variants.append(replace(variant, lives=lives, objects=own))
    return replace(stored, variants=variants)


def _by_owner(given: Any, agents: Any) -> dict[str, Any]:
    """`{"env": {"slip": 0.1}}`, as TOML reads `env.slip = 0.1`, is `{"env.slip": 0.1}`."""
    if not isinstance(given, Mapping):
        raise InputError(f"set and sweep are tables of AGENT.PARAM, not {given!r}")
    flat: dict[str, Any] = {}
    for key, value in given.items():
        nested = isinstance(value, Mapping) and ("." not in key or key in labelled(agents))
        flat |= {f"{key}.{name}": each for name, each in value.items()} if nested else {key: value}
    return flat


def _read_toml(path: Place) -> dict[str, Any]:
    text = read_text(path)
    with naming(path):
        try:
            return tomllib.loads(text)
        except RecursionError:
            raise InputError("its lists or tables are nested too deeply") from None


def read_params(params: Place | Mapping[str, Any] | None) -> Mapping[str, Mapping[str, Any]]:
    """TOML has no null, so there an empty table stands for None."""
    if params is None:
        return {}
    tables = params if isinstance(params, Mapping) else _read_toml(params)
    with naming("params" if tables is params else params):
        if not tables and tables is not params:
            raise InputError("it holds no parameters")
        for key, table in tables.items():
            if not isinstance(table, Mapping):
                raise InputError(f"{key} must stand under an agent's name, such as [hebbian]")
    return {
        owner: {name: None if value == {} else value for name, value in table.items()}
        for owner, table in tables.items()
    }


def read_config(path: Place) -> Request:
    """`run`'s keywords from a TOML file. Its paths and modules are found from its own folder."""
    request, folder = _read_toml(path), Path(path).parent

    def module(name: Any) -> Any:
        label, equals, agent = str(name).rpartition("=")
        file, _, attribute = agent.rpartition(":")
        own = folder / (file if file.endswith(".py") else f"{file}.py")
        if not (file and own.is_file()) or folder == Path():
            return name
        return f"{label}{equals}{own}:{attribute}"

    with naming(path):
        if not request:
            raise InputError("it is empty")
        for key in request:
            one_of("key", key, (*WHAT, *HOW))
        if "agents" in request:
            given = request["agents"]
            named = given if isinstance(given, dict) else labelled(_listed(given))
            request["agents"] = {label: module(agent) for label, agent in named.items()}
        if "wrapper" in request:
            request["wrapper"] = list(map(module, _listed(request["wrapper"])))
        for key in ("params", "out", "curriculum"):
            if isinstance(given := request.get(key), str):
                is_built_in = key == "curriculum" and given.partition(":")[0] in curricula.BUILT_IN
                request[key] = given if is_built_in else os.path.join(folder, given)
        if isinstance(given := request.get("curriculum"), dict):
            request["curriculum"] = from_document({"name": Path(path).stem, **given}, folder)
        if "board" in request:
            request["board"] = located(request["board"], folder)
        for key in {"set", "sweep"} & request.keys():
            request[key] = values = _by_owner(request[key], request.get("agents", "hebbian"))
            if "env.board" in values:
                boards = [located(each, folder) for each in _listed(values["env.board"])]
                values["env.board"] = boards if key == "sweep" else boards[0]
    return request


def merged(config: Request, given: Request) -> Request:
    """What is given replaces the file's; `set` and `sweep` are added to it."""
    for one, other in (("board", "curriculum"), ("workers", "cluster")):
        if given.keys() & {one, other}:
            config = {key: value for key, value in config.items() if key not in (one, other)}
    added = {key: {**config.get(key, {}), **given[key]} for key in {"set", "sweep"} & given.keys()}
    return config | given | added
