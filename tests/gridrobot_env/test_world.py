"""Holes, starts, delayed and noisy reward, and the senses, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridrobot_env import GridRobotEnv

BOARD = "<.#.G\n.H>..\nS^..#\n"
ALL = ["walls", "marks", "move", "window", "place"]
WAYS = {"forth": (-1, 0), "right": (0, 1), "back": (1, 0), "left": (0, -1)}


def letter(row, col):
    return BOARD.split()[row][col] if 0 <= row < 3 and 0 <= col < 5 else "#"


def expected(sensed, cells, actions):
    """One input, from its description and the run so far."""
    if sensed.age >= len(cells):
        return -1 if sensed.sense == "walls" else 0
    row, col = cells[-1 - sensed.age]
    match sensed.sense, sensed.what:
        case "walls", side:
            return 1 if letter(row + WAYS[side][0], col + WAYS[side][1]) == "#" else -1
        case "marks", mark:
            return letter(row, col) == mark
        case "move", action:
            return sensed.age < len(actions) and list(WAYS)[actions[-1 - sensed.age]] == action
        case "window", (plane, down, right):
            return letter(row + down, col + right) == {"wall": "#", "hole": "H", "goal": "G"}[plane]
    return sensed.what == (row, col)


@given(
    st.sets(st.sampled_from(ALL), min_size=1),
    st.sampled_from([1, 2, 3, 15]),
    st.lists(st.integers(0, 3), max_size=25),
)
def test_each_input_is_what_its_description_says(senses, history, actions):
    env = GridRobotEnv(BOARD, history, senses=senses, slip=0.3, reward_delay=4, start="any")
    seen, info = env.reset(seed=len(actions))
    cells = [info["position"]]
    for count, action in enumerate(actions):
        assert seen.tolist() == [
            expected(each, cells, actions[:count]) for each in env.senses.inputs
        ]
        seen, _, ended, _, info = env.step(action)
        cells.append(info["position"])
        if ended:
            break


def test_cell_is_the_place_as_a_number_on_a_fixed_grid():
    env = GridRobotEnv(BOARD, senses="cell", grid=(4, 7))
    assert (env.observation_space.n, env.reset()[0], env.step(1)[0]) == (28, 14, 15)
    env.set_board("S\n.\nG")
    assert (env.reset()[0], env.step(2)[0]) == (0, 7)
    with pytest.raises(ValueError, match="grid="):
        env.set_board("bar")


def test_noise_reaches_marks_and_windows_and_stays_in_the_history():
    arguments = {"history": 2, "senses": ["marks", "window"], "radius": 1, "max_steps": 10**6}
    envs = [GridRobotEnv("S..G", sensor_noise=noise, **arguments) for noise in (0.2, 0)]
    for env in envs:
        env.reset(seed=0)
    noisy, calm = ([env.senses.split(env.step(0)[0]) for _ in range(1500)] for env in envs)
    for name in arguments["senses"]:
        found, true = (np.array([step[name] for step in steps]) for steps in (noisy, calm))
        assert (found != true).mean() == pytest.approx(0.2, abs=0.02)
        assert (found[1:, 1] == found[:-1, 0]).all()


@pytest.mark.parametrize(("reward", "paid"), [("delayed", 0), ("sparse", 0), ("dense", -1)])
def test_a_hole_ends_the_run_as_one_that_did_not_arrive(reward, paid):
    env = GridRobotEnv("HS.G", reward=reward)
    log = env.start_log()
    env.reset()
    _, found, terminated, truncated, info = env.step(3)
    assert (found, terminated, truncated, info["is_success"]) == (paid, True, False, False)
    assert log.drain()[0][["arrived", "return"]].tolist() == [(False, paid)]


def test_a_delayed_payment_ends_the_run_and_its_steps_are_not_the_runs():
    env = GridRobotEnv("SGH", max_steps=2, reward_delay=3, bump_penalty=0.5)
    log = env.start_log(paths=True)
    env.reset()
    steps = [env.step(action) for action in (1, 1, 1, 3)]  # into the hole, a bump, and back
    assert [step[1:4] for step in steps] == [(0, False, False)] * 3 + [(0.5, True, False)]
    assert [step[4]["is_success"] for step in steps] == [False] * 3 + [True]
    assert steps[1][4]["position"] == (0, 2)
    (run,), (trail,) = log.drain()
    assert run[["steps", "bumps", "waited", "end", "return"]].tolist() == (1, 0, 3, 4, 0.5)
    assert trail.cells(env.board) == [(0, 0), (0, 1)]


def test_noise_and_chance_have_their_laws_and_the_log_has_the_return():
    def returns(action, **arguments):
        env = GridRobotEnv("SG", max_steps=1, reward="sparse", **arguments)
        log = env.start_log()
        env.reset(seed=0)
        found = [(env.reset(), env.step(action)[1])[1] for _ in range(4000)]
        assert log.drain()[0]["return"] == pytest.approx(found)
        return np.mean(found), np.std(found)

    assert returns(1, reward_noise=0.5) == pytest.approx((1, 0.5), abs=0.03)
    assert returns(0, reward_noise=0.5, bump_penalty=2) == pytest.approx((-2, 0.5), abs=0.03)
    assert returns(1, reward_chance=0.2) == pytest.approx((0.2, 0.4), abs=0.03)


def test_starts_are_drawn_evenly_and_share_the_farthest_ones_limit():
    corridor = "S" + "." * 19 + "G#."
    env = GridRobotEnv(corridor, start="any")
    log = env.start_log()
    env.reset(seed=0)
    for _ in range(4000):
        env.step(0)
        assert (info := env.reset()[1])["shortest"] == 20 - info["position"][1]
    runs = log.drain()[0]
    assert set(runs["limit"]) == {120}
    assert np.bincount(runs["start"]) == pytest.approx([200] * 20, abs=50)
    env = GridRobotEnv(corridor)
    assert (env.reset(options={"start": (0, 19)})[1]["shortest"], env.robot.limit) == (1, 120)
    assert env.reset()[1]["position"] == (0, 0)
    with pytest.raises(ValueError, match="no goal can be reached"):
        env.reset(options={"start": (0, 22)})
