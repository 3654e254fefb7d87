"""Running an experiment, or what is left of it."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curricula import Curriculum
from curricula.outside import Factory
from gridrobot_env.boards.catalogue import BoardLike
from gridrobot_env.support.checks import InputError, flag
from gridrobot_env.support.files import Place, expanded, write
from gridrobot_lab.config_file import with_config
from gridrobot_lab.experiment import user_code
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.limits import MAX_RECORDED
from gridrobot_lab.experiment.variants import Agents, Variant
from gridrobot_lab.experiment.workers import Job, Workers, progress_bar
from gridrobot_lab.request import Execution, Request, Wrapper, again, experiment_of
from gridrobot_lab.results import folder as disk

if TYPE_CHECKING:
    from gridrobot_lab.experiment.outcome import Failure
    from gridrobot_lab.opening import Results

_STEPS_IN_BATCH = 4_000_000  # of a compiled agent: about a tenth of a second
_TESTS_IN_BATCH = 2000


def run(
    agents: Agents | None = None,
    curriculum: Curriculum | Place | None = None,
    *,
    board: BoardLike | None = None,
    env: str | Factory | None = None,
    lives: int | None = None,
    steps: int | None = None,
    runs: int | None = None,
    score: str | None = None,
    window: int | None = None,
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
        env: or one test on a Gymnasium id, or on what a function or `"module:function"` returns.
        lives: for each agent. By default 200 if all are built in and compiled, else 10.
        steps: replaces each test's budget.
        runs: replaces it with a budget in runs.
        score: `"detour"`, `"return"`, `"success"` or `"steps"`, in place of each test's own.
        window: how many of a test's last runs are scored.
        seed: with a life's number, it fixes that life. By default 0.
        set: values by `"AGENT.PARAM"`, `"AGENT.lives"` or `"env.PARAM"`. For an `env`, the
            last are its keywords.
        sweep: lists of values by the same keys; every combination is run.
        params: a file that `tune` wrote, or a dict of parameters for each agent.
        wrapper: a class, a function or `"module:Class"`, or several. Each is called with the
            environment. Its state goes on to the frozen runs and to the next test.
        record: parts of the agents' state, as `"weights"` or `"AGENT.weights"`. With `"moves"`,
            it writes `moves.csv`, which `fit` reads.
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
    request = Request(
        curriculum=curriculum,
        board=board,
        env=env,
        steps=steps,
        runs=runs,
        window=window,
        score=score,
        agents=agents,
        lives=lives,
        seed=seed,
        set=set,
        sweep=sweep,
        params=params,
        wrapper=wrapper,
        record=record,
        record_every=record_every,
    )
    how = Execution(workers=workers, cluster=cluster, out=out, report=report, progress=progress)
    file = None if config is None else expanded(config)
    with ExitStack() as stack:
        if file is not None and (file.suffix == ".json" or file.is_dir()):
            from gridrobot_lab.results.reader import read_experiment

            stored = read_experiment(file)
            experiment = again(
                stored, stack.enter_context(user_code.restored(stored.code)), request
            )
            pool = stack.enter_context(Workers(how.workers, how.cluster))
        else:
            if file is not None:
                request, how = with_config(file, request, how)
            base = request.load("six-tests")
            pool = stack.enter_context(Workers(how.workers, how.cluster, request.is_quick(base)))
            if request.is_quick(base):
                pool.preload("gridrobot_lab.experiment.job")
            experiment = experiment_of(request, base)
        reports = how.report is None or flag("report", how.report)
        shows_progress = how.progress is None or flag("progress", how.progress)
        _rehearse(experiment)
        if pool.is_cluster:
            for variant in experiment.variants:
                user_code.send_by_value(variant.objects, experiment.code)
        labels = dict.fromkeys(v.label.rpartition(":")[2] for v in experiment.variants)
        name = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(list(labels)[:3]))[:60]
        with disk.claim(how.out or disk.new_folder(name), "experiment.json") as folder:
            running = _Run(folder, experiment, pool, shows_progress)
            running.finish()
            if reports and running.results.finished:
                pool.preload("gridrobot_lab.report.comparison")  # they share the drawing
                running.results.report(pool)
    return running.results


def _rehearse(experiment: Experiment) -> None:
    from gridrobot_lab.experiment.rehearsal import rehearse

    pairs = zip(experiment.variants, experiment.curricula, strict=True)
    recorded = sum(v.lives * rehearse(v, curriculum) for v, curriculum in pairs)
    if recorded > MAX_RECORDED:
        raise InputError(
            f"this would record {recorded:,} values, past the limit of {MAX_RECORDED:,}: "
            "record less often, or fewer lives"
        )


def _rounds(jobs: list[Job]) -> list[list[Job]]:
    """First one job of each compiled agent, so that the workers compile different ones at once."""
    firsts = {job[0].agent: job for job in reversed(jobs) if job[0].is_compiled(job[1])}
    if len(firsts) < 2:
        return [jobs]
    return [[*firsts.values()], [job for job in jobs if job is not firsts.get(job[0].agent)]]


class _Run:
    """Fills a folder that is held."""

    def __init__(self, folder: Path, experiment: Experiment, pool: Workers, progress: bool) -> None:
        from gridrobot_lab.opening import Results
        from gridrobot_lab.resuming import resume

        if (folder / "experiment.json").exists():
            experiment = resume(folder, experiment, pool)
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
        results.write_moves()
        self._picture()
        self._tell_failures()
        for message in results.frozen_warnings():
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def _jobs(self, variant: Variant, curriculum: Curriculum) -> Iterable[Job]:
        done = self.results.lives_done(variant)
        missing = [life for life in range(variant.lives) if life not in done]
        size, tests = 1, curriculum.tests
        if variant.is_compiled(curriculum):
            work = curriculum.steps + sum((t.runs or 0) * t.task.longest_limit for t in tests)
            most = min(_STEPS_IN_BATCH // work, _TESTS_IN_BATCH // len(tests))
            size = max(1, min(most, len(missing) // self.pool.count))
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
            for name in ("summary.csv", "moves.csv", "report.html"):
                (folder / name).unlink(missing_ok=True)
        with progress_bar(self.progress) as bar:
            task = bar.add_task("Lives", total=sum(len(job[-1]) for job in jobs))
            outcomes = (self.pool.map(live_all, some) for some in _rounds(jobs))
            for (variant, *_, lives), outcome in chain.from_iterable(outcomes):
                if isinstance(outcome, BaseException):
                    outcome = Outcome([], {}, dict.fromkeys(lives, Failure.of(outcome)))
                code = user_code.with_loaded(experiment.code, outcome.files or {})
                if code != experiment.code:
                    experiment.code.update(code)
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
                curriculum, began = experiment.curriculum_of(variant), results.last_began(variant)
                jobs.append((variant, curriculum, experiment.seed, began, life))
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
