import math
from collections import Counter
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gridrobot_env import Board, GridRobotEnv, solve, value_iteration

NONE = math.inf


@pytest.mark.parametrize(("board", "size"), [("frozen-lake", "4x4"), ("frozen-lake-8x8", "8x8")])
def test_the_model_is_frozen_lakes(board, size):
    theirs = gym.make("FrozenLake-v1", map_name=size, is_slippery=False).unwrapped.P
    ours = GridRobotEnv(board, reward="sparse").P
    assert {s: {3 - action: each for action, each in ours[s].items()} for s in ours} == theirs


@pytest.mark.parametrize(
    "arguments", [{"reward": "dense"}, {"reward": "sparse", "reward_chance": 0.5}]
)
def test_the_model_matches_the_frequencies_of_real_steps(arguments):
    board = "S#G\n.H.\n...\n---\nHSG"
    env = GridRobotEnv(board, senses="cell", slip=0.4, bump_penalty=0.1, start="any", **arguments)
    counts, paid = Counter(), Counter()
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=60_000).tolist():
        state = env.reset()[0] + (first := 9 * env.robot.layout)
        after, reward, ended, *_ = env.step(action)
        counts.update([(state, action), (state, action, first + after, ended)])
        paid[state, action] += reward
    for state, action in paid:
        outcomes, tries = env.P[state][action], counts[state, action]
        assert sum(chance for chance, *_ in outcomes) == pytest.approx(1)
        for chance, after, _, ended in outcomes:
            assert counts[state, action, after, ended] / tries == pytest.approx(chance, abs=0.05)
        mean = sum(chance * reward for chance, _, reward, _ in outcomes)
        assert paid[state, action] / tries == pytest.approx(mean, abs=0.05)


def test_what_has_no_model_says_so():
    with pytest.raises(ValueError, match=r'"sparse" or reward="dense"'):
        GridRobotEnv().P  # noqa: B018
    with pytest.raises(ValueError, match="limited to 100,000"):
        value_iteration(GridRobotEnv(Board(np.zeros((400, 400)), (9, 9)), reward="sparse"))


def test_values_satisfy_bellmans_equation_and_the_policy_arrives():
    env = GridRobotEnv("cliff", senses="cell", reward="sparse", slip=0.2)
    values, policy, _ = value_iteration(env, 0.9)
    for state, actions in env.P.items():
        worth = [
            sum(p * (r + 0.9 * values[s] * (not end)) for p, s, r, end in actions[a])
            for a in range(4)
        ]
        assert values[state] == pytest.approx(max(worth)) == worth[policy[state]]
    env.slip = 0
    policy, cell, ended = value_iteration(env, 1).policy, env.reset()[0], False
    while not ended:
        cell, _, ended, cut, _ = env.step(policy[cell])
        assert not cut
    assert env.robot.steps == 13
    values = value_iteration(GridRobotEnv("S.G#.", reward="dense"), 1).values
    assert values == pytest.approx([-0.02, -0.01, 0, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("board", "shortest", "best"),
    [
        ("stagger", 16, [16, 16, 16, 16]),
        ("trap", 13, [20, 13, 13, 13]),
        ("alternatives", 12, [26, 12, 12, 12]),
        ("slalom", 20, [NONE, 26, 20, 20]),
        ("far-cue", 13, [34, 15, 14, 13]),
        ("dyna", 14, [16, 14, 14, 14]),
        ("cheese", 3.9, [NONE, 4.3, 4.3, 4.3]),
    ],
)
def test_the_best_that_the_walls_allow(board, shortest, best):
    found = [solve(GridRobotEnv(board, history)) for history in (1, 2, 3, 5)]
    assert [each[:4] for each in found] == [(shortest, steps, True, steps) for steps in best]


def steps_under(policy, env, start):
    seen, ended = env.reset(options={"start": start})[0], False
    while not ended:
        seen, _, terminated, truncated, info = env.step(policy[tuple(seen)])
        ended = terminated or truncated
    return env.robot.steps if info["is_success"] else NONE


@settings(max_examples=25)
@given(st.lists(st.sampled_from("...#H"), min_size=5, max_size=5), st.permutations(range(8)))
def test_it_agrees_with_brute_force(cells, order):
    letters = np.array([*cells, "S", "S", "G"])[order].reshape(2, 4)
    try:
        env = GridRobotEnv("\n".join(map("".join, letters)), history=1, max_steps=9)
    except ValueError:
        assume(False)
    free = np.argwhere(env.board.distances > 0).tolist()
    observations = {tuple(env.reset(options={"start": cell})[0]) for cell in free}
    assume(len(observations) <= 4)
    policies = [
        dict(zip(observations, a, strict=True)) for a in product(range(4), repeat=len(observations))
    ]
    means = [np.mean([steps_under(p, env, start) for start in env.board.starts]) for p in policies]
    found = solve(env)
    assert (found.best, found.proven) == (min(means), True)
    if found.paths:
        walked = [steps_under(found.policy, env, start) for start in env.board.starts]
        assert walked == [len(path.moves) for path in found.paths]


@pytest.mark.parametrize("length", range(2, 9))
def test_a_t_maze_needs_a_history_of_its_length(length):
    envs = (
        GridRobotEnv(f"t-maze:length={length}", h, senses="walls+marks")
        for h in (length - 1, length)
    )
    assert [solve(env)[1:3] for env in envs] == [(NONE, True), (length + 1, True)]


def test_too_little_effort_gives_bounds_and_what_it_cannot_see_is_refused():
    found = solve(GridRobotEnv("cheese"), effort=30_000)
    assert not found.proven
    assert 3.9 <= found.lower_bound <= 4.3 <= found.best < NONE
    for env in (
        GridRobotEnv(slip=0.1),
        GridRobotEnv(sensor_noise=0.1),
        gym.Wrapper(GridRobotEnv()),
    ):
        with pytest.raises(ValueError, match=r"certain world|unwrapped"):
            solve(env)
