"""Users' own agents: finding them, noticing edits, and naming their mistakes."""

import json
import shutil
from pathlib import Path

import pytest

from gridrobot_lab import Results, run
from gridrobot_lab.tuning import tune
from gridrobot_lab.experiment.user_code import source_hash

SMALL = {"lives": 1, "steps": 200, "workers": 1, "report": False}
NOTEBOOK = """
import numpy as np
from agents import HebbianStochasticAgent
from agents.hebbian import PAPER
RATE, TABLE, UNUSED = 1.5, np.array([2.5]), 0.5
def helper(values):
    return [value * RATE for value in values]
def reinforce(net, run):
    net.weights *= 3.5
class Base(HebbianStochasticAgent):
    size = 4.5
class Own(Base):
    RULE = PAPER.replace(reinforce=reinforce)
    def __init__(self, env, seed, rate=5.5, *, other=6.5):
        super().__init__(env, seed)
        self.rates = helper(TABLE)
    @property
    def number(self):
        return (lambda: 7.5)()
"""
FLAWED = """
import copy
import numpy as np
from agents import make_agent

class Own:
    hints = "none at all"
    def __init__(self, env, seed):
        self.inner = make_agent("random", env, seed)
        self.learn, self.predict = self.inner.learn, self.inner.predict
    def set_env(self, env):
        self.inner.set_env(env)
    def save(self, path):
        np.save(path, [1])
    learn = predict = None
"""


def test_any_edit_to_what_a_notebooks_class_uses_changes_its_hash():
    def hashed(code):
        names = {"__name__": "__main__"}
        exec(code, names)
        return source_hash(names["Own"])

    same = hashed(NOTEBOOK)
    assert hashed(NOTEBOOK.replace("0.5", "9")) == same
    for digit in range(1, 8):
        assert hashed(NOTEBOOK.replace(f"{digit}.5", "9")) != same


def test_the_installed_command_finds_an_agent_and_notices_an_edit_to_its_base(root, python):
    base = Path(shutil.copy(root / "examples/own_agent.py", "."))
    Path("mine.py").write_text("from own_agent import Habit\nclass Sub(Habit): pass")
    # With -P, as in the installed command, the working folder is not on the path.
    command = ["-P", "-m", "gridrobot_lab", "run", "mine:Sub", "--lives", 1, "--steps", 200]
    command += ["--workers", 1, "--no-report", "--out", "out"]
    assert python(*command) == python(*command)
    base.write_text(base.read_text().replace("2.0", "0.0"))
    with pytest.raises(AssertionError, match="edited"):
        python(*command)


def test_a_file_whose_name_is_taken_is_named(cli):
    Path("agents.py").write_text(FLAWED)
    assert "rename agents.py" in cli("run", "agents:Own")[2]


def test_an_agent_that_learns_on_a_copy_fails_and_can_be_mended_in_the_same_folder():
    Path("flawed.py").write_text(FLAWED.replace("set_env(env)", "set_env(copy.deepcopy(env))"))
    Path("sub").mkdir()
    Path("sub/mended.py").write_text(FLAWED)
    failures = run(["random", "own=flawed:Own"], out="out", **SMALL).failures
    assert "no step on the environment" in failures["own"][0]
    assert not run(["random", "own=sub/mended.py:Own"], out="out", **SMALL).failures
    assert len(Results("out").summary) == 12
    assert json.loads(Path("out/experiment.json").read_text())["agents"][1]["hints"] == [
        "none at all"
    ]
    assert len(list(Path("out/pictured").glob("*.npz"))) == 2


def test_tuning_does_not_resume_on_other_boards():
    options = {"trials": 1, "lives": 1, "steps": 200, "workers": 1, "out": "out"}
    Path("own.toml").write_text("[[tests]]\nname = 'a'\nboard = 'open'")
    assert tune("hebbian", "own.toml", **options) == tune("hebbian", "own.toml", **options)
    Path("own.toml").write_text("[[tests]]\nname = 'a'\nboard = 'bar'")
    with pytest.raises(ValueError, match="different study"):
        tune("hebbian", "own.toml", **options)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run random --params params.toml", "for hebbian, which this run lacks"),
        ("report params.toml", "no whole results folder"),
        ("show bar --image params.toml", "such as a .png"),
        ("run --curriculum slash.toml", "backslash"),
    ],
)
def test_a_mistake_with_files_is_named_and_harms_none(words, cause, cli):
    Path("params.toml").write_text("hebbian.a1 = 0")
    Path("slash.toml").write_text('[[tests]]\nname = "a"\nboard = "boards\\new.txt"')
    status, _, errors = cli(*words.split())
    assert (status, cause in errors) == (2, True)
    assert Path("params.toml").read_text() == "hebbian.a1 = 0"
