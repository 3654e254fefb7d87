"""Many robots on one board, stepped by compiled loops: the core of both vector environments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import NDArray

from gridrobot_env.catalogue import BoardLike, make_board
from gridrobot_env.checks import whole
from gridrobot_env.jit import jitable, kernel
from gridrobot_env.records import ROBOT, robot_record, rules_record
from gridrobot_env.runlog import RunLog
from gridrobot_env.settings import Settings, check_render_mode
from gridrobot_env.single import stream_from
from gridrobot_env.viewer import Viewer
from gridrobot_env.world import BITS, BUMP, SITUATIONS, Robot, advance, log_row, restart

MAX_ENVS = 2**22
# The rows of a step's flags. Each ends up as one array or mask of the step's result.
TERMINATED, TRUNCATED, BUMPED, MOVED, RESTARTED, SUCCESS, FINISHED, EVERY = range(8)
# What a step's kernel reports: bits for what happened to some robot, or a refusal.
SOME_MOVED, SOME_RESTARTED, SOME_FINISHED, SOME_DONE = 1, 2, 4, 8
_BAD_ACTION, _NEEDS_RESET = -1, -2

_WORDS = SITUATIONS.view(np.uint32).ravel()

Mask = NDArray[np.bool_]


@jitable
def _report(robot: Any, i: int, words: Any, numbers: Any) -> None:
    """Write a robot's observation and position. `numbers` is n positions, then n shortest paths."""
    history = robot.history
    for age in range(words.shape[1]):
        words[i, age] = _WORDS[history & 15]
        history >>= 4
    cell, width = np.uint32(robot.cell - robot.offset), np.uint32(robot.width)
    numbers[2 * i] = cell // width
    numbers[2 * i + 1] = cell % width


@kernel
def _step(
    cells: Any,
    layouts: Any,
    rules: Any,
    robots: Any,
    cutoff: int,
    autoreset: bool,
    actions: Any,
    observations: Any,
    rewards: Any,
    flags: Any,
    numbers: Any,
) -> int:
    count = len(robots)
    seen = 0
    for i in range(count):
        seen |= actions[i]
    if seen & ~3:
        return _BAD_ACTION
    if not autoreset:
        for i in range(count):
            if robots[i].ended:
                return _NEEDS_RESET
    words = observations.view(np.uint32)
    happened = 0
    for i in range(count):
        robot = robots[i]
        moved = not robot.ended
        if moved:
            rewards[i] = advance(cells, rules, robot, actions[i])
            flags[BUMPED, i] = robot.move >= BUMP
            happened |= SOME_MOVED
            if robot.ended or robot.steps >= cutoff:
                flags[TERMINATED, i] = flags[SUCCESS, i] = robot.arrived
                flags[TRUNCATED, i] = robot.steps >= cutoff or not robot.arrived
                flags[FINISHED, i] = robot.ended
                happened |= SOME_DONE | SOME_FINISHED * robot.ended
                robot.ended = True
        else:
            restart(cells, layouts, rules, robot)
            rewards[i] = 0.0
            flags[RESTARTED, i] = True
            happened |= SOME_RESTARTED
        flags[MOVED, i] = moved
        flags[EVERY, i] = True
        numbers[2 * count + i] = 0 if moved else robot.shortest
        _report(robot, i, words, numbers)
    return happened


@kernel
def _restart(
    cells: Any, layouts: Any, rules: Any, robots: Any, mask: Any, observations: Any, numbers: Any
) -> None:
    words = observations.view(np.uint32)
    for i in range(len(robots)):
        if mask[i]:
            restart(cells, layouts, rules, robots[i])
        numbers[2 * len(robots) + i] = robots[i].shortest * mask[i]
        _report(robots[i], i, words, numbers)


