"""How boards and environments show themselves in a notebook."""

import numpy as np

from gridrobot_env.boards.board import Board
from gridrobot_env.render import paint
from gridrobot_env.render.figures import draw_paths
from gridrobot_env.render.frames import Painter
from gridrobot_env.task import Task
from gridrobot_env.world import Robot

_MOST_LAYOUTS = 3


def board_png(board: Board) -> bytes:
    """Its first few alternatives, side by side."""
    count = min(len(board.layouts), _MOST_LAYOUTS)
    size = max(1, min(32, 900 // (count * max(board.span))))
    images = [draw_paths(board, layout=index, cell_size=size) for index in range(count)]
    height = max(map(len, images))
    margins = (((0, height - len(image)), (0, 12), (0, 0)) for image in images)
    padded = [np.pad(i, m, constant_values=255) for i, m in zip(images, margins, strict=True)]
    return paint.encoded(np.hstack(padded)[:, :-12], "PNG")


def run_png(task: Task, robot: Robot, moves: bytearray) -> bytes:
    """The run under way; before the first reset, the board."""
    if not robot.limit:
        return board_png(task.board)
    return paint.encoded(Painter(task).frame(robot, moves), "PNG")
