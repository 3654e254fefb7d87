import csv
import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from gridrobot_lab import Results, run
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.results import folder, store

SMALL = {"steps": 1000, "report": False}
OWN_AGENT = """
import os, pathlib, signal, time
from agents import HebbianStochasticAgent

class Own(HebbianStochasticAgent):
    def __init__(self, env, seed, fault=""):
        super().__init__(env, seed)
        once = pathlib.Path("killed")
        if fault == "raise" and seed % 2:
            raise RuntimeError("odd seed")
        if fault == "die" or (fault == "die once" and not once.exists()):
            once.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.1 * (fault == "slow"))
"""


@pytest.fixture
def own(tmp_path):
    """A user's agent, in a module with a name of its own."""
    name = f"own_{abs(hash(tmp_path))}"
    Path(f"{name}.py").write_text(OWN_AGENT)
    return f"{name}:Own"


def assert_same(left, right):
    left, right = Results(left), Results(right)
    assert_frame_equal(left.summary.drop("seconds"), right.summary.drop("seconds"))
    order = pl.col("agent", "life", "test", "run")
    runs = [
        pl.read_parquet(each.folder / "runs").cast({pl.Categorical: pl.String}).sort(order)
        for each in (left, right)
    ]
    assert_frame_equal(*runs)


def contents(path):
    return {file: file.read_bytes() for file in Path(path).rglob("*") if file.is_file()}


def test_the_folder_holds_what_the_manual_says():
    results = run(lives=5, out="out", workers=1, **SMALL)
    summary, runs = pl.read_csv("out/summary.csv"), results.runs.collect()
    assert summary.columns[:7] == ["agent", "life", "test", "score", "passed", "steps", "seconds"]
    assert len(summary) == 30
    for row in summary.iter_rows(named=True):
        own = runs.filter(life=row["life"], test=row["test"])
        assert 900 < own["steps"].sum() <= 1000
        assert row["score"] == pytest.approx((own["steps"] / own["shortest"]).tail(30).mean())
        assert row["few_runs"] == (len(own) < 30)
    means = summary.group_by("life").agg(pl.col("score").mean()).sort("score")
    pictured = results.typical(results.experiment.variants[0])
    assert pictured.life == means["life"][2]
    late = runs.filter(life=pictured.life, test="trap")["steps"].tail(30).to_list()
    assert [len(trail.moves) for trail in pictured.paths["trap"].late] == late
    assert "..S.." in json.loads(Path("out/experiment.json").read_text())["boards"][0][0]


