"""Many robots on one board, stepped by compiled loops: the core of both vector environments."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import NDArray

from gridrobot_env.catalogue import BoardLike, make_board
from gridrobot_env.checks import whole
from gridrobot_env.jit import jitable, kernel
from gridrobot_env.records import robot_record, rules_record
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
_INT, _INT8, _BOOL = np.dtype(np.int64), np.dtype(np.int8), np.dtype(bool)

Mask = NDArray[np.bool_]


@jitable
def _report(robot: Any, i: Any, words: Any, positions: Any, ages: int) -> None:
    """Write a robot's observation, four inputs at a time, and its position."""
    history = robot.history
    for age in range(ages):
        words[i, age] = _WORDS[history >> 4 * age & 15]
    positions[i, 0], positions[i, 1] = robot.row, robot.col


@cache
def _kernels(ages: int) -> tuple[Any, Any]:
    """The two loops for one length of history, which as a constant unrolls the inner one."""

    def step_all(
        cells: Any,
        layouts: Any,
        all_rules: Any,
        robots: Any,
        cutoff: int,
        autoreset: bool,
        actions: Any,
        observations: Any,
        rewards: Any,
        flags: Any,
        positions: Any,
        shortest: Any,
    ) -> int:
        count = np.uint64(len(robots))  # unsigned indices need no test for wrapping around
        seen = 0
        for i in range(count):
            seen |= actions[i]
        if seen & ~3:
            return _BAD_ACTION
        if not autoreset:
            for i in range(count):
                if robots[i].ended:
                    return _NEEDS_RESET
        for row in range(len(flags)):
            for i in range(count):
                flags[row, i] = row in (MOVED, EVERY)
        for i in range(count):
            shortest[i] = 0
        words, rules = observations.view(np.uint32), all_rules[0]
        happened = 0
        for i in range(count):
            robot = robots[i]
            if robot.ended:
                restart(cells, layouts, rules, robot)
                rewards[i], shortest[i] = 0.0, robot.shortest
                flags[RESTARTED, i], flags[MOVED, i] = True, False
                happened |= SOME_RESTARTED
            else:
                rewards[i] = advance(cells, rules, robot, actions[i] & 3)
                ended, cut = robot.ended, robot.steps >= cutoff
                flags[BUMPED, i] = robot.move >= BUMP
                happened |= SOME_MOVED
                if ended or cut:
                    flags[TERMINATED, i] = flags[SUCCESS, i] = robot.arrived
                    flags[TRUNCATED, i], flags[FINISHED, i] = cut or not robot.arrived, ended
                    happened |= SOME_DONE | SOME_FINISHED * ended
                    robot.ended = True
            _report(robot, i, words, positions, ages)
        return happened

    def restart_some(
        cells: Any,
        layouts: Any,
        all_rules: Any,
        robots: Any,
        mask: Any,
        observations: Any,
        positions: Any,
        shortest: Any,
    ) -> None:
        words, rules = observations.view(np.uint32), all_rules[0]
        for i in range(len(robots)):
            if mask[i]:
                restart(cells, layouts, rules, robots[i])
            shortest[i] = robots[i].shortest * mask[i]
            _report(robots[i], i, words, positions, ages)

    return kernel(step_all, str(ages)), kernel(restart_some, str(ages))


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
        self.robots = robot_record(Robot()).repeat(self.count)
        self.log: RunLog | None = None
        self._moves = [bytearray() for _ in range(count)] if render_mode else None
        self._rules = rules_record(self.settings.rules)
        self._ages = int(self.settings.history)
        self._shape = (self.count, 4 * self._ages)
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
        return int((self.robots["earlier"] + self.robots["steps"]).sum())

    def reset(
        self, seeds: Sequence[int | None] | None, mask: Mask | None = None
    ) -> tuple[Any, Any, Any]:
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

    def restart(self, mask: Mask) -> tuple[Any, Any, Any]:
        """Start the masked robots' next runs: all observations, positions and shortest paths."""
        count = self.count
        made = np.empty(self._shape, _INT8), np.empty((count, 2), _INT), np.empty(count, _INT)
        restart_some = _kernels(self._ages)[1]
        restart_some(self._cells, self._layouts, self._rules, self.robots, mask, *made)
        if self._moves is not None:
            for i in np.flatnonzero(mask):
                self._moves[i].clear()
        return made

    def step(self, actions: Any, autoreset: bool) -> tuple[Any, Any, Any, Any, Any, int]:
        """Move each robot; with `autoreset`, restart instead those whose run has ended.

        Returns fresh observations, rewards, flags, positions and shortest paths (of the restarted),
        and the `SOME_` bits.
        """
        count, empty = self.count, np.empty
        if not self._ready:
            raise ResetNeeded("call reset() before step()")
        if getattr(actions, "dtype", None) is not _INT or actions.shape != (count,):
            actions = self._converted(actions)
        observations, rewards, flags = (
            empty(self._shape, _INT8),
            empty(count),
            empty((8, count), _BOOL),
        )
        positions, shortest = empty((count, 2), _INT), empty(count, _INT)
        happened = _kernels(self._ages)[0](
            self._cells,
            self._layouts,
            self._rules,
            self.robots,
            self.cutoff,
            autoreset,
            np.ascontiguousarray(actions),
            observations,
            rewards,
            flags,
            positions,
            shortest,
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
        return observations, rewards, flags, positions, shortest, happened

    def _converted(self, actions: Any) -> NDArray[np.int64]:
        given = np.asarray(actions)
        if given.shape != (self.count,) or given.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be {self.count} integers, not {given.dtype} of shape {given.shape}"
            )
        return given.astype(_INT)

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
