"""`gridrobot study search`, and the claims on ladders that it measures."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import curricula
from gridrobot_env.runlog import Trail
from gridrobot_lab.studies.search import levin, self_modifying
from gridrobot_lab.studies.search.ladders import PLAIN, Ladders, Method, Solution, climb, ladder_of
from gridrobot_lab.studies.search.searches import Searches


def claimed(state, *found, scale=1):
    """What a function claims of six lives."""
    searches = Searches(6, 0, scale)
    searches.figure(None, "picture", "")
    state(searches, *found)
    return searches.claims[0]


def test_the_study_writes_its_report_and_gives_no_verdict_from_one_life(cli, check_page):
    command = ("study", "search", "--lives", 1, "--scale", 0.001, "--workers", 1, "--out", "out")
    assert cli(*command)[0] == 0
    page = Path("out/report.html").read_text()
    assert "illustrations, not reproductions" in page
    assert page.count("<img") == 6
    assert len(list(Path("out/figures").glob("*.png"))) == 6
    claims = json.loads(Path("out/claims.json").read_text())
    assert "no program" in claims[0]["ours"]  # 4,000 steps are too few for the labyrinth
    assert {(each["verdict"], each["holds"]) for each in claims} == {("undecided", False)}
    assert "6 undecided" in page
    assert claims[1]["ours"].startswith("at least")  # only the adaptive search ended
    assert claims[2]["ours"].startswith("no ratio was measured")
    check_page(Path("out/report.html"))


@pytest.mark.parametrize(
    ("gains", "verdict"), [((12, 20), "yes"), ((2, 8), "no"), ((8, 20), "undecided")]
)
def test_a_verdict_follows_the_interval_and_not_the_median(gains, verdict):
    found = self_modifying.claim_payoff, np.linspace(*gains, 6), [1] * 6
    assert claimed(*found).verdict == verdict
    assert claimed(*found, scale=0.5).verdict == verdict.replace("no", "undecided")


@pytest.mark.parametrize(
    ("plain", "adaptive", "words", "verdict"),
    [
        (500, 100, "5.0 [5.0, 5.0] times", "no"),
        (None, None, "no ratio was measured", "undecided"),
        (None, 100, "at least 10.0 times", "undecided"),
        (None, 10, "at least 100.0 times", "yes"),
        (500, None, "at most 0.5 times", "no"),
    ],
)
def test_a_search_that_ran_out_is_only_a_bound(plain, adaptive, words, verdict):
    def search(steps):
        return [Solution(steps, "", Trail(0, b"")) if steps else Solution(math.inf, "", None, 1000)]

    searches = {PLAIN: search(plain), Method(0.3): search(adaptive)}
    ladders = Ladders(curricula.load("ladder").changed(1000).tests, [searches] * 6)
    claim = claimed(levin.claim_speed_up, ladders, 0.3)
    assert (claim.evidence.split(";")[0], claim.verdict) == (words, verdict)


def test_a_life_too_short_for_early_and_late_runs_gives_no_ratio():
    test = curricula.load("dyna-long").tests[0]
    lives = [self_modifying.wander(test, True, 2000, seed) for seed in range(6)]
    claim = claimed(self_modifying.claim_shorter_runs, lives, lives)
    assert claim.evidence.startswith("no ratio was measured")
    assert claim.verdict == "undecided"


def test_a_mistake_gets_one_line(cli):
    status, _, error = cli("study", "search", "--lives", 0)
    assert (status, error.count("\n")) == (2, 1)
    assert "lives" in error


def test_the_first_ladder_is_the_curriculum_and_others_have_other_routes():
    assert ladder_of("ladder", 0).tests == curricula.load("ladder:0").tests
    last = [climb(list(ladder_of("ladder", n).tests), Method(0.3))[-1] for n in (0, 1)]
    assert len({tuple(each.description.splitlines()[1:]) for each in last}) == 2


def test_adaptation_needs_a_twentieth_of_the_steps_on_the_last_rung():
    for seed in range(3):
        tests = list(ladder_of("ladder", seed).tests)
        adaptive = climb(tests, Method(0.3))[-1].steps
        (plain,) = climb([replace(tests[-1], steps=20 * adaptive)], PLAIN)
        assert math.isinf(plain.steps)


def test_the_stack_solves_tasks_that_misled_adaptation_does_not():
    ladders = [list(ladder_of("misleading", seed).tests) for seed in range(4)]
    alone, guarded = (
        np.isfinite([[task.steps for task in climb(t, Method(0.95, stack))[4:]] for t in ladders])
        for stack in (False, True)
    )
    assert guarded.all()
    assert not alone.all()
