"""The runs of a test on any Gymnasium environment, from a wrapper that logs them."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.protocol import Copyable, Env
from curricula import Test
from curricula.known_tasks import known, stayed_up, time_limit
from curricula.measures import RETURN, STEPS, SUCCESS
from curricula.test import RUN_LIMIT
from gridrobot_env.runlog import Runs
from gridrobot_env.support.checks import InputError
from gridrobot_lab.experiment.films import Camera
from gridrobot_lab.experiment.runs import SeeThrough, Sink

# `judged` says whether the environment told of success, and `began` is as `end`, for the start.
OUTSIDE_RUN = np.dtype(
    [
        *(("steps", "q"), ("return", "d"), ("arrived", "?"), ("judged", "?")),
        *(("limit", "q"), ("began", "q"), ("end", "q")),
    ],
    align=True,
)
Row = tuple[int, float, bool, bool, int, int, int]


class Judge:
    """Makes the rows of one environment's runs."""

    def __init__(self, test: Test, env: Env) -> None:
        self._test, self._known = test, known(env)
        self._tells: bool | None = None  # whether the last `info` of a run has had `is_success`
        own = time_limit(env)
        if own and test.run_limit:
            raise InputError(
                f"run_limit is for an env with no time limit, and this has one of {own}"
            )
        self.limit = own or test.run_limit or RUN_LIMIT
        self.cut = None if own else self.limit  # where a frozen run is stopped
        if test.measure == STEPS and self._known and self._known.success is stayed_up:
            raise InputError(
                "here a run should last, and steps rewards a short one: score by return"
            )

    def success(self, env: Env, info: Mapping[str, Any]) -> bool | None:
        """Of a run that has just ended, if the environment tells."""
        tells = "is_success" in info
        if self._test.measure == STEPS and self._tells == (not tells) and not self._known:
            raise InputError(
                'only some runs end with "is_success" in their info, so a quick failure could '
                "count as a short run: give it as False too"
            )
        self._tells = self._tells or tells
        if tells:
            return bool(info["is_success"])
        if self._known is not None:
            return self._known.success(env.unwrapped)
        if self._test.measure == SUCCESS:
            raise InputError(
                'to score by success, a run\'s last info must have "is_success", which this '
                "environment's lacks: add it in a wrapper, or score by return"
            )
        return False if self._tells else None

    def row(self, steps: int, total: float, success: bool | None, began: int, end: int) -> Row:
        if not math.isfinite(total):
            raise InputError(f"the environment gave a run the return {total}")
        if self._test.measure == STEPS and success and self._tells and steps > self.limit:
            raise InputError(
                f"a run took {steps:,} steps to succeed, but a failure counts as only "
                f"{self.limit:,}: give the environment a time limit, or the test a run_limit"
            )
        limit = steps if success is None else max(steps, self.limit)
        return steps, total, bool(success), success is not None, limit, began, end


class OutsideRuns:
    """A `RunSource`. With `another`, an agent may ask for copies, whose runs all count."""

    def __init__(
        self,
        test: Test,
        env: Env,
        sink: Sink,
        room: int,
        another: Callable[[], Env] | None = None,
        camera: Camera | None = None,
    ) -> None:
        self._test, self._sink, self._room = test, sink, min(room, 4096)
        self._another, self._camera = another, camera
        self.judge = Judge(test, env)
        self.steps, self.budget, self.longest_run = 0, test.most_steps, self.judge.limit
        self._rows: list[Row] = []
        self._lengths: deque[int] = deque(maxlen=test.scored_runs)
        self._logged: list[_Logged] = []
        self._unfinished: list[Row] | None = None
        self._abandoned = 0
        self.env = self._log(env, _LoggedWithCopies if another else _Logged)

    def _log(self, env: Env, kind: "type[_Logged]") -> Env:
        if self._camera is not None:
            env = self._camera.on(env, lambda: self.steps)
        self._logged.append(kind(env, self))
        return self._logged[-1]

    def another(self) -> Env:
        assert self._another is not None
        return self._log(self._another(), _Logged)

    def add(self, steps: int, total: float, success: bool | None, began: int) -> None:
        if self._unfinished is None:
            self._rows.append(self.judge.row(steps, total, success, began, self.steps))
            self._lengths.append(steps)
            if len(self._rows) >= self._room:
                self._flush()

    def abandon(self, steps: int, total: float, began: int) -> None:
        """A run that a reset cuts short has failed."""
        self._abandoned += 1
        self.add(steps, total, False, began)

    def stop(self) -> list[Row]:
        """Note the runs under way. What an agent does past its budget does not count."""
        if self._unfinished is None:
            so_far = (each.so_far for each in self._logged)
            self._unfinished = [
                self.judge.row(steps, total, False, began, self.steps)
                for steps, total, began in so_far
                if steps
            ]
        return self._unfinished

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        self._sink(np.array(rows, OUTSIDE_RUN), [])

    def check_conduct(self, calls: int) -> None:
        if self._test.measure == RETURN and self._abandoned >= calls:
            raise InputError(
                f"the agent reset its environment in {self._abandoned:,} unfinished runs, whose "
                "returns cannot be compared: give the environment a time limit instead"
            )

    def close(self) -> Runs:
        runs = np.array(self.stop(), OUTSIDE_RUN)
        self._flush()
        return runs[runs["steps"] > max(self.judge.limit, 2 * max(self._lengths, default=0))]


@dataclass(slots=True)
class _Run:
    """The run under way. A wrapper's own attributes are too slow to change at every step."""

    source: OutsideRuns
    steps: int = 0
    total: float = 0.0
    began: int = 0


class _Logged(SeeThrough):
    def __init__(self, env: Env, source: OutsideRuns) -> None:
        super().__init__(env)
        self._run = _Run(source)

    @property
    def so_far(self) -> tuple[int, float, int]:
        return self._run.steps, self._run.total, self._run.began

    def reset(self, **options: Any) -> Any:
        run = self._run
        if run.steps:
            run.source.abandon(*self.so_far)
        run.steps, run.total, run.began = 0, 0.0, run.source.steps
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, info = outcome = self.env.step(action)
        source = (run := self._run).source
        source.steps += 1
        run.steps += 1
        run.total += float(reward)
        if terminated or truncated:
            source.add(run.steps, run.total, source.judge.success(self.env, info), run.began)
            run.steps, run.total = 0, 0.0
        if source.steps == source.budget:
            source.stop()
        return outcome


class _LoggedWithCopies(_Logged, Copyable):
    def another(self) -> Env:
        return self._run.source.another()
