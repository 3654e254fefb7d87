"""The lab on environments that are no boards."""

import inspect
import re
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import polars as pl
import pytest

import curricula
from curricula import Curriculum, Test, factories
from gridrobot_lab import Results, evaluate, run, tune
from gridrobot_lab.experiment.life import live
from gridrobot_lab.experiment.variants import variants_of

QUICK = {"workers": 1, "report": False}


class Levers(gym.Env):
    """A run has `length` steps, each of which pays `size` times the action."""

    def __init__(self, size=1.0, length=1, levers=2, tells=False):
        self.size, self.length, self.tells = size, length, tells
        self.observation_space = gym.spaces.Discrete(1)
        self.action_space = gym.spaces.Discrete(levers)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.length
        return 0, {}

    def step(self, action):
        self.left -= 1
        info = {"is_success": action == 1} if self.tells else {}
        return 0, self.size * action, not self.left, False, info


class Always:
    search_space = {"action": [0, 1]}  # noqa: RUF012

    def __init__(self, env, seed, action=0, after=0):
        self.action, self.after, self.runs = action, after, 0

    def act(self, seen):
        return self.action if self.runs >= self.after else 0

    def observe(self, seen, action, reward, following, terminated, truncated):
        self.runs += terminated or truncated


@pytest.fixture
def files():
    source = "import gymnasium as gym\n" + "".join(map(inspect.getsource, (Levers, Always)))
    Path("levers.py").write_text(source)


def stages(agent, *tests, **values):
    ((variant, met),) = variants_of({"a": agent}, Curriculum("c", tests), defaults={"a": values})
    return list(live(variant, met, 0, 0))


