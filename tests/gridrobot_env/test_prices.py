"""Goals with letters and prices, sideways slip, and place fields."""

import json
import pickle
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import curricula
from agents import make_agent
from gridrobot_env import Board, GridRobotEnv, make_board
from gridrobot_env.senses import Senses
from gridrobot_env.settings import Settings

ARMS = Board.from_text("AS.B\n#H##", legend={"goal": "BA"})
TABLE = {"A": 1, "B": {"size": 5, "chance": 0.2}, "H": -1, "step": -0.25}


def run(env, *actions):
    env.reset()
    steps = [env.step(action) for action in actions]
    return [step[1] for step in steps], [step[4]["goal"] for step in steps]


def test_each_goal_hole_step_and_bump_has_its_price_and_the_log_agrees():
    env = GridRobotEnv(ARMS, reward=TABLE | {"B": -2}, bump_penalty=0.5, max_steps=3)
    log = env.start_log()
    assert ARMS.goal_names == ("A", "B")
    assert run(env, 0, 3) == ([-0.75, 0.75], [-1, 0])
    assert run(env, 1, 1) == ([-0.25, -2.25], [-1, 1])
    assert run(env, 2) == ([-1.25], [-1])
    assert run(env, 1, 3, 1) == ([-0.25] * 3, [-1] * 3)
    rows = log.drain()[0][["goal", "arrived", "return"]].tolist()
    assert rows == [(0, True, 0), (1, True, -2.5), (-1, False, -1.25), (-1, False, -0.75)]


def test_a_delay_pays_for_the_goal_that_was_reached_first():
    env = GridRobotEnv(ARMS, reward=TABLE, reward_delay=3)
    log = env.start_log()
    assert run(env, 3, 1, 1, 1) == ([-0.25, 0, 0, 1], [-1, -1, -1, 0])  # it waits its way to B
    run(env, 3, 1), env.reset()
    assert log.drain()[0][["goal", "return"]].tolist() == [(0, 0.75), (-1, -0.25)]


def test_chances_and_noise_have_their_laws():
    table = {"A": 0, "B": {"size": 5, "chance": 0.4}, "H": {"size": -2, "chance": 0.5}}
    env = GridRobotEnv(ARMS, reward=table, reward_chance=0.5)
    env.reset(seed=0)
    paid = Counter(run(env, *actions)[0][-1] for actions in [(1, 1), (2,)] * 3000)
    assert paid.keys() == {0, 5, -2}
    assert (paid[5] / 3000, paid[-2] / 3000) == pytest.approx((0.2, 0.5), abs=0.025)
    env.reward_noise = 0.5
    assert np.std([run(env, 3)[0] for _ in range(2000)]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"A": 1}, "no price for the goal 'B'"),
        ({**TABLE, "G": 1}, "price for 'G', which is no goal; the board's goals are A, B"),
        ({**TABLE, "steps": 1}, "price for 'steps'"),
        ({**TABLE, 1: 1}, "price for 1,"),
        ({**TABLE, "A": float("nan")}, "price of 'A'"),
        ({**TABLE, "H": float("-inf")}, "price of 'H'"),
        ({**TABLE, "step": {"size": 1}}, "price of 'step'"),
        ({**TABLE, "A": "1"}, "price of 'A'"),
        ({**TABLE, "B": {"chance": 0.5}}, "'B' has no size"),
        ({**TABLE, "B": {"size": 1, "chance": 2}}, "chance of 'B'"),
        ({**TABLE, "B": {"size": 1, "delay": 2}}, "'B': 'delay'"),
        ([1, 2], "table of prices"),
    ],
)
def test_a_faulty_price_is_named(table, message):
    with pytest.raises(ValueError, match=message):
        GridRobotEnv(ARMS, reward=table)


@pytest.mark.parametrize("maker", [gym.make, gym.make_vec])
def test_prices_change_alone_or_with_the_board(maker):
    table = dict(TABLE)
    env = maker("GridRobot-v0", board=ARMS, reward=table)
    table["A"] = 9
    assert env.reward == env.prices == TABLE
    assert maker(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())).board == ARMS
    env.reward = {**env.reward, "A": -3, "step": 0}
    env.reset()
    assert env.step(np.full(env.action_space.shape, 3))[1] == -3
    with pytest.raises(ValueError, match="no price for the goal 'G'"):
        env.set_board("SG")
    env.set_board("GS", reward={"G": 7})
    env.reset()
    assert env.step(np.full(env.action_space.shape, 3))[1] == 7
    env.reward = "sparse"
    assert env.prices is None


def test_settings_with_a_table_are_values_and_a_curriculum_can_give_one():
    settings = Settings(reward=TABLE, slip=0.1, slip_to="sides", senses="fields", field_width=2)
    stored = Settings(**json.loads(json.dumps(settings.arguments)))
    assert len({settings, stored, pickle.loads(pickle.dumps(settings))}) == 1
    assert Settings(reward={"A": 1, "B": 2}) == Settings(reward={"B": 2.0, "A": {"size": 1}})
    assert Settings(reward={"A": 1, "B": 2}) != Settings(reward={"A": 2, "B": 1})
    Path("arms.txt").write_text(ARMS.to_text())
    Path("c.toml").write_text(
        '[[tests]]\nname = "a"\nboard = "arms.txt"\n'
        "reward = { A = 1, B = { size = 5, chance = 0.2 }, H = -1, step = -0.25 }"
    )
    assert curricula.load("c.toml").tests[0].make_env().prices == TABLE


