"""A results folder that is damaged, or whose agent has changed, and commands that are stopped."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from agents import RuleAgent
from gridrobot_lab import Results, run
from gridrobot_lab.experiment.workers import Workers

SAME = {"board": "bar", "lives": 3, "steps": 2000, "workers": 1, "report": False, "out": "out"}
BATCH = "hebbian.lives-from-0000000"


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def rows():
    results = Results("out")
    return results.summary.drop("seconds").rows(), results.runs.collect().rows()


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("lives", shutil.rmtree),
        (f"lives/{BATCH}.parquet", flip),
        (f"lives/{BATCH}.parquet", Path.unlink),
        (f"runs/{BATCH}.parquet", flip),
        (f"runs/{BATCH}.parquet", Path.unlink),
    ],
)
def test_damage_is_named_and_rebuilt_and_nothing_is_deleted(name, harm):
    run(**SAME)
    before = rows()
    harm(Path("out", name))
    left = {file.read_bytes() for file in Path("out").glob("*/*.parquet")}
    with pytest.raises(ValueError, match=f"out/{name} is (missing|damaged)"):
        rows()
    with pytest.raises(ValueError, match="its seed is 0"):
        run(**SAME, seed=1)
    with pytest.warns(RuntimeWarning, match=f"out/{name}"):
        run(**SAME)
    assert rows() == before
    assert left <= {file.read_bytes() for file in Path("out/set-aside").rglob("*.parquet")}


def test_the_pictured_life_is_rebuilt_and_the_configuration_is_guarded():
    run(**SAME)
    good = Path("out/pictured/hebbian.json").read_bytes()
    flip(Path("out/pictured/hebbian.npz"))
    with pytest.warns(RuntimeWarning, match=r"hebbian\.npz is damaged"):
        run(**SAME)
    assert Path("out/pictured/hebbian.json").read_bytes() == good
    file = Path("out/experiment.json")
    file.write_text(file.read_text().replace("0.008", "0.009"))
    with pytest.raises(ValueError, match=r"experiment\.json: it is damaged"):
        Results("out")


def test_a_desktops_litter_is_no_reason_to_refuse_and_report_mends_the_summary(cli, monkeypatch):
    monkeypatch.setattr("gridrobot_lab.report.comparison.write_report", lambda *_, **__: "")
    Path("out").mkdir()
    Path("out/.DS_Store").touch()
    run(**SAME)
    Path("out/lives", f"._{BATCH}.parquet").touch()
    whole = Path("out/summary.csv").read_text()
    Path("out/summary.csv").write_text("stale")
    assert cli("report", "out")[0] == 0
    assert Path("out/summary.csv").read_text() == whole


def test_an_edit_to_a_built_in_rule_is_noticed_by_replay(monkeypatch):
    run(**SAME)
    learn = RuleAgent.learn
    monkeypatch.setattr(RuleAgent, "learn", lambda a, n: (a.set_parameters(a1=0.031), learn(a, n)))
    with pytest.raises(ValueError, match="life 0 of 'hebbian' no longer comes out as it did"):
        run(**SAME | {"lives": 4})


STUCK = """
import os, pathlib, time
class Stuck:
    def __init__(self, env, seed):
        pathlib.Path("begun").touch()
        time.sleep(600)
    act = observe = None
"""


@pytest.mark.parametrize(("how", "early"), [(signal.SIGINT, False), (signal.SIGKILL, True)])
def test_a_command_that_waits_for_a_worker_can_be_stopped_and_leaves_none_behind(how, early):
    Path("stuck.py").write_text(STUCK)
    command = [sys.executable, "-m", "gridrobot_lab", "run", "stuck:Stuck", "--workers", "1"]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True)

    def workers():
        return [child for child in process.children() if "popen_loky" in str(child.cmdline())]

    while not (workers() if early else Path("begun").exists()):
        assert process.poll() is None
        time.sleep(0.005)
    started = workers()
    os.kill(process.pid, how)
    errors = process.communicate(timeout=60)[1]  # which also waits for the worker to let go
    assert early or "--out results/" in errors
    assert all(
        not each.is_running() or each.status() == "zombie"
        for each in psutil.wait_procs(started, 1)[1]
    )


def test_a_lost_scheduler_is_named():
    import distributed

    options = {"n_workers": 0, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(processes=False, protocol="tcp", **options) as cluster,
        Workers(cluster=cluster.scheduler_address) as pool,
    ):
        cluster.loop.call_later(0.2, cluster.scheduler.close)
        cluster.loop.add_callback(lambda: None)
        with pytest.raises(ConnectionError, match="was lost"):
            list(pool.map(abs, [(1,)]))
