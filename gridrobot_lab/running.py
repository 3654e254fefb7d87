"""Running an experiment, or what is left of it."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curricula import Curriculum
from gridrobot_env.boards.catalogue import BoardLike
from gridrobot_env.support.checks import InputError, flag
from gridrobot_env.support.files import Place, write
from gridrobot_lab import request as requests
from gridrobot_lab.experiment import user_code
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.measures import MAX_RECORDED
from gridrobot_lab.experiment.variants import Agents, Variant
from gridrobot_lab.experiment.workers import Job, Workers, progress_bar
from gridrobot_lab.results import folder as disk

if TYPE_CHECKING:
    from gridrobot_lab.experiment.outcome import Failure
    from gridrobot_lab.opening import Results

_STEPS_IN_BATCH = 4_000_000  # of a compiled agent: about a tenth of a second
_TESTS_IN_BATCH = 2000

Wrapper = str | Callable[..., Any]


def run(
    agents: Agents | None = None,
    curriculum: Curriculum | Place | None = None,
    *,
    board: BoardLike | None = None,
    lives: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    params: Place | Mapping[str, Mapping[str, Any]] | None = None,
    wrapper: Wrapper | Sequence[Wrapper] | None = None,
    record: str | Sequence[str] | None = None,
    record_every: int | None = None,
    config: Place | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    report: bool | None = None,
    progress: bool | None = None,
) -> "Results":
    """Take agents through a curriculum, many lives each, and write the results to a folder.

    Args:
        agents: names, `"LABEL=AGENT"`, `"module:Class"` or classes; or a dict of them by label.
            By default `"hebbian"`.
        curriculum: a built-in name, a TOML file or a `Curriculum`. By default `"six-tests"`.
        board: in place of a curriculum, one test on this board.
        lives: for each agent. By default 200 if all are built in and compiled, else 10.
        steps: replaces each test's budget.
        seed: with a life's number, it fixes that life. By default 0.
        set: values by `"AGENT.PARAM"`, `"AGENT.lives"` or `"env.PARAM"`.
        sweep: lists of values by the same keys; every combination is run.
        params: a file that `tune` wrote, or a dict of parameters for each agent.
        wrapper: a class, a function or `"module:Class"`, or several. Each is called with the
            environment, for learning and for frozen runs.
        record: parts of the agents' state, as `"weights"` or `"AGENT.weights"`.
        record_every: the steps between two records. By default 1,000.
        config: a TOML file with these keywords, which those given here replace. Or a results
            folder's `experiment.json`, whose kept code is then run.
        workers: processes; by default one for each core.
        cluster: the address of a Dask scheduler, in place of local workers.
        out: the folder. The same call resumes it; more lives or agents extend it.
        report: false skips `report.html`.
        progress: false hides the progress bar.

    Returns:
        The results. Lives in which an agent raised are left out, with a warning.
    """
    request = {key: value for key, value in locals().items() if value is not None}
    with ExitStack() as stack:
        experiment = None
        if config is not None and (Path(config).suffix == ".json" or Path(config).is_dir()):
            from gridrobot_lab.results.reader import read_experiment

            stored = read_experiment(Path(config))
            objects = stack.enter_context(user_code.restored(stored.code))
            experiment = requests.again(stored, objects, request)
        elif config is not None:
            request = requests.merged(requests.read_config(config), request)
        quick = experiment is None and requests.is_quick(request)
        pool = stack.enter_context(Workers(request.get("workers"), request.get("cluster"), quick))
        if quick:  # workers copy `sys.path` at their start, and a user's agent adds to it
            pool.preload("gridrobot_lab.experiment.job")
        experiment = experiment or requests.experiment_of(request)
        wanted = {key: flag(key, request.get(key, True)) for key in ("report", "progress")}
        _rehearse(experiment)
        if pool.is_cluster:
            user_code.send_by_value([o for v in experiment.variants for o in v.objects.values()])
        labels = dict.fromkeys(v.label.rpartition(":")[2] for v in experiment.variants)
        name = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(list(labels)[:3]))[:60]
        with disk.claim(request.get("out") or disk.new_folder(name), "experiment.json") as folder:
            running = _Run(folder, experiment, pool, wanted["progress"])
            running.finish()
            if wanted["report"] and running.results.finished:
                pool.preload("gridrobot_lab.report.comparison")  # they share the drawing
                running.results.report(pool)
    return running.results


def _rehearse(experiment: Experiment) -> None:
    from gridrobot_lab.experiment.life import rehearse

    pairs = zip(experiment.variants, experiment.curricula, strict=True)
    recorded = sum(v.lives * rehearse(v, curriculum) for v, curriculum in pairs if v.is_rule)
    if recorded > MAX_RECORDED:
        raise InputError(
            f"this would record {recorded:,} values, past the limit of {MAX_RECORDED:,}: "
            "record less often, or fewer lives"
        )


class _Run:
    """Fills a folder that is held."""

    def __init__(self, folder: Path, experiment: Experiment, pool: Workers, progress: bool) -> None:
        from gridrobot_lab.opening import Results
        from gridrobot_lab.resuming import resume

        if (folder / "experiment.json").exists():
            earlier = resume(folder, experiment, pool)
            if experiment.code:  # some modules are loaded only in the course of a life
                files = earlier.code.get("files", {}) | experiment.code["files"]
                experiment = replace(experiment, code=experiment.code | {"files": files})
        disk.discard_drafts(folder)
        disk.write_json(folder / "experiment.json", experiment.to_document())
        self.results, self.pool, self.progress = Results(folder, experiment), pool, progress
        self._failures: dict[str, dict[int, Failure]] = {}

    def finish(self) -> None:
        results = self.results
        try:
            self._live_missing()
        except Exception:
            with suppress(OSError):  # such as the full disk that may have stopped it
                results.refresh()
                results.write_summary()
            raise
        results.refresh()
        results.write_summary()
        self._picture()
        self._tell_failures()

    def _jobs(self, variant: Variant, curriculum: Curriculum) -> Iterable[Job]:
        done = self.results.lives_done(variant)
        missing = [life for life in range(variant.lives) if life not in done]
        work = curriculum.steps + sum(
            (t.runs or 0) * t.task.longest_limit for t in curriculum.tests
        )
        most = min(_STEPS_IN_BATCH // work, _TESTS_IN_BATCH // len(curriculum.tests))
        size = max(1, min(most, len(missing) // self.pool.count)) if variant.is_compiled else 1
        spool = None if self.pool.is_cluster else self.results.folder.absolute()
        for first in range(0, len(missing), size):
            yield (
                variant,
                curriculum,
                self.results.experiment.seed,
                spool,
                missing[first : first + size],
            )

    def _live_missing(self) -> None:
        from gridrobot_lab.experiment.job import live_all
        from gridrobot_lab.experiment.outcome import Failure, Outcome
        from gridrobot_lab.results.store import store

        experiment, folder = self.results.experiment, self.results.folder
        pairs = zip(experiment.variants, experiment.curricula, strict=True)
        jobs = [job for pair in pairs for job in self._jobs(*pair)]
        if jobs:  # until they are written anew, they would be stale
            for name in ("summary.csv", "report.html"):
                (folder / name).unlink(missing_ok=True)
        with progress_bar(self.progress) as bar:
            task = bar.add_task("Lives", total=sum(len(job[-1]) for job in jobs))
            for (variant, *_, lives), outcome in self.pool.map(live_all, jobs):
                if isinstance(outcome, BaseException):
                    outcome = Outcome([], {}, dict.fromkeys(lives, Failure.of(outcome)))
                if new := (outcome.files or {}).keys() - experiment.code.get("files", {}).keys():
                    experiment.code["files"] |= {name: outcome.files[name] for name in new}
                    disk.write_json(folder / "experiment.json", experiment.to_document())
                if outcome.lives:
                    store(folder, variant.slug, outcome.lives[0], outcome.parts)
                if outcome.failures:
                    self._failures.setdefault(variant.name, {}).update(outcome.failures)
                bar.advance(task, len(lives))

    def _picture(self) -> None:
        from gridrobot_lab.experiment.outcome import Failure
        from gridrobot_lab.experiment.replay import picture
        from gridrobot_lab.results.store import Damaged

        results, experiment, jobs = self.results, self.results.experiment, []
        for variant in results.finished:
            life, typical = results.median_life(variant), None
            try:
                typical = results.typical(variant)
            except Damaged as error:
                warnings.warn(f"{error.fault}, and is made again.", RuntimeWarning, stacklevel=4)
            if typical is None or typical.life != life:
                jobs.append((variant, experiment.curriculum_of(variant), experiment.seed, life))
        with progress_bar(self.progress) as bar:
            task = bar.add_task("Replaying median lives", total=len(jobs))
            for (variant, *_, life), outcome in self.pool.map(picture, jobs):
                if isinstance(outcome, BaseException):
                    failure = Failure.of(outcome, "in its replay, ")
                    self._failures.setdefault(variant.name, {})[life] = failure
                else:
                    parts = {"npz": outcome[1], "json": outcome[0]}.items()
                    files = {f"pictured/{variant.slug}.{k}": part for k, part in parts if part}
                    results.typical_files(variant).write(files)
                bar.advance(task)

    def _tell_failures(self) -> None:
        file, parts = self.results.folder / "failures.txt", []
        file.unlink(missing_ok=True)
        for name, failures in self._failures.items():
            self.results.failures[name] = {life: f.cause for life, f in sorted(failures.items())}
            firsts = {f.traceback: life for life, f in sorted(failures.items(), reverse=True)}
            parts += [
                f"{name}, life {life}:\n{text}\n" for text, life in list(firsts.items())[-20:]
            ]
        if parts:
            write(file, "".join(parts).encode(errors="replace"))
        for name, causes in self.results.failures.items():
            life = min(causes)
            warnings.warn(
                f"{name} failed in {len(causes)} of its lives; in life {life}: {causes[life]}. "
                f"The traceback is in {file}",
                RuntimeWarning,
                stacklevel=4,
            )
