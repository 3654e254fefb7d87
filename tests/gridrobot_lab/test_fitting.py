"""Replaying, fitting and comparing agents on behaviour."""

import math
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from agents import HebbianStochasticAgent, RuleAgent
from agents.hebbian import paper
from agents.registry import AGENTS, kind_of
from curricula import Curriculum, Test
from gridrobot_env.settings import Settings
from gridrobot_lab import Fits, fit, log_likelihood, run
from gridrobot_lab.experiment.life import live
from gridrobot_lab.experiment.variants import variants_of
from gridrobot_lab.fitting import search
from gridrobot_lab.fitting.bounds import DEFAULT_FREE, Freedom
from gridrobot_lab.fitting.free_running import run_free
from gridrobot_lab.fitting.problem import problem_of
from gridrobot_lab.request import Request

QUICK = {"workers": 1, "report": False}
CELLS = {"board": "dyna", "set": {"env.senses": "cell", "env.start": "any"}}
# Other boards get as many cells, so that no rule is compiled for another size.
AS_MANY_CELLS = {"env.senses": "cell", "env.grid": (6, 9)}


def simulated(agent, values=(), where=CELLS, **options):
    where = where | {"set": where.get("set", {}) | dict(values)}
    return run(agent, record="moves", **where, **options, **QUICK).folder / "moves.csv"


class Student:
    """Q-learning with a softmax, which adds up the log chances of its own moves."""

    def __init__(self, env, seed=None, rate=0.4, beta=8.0):
        self.values, self.rng = np.zeros((env.observation_space.n, 4)), np.random.default_rng(seed)
        self.rate, self.beta, self.total = rate, beta, 0.0

    def chances(self, cell):
        weights = np.exp(self.beta * (self.values[cell] - self.values[cell].max()))
        return weights / weights.sum()

    def act(self, cell):
        action = self.rng.choice(4, p=(chances := self.chances(cell)))
        self.total += math.log(chances[action])
        return action

    def observe(self, cell, action, reward, after, terminated, truncated):
        target = reward + (0 if terminated else 0.9 * self.values[after].max())
        self.values[cell, action] += self.rate * (target - self.values[cell, action])


class PlainHebbian(RuleAgent):
    """The paper's rule as Python, which adds up the log chances of its own moves."""

    total = 0.0

    @staticmethod
    def choose(net, inputs):
        winner = paper.choose(net, inputs)
        if not net.draw_forced:
            PlainHebbian.total += math.log(net.potentials[winner])
        return winner

    RULE = paper.PAPER.replace(choose=choose)


def last_stage(agent, curriculum):
    ((variant, met),) = variants_of(agent, curriculum)
    return list(live(variant, met, 0, 0))[-1]


def test_a_rule_finds_its_own_moves_as_likely_as_it_did_when_it_made_them():
    world = {"slip": 0.2, "reward_delay": 2, "reward_noise": 0.1, "senses": "walls+move"}
    common = {"runs": 4, "settings": Settings(**world)}
    tests = [
        Test("one", "alternatives", **common),
        Test("two", "cliff", set={"a1": 0.1}, lesion={"rows": [1]}, **common),
        Test("three", "bar", fresh=True, **common),
    ]
    where = {"curriculum": Curriculum("three", tests)}
    data = simulated("hebbian", where=where, lives=1)
    PlainHebbian.total = 0.0
    last_stage(PlainHebbian, where["curriculum"])
    own = PlainHebbian.total
    walk = fit("random", data, set={"env.senses": "walls"}, **where, **QUICK)
    assert walk.subjects == ["hebbian 0"]  # though it has no weights to lesion
    for agent in ("hebbian", PlainHebbian):
        assert log_likelihood(agent, data, **where)["log_likelihood"][0] == pytest.approx(own)


def test_so_does_a_class_with_act_and_observe():
    settings = Settings(senses="cell", reward={"G": {"size": 2, "chance": 0.7}, "step": -0.02})
    where = {"curriculum": Curriculum("one", [Test("one", "dyna", 600, settings)])}
    found = log_likelihood(Student, simulated(Student, where=where, lives=1), **where)
    own = last_stage(Student, where["curriculum"]).agent.total
    assert found.row(0) == ("Student 0", 600, pytest.approx(own))


def without_actions(data):
    """The same runs as a tracker would see them, in which no bump shows."""
    moves = pl.read_csv(data).select("subject", "run", "row", "col")
    moves.filter(pl.struct(pl.all()).ne_missing(pl.struct(pl.all()).shift())).write_csv("seen.csv")
    return "seen.csv"


