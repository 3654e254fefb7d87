from pathlib import Path

import numpy as np
import polars as pl
import pytest

from gridrobot_env import make_board
from gridrobot_env.runlog import Trail
from gridrobot_lab.studies.robot import variations
from gridrobot_lab.studies.robot.features import late_paths, side_taken


def test_late_paths_counts_paths_and_lapses():
    usual, other, third = (Trail(0, bytes([move])) for move in range(3))
    assert late_paths([usual, other, third, usual, usual, other]) == [3, 0.5, 1.5]
    assert np.isnan(late_paths([usual] * 3)[2])


@pytest.mark.parametrize(
    ("moves", "side"), [([1, 1], 1), ([1, 3, 3, 3, 1, 1, 1, 1], -1), ([0, 1, 0], 0)]
)
def test_the_side_is_where_a_path_first_strays(moves, side):
    assert side_taken(Trail(0, bytes(moves)), make_board("open")) == side


def test_the_study_measures_the_features_and_says_what_does_not_show(cli, monkeypatch):
    monkeypatch.setitem(variations._SETTINGS, "history", (1, 5))  # each length compiles anew
    assert cli("study", "robot", "--lives", 3, "--workers", 1, "--out", "out")[0] == 0
    assert "not shown" in Path("out/report.html").read_text(encoding="utf-8")
    measures = pl.read_csv("out/measures.csv").filter(agent="hebbian")
    score = dict(measures.select("measure", "value").iter_rows())
    assert score["score, whole rule"] < 2 < score["score, no reinforcement"]
    assert score["score, history 5"] < score["score, history 1"]
    assert score["score, our reading"] < score["score, losers are at −1"]
