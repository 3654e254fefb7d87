import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, TransformObservation, TransformReward

import gridrobot_lab
from agents import load_agent, make_agent
from gridrobot_env import GridRobotEnv

STORED = Path(__file__).parent.parent / "format_1" / "agents" / "hebbian-adaptive.npz"
SECOND = Path(__file__).parent.parent / "format_2" / "agents" / "hebbian-adaptive.npz"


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
    ],
)
def test_one_set_of_defaults_learns_outside_tasks(name, arguments, steps, least):
    returns = []
    for seed in range(5):
        env = RecordEpisodeStatistics(gym.make(name, **arguments), buffer_length=20)
        make_agent("hebbian-adaptive", env, seed).learn(steps)
        returns.append(np.mean(env.return_queue))
    assert np.median(returns) > least


@pytest.mark.parametrize(("values", "moves"), [({}, True), ({"consolidation": 0}, False)])
def test_where_all_runs_earn_the_same_only_the_habituation_moves_the_weights(values, moves):
    env = gym.make("MountainCar-v0", max_episode_steps=50)  # too short for any run to arrive
    weights = make_agent("hebbian-adaptive", env, 0, **values).learn(5000).weights
    assert (np.abs(weights).max() > 0.5) if moves else not weights.any()


class Contrary(gym.Wrapper):
    """Of `info` it keeps only `bumped`, and it tells the opposite of `is_success`."""

    def step(self, action):
        *outcome, info = super().step(action)
        return *outcome, {"bumped": info["bumped"], "is_success": not info.get("is_success")}


@pytest.mark.parametrize("name", ["hebbian-adaptive", "hebbian-memory"])
def test_it_reads_nothing_of_info_but_the_bump(name):
    plain, lied_to = (
        make_agent(name, env, 0).learn(3000) for env in (make(0, "trap"), Contrary(make(0, "trap")))
    )
    np.testing.assert_array_equal(plain.weights, lied_to.weights)
    assert plain.parameters.hints()[0] == "bumped"


@pytest.mark.parametrize("setting", [{"reward_noise": 0.3}, {"reward_chance": 0.5}])
def test_it_bears_noisy_and_rare_pay(setting):
    options = {"lives": 30, "set": {"env": setting}, "workers": 1, "report": False}
    assert gridrobot_lab.run("hebbian-adaptive", **options).summary["passed"].mean() > 0.85


def pole_weights(wrap):
    return make_agent("hebbian-adaptive", wrap(gym.make("CartPole-v1")), 0).learn(2000).weights


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: TransformReward(env, lambda reward: reward * 2**-600),
        lambda env: TransformReward(env, lambda reward: reward * 2.0**600),
        lambda env: TransformObservation(env, lambda seen: seen * [2**-9, 1, 2**9, 4], None),
    ],
    ids=["tiny rewards", "huge rewards", "other inputs"],
)
def test_no_unit_matters(wrap):
    np.testing.assert_allclose(pole_weights(wrap), pole_weights(lambda env: env))


@pytest.mark.parametrize("name", ["hebbian-adaptive", "hebbian-memory"])
def test_returns_that_differ_by_rounding_are_equal(name):
    def weights(error):
        rng, env = np.random.default_rng(0), gym.make("MountainCar-v0", max_episode_steps=50)
        env = TransformReward(env, lambda reward: reward + error * rng.normal())
        return make_agent(name, env, 0).learn(2000).weights

    np.testing.assert_array_equal(weights(1e-13), weights(0))
    assert not np.allclose(weights(1e-6), weights(0))


class Flat(gym.Env):
    """Its first run pays 1 less than all the others, whatever the action."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, pay, cut):
        self.pay, self.cut, self.runs = pay, cut, 0

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.runs += 1
        return 0, self.pay - (self.runs == 1), not self.cut, self.cut, {}


@pytest.mark.parametrize("pay", [0, 1, -3])
def test_equal_returns_come_to_count_as_usual_even_at_zero(pay):
    assert make_agent("hebbian-adaptive", Flat(pay, True), 0).learn(1000).mind["arousal"] == 1
    agent = make_agent("hebbian-adaptive", Flat(pay, False), 0, mean_rate=0.5).learn(200)
    settled = agent.weights.copy()
    np.testing.assert_array_equal(agent.learn(3000).weights, settled)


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
    again.set_parameters(feedback=0.4)
    assert again.learn(2000).weights[:, 21:].any()


@pytest.mark.parametrize(("actions", "share"), [(4, 1), (7, 0.5)])
def test_a_format_2_agent_keeps_its_weights_and_its_chances(actions, share):
    """Its persistence was multiplied by its reach squared, and by less among many actions."""
    rng = np.random.default_rng(0)
    with np.load(SECOND) as file:
        old = {**file, "reach": 0.8, "weights": rng.normal(size=(actions, 21 + actions))}
    old |= {"potentials": np.zeros(actions), "sizes": np.zeros(21 + actions)}
    old["header"] = json.dumps(json.loads(str(old["header"])) | {"sizes": [20, actions]})
    np.savez("old.npz", **old)
    agent = load_agent("old.npz")
    np.testing.assert_array_equal(agent.weights, old["weights"])

    seen, last = rng.choice([-1, 1], (200, 20)), rng.integers(actions + 1, size=(200, 1))
    moved = last - 1 == np.arange(actions)
    inputs = np.c_[old["gains"] * np.c_[seen, np.ones(200)] + old["shifts"], 0.363 * moved]
    odds = np.exp(inputs @ old["weights"].T + 5.74 * 0.8**2 * share * moved)
    np.testing.assert_allclose(agent.chances(seen, last), odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("name", ["hebbian-adaptive", "hebbian-memory"])
def test_a_format_2_agent_of_another_environment_takes_new_values(name):
    with np.load(SECOND.with_stem(name)) as file:
        old = {**file, "header": json.dumps(json.loads(str(file["header"])) | {"senses": None})}
    old["gains"][:-1], old["shifts"][:], old["has_map"] = 1, 0, False
    np.savez("old.npz", **old)
    env = gym.Env()
    env.observation_space = gym.spaces.Box(-1, 1, (len(old["gains"]) - 1,))
    env.action_space = gym.spaces.Discrete(4)
    agent = load_agent("old.npz", env)
    agent.set_parameters(constant=0.25)
    assert agent.mind["gains"][-1] == 0.25


def test_a_stored_agent_goes_on_blaming_a_bump_on_the_newest_step():
    new = make_agent("hebbian-adaptive", GridRobotEnv()).mind["is_past"]
    assert new.sum() == 16
    for path in (STORED, SECOND):
        np.testing.assert_array_equal(load_agent(path).mind["is_past"], new)
