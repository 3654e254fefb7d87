import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import curricula
from agents import make_agent
from gridrobot_env.runlog import RUN
from gridrobot_lab import frozen, statistics
from gridrobot_lab.experiment.scoring import score

TEST = curricula.Test("t", "open", 4000)


@given(st.lists(st.tuples(st.integers(10, 19), st.integers(0, 40)), max_size=120))
def test_scores_follow_their_definition(drawn):
    runs = np.zeros(len(drawn), RUN)
    runs["steps"], runs["arrived"] = [s for s, _ in drawn], [luck > 0 for _, luck in drawn]
    runs["shortest"], runs["limit"], runs["end"] = 10, 100, runs["steps"].cumsum()
    counted = np.where(runs["arrived"], runs["steps"], 100)
    found = score(runs, TEST)
    for point, value in enumerate(found.curve, 1):
        window = counted[runs["end"] <= 100 * point][-30:]
        assert value == pytest.approx(window.mean() / 10 if len(window) else 10)
    passing = [runs["end"][i] for i in range(29, len(runs)) if counted[i - 29 : i + 1].sum() <= 450]
    assert found.reached == min(passing, default=4000)


scores = arrays(float, st.tuples(st.integers(2, 6), st.just(3)), elements=st.integers(1, 4))


@settings(max_examples=15)
@given(scores, scores)
def test_probability_of_improvement_counts_all_pairs(ours, theirs):
    pairs = (ours[:, None] < theirs) + 0.5 * (ours[:, None] == theirs)
    assert statistics.improvement(ours, theirs).value == pytest.approx(pairs.mean())


def test_intervals():
    assert f"{statistics.Estimate(np.nan, np.nan, np.nan):.1f}" == "–"
    values = np.random.default_rng(0).normal(size=400)
    found = statistics.estimate(values)
    assert found.high - found.low == pytest.approx(2 * 1.96 / 20, rel=0.15)
    assert f"{statistics.estimate([2, 2]):.1f}" == "2.0 [2.0, 2.0]"
    assert f"{statistics.estimate([2]):.1f}" == "2.0"
    assert statistics.interquartile_mean(np.array([[0, 1, 2, 3], [4, 5, 6, 900]])).value == 3.5


def test_both_ways_to_run_a_frozen_agent_agree():
    curriculum = curricula.load("six-tests")
    agent = make_agent("wall-follower", curriculum.tests[0].make_env())
    compiled = frozen.Examiner(curriculum).detours(agent, range(5), True, 0)
    exams = [(test, 3) for test in curriculum.tests[:5]]
    assert compiled == pytest.approx(frozen._through_predict(agent, exams, True, 0))
    assert compiled[4] == pytest.approx(15 / 13)
