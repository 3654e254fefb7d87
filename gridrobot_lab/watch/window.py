"""Watching and playing in a window, with the keyboard."""

from collections.abc import Iterator

from gridrobot_env.render.frames import Painter, outcome
from gridrobot_env.render.paint import pygame
from gridrobot_env.render.window import Window
from gridrobot_env.single import GridRobotEnv
from gridrobot_lab.watch.show import Show

WATCH_KEYS = "space pause, right one step, up/down speed, n next test, q quit"
PLAY_KEYS = "arrows move, r restart, s senses only, q quit"
_ARROWS = (pygame.K_UP, pygame.K_RIGHT, pygame.K_DOWN, pygame.K_LEFT)
_QUIT = {pygame.K_q, pygame.K_ESCAPE}
_WINDOW_FPS = 30


def watch(show: Show, speed: float) -> None:
    """Show the steps in a window, `speed` of them a second, until the user leaves."""
    window = Window(WATCH_KEYS)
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


def play(env: GridRobotEnv, senses_only: bool) -> Iterator[str]:
    """Let the user steer, and yield a line for each finished run."""
    window = Window(PLAY_KEYS)
    painters = [Painter(env.task, blind) for blind in (False, True)]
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
                _, reward, *_ = env.step(_ARROWS.index(key))
                if robot.ended:
                    ending = outcome(robot).capitalize()
                    yield f"{ending}: steps {robot.steps}, bumps {robot.bumps}, reward {reward:.3g}"
                    break
    window.close()