def test_the_score_is_the_mean_return_that_gymnasium_counts():
    kept = []

    def pole():
        kept.append(gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"), 10**4))
        return kept[-1]

    (stage,) = stages("random", Test("t", env=pole, steps=1500, window=10))
    assert stage.runs["return"].tolist() == list(kept[-1].return_queue)
    assert stage.scores.score == pytest.approx(np.mean(list(kept[-1].return_queue)[-10:]))
    assert (stage.spent, stage.scores.passed) == (1500, None)


def test_a_deep_agent_learns_on_eight_copies_whose_runs_count_within_the_budget():
    made = []
    factory = lambda: made.append(Levers(length=5)) or made[-1]  # noqa: E731
    (stage,) = stages("a2c", Test("t", env=factory, steps=410))
    assert sum(hasattr(env, "left") for env in made) == 8
    assert len(stage.runs) == 80
    assert stage.runs["end"].max() <= 410


@pytest.mark.parametrize("agent", ["q-learning", "dqn", Always])
@pytest.mark.parametrize("place", [{"board": "open"}, {"env": "FrozenLake-v1"}])
def test_a_budget_in_runs_is_kept_exactly_and_is_not_thin(agent, place):
    (stage,) = stages(agent, Test("t", runs=4, **place))
    assert stage.scores.runs == 4
    assert stage.spent == stage.runs["steps"].sum()
    values = stage.test.measure.of(stage.runs)
    assert stage.scores.curve[[0, 9, 10, 39]] == pytest.approx(
        [values[0], values[0], values[:2].mean(), values.mean()]
    )


def test_trials_to_a_criterion_can_be_read_off():
    test = Test("t", env=Levers, runs=20, window=4, pass_mark=0.75)
    scores = stages(Always, test, action=1, after=6)[0].scores
    assert (scores.score, scores.passed, scores.runs_to_pass) == (1, True, 9)
    assert stages(Always, test)[0].scores[2:] == (False, 20, None)


def test_an_endless_run_counts_is_cut_when_frozen_and_meets_the_cap():
    cliff = partial(Test, "t", env="CliffWalking-v1")
    assert stages(Always, cliff(steps=2500))[0].scores.score == -2500
    assert stages(Always, cliff(learn=False, runs=2))[0].scores.score == -1000
    assert stages(Always, cliff(learn=False, runs=2, run_limit=7))[0].scores.score == -7
    with pytest.raises(ValueError, match="cap of 500 steps after 0 of its 3 runs"):
        stages(Always, cliff(runs=3, step_cap=500))
    env = gym.make("CliffWalking-v1")
    assert evaluate(Always(env, 0), env, 1).select("steps", "cut").row(0) == (1000, True)


def test_a_fall_through_the_ice_is_no_success_and_no_short_run():
    lake = partial(Test, "t", env="FrozenLake-v1", options={"is_slippery": False}, steps=300)
    assert stages(Always, lake(score="steps"), action=1)[0].scores.score == 100
    assert stages(Always, lake(score="success"), action=1)[0].scores.score == 0
    near = lake(score="steps", options={"desc": ["SH", "GH"], "is_slippery": False})
    assert stages(Always, near, action=1)[0].scores.score == 1


def test_rankings_verdicts_and_reruns_follow_the_score(files):
    agents = ["bad=levers:Always", "random", "good=levers:Always"]
    options = {"env": "levers:Levers", "runs": 12, "lives": 6, "out": "out", **QUICK}
    values = {"good.action": 1, "env.size": 3}
    results = run(agents, set=values, **options)
    assert results.overall["agent"].to_list() == ["good", "random", "bad"]
    assert results.overall["mean"].to_list()[::2] == [3, 0]
    assert results.pairs.select("agent", "other", "verdict").rows() == [
        ("random", "good", "worse"),
        ("bad", "good", "worse"),
        ("bad", "random", "worse"),
    ]
    assert results.summary["passed"].is_null().all()
    assert not results.summary["few_runs"].any()
    runs = results.runs.collect()
    assert runs["score"].equals(runs["return"], check_names=False)
    assert "bumps" not in runs
    third = results.by_run.filter(agent="random", run=2).row(0, named=True)
    own = runs.filter(agent="random", run=2)["score"]
    assert (third["lives"], third["mean"], third["median_high"]) == (6, own.mean(), own.max())

    assert len(run(agents, set=values, **options | {"lives": 7}).summary) == 21
    with pytest.raises(ValueError, match="other environments"):
        run(agents, set=values | {"env.size": 4}, **options | {"lives": 7})
    Path("levers.py").unlink()
    again = run(config="out", **QUICK)
    assert again.summary.drop("seconds").equals(Results("out").summary.drop("seconds"))


UNLIKE = """
fresh = true
runs = 5
[[tests]]
name = "large"
env = "levers:Levers"
options = { size = -100 }
#scale = [-100, 0]
[[tests]]
name = "small"
env = "levers:Levers"
options = { levers = 3, tells = true }
score = "success"
#scale = [0, 0.5]
"""


def test_unlike_tests_are_averaged_only_on_their_scales(files):
    agents = {"zero": "levers:Always", "one": "levers:Always"}
    options = {"lives": 5, "set": {"one.action": 1}, **QUICK}
    Path("c.toml").write_text(UNLIKE)
    raw = run(agents, "c.toml", **options)
    assert raw.overall["mean"].is_null().all()
    assert raw.comparisons.select("test", "against", "difference").rows() == [
        ("large", "zero", 100),
        ("small", "one", 1),
    ]
    with pytest.raises(ValueError, match="give each test a scale"):
        tune("levers:Always", "c.toml", workers=1)
    Path("c.toml").write_text(UNLIKE.replace("#", "").replace("[-100, 0]", "[-200, 0]"))
    assert run(agents, "c.toml", **options).overall.select("agent", "mean").rows() == [
        ("one", 0.75),
        ("zero", 0.5),
    ]


def test_tuning_seeks_the_higher_return(files):
    options = {"trials": 6, "lives": 1, "runs": 3, "workers": 1}
    assert tune("levers:Always", env="levers:Levers", **options)[:2] == ({"action": 1}, 1)


@pytest.mark.parametrize("agent", ["actor-critic", "hebbian-memory"])
def test_tuning_leaves_out_the_parameters_of_senses_that_a_task_lacks(agent, files):
    tuned = tune(agent, env="levers:Levers", trials=2, lives=1, runs=3, workers=1)
    assert tuned.parameters
    assert not tuned.parameters.keys() & {"recency", "silent_free", "place_input"}


def test_an_id_that_only_the_script_registered_reaches_the_workers(monkeypatch):
    monkeypatch.setitem(gym.registry, "Mine-v0", gym.envs.registration.EnvSpec("Mine-v0", Levers))
    results = run("q-learning", env="Mine-v0", runs=60, lives=1, record="clock", **QUICK)
    assert results.summary["score"][0] > 0.5
    assert results.recorded.select(pl.col("step", "value").max()).collect().row(0) == (60, 60)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("random --env CartPol-v1", "Did you mean"),
        ("random --env CartPole", "CartPole-v1"),
        ("random --env nowhere:Maze-v0", "Install the package"),
        ("random --env CartPole-v1 --set env.mass=1", "unexpected keyword argument 'mass'"),
        ("random --env CartPole-v1 --score detour", "only a board has a detour"),
        ("random --env CartPole-v1 --score steps", "score by return"),
        ("random --env levers:Levers --score success", "is_success"),
        ("random --env CartPole-v1 --board bar", "not both"),
        ("random --env CartPole-v1 --steps 9 --runs 9", "steps or runs"),
        ("random --env CartPole-v1 --runs 9 --window 10", "more than the 9 runs"),
        ("random --board CartPole-v1", "--env"),
        ("dqn --env Pendulum-v1", "discrete actions"),
        ("hebbian --env CartPole-v1", "hebbian-adaptive"),
        ("levers:Always --curriculum kept.toml", "fresh = true"),
    ],
)
def test_a_mistake_is_named_before_any_learning(words, cause, cli, files):
    Path("kept.toml").write_text(UNLIKE.replace("fresh = true", ""))
    status, _, errors = cli("run", *words.split(), "--workers", 1)
    assert (status, cause in errors) == (2, True), errors
    assert not Path("results").exists()