def twin_of_habits(data, values):
    """Each run's log-likelihood for a random walk with habits, from the manual's equations."""
    walls = np.pad(Test("dyna", "dyna").board.walls, 1, constant_values=True)
    ways = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
    memory, totals = defaultdict(lambda: np.zeros(4)), []
    for _, rows in pl.read_csv(data).group_by("run", maintain_order=True):
        cells, last, total = rows.select("row", "col").to_numpy(), None, 0.0
        for cell, step in zip(map(tuple, cells), np.diff(cells, axis=0), strict=False):
            free = ~walls[tuple((cell + ways + 1).T)]
            bonus, move = values["habit_repeat"] * memory[cell], ways.tolist().index(list(step))
            if last is not None:
                bonus[last] += values["habit_straight"]
                bonus[(last + 2) % 4] -= values["habit_onward"]
            chance = np.exp(bonus[move]) / np.exp(bonus[free]).sum()
            total += math.log((1 - values["lapse"]) * chance + values["lapse"] / free.sum())
            memory[cell] = (1 - values["habit_leak"]) * memory[cell] + np.eye(4)[move]
            last = move
        totals += [total] * (len(cells) > 1)
    return np.array(totals)


def test_habits_follow_their_equations_and_each_half_is_scored_by_the_others_fit(monkeypatch):
    data, peaks, highest = (
        without_actions(simulated("hebbian", lives=1, runs=9)),
        [],
        search._highest,
    )
    monkeypatch.setattr(search, "_highest", lambda *a: peaks.append(highest(*a)) or peaks[-1])
    row = fit("random", data, **CELLS, **QUICK).table.row(0, named=True)
    assert row["log_likelihood"] == pytest.approx(twin_of_habits(data, row).sum())
    bounds = (search.LAPSE | search.HABITS).items()
    first, second = (
        twin_of_habits(data, {n: b.value(at) for (n, b), at in zip(bounds, p.point, strict=True)})
        for p in peaks[:2]
    )
    assert [first[::2].sum(), second[1::2].sum()] == pytest.approx([p.height for p in peaks[:2]])
    assert row["held_out"] == pytest.approx(first[1::2].sum() + second[::2].sum())


@pytest.mark.parametrize("agent", ["random", Student])
def test_an_agent_that_runs_free_has_the_habits_that_it_was_given(agent):
    still = {} if agent == "random" else {"Student.rate": 0.0}
    request = Request(board="dyna", agents=agent, set=CELLS["set"] | still)
    problem = problem_of(request, without_actions(simulated("random", lives=1, runs=80)), True)
    habits = {"habit_straight": 0.8, "habit_onward": 1.5, "habit_repeat": -0.6, "habit_leak": 0.4}
    runs = run_free(problem.models[0], problem.subjects[0], habits | {"lapse": 1e-4}, 100, 0)
    rows = [("a", number, *cell) for number, each in enumerate(runs) for cell in each.cells]
    pl.DataFrame(rows, ["subject", "run", "row", "col"], orient="row").write_csv("free.csv")
    found = fit("random", "free.csv", **CELLS, **QUICK).table.row(0, named=True)
    assert {name: found[name] for name in habits} == pytest.approx(habits, abs=0.2)


SOFT = {"learning_rate": 0.4, "gamma": 0.9, "temperature": 0.1, "epsilon": 0.0, "initial": 0.0}
MAKERS = {
    "hebbian": {"a1": 0.005, "a2": 0.0005},
    "q-learning": SOFT | {"trace_decay": 0.5},
    "actor-critic": {"actor_rate": 2.0, "learning_rate": 0.1, "gamma": 0.9, "trace_decay": 0.8},
    "successor": SOFT | {"reward_rate": 0.5},
}
ASKED = ["hebbian.a1", "hebbian.a2", "actor-critic.actor_rate"]
ASKED += [f"{a}.{n}" for a in ("q-learning", "successor") for n in ("learning_rate", "temperature")]


def test_the_agent_that_made_a_subject_wins_and_its_values_come_back():
    true = {f"{agent}.{k}": v for agent, own in MAKERS.items() for k, v in own.items()}
    data = simulated(list(MAKERS), true, lives=1, runs=100)
    fixed = CELLS["set"] | {key: value for key, value in true.items() if key not in ASKED}
    table = fit(
        list(MAKERS), data, board="dyna", set=fixed, free=ASKED, habits=False, **QUICK
    ).table
    winners = table.sort("held_out").group_by("subject").last()
    assert {row["subject"]: row["agent"] for row in winners.to_dicts()} == {
        f"{agent} 0": agent for agent in MAKERS
    }
    for key in ASKED:
        agent, name = key.split(".")
        assert winners.filter(agent=agent)[name][0] == pytest.approx(true[key], rel=0.3), key


