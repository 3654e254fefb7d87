import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import curricula
from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.runlog import RUN
from gridrobot_lab import evaluate, run
from gridrobot_lab.experiment.scoring import Scorer
from gridrobot_lab.results import statistics

TEST = curricula.Test("t", "open", 4000)


@given(st.lists(st.tuples(st.integers(10, 19), st.integers(0, 40)), max_size=120))
def test_scores_follow_their_definition(drawn):
    runs = np.zeros(len(drawn), RUN)
    runs["steps"], runs["arrived"] = [s for s, _ in drawn], [luck > 0 for _, luck in drawn]
    runs["shortest"], runs["limit"], runs["end"] = 10, 100, runs["steps"].cumsum()
    counted = np.where(runs["arrived"], runs["steps"], 100)
    scorer, runs = Scorer(TEST), runs[runs["end"] <= 4000]
    for part in np.array_split(runs, 3):
        scorer.add(part)
    found = scorer.finish(runs[:0], 1)[0]
    assert found.passed == (len(runs) >= 30 and counted[-30:].sum() <= 450)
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


@given(st.integers(1, 300), st.floats(0, 1))
def test_a_shares_interval_is_clopper_and_pearsons(lives, share):
    hits = round(share * lives)
    expected = stats.binomtest(hits, lives).proportion_ci()
    assert statistics.share(np.arange(lives) < hits)[1:] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("lives", [6, 9, 10, 20, 101])
def test_a_medians_interval_is_that_of_the_sign_test(lives):
    values = np.random.default_rng(lives).exponential(size=lives)
    assert statistics.median(values)[1:] == stats.quantile_test(values).confidence_interval()


def test_intervals_that_there_are_too_few_lives_for():
    assert f"{statistics.mean([]):.1f}" == "–"
    assert f"{statistics.mean(range(19)):.1f} {statistics.median(range(4)):.1f}" == "9.0 1.5"
    assert f"{statistics.share([True] * 10):.0%}" == "100% [69%, 100%]"
    found = statistics.mean(np.random.default_rng(0).normal(size=400))
    assert found.high - found.low == pytest.approx(2 * 1.96 / 20, rel=0.15)
    assert statistics.interquartile_mean(np.array([[0, 1, 2, 3], [4, 5, 6, 900]])).value == 3.5


def test_the_permutation_test_and_its_correction():
    first, second = [1, 2, 3, 4, 9], [5, 6, 7, 8, 10, 11]
    exact = stats.permutation_test((first, second), lambda a, b: a.mean() - b.mean()).pvalue
    assert statistics.p_value(first, second, 0.001) == pytest.approx(exact, rel=0.25)
    assert statistics.p_value([1] * 9, [1] * 9) == 1
    tests = [lambda _, p=p: p for p in (0.04, 0.01, 0.011)]
    assert statistics.corrected(tests) == pytest.approx([0.04, 0.03, 0.03])


def test_the_tables_have_those_intervals_and_go_to_pandas():
    results = run(["random", "hebbian"], "blocking", lives=20, steps=3000, workers=1, report=False)
    row = results.scores.row(2, named=True)
    lives = results.summary.filter(agent="hebbian", test="open")
    assert (row["mean"], row["mean_low"], row["mean_high"]) == statistics.mean(lives["score"])
    assert (row["passed"], row["passed_low"], row["passed_high"]) == statistics.share(
        lives["passed"]
    )
    end = results.curves.filter(agent="hebbian", life_step=3000).row(0, named=True)
    assert (end["median"], end["median_low"]) == pytest.approx((row["median"], row["median_low"]))
    assert results.comparisons.select("agent", "against", "verdict").rows() == [
        ("random", "hebbian", "worse")
    ]
    pytest.importorskip("pandas")
    for table in (results.scores, results.curves, results.overall, results.runs.collect()):
        assert table.to_pandas().shape == table.shape


def test_both_ways_to_run_a_frozen_agent_agree_and_disturb_nothing():
    env = GridRobotEnv("trap", bump_penalty=0.1, reward_delay=2)
    log, agent = env.start_log(), make_agent("wall-follower", env)
    compiled, stepwise = (evaluate(agent, each, 3) for each in (env, gym.Wrapper(env)))
    assert compiled.equals(stepwise)
    assert compiled["detour"].to_list() == [15 / 13] * 3
    assert len(log.drain()[0]) == env.steps_taken == 0
    pole = gym.make("CartPole-v1")
    table = evaluate(make_agent("random", pole, 0), pole, 5)
    assert table["steps"].to_list() == table["return"].to_list()