def test_a_life_is_filmed_and_watched(cli):
    results = run("random", env="CartPole-v1", steps=200, lives=1, out="out", **QUICK)
    (clips,) = results.typical(results.finished[0]).clips.values()
    steps = results.runs.collect()["steps"]
    assert [(clip.when, clip.steps) for clip in clips] == [("first", steps[0]), ("last", steps[-1])]
    for words in (["out/pictured/random.npz"], ["a2c", "--env", "CartPole-v1", "--steps", 50]):
        assert cli("watch", *words, "--video", "a.gif", "--seconds", 0.3)[0] == 0


def test_a_board_can_be_scored_by_its_return():
    results = run(["random", "hebbian"], board="bar", score="return", lives=5, steps=4000, **QUICK)
    assert results.ranking[0].name == "hebbian"
    last = results.runs.filter(agent="hebbian", life=0).tail(30).collect()
    assert results.summary["score"][5] == pytest.approx(last["return"].mean())


def test_a_fresh_test_begins_with_a_new_agent():
    first, second = stages("hebbian", Test("a", "bar", 900), Test("b", "bar", 100, fresh=True))
    assert (first.agent.num_timesteps, second.agent.num_timesteps) == (900, 100)


@pytest.mark.parametrize("name", ["FrozenLake", "FrozenLake8x8", "CliffWalking", "Taxi"])
def test_the_best_of_a_built_in_scale_is_the_optimum_within_the_time_limit(name):
    (test,) = (test for test in curricula.load("outside").tests if test.name == name)
    core = (env := test.make_env()).unwrapped
    rows = [(s, a, *each) for s, own in core.P.items() for a in own for each in own[a]]
    state, action, chance, following, reward, ended = map(np.array, zip(*rows, strict=True))
    values = np.zeros(len(core.P))
    for _ in range(env.spec.max_episode_steps):
        worth = np.zeros((len(values), env.action_space.n))
        np.add.at(worth, (state, action), chance * (reward + values[following] * ~ended))
        values = worth.max(axis=1)
    assert test.scale[1] == pytest.approx(values @ core.initial_state_distrib, rel=0.01)


def test_the_page_of_another_environment_tells_its_task_and_never_of_boards(check_page):
    options = {"steps": 300, "lives": 5, "workers": 1, "out": "out"}
    run(["hebbian-adaptive", "random", "reinforce"], env="CartPole-v1", **options)
    check_page(Path("out/report.html"))
    page = Path("out/report.html").read_text()
    text = re.sub(r"(?s)<style.*</style>|<[^>]*>", " ", page).replace("gridrobot", "")
    assert not re.search("(?i)board|robot|detour|lowest", text)
    assert "keep a pole upright" in text
    assert "higher is better" in text
    assert "Every pair" in text
    assert page.count("data:image/gif") == 2 + 2 * 3


REVERSAL = """
runs = 4
senses = "cell"
pass_mark = 1
window = 2
[[tests]]
name = "right pays"
board = "goals: A B\\nASB"
reward = { A = 0, B = 1 }
[[tests]]
name = "left pays"
board = "goals: A B\\nASB"
reward = { A = 1, B = 0 }
"""


def test_priced_goals_are_scored_by_return_and_the_page_has_trials_and_choices(files, check_page):
    Path("c.toml").write_text(REVERSAL)
    values = {"set": {"right.action": 1}, "record": "right.runs", "lives": 5, "workers": 1}
    results = run(["right=levers:Always", "random"], "c.toml", out="out", **values)
    assert results.scores.filter(agent="right")["mean"].to_list() == [1, 0]
    assert set(results.runs.filter(agent="right").collect()["goal"]) == {"B"}
    assert results.summary.filter(agent="right", life=0)["runs_to_pass"].to_list() == [2, None]
    check_page(Path("out/report.html"))
    page = Path("out/report.html").read_text()
    assert all(words in page for words in ("paid 0 at A and 1 at B", "never", "run 4", "100%"))
    assert all(Path(f"out/figures/{name}.png").exists() for name in ("by-run", "choices"))


