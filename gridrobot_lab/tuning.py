"""Tuning an agent with Optuna, by one protocol for all agents.

A trial is a life (or `repeats` of them) on each of several curricula, drawn from seeds that no
published figure uses. Its value is their mean score. Trials in the worse half stop after
1, 2, 4, ... curricula.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import curricula
from agents.parameters import Range
from agents.registry import agent_class, parameters_class
from agents.storage import Place
from gridrobot_env.checks import require, whole
from gridrobot_lab.experiment import Experiment
from gridrobot_lab.folder import study_folder, write
from gridrobot_lab.life import live
from gridrobot_lab.variants import Variant, variants_of
from gridrobot_lab.workers import Workers, progress_bar

FIRST_SEED = 1_000_000


class Tuned(NamedTuple):
    parameters: dict[str, Any]
    score: float
    trials: int
    file: Path


def _mean_score(variant: Variant, curriculum: curricula.Curriculum, first: int) -> float:
    lives = range(first * variant.lives, (first + 1) * variant.lives)
    return fmean(
        s.scores.score for life in lives for s in live(variant, curriculum, FIRST_SEED, life)
    )


def _suggest(trial: Any, space: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, options in space.items():
        if isinstance(options, list):
            values[name] = trial.suggest_categorical(name, options)
        else:
            low, high, log = Range(*options)
            values[name] = float(f"{trial.suggest_float(name, low, high, log=log):.3g}")
    return values


def tune(
    agent: str,
    curriculum: Place = "generated",
    *,
    trials: int = 40,
    lives: int = 8,
    repeats: int = 1,
    steps: int | None = None,
    workers: int | None = None,
    out: Place | None = None,
    progress: bool = True,
) -> Tuned:
    """Search an agent's `search_space`, and write `params.toml`, which `run` takes as `params`.

    The first trial has the agent's `first_trial`, if it names one. The same call on the same folder
    goes on until `trials` have finished.
    """
    optuna = require("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    whole("trials", trials, 1, 10**6)
    whole("lives", lives, 1, 10**4)
    (base,) = variants_of([agent], whole("repeats", repeats, 1, 10**4), {}, {}, {})
    kind = agent_class(base.agent)
    declares = parameters_class(base.agent, kind) or kind
    if not (space := getattr(declares, "search_space", None)):
        raise ValueError(f"{agent} declares no search_space, so there is nothing to tune")
    drawn = [curricula.load(curriculum, FIRST_SEED + life).changed(steps) for life in range(lives)]
    settings = {"agent": base.agent, "source": base.source, "space": space, "lives": lives}
    settings |= {"curriculum": drawn[0].name, "tests": _digest(base, drawn), "repeats": repeats}

    quick = base.is_quick
    with study_folder(out, "tune", settings) as folder, Workers(workers, join_in=quick) as pool:
        journal = optuna.storages.journal.JournalFileBackend(str(folder / "trials.log"), _Held())
        study = optuna.create_study(
            study_name="tune",
            storage=optuna.storages.JournalStorage(journal),
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2),
            load_if_exists=True,
        )
        states = optuna.trial.TrialState
        for interrupted in study.get_trials(states=[states.RUNNING]):
            study.tell(interrupted.number, state=states.FAIL)
            study.enqueue_trial(interrupted.params)
        if not study.trials and getattr(declares, "first_trial", None):
            study.enqueue_trial(declares.first_trial)
        finished = len(study.get_trials(states=[states.COMPLETE, states.PRUNED]))
        with progress_bar(progress) as bar:
            task = bar.add_task("Trials", total=trials, completed=finished)
            for number in range(finished, trials):
                study.sampler = optuna.samplers.TPESampler(seed=number)
                trial = study.ask()
                values = _suggest(trial, space)
                trial.set_user_attr("values", values)
                variant = replace(base, parameters=base.parameters | values)
                score = _evaluate(trial, variant, drawn, pool)
                study.tell(trial, score, states.PRUNED if score is None else states.COMPLETE)
                _write_best(study, base.agent, folder)
                bar.advance(task)
        best = _write_best(study, base.agent, folder)
    return Tuned(
        best.user_attrs["values"], best.value, max(trials, finished), folder / "params.toml"
    )


def _digest(variant: Variant, drawn: list[curricula.Curriculum]) -> str:
    """Of all boards, budgets and settings, so that trials on other ones are never mixed in."""
    document = Experiment([variant] * len(drawn), drawn, 0).to_document()
    return sha256(json.dumps([document["curricula"], document["boards"]]).encode()).hexdigest()


class _Held:
    """The journal's lock. The folder's is held already, and is freed if the process is killed."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _evaluate(trial: Any, variant: Variant, drawn: list[Any], pool: Workers) -> float | None:
    """The mean score, or None if the trial is pruned."""
    scores: list[float] = []
    while len(scores) < len(drawn):
        lives = range(len(scores), min(len(drawn), max(1, 2 * len(scores))))
        scores += pool.results(_mean_score, [(variant, drawn[i], i) for i in lives], "", False)
        trial.report(fmean(scores), len(scores))
        if len(scores) < len(drawn) and trial.should_prune():
            return None
    return fmean(scores)


def _write_best(study: Any, agent: str, folder: Path) -> Any:
    best = study.best_trial
    lines = [
        f"# Trial {best.number}, with a mean score of {best.value:.3f}",
        f"[{json.dumps(agent)}]",
    ]
    lines += [f"{name} = {json.dumps(value)}" for name, value in best.user_attrs["values"].items()]
    write(folder / "params.toml", "\n".join([*lines, ""]).encode())
    return best
