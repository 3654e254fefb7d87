"""What an agent does in its life is scored for what it is."""

import random
import tracemalloc

import gymnasium as gym
import numpy as np
import polars as pl
import pytest

import curricula
from agents import make_agent
from curricula import Curriculum, Test
from gridrobot_env.settings import Settings
from gridrobot_lab import run
from gridrobot_lab.experiment import job
from gridrobot_lab.experiment.life import live
from gridrobot_lab.experiment.variants import variants_of

QUICK = {"workers": 1, "report": False}
BAR = Curriculum.on("bar").changed(3000)


def stages(agent, curriculum=BAR, **options):
    ((variant, met),) = variants_of([agent], curriculum, **options)
    return list(live(variant, met, 0, 0))


def doing(learn):
    class Agent:
        def __init__(self, env, seed):
            self.env, self.inner = env, make_agent("hebbian", env, seed)

        def learn(self, steps):
            learn(self.env, self.inner.learn, steps)

        set_env = predict = None

    return Agent


def test_an_agent_may_keep_a_log_of_its_own():
    logging = doing(lambda env, learn, steps: (env.start_log(), learn(steps), env.log.drain()))
    assert stages(logging)[0].scores.score == stages("hebbian")[0].scores.score < 3


@pytest.mark.parametrize(
    ("learn", "message"),
    [
        (lambda env, learn, steps: (env.set_board("SG"), learn(steps)), "changed its environment"),
        (lambda env, learn, steps: (env.change(max_steps=15), learn(steps)), "changed its"),
        (lambda env, learn, steps: (env.reset(options={"start": (1, 1)}), learn(steps)), "changed"),
        (lambda env, learn, steps: learn(steps // 2), "stopped after 1,500 of its 3,000"),
        (lambda env, learn, steps: learn(2 * steps), "took 6,000 steps"),
    ],
)
def test_an_agent_that_does_not_sit_the_test_fails(learn, message):
    with pytest.raises(ValueError, match=message):
        stages(doing(learn))


class Global:
    def __init__(self, env, seed):
        self.space = env.action_space

    def act(self, seen):
        return random.choice([np.random.randint(4), self.space.sample(), 0])

    def observe(self, *step):
        pass


def test_the_global_generators_are_seeded_for_a_life_and_put_back():
    before = np.random.get_state()[1].copy(), random.getstate()
    assert stages(Global)[0].runs.tolist() == stages(Global)[0].runs.tolist()
    np.testing.assert_equal((np.random.get_state()[1], random.getstate()), before)


class Tiring(Global):
    runs = good_runs = 0

    def act(self, seen):
        return 1 if self.runs < self.good_runs else 0

    def observe(self, *step):
        self.runs += step[4]


@pytest.mark.parametrize(
    ("good_runs", "budget", "runs", "score", "passed"),
    [
        (1, 20_000, 2, 10_000, False),
        (40, 2040, 41, 2029 / 30, False),
        (40, 140, 40, 1, True),
        (9, 99, 9, 1, False),
    ],
)
def test_a_pass_needs_a_full_window_and_a_stuck_run_counts(good_runs, budget, runs, score, passed):
    agent = type("Agent", (Tiring,), {"good_runs": good_runs})
    (stage,) = stages(agent, Curriculum.on("SG").changed(budget, max_steps=10**6))
    assert (len(stage.runs), stage.scores.passed) == (runs, passed)
    assert stage.scores.score == pytest.approx(score)


def test_memory_does_not_grow_with_the_budget_nor_frozen_runs_with_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_ROWS_IN_PART", 40_000)
    peaks = []
    for steps in (10**6, 10**6, 4 * 10**6):
        ((variant, met),) = variants_of(["hebbian"], Curriculum.on("open").changed(steps))
        tracemalloc.start()
        outcome = job.live_all(variant, met, 0, tmp_path, [0])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
    assert len(outcome.parts["runs"]) > 5
    results = run("hebbian", board="open", steps=10**6, lives=1, **QUICK)
    assert results.runs.collect()["run"].to_list() == list(range(results.summary["runs"][0]))
    stuck = run(
        "wall-follower", board="S\nG", steps=50, lives=1, set={"env.max_steps": 10**9}, **QUICK
    )
    assert stuck.summary["frozen_sampled"][0] <= 100


def test_a_frozen_test_scores_all_its_runs_and_teaches_nothing():
    frozen = Test("frozen", "t-maze", learn=False, runs=40)
    tests = BAR.tests[0], frozen, Test("after", "trap", 500)
    results = run("hebbian", Curriculum("c", tests), lives=1, **QUICK)
    runs = results.runs.filter(test="frozen").collect()
    detours = runs.select(pl.when("arrived").then("steps").otherwise("limit") / pl.col("shortest"))
    assert results.summary.select("runs", "steps").row(1) == (40, 0) == (len(runs), 0)
    assert results.summary["score"][1] == pytest.approx(detours.mean().item())
    assert set(runs["layout"]) == {0, 1}
    first, second = (
        stages("hebbian", Curriculum("c", part))[-1].agent for part in (tests[:1], tests[:2])
    )
    assert first.weights.tolist() == second.weights.tolist()


def test_interventions_hold_on_the_compiled_loop_and_show_in_the_recording(tmp_path):
    (tmp_path / "c.toml").write_text("""
steps = 1000
tests = [
    { name = "intact", board = "bar" },
    { name = "once", board = "bar", lesion = { share = 0.5 } },
    { name = "lasting", board = "bar", lesion = { ages = [3, 4], rows = 0, lasting = true } },
    { name = "still", board = "bar", set = { a1 = 0, hebbian.a2 = 0, ppo.gamma = 1 } },
]""")
    results = run("hebbian", "c.toml", lives=2, record="weights", record_every=500, **QUICK)
    table = results.recorded.collect()
    assert len(table) == 2 * 4 * 3 * 84
    assert table["life_step"].max() == 4000

    def weights(test, step, life=0):
        return table.filter(life=life, test=test, step=step)["value"].to_numpy().reshape(4, 21)

    assert (weights("once", 0) == 0).sum() == 42 > (weights("once", 500) == 0).sum()
    assert ((weights("once", 0) == 0) != (weights("once", 0, life=1) == 0)).any()
    assert np.argwhere(weights("lasting", 1000) == 0).tolist() == [[0, i] for i in range(12, 20)]
    assert (weights("still", 1000) == weights("lasting", 1000)).all()
    unrecorded = stages("hebbian", curricula.load("c.toml"))
    assert unrecorded[-1].agent.is_compiled
    assert [stage.scores.score for stage in unrecorded] == results.summary["score"].to_list()[:4]
    with pytest.raises(ValueError, match="no matrix called weights"):
        run("random", "c.toml", **QUICK)


class Turned(gym.ActionWrapper):
    def action(self, action):
        return (action + 1) % 4


def test_a_wrapper_is_there_in_learning_and_in_frozen_runs():
    agent = type("Agent", (Tiring,), {"good_runs": 0})
    ((variant, met),) = variants_of([agent], Curriculum.on("S.G").changed(100), wrappers=[Turned])
    row = pl.read_parquet(job.live_all(variant, met, 0, None, [0]).parts["lives"][0])
    assert row.select("score", "frozen_sampled", "frozen_greedy").row(0) == (1, 1, None)


def test_only_a_cue_within_memory_passes_a_t_maze():
    tests = [
        Test(f"{k}", f"t-maze:length={k}", 20_000, Settings(2, senses="walls+marks"))
        for k in (2, 3)
    ]
    results = run(["q-learning", "reinforce", "random"], Curriculum("t", tests), lives=20, **QUICK)
    assert not results.summary.filter(test="3")["passed"].any()
    assert results.scores.filter(agent="q-learning", test="2")["passed"].item() > 0.5
