"""Tuning an agent with Optuna, by one protocol for all agents.

A trial is a life (or `repeats` of them) on each of several curricula, drawn from seeds that no
published figure uses. Its value is their mean score. Trials in the worse half stop after
1, 2, 4, ... curricula.
"""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from agents.parameters import Range
from agents.runtime.coding import Coding
from curricula import Curriculum
from curricula.outside import Factory
from gridrobot_env.boards.catalogue import BoardLike
from gridrobot_env.support.checks import InputError, naming, require, whole
from gridrobot_env.support.files import Place, write
from gridrobot_lab.experiment import user_code
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.life import Listener, live
from gridrobot_lab.experiment.outcome import Failure
from gridrobot_lab.experiment.rehearsal import rehearse
from gridrobot_lab.experiment.sources import Files
from gridrobot_lab.experiment.variants import Variant, labelled, variants_of
from gridrobot_lab.experiment.workers import Workers, progress_bar
from gridrobot_lab.request import Tests, Wrapper, by_owner, listed
from gridrobot_lab.results.folder import digest_of_tests, study_folder

FIRST_SEED = 1_000_000
_MOST_FAILED = 10  # trials, before any has a score


class Tuned(NamedTuple):
    parameters: dict[str, Any]
    score: float
    trials: int
    file: Path


def _mean_score(
    variant: Variant, curriculum: Curriculum, first: int
) -> tuple[float, dict[str, Files]]:
    """With the user's modules that were loaded on the way."""
    lives = range(first * variant.lives, (first + 1) * variant.lives)
    stages = (live(variant, curriculum, FIRST_SEED, life, listener=Listener()) for life in lives)
    scores = np.array([[stage.scores.score for stage in life] for life in stages])
    return fmean(curriculum.counted(scores).flat), user_code.loaded(variant.folders)


