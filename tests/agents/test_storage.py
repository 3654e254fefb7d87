import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import HebbianStochasticAgent, load_agent, make_agent
from gridrobot_env import GridRobotEnv


@pytest.fixture
def agent():
    agent = HebbianStochasticAgent(GridRobotEnv(), 0).learn(500)
    agent.save("good.npz")
    return agent


def test_a_failed_save_leaves_the_good_file(agent, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(OSError, match="disk full"):
        agent.save("good.npz")
    assert [path.name for path in Path().iterdir()] == ["good.npz"]
    assert (HebbianStochasticAgent.load("good.npz").weights == agent.weights).all()


@given(st.data())
def test_a_damaged_file_is_refused_or_still_right(agent, data):
    content = bytearray(Path("good.npz").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    Path("bad.npz").write_bytes(content[: data.draw(st.none() | st.integers(0, len(content)))])
    with contextlib.suppress(ValueError):
        assert (HebbianStochasticAgent.load("bad.npz").weights == agent.weights).all()


@pytest.mark.usefixtures("agent")
@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"format": 99}, {}, "format version 99.*upgrade"),
        ({}, {"weights": np.zeros((4, 20))}, "damaged"),
        ({}, {"weights": np.full((4, 21), np.nan)}, "damaged"),
        ({}, {"weights": np.array([Path()])}, "Object arrays"),
        ({"sizes": [10**6, 10**6]}, {}, "observations times actions"),
    ],
)
def test_bad_files_are_named(header, arrays, message):
    with np.load("good.npz") as good:
        header = json.dumps(json.loads(str(good["header"])) | header)
        np.savez("bad.npz", **{**good, "header": header, **arrays})
    with pytest.raises(ValueError, match=rf"bad\.npz: .*{message}"):
        HebbianStochasticAgent.load("bad.npz")


def test_a_missing_file_and_another_agents_file():
    with pytest.raises(ValueError, match=r"none\.npz: No such file"):
        HebbianStochasticAgent.load("none.npz")
    make_agent("random", GridRobotEnv()).save("other.npz")
    with pytest.raises(ValueError, match="'random'"):
        HebbianStochasticAgent.load("other.npz")


def test_a_table_of_format_1_whose_keys_lie_astray_keeps_its_choices():
    agent = make_agent("q-learning", GridRobotEnv(history=2), 0).learn(5000)
    agent.save("good.npz")
    with np.load("good.npz") as good:
        header = json.dumps(json.loads(str(good["header"])) | {"format": 1})
        first = np.argsort(good["keys"] == 0)
        np.savez(
            "old.npz",
            **{**good, "header": header, **{k: good[k][first] for k in ("keys", "values")}},
        )
    seen = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1, -1)
    old, new = (
        each.predict(seen, deterministic=True)[0] for each in (load_agent("old.npz"), agent)
    )
    assert old.tolist() == new.tolist() != [0] * 256
