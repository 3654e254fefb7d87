"""Ctrl-C, which must stop a command soon, whatever it is doing."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STATUS = 130
_GRACE = 0.5  # seconds


def _unfinished() -> list[object]:
    folders = sys.modules.get("gridrobot_lab.results.folder")  # if not loaded, it holds none
    return getattr(folders, "unfinished", [])


def how_to_resume() -> str:
    return "".join(f"; the same command with --out {each} resumes" for each in _unfinished()[-1:])


def message() -> str:
    return f"interrupted{how_to_resume()}"


@contextmanager
def watched() -> Iterator[None]:
    """End the process if Ctrl-C has not ended the block in time.

    Python cannot raise inside compiled code or LLVM, and a library may swallow the exception. Files
    are written whole or not at all, and workers follow their parent, so nothing is lost.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    (reader, writer), over = socket.socketpair(), threading.Event()

    def watch() -> None:
        with reader:
            while heard := reader.recv(64):
                if signal.SIGINT in heard and not over.wait(_GRACE):
                    print(f"gridrobot: {message()}", file=sys.stderr, flush=True)
                    os._exit(STATUS)

    _unfinished().clear()
    writer.setblocking(False)
    before = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
        signal.set_wakeup_fd(before)
        writer.close()