def _suggest(trial: Any, space: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, options in space.items():
        if isinstance(options, list):
            values[name] = trial.suggest_categorical(name, options)
            continue
        low, high, log = Range(*options)
        if all(type(each) is int for each in (low, high, defaults.get(name))) and high - low > 1:
            values[name] = trial.suggest_int(name, low, high, log=log)
        else:
            values[name] = _rounded(trial.suggest_float(name, low, high, log=log), low, high)
    return values


def _rounded(value: float, low: float, high: float) -> float:
    """To three digits, or more where that would move it far within its range, or out of it."""
    for digits in range(3, 17):
        short = float(f"{value:.{digits}g}")
        if low <= short <= high and abs(short - value) <= (high - low) / 20:
            return short
    return value


def tune(
    agent: str | type,
    curriculum: Curriculum | Place | None = None,
    *,
    board: BoardLike | None = None,
    env: str | Factory | None = None,
    trials: int = 40,
    lives: int = 8,
    repeats: int = 1,
    set: Mapping[str, Any] | None = None,
    steps: int | None = None,
    runs: int | None = None,
    score: str | None = None,
    window: int | None = None,
    wrapper: Wrapper | Sequence[Wrapper] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    progress: bool = True,
) -> Tuned:
    """Search an agent's `search_space`, and write `params.toml`, which `run` takes as `params`.

    The first trial has the agent's `first_trial`, if it names one. The same call on the same folder
    goes on until `trials` have finished. A trial in which the agent raises counts as finished, and
    gets a warning. `set` fixes values by `"AGENT.PARAM"` or `"env.PARAM"`. It and the other
    keywords are as in `run`, but the curriculum is `generated` by default.
    """
    optuna = require("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    whole("trials", trials, 1, 10**6)
    whole("lives", lives, 1, 10**4)
    whole("repeats", repeats, 1, 10**4)
    tests = Tests(curriculum, board, env, steps=steps, runs=runs, window=window, score=score)
    drawn = [tests.load("generated", FIRST_SEED + life) for life in range(lives)]
    values = by_owner(set, labelled([agent]))
    ((base, met),) = variants_of(
        [agent], drawn[0], repeats, values=values, wrappers=listed(wrapper)
    )
    drawn = [each.with_settings(base.env).resolved(base.objects) for each in drawn]
    if not met.has_mean:
        raise InputError("these tests' scores are on unlike scales: give each test a scale")
    fixed = {key.rpartition(".")[2] for key in values if not key.startswith("env.")}
    typed, outside = base.kind.parameters, any(test.env for test in met.tests)
    idle = typed.need_senses if outside and typed and issubclass(typed, Coding) else ()
    space = {k: v for k, v in base.kind.search_space.items() if k not in {*fixed, *idle}}
    if not space:
        raise InputError(f"{base.label} declares no search_space, so there is nothing to tune")
    rehearse(base, met)
    defaults = {
        name: p.default for name, p in inspect.signature(base.kind.maker).parameters.items()
    }
    given = {name: base.parameters[name] for name in sorted(fixed & base.parameters.keys())}
    settings = {"agent": base.agent, "source": base.source, "space": space, "lives": lives}
    digest = digest_of_tests(Experiment([base] * lives, drawn, 0).to_document())
    settings |= {"curriculum": drawn[0].name, "tests": digest, "repeats": repeats}
    settings |= {"wrappers": base.wrappers} if base.wrappers else {}

    quick = base.is_compiled(met) and not base.has_users_code
    with (
        study_folder(out, "tune", settings | {"set": given}, is_begun=_has_begun) as folder,
        Workers(workers, cluster, quick) as pool,
    ):
        study, states = _open_study(optuna, folder, met.higher_is_better), optuna.trial.TrialState
        with naming(f"{folder} holds a different study"):
            code = _kept_code(study, base)
        if pool.is_cluster:
            user_code.send_by_value(base.objects, code)
        first = {k: v for k, v in base.kind.first_trial.items() if k in space}
        if not study.trials and first:
            study.enqueue_trial(first)
        finished = sum(
            trial.state in (states.COMPLETE, states.PRUNED) or "failure" in trial.user_attrs
            for trial in study.trials
        )
        with progress_bar(progress) as bar:
            task = bar.add_task("Trials", total=trials, completed=finished)
            for number in range(finished, trials):
                study.sampler = optuna.samplers.TPESampler(seed=number)
                trial = study.ask()
                values = _suggest(trial, space, defaults | base.parameters)
                trial.set_user_attr("values", given | values)
                variant = replace(base, parameters=base.parameters | values)
                found = _evaluate(trial, variant, drawn, pool, code)
                kept = {name: asdict(entry) for name, entry in code.items()}
                if kept != study.user_attrs.get("code", {}):
                    study.set_user_attr("code", kept)
                if isinstance(found, Failure):
                    trial.set_user_attr("failure", found.traceback)
                    study.tell(trial, state=states.FAIL)
                    message = f"trial {trial.number} failed with {values}: {found.cause}"
                    warnings.warn(message, RuntimeWarning, stacklevel=2)
                    if number + 1 >= _MOST_FAILED and not _has_begun(folder):
                        break
                else:
                    study.tell(trial, found, states.PRUNED if found is None else states.COMPLETE)
                    _write_best(study, base.agent, folder)
                bar.advance(task)
        if (best := _write_best(study, base.agent, folder)) is None:
            cause = study.trials[-1].user_attrs["failure"].strip().splitlines()[-1]
            raise InputError(f"{base.label} raised in every trial; in the last, {cause}")
    return Tuned(
        best.user_attrs["values"], best.value, max(trials, finished), folder / "params.toml"
    )


def _kept_code(study: Any, variant: Variant) -> user_code.Code:
    """Raise if any of the code has been edited that the study's trials used."""
    code = user_code.kept(variant.objects)
    for name, entry in study.user_attrs.get("code", {}).items():
        earlier = user_code.Kept(**entry)
        if edited := user_code.edit_since(earlier, code[name], variant.objects[name]):
            raise InputError(f"{edited} has been edited since: choose another folder")
        code[name] = earlier
    return code


def _has_begun(folder: Path) -> bool:
    """Whether any trial has a score. Until then, the agent may be mended in the same folder."""
    log = folder / "trials.log"
    return log.exists() and b'"intermediate_value"' in log.read_bytes()


def _open_study(optuna: Any, folder: Path, higher_is_better: bool) -> Any:
    """A trial that was interrupted is queued again."""
    log = folder / "trials.log"
    if log.exists():
        # A full disk can tear the last line. And with no finished trial, there is nothing to keep.
        content = log.read_bytes()
        os.truncate(log, content.rfind(b"\n") + 1 if _has_begun(folder) else 0)
    journal = optuna.storages.journal.JournalFileBackend(str(log), _Held())
    try:
        study = optuna.create_study(
            study_name="tune",
            direction="maximize" if higher_is_better else "minimize",
            storage=optuna.storages.JournalStorage(journal),
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2),
            load_if_exists=True,
        )
    except (ValueError, LookupError) as error:
        raise InputError(f"{log} is damaged ({error!r}): choose another folder") from None
    for interrupted in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
        study.tell(interrupted.number, state=optuna.trial.TrialState.FAIL)
        study.enqueue_trial(interrupted.params)
    return study


class _Held:
    """The journal's lock. The folder's is held already, and is freed if the process is killed."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _evaluate(
    trial: Any, variant: Variant, drawn: list[Curriculum], pool: Workers, code: user_code.Code
) -> float | Failure | None:
    """The mean score, or None if the trial is pruned. `code` gains what the lives load."""
    scores: list[float] = []
    while len(scores) < len(drawn):
        lives = range(len(scores), min(len(drawn), max(1, 2 * len(scores))))
        found = list(pool.map(_mean_score, [(variant, drawn[i], i) for i in lives]))
        for _, outcome in found:
            if isinstance(outcome, BaseException):
                return Failure.of(outcome)
            scores.append(outcome[0])
            code.update(user_code.with_loaded(code, {} if pool.is_cluster else outcome[1]))
        trial.report(fmean(scores), len(scores))
        if len(scores) < len(drawn) and trial.should_prune():
            return None
    return fmean(scores)


def _write_best(study: Any, agent: str, folder: Path) -> Any:
    if all(trial.value is None or trial.state.name != "COMPLETE" for trial in study.trials):
        return None
    best = study.best_trial
    values: dict[str, Any] = {
        name: {} if v is None else v for name, v in best.user_attrs["values"].items()
    }
    text = require("tomli_w", "tune").dumps({agent: values})
    note = f"# Trial {best.number}, with a mean score of {best.value:.3f}"
    note += ". An empty table stands for None." * ({} in values.values())
    write(folder / "params.toml", f"{note}\n{text}".encode())
    return best
