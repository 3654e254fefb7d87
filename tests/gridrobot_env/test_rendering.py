import copy
import os
import sys
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from gymnasium.utils.play import play
from scipy import ndimage

import gridrobot_env
from gridrobot_env import Board, draw_map, draw_paths
from gridrobot_env.boards.drawing import RED, goal_colour, pygame
from gridrobot_env.render.frames import Painter
from gridrobot_env.runlog import Trail
from gridrobot_env.world import BUMP


def make(mode="rgb_array", **arguments):
    env = gym.make("GridRobot-v0", render_mode=mode, **arguments)
    env.metadata = {**env.metadata, "render_fps": 1000}
    env.reset(seed=0)
    return env


def has_bump(image):
    return (np.abs(image - np.array(RED)) < 6).all(axis=-1).any()


def test_frames_need_no_display_and_no_sound(python):
    code = """
import gymnasium as gym
env = gym.make("gridrobot_env:GridRobot-v0", render_mode="rgb_array")
env.reset()
shape = env.render().shape
import pygame
print(min(shape[:2]) >= 256, pygame.mixer.get_init(), pygame.display.get_init())
"""
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "SDL_VIDEODRIVER")}
    assert python("-c", code, env=bare) == "True None False\n"


def test_a_frame_shows_bumps_and_a_reset_clears_them():
    env = make()
    first = env.render()
    env.step(2)
    assert has_bump(env.render())
    assert not has_bump(first)
    env.reset()
    assert (env.render() == first).all()


def test_frames_keep_their_size_and_large_boards_fit():
    env = make(board="maze:rows=5-40:cols=5-40:pool=6")
    assert len({(env.reset(), env.render().shape)[1] for _ in range(20)}) == 1
    assert max(make(board=Board(np.zeros((2000, 30)), (1999, 0))).render().shape) < 900


def test_the_blind_view_hides_the_board():
    envs = [make(board=name) for name in ("open", "trap")]
    frames = [Painter(e.task, blind=True).frame(e.robot, e.moves) for e in envs]
    assert (frames[0] == frames[1]).all()


def test_ansi():
    env = make("ansi", board="...\n.#.\n...\n.S.")
    for action in (0, 0, 1):
        env.step(action)
    assert env.render() == "...\n.#.\n.xR\n.S.\nstep 3, bumps 1, walls: right\n"


def test_human_mode_draws_and_survives_every_closing():
    one, two = make("human"), make("human")
    before = pygame.surfarray.array3d(pygame.display.get_surface())
    one.step(0)
    assert (pygame.surfarray.array3d(pygame.display.get_surface()) != before).any()
    one.close()
    one.close()
    two.step(0)
    one.render()
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    for _ in range(3):
        two.step(0)
    assert not pygame.display.get_init()


def test_gymnasiums_rendering_tools():
    env = gym.wrappers.RecordVideo(
        make(board="open"), "videos", lambda _: True, disable_logger=True
    )
    env.reset()
    env.step(0)
    env.close()
    assert next(Path("videos").glob("*.mp4")).stat().st_size > 0

    env = gym.wrappers.HumanRendering(make())
    env.reset()
    env.step(0)
    env.close()

    actions = []

    def leave(before, after, action, *rest):
        actions.append(action)
        pygame.event.post(pygame.event.Event(pygame.QUIT))

    play(make(), keys_to_action={"w": 0}, noop=2, callback=leave)
    assert actions[0] == 2
    assert make().render().any()


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_vector_frames_equal_single_ones(mode):
    arguments = {"board": "alternatives", "render_mode": mode, "max_steps": 6}
    pair = [gym.make_vec("GridRobot-v0", 3, kind, **arguments) for kind in (None, "sync")]
    for envs in pair:
        envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(4, size=(20, 3)):
        np.testing.assert_equal(*[(envs.step(actions), envs.render())[1] for envs in pair])


def test_the_adapter_renders_and_vectors_open_a_window():
    envs = gridrobot_env.sb3.make_vec_env(4, render_mode="rgb_array")
    envs.reset()
    assert envs.render().shape[0] == 2 * envs.get_images()[0].shape[0]
    envs = gym.make_vec("GridRobot-v0", 4, render_mode="human")
    envs.reset()
    assert pygame.display.get_surface().get_width() > 1000
    envs.close()


