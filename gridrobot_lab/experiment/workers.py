"""Running jobs on local processes or a Dask cluster, with a progress bar."""

import gc
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import cloudpickle
import loky
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from agents import loading
from gridrobot_env.support.checks import InputError, require, whole

Job = tuple[Any, ...]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
# Seconds. Polars keeps Ctrl-C from interrupting a wait that has no end.
_PATIENCE = 0.1
# loky would take the import of torch for a memory leak, and restart the worker.
_WORKER_ENV = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
# Environments that are filmed would look for a screen and a loudspeaker, and complain.
_WORKER_ENV |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


def progress_bar(show: bool = True) -> Progress:
    """A bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    visible = show and console.is_terminal and not console.is_jupyter
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not visible)


def _start_worker(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PATIENCE)
        os._exit(1)

    gc.set_threshold(50_000)  # imports and compiling make many objects and little garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to handle
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _deaf_children() -> Iterator[None]:
    """A process that is started inside does not hear Ctrl-C, even before it can ignore that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _import(module: str) -> None:
    import_module(module)


def _call(job: bytes, folders: dict[Path, bool]) -> Any:
    loading.add_folders(folders)
    function, arguments = pickle.loads(job)
    return function(*arguments)


class Workers:
    """A pool of `count` workers (by default one a core), or the Dask cluster at an address.

    With `join_in`, this process is one of the workers, which saves starting one. That suits only
    jobs that are short and cannot crash.
    """

    def __init__(
        self, count: int | None = None, cluster: str | None = None, join_in: bool = False
    ) -> None:
        if cluster is not None and count is not None:
            raise InputError("give either workers or a cluster, not both")
        self.count = loky.cpu_count() if count is None else whole("workers", count, 1, 4096)
        self._cluster, self._join_in = cluster, join_in and cluster is None
        self._executor: Any = None
        self._client: Any = None
        self._closing = ExitStack()

    @property
    def is_cluster(self) -> bool:
        return self._cluster is not None

    def __enter__(self) -> Self:
        if self._cluster is not None:
            try:
                client = require("distributed", "cluster").Client(self._cluster, timeout=10)
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {self._cluster}: {error}") from None
            self._client = client
            self._closing.callback(client.close, timeout=1)
            self.count = max(1, sum(client.nthreads().values()))
            self._executor = client.get_executor(pure=False)
        return self

    def __exit__(self, *details: object) -> None:
        self._stop_processes()
        with suppress(TimeoutError):
            self._closing.close()

    def _check_scheduler(self, done: Iterable[Future[Any]] = ()) -> None:
        if self._client is None:
            return
        lost = any(f.cancelled() or isinstance(f.exception(), CancelledError) for f in done)
        if lost or self._client.status != "running":
            raise ConnectionError(f"the Dask scheduler at {self._cluster} was lost")

    def _stop_processes(self) -> None:
        if self._cluster is None and self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _submit(self, function: Callable[..., Any], job: Job) -> Future[Any]:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self.count - self._join_in,
                initializer=_start_worker,
                initargs=(os.getpid(),),
                env=_WORKER_ENV,
            )
        future: Future[Any] = Future()
        try:
            packed = cloudpickle.dumps((function, job))
            self._check_scheduler()
            with _deaf_children():
                future = self._executor.submit(
                    _call, packed, {} if self.is_cluster else loading.folders.copy()
                )
        except (BrokenExecutor, pickle.PicklingError, TypeError) as error:
            future.set_exception(error)
        return future

    def preload(self, module: str) -> None:
        """Have the processes start and import `module` while this one does its own imports."""
        if self._cluster is None:
            for _ in range(self.count - self._join_in):
                self._submit(_import, (module,))

    def map(self, function: Callable[..., Any], jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
        """Yield each job, in any order, with `function(*job)` or with the exception it raised.

        If a process dies, the jobs under way are run again one at a time, so that only a job that
        kills its worker fails.
        """
        waiting, suspects = deque(jobs), deque[Job]()
        running: dict[Future[Any], tuple[Job, bool]] = {}
        while waiting or suspects or running:
            if suspects and not running:
                job = suspects.popleft()
                running[self._submit(function, job)] = job, True
            elif not (suspects or any(alone for _, alone in running.values())):
                while len(waiting) > self._join_in and len(running) < self._queue_length:
                    job = waiting.popleft()
                    running[self._submit(function, job)] = job, False
            if self._join_in and waiting:
                job = waiting.popleft()
                yield job, _outcome(function, job)
            patience = 0 if self._join_in and waiting else _PATIENCE
            done = wait(running, patience, FIRST_COMPLETED).done if running else set()
            self._check_scheduler(done)
            broken = [f for f in done if isinstance(f.exception(), BrokenExecutor)]
            if broken:
                self._stop_processes()
                done = set(running)
            for future in done:
                job, alone = running.pop(future)
                failed = not future.done() or future.exception() is not None
                if broken and failed and not alone:
                    suspects.append(job)
                else:
                    yield job, future.exception() or future.result()

    @property
    def _queue_length(self) -> int:
        """A job in hand and one in store for each worker."""
        return 2 * (self.count - self._join_in)

    def results(
        self, function: Callable[..., Any], jobs: Iterable[Job], title: str, progress: bool = True
    ) -> list[Any]:
        """`function(*job)` for each job, in order, under a progress bar. An exception is raised."""
        numbered = [(index, function, job) for index, job in enumerate(jobs)]
        found: list[Any] = [None] * len(numbered)
        with progress_bar(progress) as bar:
            task = bar.add_task(title, total=len(numbered))
            for (index, *_), outcome in self.map(_numbered, numbered):
                if isinstance(outcome, BaseException):
                    raise outcome
                found[index] = outcome
                bar.advance(task)
        return found


def _numbered(index: int, function: Callable[..., Any], job: Job) -> Any:
    return function(*job)


def _outcome(function: Callable[..., Any], job: Job) -> Any:
    try:
        return function(*job)
    except Exception as error:
        return error