def test_workers_a_cluster_and_extending_give_the_same_rows(own):
    agents = ["hebbian", f"own={own}"]
    run(agents[:1], lives=2, out="one", workers=1, **SMALL)
    run(agents, lives=5, out="one", workers=1, **SMALL)
    run(agents, lives=5, out="two", workers=2, **SMALL)
    assert_same("one", "two")

    Path("elsewhere").mkdir()  # the workers cannot import the user's module
    dask = [sys.executable, "-m", "dask"]
    common = ["--scheduler-file", "scheduler.json", "--no-dashboard", "--host", "127.0.0.1"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen([*dask, *role, *common], cwd="elsewhere", stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        from distributed import Client

        with Client(scheduler_file="elsewhere/scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        assert not run(agents, lives=5, out="dask", cluster=address, **SMALL).failures
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_same("one", "dask")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_resumes_and_a_second_one_is_kept_out(own, how, cli):
    arguments = ["run", f"a={own}", "--set", "a.fault=slow", "--lives", "12", "--steps", "1000"]
    arguments += ["--no-report", "--workers", "1", "--out"]
    command = [sys.executable, "-m", "gridrobot_lab", *arguments, "out"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
    while not list(Path().glob("out/lives/*.parquet")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.send_signal(signal.SIGSTOP)
    assert "another command is working" in cli(*arguments, "out")[2]
    process.send_signal(signal.SIGCONT)
    os.killpg(process.pid, how)
    errors = process.communicate()[1]
    assert b"Traceback" not in errors
    assert (b"--out out resumes" in errors) == (how == signal.SIGINT)
    finished = {k: v for k, v in contents("out/lives").items() if k.suffix == ".parquet"}
    assert 0 < len(finished) < 12
    assert cli(*arguments, "out")[0] == cli(*arguments, "whole")[0] == 0
    assert finished.items() <= contents("out/lives").items()
    assert_same("out", "whole")


@pytest.mark.parametrize("writes", [1, 2, 3, 4, 7, 8])
@pytest.mark.filterwarnings("ignore:.*lived again")
def test_a_full_disk_loses_nothing(writes, monkeypatch):
    arguments = {"agents": ["hebbian", "random"], "lives": 3, "workers": 1, **SMALL}
    write, left = folder.write, iter(range(writes))

    def filling(path, content):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write", filling)
        patch.setattr(store, "write", filling)
        with pytest.raises(OSError, match="No space"):
            run(out="out", **arguments)
    assert_same(run(out="out", **arguments).folder, run(**arguments).folder)


def test_faulty_agents_fail_only_their_own_lives(own, cli):
    faults = {"odd": "raise", "dead": "die", "unlucky": "die once"}
    arguments = [f"{label}={own}" for label in ("unlucky", "odd", "dead")]
    arguments += [f"--set={label}.fault={fault}" for label, fault in faults.items()]
    arguments += ["--set", "dead.lives=1", "--lives", 6, "--steps", 200, "--workers", 1]
    status, _, errors = cli("run", "hebbian", *arguments, "--no-report", "--out", "out")
    assert status == 1
    assert "RuntimeError: odd seed" in errors
    assert 'raise RuntimeError("odd seed")' in Path("out/failures.txt").read_text()
    assert "dead failed in 1 of its lives" in errors
    lives = dict(Results("out").summary.group_by("agent").agg(pl.col("life").n_unique()).rows())
    assert 0 < lives.pop("odd") < 6
    assert lives == {"hebbian": 6, "unlucky": 6}


def test_another_experiment_or_folder_is_refused_and_left_untouched(own):
    same = {"agents": ["hebbian", own], "lives": 2, "out": "out", "workers": 1, **SMALL}
    run(**same)
    before = contents("out")
    changes = [{"seed": 1}, {"steps": 999}, {"lives": 1}, {"agents": "hebbian"}]
    changes += [{"set": {"hebbian.a1": 0.1}}, {"set": {"env.slip": 0.1}}, {"curriculum": "dyna"}]
    for change in changes:
        with pytest.raises(ValueError, match="different experiment"):
            run(**same | change)
    Path(own.replace(":Own", ".py")).write_text(OWN_AGENT + "EDITED = 1")
    with pytest.raises(ValueError, match="edited"):
        run(**same)
    assert contents("out") == before
    with pytest.raises(ValueError, match="holds something else"):
        run(**same | {"out": "out/runs"})
    assert contents("out") == before


def test_users_names_stay_text():
    names = ["<b>x</b>", "=1+1", "$\\a$", "../x"]
    tests = "".join(f"[[tests]]\nname = '{name}'\nboard = 'open'\n" for name in names)
    Path("names.toml").write_text(f"name = '<script>'\n{tests}")
    agents = [f"{name}=random" for name in names[:2]] + [f"{name}=hebbian" for name in names[2:]]
    options = {"lives": 2, "steps": 300, "workers": 1, "sweep": {"../x.a1": [0.1]}}
    results = run(agents, "names.toml", out="deep/out", **options)
    page = Path("deep/out/report.html").read_text()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert "<script" not in page
    with open("deep/out/summary.csv") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"<b>x</b>", "'=1+1", "$\\a$", "../x"} <= cells
    assert "=1+1" not in cells
    assert set(results.summary["agent"]) == set(names)
    assert os.listdir("deep") == ["out"]
    assert len(os.listdir("deep/out/pictured")) == 8


def test_sweeps_labels_and_a_params_file():
    Path("params.toml").write_text("[hebbian]\na2 = 0.004\nnoise = 3\n[ppo]\ngamma = 0.9\n")
    sweep = {"hebbian.a1": [0.01, 0.03], "env.slip": [0, 0.5]}
    options = {"params": "params.toml", "set": {"hot.noise": 9}, "sweep": sweep, **SMALL}
    results = run(["hebbian", "hot=hebbian"], lives=2, workers=1, **options)
    values = [(v.parameters["a2"], v.parameters["noise"]) for v in results.experiment.variants]
    assert values == [(0.004, 3)] * 4 + [(0.004, 9)] * 2
    means = results.summary.group_by("agent", *sweep).agg(pl.col("score").mean())
    assert means["score"].n_unique() == 6


def test_a_deep_agent_keeps_to_the_budget():
    values = {"ppo.n_steps": 32, "ppo.n_epochs": 1, "ppo.batch_size": 256, "env.max_steps": 22}
    results = run("ppo", "dyna", lives=1, steps=400, set=values, workers=1, report=False)
    assert not results.failures
    assert results.runs.collect()["steps"].sum() <= 400
    assert results.summary["frozen_sampled"][0] == pytest.approx(100 / 14)


def test_different_agents_are_compiled_side_by_side(monkeypatch):
    rounds, real = [], Workers.map

    def noting(pool, function, jobs):
        rounds.append(sorted((job[0].agent, job[-1]) for job in jobs))
        return real(pool, function, jobs)

    monkeypatch.setattr(Workers, "map", noting)
    monkeypatch.setattr("gridrobot_lab.running._TESTS_IN_BATCH", 6)
    run(["hebbian", "random"], lives=2, workers=1, **SMALL)
    assert rounds[:2] == [[("hebbian", [life]), ("random", [life])] for life in (0, 1)]
