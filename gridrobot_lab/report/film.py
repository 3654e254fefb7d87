"""A run as a small moving picture, which the browser animates."""

from typing import NamedTuple

from curricula import Test
from gridrobot_env.render import paint
from gridrobot_env.render.cards import inline
from gridrobot_env.render.figures import draw_paths
from gridrobot_env.runlog import Trail
from gridrobot_lab.experiment.typical import Clip
from gridrobot_lab.report.phrases import counted

_MOST_STEPS = 1000
_PACE = 7  # steps a second, unless the run would then outlast `_LONGEST`
_LONGEST = 25  # seconds
_PIXELS = 560


def _steps(count: int) -> str:
    return counted(count, "step").replace(" ", "\N{NO-BREAK SPACE}")


class Film(NamedTuple):
    """A board's picture with the robot's stops, in cells; or a picture that moves by itself."""

    caption: str
    picture: str
    shape: tuple[int, int] = (1, 1)
    stops: str = ""  # the robot's `x,y` after each step
    seconds: float = 0

    @classmethod
    def of(cls, test: Test, trail: Trail, when: str, agent: str) -> "Film":
        board = test.task.board
        caption = f"{when.capitalize()} run of {agent} on {test.name}: {_steps(len(trail.moves))}"
        rows, cols = board.alternative(trail.layout).shape
        size = max(1, min(48, _PIXELS // max(rows, cols)))
        picture = inline(paint.encoded(draw_paths(board, [trail], cell_size=size), "PNG"))
        cells = trail.cells(board)[: _MOST_STEPS + 1]
        cells += cells[-1:] * 5  # a rest, before it starts again
        stops = ";".join(f"{col},{row}" for row, col in cells)
        return cls(caption, picture, (rows, cols), stops, min(len(cells) / _PACE, _LONGEST))

    @classmethod
    def of_clip(cls, test: Test, clip: Clip, agent: str) -> "Film":
        result = f"{_steps(clip.steps)}, with a return of {round(clip.total, 3):,.10g}"
        caption = f"{clip.when.capitalize()} run of {agent} on {test.name}: {result}"
        return cls(caption, f"data:image/gif;base64,{clip.gif}")
