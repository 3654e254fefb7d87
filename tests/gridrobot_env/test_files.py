import errno
import os
from pathlib import Path

import pytest

from gridrobot_env import draw_paths
from gridrobot_env.support.files import write


def test_a_file_keeps_its_mode_and_a_link_is_followed():
    Path("real").write_text("old")
    Path("real").chmod(0o640)
    Path("link").symlink_to("real")
    write("link", b"new")
    assert (Path("link").is_symlink(), Path("real").read_text()) == (True, "new")
    assert Path("real").stat().st_mode & 0o777 == 0o640


def test_a_full_disk_leaves_the_old_picture(monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.png").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OSError, match=r"No space.*a\.png"):
        draw_paths("bar", file="a.png")
    assert (os.listdir(), Path("a.png").read_text()) == (["a.png"], "old")
