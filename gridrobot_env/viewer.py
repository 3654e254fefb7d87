"""An environment's three render modes. pygame is imported at the first picture."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from gridrobot_env.board import Board
from gridrobot_env.runlog import Trail
from gridrobot_env.text import characters, lines_of
from gridrobot_env.world import ACTIONS

if TYPE_CHECKING:
    from gridrobot_env.frames import Painter
    from gridrobot_env.window import Window

FPS = 12
_MOST_IN_WINDOW = 9


def text_frame(board: Board, robot: Any, moves: bytearray) -> str:
    """The board's text with `R` for the robot, `o` for its trail and `x` where it bumped."""
    grid = characters(board.alternative(robot.layout))
    cells = Trail(robot.layout, bytes(moves)).cells(board)
    for cell in cells[1:]:
        grid[cell] = ord("o")
    for cell, before in zip(cells[1:], cells, strict=False):
        if cell == before:
            grid[cell] = ord("x")
    grid[cells[0]] = ord("S")
    grid[cells[-1]] = ord("R")
    sensed = [name for action, name in enumerate(ACTIONS) if robot.history >> action & 1]
    status = f"step {robot.steps}, bumps {robot.bumps}, walls: {', '.join(sensed) or 'none'}"
    return f"{lines_of(grid)}{status}\n"


class Viewer:
    """Renders the runs of one or several robots on a board."""

    def __init__(self, board: Board, history: int) -> None:
        self.board, self.history = board, history
        self._painters: dict[int, Painter] = {}
        self._window: Window | None = None

    def render(
        self, mode: str | None, runs: Iterable[tuple[Any, bytearray]], fps: float
    ) -> tuple[Any, ...] | None:
        if mode == "ansi":
            return tuple(text_frame(self.board, robot, moves) for robot, moves in runs)
        if mode == "rgb_array":
            return self._frames(runs)
        if mode == "human":
            if self._window is None:
                from gridrobot_env.window import Window

                self._window = Window("GridRobot")
            if not self._window.dismissed:
                self._window.show(self._frames(islice(runs, _MOST_IN_WINDOW)), fps)
        return None

    def _frames(self, runs: Iterable[tuple[Any, bytearray]]) -> tuple[Any, ...]:
        frames = []
        for number, (robot, moves) in enumerate(runs):
            if number not in self._painters:
                from gridrobot_env.frames import Painter

                self._painters[number] = Painter(self.board, self.history)
            frames.append(self._painters[number].frame(robot, moves))
        return tuple(frames)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
        self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts without pygame's objects, and redraws from the run's moves."""
        return Viewer, (self.board, self.history)
