import os
import shutil
from pathlib import Path

import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary

from gridrobot_env.compiled import draw
from gridrobot_env.support.jit import for_arguments, jitable, kernel
from gridrobot_env.world import scramble

SCORE = """
import curricula
from gridrobot_env.runlog import RUN
from gridrobot_lab.experiment import scoring
runs = scoring.np.zeros(30, RUN)
runs["steps"], runs["arrived"], runs["shortest"], runs["end"] = 14, True, 10, 7
scorer = scoring.Scorer(curricula.Test("t", "SG", 99))
scorer.add(runs)
print(scorer.finish(runs[:0], 1, None)[3], sum(scoring._count.stats.cache_hits.values()))
"""


def test_the_cache_is_used_but_never_stale_and_does_not_pile_up(python, root):
    """The cache folder is apart from the code, as it is for a read-only install."""
    for package in ("curricula", "gridrobot_env", "gridrobot_lab"):
        shutil.copytree(root / package, package, ignore=shutil.ignore_patterns("__pycache__"))
    env = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}

    def after_editing(file, old, new):
        Path(file).write_text(Path(file).read_text().replace(old, new))
        return python("-c", SCORE, env=env)

    assert python("-c", SCORE, env=env) == "7 0\n"
    assert after_editing("gridrobot_env/render/viewer.py", "12", "13") == "7 1\n"
    assert after_editing("curricula/measures.py", "MARK = 1.5", "MARK = 1.25") == "99 0\n"
    assert len(list(Path("cache").rglob("*.nbi"))) == 1


def test_a_hash_of_a_number_that_must_overflow_is_still_computed():
    """LLVM may fold a signed product to nothing if it can see that it overflows."""
    hashed = numba.njit(lambda low: scramble(1 << 20 | low & 255))
    assert [hashed(low) for low in range(9)] == [scramble(1 << 20 | low) for low in range(9)]


def _draws(owners, found):
    for index in range(len(found)):
        found[index] = draw(owners[0])


def test_an_inlined_function_gets_no_machine_code_of_its_own(monkeypatch):
    built, build = [], JITCodeLibrary._finalize_specific
    monkeypatch.setattr(
        JITCodeLibrary, "_finalize_specific", lambda self: built.append(self.name) or build(self)
    )
    doubled = jitable(lambda number: 2 * number)

    def caller(number):
        return doubled(number) + 1

    assert numba.njit(caller)(3) == 7
    assert [name for name in built if "lambda" in name or "caller" in name] == [caller.__qualname__]


def test_numba_still_gives_a_callable_for_one_signature_and_its_cache_folder():
    """Neither is in its documented interface, nor is the option that turns off its runtime."""
    compiled, owners = kernel(_draws), np.zeros(1, [("stream", "i8")])
    for_arguments(compiled, owners, found := np.zeros(2, int))(owners, found)
    assert found.all()
    assert Path(compiled.stats.cache_path).is_dir()
    assert not compiled.targetoptions["_nrt"]
