"""Running an experiment, or what is left of it."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import curricula
from agents.registry import AGENTS
from agents.storage import Place
from gridrobot_env.checks import whole
from gridrobot_env.files import naming, read_text
from gridrobot_lab import folder as disk
from gridrobot_lab.experiment import Experiment
from gridrobot_lab.user_code import send_by_value
from gridrobot_lab.variants import Agents, labelled, variants_of
from gridrobot_lab.workers import Job, Workers, progress_bar

if TYPE_CHECKING:
    from gridrobot_lab.results import Results

DEFAULT_LIVES = {"compiled": 200, "other": 10}
_STEPS_IN_BATCH = 4_000_000  # of a compiled agent: about a tenth of a second
_TESTS_IN_BATCH = 2000


def run(
    agents: Agents = "hebbian",
    curriculum: curricula.Curriculum | Place = "six-tests",
    *,
    lives: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    params: Place | Mapping[str, Mapping[str, Any]] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    report: bool = True,
    progress: bool = True,
) -> "Results":
    """Take agents through a curriculum, many lives each, and write the results to a folder.

    Args:
        agents: names, `"LABEL=AGENT"`, `"module:Class"` or classes; or a dict of them by label.
        curriculum: a built-in name, a TOML file or a `Curriculum`.
        lives: for each agent. By default 200 if all are built in and compiled, else 10.
        steps: replaces each test's budget.
        seed: with a life's number, it fixes that life.
        set: values by `"AGENT.PARAM"`, `"AGENT.lives"` or `"env.PARAM"`.
        sweep: lists of values by the same keys; every combination is run.
        params: a file that `tune` wrote, or a dict of parameters for each agent.
        workers: processes; by default one for each core.
        cluster: the address of a Dask scheduler, in place of local workers.
        out: the folder. The same call resumes it; more lives or agents extend it.
        report: whether to write `report.html`.
        progress: whether to show a progress bar in a terminal.

    Returns:
        The results. Lives in which an agent raised are left out, and listed in `failures`.
    """
    quick = all(a in AGENTS and AGENTS[str(a)].compiled for a in labelled(agents).values())
    base = curricula.load(curriculum).changed(steps)
    with Workers(workers, cluster, join_in=quick) as pool:
        if quick:  # workers copy `sys.path` at their start, and a user's agent adds to it
            pool.preload("gridrobot_lab.batch")
        lives = DEFAULT_LIVES["compiled" if quick else "other"] if lives is None else lives
        variants = variants_of(agents, lives, read_params(params), set or {}, sweep or {})
        changes = {json.dumps(variant.env): variant.env for variant in variants}
        changed = {key: base.changed(**env) for key, env in changes.items()}
        met = [changed[json.dumps(variant.env)] for variant in variants]
        experiment = Experiment(variants, met, whole("seed", seed, 0, 2**63))
        for variant in variants:
            if cluster is not None and variant.kind is not None:
                send_by_value(variant.kind)
        name = "-".join(variant.slug for variant in variants[:3])
        with disk.claim(out or disk.new_folder(name), "experiment.json") as folder:
            results = _open(folder, experiment)
            try:
                _live_missing(results, pool, progress)
            finally:
                results.write_summary()
            _picture(results, pool, progress)
            if report and any(results.lives_done(variant) for variant in variants):
                results.report()
    return results


def read_params(params: Place | Mapping[str, Any] | None) -> Mapping[str, Mapping[str, Any]]:
    if params is None or isinstance(params, Mapping):
        return params or {}
    text = read_text(params)
    with naming(params):
        if not (tables := tomllib.loads(text)):
            raise ValueError("it holds no parameters")
        for key, table in tables.items():
            if not isinstance(table, dict):
                raise ValueError(f"{key} must stand under an agent's name, such as [hebbian]")
    return tables


def _open(folder: Any, experiment: Experiment) -> "Results":
    from gridrobot_lab.results import Results, read_experiment

    if (folder / "experiment.json").exists():
        earlier = read_experiment(folder)
        stored = {each.name for each in earlier.variants if disk.batches(folder, each.slug)}
        with naming(f"{folder} holds a different experiment"):
            experiment.check_extends(earlier, stored)
    disk.discard_unfinished(folder)
    disk.write_json(folder / "experiment.json", experiment.to_document())
    return Results(folder, experiment)


def _live_missing(results: "Results", pool: Workers, progress: bool) -> None:
    from gridrobot_lab.batch import Batch, cause_of, live_batch

    experiment = results.experiment
    jobs: list[Job] = []
    for variant, curriculum in zip(experiment.variants, experiment.curricula, strict=True):
        done = results.lives_done(variant)
        missing = [life for life in range(variant.lives) if life not in done]
        most = min(_STEPS_IN_BATCH // curriculum.steps, _TESTS_IN_BATCH // len(curriculum.tests))
        size = max(1, min(most, len(missing) // pool.count)) if variant.is_quick else 1
        for first in range(0, len(missing), size):
            jobs.append((variant, curriculum, experiment.seed, missing[first : first + size]))

    with progress_bar(progress) as bar:
        task = bar.add_task("Lives", total=sum(len(job[-1]) for job in jobs))
        for (variant, *_, lives), batch in pool.map(live_batch, jobs):
            if isinstance(batch, BaseException):
                batch = Batch([], b"", b"", dict.fromkeys(lives, cause_of(batch)))
            if batch.lives:
                first = batch.lives[0]
                disk.store_batch(results.folder, variant.slug, first, batch.measures, batch.runs)
            if batch.failures:
                results.failures.setdefault(variant.name, {}).update(batch.failures)
            bar.advance(task, len(lives))


def _picture(results: "Results", pool: Workers, progress: bool) -> None:
    from gridrobot_lab.batch import cause_of
    from gridrobot_lab.pictured import replay

    experiment, folder = results.experiment, results.folder / "pictured"
    jobs = []
    for variant, curriculum in zip(experiment.variants, experiment.curricula, strict=True):
        life, pictured = results.median_life(variant), results.pictured(variant)
        if life is not None and (pictured is None or pictured.life != life):
            jobs.append((variant, curriculum, experiment.seed, life))
    with progress_bar(progress) as bar:
        task = bar.add_task("Replaying median lives", total=len(jobs))
        for (variant, *_, life), outcome in pool.map(replay, jobs):
            if isinstance(outcome, BaseException):
                cause = f"in its replay, {cause_of(outcome)}"
                results.failures.setdefault(variant.name, {})[life] = cause
            else:
                if outcome[1]:
                    disk.write(folder / f"{variant.slug}.npz", outcome[1])
                disk.write(folder / f"{variant.slug}.json", outcome[0])
            bar.advance(task)
