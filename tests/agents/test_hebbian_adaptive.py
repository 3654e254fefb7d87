from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, TransformObservation, TransformReward

import gridrobot_lab
from agents import load_agent, make_agent
from gridrobot_env import GridRobotEnv

STORED = Path(__file__).parent.parent / "format_1" / "agents" / "hebbian-adaptive.npz"


def make(seed, board):
    env = GridRobotEnv(board, max_steps=60, slip=0.05)
    env.reset(seed=seed)
    return env


def test_it_is_not_told_when_the_test_changes():
    told, untold = (make_agent("hebbian-adaptive", make(0, "bar"), 0) for _ in range(2))
    for agent in (told, untold):
        agent.learn(3000)
    told.set_env(make(1, "trap"))
    untold.env.set_board("trap")
    untold.env.reset(seed=1)
    assert (told.learn(3000).weights == untold.learn(3000).weights).all()


def test_it_learns_the_six_tests_almost_perfectly():
    summary = gridrobot_lab.run("hebbian-adaptive", lives=100, workers=1, report=False).summary
    assert summary["score"].mean() < 1.07
    assert summary["passed"].mean() > 0.99


@pytest.mark.parametrize(
    ("name", "arguments", "steps", "least"),
    [
        ("CartPole-v1", {}, 30_000, 250),  # a random policy gets 22
        ("CliffWalking-v1", {"max_episode_steps": 200}, 30_000, -25),
        ("MountainCar-v0", {}, 30_000, -190),  # all early runs earn -200
    ],
)
def test_one_set_of_defaults_learns_outside_tasks(name, arguments, steps, least):
    returns = []
    for seed in range(5):
        env = RecordEpisodeStatistics(gym.make(name, **arguments), buffer_length=20)
        make_agent("hebbian-adaptive", env, seed).learn(steps)
        returns.append(np.mean(env.return_queue))
    assert np.median(returns) > least


def test_persistence_leaves_time_to_try_seven_actions():
    env = gym.wrappers.TransformObservation(
        gym.make("minigrid:MiniGrid-Empty-Random-6x6-v0", agent_view_size=5),
        lambda seen: np.ravel(seen["image"][..., :1] == [2, 8]),
        gym.spaces.MultiBinary(50),
    )
    env = RecordEpisodeStatistics(env, buffer_length=30)
    make_agent("hebbian-adaptive", env, 100).learn(20_000)
    assert np.mean(env.return_queue) > 0.7


@pytest.mark.parametrize(("values", "moves"), [({}, True), ({"drift": 0}, False)])
def test_where_all_runs_earn_the_same_only_the_drift_moves_the_weights(values, moves):
    env = gym.make("MountainCar-v0", max_episode_steps=50)  # too short for any run to arrive
    weights = make_agent("hebbian-adaptive", env, 0, **values).learn(5000).weights
    assert (np.abs(weights).max() > 0.5) if moves else not weights.any()


def pole_weights(wrap):
    return make_agent("hebbian-adaptive", wrap(gym.make("CartPole-v1")), 0).learn(2000).weights


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: TransformReward(env, lambda reward: reward * 2**-30),
        lambda env: TransformReward(env, lambda reward: reward * 2**30),
        lambda env: TransformObservation(env, lambda seen: seen * [2**-9, 1, 2**9, 4], None),
    ],
    ids=["tiny rewards", "huge rewards", "other inputs"],
)
def test_no_unit_matters(wrap):
    np.testing.assert_allclose(pole_weights(wrap), pole_weights(lambda env: env))


def test_a_format_1_agent_keeps_its_weights_and_its_greedy_choices():
    agent, rng = load_agent(STORED), np.random.default_rng(0)
    with np.load(STORED) as old:
        weights, gains, shifts, stacked = map(
            old.get, ("weights", "gains", "shifts", "entry_values")
        )
    np.testing.assert_array_equal(agent.weights, np.pad(weights, ((0, 0), (0, 4))))
    np.testing.assert_array_equal(agent.mind["entry_values"][:, :21], stacked)

    seen, last = rng.choice([-1, 1], (2000, 20)), rng.integers(5, size=(2000, 1))
    potentials = (gains * np.c_[seen, np.ones(2000)] + shifts) @ weights.T
    expected = (potentials + 4.6 * (last - 1 == np.arange(4))).argmax(axis=1)
    assert (expected != potentials.argmax(axis=1)).any()
    np.testing.assert_array_equal(agent.predict(seen, last, deterministic=True)[0], expected)

    agent.save("again.npz")
    again = load_agent("again.npz", make(0, "bar"))
    np.testing.assert_array_equal(again.predict(seen, last, deterministic=True)[0], expected)
    assert again.learn(2000).weights[:, 21:].any()
