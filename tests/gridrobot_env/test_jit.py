import os
import shutil
from pathlib import Path

STEP = """
import gymnasium as gym
envs = gym.make_vec("gridrobot_env:GridRobot-v0", board="SG")
envs.reset()
from gridrobot_env import fleet
print(envs.step([1])[1][0], sum(fleet._kernels(5)[0].stats.cache_hits.values()))
"""


def test_the_cache_is_used_but_never_stale(python, root):
    """The cache folder is apart from the code, as it is for a read-only install."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(root / "gridrobot_env", "gridrobot_env", ignore=ignore)
    env = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    assert [python("-c", STEP, env=env) for _ in range(2)] == ["0.99 0\n", "0.99 1\n"]
    rules = Path("gridrobot_env/world.py")
    rules.write_text(rules.read_text().replace("reward += 1 -", "reward += 10 -"))
    assert python("-c", STEP, env=env) == "9.99 0\n"
