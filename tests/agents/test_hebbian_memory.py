from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gridrobot_lab
from agents import load_agent, make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import DIRECTIONS

MAZE = "maze:rows=21:cols=21:seed=3"


def frozen_steps(agent, env, seed):
    """Through `predict`, which is told of no bump."""
    (seen, _), state, steps, ended = env.reset(seed=seed), None, 0, False
    while not ended:
        action, state = agent.predict(seen, state, deterministic=True)
        seen, _, terminated, truncated, info = env.step(action)
        steps, ended = steps + 1, terminated or truncated
    return steps if info["is_success"] else np.inf


@pytest.fixture(scope="module")
def learned():
    return make_agent("hebbian-memory", GridRobotEnv(MAZE), 0).learn(60_000)


def test_it_learns_a_maze_and_walks_it_frozen_after_loading(learned):
    learned.save("agent.npz")
    env = GridRobotEnv(MAZE)
    assert frozen_steps(load_agent("agent.npz"), env, 0) <= 1.2 * env.board.shortest


def test_the_arrows_of_its_picture_lead_to_the_goal(learned):
    board = learned.env.board
    values = learned.over_board(learned.env)
    assert values.shape == (21, 21, 4)
    assert not values[board.walls].any()
    cell = board.start
    for _ in range(board.shortest):
        cell = tuple(np.add(cell, DIRECTIONS[values[cell].argmax()]))
    assert board.goals[cell]


@pytest.mark.parametrize(
    ("values", "arrivals"), [({}, range(20, 21)), ({"cue_input": 0}, range(17))]
)
def test_cue_cells_hold_a_mark_down_a_long_corridor(values, arrivals):
    env = GridRobotEnv("t-maze:length=30", senses=["walls", "marks"], history=1)
    agent = make_agent("hebbian-memory", env, 0, **values).learn(30_000)
    assert sum(frozen_steps(agent, env, seed) == 31 for seed in range(20)) in arrivals


def test_a_frozen_agent_adds_up_its_moves_but_not_its_bumps():
    env = GridRobotEnv("G....\n.#.#.\n..S..", max_steps=500)
    agent, bumps = make_agent("hebbian-memory", env, 0), 0
    for seed in range(5):
        (seen, _), state, offset = env.reset(seed=seed), None, np.zeros(2, int)
        while not env.robot.ended:
            action, state = agent.predict(seen, state)
            assert state[0, 1] == 64 * offset[0] + offset[1]
            seen, *_, info = env.step(action)
            offset += (0, 0) if info["bumped"] else DIRECTIONS[action]
            bumps += info["bumped"]
    assert bumps


def test_any_state_given_to_predict_stays_within_the_weights(learned):
    states = np.random.default_rng(0).integers(-(2**62), 2**62, (200, 4))
    assert set(learned.predict(np.ones((200, 20)), states)[0]) <= {0, 1, 2, 3}


def test_without_walls_the_fixed_layer_is_silent_and_has_no_picture():
    agent = make_agent("hebbian-memory", gym.make("FrozenLake-v1"), 0).learn(3000)
    assert agent.weights[:, :21].any()
    assert not agent.weights[:, 21:].any()
    assert not hasattr(agent, "over_board")
    assert not hasattr(make_agent("hebbian-adaptive", GridRobotEnv()), "over_board")


@pytest.mark.parametrize("values", [{"place_fatigue": 2}, {"strict_limit": False}])
def test_a_value_for_a_silent_layer_is_refused(values):
    for env in (gym.make("CartPole-v1"), GridRobotEnv(senses="window")):
        with pytest.raises(ValueError, match="needs GridRobot's sense walls, place or cell"):
            make_agent("hebbian-memory", env, **values)


def test_a_file_that_points_outside_the_inputs_is_refused(learned):
    learned.save("agent.npz")
    with np.load("agent.npz") as file:
        np.savez("damaged.npz", **{**file, "has_marks": True, "marks_at": 19})
    with pytest.raises(ValueError, match="marks_at must be"):
        load_agent("damaged.npz")


def test_it_passes_the_hard_tests():
    results = gridrobot_lab.run("hebbian-memory", "hard-tests", lives=30, workers=1, report=False)
    assert results.summary["passed"].mean() > 0.93


@pytest.mark.parametrize(
    ("board", "settings"),
    [
        ("water-maze", {"senses": "cell"}),
        (MAZE, {"senses": "walls+place", "start": "any"}),
        (MAZE, {"senses": "cell", "slip": 0.1}),
    ],
)
def test_given_its_place_it_bears_random_starts_and_slip(board, settings):
    options = {"board": board, "steps": 100_000, "lives": 5, "workers": 1, "report": False}
    results = gridrobot_lab.run("hebbian-memory", set={"env": settings}, **options)
    assert results.summary["score"].median() < 1.4


def test_a_tiny_price_on_bumps_does_not_keep_it_from_searching_a_maze():
    boards = [f"maze:rows=21:cols=21:seed={seed}" for seed in range(10)]
    envs = [GridRobotEnv(board, bump_penalty=1e-6) for board in boards]
    steps = [frozen_steps(make_agent("hebbian-memory", e, 0).learn(50_000), e, 0) for e in envs]
    assert np.isfinite(steps).sum() >= 9


def test_its_true_place_is_the_strongest_input_where_a_wrapper_turns_on_several():
    env = GridRobotEnv("dyna", senses="walls+place", start="any")
    rescaled = gym.wrappers.TransformObservation(env, lambda seen: (seen + 1) / 2, None)
    agent = make_agent("hebbian-memory", rescaled, 0)
    for seed in range(5):
        state = agent.predict(rescaled.reset(seed=seed)[0])[1]
        assert state[0, 1] == 64 * env.robot.row + env.robot.col


def test_frozen_it_keeps_to_its_true_place_without_sensing_walls():
    env = GridRobotEnv("G....\n.#.#.\n..S..", senses="cell", slip=0.3, max_steps=200)
    agent = make_agent("hebbian-memory", env, 0)
    (seen, _), state = env.reset(seed=0), None
    while not env.robot.ended:
        action, state = agent.predict(seen, state)
        assert state[0, 1] == 64 * env.robot.row + env.robot.col
        seen = env.step(action)[0]


def test_a_format_2_agent_keeps_its_weights_and_goes_on_summing_its_moves():
    path = Path(__file__).parent.parent / "format_2" / "agents" / "hebbian-memory.npz"
    agent = load_agent(path, GridRobotEnv())
    with np.load(path) as old:
        np.testing.assert_array_equal(agent.weights, old["weights"])
    assert (agent.parameters.use_place, agent.parameters.reversal) == (False, 5.06)
    assert agent.mind["arousal"] == 1
    assert np.isfinite(agent.learn(500).weights).all()