def test_a_students_class_is_fitted_by_its_floats_and_a_bound_is_flagged():
    where = {"board": "S.G", "set": AS_MANY_CELLS}
    data = simulated(Student, where=where, lives=1, runs=6)
    own = fit(Student, data, habits=False, **where, **QUICK).table.filter(agent="Student")
    assert own["log_likelihood"][0] >= log_likelihood(Student, data, **where)[0, 2] - 0.1
    assert {"rate", "beta"} < set(own.columns)
    narrow = fit(Student, data, free={"Student.beta": (0.1, 0.2)}, habits=False, **where, **QUICK)
    assert narrow.table.select("beta", "at_bound").row(0) == (pytest.approx(0.2), "beta")


def test_no_choice_costs_an_infinite_loss():
    data = simulated("random", lives=1, runs=6)
    greedy = {"board": "dyna", "set": CELLS["set"] | {"q-learning.epsilon": 0}}
    assert -math.inf < log_likelihood("q-learning", data, **greedy)[0, 2] < -708
    row = fit("q-learning", data, free=[], **greedy, **QUICK).table.row(0, named=True)
    assert row["held_out"] > -4 * row["choices"]
    assert "lapse" in row["at_bound"]


def test_a_fit_that_is_stopped_early_is_flagged(monkeypatch):
    monkeypatch.setattr(search, "_ROUNDS", 0)
    fits = fit("random", simulated("random", lives=1, runs=4), **CELLS, **QUICK)
    assert "1 did not converge" in " ".join(fits.caveats())


@pytest.mark.parametrize("agent", [name for name in AGENTS if AGENTS[name].compiled])
def test_default_free_parameters_exist_and_their_bounds_are_allowed(agent):
    assert DEFAULT_FREE.keys() <= AGENTS.keys()
    ((variant, met),) = variants_of(agent, Curriculum.on("bar"))
    freedom, kind = Freedom(variant, met, 1.0), kind_of(agent)
    for name in freedom.by_default():
        bounds = freedom.bounds(name, None)
        assert bounds.low <= bounds.start <= bounds.high
        for share in (0, 0.3, 1):
            kind.checked({name: bounds.value(share)}, met.tests[0].make_env())
            assert bounds.share(bounds.value(share)) == pytest.approx(share)


SET = Curriculum("set", [Test("one", "dyna", set={"a1": 0.0})])


class Mute(Student):
    chances = None


class OwnLoop(HebbianStochasticAgent):
    def learn(self, total_timesteps):
        return super().learn(total_timesteps)


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("ppo", {}, "ppo cannot be fitted: it learns in a loop of its own"),
        ("wall-follower", {"set": {}}, "cannot be fitted: .* fixed reflex"),
        (Mute, {}, "Mute cannot be fitted: .* needs chances"),
        (OwnLoop, {}, "cannot be fitted: it has a learn of its own"),
        ("hebbian", {"free": ["hebbian.a3"]}, "unknown parameter 'a3'"),
        ("hebbian", {"free": ["hebbian.stack"]}, "only a real number"),
        ("hebbian", {"free": {"hebbian.a1": (-1, 1)}}, "a bound must be a number from 0"),
        ("hebbian", {"free": ["env.slip"]}, "only an agent's parameters"),
        ("hebbian", {"free": ["hebbian.a1"], "set": {"hebbian.a1": 0}}, "both set and free"),
        ("hebbian", {"free": ["hebbian.a1"], "board": None, "curriculum": SET}, "both set and"),
        ("hebbian", {"board": None}, "give the board or the curriculum"),
        ("random=hebbian", {}, "the baseline's label"),
    ],
)
def test_a_mistake_is_told_before_anything_is_written(agent, options, message):
    Path("data.csv").write_text("subject,run,row,col\na,1,2,0\na,1,3,0\n")
    with pytest.raises(ValueError, match=message):
        fit(agent, "data.csv", **CELLS | options, **QUICK)
    assert not Path("results").exists()


def test_verdicts_pair_the_subjects():
    rng = np.random.default_rng(0)
    own = rng.uniform(50, 150, 8)  # the subjects differ far more than the agents do
    leads = {"random": 0, "steady": rng.normal(2, 0.2, 8), "erratic": rng.normal(0, 5, 8)}
    leads["poor"] = -leads["steady"]
    rows = [
        {"subject": str(number), "agent": agent, "choices": 100, "held_out": held_out}
        for agent, lead in leads.items()
        for number, held_out in enumerate(lead - own)
    ]
    fits = Fits(rows, "random", True, Path())
    found = {row["agent"]: row for row in fits.comparisons.to_dicts()}
    verdicts = {"steady": "better", "erratic": "no clear difference", "poor": "worse"}
    assert {agent: row["verdict"] for agent, row in found.items()} == verdicts
    assert found["steady"]["difference"] == pytest.approx(-leads["steady"].mean() / 100)


