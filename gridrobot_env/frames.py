"""Live frames: the board, the robot, its trail and bumps, and what it senses and remembers."""

from typing import Any

import numpy as np

from gridrobot_env import paint
from gridrobot_env.board import Board
from gridrobot_env.paint import Image, centre, label, pygame, surface_of
from gridrobot_env.runlog import after
from gridrobot_env.world import BUMP, DIRECTIONS

_PANEL, _MARGIN, _TILE, _PITCH = 88, 8, 12, 44
_TRAIL = (110, 172, 220)
_SENSED = (240, 170, 0)


def _multiple_of_16(pixels: float) -> int:
    """Video codecs want these."""
    return -(-int(pixels) // 16) * 16


class Painter:
    """Draws one robot's frames, all of one size. The trail is added to, not drawn anew."""

    def __init__(self, board: Board, history: int, blind: bool = False) -> None:
        """With `blind`, the frames show nothing but what the robot senses and remembers."""
        self.board, self.history, self.blind = board, history, blind
        rows = max(layout.rows for layout in board.layouts)
        cols = max(layout.cols for layout in board.layouts)
        self.scale = paint.fitting_scale(rows, cols, 24 if max(rows, cols) > 12 else 40, 768)
        width = _multiple_of_16(max(cols * self.scale, _PITCH * history, 288) + 2 * _MARGIN)
        height = _multiple_of_16(max(rows * self.scale + 2 * _MARGIN + _PANEL, 256))
        self._size = (height, width, 3)
        self._panel_top = height - _PANEL
        self._layout = self._run = -1

    def _prepare(self, layout: int) -> None:
        self._empty = np.full(self._size, 255, np.uint8)
        surface = surface_of(self._empty)
        picture = paint.background(self.board.alternative(layout), self.scale)
        self._area = picture.get_rect(center=(self._size[1] // 2, self._panel_top // 2))
        if not self.blind:
            surface.blit(picture, self._area)
        for age in range(self.history):
            text = label(f"-{age}" if age else "now", 18)
            x, y = self._slot(age)
            surface.blit(text, text.get_rect(midtop=(x, y + 2 * _TILE - 2)))
        self._layout = layout

    def _slot(self, age: int) -> tuple[int, int]:
        left = (self._size[1] - _PITCH * (self.history - 1)) // 2
        return left + _PITCH * age, self._panel_top + 44

    def _extend_trail(self, robot: Any, moves: bytearray) -> None:
        if robot.runs != self._run:
            if robot.layout != self._layout:
                self._prepare(robot.layout)
            self._canvas, self._run, self._drawn = self._empty.copy(), robot.runs, 0
            self._cell = divmod(self.board.layouts[robot.layout].start, int(robot.width))
        surface = surface_of(self._canvas).subsurface(self._area)
        for move in b"" if self.blind else moves[self._drawn :]:
            before, self._cell = self._cell, after(self._cell, move)
            if move & BUMP:
                paint.mark_bump(surface, before, move - BUMP, self.scale)
            else:
                ends = centre(before, self.scale), centre(self._cell, self.scale)
                pygame.draw.line(surface, _TRAIL, *ends, max(1, int(self.scale / 8) | 1))
        self._drawn = len(moves)

    def frame(self, robot: Any, moves: bytearray, note: str = "") -> Image:
        self._extend_trail(robot, moves)
        image: Image = self._canvas.copy()
        surface = surface_of(image)
        history = int(robot.history)
        if self.blind:
            _situation(surface, self._area.center, history, 48)
        else:
            x, y = centre(self._cell, self.scale)
            _robot(surface, (x + self._area.left, y + self._area.top), history, self.scale)
        for age in range(self.history):
            _situation(surface, self._slot(age), history >> 4 * age, _TILE)

        parts = [label(f"step {robot.steps}", 20), label(f"bumps {robot.bumps}", 20)]
        if robot.ended:
            parts.append(label("arrived" if robot.arrived else "out of steps", 20, paint.BLUE))
        x = _MARGIN
        for part in parts:
            x = surface.blit(part, (x, self._panel_top + 2)).right + 14
        if note:
            text = label(note, 20, paint.BLUE)
            surface.blit(
                text, text.get_rect(right=self._size[1] - _MARGIN, top=self._panel_top + 2)
            )
        return image


def _robot(surface: pygame.Surface, at: paint.Point, code: int, scale: float) -> None:
    """The robot, with a light on each side where it senses a wall."""
    radius = max(5, 0.38 * scale)
    pygame.draw.circle(surface, paint.BLUE, at, radius)
    for action, (down, right) in enumerate(DIRECTIONS):
        if code >> action & 1:
            light = (at[0] + right * radius * 0.8, at[1] + down * radius * 0.8)
            pygame.draw.circle(surface, _SENSED, light, radius * 0.4)


def _situation(surface: pygame.Surface, at: tuple[int, int], code: int, tile: int) -> None:
    """The robot between its four neighbours, dark where it sensed a wall."""
    for action, (down, right) in enumerate(DIRECTIONS):
        corner = (at[0] + right * tile - tile // 2, at[1] + down * tile - tile // 2)
        colour = paint.STONE if code >> action & 1 else paint.LINES
        surface.fill(colour, (corner, (tile - 1, tile - 1)))
    pygame.draw.circle(surface, paint.BLUE, at, tile * 0.36)