@given(st.lists(st.text("..#HGABab1é★", min_size=5, max_size=5), min_size=1, max_size=3))
def test_lettered_goals_survive_as_text(drawn):
    text = "\n---\n".join(f"{cells[:3]}\nS{cells[3:]}" for cells in drawn)
    try:
        board = Board.from_text(text, {"goal": "ABab1é★"})
    except ValueError:
        assume(False)
    assert set(board.goal_names) - {"G"} == set(text) & set("ABab1é★")
    assert Board.from_text(board.to_text()) == board == pickle.loads(pickle.dumps(board))
    assert Board.any_of(Board.from_text(each.to_text()) for each in board.alternatives) == board


def test_a_goal_has_one_index_in_all_alternatives_and_reserved_letters_are_replaced():
    env = GridRobotEnv("goals: B, A\nSB\n---\nSG\n---\n#.\nSA", reward={"A": 1, "B": 2, "G": 3})
    env.reset(seed=0)
    found = {(str(run(env, 1)), env.robot.layout) for _ in range(30)}
    assert found == {("([2.0], [1])", 0), ("([3.0], [2])", 1), ("([1.0], [0])", 2)}
    assert Board.from_text("SH", {"goal": "H"}) == make_board("SG") != make_board("goals: A\nSA")
    assert Board.from_text("ASH", {"goal": "AH"}).goal_letters == "AB"


def test_a_board_of_numbers_pays_them_unless_a_reward_is_given():
    Path("a.txt").write_text("0.5 S -2\n")
    board = make_board("a.txt:numbers=rewards")
    assert (board.to_text(), board.prices) == ("goals: A=0.5 B=-2\nASB\n", {"A": 0.5, "B": -2})
    stored = Board.any_of(Board.from_text(each.to_text()) for each in board.alternatives)
    assert run(GridRobotEnv(stored), 1)[0] == [-2]
    assert run(GridRobotEnv(stored, reward="delayed"), 1)[0] == [0.99]
    assert run(GridRobotEnv(stored, reward={"A": 0, "B": 3}), 1)[0] == [3]
    for settings, paid in ((Settings(), -2), (Settings(reward="delayed"), 0.99)):
        again = Settings(**json.loads(json.dumps(settings.arguments)))
        assert run(curricula.Test("t", stored, 9, again).make_env(), 1)[0] == [paid]
    env = GridRobotEnv("SG")
    env.set_board(board)
    assert (run(env, 3)[0], env.task.tells_steps) == ([0.5], False)
    with pytest.raises(ValueError, match="'A' has different prices"):
        Board.any_of([board, make_board("goals: A=1\nSA")])


@pytest.mark.parametrize("action", range(4))
def test_a_sideways_slip_never_goes_back(action):
    env = GridRobotEnv("G..\n.S.\n...", slip=0.4, slip_to="sides", senses="move", history=1)
    env.reset(seed=0)
    steps = [(env.reset(), env.step(action))[1] for _ in range(3000)]
    cells = Counter(step[4]["position"] for step in steps)
    shares = np.roll([cells[cell] / 3000 for cell in ((0, 1), (1, 2), (2, 1), (1, 0))], -action)
    assert (shares[2], shares) == (0, pytest.approx([0.6, 0.2, 0, 0.2], abs=0.025))
    assert {step[0].argmax() for step in steps} == {action}


@pytest.mark.parametrize("width", [0.1, 1, 2.5])
def test_fields_are_gaussians_of_the_distance_on_the_grid(width):
    env = GridRobotEnv(ARMS, 1, senses="walls+fields+place", field_width=width, grid=(3, 6))
    env.reset()
    seen = env.step(1)[0]
    centres = np.array([each.what for each in env.senses.inputs if each.sense == "fields"])
    expected = np.exp(-((centres - (0, 2)) ** 2).sum(axis=1) / (2 * width**2))
    assert env.senses.split(seen)["fields"][0] == pytest.approx(expected, rel=1e-6)
    assert (seen in env.observation_space, len(seen), seen[22:].argmax()) == (True, 40, 2)
    assert Senses.from_document(json.loads(json.dumps(env.senses.to_document()))) == env.senses
    assert GridRobotEnv(ARMS, **env.senses.arguments).senses == env.senses


def test_an_agent_made_for_fields_knows_their_width():
    others = {"senses": "place"}, {"senses": "fields", "field_width": 2}
    own = GridRobotEnv(ARMS, senses="fields").senses
    assert not any(own.matches(GridRobotEnv(ARMS, **each).senses) for each in others)
    walls, move = (GridRobotEnv(senses=name).senses for name in ("walls", "move"))
    assert walls.size == move.size
    assert not walls.matches(move)


def test_compiled_and_python_learning_agree():
    def life(wrap):
        world = {"slip": 0.2, "slip_to": "sides", "senses": "walls+fields", "history": 1}
        env = GridRobotEnv("goals: A B\n...A\n.#.B\nS.H.", reward=TABLE, reward_delay=1, **world)
        log, agent = env.start_log(), make_agent("hebbian-adaptive", wrap(env), 0)
        agent.learn(2000)
        return log.drain()[0].tolist(), agent.weights.tolist()

    compiled = life(lambda env: env)
    assert compiled == life(gym.Wrapper)
    assert {row[-1] for row in compiled[0]} == {-1, 0, 1}
