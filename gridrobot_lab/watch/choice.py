"""Which agent `watch` shows, and on which tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import curricula
from agents.registry import AGENTS, agent_class, as_agent, load_agent
from curricula import Curriculum
from gridrobot_env.support.checks import InputError, one_of
from gridrobot_lab.experiment.variants import Variant, variants_of
from gridrobot_lab.results.reader import read_experiment


def choose(
    agent: str,
    board: str | None,
    curriculum: str | None,
    steps: int,
    seed: int,
    values: Mapping[str, Any],
) -> tuple[Any, Any, bool, Variant | None]:
    """The agent, its tests, whether it is a saved one, which stays frozen, and else its variant."""
    if board is not None and curriculum is not None:
        raise InputError("give either --board or --curriculum, not both")
    chosen = None
    if board is not None:
        chosen = Curriculum.on(board)
    elif curriculum is not None:
        chosen = curricula.load(curriculum)
    if not agent.endswith(".npz") and (agent in AGENTS or not Path(agent).is_file()):
        base = (chosen or curricula.load("six-tests")).changed(steps)
        ((variant, met),) = variants_of([agent], base, values=values)
        return variant.make(met.tests[0].make_env(), seed), met.tests, False, variant

    saved, own, settings = _saved(Path(agent))
    for key, value in values.items():
        one_of("owner for a saved agent", key.rpartition(".")[0], ["env"])
        settings[key.removeprefix("env.")] = value
    tests = (chosen or own).changed(steps, **settings).tests
    saved.set_env(tests[0].make_env())  # which refuses other senses than its own
    return saved, tests, True, None


def _saved(path: Path) -> tuple[Any, Curriculum, dict[str, Any]]:
    """A saved agent, where to show it, and the settings that give it its inputs.

    A pictured one is shown on its last test, and any other on all six.
    """
    folder = path.resolve().parent.parent
    if path.is_file() and (folder / "experiment.json").exists():
        experiment = read_experiment(folder)
        for variant, curriculum in zip(experiment.variants, experiment.curricula, strict=True):
            if variant.slug == path.stem:
                last, kind = curriculum.tests[-1], agent_class(variant.agent)
                if not hasattr(kind, "load"):
                    raise InputError(f"{variant.agent} has no class method load(path, env)")
                if variant.wrappers:
                    raise InputError(f"it learned under {variant.wrappers[0]}, which watch lacks")
                saved = as_agent(kind.load(path, env=(env := last.make_env())), env)
                return saved, Curriculum("last", (last,)), last.task.senses.arguments
    saved = load_agent(path)
    senses = saved.senses
    settings = senses.arguments if senses else {"history": max(1, saved.sizes[0] // 4)}
    return saved, curricula.load("six-tests"), settings
