"""Watching an agent and playing by hand, in a window or into a video."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import numpy as np
from PIL import Image as Picture
from PIL import ImageOps

from agents.storage import replacing
from curricula import Test
from gridrobot_env.checks import one_of
from gridrobot_env.frames import Painter
from gridrobot_env.paint import Image, pygame
from gridrobot_env.runlog import Trail
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.window import Window
from gridrobot_env.world import BUMP, Robot, advance, restart

WATCH_KEYS = "space pause, right one step, up/down speed, n next test, q quit"
PLAY_KEYS = "arrows move, r restart, s senses only, q quit"
_ARROWS = (pygame.K_UP, pygame.K_RIGHT, pygame.K_DOWN, pygame.K_LEFT)
_QUIT = {pygame.K_q, pygame.K_ESCAPE}
_WINDOW_FPS = 30
_MOST_GIF_FRAMES = 3000  # a GIF is held in memory until it is written


class Show:
    """An agent's steps through some tests. It learns on the way, unless it is frozen."""

    def __init__(
        self, agent: Any, tests: Sequence[Test], frozen: bool, greedy: bool, seed: int
    ) -> None:
        self.agent, self.frozen, self.greedy = agent, frozen, greedy
        self._steps = self._walk(tests, seed)
        self.over = self._skipping = False
        self.advance(1)

    def _walk(self, tests: Sequence[Test], seed: int) -> Iterator[None]:
        for self.test in tests:
            self._painter = Painter(self.test.board, self.test.settings.history)
            env = self.test.make_env()
            env.reset(seed=seed)
            self._run = 0
            for trail in self._acting(env) if self.frozen else self._learning(env):
                self._run += 1
                yield from self._retrace(trail)
                if self._skipping:
                    break
            self._skipping = False

    def _learning(self, env: GridRobotEnv) -> Iterator[Trail]:
        """Runs come from the log, so any agent can be watched, also one with many environments."""
        log = env.start_log(paths=True)
        self.agent.set_env(env)
        piece = 100 if hasattr(self.agent, "rule") else 2000
        # On a large board the first run may outlast the budget, in each of 8 environments.
        for first in range(0, max(self.test.steps, 8 * env.robot.limit), piece):
            if (left := self.test.steps - first) <= 0 and self._run:
                return
            self.agent.learn(left if 0 < left < piece else piece)
            yield from log.drain()[1]

    def _acting(self, env: GridRobotEnv) -> Iterator[Trail]:
        while env.steps_taken < self.test.steps:
            observation, state, start = env.reset()[0], None, np.ones(1, bool)
            while not env.robot.ended:
                action, state = self.agent.predict(
                    observation[None], state=state, episode_start=start, deterministic=self.greedy
                )
                observation, start = env.step(action[0])[0], np.zeros(1, bool)
            yield env.trail

    def _retrace(self, trail: Trail) -> Iterator[None]:
        """Walk a recorded path again, free of noise, as its moves are those that happened."""
        board, rules = self.test.board, self.test.settings.calm().rules
        self._robot, self._moves = Robot(runs=self._run), bytearray()
        restart(board.cells, [board.layouts[trail.layout]], rules, self._robot)
        self._robot.layout = trail.layout
        yield
        for move in trail.moves:
            if self._skipping:
                return
            advance(board.cells, rules, self._robot, move % BUMP)
            self._moves.append(move)
            yield

    def advance(self, steps: int) -> None:
        self.over = sum(1 for _ in islice(self._steps, steps)) < steps or self.over

    def skip_test(self) -> None:
        self._skipping = True
        self.advance(1)

    def frame(self, state: str = "") -> Image:
        if not hasattr(self, "_robot"):
            raise ValueError("the agent finished no run on the environment that it was given")
        note = f"{self.test.name[:16]}, run {self._run}{state}"
        return self._painter.frame(self._robot, self._moves, note)


def watch(show: Show, speed: float) -> None:
    """Show the steps in a window, `speed` of them a second, until the user leaves."""
    window = open_window(WATCH_KEYS)
    paused, owed = False, 0.0
    while not window.dismissed:
        state = ", finished" if show.over else ", paused" if paused else f", {speed:g}/s"
        keys = window.show([show.frame(state)], _WINDOW_FPS)
        if _QUIT.intersection(keys):
            break
        paused ^= pygame.K_SPACE in keys
        faster = sum(map(keys.count, (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS)))
        slower = sum(map(keys.count, (pygame.K_DOWN, pygame.K_MINUS)))
        speed = min(max(speed * 2 ** (faster - slower), 1), 100_000)
        if pygame.K_n in keys:
            show.skip_test()
        owed += keys.count(pygame.K_RIGHT) if paused else speed / _WINDOW_FPS
        show.advance(int(owed))
        owed %= 1
    window.close()


def record(show: Show, path: Path, speed: float, seconds: float) -> None:
    """Write at most `seconds` of video, at `speed` steps a second. Needs no display."""
    kind = one_of("video format", path.suffix.lower(), (".gif", ".mp4"))
    stride = max(1, round(speed / 25))
    fps = speed / stride
    count = max(1, round(seconds * fps))
    if kind == ".gif" and count > _MOST_GIF_FRAMES:
        raise ValueError(f"a GIF is limited to {_MOST_GIF_FRAMES:,} frames: write an .mp4")
    options: dict[str, Any] = {"format": "FFMPEG", "fps": fps}
    if kind == ".gif":
        options = {"format": "GIF", "duration": 1000 / fps, "loop": 0}
    size = show.frame().shape[1::-1]
    with replacing(path, keep_suffix=True) as draft, imageio.get_writer(draft, **options) as video:
        for _ in range(count):
            video.append_data(_fitted(show.frame(), size))
            show.advance(stride)
            if show.over:
                break


def _fitted(frame: Image, size: Any) -> Image:
    """Tests may differ in size, and a video's frames may not."""
    if frame.shape[1::-1] == size:
        return frame
    return np.asarray(ImageOps.pad(Picture.fromarray(frame), size, color="white"))


def open_window(title: str) -> Window:
    try:
        pygame.display.init()
        driver = pygame.display.get_driver()
    except pygame.error:
        driver = "offscreen"
    if driver == "offscreen":
        raise ValueError("there is no display for a window; watch --video FILE needs none")
    return Window(title)


def play(env: GridRobotEnv, senses_only: bool) -> Iterator[str]:
    """Let the user steer, and yield a line for each finished run."""
    window = open_window(PLAY_KEYS)
    painters = [Painter(env.board, env.settings.history, blind) for blind in (False, True)]
    env.reset()
    while not window.dismissed:
        robot = env.robot
        note = f"shortest {robot.shortest}; any key" if robot.ended else ""
        frame = painters[senses_only and not robot.ended].frame(robot, env.moves, note)
        for key in window.show([frame], _WINDOW_FPS):
            if key in _QUIT:
                window.dismissed = True
            elif key == pygame.K_s:
                senses_only = not senses_only
            elif key == pygame.K_r or robot.ended:
                env.reset()
            elif key in _ARROWS:
                env.step(_ARROWS.index(key))
                if robot.ended:
                    outcome = "Arrived" if robot.arrived else "Out of steps"
                    yield f"{outcome}: steps {robot.steps}, bumps {robot.bumps}"
                    break
    window.close()
