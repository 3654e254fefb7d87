import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads crawl on a busy machine
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "none-such"
gc.set_threshold(50_000)  # imports and compiling make many objects and little garbage

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference files")
    return folder


@pytest.fixture
def python():
    """Run a fresh interpreter, and return what it printed."""

    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process, and return its status, output and errors."""
    from gridrobot_lab.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gridrobot", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run