class Fleet:
    """The state of `count` environments, with their log and their pictures."""

    def __init__(
        self,
        count: int,
        board: BoardLike = "bar",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.count = whole("the number of environments", count, 1, MAX_ENVS)
        self.settings = Settings(**settings)
        self.render_mode = check_render_mode(render_mode)
        self.cutoff = BITS
        if max_episode_steps not in (None, -1):
            self.cutoff = whole("max_episode_steps", max_episode_steps, 1, BITS)
        self.robots = np.full(count, robot_record(Robot()), ROBOT)
        self.log: RunLog | None = None
        self._moves = [bytearray() for _ in range(count)] if render_mode else None
        self._rules = rules_record(self.settings.rules)
        self._shape = (self.count, 4 * self.settings.history)
        self.set_board(board)

    def set_board(self, board: BoardLike) -> None:
        """Change all robots' board. A reset of all must follow."""
        self.board = make_board(board)
        self._cells, self._layouts = self.board.tables
        self.viewer = Viewer(self.board, self.settings.history)
        self._ready = False

    def start_log(self, paths: bool = False) -> RunLog:
        """From now on, log each finished run, and with `paths` its moves."""
        if paths and self._moves is None:
            if self.steps_taken:
                raise ValueError("a log with paths must be started before the first step")
            self._moves = [bytearray() for _ in range(self.count)]
        self.log = RunLog(paths)
        return self.log

    @property
    def steps_taken(self) -> int:
        return int(self.robots["clock"].sum())

    def reset(
        self, seeds: Sequence[int | None] | None, mask: Mask | None = None
    ) -> tuple[Any, Any]:
        """Seed and restart the masked robots (by default all), as `restart` does."""
        if mask is None:
            mask = np.ones(self.count, bool)
        if not (self._ready or mask.all()):
            raise ResetNeeded("reset all environments before resetting some")
        streams = self.robots["stream"]
        fresh = self.robots["runs"] == 0
        streams[fresh] = np.random.default_rng().integers(BITS, size=np.count_nonzero(fresh))
        for i, seed in enumerate(seeds or ()):
            if seed is not None and mask[i]:
                streams[i] = stream_from(seeding.np_random(whole("seed", seed, 0, 2**128))[0])
        self._log(mask & ~self.robots["ended"] & (self.robots["steps"] > 0))
        self._ready = True
        return self.restart(mask)

    def restart(self, mask: Mask) -> tuple[Any, Any]:
        """Start the masked robots' next runs. Returns all observations and the numbers."""
        observations, numbers = np.empty(self._shape, np.int8), np.empty(3 * self.count, np.int64)
        _restart(self._cells, self._layouts, self._rules, self.robots, mask, observations, numbers)
        if self._moves is not None:
            for i in np.flatnonzero(mask):
                self._moves[i].clear()
        return observations, numbers

    def step(self, actions: Any, autoreset: bool) -> tuple[Any, Any, Any, Any, int]:
        """Move each robot; with `autoreset`, restart instead those whose run has ended.

        Returns fresh observations, rewards, flags and numbers, and the `SOME_` bits.
        """
        count = self.count
        if not self._ready:
            raise ResetNeeded("call reset() before step()")
        actions = np.asarray(actions)
        if actions.shape != (count,) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be {count} integers, not {actions.dtype} of shape {actions.shape}"
            )
        observations, rewards = np.empty(self._shape, np.int8), np.empty(count)
        flags, numbers = np.zeros((8, count), bool), np.empty(3 * count, np.int64)
        happened = _step(
            self._cells,
            self._layouts,
            self._rules,
            self.robots,
            self.cutoff,
            autoreset,
            np.ascontiguousarray(actions, np.int64),
            observations,
            rewards,
            flags,
            numbers,
        )
        if happened == _BAD_ACTION:
            raise ValueError(f"an action is 0, 1, 2 or 3, not {actions[actions >> 2 != 0][0]}")
        if happened == _NEEDS_RESET:
            raise ResetNeeded("a run has ended: reset it with options={'reset_mask': ...}")
        if self._moves is not None:
            news = zip(self._moves, self.robots["move"].tolist(), flags[MOVED], strict=True)
            for moves, move, moved in news:
                if moved:
                    moves.append(move)
                else:
                    moves.clear()
        if self.log is not None and happened & SOME_DONE:
            self._log(flags[TERMINATED] | flags[TRUNCATED])
        return observations, rewards, flags, numbers, happened

    def _robot(self, i: Any) -> Robot:
        return Robot(*self.robots[i].item())

    def _log(self, mask: Mask) -> None:
        if self.log is not None:
            end = self.steps_taken
            for i in np.flatnonzero(mask):
                row = (*log_row(self._robot(i))[:-1], end)
                self.log.add([row], self._moves[i] if self._moves else b"")

    def render(self, fps: float) -> tuple[Any, ...] | None:
        if self.render_mode is not None and not self._ready:
            raise ResetNeeded("call reset() before render()")
        runs = ((self._robot(i), moves) for i, moves in enumerate(self._moves or ()))
        return self.viewer.render(self.render_mode, runs, fps)
