"""The success-story stack, against exact arithmetic and a replay of what survived."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.search.stack import SuccessStoryStack

ROWS = 4
NUMBERS = st.floats(-1e6, 1e6)
CHANGES = st.lists(st.tuples(st.integers(0, ROWS - 1), st.floats()), max_size=4)


def lives(rewards):
    """Processes, each with its changes and then some time and reward."""
    return st.lists(st.tuples(CHANGES, st.integers(1, 30), rewards), max_size=25)


def rates(starts, now):
    return [(Fraction(now[1]) - Fraction(reward)) / (now[0] - time) for time, reward in starts]


def chain_holds(starts, now):
    return not starts or all(a < b for a, b in pairwise(rates([(0, 0), *starts], now)))


@given(lives(NUMBERS | st.sampled_from([0.0, 0.1, 1.0])), st.integers(1, 40))
@example([([(0, 1.0)], 1, 0.1 * (1 + n // 7)) for n in range(25)], 40)
def test_the_chain_holds_and_the_policy_is_what_survived(life, capacity):
    first = np.arange(2.0 * ROWS).reshape(ROWS, 2)
    stack, made = SuccessStoryStack(first.copy(), capacity), {}
    for changes, time, reward in life:
        if stack.begin():
            done = made[stack.survivors[-1].time] = []
        for row, value in changes:
            if stack.change(row, value):
                done.append((row, value))
        stack.elapse(time, reward)
        stack.evaluate()

        assert chain_holds(stack.survivors, stack.now)
        replayed = first.copy()
        for start in stack.survivors:
            for row, value in made[start.time]:
                replayed[row] = value
        assert stack.policy.tobytes() == replayed.tobytes()


@given(lives(st.integers(-5, 40)))
def test_it_pops_no_more_than_a_twin_that_checks_the_whole_chain(life):
    stack, blocks, time, earned = SuccessStoryStack(np.zeros(ROWS)), [], 0, 0
    for changes, passed, reward in life:
        while not chain_holds([start for start, _ in blocks], (time, earned)):
            time += 1 + blocks.pop()[1]
        saved = len({row for row, _ in changes})
        blocks.append(((time, earned), saved))
        time, earned = time + 1 + saved + passed, earned + reward

        stack.begin()
        for row, value in changes:
            stack.change(row, value)
        stack.elapse(passed, reward)
        assert (stack.survivors, stack.now) == ([start for start, _ in blocks], (time, earned))


@pytest.mark.parametrize(("reward", "undone"), [(9, 1), (10, 1), (11, 0)])
def test_a_tie_is_undone(reward, undone):
    stack = SuccessStoryStack(np.zeros(3, np.int8))
    stack.elapse(10, 10)
    stack.begin()
    stack.change(1, 7)
    stack.elapse(8, reward)  # with the two pushes, 10 steps again
    assert stack.evaluate() == undone
    assert stack.policy[1] == (0 if undone else 7)


def test_a_full_stack_refuses_until_an_evaluation_makes_room():
    stack = SuccessStoryStack(np.zeros(3), capacity=2)
    assert not stack.change(0, 1)
    stack.elapse(10)
    stack.begin()
    assert [stack.change(row, 1) for row in (0, 1, 2, 0)] == [True, True, False, True]
    stack.elapse(1, 5)
    assert not stack.begin()
    assert not stack.change(0, 2)
    assert stack.policy.tolist() == [1, 1, 0]
    stack.elapse(1, -6)
    assert stack.begin()
    assert not stack.policy.any()


def test_bad_input_is_named():
    for policy in ([1.0], np.zeros((3, 3)).T, np.array(["a"]), np.zeros(0)):
        with pytest.raises(ValueError, match="policy"):
            SuccessStoryStack(policy)
    stack = SuccessStoryStack(np.zeros(3))
    with pytest.raises(ValueError, match="reward"):
        stack.elapse(1, np.nan)
    with pytest.raises(ValueError, match="index"):
        stack.change(3, 0)
