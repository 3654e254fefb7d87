import contextlib
import re

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridrobot_env import make_board
from gridrobot_env.boards.generators import generate

KINDS = ["scatter", "bars", "zigzag", "cue", "maze", "rooms"]


@given(st.sampled_from(KINDS), st.integers(3, 24), st.integers(3, 24), st.integers(0, 2**63))
def test_a_spec_gives_one_solvable_board_or_an_error(kind, rows, cols, seed):
    spec = {"generator": kind, "rows": rows, "cols": cols, "seed": seed}
    if kind in ("maze", "rooms", "scatter") or min(rows, cols) >= 8:
        assert generate(spec) == generate(spec)
        assert generate(spec).shape[0] == rows
    else:
        with contextlib.suppress(ValueError):
            assert generate(spec).shortest > 0


@given(st.sampled_from(["maze", "rooms"]), st.integers(3, 20), st.integers(3, 20))
def test_mazes_are_trees_and_rooms_are_connected(kind, rows, cols):
    walls = generate({"generator": kind, "rows": rows, "cols": cols}).walls
    graph = nx.grid_2d_graph(rows, cols)
    graph.remove_nodes_from(map(tuple, np.argwhere(walls)))
    assert nx.is_tree(graph) if kind == "maze" else nx.is_connected(graph)


def test_training_and_test_pools_are_disjoint_whatever_their_seeds():
    train = make_board("bars:length=3-9:pool=40:seed=1").alternatives
    test = make_board("bars:length=3-9:pool=40:seed=2:split=test").alternatives
    assert len({*train, *test}) == 80


def test_a_pool_is_drawn_from_at_each_reset():
    env = gym.make("GridRobot-v0", board={"generator": "maze", "pool": 20})
    env.reset(seed=0)
    drawn = {env.reset()[1]["shortest"] for _ in range(200)}
    assert drawn == {layout.shortest for layout in env.board.layouts}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("scatter:density=0.95", "no new solvable board"),
        ("scatter:density=0:pool=5", "there are only 1 different"),
        ("bars:count=9", "need at least 20 rows"),
        ("maze:rows=5000", "rows must be"),
        ("maze:rows=4096:cols=4096:pool=100", "limited to"),
        ("maze:size=3", "unknown key 'size'"),
        ("mace:rows=3", "unknown generator 'mace'; choose from"),
    ],
)
def test_impossible_settings_are_errors(spec, message):
    with pytest.raises(ValueError, match=message):
        make_board(spec)


def test_a_pool_that_cannot_be_filled_says_how_many_boards_there_are():
    with pytest.raises(ValueError, match=r"there are only (\d+) different") as caught:
        make_board("bars:pool=200")
    count = int(re.search(r"only (\d+)", str(caught.value))[1])
    assert len(make_board(f"bars:pool={count}").layouts) == count


@pytest.mark.parametrize("length", [1, 2, 7])
def test_a_t_maze_has_its_mark_one_move_from_the_start(length):
    left, right = make_board(f"t-maze:length={length}").alternatives
    assert left.shortest == right.shortest == length + 1
    assert (left.marks[length - 1, 1], right.marks[length - 1, 1]) == (1, 2)
    assert all([left.goals[0, 0], left.holes[0, 2], right.goals[0, 2], right.holes[0, 0]])
