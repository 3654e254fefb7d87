import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from agents.registry import AGENTS
from curricula import Test
from gridrobot_env import make_board
from gridrobot_env.runlog import Trail
from gridrobot_lab.studies.robot import variations
from gridrobot_lab.studies.robot.features import late_paths, side_taken, steps_in_words
from gridrobot_lab.studies.robot.trials import lower


def test_late_paths_counts_paths_and_lapses():
    usual, other, third = (Trail(0, bytes([move])) for move in range(3))
    assert late_paths([usual, other, third, usual, usual, other]) == [3, 0.5, 1.5]
    assert np.isnan(late_paths([usual] * 3)[2])


@pytest.mark.parametrize(
    ("moves", "side"), [([1, 1], 1), ([1, 3, 3, 3, 1, 1, 1, 1], -1), ([0, 1, 0], 0)]
)
def test_the_side_is_where_a_path_first_strays(moves, side):
    assert side_taken(Trail(0, bytes(moves)), make_board("open")) == side


def test_steps_to_pass_are_a_bound_where_a_budget_ran_out():
    test = Test("t", "open", 1000)
    assert steps_in_words(np.array([200, 400]), test) == "300"
    assert steps_in_words(np.array([200, 1000]), test) == "at least 600 (1 life ran out)"


def test_a_comparison_tells_no_from_undecided():
    low, high = np.arange(10.0), np.arange(10.0) + 20
    assert lower([(low, high), (high, low), (low, low + 1)]) == ["yes", "no", "undecided"]
    assert lower([(low[:4], high[:4])]) == ["undecided"]
    slight, unclear = lower([(1 + low / 10_000, 1 + high / 10_000), (low, low + 1)])
    assert slight.reason == "The gain is small, but clear: its p-value is < 0.001."
    assert unclear.reason == "The p-value is 0.47, so the difference may be chance."


def test_the_study_measures_the_features_and_gives_no_verdict_from_three_lives(
    cli, monkeypatch, check_page
):
    # Each agent compiles anew for each length of memory, and for harder rewards.
    assert set(variations._REWARDED) <= AGENTS.keys()
    monkeypatch.setattr(variations, "_REWARDED", variations._REWARDED[:2])
    monkeypatch.setattr(variations, "AGENTS", ("hebbian",))
    monkeypatch.setitem(variations._SENSES, "history", ("Memory", "steps", (1, 5)))
    monkeypatch.setattr(variations, "_A1", (0.003, 0.03))
    monkeypatch.setattr(variations, "_A2", (1e-4, 0.01))
    monkeypatch.setattr("gridrobot_lab.report.style.DPI", 40)
    assert cli("study", "robot", "--lives", 3, "--workers", 1, "--out", "out")[0] == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    claims = page.partition('id="claims"')[2].partition("</table>")[0]
    assert set(re.findall('class="verdict (.*?)"', claims)) == {"undecided"}
    pictures = re.findall('href="#(.*?)"', claims)
    assert len(pictures) == claims.count("<tr>") - 1
    assert all(f'<figure id="{name}"' in page for name in pictures)
    measures = pl.read_csv("out/measures.csv").filter(agent="hebbian")
    score = dict(measures.select("measure", "value").iter_rows())
    assert score["score, whole rule"] < 2 < score["score, no reinforcement"]
    assert score["score, history 5"] < score["score, history 1"]
    assert score["score, our reading"] < score["score, losers are at −1"]
    check_page(Path("out/report.html"))