@pytest.mark.parametrize(
    ("factory", "options"),
    [
        (factories.bsuite, {"task": "catch_noise/4"}),
        (factories.bsuite, {"task": "umbrella_length/2"}),
        (factories.minigrid, {"task": "MiniGrid-Empty-Random-6x6-v0", "features": True}),
        (factories.minigrid, {}),
    ],
)
def test_a_factorys_task_follows_its_seed(factory, options):
    def seen(seed):
        env = factory(**options)
        found = [env.reset(seed=seed)[0], *(env.reset()[0] for _ in range(9)), env.step(0)[0]]
        assert all(map(env.observation_space.contains, found))
        return np.array(found).tolist()

    assert seen(0) == seen(0)
    assert (seen(0) != seen(1)) == bool(options)


def test_part_of_a_run_is_no_score_and_a_life_without_runs_is_stored_whole():
    results = run("random", env="MountainCar-v0", steps=150, lives=1, **QUICK)
    assert results.summary.select("score", "runs", "few_runs").row(0) == (-200, 0, True)
    assert results.runs.collect().is_empty()


class Deadly(gym.Wrapper):
    def step(self, action):
        seen, reward, terminated, *rest = self.env.step(action)
        return seen, reward, terminated or reward == -100, *rest


@pytest.mark.parametrize(
    ("factory", "succeeds"),
    [
        (lambda: Deadly(gym.make("CliffWalking-v1")), lambda runs: runs["return"] > -100),
        (lambda: gym.make("Blackjack-v1"), lambda runs: runs["return"] > 0),
        (lambda: gym.make("CartPole-v1", max_episode_steps=20), lambda runs: runs["steps"] > 20),
        (lambda: gym.make("Taxi-v4"), lambda runs: runs["steps"] < 200),
    ],
)
def test_success_is_the_tasks_own(factory, succeeds):
    runs = stages("random", Test("t", env=factory, steps=6000, score="success"))[0].runs
    at_the_limit = np.isin(runs["steps"], (20, 200))
    assert (runs["arrived"] == succeeds(runs))[~at_the_limit].all()


def test_by_steps_a_failure_cannot_pass_for_a_short_run():
    class Silent(Levers):
        def step(self, action):
            return *super().step(action)[:4], {"is_success": True} if action else {}

    with pytest.raises(ValueError, match="give it as False too"):
        run(Always, env=Silent, score="steps", **QUICK)
    slow = Test("t", env=Levers, options={"length": 1500, "tells": True}, score="steps", runs=1)
    with pytest.raises(ValueError, match="a failure counts as only 1,000"):
        stages(Always, slow, action=1)


def test_a_changed_argument_or_table_of_a_script_stops_a_resume():
    table = {"size": 1}
    options = {"runs": 2, "lives": 1, "workers": 1, "trials": 1}
    tune(Always, env=partial(Levers, size=1), out="a", **options)
    with pytest.raises(ValueError, match="an argument of"):
        tune(Always, env=partial(Levers, size=2), out="a", **options)
    factory = lambda: Levers(**table)  # noqa: E731
    tuned = tune(Always, env=factory, out="b", **options)
    table["size"] = 2
    with pytest.raises(ValueError, match="table has been edited"):
        tune(Always, env=factory, out="b", **options)
    Path("p.toml").write_text(tuned.file.read_text().replace("action = 0", "action = 1"))
    assert (
        run(Always, env=factory, params="p.toml", runs=2, lives=1, **QUICK).overall["mean"][0] == 2
    )


def test_a_rerun_has_the_registration_as_it_was():
    entry = "gymnasium.envs.toy_text:FrozenLakeEnv"
    Path("reg.py").write_text(
        f"import gymnasium\ngymnasium.register('Short-v0', {entry!r}, "
        "kwargs={'desc': ['SG'], 'is_slippery': False})"
    )
    run("random", env="reg:Short-v0", runs=3, lives=1, out="out", **QUICK)
    Path("reg.py").unlink()
    del gym.registry["Short-v0"]
    assert run(config="out", **QUICK).summary["score"].to_list() == [1]


def test_a_files_marks_go_to_a_test_that_names_its_default_score():
    tests = (
        f"[[tests]]\nname='{s}'\nenv='CartPole-v1'\nscore='{s}'\n" for s in ("return", "success")
    )
    Path("c.toml").write_text("pass_mark = 475\nscale = [0, 500]\n" + "".join(tests))
    found = [(test.mark, test.scale) for test in curricula.load("c.toml").tests]
    assert found == [(475, (0, 500)), (None, None)]