def test_drawing_paths():
    env = make(board="S..G")
    cells = [(0, 0), *(env.step(action)[4]["position"] for action in (1, 3, 1, 1))]
    image = draw_paths("S..G", [cells], "path.png")
    assert (image == draw_paths("S..G", [env.trail])).all()
    assert (image != draw_paths("S..G", [[(0, 0), (0, 1), (0, 2)]])).any()  # revisits show
    assert pygame.image.load("path.png").get_size() == (128, 32)
    assert not has_bump(image)
    assert has_bump(draw_paths("S..G", [[(0, 0), (0, 0)]]))
    with pytest.raises(ValueError, match="no free cell"):
        draw_paths("S..G", [[(0, 0), (1, 0)]])
    with pytest.raises(ValueError, match="cannot save"):
        draw_paths("S..G", file="missing/path.png")


def test_without_a_display_human_mode_says_so_and_the_checker_passes(python):
    code = """
import gymnasium as gym, pytest
from gymnasium.utils.env_checker import check_env
check_env(gym.make("gridrobot_env:GridRobot-v0"))
with pytest.raises(ValueError, match="no display"):
    gym.make("GridRobot-v0", render_mode="human").reset()
"""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    if sys.platform == "linux":
        python("-c", code, env={k: v for k, v in os.environ.items() if k not in hidden})


def test_close_shuts_the_window_after_a_new_board():
    env = make("human")
    env.set_board("trap")
    env.reset()
    env.close()
    assert not pygame.display.get_init()


@pytest.mark.parametrize("sense", ["walls", "marks", "move", "window", "fields", "place", "cell"])
def test_the_blind_view_shows_each_sense(sense):
    env = make(board="t-maze:length=2", senses=sense)
    painter = Painter(env.task, blind=True)
    before = painter.frame(env.robot, env.moves)
    env.step(0)
    env.robot.steps = 0  # so that the counter does not make the difference
    assert (painter.frame(env.robot, env.moves) != before).any()


def test_a_bumps_number_is_that_of_one_path():
    bumping = [(0, 0), (0, 0)]
    assert (draw_paths("S..G", [bumping] * 2) == draw_paths("S..G", [bumping, [(0, 0)]])).all()


def test_a_map_shades_values_and_visits_and_draws_arrows():
    def middle(picture, col):
        return picture[16, picture.shape[1] // 2 + 32 * col - 48].tolist()

    shaded = draw_map("S..G", [0, 1, np.nan, 0])
    assert sum(middle(shaded, 1)) < sum(middle(shaded, 0)) < sum(middle(shaded, 2))
    assert (
        draw_map("S..G", visits=[[(0, 0), (0, 1), (0, 1)]]) == draw_map("S..G", [1, 2, np.nan, 0])
    ).all()
    arrows = draw_map("S..G", policy=[1, 3, -1, 0])
    assert (arrows == draw_map("S..G", policy=[*np.eye(4)[[1, 3]], [0] * 4, [0] * 4])).all()
    assert (arrows != draw_map("S..G", policy=[1, 1, -1, 0])).any()
    with pytest.raises(ValueError, match="an entry for each cell"):
        draw_map("S..G", [1, 2])


@pytest.mark.parametrize("boards", [("SG", "labyrinth"), ("labyrinth", "SG")])
def test_a_video_spans_a_change_of_board(boards):
    env = gym.wrappers.RecordVideo(
        make(board=boards[0]), "videos", step_trigger=lambda step: step == 0, video_length=99
    )
    for board in boards:
        env.unwrapped.set_board(board)
        env.reset()
        env.step(3), env.step(3)
    assert (copy.deepcopy(env.unwrapped).render() == env.unwrapped.render()).all()
    frames = len(env.recorded_frames)
    env.close()
    assert imageio_ffmpeg.count_frames_and_secs(next(Path("videos").iterdir()))[0] == frames > 3


def test_pictures_tell_goals_apart_by_colour_and_by_letter():
    board = "goals: A B O\nABOSG"
    cells = np.split(np.asarray(draw_paths(board)), 5, axis=1)
    for cell, letter in zip(cells, "ABO G", strict=True):
        assert letter == " " or np.abs(cell[26, 26] - np.array(goal_colour(letter))).max() < 4
    assert len(set(map(goal_colour, "ABCDEFG"))) == 7
    assert goal_colour("A") == goal_colour("O")
    assert (cells[0][4:-4, 4:-4] != cells[2][4:-4, 4:-4]).any()
    assert make("ansi", board=board).render().startswith("ABORG\n")


def test_counts_of_bumps_in_one_large_cell_do_not_hide_each_other():
    trail = Trail(0, bytes(BUMP + way for way in (1, 2, 3) * 2))
    image = draw_paths("#G#\n#.#\n#S#", [trail], cell_size=60)
    red = (np.abs(image - np.array(RED)) < 6).all(axis=-1)
    assert ndimage.label(ndimage.binary_fill_holes(red))[1] == 3
