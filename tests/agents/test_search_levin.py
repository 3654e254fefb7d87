"""Levin search, against a brute-force enumeration and an interpreter that knows the board."""

import math
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import curricula
from agents import load_agent, make_agent
from agents.runtime.state import layout_of
from agents.search.enumeration import favour, next_trial, start_search, uniform_matrix
from agents.search.levin import LevinParameters
from agents.search.programs import jump, listing
from gridrobot_env import GridRobotEnv, make_board
from gridrobot_env.runlog import Trail
from gridrobot_env.support.records import with_attributes
from gridrobot_lab import evaluate

WORDS = listing(range(8)).splitlines()
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
HARD = "maze:rows=39:cols=39"


def probability(matrix, program):
    total = 1
    for row, code in zip(matrix, program, strict=False):
        target, times = divmod(code - 8, 6)
        total *= row[code] if code < 8 else row[8] * row[9 + times] * row[15 + target]
    return total


def brute_force(matrix, share):
    """Each program of a phase, with its share of steps, rounded only once."""
    exact = [[Fraction(chance) for chance in row] for row in matrix]
    lengths = range(1, len(matrix) + 1)
    programs = (p for n in lengths for p in product(*(range(8 + 6 * a) for a in range(n))))
    return {program: float(probability(exact, program) * share) for program in programs}


def interpret(board, program, allowance, limit):
    """The moves of a trial, by the words of the listing."""
    cell, heading, address, moves, time, taken = board.start, 0, 0, [], 0, Counter()
    walls = np.pad(board.walls, (0, 1), constant_values=True)

    def free(turn):
        return not walls[tuple(np.add(cell, MOVES[(heading + turn) % 4]))]

    while address < len(program) and time < allowance:
        if program[address] >= 8:
            target, times = divmod(program[address] - 8, 6)
            again = times == 5 or taken[address] <= times
            taken[address] = taken[address] + 1 if again else 0
            address, time = target if again else address + 1, time + 1
            continue
        words = WORDS[program[address]]
        moves.append(heading if free(0) else heading + 4)
        cell, time = tuple(np.add(cell, MOVES[heading])) if free(0) else cell, time + 1
        if board.goals[cell] or len(moves) == limit:
            break
        if not free(0) or ("left is" in words and free(-1)) or ("right is" in words and free(1)):
            heading = (heading + ("turn right" in words) - ("turn left" in words)) % 4
            address += 1
    return bytes(moves)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 19), st.floats(0, 0.99)), max_size=5),
    st.floats(0.01, 2),
)
def test_a_phase_holds_exactly_the_programs_that_brute_force_gives(adaptations, c):
    mind = with_attributes(layout_of(LevinParameters(max_length=3, c=c), 4, 4).new_mind())[0]
    mind.matrix = uniform_matrix(3)
    for address, code, gamma in adaptations:
        favour(mind.matrix[address], code % (8 + 6 * address), gamma)
    start_search(mind)
    tried = {}
    while mind.phase / c < 3000:
        program = tuple(mind.trial[: mind.trial_length].tolist())
        assert (mind.phase, program) not in tried
        tried[mind.phase, program] = mind.allowance
        next_trial(mind)

    shares, expected = brute_force(mind.matrix, 1 / Fraction(c)), 0
    for phase in (2**n for n in range(int(math.log2(mind.phase)))):
        for program, share in shares.items():
            allowance = tried.get((phase, program), 0)
            # Only a share within rounding of a whole number may go either way.
            assert allowance in {int(share * phase * (1 + e)) for e in (-1e-12, 1e-12)}
            expected += allowance > 0
    assert expected == len(tried) > 0


def test_each_trial_walks_as_its_program_says_for_its_allowance():
    env = GridRobotEnv(HARD)
    agent, log = make_agent("levin", env, 0, c=1e-4), env.start_log(paths=True)
    twin = with_attributes(np.array([agent.mind]))[0]
    agent.learn(20_000)
    trails = log.drain()[1]
    cut_loops = 0
    for trail in trails:
        program = twin.trial[: twin.trial_length].tolist()
        assert trail.moves == interpret(env.board, program, twin.allowance, env.robot.limit)
        cut_loops += program[-1] == jump(0, 6)
        next_trial(twin)
    assert cut_loops >= 8
    assert agent.search_steps == sum(len(trail.moves) for trail in trails)


@given(st.tuples(*(st.integers(0, 7 + 6 * address) for address in range(5))), st.integers(1, 150))
def test_any_program_ends_on_time(program, allowance):
    env = GridRobotEnv("ladder:rung=6")
    agent, log = make_agent("levin", env, 0), env.start_log(paths=True)
    agent.mind["trial"][:5], agent.mind["trial_length"] = program, 5
    agent.mind["allowance"] = allowance
    agent.learn(allowance + 1)
    assert log.drain()[1][0].moves == interpret(env.board, program, allowance, env.robot.limit)


def test_the_labyrinth_yields_to_levin_search_but_not_to_q_learning():
    (test,) = curricula.load("labyrinth").tests
    agent = make_agent("levin", env := test.make_env(), 0).learn(test.steps)
    assert env.board.shortest > 100
    assert evaluate(agent, env, 1, deterministic=True, seed=0)["detour"].mean() == 1
    assert agent.describe().splitlines()[1:] == [
        "0: forward until the left is free, turn right",
        "1: forward until the right is free, turn right",
        "2: jump to 0, 4 times",
    ]
    log = (env := test.make_env()).start_log()
    make_agent("q-learning", env, 0).learn(agent.search_steps)
    assert not log.drain()[0]["arrived"].any()