def test_the_command_reports_and_resumes(cli, check_page, monkeypatch):
    moves = pl.read_csv(simulated("hebbian", {"hebbian.a2": 0.001}, lives=5, runs=20))
    once = moves.filter(subject="hebbian 0", run=0).with_columns(subject=pl.lit("=<b>$once$"))
    still = once.head(1).with_columns(subject=pl.lit("still"), action=None, reward=None)
    pl.concat([moves, once, still], how="vertical_relaxed").write_csv("moves.csv")
    command = "fit hebbian moves.csv --board dyna --set env.senses=cell --workers 1 --out fits"
    status, output, errors = cli(*command.split(), "--free", "hebbian.a2=0,0.1")
    assert (status, errors) == (0, "")
    assert "hebbian loses" in output
    assert "leaves out 2 subjects" in output
    written = Path("fits/fits.csv").read_text()
    assert "'=<b>$once$,hebbian" in written

    next(Path("fits/fitted").glob("hebbian*")).write_text("{")
    calls, starts = [], search._starts
    monkeypatch.setattr(search, "_starts", lambda *given: calls.append(1) or starts(*given))
    page = Path("fits/report.html").read_text(encoding="utf-8")
    assert cli(*command.split(), "--free", "hebbian.a2=0,0.1", "--no-report")[0] == 0
    assert (len(calls), Path("fits/fits.csv").read_text()) == (1, written)
    assert "holds a different study: it has agents.hebbian.fixed.a1;" in cli(*command.split())[2]
    Path("page.html").write_text(page, encoding="utf-8")
    check_page(Path("page.html"))


def tracked(text):
    Path("rat.csv").write_text(text)
    return "rat.csv"


@pytest.mark.parametrize(
    ("agent", "own"), [("q-learning", {"trace_decay": 0.0}), ("dyna-q", {"planning_steps": 0})]
)
def test_a_cell_is_worth_its_best_free_move(agent, own):
    """Walls keep the hopeful first value, so a backup from them would hide that of the goal."""
    runs = [[1, 0, 1, 2, 3], [2, 1, 0], [1, 2], [1, 2, 3], [1, 0, 1, 2, 3]]
    rows = "".join(f"a,{run},0,{col}\n" for run, cols in enumerate(runs) for col in cols)
    values = own | {"initial": 5, "learning_rate": 1, "gamma": 0.5, "temperature": 1, "epsilon": 0}
    given = AS_MANY_CELLS | {"env.reward": "sparse"}
    given |= {f"{agent}.{name}": value for name, value in values.items()}
    found = log_likelihood(agent, tracked("subject,run,row,col\n" + rows), board=".S.G", set=given)
    assert found[0, "log_likelihood"] == pytest.approx(by_hand(runs))


def by_hand(runs):
    """Q-learning in a corridor, where only left and right exist."""
    values = {(cell, to): 5.0 for cell in range(3) for to in (cell - 1, cell + 1) if to >= 0}
    total = 0.0
    for cols in runs:
        for cell, to in pairwise(cols):
            here = [value for (start, _), value in values.items() if start == cell]
            total += values[cell, to] - np.logaddexp.reduce(here)
            after = [value for (start, _), value in values.items() if start == to]
            values[cell, to] = 0.5 * max(after) if after else 1.0
    return total


def test_another_order_of_tests_is_refused_where_a_set_would_be_unclear():
    tests = Test("a", "S.G", 100), Test("b", "S.G", 100, set={"a1": 0.0})
    data = tracked("subject,test,run,row,col\nx,b,1,0,0\nx,b,1,0,1\nx,a,1,0,0\nx,a,1,0,1\n")
    with pytest.raises(ValueError, match="takes 'a' after 'b'"):
        log_likelihood("hebbian", data, curriculum=Curriculum("c", tests))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,run,row,col\n#12,1,0,0\n#12,1,0,1\n", "line 2: it starts with #"),
        ("subject run note row col n\na 1  0 0 1\na 1  0 1 2\n", "line 2: it has fewer fields"),
        ("subject,run,row,col,rewards\na,1,0,0,1\na,1,0,1,\n", "call the column rewards reward"),
        ("subject,run,row,col,rewrad\na,1,0,0,1\na,1,0,1,\n", "call the column rewrad reward"),
        ("subject,run,row,col,acton\na,1,0,0,1\na,1,0,1,\n", "call the column acton action"),
        ("subject,run,row,col,layuut\na,1,0,0,0\na,1,0,1,0\n", "call the column layuut layout"),
    ],
)
def test_an_ambiguous_file_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        log_likelihood("random", tracked(text), board="S.G")


def test_the_finding_says_when_subjects_and_choices_disagree():
    gains = [(10_000, 500.0), *((100, -10.0 - each) for each in range(9))]
    rows = [
        {"subject": f"{index}", "agent": agent, "choices": count, "held_out": share * gain - count}
        for index, (count, gain) in enumerate(gains)
        for agent, share in (("random", 0), ("sarsa", 1))
    ]
    assert Fits(rows, "random", True, Path()).finding()[0].startswith("The subjects disagree")
