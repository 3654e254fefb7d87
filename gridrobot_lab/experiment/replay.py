"""Living a stored life again: to picture it, or to see that it still comes out the same."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from curricula import Curriculum
from gridrobot_env.runlog import RunLog, Runs, Trail
from gridrobot_lab.experiment.evaluation import Examiner
from gridrobot_lab.experiment.life import Listener, global_generators, live, warm_up
from gridrobot_lab.experiment.measures import WINDOW, probed
from gridrobot_lab.experiment.typical import EARLY, Paths, TypicalLife
from gridrobot_lab.experiment.variants import Variant

_MOST_VALUES = 70_000  # of the weights, or of a map
_MOST_COMPARED = 200_000  # runs
_STEPS_AT_ONCE = 1 << 16  # more than come between two reports to a listener


class _Ends(Listener):
    """Keeps each test's first and last trails, and has none made in between."""

    room = 1

    def __init__(self, curriculum: Curriculum) -> None:
        self._tests = curriculum.tests
        self.head: dict[int, list[Trail]] = defaultdict(list)
        self.tail: dict[int, list[Trail]] = defaultdict(list)

    def hear(self, stage: int, runs: Runs, trails: list[Trail], log: RunLog) -> None:
        head, test = self.head[stage], self._tests[stage]
        head += trails[: 2 * EARLY - len(head)]
        self.tail[stage] = (self.tail[stage] + trails[-WINDOW:])[-WINDOW:]
        longest = test.task.longest_limit + test.settings.reward_delay
        if len(runs):
            left = test.steps - runs[-1]["end"]
            log.paths = len(head) < 2 * EARLY or left < (WINDOW + 9) * longest + _STEPS_AT_ONCE


def _living(variant: Variant, curriculum: Curriculum, seed: int, life: int, **options: Any) -> Any:
    """A life's stages. A user's `predict` may draw from its learning's generator, so it gets the
    same frozen runs as in the first place.
    """
    examiner = Examiner(curriculum, variant.wrap if variant.wrappers else None)
    for index, stage in enumerate(live(variant, curriculum, seed, life, **options)):
        yield index, stage
        if variant.kind is not None and not variant.is_online:
            with global_generators(variant, stage.exam_seed)():
                examiner.detours(stage.agent, index, stage.exam_seed)


def picture(variant: Variant, curriculum: Curriculum, seed: int, life: int) -> tuple[bytes, bytes]:
    """The life as JSON, and its agent's file, which is empty if the agent has no `save`."""
    shown, ends, paths, maps = probed(len(curriculum.tests)), _Ends(curriculum), {}, {}
    for index, stage in _living(variant, curriculum, seed, life, paths=True, listener=ends):
        agent, head, tail = stage.agent, ends.head.pop(index, []), ends.tail.pop(index, [])
        if index in shown:
            paths[stage.test.name] = Paths.of(head, tail)
            if hasattr(agent, "over_board") and 4 * np.prod(stage.test.board.shape) <= _MOST_VALUES:
                maps[stage.test.name] = np.round(
                    agent.over_board(stage.test.make_env()), 4
                ).tolist()
    weights = getattr(agent, "weights", None)
    drawable = (
        isinstance(weights, np.ndarray) and weights.ndim == 2 and weights.size <= _MOST_VALUES
    )
    layer = np.asarray(weights, float).tolist() if drawable else None
    description = agent.describe() if hasattr(agent, "describe") else ""
    with TemporaryDirectory() as folder:
        if hasattr(agent, "save"):
            agent.save(Path(folder, "agent.npz"))
        # np.save, for one, adds a suffix of its own.
        files = sorted(file for file in Path(folder).glob("agent.npz*") if file.is_file())
        saved = files[0].read_bytes() if files else b""
    return TypicalLife(life, paths, layer, description, maps).to_json(), saved


class Glimpse(NamedTuple):
    """As much of a life as there was time for."""

    runs: Any  # a row of steps, bumps and arrived for each
    scores: list[tuple[float, bool, int]]  # of each finished test: its score, passed and runs


class _TimeIsUp(BaseException):
    """An agent's own `except Exception` must let it through."""


class _Hurried(Listener):
    room = 1

    def __init__(self, deadline: float) -> None:
        self.runs, self._count, self._deadline = [np.zeros((0, 3), int)], 0, deadline

    def hear(self, stage: int, runs: Runs, trails: list[Trail], log: RunLog) -> None:
        self.runs.append(np.column_stack([runs["steps"], runs["bumps"], runs["arrived"]]))
        self._count += len(runs)
        if self._count > _MOST_COMPARED or perf_counter() > self._deadline:
            raise _TimeIsUp


def glimpses(
    variant: Variant, curriculum: Curriculum, seed: int, lives: list[int], seconds: float
) -> dict[int, Glimpse]:
    """Replay these lives, one after the other, until the time is up."""
    warm_up(variant, curriculum)
    if not variant.is_rule:  # its imports take none of the time
        with global_generators(variant, 0)():
            variant.make(variant.wrap(curriculum.tests[0].make_env()), 0)
    found, deadline = {}, perf_counter() + seconds
    for life in lives:
        listener, scores = _Hurried(deadline), []
        with suppress(_TimeIsUp):
            for _, stage in _living(variant, curriculum, seed, life, listener=listener):
                scores.append((stage.scores.score, stage.scores.passed, stage.scores.runs))
        found[life] = Glimpse(np.concatenate(listener.runs), scores)
        if len(scores) < len(curriculum.tests):
            break
    return found
