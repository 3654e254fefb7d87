"""Which agent `watch` shows, and on which tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import curricula
from agents.registry import AGENTS, agent_class, load_agent
from curricula import Curriculum, Test
from gridrobot_env.catalogue import make_board
from gridrobot_env.checks import one_of
from gridrobot_lab.results import read_experiment
from gridrobot_lab.variants import variants_of


def stage(
    agent: str,
    board: str | None,
    curriculum: str | None,
    steps: int,
    seed: int,
    values: Mapping[str, Any],
) -> tuple[Any, tuple[Test, ...], bool]:
    """The agent, its tests, and whether it is a saved one, which stays frozen."""
    chosen = None
    if board is not None:
        chosen = Curriculum(
            "watched", (Test(Path(board).stem[:16].strip() or "board", make_board(board)),)
        )
    elif curriculum is not None:
        chosen = curricula.load(curriculum)
    if not agent.endswith(".npz") and (agent in AGENTS or not Path(agent).is_file()):
        (variant,) = variants_of([agent], 1, {}, values, {})
        tests = (chosen or curricula.load("six-tests")).changed(steps, **variant.env).tests
        return variant.make(tests[0].make_env(), seed), tests, False

    saved, own = _saved(Path(agent))
    settings = {"history": own.tests[0].settings.history}
    for key, value in values.items():
        one_of("owner for a saved agent", key.rpartition(".")[0], ["env"])
        settings[key.removeprefix("env.")] = value
    return saved, (chosen or own).changed(steps, **settings).tests, True


def _saved(path: Path) -> tuple[Any, Curriculum]:
    """A saved agent and where to show it: a pictured one on its last test, any other on all six."""
    folder = path.resolve().parent.parent
    if path.is_file() and (folder / "experiment.json").exists():
        experiment = read_experiment(folder)
        for variant, curriculum in zip(experiment.variants, experiment.curricula, strict=True):
            if variant.slug == path.stem:
                last = curriculum.tests[-1]
                kind = agent_class(variant.agent)
                if not hasattr(kind, "load"):
                    raise ValueError(f"{variant.agent} has no class method load(path, env)")
                return kind.load(path, env=last.make_env()), Curriculum("last", (last,))
    saved = load_agent(path)
    return saved, curricula.load("six-tests").changed(history=max(1, saved.sizes[0] // 4))