def test_a_program_is_kept_until_it_stops_working():
    agent = make_agent("levin", env := GridRobotEnv("ladder:rung=2"), 0)
    log = env.start_log()
    agent.learn(5000)
    arrived, first = log.drain()[0]["arrived"], agent.program
    assert arrived.tolist() == sorted(arrived)
    assert arrived.argmax() + 1 == agent.mind["trials"] > 1

    agent.set_env(GridRobotEnv("ladder:rung=2:seed=1"))
    assert (agent.learn(1000).program, agent.mind["solved"]) == (first, 1)
    agent.set_env(env := GridRobotEnv("ladder:rung=3"))
    log = env.start_log(paths=True)
    agent.learn(50_000)
    trails = log.drain()[1]
    assert trails[0] == trails[2] != trails[3]  # two retries
    assert agent.mind["solved"] == 2
    assert evaluate(agent, env, 1, deterministic=True, seed=0)["detour"].mean() == 1


def test_a_search_goes_on_after_loading_and_starts_over_on_another_board():
    agent = make_agent("levin", GridRobotEnv(HARD), 0).learn(5000)
    agent.save("agent.npz")
    assert load_agent("agent.npz", GridRobotEnv(HARD)).search_steps > 4000
    assert load_agent("agent.npz", GridRobotEnv("bar")).search_steps == 0


def test_adaptation_follows_the_equation():
    agent = make_agent("adaptive-levin", GridRobotEnv("trap"), 0, gamma=0.25).learn(30_000)
    (walk, code), expected = agent.program, uniform_matrix(12)
    target, times = divmod(code - 8, 6)
    for row, used, rivals in (
        (0, walk, slice(9)),
        (1, 8, slice(9)),
        (1, 9 + times, slice(9, 15)),
        (1, 15 + target, slice(15, None)),
    ):
        gained = expected[row, used] + 0.25 * (1 - expected[row, used])
        expected[row, rivals] *= 0.75
        expected[row, used] = gained
    np.testing.assert_allclose(agent.matrix, expected)
    agent.set_env(GridRobotEnv(HARD))
    np.testing.assert_allclose(agent.learn(50_000).matrix, expected)


def test_the_stack_takes_back_an_adaptation_when_a_search_lasts_too_long():
    agent = make_agent("adaptive-levin", GridRobotEnv("trap"), 0, stack=True, patience=5000)
    assert len(agent.learn(30_000).survivors) == 1
    agent.set_env(GridRobotEnv(HARD))
    assert (agent.learn(4000).matrix != uniform_matrix(12)).any()
    assert (agent.learn(4000).matrix == uniform_matrix(12)).all()
    assert not agent.survivors


def test_a_matrix_that_rules_out_all_solutions_does_not_hang_the_search():
    agent = make_agent("levin", GridRobotEnv("ladder:rung=1"), 0).learn(100)
    agent.mind["matrix"] = np.arange(26) == 0
    agent.set_env(GridRobotEnv(HARD))
    assert agent.learn(10**6).searching
    assert math.isfinite(agent.mind["phase"])


@pytest.mark.parametrize("state", [-5, 1, 99, 2**62])
def test_predict_survives_any_state(state):
    agent = make_agent("levin", GridRobotEnv("trap"), 0).learn(30_000)
    assert 0 <= agent.predict(np.ones(20), np.full(17, state))[0] < 4


def test_memory_does_not_grow_with_the_programs_tried():
    agent, peaks = make_agent("levin", GridRobotEnv(HARD), 0).learn(1), []
    for steps in (200_000, 4_000_000):
        tracemalloc.start()
        agent.learn(steps)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert agent.mind["trials"] > 10**6
    assert peaks[1] < 1.01 * peaks[0]


@pytest.mark.parametrize(
    "name", ["trial", "found", "ranked_codes", "trial_ranks", "trial_length", "blocks", "entry_row"]
)
@pytest.mark.parametrize("value", [-1, 10**6])
def test_a_damaged_file_is_refused(name, value):
    make_agent("adaptive-levin", GridRobotEnv(), 0, stack=True).save("agent.npz")
    arrays = dict(np.load("agent.npz"))
    np.savez("agent.npz", **arrays | {name: np.full_like(arrays[name], value)})
    with pytest.raises(ValueError, match=f"damaged: {name}"):
        load_agent("agent.npz")


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="gamma"):
        make_agent("adaptive-levin", GridRobotEnv(), gamma=1)
    with pytest.raises(ValueError, match="only there"):
        make_agent("levin", gym.make("CartPole-v1"))


def test_a_run_that_a_time_limit_ends_is_not_taken_for_a_solution():
    assert make_agent("levin", gym.make("GridRobot-v0", max_episode_steps=5)).learn(500).searching


def rung_of(plan, rung, seed, mirrored=0):
    spec = {"plan": plan, "rung": rung, "seed": seed, "mirrored": mirrored}
    return make_board({"generator": "ladder", **spec})


def solves_directly(board, program):
    moves = interpret(board, program, 99, 99)
    return len(moves) == board.shortest and board.goals[Trail(0, moves).cells(board)[-1]]


@settings(max_examples=8)
@given(st.integers(0, 2**30), st.integers(0, 100))
def test_a_ladders_rungs_share_one_program_and_its_mirror_image_does_not(plan, seed):
    beginning = ()
    for rung in range(2, 7):
        board = rung_of(plan, rung, seed + rung)
        (beginning,) = [
            (*beginning, code) for code in range(8) if solves_directly(board, (*beginning, code, 0))
        ]
        assert not solves_directly(rung_of(plan, rung, seed, 1), (*beginning, 0))
